"""Holding samples out while a method trains: to stop, to draw its curve, and to calibrate."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..base.errors import require
from ..base.progress import SILENT, Progress, with_forecast
from ..samples.folds import ALWAYS_TRAIN, grouped_folds
from .base import Method, in_chunks
from .predictor import Predictor, softmax
from .snapshot import Snapshot
from .training_data import TrainingData

_AMPLE_GROUPS, _AMPLE_SAMPLES = 100, 1_500
_FEWEST_IN_A_STRATUM = 5

_FOLDS = 3
_MOST_HELD_OUT = 1_500
_LOG_RANGE = (-25.0, 10.0)


class Split(NamedTuple):
    """The samples that a trial model learns from, and those that it is scored on."""

    training: TrainingData
    held_out: TrainingData


class HoldOut:
    """Folds of whole groups, as in cross-validation, with every stratum spread over them.

    Where most classes are a single area, single samples are all that can be held out. Their error
    can guide training, but overstates accuracy, so `keeps_groups` is then false.
    """

    def __init__(self, data: TrainingData, folds: int, seed: int) -> None:
        strata, groups = data.strata, data.groups
        fold_of = grouped_folds(strata, groups, folds, seed)
        self.keeps_groups = bool(np.mean(fold_of == ALWAYS_TRAIN) <= 0.5)
        if not self.keeps_groups:
            groups = np.arange(len(data))
            fold_of = grouped_folds(strata, groups, folds, seed)
        self._data = data
        self._masks: list[np.ndarray] = []
        for fold in range(folds):
            held = (fold_of == fold) & np.isin(strata, strata[fold_of != fold])
            if held.any():
                self._masks.append(held)
            # The error on a few areas is noisy, so folds are added until enough are tested.
            tested = groups[(fold_of >= 0) & (fold_of <= fold)]
            if len(tested) >= _AMPLE_SAMPLES and len(np.unique(tested)) >= _AMPLE_GROUPS:
                break

    def __len__(self) -> int:
        """Return how many splits it takes to measure the error. There may be none."""
        return len(self._masks)

    def __getitem__(self, index: int) -> Split:
        held = self._masks[index]
        return Split(self._data.subset(~held), self._data.subset(held))

    def __iter__(self) -> Iterator[Split]:
        return (self[index] for index in range(len(self)))


def probe_of(data: TrainingData, most: int, seed: int) -> TrainingData:
    """Return a subsample that is quick to score. It keeps the total weight, for pooling folds."""
    probe = data.capped(most, _FEWEST_IN_A_STRATUM, seed)
    return replace(probe, weights=probe.weights * (data.weights.sum() / probe.weights.sum()))


class CalibratedPredictor(Predictor):
    """A classifier with temperature scaling: softmax of `evidence` times a fitted sharpness.

    Scores such as log-likelihoods rank the classes well, but their softmax is far too sure or too
    shy. The sharpness makes the mean confidence on held-out areas equal the accuracy there. It
    changes no class.
    """

    def __init__(self, snapshot: Snapshot, class_count: int) -> None:
        self.class_count = class_count
        self._sharpness = float(snapshot.array("sharpness", 1)[0])
        require(0 < self._sharpness < 1e5, "the sharpness of its confidence is out of range")

    def evidence(self, scores: np.ndarray) -> np.ndarray:
        """Return the logits, which are multiplied by the sharpness before the softmax."""
        return scores

    def evidence_for(self, data: TrainingData, progress: Progress) -> np.ndarray:
        """Return the evidence (classes, samples) for any number of samples."""
        return self.evidence(in_chunks(self.scores, data.features.T, self.chunk, progress))

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        return softmax(self.evidence(scores) * self._sharpness)


class VotePredictor(CalibratedPredictor):
    """A classifier that votes.

    Scores are the classes' shares of a vote. As in scikit-learn, a tie goes to the first.
    """

    def evidence(self, scores: np.ndarray) -> np.ndarray:
        # No vote for a class does not make it impossible.
        return np.log(scores + 0.01, dtype=np.float32)


class CalibratedMethod(Method):
    """A method that learns in one step. A subclass has `learn` in place of `train`."""

    def learn(self, data: TrainingData, progress: Progress) -> dict[str, np.ndarray]:
        """Return the arrays of the one snapshot."""
        raise NotImplementedError

    def predictor(
        self, snapshot: Snapshot, feature_count: int, class_count: int
    ) -> CalibratedPredictor:
        raise NotImplementedError

    def train(
        self, data: TrainingData, progress: Progress = SILENT, resume: Snapshot | None = None
    ) -> Iterator[Snapshot]:
        progress = with_forecast(progress, self.speed_advice)
        splits = HoldOut(data, _FOLDS, self.seed) if data.record_history else ()
        share = 2 / (2 + len(splits))
        arrays = self.learn(data, progress.part(0, share))
        trials = progress.part(share, 1).quiet()
        evidence, probes = [], []
        for index, (training, held_out) in enumerate(splits):
            learned = _snapshot(self.learn(training, trials.step(index, len(splits))), 1)
            trial = self.predictor(learned, data.features.shape[1], data.class_count)
            probes.append(probe_of(held_out, _MOST_HELD_OUT, self.seed))
            evidence.append(trial.evidence_for(probes[-1], progress))
        yield _snapshot(arrays, pooled_sharpness(evidence, probes) if probes else 1)


def pooled_sharpness(evidence: Sequence[np.ndarray], probes: Sequence[TrainingData]) -> float:
    """Return the sharpness fitted to the pooled held-out samples of several folds."""
    labels = np.concatenate([probe.targets for probe in probes])
    weights = np.concatenate([probe.weights for probe in probes])
    return fitted_sharpness(np.hstack(evidence), labels, weights)


def fitted_sharpness(
    evidence: np.ndarray, labels: np.ndarray, weights: np.ndarray | None = None
) -> float:
    """Return the factor on evidence (classes, samples) at which mean confidence equals accuracy.

    A likelihood fit would be ruled by the few outliers that Gaussians put astronomically far.
    """
    right = np.average(evidence.argmax(axis=0) == labels, weights=weights)
    # Laplace's rule: a flawless trial is no proof of certainty.
    accuracy = (right * len(labels) + 1) / (len(labels) + 2)
    # At chance or below it, probabilities must still tell which class won.
    wanted = max(accuracy, 1.02 / len(evidence))
    gaps = evidence - evidence.max(axis=0)
    low, high = _LOG_RANGE
    while high - low > 0.01:
        middle = (low + high) / 2
        confidence = np.average(softmax(gaps * math.exp(middle)).max(axis=0), weights=weights)
        low, high = (low, middle) if confidence > wanted else (middle, high)
    return math.exp(high)


def _snapshot(arrays: dict[str, np.ndarray], sharpness: float) -> Snapshot:
    return Snapshot(0, {**arrays, "sharpness": np.array([sharpness], dtype=float)})
