"""Accuracy and area from a stratified random sample, with their 95 % confidence intervals.

Every figure is a ratio of two weighted totals, as in Stehman (2014). Where the strata are the
map's classes, that reduces to the formulas of Olofsson et al. (2014).
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..targets.legend import Legend
from ..targets.matrix import ErrorMatrix, cross_table, ratio

Z_95 = 1.96
_LARGEST_VARIANCE = 0.25  # of a value that is 0 or 1


class Estimate(NamedTuple):
    value: np.ndarray
    margin: np.ndarray  # half the width of the interval


@dataclass(frozen=True, eq=False)
class WeightedSample:
    """One entry a point. A point that is off the map has `mapped` -1, and still counts as drawn."""

    strata: np.ndarray  # from 0, with none unused
    weights: np.ndarray
    mapped: np.ndarray
    reference: np.ndarray

    def matrix(self, legend: Legend) -> ErrorMatrix:
        """In shares of the area."""
        on_map = self.mapped >= 0
        shares = self.weights[on_map] / self.weights[on_map].sum()
        return ErrorMatrix.of(legend, self.mapped[on_map], self.reference[on_map], shares)

    def overall(self) -> Estimate:
        on_map = np.where(self.mapped >= 0, 0, -1)
        return self._ratios(self._where_right(on_map), on_map, 1)

    def users(self, classes: int) -> Estimate:
        return self._ratios(self._where_right(self.mapped), self.mapped, classes, anywhere=False)

    def producers(self, classes: int) -> Estimate:
        return self._ratios(self._where_right(self.mapped), self._found, classes)

    def shares(self, classes: int) -> Estimate:
        return self._ratios(self._found, np.where(self.mapped >= 0, 0, -1), classes, shared=True)

    def coverage(self) -> Estimate:
        """The share of the sampled ground that the map covers."""
        return self._ratios(np.where(self.mapped >= 0, 0, -1), np.zeros_like(self.mapped), 1)

    @property
    def _found(self) -> np.ndarray:
        return np.where(self.mapped >= 0, self.reference, -1)

    def _where_right(self, columns: np.ndarray) -> np.ndarray:
        return np.where(self.mapped == self.reference, columns, -1)

    def _ratios(
        self,
        above: np.ndarray,
        below: np.ndarray,
        count: int,
        *,
        shared: bool = False,
        anywhere: bool = True,
    ) -> Estimate:
        """`count` ratios. `above` and `below` say to which each point adds its weight, or -1.

        A point that is above is also below. With `shared`, all ratios have one denominator.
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
        variances = np.where((sizes == 1) & (anywhere | (bottom > 0)), worst, variances)
        return Estimate(value, Z_95 * ratio(np.sqrt(variances.sum(axis=0)), bottom.sum(axis=0)))

    def _sums(self, columns: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Of the weights and of their squares, as (strata, count)."""
        chosen, shape = columns >= 0, (int(self.strata.max()) + 1, count)
        strata, columns, weights = self.strata[chosen], columns[chosen], self.weights[chosen]
        return (
            cross_table(strata, columns, shape, weights),
            cross_table(strata, columns, shape, weights**2),
        )
