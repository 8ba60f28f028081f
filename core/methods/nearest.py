"""Finding the nearest of a fixed set of samples. Both searches are exact."""

from __future__ import annotations

from functools import cache, cached_property
from typing import Any

import numpy as np

from ..base.blas import matmul
from ..base.progress import SILENT, Progress
from ..base.rows import PrincipalAxes, thinned

_BLOCK_DISTANCES = 200_000
_MOST_SWEEPS = 16
_CHUNK_NANOSECONDS = 1e8  # so that cancelling is answered soon

_MOST_AXES = 8
_KEY_BITS = 32


class ExhaustiveSearch:
    """Compares rows (rows, features) with every sample, by one matrix product."""

    def __init__(self, samples: np.ndarray) -> None:
        self._matrix = np.vstack([-samples.T, np.einsum("ij,ij->i", samples, samples) / 2])

    def ranking(self, rows: np.ndarray) -> np.ndarray:
        """Return |s|²/2 - x·s, (rows, samples), which ranks the samples s as |x - s| does."""
        extended = np.ones((len(rows), len(self._matrix)), np.result_type(rows, self._matrix))
        extended[:, :-1] = rows
        return matmul(extended, self._matrix)

    def nearest(self, rows: np.ndarray, count: int, progress: Progress = SILENT) -> np.ndarray:
        """Return the positions of the nearest samples, (rows, count), the very nearest first."""
        samples, parts = self._matrix.shape[1], []
        step = max(_BLOCK_DISTANCES // samples, 16 if samples < 250_000 else 4)
        for start in range(0, len(rows), step):
            progress.check()
            parts.append(_smallest(self.ranking(rows[start : start + step]), count))
        return np.vstack(parts)


class NearestSearch:
    """Searches by a k-d tree, or exhaustively where a tree would visit most samples anyway.

    Distances are taken between samples (samples, features) turned by `axes` (axes, features).
    """

    def __init__(self, samples: np.ndarray, axes: np.ndarray | None = None) -> None:
        self._samples = samples
        self._axes = principal_axes(samples) if axes is None else axes
        # Measured: a tree wins while the samples fill few dimensions for their number.
        self._filled = _filled_dimensions(thinned(samples, 200) @ self._axes.T)
        self._use_tree = self._filled <= 0.72 * np.log2(len(samples))

    def chunk(self, count: int, other_nanoseconds: float = 0) -> int:
        """Return how many cells to search at once, for `count` neighbours and other work."""
        samples, features = self._samples.shape
        tree_cost = np.log2(2 * samples) * count * len(self._axes) * 2 ** min(self._filled / 2, 20)
        cost = tree_cost if self._use_tree else samples * (features + 25) / 20
        return int(np.clip(_CHUNK_NANOSECONDS / (cost + other_nanoseconds), 64, 65_536))

    def nearest(self, features: np.ndarray, count: int) -> np.ndarray:
        """Return the nearest samples' positions, (cells, count), for features (features, cells)."""
        # The search refuses infinities, which values near float32's limit may have become.
        points = matmul(self._axes, np.clip(features, -1e15, 1e15))
        if not self._use_tree:
            return self._exhaustive.nearest(points.T, count)
        order = morton_order(points)
        nearest = np.empty((len(order), count), dtype=np.intp)
        nearest[order] = self._tree.query(points.T[order], count)[1].reshape(-1, count)
        return nearest

    @cached_property
    def _points(self) -> np.ndarray:
        return self._samples @ self._axes.T

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import cKDTree

        return cKDTree(self._points, leafsize=32, balanced_tree=False)

    @cached_property
    def _exhaustive(self) -> ExhaustiveSearch:
        return ExhaustiveSearch(self._points)


def principal_axes(features: np.ndarray) -> np.ndarray:
    """Return a rotation (axes, features), widest first: a k-d tree cuts along it far better.

    Axes along which no sample differs are dropped, as they add the same to every distance.
    """
    spreads, axes = PrincipalAxes.of(np.atleast_2d(np.cov(features, rowvar=False, bias=True)))
    return axes.T[spreads >= 1e-15 * spreads[0]]


def _filled_dimensions(points: np.ndarray) -> float:
    """Return how many axes of equal spread the points' uncorrelated axes amount to."""
    spreads = points.std(axis=0) + 1e-30
    return float(spreads.sum() ** 2 / (spreads**2).sum())


def _smallest(table: np.ndarray, count: int) -> np.ndarray:
    """Return the columns of each row's smallest values, the smallest first. It spoils the table."""
    if count > _MOST_SWEEPS:
        return np.argpartition(table, (0, count - 1), axis=1)[:, :count]
    rows = np.arange(len(table))
    columns = np.empty((len(table), count), dtype=np.intp)
    for rank in range(count):
        columns[:, rank] = table.argmin(axis=1)
        table[rows, columns[:, rank]] = np.inf
    return columns


def morton_order(points: np.ndarray) -> np.ndarray:
    """Return the order of points (axes, cells) along a Z-curve. The first axes count most.

    Walking a tree is bound by mispredicted branches and cache misses. Cells that follow each other
    down the same path cost a fraction of what cells in the map's order do.
    """
    points = points[:_MOST_AXES]
    spread = _spread_bits(len(points))
    # Not the extremes: one outlier would leave all other cells in a single bin.
    sample = np.sort(thinned(points.T, 256).T, axis=1)
    margin = sample.shape[1] // 50
    low, high = sample[:, margin], sample[:, -1 - margin]
    keys = np.zeros(points.shape[1], dtype=np.uint32)
    for values, start, end in zip(points, low, high):
        bins = (np.clip(values, start, end) - start) * ((len(spread) - 1) / (end - start + 1e-20))
        keys <<= 1
        keys |= spread.take(bins.astype(np.intp), mode="clip")
    return np.argsort(keys)


@cache
def _spread_bits(axes: int) -> np.ndarray:
    """Return each bin's number with its bits moved `axes` places apart."""
    bits = min(_KEY_BITS // axes, 10)
    bins = np.arange(2**bits, dtype=np.uint32)
    return np.bitwise_or.reduce([(bins >> bit & 1) << bit * axes for bit in range(bits)])
