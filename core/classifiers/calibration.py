"""Confidence that means what it says.

Scores such as log-likelihoods rank the classes well, but their softmax is far too sure or too
shy. One factor, the sharpness, is set so that the mean confidence on held-out areas equals the
accuracy there. It changes no class.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Callable

import numpy as np

from ..progress import Progress
from ..samples.folds import ALWAYS_TRAIN, grouped_folds
from .base import TrainingData, in_chunks
from .predictor import Predictor, softmax
from .snapshot import Snapshot, require

_FOLDS = 3
_MOST_GROUPS = 600
_MOST_HELD_OUT = 1_000
_LOG_RANGE = (-25.0, 10.0)


class CalibratedPredictor(Predictor):
    """For a snapshot that `calibrated` has given its sharpness."""

    def __init__(self, snapshot: Snapshot, class_count: int) -> None:
        self.class_count = class_count
        self._sharpness = float(snapshot.array("sharpness", 1)[0])
        require(0 < self._sharpness < 1e5, "the sharpness of its confidence is out of range")

    def evidence(self, scores: np.ndarray) -> np.ndarray:
        """The scores on a scale of log-odds, but for the sharpness."""
        return scores

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        return softmax(self.evidence(scores) * self._sharpness)


def calibrated(
    learn: Callable[[TrainingData, Progress], Snapshot],
    predictor: Callable[[Snapshot, int, int], Predictor],
    data: TrainingData,
    seed: int,
    most: int,
    progress: Progress,
) -> Snapshot:
    """Learn from all the data, and set the sharpness by trial runs on about `most` samples."""
    final = learn(data, progress.part(0, 0.6))
    random = np.random.default_rng(seed)
    scores, labels = [], []
    for fold, held_out in enumerate(_held_out_masks(data, seed)):
        step = progress.part(0.6, 1).step(fold, _FOLDS).quiet()
        trial = _with_sharpness(learn(thinned(subset(data, ~held_out), most, seed), step), 1.0)
        scorer = predictor(trial, data.features.shape[1], data.class_count)
        rows = random.permutation(np.flatnonzero(held_out))[:_MOST_HELD_OUT]
        scores.append(in_chunks(scorer.scores, data.features[rows].T, scorer.chunk, step))
        labels.append(data.targets[rows])
    sharpness = fitted_sharpness(np.hstack(scores), np.concatenate(labels)) if scores else 1.0
    return _with_sharpness(final, sharpness)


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


def subset(data: TrainingData, chosen: np.ndarray) -> TrainingData:
    return replace(
        data,
        features=data.features[chosen],
        labels=data.targets[chosen],
        groups=data.groups[chosen],
    )


def thinned(data: TrainingData, most: int, seed: int) -> TrainingData:
    """About `most` of the samples, with the classes in their proportions and none lost."""
    share = most / len(data.features)
    if share >= 1:
        return data
    random = np.random.default_rng(seed)
    kept = [
        random.choice(rows, max(round(share * len(rows)), min(len(rows), 10)), replace=False)
        for rows in rows_by_class(data.targets, data.class_count)
    ]
    return subset(data, np.sort(np.concatenate(kept)))


def rows_by_class(labels: np.ndarray, class_count: int) -> list[np.ndarray]:
    ends = np.cumsum(np.bincount(labels, minlength=class_count))
    return np.split(np.argsort(labels, kind="stable"), ends[:-1])


def _held_out_masks(data: TrainingData, seed: int) -> Iterator[np.ndarray]:
    labels = data.targets
    # Merging groups keeps each one whole, and the split quick.
    folds = grouped_folds(labels, data.groups % _MOST_GROUPS, _FOLDS, seed)
    if np.mean(folds == ALWAYS_TRAIN) > 0.5:
        # Most classes are a single area, so single samples are all that can be held out.
        folds = grouped_folds(labels, np.arange(len(labels)) % _MOST_GROUPS, _FOLDS, seed)
    for fold in range(_FOLDS):
        learnable = np.bincount(labels[folds != fold], minlength=data.class_count) > 0
        held_out = (folds == fold) & learnable[labels]
        if held_out.any():
            yield held_out


def _with_sharpness(snapshot: Snapshot, sharpness: float) -> Snapshot:
    return replace(snapshot, arrays={**snapshot.arrays, "sharpness": np.array([sharpness])})
