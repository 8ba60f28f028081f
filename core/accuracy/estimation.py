"""Accuracy and area from a stratified random sample, with their 95 % confidence intervals.

Every figure is a ratio of two weighted totals, as in Stehman (2014). Where the strata are the
map's classes, that reduces to the formulas of Olofsson et al. (2014).
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..targets.legend import Legend
from ..targets.matrix import ErrorMatrix, cross_table
from ..targets.scores import ratio

_TAIL = 0.025

Z_95 = 1.96
_LARGEST_VARIANCE = 0.25  # of a value that is 0 or 1


class Total(NamedTuple):
    """The summed weight of the hits, or of the misses, for each of several shares."""

    weight: np.ndarray
    variance: np.ndarray
    heaviest: np.ndarray  # the largest weight that one more point could add

    def with_one_more(self) -> Total:
        return self._replace(
            weight=self.weight + self.heaviest, variance=self.variance + self.heaviest**2
        )


def share_bounds(hits: Total, misses: Total) -> tuple[np.ndarray, np.ndarray]:
    """Return the lower and upper 95 % bounds of hits / (hits + misses).

    ± 1.96 standard errors fails for rare classes: a large stratum in which no point happened to hit
    the class seems to have no variance. Here the totals of the hits and of the misses are taken as
    gamma variables, and each bound allows for one more point against it, of the largest weight that
    such a point could have. Fay and Feuer (1997) do so for weighted rates. For a simple random
    sample the result is Clopper and Pearson's exact interval.
    """
    return (
        _quantile(hits, misses.with_one_more(), _TAIL),
        _quantile(hits.with_one_more(), misses, 1 - _TAIL),
    )


def _quantile(hits: Total, misses: Total, level: float) -> np.ndarray:
    """Return a quantile of the share. The ratio of two gamma variables has an F distribution."""
    from scipy.special import fdtri

    with np.errstate(divide="ignore", invalid="ignore"):
        # A total without variance is as good as known, but fdtri needs finite degrees of freedom.
        freedom = (np.fmin(2 * side.weight**2 / side.variance, 1e7) for side in (hits, misses))
        scaled = hits.weight * fdtri(*np.maximum(list(freedom), 1e-3), level)
        return scaled / (scaled + misses.weight)


class Estimate(NamedTuple):
    value: np.ndarray
    margin: np.ndarray  # Olofsson's half-width: 1.96 standard errors
    lower: np.ndarray  # the 95 % confidence bounds, which also hold for rare classes
    upper: np.ndarray

    def scaled(self, factor: np.ndarray) -> Estimate:
        return Estimate(*(factor * part for part in self))


@dataclass(frozen=True, eq=False)
class WeightedSample:
    """The points of a probability sample, with their weights.

    One entry a point. A point that is off the map has `mapped` -1, and still counts as drawn.
    """

    strata: np.ndarray  # from 0, with none unused
    weights: np.ndarray
    mapped: np.ndarray
    reference: np.ndarray
    mapped_shares: np.ndarray | None = None  # each class's share of the whole map, if known

    def matrix(self, legend: Legend) -> ErrorMatrix:
        """Return the error matrix in shares of the area."""
        on_map = self.mapped >= 0
        shares = self.weights[on_map] / self.weights[on_map].sum()
        return ErrorMatrix.of(legend, self.mapped[on_map], self.reference[on_map], shares)

    def overall(self) -> Estimate:
        on_map = self._on_map
        return self._ratios(self._where_right(on_map), on_map, 1, self._heaviest_anywhere)

    def users(self, classes: int) -> Estimate:
        heaviest = self._heaviest_mapped_as(classes)
        right = self._where_right(self.mapped)
        return self._ratios(right, self.mapped, classes, (heaviest, heaviest), anywhere=False)

    def producers(self, classes: int) -> Estimate:
        inside = self._heaviest_mapped_as(classes)
        outside = np.where(np.eye(classes, dtype=bool), 0, inside).max(axis=1)
        return self._ratios(self._where_right(self.mapped), self._found, classes, (inside, outside))

    def shares(self, classes: int) -> Estimate:
        """Estimate each class's true share of the map."""
        heaviest = self._heaviest_anywhere
        return self._ratios(self._found, self._on_map, classes, heaviest, shared=True)

    def coverage(self) -> Estimate:
        """Estimate the share of the sampled ground that the map covers."""
        return self._ratios(self._on_map, np.zeros_like(self.mapped), 1, self._heaviest_anywhere)

    @property
    def _on_map(self) -> np.ndarray:
        return np.where(self.mapped >= 0, 0, -1)

    @property
    def _found(self) -> np.ndarray:
        return np.where(self.mapped >= 0, self.reference, -1)

    @property
    def _heaviest_anywhere(self) -> tuple[np.ndarray, np.ndarray]:
        heaviest = self.weights[self.mapped >= 0].max(keepdims=True)
        return heaviest, heaviest

    def _heaviest_mapped_as(self, classes: int) -> np.ndarray:
        """Return the largest weight that a point in each class of the map could have."""
        on_map, heaviest = self.mapped >= 0, np.zeros(classes)
        mapped, weights = self.mapped[on_map], self.weights[on_map]
        np.maximum.at(heaviest, mapped, weights)
        if self.mapped_shares is None:
            return heaviest
        # On a changed map, part of a class may lie in a thinly sampled stratum and have no point.
        unseen = self.mapped_shares * weights.sum() - np.bincount(mapped, weights, classes)
        return np.maximum(heaviest, np.minimum(unseen, weights.max()))

    def _where_right(self, columns: np.ndarray) -> np.ndarray:
        return np.where(self.mapped == self.reference, columns, -1)

    def _ratios(
        self,
        above: np.ndarray,
        below: np.ndarray,
        count: int,
        heaviest: tuple[np.ndarray, np.ndarray],
        *,
        shared: bool = False,
        anywhere: bool = True,
    ) -> Estimate:
        """Estimate `count` ratios of weighted totals.

        `above` and `below` give the numerator and the denominator that each point adds to, or -1.
        A point in a numerator is in its denominator too. With `shared`, there is one denominator.
        `heaviest` holds the largest weight that a further hit could have, and a further miss.
        Without `anywhere`, a stratum of one point adds variance only to the ratio that it is in.
        """
        top, top_squares = self._sums(above, count)
        bottom, bottom_squares = self._sums(below, 1 if shared else count)
        value = ratio(top.sum(axis=0), bottom.sum(axis=0))
        # By stratum, the sum and the sum of squares of the residuals weight·(y − value·x).
        sums = top - value * bottom
        squares = top_squares * (1 - 2 * value) + value**2 * bottom_squares
        sizes = np.bincount(self.strata)[:, None]
        variances = np.maximum(sizes * squares - sums**2, 0) / np.maximum(sizes - 1, 1)
        # One point shows no spread, so its stratum is given the largest that there can be.
        worst = _LARGEST_VARIANCE * np.bincount(self.strata, self.weights)[:, None] ** 2
        variance = np.where((sizes == 1) & (anywhere | (bottom > 0)), worst, variances).sum(axis=0)
        margin = Z_95 * ratio(np.sqrt(variance), bottom.sum(axis=0))

        # Independent points would give each total its sum of squares as variance. Strata lower it.
        design_effect = np.fmin(np.abs(ratio(variance, squares.sum(axis=0))), 1)
        hits = Total(top.sum(axis=0), design_effect * top_squares.sum(axis=0), heaviest[0])
        missed, missed_squares = (
            np.maximum(whole - part, 0).sum(axis=0)
            for whole, part in ((bottom, top), (bottom_squares, top_squares))
        )
        lower, upper = share_bounds(
            hits, Total(missed, design_effect * missed_squares, heaviest[1])
        )
        # A class that no point hit has no value, and the bounds 0 and 1.
        lower = np.where(np.isnan(upper), np.nan, np.fmin(lower, value))
        return Estimate(value, margin, lower, np.fmax(upper, value))

    def _sums(self, columns: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the sums of the weights and of their squares, as (strata, count)."""
        chosen, shape = columns >= 0, (int(self.strata.max()) + 1, count)
        strata, columns, weights = self.strata[chosen], columns[chosen], self.weights[chosen]
        return (
            cross_table(strata, columns, shape, weights),
            cross_table(strata, columns, shape, weights**2),
        )
