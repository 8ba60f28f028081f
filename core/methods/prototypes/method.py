"""The training loop that the prototype methods share.

Prototypes fit their own samples far better than new ones, so a confidence fitted to those samples
would flatter. A trial run therefore goes through the same epochs without a quarter of the areas.
Its error on that quarter is the held-out learning curve, and sets the model's confidence.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from ...base import limits
from ...base.errors import InputError
from ...base.progress import SILENT, Progress
from ...base.settings import Integer
from ...samples.folds import grouped_folds
from ..base import TrainingData, in_chunks, scaling_setting, snapshot_setting
from ..calibration import fitted_sharpness
from ..snapshot import Snapshot, check_snapshot_count, is_snapshot_epoch
from ..weighting import WeightedMethod
from .decoding import input_values
from .lesson import Lesson, State
from .predictors import ViewablePredictor

MOST_SAMPLES = 50_000  # a few hundred prototypes learn no more from further ones
_CURVE_SAMPLES = 2_000
_HEAVIEST_SAMPLE = 20  # times the lightest, or one sample of a rare class would rule its region
_TRIAL = "trial_"
_CLUSTER_SHARPNESS = 4.0


@dataclass
class _Run:
    prefix: str  # of its arrays' names in a snapshot
    lesson: Lesson
    probe: Lesson  # the samples on which its error is measured
    state: State


def epochs_setting(default: int, help: str) -> Integer:
    counting = " A resumed run counts from the start of training."
    return Integer("Epochs", default, help + counting, 1, limits.EPOCHS.most)


class PrototypeMethod(WeightedMethod):
    """A subclass gives the layout, the state at epoch 0, and the step from epoch to epoch."""

    resumable = True
    error_name = "Share misclassified"
    epochs: Integer

    scaling = scaling_setting()
    snapshot_every = snapshot_setting()

    def layout(self, data: TrainingData, progress: Progress) -> dict[str, Any]:
        """What stays fixed through training and is not an array."""
        return {}

    def start(self, lesson: Lesson, generator: np.random.Generator) -> State:
        raise NotImplementedError

    def advance(
        self, state: State, lesson: Lesson, epoch: int, generator: np.random.Generator
    ) -> State:
        raise NotImplementedError

    def adopt(self, state: State, lesson: Lesson, generator: np.random.Generator) -> State:
        """A stored state, made able to learn the classes that are new to it."""
        raise NotImplementedError

    def predictor(
        self, snapshot: Snapshot, feature_count: int, class_count: int
    ) -> ViewablePredictor:
        raise NotImplementedError

    def train(
        self, data: TrainingData, progress: Progress = SILENT, resume: Snapshot | None = None
    ) -> Iterator[Snapshot]:
        first = resume.epoch + 1 if resume else 0
        if first > self.epochs:
            raise InputError(
                f"The model has already reached epoch {first - 1}. EPOCHS counts from the start "
                f"of training, so it must be more than {first - 1}."
            )
        layout = resume.info if resume else self.layout(data, progress)
        runs = self._runs(data, layout, progress, resume)
        size = sum(array.nbytes for run in runs for array in run.state.values())
        check_snapshot_count(self.epochs, self.snapshot_every, size)
        curve = []
        for epoch in range(first, self.epochs + 1):
            for run in runs if epoch else ():
                run.state = self.advance(run.state, run.lesson, epoch, self._generator(epoch))
            if data.record_history:
                errors = [self.error(run.state, run.probe) for run in runs]
                curve.append([epoch, *errors, np.nan][:3])
            progress.advance((epoch - first + 1) / (self.epochs - first + 1))
            is_due = data.record_history and is_snapshot_epoch(epoch, self.snapshot_every)
            if is_due or epoch == self.epochs:
                yield self._snapshot(epoch, runs, np.reshape(curve, (-1, 3)))
                curve = []

    @property
    def prototypes_(self) -> np.ndarray:
        """After `fit`: the prototypes, (prototypes, inputs), in the inputs' own units."""
        return input_values(self.encoding_, cast(ViewablePredictor, self.predictor_).prototypes)

    def error(self, state: State, probe: Lesson) -> float:
        """The learning curve's value for a state."""
        predictor = self._uncalibrated(state, probe)
        classes = in_chunks(predictor.classes, probe.features.T, predictor.chunk, probe.progress)
        return float((classes != probe.labels).mean())

    def class_weighting(self, data: TrainingData) -> tuple[str, np.ndarray]:
        if not self.is_balanced:
            return super().class_weighting(data)
        sizes = np.bincount(data.targets, minlength=data.class_count)
        influence = sizes * self._class_weights(sizes)
        return (
            "Samples of small classes weigh more, so that classes count the same, but no sample "
            f"weighs more than {_HEAVIEST_SAMPLE} others.",
            influence / influence.sum(),
        )

    def _class_weights(self, sizes: np.ndarray) -> np.ndarray:
        most = _HEAVIEST_SAMPLE if self.is_balanced else 1
        return np.minimum(sizes.max() / np.maximum(sizes, 1), most)

    def _generator(self, epoch: int) -> np.random.Generator:
        # Seeded by the epoch, so a resumed run needs no stored random state.
        return np.random.default_rng([self.seed, epoch])

    def _runs(
        self,
        data: TrainingData,
        layout: Mapping[str, Any],
        progress: Progress,
        resume: Snapshot | None,
    ) -> list[_Run]:
        """The model's own run, then the trial run if there is to be one."""
        labels = np.zeros(len(data.features), np.intp) if self._clusters(data) else data.targets
        chosen = _capped(labels, self._generator(0))
        if len(chosen) < len(labels):
            progress.log(f"{self.title} learns from {len(chosen):,} samples, drawn at random.")
        weights = self._sample_weights(np.bincount(labels), labels[chosen])
        whole = Lesson(
            data.features[chosen], labels[chosen], data.class_count, weights, layout, progress
        )
        parts = [("", whole, whole)]
        if data.record_history and not self._clusters(data):
            held_out = grouped_folds(whole.labels, data.groups[chosen], 4, self.seed) == 0
            held_out &= np.isin(whole.labels, whole.labels[~held_out])
            if held_out.any():
                parts.append((_TRIAL, whole.subset(~held_out), whole.subset(held_out)))
        return [
            _Run(
                prefix,
                lesson,
                probe.subset(slice(_CURVE_SAMPLES)),
                self._first_state(prefix, lesson, resume),
            )
            for prefix, lesson, probe in parts
        ]

    def _clusters(self, data: TrainingData) -> bool:
        return self.labels_optional and data.labels is None

    def _sample_weights(self, sizes: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """For the samples that are kept of classes of these sizes."""
        kept = np.maximum(np.bincount(labels, minlength=len(sizes)), 1)
        weights = (self._class_weights(sizes) * sizes / kept)[labels]
        return (weights / weights.mean()).astype(np.float32)

    def _first_state(self, prefix: str, lesson: Lesson, resume: Snapshot | None) -> State:
        if resume is None:
            return self.start(lesson, self._generator(0))
        names = [name for name in resume.arrays if not name.startswith((_TRIAL, "sharpness"))]
        # Where the earlier samples allowed no trial run, it sets out from the model itself.
        state = {name: resume.arrays.get(prefix + name, resume.arrays[name]) for name in names}
        # Loading a model file checks only the arrays that classify, not the trial run's.
        self._uncalibrated(state, lesson)
        return self.adopt(state, lesson, self._generator(0))

    def _uncalibrated(self, state: State, lesson: Lesson) -> ViewablePredictor:
        snapshot = Snapshot(0, {**state, "sharpness": np.ones(1)}, lesson.layout)
        classes = lesson.layout.get("clusters", lesson.class_count)
        return self.predictor(snapshot, lesson.features.shape[1], classes)

    def _snapshot(self, epoch: int, runs: list[_Run], curve: np.ndarray) -> Snapshot:
        state, probe, sharpness = runs[-1].state, runs[-1].probe, _CLUSTER_SHARPNESS
        if probe.class_count:
            trial = self._uncalibrated(state, probe)
            scores = in_chunks(trial.scores, probe.features.T, trial.chunk, probe.progress)
            sharpness = fitted_sharpness(trial.evidence(scores), probe.labels)
        arrays = {run.prefix + name: array for run in runs for name, array in run.state.items()}
        arrays["sharpness"] = np.array([sharpness])
        return Snapshot(epoch, arrays, probe.layout, curve)


def _capped(labels: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    """Shuffled positions of about `MOST_SAMPLES` samples at most. Small classes stay whole."""
    chances = np.maximum(MOST_SAMPLES / len(labels), 200 / np.maximum(np.bincount(labels), 1))
    return generator.permutation(np.flatnonzero(generator.random(len(labels)) < chances[labels]))
