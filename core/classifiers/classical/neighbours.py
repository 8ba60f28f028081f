"""Classifying by the vote of the nearest training samples. Both searches are exact."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from ..calibration import VotePredictor
from ..ordering import morton_order
from ..snapshot import Snapshot, require

_ADVISERS = 4
_BLOCK_DISTANCES = 200_000
_MOST_SWEEPS = 16
_CHUNK_NANOSECONDS = 1e8  # so that cancelling is answered soon


class NeighbourPredictor(VotePredictor):
    def __init__(
        self, snapshot: Snapshot, feature_count: int, class_count: int, neighbours: int
    ) -> None:
        super().__init__(snapshot, class_count)
        self._samples = snapshot.array("samples", None, feature_count)
        count = len(self._samples)
        self._labels = snapshot.indices("labels", count, below=class_count).astype(np.intp)
        self._axes = snapshot.array("axes", None, feature_count).astype(np.float64)
        require(count > 0 and 0 < len(self._axes) <= feature_count, "it has no samples or axes")
        self._voters = min(neighbours, count)
        # Measured: a tree wins while the samples fill few dimensions for their number.
        filled = _filled_dimensions(self._samples[:: count // 200 + 1] @ self._axes.T)
        self._use_tree = filled <= 0.72 * np.log2(count)
        tree_cost = np.log2(2 * count) * self._voters * len(self._axes) * 2 ** min(filled / 2, 20)
        cost = tree_cost if self._use_tree else count * (feature_count + 25) / 20
        self.chunk = int(np.clip(_CHUNK_NANOSECONDS / (cost + 20 * class_count), 64, 65_536))

    def scores(self, features: np.ndarray) -> np.ndarray:
        weights = np.ones(self._voters)
        if self._voters == 1:
            # One vote is always unanimous. The next few grade it, but cannot overturn it.
            weights = np.append(1, np.full(min(_ADVISERS, len(self._labels) - 1), 0.24))
        return self._tally(features, weights / weights.sum())

    def _tally(self, features: np.ndarray, weights: np.ndarray) -> np.ndarray:
        # The search refuses infinities, which values near float32's limit may have become.
        points = self._axes @ np.clip(features, -1e15, 1e15)
        search = self._search_tree if self._use_tree else self._search_all
        votes = np.zeros((self.class_count, points.shape[1]), dtype=np.float32)
        cells = np.arange(points.shape[1])
        for nearest, weight in zip(search(points, len(weights)).T, weights.astype(np.float32)):
            votes.ravel()[self._labels[nearest] * len(cells) + cells] += weight
        return votes

    def _search_tree(self, points: np.ndarray, count: int) -> np.ndarray:
        order = morton_order(points)
        nearest = np.empty((len(order), count), dtype=np.intp)
        nearest[order] = self._tree.query(points.T[order], count)[1].reshape(-1, count)
        return nearest

    def _search_all(self, points: np.ndarray, count: int) -> np.ndarray:
        """With many axes a tree visits most samples anyway, and a matrix product is faster."""
        rows = np.column_stack([points.T, np.ones(points.shape[1])])
        step = max(_BLOCK_DISTANCES // len(self._labels), 16 if len(self._labels) < 250_000 else 4)
        blocks = (rows[start : start + step] for start in range(0, len(rows), step))
        return np.vstack([_smallest(block @ self._ranking, count) for block in blocks])

    @cached_property
    def _points(self) -> np.ndarray:
        return self._samples @ self._axes.T

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import cKDTree

        return cKDTree(self._points, leafsize=32, balanced_tree=False)

    @cached_property
    def _ranking(self) -> np.ndarray:
        """(x, 1) times this is |s|²/2 - x·s, which ranks the samples s as |x - s| does."""
        return np.vstack([-self._points.T, (self._points**2).sum(axis=1) / 2])


def principal_axes(features: np.ndarray) -> np.ndarray:
    """A rotation (axes, features), widest first: a k-d tree cuts along it far better.

    Axes along which no sample differs are dropped, as they add the same to every distance.
    """
    spreads, axes = np.linalg.eigh(np.atleast_2d(np.cov(features, rowvar=False, bias=True)))
    return axes.T[spreads >= 1e-15 * spreads[-1]][::-1].copy()


def _filled_dimensions(points: np.ndarray) -> float:
    """How many axes of equal spread the points' uncorrelated axes amount to."""
    spreads = points.std(axis=0) + 1e-30
    return float(spreads.sum() ** 2 / (spreads**2).sum())


def _smallest(table: np.ndarray, count: int) -> np.ndarray:
    """The columns of each row's smallest values, the smallest first. It spoils the table."""
    if count > _MOST_SWEEPS:
        return np.argpartition(table, (0, count - 1), axis=1)[:, :count]
    rows = np.arange(len(table))
    columns = np.empty((len(table), count), dtype=np.intp)
    for rank in range(count):
        columns[:, rank] = table.argmin(axis=1)
        table[rows, columns[:, rank]] = np.inf
    return columns
