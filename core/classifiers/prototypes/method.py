"""The training loop that the prototype methods share.

Prototypes fit their own samples far better than new ones, so a confidence fitted to those samples
would flatter. A trial run therefore goes through the same epochs without a quarter of the areas.
Its error on that quarter is the held-out learning curve, and sets the model's confidence.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ... import limits
from ...errors import InputError
from ...progress import SILENT, Progress
from ...samples.folds import grouped_folds
from ...settings import Flag, Integer
from ..base import Classifier, TrainingData, in_chunks, scaling_setting, snapshot_setting
from ..predictor import softmax
from ..snapshot import Snapshot, check_snapshot_count, is_snapshot_epoch, require
from .lesson import Lesson, State
from .predictors import CalibratedPredictor

if TYPE_CHECKING:
    from ...models.training import Training
    from ...reports.document import Section

MOST_SAMPLES = 50_000  # a few hundred prototypes learn no more from further ones
_CURVE_SAMPLES = 2_000
_HEAVIEST_SAMPLE = 20  # times the lightest, or one sample of a rare class would rule its region
_TRIAL = "trial_"  # begins the names of the trial run's arrays
_CLUSTER_SHARPNESS = 4.0


def epochs_setting(default: int, help: str) -> Integer:
    counting = " A resumed run counts from the start of training."
    return Integer("Epochs", default, help + counting, 1, limits.EPOCHS.most)


class PrototypeMethod(Classifier):
    """A subclass gives the layout, the state at epoch 0, and the step from epoch to epoch."""

    resumable = True
    error_name = "Share misclassified"
    epochs: Integer

    balance_classes = Flag(
        "Balance the classes",
        False,
        "Weighs the samples of small classes up, so that every class counts about the same. "
        "Rare classes are found more often, and overall accuracy may fall.",
    )
    scaling = scaling_setting()
    snapshot_every = snapshot_setting()

    def layout(self, data: TrainingData, progress: Progress) -> dict[str, Any]:
        """What stays fixed through training and is not an array."""
        return {}

    def start(self, lesson: Lesson, random: np.random.Generator) -> State:
        raise NotImplementedError

    def advance(
        self, state: State, lesson: Lesson, epoch: int, random: np.random.Generator
    ) -> State:
        raise NotImplementedError

    def adopt(self, state: State, lesson: Lesson, random: np.random.Generator) -> State:
        """A stored state, made able to learn the classes that are new to it."""
        raise NotImplementedError

    def predictor(
        self, snapshot: Snapshot, feature_count: int, class_count: int
    ) -> CalibratedPredictor:
        raise NotImplementedError

    def train(
        self, data: TrainingData, progress: Progress = SILENT, resume: Snapshot | None = None
    ) -> Iterator[Snapshot]:
        labels = data.labels if self.labels_optional else data.targets
        first = resume.epoch + 1 if resume else 0
        if first > self.epochs:
            raise InputError(
                f"The model has already reached epoch {first - 1}. EPOCHS counts from the start "
                f"of training, so it must be more than {first - 1}."
            )
        layout = resume.info if resume else self.layout(data, progress)
        lesson, held_out = self._lesson(data, layout, progress)
        lessons = {"": lesson}
        if labels is not None and held_out.any():
            lessons[_TRIAL] = _subset(lesson, ~held_out)
        probes = [_probe(lesson, chosen) for chosen in (np.ones_like(held_out), held_out)]

        states = {run: self._first_state(run, lessons[run], resume) for run in lessons}
        size = sum(array.nbytes for state in states.values() for array in state.values())
        check_snapshot_count(self.epochs, self.snapshot_every, size)
        curve = []
        for epoch in range(first, self.epochs + 1):
            if epoch:
                states = {
                    run: self.advance(state, lessons[run], epoch, self._random(epoch))
                    for run, state in states.items()
                }
            curve.append([epoch, *(self.error(states[run], at) for run, at in zip(states, probes))])
            progress.advance((epoch - first + 1) / (self.epochs - first + 1))
            if epoch == self.epochs or is_snapshot_epoch(epoch, self.snapshot_every):
                yield self._snapshot(epoch, states, probes, curve)
                curve = []

    def error(self, state: State, probe: Lesson) -> float:
        """The learning curve's value for a state."""
        predictor = self._uncalibrated(state, probe)
        classes = in_chunks(predictor.classes, probe.features.T, predictor.chunk, probe.progress)
        return float((classes != probe.labels).mean())

    def class_weighting(self, data: TrainingData) -> tuple[str, np.ndarray]:
        if not self.balance_classes:
            return super().class_weighting(data)
        sizes = np.bincount(data.targets, minlength=data.class_count)
        influence = sizes * self._class_weights(sizes)
        return (
            "Samples of small classes weigh more, so that classes count the same, but no sample "
            f"weighs more than {_HEAVIEST_SAMPLE} others.",
            influence / influence.sum(),
        )

    def report_sections(self, training: Training, progress: Progress) -> list[Section]:
        from ...reports.prototypes import prototype_sections

        return prototype_sections(training.model, training.samples, progress)

    def _class_weights(self, sizes: np.ndarray) -> np.ndarray:
        most = _HEAVIEST_SAMPLE if self.balance_classes else 1
        return np.minimum(sizes.max() / np.maximum(sizes, 1), most)

    def _random(self, epoch: int) -> np.random.Generator:
        # Seeded by the epoch, so a resumed run needs no stored random state.
        return np.random.default_rng([self.seed, epoch])

    def _lesson(
        self, data: TrainingData, layout: Mapping[str, Any], progress: Progress
    ) -> tuple[Lesson, np.ndarray]:
        """The samples to learn from, in random order, and those that the trial run holds out."""
        labels = np.zeros(len(data.features), np.intp) if data.labels is None else data.labels
        sizes = np.bincount(labels)
        chosen = _capped(labels, sizes, self._random(0))
        if len(chosen) < len(labels):
            progress.log(
                f"{self.title} learns from {len(chosen):,} of the samples, drawn at random."
            )
        labels = labels[chosen]
        kept = np.maximum(np.bincount(labels, minlength=len(sizes)), 1)
        weights = (self._class_weights(sizes) * sizes / kept)[labels]
        weights = (weights / weights.mean()).astype(np.float32)
        lesson = Lesson(data.features[chosen], labels, data.class_count, weights, layout, progress)
        if data.labels is None:
            return lesson, np.zeros(len(labels), bool)
        held_out = grouped_folds(labels, data.groups[chosen], 4, self.seed) == 0
        return lesson, held_out & np.isin(labels, labels[~held_out])

    def _first_state(self, run: str, lesson: Lesson, resume: Snapshot | None) -> State:
        if resume is None:
            return self.start(lesson, self._random(0))
        own = {name: array for name, array in resume.arrays.items() if not name.startswith(_TRIAL)}
        # Where the earlier samples allowed no trial run, it sets out from the model itself.
        state = {
            name: resume.arrays.get(run + name, own[name]) for name in own if name != "sharpness"
        }
        self._uncalibrated(state, lesson)  # validates the trial run's arrays too
        return self.adopt(state, lesson, self._random(0))

    def _uncalibrated(self, state: State, lesson: Lesson) -> CalibratedPredictor:
        snapshot = Snapshot(0, {**state, "sharpness": np.ones(1)}, lesson.layout)
        classes = lesson.layout.get("clusters") or lesson.class_count
        require(isinstance(classes, int), "its number of clusters is not a number")
        return self.predictor(snapshot, lesson.features.shape[1], classes)

    def _snapshot(
        self, epoch: int, states: dict[str, State], probes: list[Lesson], curve: list[list[float]]
    ) -> Snapshot:
        state, probe = list(zip(states.values(), probes))[-1]
        sharpness = _CLUSTER_SHARPNESS
        if probe.class_count:
            sharpness = fitted_sharpness(self._uncalibrated(state, probe), probe)
        arrays = {run + name: array for run in states for name, array in states[run].items()}
        rows = np.full((len(curve), 3), np.nan)
        rows[:, : len(states) + 1] = curve
        return Snapshot(epoch, {**arrays, "sharpness": np.array([sharpness])}, probe.layout, rows)


def fitted_sharpness(predictor: CalibratedPredictor, probe: Lesson) -> float:
    """The sharpness at which the mean confidence on these samples equals their accuracy."""
    scores = in_chunks(predictor.scores, probe.features.T, predictor.chunk, probe.progress)
    right = predictor.decide(scores) == probe.labels
    # Laplace's rule of succession: a few samples, all right, do not prove certainty.
    accuracy = (right.sum() + 1) / (len(right) + 2)
    evidence = predictor.evidence(scores)
    low, high = 0.05, 200.0
    for _ in range(10):
        middle = (low * high) ** 0.5
        confidence = softmax(evidence * np.float32(middle)).max(axis=0).mean()
        low, high = (low, middle) if confidence > accuracy else (middle, high)
    return (low * high) ** 0.5


def _capped(labels: np.ndarray, sizes: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Shuffled positions of about `MOST_SAMPLES` samples at most. Small classes stay whole."""
    chances = np.maximum(MOST_SAMPLES / len(labels), 200 / np.maximum(sizes, 1))
    return random.permutation(np.flatnonzero(random.random(len(labels)) < chances[labels]))


def _subset(lesson: Lesson, chosen: np.ndarray) -> Lesson:
    return replace(
        lesson,
        features=lesson.features[chosen],
        labels=lesson.labels[chosen],
        weights=lesson.weights[chosen],
    )


def _probe(lesson: Lesson, chosen: np.ndarray) -> Lesson:
    return _subset(lesson, np.flatnonzero(chosen)[:_CURVE_SAMPLES])
