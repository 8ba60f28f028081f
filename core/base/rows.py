"""The rows of a table of samples: picking them, their distances and their principal axes."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np


def thinned(rows: np.ndarray, most: int) -> np.ndarray:
    """Return a view of evenly spaced rows, no more than `most`."""
    return rows[:: len(rows) // most + 1]


def rows_by_class(labels: np.ndarray, class_count: int) -> list[np.ndarray]:
    """Return the positions of each class's rows."""
    ends = np.cumsum(np.bincount(labels, minlength=class_count))
    return np.split(np.argsort(labels, kind="stable"), ends[:-1])


def numbered_by_first_row(labels: np.ndarray) -> np.ndarray:
    """Return the labels as 0, 1, 2 …, in the order in which they first occur."""
    _, first, positions = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[positions]


def squared_distances(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return the squared distance from each row to each of the others, by one matrix product."""
    squares = rows @ (-2 * others.T)
    squares += np.square(rows).sum(axis=1)[:, None]
    squares += np.square(others).sum(axis=1)
    return np.maximum(squares, 0, out=squares)


class PrincipalAxes(NamedTuple):
    """The principal components of a covariance or correlation matrix."""

    eigenvalues: np.ndarray  # the largest first
    loadings: np.ndarray  # (features, components), each of length 1

    @classmethod
    def of(cls, matrix: np.ndarray) -> PrincipalAxes:
        values, vectors = np.linalg.eigh(matrix)
        vectors = vectors[:, ::-1]
        # A vector's sign is arbitrary. Making its first large loading positive fixes it everywhere.
        sizes = np.abs(vectors)
        first = (sizes > 0.999 * sizes.max(axis=0)).argmax(axis=0)
        signs = np.sign(vectors[first, np.arange(len(values))])
        return cls(np.maximum(values[::-1], 0), vectors * signs)

    @property
    def shares(self) -> np.ndarray:
        return self.eigenvalues / (self.eigenvalues.sum() or 1)
