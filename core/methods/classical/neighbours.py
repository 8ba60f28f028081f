"""Classifying by the vote of the nearest training samples."""

from __future__ import annotations

import numpy as np

from ..calibration import VotePredictor
from ..nearest import NearestSearch
from ..snapshot import Snapshot, require

_ADVISERS = 4


class NeighbourPredictor(VotePredictor):
    def __init__(
        self, snapshot: Snapshot, feature_count: int, class_count: int, neighbours: int
    ) -> None:
        super().__init__(snapshot, class_count)
        samples = snapshot.array("samples", None, feature_count)
        count = len(samples)
        self._labels = snapshot.indices("labels", count, below=class_count).astype(np.intp)
        axes = snapshot.array("axes", None, feature_count).astype(np.float64)
        require(count > 0 and 0 < len(axes) <= feature_count, "it has no samples or axes")
        self._voters = min(neighbours, count)
        self._search = NearestSearch(samples, axes)
        self.chunk = self._search.chunk(self._voters, 20 * class_count)

    def scores(self, features: np.ndarray) -> np.ndarray:
        weights = np.ones(self._voters)
        if self._voters == 1:
            # One vote is always unanimous. The next few grade it, but cannot overturn it.
            weights = np.append(1, np.full(min(_ADVISERS, len(self._labels) - 1), 0.24))
        return self._tally(features, weights / weights.sum())

    def _tally(self, features: np.ndarray, weights: np.ndarray) -> np.ndarray:
        found = self._search.nearest(features, len(weights))
        votes = np.zeros((self.class_count, len(found)), dtype=np.float32)
        cells = np.arange(len(found))
        for nearest, weight in zip(found.T, weights.astype(np.float32)):
            votes.ravel()[self._labels[nearest] * len(cells) + cells] += weight
        return votes
