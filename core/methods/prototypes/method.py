"""The training loop that the prototype methods share.

Prototypes fit their own samples far better than new ones, so a confidence fitted to those samples
would be too high. So trial runs go through the same epochs, each without a fold of the areas.
Their pooled error on those folds is the held-out learning curve, and sets the model's confidence.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...base import limits
from ...base.defaults import DEFAULT_FOLDS
from ...base.errors import InputError
from ...base.progress import SILENT, Progress
from ...base.settings import Integer
from ..base import in_chunks, scaling_setting, snapshot_setting
from ..holdout import CalibratedPredictor, HoldOut, pooled_sharpness, probe_of
from ..snapshot import Snapshot, check_snapshot_count, is_snapshot_epoch
from ..training_data import TrainingData
from ..weighting import WeightedMethod
from .decoding import input_values
from .job import State, TrainingJob
from .predictors import CLUSTER_SHARPNESS

MOST_SAMPLES = 50_000  # a few hundred prototypes learn no more from further ones
_FEWEST_IN_A_CLASS = 200
_CURVE_SAMPLES = 2_000
_HEAVIEST_SAMPLE = 20  # times the lightest, or one sample of a rare class would rule its region
_TRIAL = "trial_"


@dataclass
class _Run:
    prefix: str  # of its arrays' names in a snapshot
    job: TrainingJob
    probe: TrainingData  # the samples on which its error is measured
    state: State


def epochs_setting(default: int, help: str) -> Integer:
    counting = " A resumed run counts from the start of training."
    return Integer("Epochs", default, help + counting, 1, limits.EPOCHS.most)


class PrototypeMethod(WeightedMethod):
    """A method that moves prototypes epoch by epoch.

    A subclass gives the layout, the state at epoch 0, and the step from epoch to epoch.
    """

    resumable = True
    error_name = "Share misclassified"
    epochs: Integer

    scaling = scaling_setting()
    snapshot_every = snapshot_setting()

    def layout(self, data: TrainingData, progress: Progress) -> dict[str, Any]:
        """Return the sizes and names that are fixed before training: the snapshots' `info`."""
        return {}

    def start(self, job: TrainingJob, generator: np.random.Generator) -> State:
        raise NotImplementedError

    def advance(
        self, state: State, job: TrainingJob, epoch: int, generator: np.random.Generator
    ) -> State:
        raise NotImplementedError

    def adopt(self, state: State, job: TrainingJob, generator: np.random.Generator) -> State:
        """Return a resumed state, extended to the classes that it has not seen."""
        raise NotImplementedError

    def predictor(
        self, snapshot: Snapshot, feature_count: int, class_count: int
    ) -> CalibratedPredictor:
        raise NotImplementedError

    def train(
        self, data: TrainingData, progress: Progress = SILENT, resume: Snapshot | None = None
    ) -> Iterator[Snapshot]:
        first = int(resume.epoch) + 1 if resume else 0
        if first > self.epochs:
            raise InputError(
                f"The model has already reached epoch {first - 1}. EPOCHS counts from the start "
                f"of training, so it must be more than {first - 1}."
            )
        layout = resume.info if resume else self.layout(data, progress)
        runs, has_curve = self._runs(data, layout, progress, resume)
        size = sum(array.nbytes for run in runs for array in run.state.values())
        check_snapshot_count(self.epochs, self.snapshot_every, size)
        curve = []
        for epoch in range(first, self.epochs + 1):
            for run in runs if epoch else ():
                run.state = self.advance(run.state, run.job, epoch, self._generator(epoch))
            if data.record_history:
                held_out = self._pooled_error(runs[1:]) if has_curve else np.nan
                curve.append([epoch, self._pooled_error(runs[:1]), held_out])
            progress.advance((epoch - first + 1) / (self.epochs - first + 1))
            is_due = data.record_history and is_snapshot_epoch(epoch, self.snapshot_every)
            if is_due or epoch == self.epochs:
                yield self._snapshot(epoch, runs, np.reshape(curve, (-1, 3)))
                curve = []

    @property
    def prototypes_(self) -> np.ndarray:
        """Return the fitted prototypes, (prototypes, inputs), in the inputs' own units."""
        return input_values(self.encoding_, self.predictor_.prototypes)

    def errors(self, state: State, job: TrainingJob, probe: TrainingData) -> np.ndarray:
        """Return each probed sample's error. Their mean is the learning curve's value."""
        predictor = self._uncalibrated(state, job)
        classes = in_chunks(predictor.classes, probe.features.T, predictor.chunk, job.progress)
        return classes != probe.labels

    def class_weighting(self, data: TrainingData) -> tuple[str, np.ndarray]:
        sentence, shares = super().class_weighting(data)
        if self.is_balanced:
            sentence += f" But no sample weighs more than {_HEAVIEST_SAMPLE} others."
        return sentence, shares

    def balanced(self, data: TrainingData) -> TrainingData:
        weights = super().balanced(data).weights
        heaviest = _HEAVIEST_SAMPLE * weights.min() if self.is_balanced else np.inf
        return data.reweighted(np.minimum(weights, heaviest))

    def _pooled_error(self, runs: list[_Run]) -> float:
        total = sum(self.errors(it.state, it.job, it.probe) @ it.probe.weights for it in runs)
        return float(total / sum(run.probe.weights.sum() for run in runs))

    def _generator(self, epoch: int) -> np.random.Generator:
        # Seeded by the epoch, so a resumed run needs no stored random state.
        return np.random.default_rng([self.seed, epoch])

    def _runs(
        self,
        data: TrainingData,
        layout: Mapping[str, Any],
        progress: Progress,
        resume: Snapshot | None,
    ) -> tuple[list[_Run], bool]:
        """Return the model's own run, then the trial runs, and whether those hold out areas."""
        used = data if self.is_balanced else data.in_proportion(self.seed)
        used = used.capped(MOST_SAMPLES, _FEWEST_IN_A_CLASS, self.seed)
        if len(used) < len(data):
            progress.log(f"{self.title} learns from {len(used):,} samples, drawn at random.")
        used = used.subset(self._generator(0).permutation(len(used)))
        is_clustering = self.labels_optional and data.labels is None

        def run(prefix: str, training: TrainingData, scored: TrainingData) -> _Run:
            labels = training.strata if is_clustering else training.targets
            weights = self.balanced(training).weights.astype(np.float32)
            job = TrainingJob(
                training.features, labels, data.class_count, weights, layout, progress
            )
            probe = probe_of(scored, _CURVE_SAMPLES, self.seed)
            return _Run(prefix, job, probe, self._first_state(prefix, job, resume))

        runs = [run("", used, used)]
        if is_clustering or not data.record_history:
            return runs, False
        splits = HoldOut(used, DEFAULT_FOLDS, self.seed)
        runs += [run(f"{_TRIAL}{number}_", *split) for number, split in enumerate(splits, 1)]
        return runs, len(splits) > 0 and splits.keeps_groups

    def _first_state(self, prefix: str, job: TrainingJob, resume: Snapshot | None) -> State:
        if resume is None:
            return self.start(job, self._generator(0))
        names = [name for name in resume.arrays if not name.startswith((_TRIAL, "sharpness"))]
        # Where the earlier samples allowed no trial run, it sets out from the model itself.
        state = {name: resume.arrays.get(prefix + name, resume.arrays[name]) for name in names}
        # Loading a model file checks only the arrays that classify, not the trial run's.
        self._uncalibrated(state, job)
        return self.adopt(state, job, self._generator(0))

    def _uncalibrated(self, state: State, job: TrainingJob) -> CalibratedPredictor:
        snapshot = Snapshot(0, {**state, "sharpness": np.ones(1)}, job.layout)
        classes = job.layout.get("clusters", job.class_count)
        return self.predictor(snapshot, job.features.shape[1], classes)

    def _snapshot(self, epoch: int, runs: list[_Run], curve: np.ndarray) -> Snapshot:
        job, trials, sharpness = runs[0].job, runs[1:] or runs, CLUSTER_SHARPNESS
        if job.class_count:
            evidence = [
                self._uncalibrated(run.state, job).evidence_for(run.probe, job.progress)
                for run in trials
            ]
            sharpness = pooled_sharpness(evidence, [run.probe for run in trials])
        arrays = {run.prefix + name: array for run in runs for name, array in run.state.items()}
        arrays["sharpness"] = np.array([sharpness])
        return Snapshot(epoch, arrays, job.layout, curve)
