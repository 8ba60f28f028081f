"""Distances and sums for training. Arrays here are tables, with a row a sample or prototype."""

from __future__ import annotations

import numpy as np

from ...base.progress import SILENT, Progress
from ..nearest import ExhaustiveSearch

TINY = 1e-12  # keeps a division by a distance finite


def squared_norms(rows: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", rows, rows)


def nearest(samples: np.ndarray, prototypes: np.ndarray, progress: Progress = SILENT) -> np.ndarray:
    return several_nearest(samples, prototypes, 1, progress)[0]


def several_nearest(
    samples: np.ndarray, prototypes: np.ndarray, count: int, progress: Progress = SILENT
) -> np.ndarray:
    """Return the nearest prototypes' positions, (count, samples), the very nearest first."""
    return ExhaustiveSearch(prototypes).nearest(samples, count, progress).T


def sums_by(positions: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
    """Return the sum of the rows at each position, (count, columns), faster than `np.add.at`."""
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
    """Return the centres after a few of Lloyd's steps, which is enough for a start."""
    for _ in range(8):
        centres = cluster_means(samples, nearest(samples, centres, progress), centres)
    return centres


def cluster_means(samples: np.ndarray, winners: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Return the mean of the samples that each centre wins. A centre without any stays."""
    hits = np.bincount(winners, minlength=len(centres)).astype(np.float32)[:, None]
    return np.where(
        hits > 0, sums_by(winners, samples, len(centres)) / np.maximum(hits, 1), centres
    )


def principal_plane(samples: np.ndarray) -> np.ndarray:
    """Return the two directions of most spread, (2, features), each as long as its deviation."""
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
