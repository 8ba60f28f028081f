"""Kriging with an exponential variogram. Points are (points, axes), in metres on the ground.

Each estimate uses only the nearest points, so the time grows no faster than their number.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..base.progress import SILENT, Progress
from ..base.rows import thinned

NEIGHBOURS = 40
_BATCH = 1_000
_FITTED_POINTS, _FITTING_NEIGHBOURS = 800, 16
# The nugget's share is never 0, so that points in one place cannot make a system singular.
_NUGGETS = (0.01, 0.03, 0.07, 0.13, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.87, 0.93, 0.97, 1.0)
_SCALE_STEP = 1.4
_LAGS = 12
_UNSEEN_SCALES = 3


class Variogram(NamedTuple):
    """Half the mean squared difference at a distance d is nugget + sill × (1 - exp(-d / scale))."""

    nugget: float
    sill: float
    scale: float

    @property
    def range(self) -> float:
        """Return the distance at which 95 % of the sill is reached."""
        return 3 * self.scale

    def at(self, distances: np.ndarray) -> np.ndarray:
        return self.nugget + self.sill * -np.expm1(-distances / self.scale)


class Fit(NamedTuple):
    variogram: Variogram
    coefficients: np.ndarray  # of the drift's columns


def fit_variogram(
    points: np.ndarray, values: np.ndarray, drift: np.ndarray, progress: Progress = SILENT
) -> Fit:
    """Return the likeliest variogram of values that also follow the columns of `drift`."""
    return max(_trial_fits(points, values, drift, 1, progress), key=lambda it: it[0])[1]


def mean_correlation(
    points: np.ndarray, values: np.ndarray, progress: Progress = SILENT
) -> np.ndarray:
    """Return the values' correlation as a sum of exponentials, in rows of (scale, share).

    It is the mean of all variograms, by their likelihood, and so allows for those that the points
    cannot rule out. What the shares leave of 1 is the nugget.
    """
    fits = _trial_fits(points, values, np.ones(len(points)), _UNSEEN_SCALES, progress)
    likelihoods = np.array([it[0] for it in fits])
    weights = np.exp(likelihoods - likelihoods.max())
    nuggets, sills, scales = np.transpose([it[1].variogram for it in fits])
    scales, groups = np.unique(scales, return_inverse=True)
    shares = np.bincount(groups, weights * sills / (nuggets + sills)) / weights.sum()
    return np.column_stack([scales, shares])[shares > 1e-4]


def _trial_fits(
    points: np.ndarray, values: np.ndarray, drift: np.ndarray, finer: float, progress: Progress
) -> list[tuple[float, Fit]]:
    """Return many variograms with their log-likelihoods, from `finer` times below the spacing.

    The likelihood is Vecchia's (1988). In random order, each point is predicted from the nearest
    earlier ones, which lie far away at first and close by at last.
    """
    order = np.random.default_rng(0).permutation(len(points))
    points, table = points[order], np.column_stack([drift, values])[order]
    ranks = thinned(np.arange(len(points)), _FITTED_POINTS)
    near, apart, away = _earlier_neighbours(points, ranks)
    extent = diameter(points)
    shortest = np.clip(np.quantile(away.min(axis=1), 0.2), extent / 1e6, extent / 20) / finer
    fits = []
    scales = shortest * _SCALE_STEP ** np.arange(math.log(extent / 2 / shortest, _SCALE_STEP))
    for index, scale in enumerate(scales):
        progress.advance(index / len(scales))
        # In the eigenvectors' basis, each nugget costs only a division.
        roots, axes = np.linalg.eigh(np.exp(-apart / scale))
        links = (np.exp(-away / scale)[:, None] @ axes)[:, 0]
        known = axes.swapaxes(1, 2) @ table[near]
        for nugget in _NUGGETS:
            weights = (1 - nugget) * links / ((1 - nugget) * roots + nugget)
            spreads = np.sqrt(1 - (1 - nugget) * (weights * links).sum(axis=1))
            white = (table[ranks] - (weights[:, None] @ known)[:, 0]) / spreads[:, None]
            coefficients = np.linalg.lstsq(white[:, :-1], white[:, -1], rcond=None)[0]
            total = max(
                float(np.mean(np.square(white[:, -1] - white[:, :-1] @ coefficients))), 1e-12
            )
            variogram = Variogram(nugget * total, (1 - nugget) * total, float(scale))
            likelihood = -len(ranks) * np.log(total) / 2 - np.log(spreads).sum()
            fits.append((likelihood, Fit(variogram, coefficients)))
    return fits


def krige(
    variogram: Variogram,
    points: np.ndarray,
    values: np.ndarray,
    targets: np.ndarray | None = None,
    progress: Progress = SILENT,
) -> tuple[np.ndarray, np.ndarray]:
    """Return simple kriging's estimates of values with a mean of 0, and their errors' variances.

    Without `targets`, each point is estimated from the others.
    """
    from scipy.spatial import cKDTree

    skipped, places = (1, points) if targets is None else (0, targets)
    count, tree = min(NEIGHBOURS, len(points) - skipped), cKDTree(points)
    nugget, sill, scale = variogram
    estimates, variances = np.empty((2, len(places)))
    for start in range(0, len(places), _BATCH):
        progress.advance(start / len(places))
        part = slice(start, start + _BATCH)
        away, near = tree.query(places[part], range(1, count + skipped + 1))
        if skipped:  # among points in one place, a point need not come first
            others = np.argsort(near == np.arange(len(places))[part, None], 1, "stable")[:, :-1]
            away, near = (np.take_along_axis(it, others, 1) for it in (away, near))
        links = sill * np.exp(-away / scale)
        system = sill * np.exp(_distances(points[near]) / -scale) + nugget * np.eye(count)
        weights = np.linalg.solve(system, links[..., None])[..., 0]
        estimates[part] = (weights * values[near]).sum(axis=1)
        variances[part] = nugget + sill - (weights * links).sum(axis=1)
    return estimates, variances


def ordinary_kriging(
    points: np.ndarray, values: np.ndarray, targets: np.ndarray, progress: Progress = SILENT
) -> np.ndarray:
    """Return estimates from the place alone, around a mean that is fitted with the variogram."""
    variogram, (mean,) = fit_variogram(points, values, np.ones(len(points)), progress.part(0, 0.5))
    return mean + krige(variogram, points, values - mean, targets, progress.part(0.5, 1))[0]


def sample_variogram(points: np.ndarray, values: np.ndarray, reach: float) -> np.ndarray:
    """Return rows of (distance, semivariance) for the pairs of points within reach."""
    from scipy.spatial.distance import pdist

    points, values = (thinned(it, 2_000) for it in (points, values))
    distances, halves = pdist(points), pdist(values[:, None], "sqeuclidean") / 2
    lags = np.minimum(distances / reach * _LAGS, _LAGS).astype(np.intp)
    counts, *sums = (np.bincount(lags, it, _LAGS)[:_LAGS] for it in (None, distances, halves))
    return np.transpose(sums)[counts > 0] / counts[counts > 0, None]


def diameter(points: np.ndarray) -> float:
    """Return twice the distance from the points' centre to the farthest, and never 0."""
    return max(2 * float(np.linalg.norm(points - points.mean(axis=0), axis=1).max()), 1e-9)


def _earlier_neighbours(
    points: np.ndarray, ranks: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each rank's nearest earlier points, their distances apart, and those to the rank's.

    Where too few are earlier, the rest count as infinitely far away.
    """
    count = min(_FITTING_NEIGHBOURS, len(points) - 1)
    near, away = np.zeros((len(ranks), count), np.intp), np.full((len(ranks), count), np.inf)
    for row, rank in enumerate(ranks):
        squares = np.square(points[:rank] - points[rank]).sum(axis=1)
        own = squares.argpartition(count)[:count] if rank > count else np.arange(rank)
        near[row, : len(own)], away[row, : len(own)] = own, np.sqrt(squares[own])
    apart, is_missing = _distances(points[near]), np.isinf(away)
    apart[(is_missing[:, None] | is_missing[:, :, None]) & ~np.eye(count, dtype=bool)] = np.inf
    return near, apart, away


def _distances(sets: np.ndarray) -> np.ndarray:
    """Return the distances (sets, points, points) within each set (sets, points, axes)."""
    squares = sum(np.square(axis[:, :, None] - axis[:, None]) for axis in np.moveaxis(sets, 2, 0))
    return np.sqrt(squares)
