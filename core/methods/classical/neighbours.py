"""Predicting from the nearest training samples: by their vote, or by their mean."""

from __future__ import annotations

import numpy as np

from ...base import limits
from ...base.errors import require
from ..holdout import VotePredictor
from ..nearest import NearestSearch
from ..predictor import QuantityPredictor
from ..snapshot import Snapshot
from ..training_data import TrainingData

_ADVISERS = 4


def stored_samples(data: TrainingData) -> dict[str, np.ndarray]:
    """Return the samples' features as a snapshot's arrays, with their weights if those differ."""
    limits.MODEL_MEGABYTES.check(data.features.nbytes // 10**6, "A model that keeps every sample")
    weights = {"weights": data.weights.astype(np.float32)} if data.is_weighted else {}
    return {"samples": data.features, **weights}


class _Neighbours:
    """A snapshot's samples, ready to be searched."""

    def __init__(self, snapshot: Snapshot, feature_count: int, count: int) -> None:
        samples = snapshot.array("samples", None, feature_count)
        axes = snapshot.array("axes", None, feature_count).astype(np.float64)
        require(len(samples) and 0 < len(axes) <= feature_count, "it has no samples or axes")
        self.total, self.count = len(samples), min(count, len(samples))
        self.weights = np.ones(self.total, np.float32)
        if "weights" in snapshot.arrays:
            self.weights = snapshot.array("weights", self.total).astype(np.float32)
            require((self.weights > 0).all(), "a sample's weight is not positive")
        self.search = NearestSearch(samples, axes)


class NeighbourPredictor(VotePredictor):
    def __init__(
        self, snapshot: Snapshot, feature_count: int, class_count: int, neighbours: int
    ) -> None:
        super().__init__(snapshot, class_count)
        self._known = known = _Neighbours(snapshot, feature_count, neighbours)
        self._labels = snapshot.indices("labels", known.total, below=class_count).astype(np.intp)
        self.chunk = known.search.chunk(known.count, 20 * class_count)

    def scores(self, features: np.ndarray) -> np.ndarray:
        known = self._known
        # One neighbour gives no confidence, so the next few get votes too small to outweigh it.
        advisers = min(_ADVISERS, known.total - 1) if known.count == 1 else 0
        found = known.search.nearest(features, known.count + advisers)
        votes = np.zeros((self.class_count, len(found)), dtype=np.float32)
        cells = np.arange(len(found))
        for rank, nearest in enumerate(found.T):
            weights = (0.24 if rank else 1) if advisers else known.weights[nearest]
            votes.ravel()[self._labels[nearest] * len(cells) + cells] += weights
        return votes / votes.sum(axis=0)


class NeighbourMeanPredictor(QuantityPredictor):
    def __init__(self, snapshot: Snapshot, feature_count: int, neighbours: int) -> None:
        self._known = known = _Neighbours(snapshot, feature_count, neighbours)
        self._values = snapshot.array("values", known.total)
        self.chunk = known.search.chunk(known.count, 10 * known.count)

    def scores(self, features: np.ndarray) -> np.ndarray:
        found = self._known.search.nearest(features, self._known.count)
        return np.average(self._values[found], axis=1, weights=self._known.weights[found])[None]
