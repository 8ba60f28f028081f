"""What the scores of every target offer, and those of quantities and fractions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, astuple, dataclass
from typing import Any, Protocol

import numpy as np


class Scores(Protocol):
    """What every target's scores offer."""

    @property
    def overall(self) -> float:
        """Return the figure by which models are ranked: higher is better, and 1 is perfect."""

    def describe(self) -> str:
        """Return the main figures as a phrase for the log."""

    def pooled(self, others: Sequence[Any]) -> Scores:
        """Return the scores of several splits together, of which this is the first."""

    def details(self) -> dict[str, float]:
        """Return the figures beside the overall one, by the names of their fields in a table."""


@dataclass(frozen=True)
class QuantityScores:
    """The errors of predicted values, in the quantity's own units."""

    r2: float  # the share of the variance explained; below 0, the mean would do better
    rmse: float
    mae: float
    bias: float  # predicted less observed
    concordance: float  # Lin's coefficient: 1 where all points lie on the 1:1 line

    @classmethod
    def of(
        cls, predicted: np.ndarray, observed: np.ndarray, weights: np.ndarray | None = None
    ) -> QuantityScores:
        """Score values (samples,), or fractions (samples, classes) with all classes pooled."""

        def mean(values: np.ndarray) -> np.ndarray:
            return np.average(values, axis=0, weights=weights)

        errors = predicted - np.asarray(observed, dtype=float)
        spread, predicted_spread = observed - mean(observed), predicted - mean(predicted)
        squared, variance = mean(errors**2).mean(), mean(spread**2).mean()
        covariance = mean(spread * predicted_spread).mean()
        return cls(
            float(1 - ratio(squared, variance or np.nan)),
            float(np.sqrt(squared)),
            float(mean(np.abs(errors)).mean()),
            float(mean(errors).mean()),
            float(ratio(2 * covariance, squared + 2 * covariance)),
        )

    @property
    def overall(self) -> float:
        return self.r2

    def describe(self) -> str:
        return f"R² {self.r2:.3f}, RMSE {self.rmse:,.4g}"

    def pooled(self, others: Sequence[QuantityScores]) -> QuantityScores:
        table = np.ma.masked_invalid([astuple(scores) for scores in (self, *others)])
        return QuantityScores(*table.mean(axis=0).filled(np.nan).tolist())

    def details(self) -> dict[str, float]:
        return {name: value for name, value in asdict(self).items() if name != "r2"}


def ratio(numerator: np.ndarray | float, denominator: np.ndarray | float) -> np.ndarray:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.true_divide(numerator, denominator)
