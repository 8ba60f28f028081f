"""The automatic method's settings. Its procedure needs rasters, and so is in `validation`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import ClassVar, NamedTuple

from ...base.errors import MissingLibraryError
from ...base.libraries import SCIKIT_LEARN
from ...base.progress import SILENT, Progress
from ...base.settings import Choice, Flag
from ..base import Method
from ..predictor import Predictor
from ..regressor import Regressor
from ..snapshot import Snapshot
from ..training_data import TrainingData
from ..weighting import WeightedMethod
from .members import NEED_SCIKIT_LEARN, NETWORK
from .method import Committee, CommitteeRegressor, Ensemble


class Effort(NamedTuple):
    trees: int
    updates: int  # which the committee's networks share
    cells: int  # of the scene, on which one network copies the committee
    inputs: int  # the most that this network adds to those that were given
    hidden: int
    copying_updates: int


# These keep a cell's own values in the vote, where its neighbours would mislead.
_WITHOUT_CONTEXT = ("network without context", "trees without context", "linear without context")
NORMAL = "Normal"
EFFORTS = {
    "Quick": Effort(15, 800, 15_000, 8, 32, 500),
    NORMAL: Effort(30, 1_600, 60_000, 12, 64, 3_000),
    "Thorough": Effort(150, 5_000, 150_000, 32, 128, 6_000),
}


class AutomaticMethod(Method):
    """What the automatic methods share. As an estimator on arrays, it is its usual committee."""

    key = "auto"
    title = "Automatic (best map)"
    tags: ClassVar[tuple[str, ...]] = (
        "automatic",
        "automl",
        "best",
        "committee",
        "ensemble",
        "distillation",
    )
    family: ClassVar[type[Ensemble]]
    members: ClassVar[tuple[str, ...]]  # for inputs without any context
    members_with_context: ClassVar[tuple[str, ...]]

    effort = Choice(
        "Effort",
        NORMAL,
        "Quick takes about half of the time. Thorough takes about four times as long, and saves a "
        "larger network with more inputs, which maps more slowly.",
        list(EFFORTS),
    )
    use_neighbours = Flag(
        "Look at neighbouring cells",
        True,
        "Lets the method add context and smoothing, which mostly help. Turn it off "
        "for a model that judges each cell alone, and so also suits other cell sizes.",
        advanced=True,
    )
    keep_committee = Flag(
        "Keep the committee",
        False,
        "Saves the committee itself, and not the network that copies it. It can be slightly more "
        "accurate, but maps many times more slowly and has no hidden nodes to show.",
        advanced=True,
    )

    def committee(self, has_context: bool = False) -> Ensemble:
        """Return the committee, without the members whose library is missing."""
        effort, missing = EFFORTS[self.effort], () if has_scikit_learn() else NEED_SCIKIT_LEARN
        every = self.members_with_context if has_context else self.members
        members = ", ".join(it for it in every if not it.startswith(missing))
        shared = {name: it for name, it in self.get_params().items() if hasattr(self.family, name)}
        updates = effort.updates // members.count(NETWORK)
        return self.family(members=members, trees=effort.trees, updates=updates, **shared)

    def train(
        self, data: TrainingData, progress: Progress = SILENT, resume: Snapshot | None = None
    ) -> Iterator[Snapshot]:
        return self.committee().train(data, progress)

    def predictor(self, snapshot: Snapshot, feature_count: int, class_count: int) -> Predictor:
        return self.committee().predictor(snapshot, feature_count, class_count)


_SUMMARY = (
    "Chooses the inputs, the methods and the smoothing for you. It needs only rasters and {}, and "
    "usually gives the most accurate map.\n\nIt adds ratios of bands and the context of each "
    "cell, trains a committee of methods, and smooths their answer. One neural network then learns "
    "to copy the committee, so the model maps fast and has node maps. The report says what was "
    "chosen, and what it gained."
)


class Automatic(AutomaticMethod, WeightedMethod):
    summary = _SUMMARY.format("training areas")
    family = Committee
    members = ("deep network", "trees", "svm")
    members_with_context = ("network", "trees", "svm", *_WITHOUT_CONTEXT)

    def committee(self, has_context: bool = False) -> Ensemble:
        # Weights hardly move the trees, whose leaves are pure. Tempering makes up for their vote.
        return super().committee(has_context).changed({"tempering": self.balance_power / 4})


class AutomaticRegressor(AutomaticMethod, Regressor):
    summary = _SUMMARY.format("measurements")
    family = CommitteeRegressor
    members = ("deep network = 2", "trees = 4", "svm = 2")
    members_with_context = (*members, *_WITHOUT_CONTEXT)


def has_scikit_learn() -> bool:
    try:
        for module in ("sklearn.tree", "sklearn.svm"):
            SCIKIT_LEARN.load(module, "A full committee")
    except MissingLibraryError:
        return False
    return True
