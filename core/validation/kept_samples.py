"""What a model keeps of its samples, for the check of inputs, applicability and intervals.

It keeps means of similar samples, which stand for them without giving away their cells. This is
microaggregation (Domingo-Ferrer and Mateo-Sanz 2002).
"""

from __future__ import annotations

import numpy as np

from ..base.defaults import DEFAULT_FOLDS
from ..base.parallel import SINGLE_THREADED_BLAS
from ..base.rows import rows_by_class, squared_distances
from ..inputs.encoding import Encoding, is_flat
from ..models.model import KeptSamples, Model
from ..models.novelty import equal_scales, widening
from ..rasters.bands import Band, Kind
from ..samples.reservoir import Reservoir
from ..samples.samples import Samples
from .folds import assign_folds

KEPT_SAMPLES = 5_000


LEAST_MEMBERS = 3
# Unequal weights keep a mean of whole numbers from being the values of some other cell.
_WEIGHTS = (0.8, 1.2)


def kept_samples(samples: Samples, model: Model) -> KeptSamples:
    """Return means of similar samples, from a capped draw."""
    encoding, seed = model.encoding, model.method.seed
    if samples.labels is None:
        labels, folds = np.full(len(samples), -1), samples.groups % DEFAULT_FOLDS
    else:
        labels = model.target.strata(samples.under(model.target).supervised()[0])
        folds = assign_folds(samples, DEFAULT_FOLDS, seed)
    rows = drawn_rows(samples, seed)
    drawn = KeptSamples(samples.values[rows], labels[rows], folds[rows])
    classes, groups = model.target.score_columns(drawn.labels), samples.groups[rows]
    firsts, repeats = _distinct(encoding, drawn.values, classes, groups)
    values, labels, folds = (column[firsts] for column in drawn[:3])
    with SINGLE_THREADED_BLAS:
        sets = similar_sets(encoding, values, classes[firsts], folds)
        means = KeptSamples(
            set_means(encoding.bands, values, sets, seed),
            commonest(labels, sets),
            commonest(folds, sets),
            owners=sets[repeats],
        )
        return means._replace(widening=widening(encoding, means, drawn.values))


def drawn_rows(samples: Samples, seed: int) -> np.ndarray:
    """Return the positions of the samples that are drawn, with the same cap on each stratum."""
    count = len(samples)
    if count <= KEPT_SAMPLES:
        return np.arange(count)
    strata = np.zeros(count, np.intp) if samples.labels is None else samples.strata()
    reservoir = Reservoir(KEPT_SAMPLES // len(np.unique(strata)), seed)
    return np.sort(reservoir.contenders(np.arange(count), strata))


def _distinct(
    encoding: Encoding, values: np.ndarray, classes: np.ndarray, groups: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the first of each set of equal samples, and each sample's position among those.

    The mean of equal samples would be their cell's values. Only where the inputs cannot tell
    places apart, as with categories alone, do equal samples of different groups count as several.
    """
    rows = np.ascontiguousarray(values)
    kinds = np.unique(rows.view(f"V{rows[0].nbytes}")[:, 0], return_inverse=True)[1]
    pairs = np.unique(kinds * (classes.max() + 2) + classes + 1)
    varieties = np.bincount(pairs % (classes.max() + 2))[classes + 1]
    is_measured = any(band.kind is not Kind.CATEGORICAL for band in encoding.bands)
    sites = np.where(is_measured & (varieties >= LEAST_MEMBERS), 0, groups - groups.min() + 1)
    return np.unique(sites * len(kinds) + kinds, return_index=True, return_inverse=True)[1:]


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
