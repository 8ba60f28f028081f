"""A committee: the weighted mean of several methods' probabilities or values."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import ClassVar, NamedTuple

import numpy as np

from ...base.errors import InputError, require
from ...base.progress import SILENT, Progress
from ...base.settings import Integer, PatternText
from ...inputs.encoding import Encoding
from ..base import Method
from ..predictor import Predictor, QuantityPredictor, chunk_for
from ..regressor import Regressor
from ..snapshot import Snapshot
from ..training_data import TrainingData
from ..weighting import WeightedMethod
from .members import CLASSIFIERS, REGRESSORS, TREES, Member, MemberList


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
    context_inputs = PatternText(
        "Context inputs",
        "",
        "The numbers of the inputs that members “without context” do not see, such as 6-26.",
        pattern=r"([1-9]\d{0,5}-[1-9]\d{0,5})?",
        expected="a range of inputs such as 6-26",
        advanced=True,
    )
    trees = Integer("Trees", 50, "How many each member of trees has.", 1, 2_000, advanced=True)

    @property
    def member_list(self) -> list[Member]:
        return MemberList(self.known).parse(self.members)

    def train(
        self, data: TrainingData, progress: Progress = SILENT, resume: Snapshot | None = None
    ) -> Iterator[Snapshot]:
        members, infos = self.member_list, []
        arrays: dict[str, np.ndarray] = {}
        for index, member in enumerate(members):
            inputs = self._inputs_of(member, len(data.encoding.inputs))
            features = np.flatnonzero(np.isin(data.encoding.feature_inputs, inputs))
            own = replace(
                data,
                features=np.ascontiguousarray(data.features[:, features]),
                encoding=Encoding(tuple(data.encoding.inputs[at] for at in inputs)),
                record_history=False,
            )
            states = self._method(member, index).train(
                own, progress.step(index, len(members)).quiet()
            )
            final = deque(states, maxlen=1)[0]
            arrays |= {f"{index}/{name}": array for name, array in final.arrays.items()}
            arrays[f"{index}.features"] = features
            infos.append(dict(final.info))
        yield Snapshot(0, arrays, {"members": infos})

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

    def _method(self, member: Member, index: int) -> Method:
        size = {"trees": self.trees} if member.name == TREES else {}
        return self.known[member.name].changed({"seed": (self.seed * 100 + index) % 2**31, **size})

    def _inputs_of(self, member: Member, count: int) -> list[int]:
        if member.sees_context or not self.context_inputs:
            return list(range(count))
        first, last = map(int, self.context_inputs.split("-"))
        inputs = [at for at in range(count) if not first <= at + 1 <= last]
        if not inputs:
            raise InputError("CONTEXT_INPUTS leaves no input for the members without context.")
        return inputs


class Committee(Ensemble, WeightedMethod):
    known = CLASSIFIERS

    def _method(self, member: Member, index: int) -> Method:
        return super()._method(member, index).changed({"balance": self.balance})

    def predictor(self, snapshot: Snapshot, feature_count: int, class_count: int) -> Predictor:
        return CommitteePredictor(self._voters(snapshot, feature_count, class_count), class_count)


class CommitteeRegressor(Ensemble, Regressor):
    known = REGRESSORS
    members = MemberList(REGRESSORS)

    def predictor(self, snapshot: Snapshot, feature_count: int, class_count: int) -> Predictor:
        return CommitteeMeanPredictor(self._voters(snapshot, feature_count, 1), 1)


class Voter(NamedTuple):
    predictor: Predictor
    features: np.ndarray  # the positions of those that it sees
    weight: float


class CommitteePredictor(Predictor):
    """Scores are the weighted mean of the members' probabilities."""

    def __init__(self, voters: Sequence[Voter], class_count: int) -> None:
        self._voters, self.class_count = voters, class_count
        widest = max(len(voter.features) for voter in voters)
        self.chunk = min(4 * chunk_for(widest), max(voter.predictor.chunk for voter in voters))

    def scores(self, features: np.ndarray) -> np.ndarray:
        total = np.zeros((self.class_count, features.shape[1]), np.float32)
        for predictor, seen, weight in self._voters:
            for start in range(0, features.shape[1], predictor.chunk):
                part = slice(start, start + predictor.chunk)
                own = np.ascontiguousarray(features[seen, part])
                total[:, part] += weight * self._vote(predictor, predictor.scores(own))
        return total

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        return scores / scores.sum(axis=0)

    def _vote(self, predictor: Predictor, scores: np.ndarray) -> np.ndarray:
        return predictor.probabilities(scores)


class CommitteeMeanPredictor(CommitteePredictor, QuantityPredictor):
    """Scores are the weighted mean of the members' values."""

    def _vote(self, predictor: Predictor, scores: np.ndarray) -> np.ndarray:
        return scores
