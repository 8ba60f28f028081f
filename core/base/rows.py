"""Picking rows of a table of samples."""

from __future__ import annotations

import numpy as np


def thinned(rows: np.ndarray, most: int) -> np.ndarray:
    """A view of evenly spaced rows, no more than `most`."""
    return rows[:: len(rows) // most + 1]


def rows_by_class(labels: np.ndarray, class_count: int) -> list[np.ndarray]:
    ends = np.cumsum(np.bincount(labels, minlength=class_count))
    return np.split(np.argsort(labels, kind="stable"), ends[:-1])
