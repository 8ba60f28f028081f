"""How bands vary together: principal components, and groups of correlated inputs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..base.blas import matmul
from ..base.rows import PrincipalAxes, thinned
from .derivation import require_stored, stored_numbers

MOST_COMPONENTS = 12
_CHUNK_VALUES = 2**16
_LEAST_VARIANCE = 1e-6  # below this, a component holds only rounding, as from duplicate bands

RELATED = 0.8  # the mean correlation at which inputs belong together
_ROWS = 4_000


def standardised_components(table: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the centre, the weights (components, bands) and the variances, the largest first."""
    centre, deviation = table.mean(axis=0, dtype=float), table.std(axis=0, dtype=float)
    varies = np.ptp(table, axis=0) > 1e-15
    factor = np.divide(1, deviation, out=np.zeros_like(deviation), where=varies)
    standard = (table - centre) * factor
    variances, loadings = PrincipalAxes.of(standard.T @ standard / len(table))
    return centre, loadings.T * factor, variances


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

    def project(self, planes: Sequence[np.ndarray], count: int) -> np.ndarray:
        """Return the first components, float32 (count, rows, columns), from each band's plane."""
        shape, centre, weights = planes[0].shape, self._arrays[0], self._arrays[1][:count]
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


def correlated_inputs(
    features: np.ndarray, feature_inputs: np.ndarray, fewest: int = 1, most: int | None = None
) -> list[list[int]]:
    """Return groups of input positions, by average linkage on a table (samples, features).

    The groups are those whose members correlate by `RELATED`, within the bounds on their number.
    """
    from scipy.cluster.hierarchy import average, fcluster
    from scipy.spatial.distance import squareform

    starts = np.unique(feature_inputs, return_index=True)[1]
    if len(starts) == 1:
        return [[0]]
    centred = thinned(features, _ROWS).astype(np.float64)
    centred -= centred.mean(axis=0)
    centred /= np.maximum(np.linalg.norm(centred, axis=0), 1e-30)
    strengths = np.abs(centred.T @ centred)
    # A categorical input or an angle is as related to another as its closest feature is.
    strengths = np.maximum.reduceat(np.maximum.reduceat(strengths, starts, 0), starts, 1)
    tree = average(squareform(np.maximum(1 - strengths, 0), checks=False))
    count = np.clip(np.count_nonzero(tree[:, 2] > 1 - RELATED) + 1, fewest, most)
    if count >= len(starts):  # older scipy never cuts a tree into all of its leaves
        return [[position] for position in range(len(starts))]
    clusters = fcluster(tree, count, "maxclust")
    return sorted(np.flatnonzero(clusters == cluster).tolist() for cluster in np.unique(clusters))
