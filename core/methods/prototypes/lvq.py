"""Learning vector quantisation: labelled prototypes, moved to where they classify best."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ...base import limits
from ...base.progress import Progress
from ...base.settings import AutoInteger, AutoNumber, Choice, Number
from ..holdout import HoldOut, probe_of
from ..snapshot import Snapshot
from ..training_data import TrainingData
from .geometry import nearest
from .job import State, TrainingJob
from .method import PrototypeMethod, epochs_setting
from .placement import ALLOCATIONS, K_MEANS, STARTS, place, quotas
from .predictors import PrototypePredictor
from .rules import EPSILON, GLVQ, GRLVQ, LVQ3, LVQ21, RULES, WINDOW, Tuning, labelled_state

RULES_HELP = (
    "GRLVQ widens the margins between classes and learns a weight for each input; GLVQ does the "
    "same with fixed weights. OLVQ1, LVQ1, LVQ2.1 and LVQ3 are Kohonen's rules; the last three "
    "begin with a few epochs of OLVQ1."
)


def count_setting(label: str, advanced: bool = False) -> AutoInteger:
    return AutoInteger(
        label,
        None,
        "How many in all. More can follow finer boundaries, and also noise. Left out, it grows "
        "with the samples, up to 400, and falls where classes overlap. Every class gets at least "
        "one.",
        2,
        limits.CLUSTERS.most,
        advanced=advanced,
        structural=True,
    )


def usual_count(data: TrainingData, seed: int) -> int:
    """Return the default number of prototypes: 4√n, and fewer where classes overlap."""
    most = min(4 * math.sqrt(len(data)), max(400, 4 * data.class_count))
    splits = HoldOut(probe_of(data, 4_000, seed), 3, seed)
    if not len(splits):
        return round(most)
    training, held_out = splits[0]
    guesses = training.targets[nearest(held_out.features, training.features)]
    agreement = float(np.average(guesses == held_out.targets, weights=held_out.weights))
    return max(round(most * agreement**2), 2 * data.class_count)


def with_new_classes(state: State, job: TrainingJob, generator: np.random.Generator) -> State:
    """Give each class that has no prototypes as many as the others have on average."""
    lacking = job.lacking(state["labels"])
    if not len(lacking):
        return state
    counts = np.zeros_like(job.class_sizes)
    usual = len(state["labels"]) // len(np.unique(state["labels"]))
    counts[lacking] = np.minimum(job.class_sizes[lacking], usual)
    limits.CLUSTERS.check(len(state["labels"]) + counts.sum(), "With its new classes, the model")
    added = labelled_state(*place(job, counts, K_MEANS, generator), state["relevances"])
    names = ("prototypes", "labels", "rates")
    return {**state, **{name: np.concatenate([state[name], added[name]]) for name in names}}


class LVQ(PrototypeMethod):
    key = "lvq"
    title = "Learning vector quantisation"
    summary = (
        "Describes each class by a few prototypes and gives a cell the class of the nearest. Use "
        "it for an accurate model that can be read: each prototype is a typical cell of its "
        "class, and the learned weights show which inputs matter."
    )
    tags = ("lvq", "glvq", "grlvq", "olvq", "kohonen", "prototype", "codebook", "neural")

    rule = Choice("Learning rule", GRLVQ, RULES_HELP, RULES)
    prototypes = count_setting("Prototypes")
    epochs = epochs_setting(
        30,
        "An epoch shows 4,096 samples under GRLVQ and GLVQ, and eight a prototype under "
        "Kohonen's rules.",
    )
    allocation = Choice(
        "Prototypes for each class",
        "Square root",
        "In proportion to the square root of the class's samples, to the samples themselves, or "
        "equal. No class gets more prototypes than it has samples.",
        tuple(ALLOCATIONS),
        advanced=True,
        structural=True,
    )
    initialisation = Choice(
        "Where prototypes start",
        K_MEANS,
        "On the k-means centres of each class, or on samples that their five nearest neighbours "
        "classify correctly (k-NN), as Kohonen does.",
        STARTS,
        advanced=True,
        structural=True,
    )
    learning_rate = AutoNumber(
        "Learning rate",
        None,
        "The first rate, which then falls. Left out, it is 0.02 for GRLVQ and GLVQ, 0.3 for "
        "OLVQ1, and 0.03 for the others.",
        1e-6,
        0.5,
        advanced=True,
    )
    window = Number(
        "Window width",
        WINDOW,
        "LVQ2.1 and LVQ3 learn only from samples this near the boundary between two prototypes.",
        0,
        1,
        advanced=True,
    )
    epsilon = Number(
        "Stabiliser of LVQ3",
        EPSILON,
        "The share of the learning rate by which LVQ3 attracts two prototypes that are both right.",
        0,
        1,
        advanced=True,
    )

    @property
    def name(self) -> str:
        return f"{self.title} ({self.rule})"

    def unmet_needs(self, has_labels: bool) -> dict[str, str]:
        return {"window": self._unless("rule", LVQ21, LVQ3), "epsilon": self._unless("rule", LVQ3)}

    def layout(self, data: TrainingData, progress: Progress) -> dict[str, Any]:
        return {"prototypes": self.prototypes or usual_count(data, self.seed)}

    def start(self, job: TrainingJob, generator: np.random.Generator) -> State:
        counts = quotas(job.class_sizes, job.layout["prototypes"], self.allocation)
        prototypes, labels = place(job, counts, self.initialisation, generator)
        return labelled_state(prototypes, labels, np.ones(prototypes.shape[1]))

    def advance(
        self, state: State, job: TrainingJob, epoch: int, generator: np.random.Generator
    ) -> State:
        tuning = Tuning(self.rule, self.epochs, self.learning_rate, self.window, self.epsilon)
        return tuning.advance(state, job, epoch, generator)

    def adopt(self, state: State, job: TrainingJob, generator: np.random.Generator) -> State:
        return with_new_classes(state, job, generator)

    def predictor(
        self, snapshot: Snapshot, feature_count: int, class_count: int
    ) -> PrototypePredictor:
        return PrototypePredictor(snapshot, feature_count, class_count)

    def variations(self) -> list[dict[str, Any]]:
        counts = [{"prototypes": count} for count in (15, 50, 150, 500) if count != self.prototypes]
        return [*counts, {"rule": GLVQ if self.rule == GRLVQ else GRLVQ}]
