"""Picking and comparing the rows of a table of samples."""

from __future__ import annotations

import numpy as np


def thinned(rows: np.ndarray, most: int) -> np.ndarray:
    """Return a view of evenly spaced rows, no more than `most`."""
    return rows[:: len(rows) // most + 1]


def rows_by_class(labels: np.ndarray, class_count: int) -> list[np.ndarray]:
    """Return the positions of each class's rows."""
    ends = np.cumsum(np.bincount(labels, minlength=class_count))
    return np.split(np.argsort(labels, kind="stable"), ends[:-1])


def squared_distances(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return the squared distance from each row to each of the others, by one matrix product."""
    squares = rows @ (-2 * others.T)
    squares += np.square(rows).sum(axis=1)[:, None]
    squares += np.square(others).sum(axis=1)
    return np.maximum(squares, 0, out=squares)
