"""Means of similar samples, which stand for them without giving away their cells.

This is microaggregation (Domingo-Ferrer and Mateo-Sanz 2002).
"""

from __future__ import annotations

import numpy as np

from ..base.rows import rows_by_class, squared_distances
from ..inputs.encoding import Encoding, is_flat
from ..models.novelty import equal_scales
from ..rasters.bands import Band, Kind

LEAST_MEMBERS = 3
# Unequal weights keep a mean of whole numbers from being the values of some other cell.
_WEIGHTS = (0.8, 1.2)


def similar_sets(
    encoding: Encoding, values: np.ndarray, classes: np.ndarray, folds: np.ndarray
) -> np.ndarray:
    """Return each sample's set, from 0. A set has three to five, if so many exist.

    Its members share their class and their fold, as far as those have enough samples.
    """
    features = encoding.encode_rows(values)
    points = features * equal_scales(encoding, features).astype(np.float32)
    pools = _pools(points, classes, folds)
    sets, count = np.empty(len(values), np.intp), 0
    for rows in rows_by_class(pools, 0):
        sets[rows] = count + _nearest_sets(points[rows])
        count = sets[rows].max() + 1
    return sets


def set_means(
    bands: tuple[Band, ...], values: np.ndarray, sets: np.ndarray, seed: int
) -> np.ndarray:
    """Return (sets, bands): each set's mean, mean direction or commonest category."""
    weights = np.random.default_rng(seed).uniform(*_WEIGHTS, len(sets))
    weights /= np.bincount(sets, weights)[sets]

    def mean(column: np.ndarray) -> np.ndarray:
        return np.bincount(sets, weights * column)

    means = np.empty((sets.max() + 1, len(bands)))
    for band, column, result in zip(bands, values.T, means.T):
        if band.kind is Kind.CONTINUOUS:
            result[:] = np.clip(mean(column), column.min(), column.max())  # against rounding
        elif band.kind is Kind.CATEGORICAL:
            result[:] = commonest(column, sets)
        else:
            sloping, radians = ~is_flat(column), np.radians(column)
            north, east = (mean(part(radians) * sloping) for part in (np.cos, np.sin))
            degrees = np.degrees(np.arctan2(east, north))
            degrees = degrees if (column[sloping] < 0).any() else degrees % 360
            result[:] = np.where(np.bincount(sets, sloping) > 1, degrees, -1)
    return means


def commonest(values: np.ndarray, sets: np.ndarray) -> np.ndarray:
    """Return each set's commonest value. A tie goes to the value that is rarest over all sets."""
    distinct, codes, totals = np.unique(values, return_inverse=True, return_counts=True)
    pairs, counts = np.unique(sets * len(distinct) + codes, return_counts=True)
    owners, codes = np.divmod(pairs, len(distinct))
    best_first = np.lexsort((totals[codes], -counts, owners))
    return distinct[codes[best_first[np.unique(owners, return_index=True)[1]]]]


def _pools(points: np.ndarray, classes: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Return the pool within which each sample finds its set. No pool is too small for one."""

    def is_short(pools: np.ndarray) -> np.ndarray:
        return np.bincount(pools)[pools] < LEAST_MEMBERS

    # Both count from -1. Each class has a first pool for what its folds leave over.
    leftovers = (classes + 1) * (folds.max() + 3)
    pools = leftovers + folds + 2
    pools = np.where(is_short(pools), leftovers, pools)
    short = is_short(pools)
    if short.all():
        return np.zeros(len(points), np.intp)
    # The rest join the nearest sample of their own class or, failing that, of any.
    squares = squared_distances(points[short], points[~short])
    squares += (classes[short, None] != classes[~short]) * (squares.max(initial=0) + 1)
    pools[short] = pools[~short][squares.argmin(axis=1)]
    return np.unique(pools, return_inverse=True)[1]


def _nearest_sets(points: np.ndarray) -> np.ndarray:
    """Return each point's set. The outermost point that is left takes its nearest neighbours."""
    points = points - points.mean(axis=0)
    lengths, count = np.square(points).sum(axis=1), max(len(points) // LEAST_MEMBERS, 1)
    sets, number = np.full(len(points), count - 1), 0
    for first in np.argsort(-lengths, kind="stable").tolist():
        if number == count - 1:
            break
        if lengths[first] < np.inf:
            members = (lengths - 2 * (points @ points[first])).argpartition(LEAST_MEMBERS)
            sets[members[:LEAST_MEMBERS]], lengths[members[:LEAST_MEMBERS]] = number, np.inf
            number += 1
    return sets
