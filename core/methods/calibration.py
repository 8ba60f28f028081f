"""Confidence that means what it says.

Scores such as log-likelihoods rank the classes well, but their softmax is far too sure or too
shy. One factor, the sharpness, is set so that the mean confidence on held-out areas equals the
accuracy there. It changes no class.
"""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from ..base.progress import SILENT, Progress
from ..samples.folds import ALWAYS_TRAIN, grouped_folds
from .base import Method, TrainingData, in_chunks
from .predictor import Predictor, softmax
from .snapshot import Snapshot, require

_FOLDS = 3
_MOST_GROUPS = 600
_MOST_HELD_OUT = 1_500
_LOG_RANGE = (-25.0, 10.0)


class CalibratedPredictor(Predictor):
    """Probabilities are the softmax of `evidence`, times the sharpness that training fitted."""

    def __init__(self, snapshot: Snapshot, class_count: int) -> None:
        self.class_count = class_count
        self._sharpness = float(snapshot.array("sharpness", 1)[0])
        require(0 < self._sharpness < 1e5, "the sharpness of its confidence is out of range")

    def evidence(self, scores: np.ndarray) -> np.ndarray:
        """The scores on a scale of log-odds, but for the sharpness."""
        return scores

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        return softmax(self.evidence(scores) * self._sharpness)


class VotePredictor(CalibratedPredictor):
    """Scores are the classes' shares of a vote. As in scikit-learn, a tie goes to the first."""

    def evidence(self, scores: np.ndarray) -> np.ndarray:
        # No vote for a class does not make it impossible.
        return np.log(scores + 0.01, dtype=np.float32)


class CalibratedMethod(Method):
    """A method that learns in one step. A subclass has `learn` in place of `train`."""

    def learn(self, data: TrainingData, progress: Progress) -> dict[str, np.ndarray]:
        raise NotImplementedError

    def predictor(
        self, snapshot: Snapshot, feature_count: int, class_count: int
    ) -> CalibratedPredictor:
        raise NotImplementedError

    def train(
        self, data: TrainingData, progress: Progress = SILENT, resume: Snapshot | None = None
    ) -> Iterator[Snapshot]:
        trials = _held_out_masks(data, self.seed) if data.record_history else []
        share = 2 / (2 + len(trials))
        arrays = self.learn(data, progress.part(0, share))
        sharpness = self._sharpness(data, trials, progress.part(share, 1).quiet()) if trials else 1
        yield _snapshot(arrays, sharpness)

    def _sharpness(self, data: TrainingData, trials: list[np.ndarray], progress: Progress) -> float:
        generator = np.random.default_rng(self.seed)
        evidence, labels = [], []
        for index, held_out in enumerate(trials):
            arrays = self.learn(data.subset(~held_out), progress.step(index, len(trials)))
            trial = self.predictor(_snapshot(arrays, 1), data.features.shape[1], data.class_count)
            rows = generator.permutation(np.flatnonzero(held_out))[:_MOST_HELD_OUT]
            scores = in_chunks(trial.scores, data.features[rows].T, trial.chunk, progress)
            evidence.append(trial.evidence(scores))
            labels.append(data.targets[rows])
        return fitted_sharpness(np.hstack(evidence), np.concatenate(labels))


def fitted_sharpness(evidence: np.ndarray, labels: np.ndarray) -> float:
    """The factor on evidence (classes, samples) at which mean confidence equals accuracy.

    A likelihood fit would be ruled by the few outliers that Gaussians put astronomically far.
    """
    # Laplace's rule: a flawless trial is no proof of certainty.
    accuracy = (np.count_nonzero(evidence.argmax(axis=0) == labels) + 1) / (len(labels) + 2)
    # At chance or below it, probabilities must still tell which class won.
    wanted = max(accuracy, 1.02 / len(evidence))
    gaps = evidence - evidence.max(axis=0)
    low, high = _LOG_RANGE
    while high - low > 0.01:
        middle = (low + high) / 2
        too_sure = softmax(gaps * math.exp(middle)).max(axis=0).mean() > wanted
        low, high = (low, middle) if too_sure else (middle, high)
    return math.exp(high)


def _held_out_masks(data: TrainingData, seed: int) -> list[np.ndarray]:
    labels = data.targets
    # Merging groups keeps each one whole, and the split quick.
    groups = data.groups % _MOST_GROUPS
    folds = grouped_folds(labels, groups, _FOLDS, seed)
    if np.mean(folds == ALWAYS_TRAIN) > 0.5:
        # Most classes are a single area, so single samples are all that can be held out.
        groups = np.arange(len(labels)) % _MOST_GROUPS
        folds = grouped_folds(labels, groups, _FOLDS, seed)
    ample = len(labels) > _FOLDS * _MOST_HELD_OUT and len(np.unique(groups)) > _MOST_GROUPS / 4
    masks = []
    for fold in range(1 if ample else _FOLDS):
        learnable = np.bincount(labels[folds != fold], minlength=data.class_count) > 0
        masks.append((folds == fold) & learnable[labels])
    return [mask for mask in masks if mask.any()]


def _snapshot(arrays: dict[str, np.ndarray], sharpness: float) -> Snapshot:
    return Snapshot(0, {**arrays, "sharpness": np.array([sharpness], dtype=float)})
