"""The automatic method's settings. Its procedure needs rasters, and so is in `validation`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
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
from .members import (
    DEEP_NETWORK,
    KERNEL,
    LINEAR,
    NEED_SCIKIT_LEARN,
    NETWORK,
    PROTOTYPES,
    TREES,
    Member,
    member_text,
)
from .method import Committee, CommitteeRegressor, Ensemble


class Effort(NamedTuple):
    networks: int  # of each kind in the committee
    trees: int
    trial_folds: int  # on which members and smoothing are chosen; 0 keeps the usual ones
    cells: int  # of the scene, for distilling
    hidden: int
    updates: int


QUICK, NORMAL, THOROUGH = "Quick", "Normal", "Thorough"
EFFORTS = {
    QUICK: Effort(1, 20, 0, 20_000, 32, 800),
    NORMAL: Effort(1, 50, 3, 60_000, 64, 3_000),
    THOROUGH: Effort(4, 150, 5, 200_000, 128, 12_000),
}
_MOST_KERNEL_CLASSES = 20  # an SVM is trained for every pair of them

# Each member's usual weight with context, and without it.
Weights = Mapping[str, tuple[float, float]]
_FOR_CLASSES: Weights = {
    NETWORK: (10, 15),
    DEEP_NETWORK: (20, 0),
    TREES: (15, 15),
    PROTOTYPES: (10, 10),
    KERNEL: (20, 0),
    LINEAR: (10, 10),
}
# Pure areas never show a border between classes, and few samples cannot support many inputs.
_CAUTIOUS_FOR_CLASSES: Weights = {
    NETWORK: (12, 18),
    TREES: (15, 15),
    PROTOTYPES: (0, 20),
    LINEAR: (0, 20),
}
_FOR_A_QUANTITY: Weights = {
    NETWORK: (10, 10),
    DEEP_NETWORK: (10, 0),
    TREES: (30, 10),
    KERNEL: (15, 5),
    LINEAR: (5, 5),
}
_CAUTIOUS_FOR_A_QUANTITY: Weights = {
    NETWORK: (5, 20),
    TREES: (30, 20),
    KERNEL: (10, 0),
    LINEAR: (0, 15),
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
    usual_weights: ClassVar[Weights]
    cautious_weights: ClassVar[Weights]

    effort = Choice(
        "Effort",
        NORMAL,
        "Quick takes about a quarter of the time, and chooses nothing by trial. Thorough takes "
        "about four times as long, with a larger committee and a larger network.",
        list(EFFORTS),
    )
    use_neighbours = Flag(
        "Look at neighbouring cells",
        True,
        "Lets the method add context, terrain and smoothing, which mostly help. Turn it off "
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

    def committee(
        self, outputs: int, context_inputs: str = "", is_cautious: bool = False
    ) -> Ensemble:
        """Return the usual committee. With context inputs, members serve with them and without.

        A cautious one relies less on the context, for samples that are few or lie in pure areas.
        """
        effort, members = EFFORTS[self.effort], []
        table = self.cautious_weights if is_cautious else self.usual_weights
        left_out = () if has_scikit_learn() else NEED_SCIKIT_LEARN
        for name, (seeing, blind) in table.items():
            if name not in left_out and (name != KERNEL or outputs <= _MOST_KERNEL_CLASSES):
                weights = {True: seeing, False: blind} if context_inputs else {True: seeing + blind}
                count = effort.networks if name in (NETWORK, DEEP_NETWORK) else 1
                own = [Member(name, it / count, sees) for sees, it in weights.items() if it]
                members += own * count
        shared = {
            name: own for name, own in self.get_params().items() if hasattr(self.family, name)
        }
        return self.family(
            members=member_text(members),
            context_inputs=context_inputs,
            trees=effort.trees,
            **shared,
        )

    def train(
        self, data: TrainingData, progress: Progress = SILENT, resume: Snapshot | None = None
    ) -> Iterator[Snapshot]:
        return self.committee(data.class_count).train(data, progress)

    def predictor(self, snapshot: Snapshot, feature_count: int, class_count: int) -> Predictor:
        return self.committee(class_count).predictor(snapshot, feature_count, class_count)


_SUMMARY = (
    "Chooses the inputs, the methods and the smoothing for you. It needs only rasters and {}, and "
    "usually gives the most accurate map.\n\nIt adds spectral indices and the context of each "
    "cell, trains a committee of methods, and smooths their answer. One neural network then learns "
    "to copy the committee, so the model maps fast and has node maps. The report says what was "
    "chosen, and what it gained."
)


class Automatic(AutomaticMethod, WeightedMethod):
    summary = _SUMMARY.format("training areas")
    family = Committee
    usual_weights, cautious_weights = _FOR_CLASSES, _CAUTIOUS_FOR_CLASSES


class AutomaticRegressor(AutomaticMethod, Regressor):
    summary = _SUMMARY.format("measurements")
    family = CommitteeRegressor
    usual_weights, cautious_weights = _FOR_A_QUANTITY, _CAUTIOUS_FOR_A_QUANTITY


def has_scikit_learn() -> bool:
    try:
        for module in ("sklearn.tree", "sklearn.svm"):
            SCIKIT_LEARN.load(module, "A full committee")
    except MissingLibraryError:
        return False
    return True
