"""Principal components of standardised bands."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..base.blas import matmul
from .derivation import require_stored, stored_numbers

MOST_COMPONENTS = 12
_CHUNK_VALUES = 2**16
_LEAST_VARIANCE = 1e-6  # below this, a component holds only rounding, as from duplicate bands


def standardised_components(table: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the centre, the weights (components, bands) and the variances, the largest first."""
    centre, deviation = table.mean(axis=0, dtype=float), table.std(axis=0, dtype=float)
    varies = np.ptp(table, axis=0) > 1e-15
    factor = np.divide(1, deviation, out=np.zeros_like(deviation), where=varies)
    standard = (table - centre) * factor
    variances, vectors = np.linalg.eigh(standard.T @ standard / len(table))
    vectors = vectors.T[::-1]
    # An eigenvector's sign is arbitrary, and would differ between libraries.
    signs = np.where(vectors.sum(axis=1, keepdims=True) < -1e-6, -1, 1)
    return centre, vectors * signs * factor, variances[::-1]


def first_component(table: np.ndarray) -> tuple[np.ndarray, float]:
    """Return the weights and the offset that give the first component, with a variance of 1."""
    centre, weights, variances = standardised_components(table)
    first = weights[0] / np.sqrt(max(variances[0], 1e-12))
    return first, float(-first @ centre)


@dataclass(frozen=True)
class Components:
    """Principal components: component k of a cell is `weights[k] @ (values - centre)`."""

    centre: tuple[float, ...]
    weights: tuple[tuple[float, ...], ...]

    @classmethod
    def fit(cls, table: np.ndarray, count: int) -> Components:
        """Return up to `count` components of a table (cells, bands), and at least one."""
        centre, every, variances = standardised_components(table)
        count = max(1, min(count, int(np.sum(variances > _LEAST_VARIANCE))))
        weights = every[:count].astype(np.float32).tolist()
        return cls(tuple(centre.astype(np.float32).tolist()), tuple(map(tuple, weights)))

    def __len__(self) -> int:
        return len(self.weights)

    def project(self, planes: Sequence[np.ndarray]) -> np.ndarray:
        """Return float32 (components, rows, columns) from a plane (rows, columns) for each band."""
        shape, (centre, weights) = planes[0].shape, self._arrays
        # BLAS rounds the ragged end of a matrix differently, so every product has one size.
        width = max(_CHUNK_VALUES // len(planes) // 64, 4) * 64
        cells = planes[0].size
        centred = np.empty((len(planes), cells + -cells % width), np.float32)
        centred[:, cells:] = 0
        for plane, middle, row in zip(planes, centre, centred):
            np.subtract(plane, middle, out=row[:cells].reshape(shape), casting="same_kind")
        result = np.empty((len(weights), centred.shape[1]), np.float32)
        for start in range(0, cells, width):
            matmul(weights, centred[:, start : start + width], result[:, start : start + width])
        return result[:, :cells].reshape(-1, *shape)

    def stored(self) -> dict[str, Any]:
        return {"centre": list(self.centre), "weights": list(map(list, self.weights))}

    @classmethod
    def from_stored(cls, entry: Mapping[str, Any], bands: int) -> Components:
        require_stored(0 < len(entry["weights"]) <= MOST_COMPONENTS, "components")
        weights = tuple(stored_numbers(row, bands) for row in entry["weights"])
        return cls(stored_numbers(entry["centre"], bands), weights)

    @cached_property
    def _arrays(self) -> tuple[np.ndarray, np.ndarray]:
        # As columns, the centres make numpy subtract in float32 from integers of any width.
        return np.array(self.centre, np.float32)[:, None], np.array(self.weights, np.float32)
