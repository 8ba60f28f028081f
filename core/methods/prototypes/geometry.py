"""Distances and sums for training. Arrays here are tables, with a row a sample or prototype."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ...base.blas import matmul
from ...base.progress import SILENT, Progress

TINY = 1e-12  # keeps a division by a distance finite


def squared_norms(rows: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", rows, rows)


def ranking(samples: np.ndarray, prototypes: np.ndarray) -> np.ndarray:
    """(samples, prototypes): the squared distances, less each sample's own squared norm."""
    values = matmul(samples, -2 * prototypes.T)
    values += squared_norms(prototypes)
    return values


def _rankings(
    samples: np.ndarray, prototypes: np.ndarray, progress: Progress
) -> Iterator[np.ndarray]:
    rows = max(64, 150_000 // len(prototypes))
    for start in range(0, len(samples), rows):
        progress.check()
        yield ranking(samples[start : start + rows], prototypes)


def nearest(samples: np.ndarray, prototypes: np.ndarray, progress: Progress = SILENT) -> np.ndarray:
    return several_nearest(samples, prototypes, 1, progress)[0]


def several_nearest(
    samples: np.ndarray, prototypes: np.ndarray, count: int, progress: Progress = SILENT
) -> np.ndarray:
    """(count, samples): the nearest prototypes' positions, the very nearest first."""
    parts = []
    for values in _rankings(samples, prototypes, progress):
        found = [values.argmin(axis=1)]
        while len(found) < count:
            values[np.arange(len(values)), found[-1]] = np.inf
            found.append(values.argmin(axis=1))
        parts.append(found)
    return np.concatenate(parts, axis=1)


def sums_by(positions: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
    """(count, columns): the sum of the rows at each position. Much faster than `np.add.at`."""
    if rows.size > 100_000:  # below this, building a sparse matrix costs more than it saves
        from scipy.sparse import csc_matrix

        ones, starts = np.ones(len(rows), np.float32), np.arange(len(rows) + 1)
        membership = csc_matrix((ones, positions, starts), (count, len(rows)))
        return membership @ rows.astype(np.float32, copy=False)
    width = rows.shape[1]
    cells = (positions[:, None] * width + np.arange(width)).ravel()
    sums = np.bincount(cells, rows.ravel(), count * width)
    return sums.reshape(count, width).astype(np.float32)


def k_means(samples: np.ndarray, centres: np.ndarray, progress: Progress) -> np.ndarray:
    """A few of Lloyd's steps: enough for a start that supervised training will move anyway."""
    for _ in range(8):
        winners = nearest(samples, centres, progress)
        hits = np.bincount(winners, minlength=len(centres)).astype(np.float32)[:, None]
        means = sums_by(winners, samples, len(centres)) / np.maximum(hits, 1)
        centres = np.where(hits > 0, means, centres)
    return centres


def principal_plane(samples: np.ndarray) -> np.ndarray:
    """(2, features): the two directions of most spread, each as long as its deviation."""
    centred = (samples - samples.mean(axis=0)).astype(np.float64)
    # Power iteration from the farthest samples takes no longer than reading a wide table.
    axes = centred[np.resize(np.argsort(-squared_norms(centred)), 6)].T
    for _ in range(6):
        axes = np.linalg.qr(centred.T @ (centred @ axes))[0]
    _, spreads, turns = np.linalg.svd(centred @ axes, full_matrices=False)
    found = (spreads[:, None] * turns @ axes.T)[:2] / np.sqrt(len(samples))
    plane = np.zeros((2, samples.shape[1]))
    # The signs are arbitrary, and would otherwise differ from one LAPACK to another.
    plane[: len(found)] = found * np.where(found.sum(axis=1, keepdims=True) < 0, -1, 1)
    return plane
