"""A committee: the weighted mean of several methods' probabilities or values."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import ClassVar, NamedTuple

import numpy as np

from ...base.errors import require
from ...base.progress import SILENT, Progress
from ...base.settings import Integer, Number
from ...inputs.derivation import window_radius
from ...inputs.encoding import Encoding
from ..base import Method
from ..mlp.method import Perceptron
from ..predictor import Predictor, QuantityPredictor, chunk_for
from ..regressor import Regressor
from ..snapshot import Snapshot
from ..training_data import TrainingData
from ..weighting import WeightedMethod
from .members import CLASSIFIERS, REGRESSORS, TREES, Member, MemberList

_BATCH = 128


class Ensemble(Method):
    """What the committees for classes and for a quantity share."""

    key = "committee"
    title = "Committee"
    summary = (
        "Several methods learn from the same samples, and their answers are averaged. They make "
        "different mistakes, so the average is mostly better than the best of them."
    )
    known: ClassVar[Mapping[str, Method]]

    members = MemberList(CLASSIFIERS)
    trees = Integer("Trees", 50, "How many each member of trees has.", 1, 2_000, advanced=True)
    updates = Integer(
        "Updates", 2_000, "How often each network changes its weights.", 1, 10**6, advanced=True
    )

    @property
    def member_list(self) -> list[Member]:
        return MemberList(self.known).parse(self.members)

    def train(
        self, data: TrainingData, progress: Progress = SILENT, resume: Snapshot | None = None
    ) -> Iterator[Snapshot]:
        members, infos = self.member_list, []
        arrays: dict[str, np.ndarray] = {}
        for index, member in enumerate(members):
            inputs = _inputs_of(member, data.encoding)
            features = np.flatnonzero(np.isin(data.encoding.feature_inputs, inputs))
            own = replace(
                data,
                features=np.ascontiguousarray(data.features[:, features]),
                encoding=Encoding(tuple(data.encoding.inputs[at] for at in inputs)),
                record_history=False,
            )
            states = self._method(member, index, len(data)).train(
                own, progress.step(index, len(members)).quiet()
            )
            final = deque(states, maxlen=1)[0]
            arrays |= {f"{index}/{name}": array for name, array in final.arrays.items()}
            arrays[f"{index}.features"] = features
            infos.append(dict(final.info))
        yield Snapshot(0, arrays | self._own_arrays(data), {"members": infos})

    def _own_arrays(self, data: TrainingData) -> dict[str, np.ndarray]:
        return {}

    def _voters(self, snapshot: Snapshot, feature_count: int, class_count: int) -> list[Voter]:
        """Return the members that have a weight, checked and ready to predict."""
        members, infos, voters = self.member_list, snapshot.info["members"], []
        require(len(infos) == len(members), "its members do not match their list")
        for index, (member, info) in enumerate(zip(members, infos)):
            features = snapshot.indices(f"{index}.features", None, below=feature_count)
            require(0 < len(features) <= feature_count, "a member has too few or too many inputs")
            prefix = f"{index}/"
            arrays = {
                name[len(prefix) :]: array
                for name, array in snapshot.arrays.items()
                if name.startswith(prefix)
            }
            own = Snapshot(0, arrays, dict(info))
            predictor = self.known[member.name].predictor(own, len(features), class_count)
            voters.append(Voter(predictor, features, member.weight))
        return [voter for voter in voters if voter.weight]

    def _method(self, member: Member, index: int, sample_count: int) -> Method:
        size = {"trees": self.trees} if member.name == TREES else {}
        seed = (self.seed * 100 + index) % 2**31
        method = self.known[member.name].changed({"seed": seed, **size})
        if isinstance(method, Perceptron):
            return method.lasting(self.updates, _BATCH, sample_count)
        return method


def _inputs_of(member: Member, encoding: Encoding) -> list[int]:
    own = [at for at, band in enumerate(encoding.bands) if not window_radius(band)]
    return own if own and not member.sees_context else list(range(len(encoding.inputs)))


class Committee(Ensemble, WeightedMethod):
    known = CLASSIFIERS

    tempering = Number(
        "Tempering",
        0.0,
        "Each probability is divided by its class's share of the samples to this power.",
        0,
        1,
        advanced=True,
    )
    own_vote = Number(
        "Own vote",
        0.0,
        "With smoothing, the weight that a cell's own probabilities keep against its window's.",
        0,
        1,
        advanced=True,
    )

    def predictor(self, snapshot: Snapshot, feature_count: int, class_count: int) -> Predictor:
        shares = snapshot.array("shares", class_count) if self.tempering else np.ones(class_count)
        require((shares > 1e-30).all(), "its classes' shares are not positive")
        voters = self._voters(snapshot, feature_count, class_count)
        return CommitteePredictor(voters, shares**-self.tempering)

    def _own_arrays(self, data: TrainingData) -> dict[str, np.ndarray]:
        return {"shares": data.class_totals / data.weights.sum()}

    def _method(self, member: Member, index: int, sample_count: int) -> Method:
        return super()._method(member, index, sample_count).changed({"balance": self.balance})


class CommitteeRegressor(Ensemble, Regressor):
    known = REGRESSORS
    members = MemberList(REGRESSORS)

    def predictor(self, snapshot: Snapshot, feature_count: int, class_count: int) -> Predictor:
        return CommitteeMeanPredictor(self._voters(snapshot, feature_count, 1), np.ones(1))


class Voter(NamedTuple):
    predictor: Predictor
    features: np.ndarray  # the positions of those that it sees
    weight: float


class CommitteePredictor(Predictor):
    """Scores are the weighted mean of the members' probabilities, times each class's factor."""

    def __init__(self, voters: Sequence[Voter], factors: np.ndarray) -> None:
        self._voters, self.class_count = voters, len(factors)
        self._factors = factors.astype(np.float32)[:, None]
        widest = max(len(voter.features) for voter in voters)
        self.chunk = min(4 * chunk_for(widest), max(voter.predictor.chunk for voter in voters))

    def scores(self, features: np.ndarray) -> np.ndarray:
        total = np.zeros((self.class_count, features.shape[1]), np.float32)
        for predictor, seen, weight in self._voters:
            for start in range(0, features.shape[1], predictor.chunk):
                part = slice(start, start + predictor.chunk)
                own = np.ascontiguousarray(features[seen, part])
                total[:, part] += weight * self._vote(predictor, predictor.scores(own))
        return self._factors * total

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        return scores / scores.sum(axis=0)

    def _vote(self, predictor: Predictor, scores: np.ndarray) -> np.ndarray:
        return predictor.probabilities(scores)


class CommitteeMeanPredictor(CommitteePredictor, QuantityPredictor):
    """Scores are the weighted mean of the members' values."""

    def _vote(self, predictor: Predictor, scores: np.ndarray) -> np.ndarray:
        return scores
