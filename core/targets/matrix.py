"""The error matrix and the accuracies that follow from it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..base.wording import percent
from .legend import Legend
from .scores import ratio


@dataclass(frozen=True, eq=False)
class ErrorMatrix:
    """Rows are the map's classes and columns the reference's, here and in every output.

    It holds counts of samples, or estimated shares of the area. A figure with nothing to count is
    NaN.
    """

    legend: Legend
    counts: np.ndarray
    rejected: np.ndarray  # by reference class, the samples that got no class: they count as errors

    @classmethod
    def of(
        cls,
        legend: Legend,
        mapped: np.ndarray,
        reference: np.ndarray,
        weights: np.ndarray | None = None,
    ) -> ErrorMatrix:
        """Return the matrix of positions in the legend. `len(legend)` is a rejected sample."""
        size = len(legend)
        table = cross_table(mapped, reference, (size + 1, size), weights)
        return cls(legend, table[:size], table[size])

    @property
    def reference_totals(self) -> np.ndarray:
        return self.counts.sum(axis=0) + self.rejected

    @property
    def map_totals(self) -> np.ndarray:
        return self.counts.sum(axis=1)

    def with_totals(self) -> np.ndarray:
        """Return the counts, a row of any rejected samples, and a last row and column of totals."""
        rejected = [self.rejected] if self.rejected.any() else []
        rows = np.vstack([self.counts, *rejected, self.reference_totals])
        return np.column_stack([rows, rows.sum(axis=1)])

    def with_accuracies(self) -> np.ndarray:
        """Return `with_totals`, the user's accuracies and then the producer's. NaN is blank."""
        table, count = np.pad(self.with_totals().astype(float), (0, 1)), len(self.legend)
        table[-1], table[:, -1] = np.nan, np.nan
        table[:count, -1], table[-1, :count] = self.users, self.producers
        table[-1, -1] = self.overall
        return table

    @property
    def total(self) -> float:
        return float(self.reference_totals.sum())

    @property
    def overall(self) -> float:
        return float(ratio(np.trace(self.counts), self.total))

    def describe(self) -> str:
        """Return the main figures as a phrase for the log."""
        return f"{percent(self.overall)} overall, {percent(self.balanced)} balanced"

    def pooled(self, others: Sequence[ErrorMatrix]) -> ErrorMatrix:
        counts = sum((other.counts for other in others), self.counts)
        return replace(
            self, counts=counts, rejected=sum((it.rejected for it in others), self.rejected)
        )

    def details(self) -> dict[str, float]:
        return {"balanced_accuracy": self.balanced}

    @property
    def users(self) -> np.ndarray:
        """Return the user's accuracies: the share of each mapped class that is right."""
        return ratio(np.diag(self.counts), self.map_totals)

    @property
    def producers(self) -> np.ndarray:
        """Return the producer's accuracies: the share of each true class that is found."""
        return ratio(np.diag(self.counts), self.reference_totals)

    @property
    def f1(self) -> np.ndarray:
        return ratio(2 * np.diag(self.counts), self.map_totals + self.reference_totals)

    @property
    def balanced(self) -> float:
        """Return the mean producer's accuracy, in which every class counts the same."""
        return float(ratio(np.nansum(self.producers), int(np.count_nonzero(self.reference_totals))))

    @property
    def kappa(self) -> float:
        chance = ratio(self.map_totals.astype(float) @ self.reference_totals, self.total**2)
        return float(ratio(self.overall - chance, 1 - chance))

    @property
    def quantity_disagreement(self) -> float:
        """Return the share of error that comes from mapping too much or too little of a class."""
        surplus = np.maximum(self.reference_totals - self.map_totals, 0)
        return float(ratio(surplus.sum(), self.total))

    @property
    def allocation_disagreement(self) -> float:
        """Return the rest of the error: the right amounts in the wrong places."""
        swappable = np.minimum(self.reference_totals, self.map_totals) - np.diag(self.counts)
        return float(ratio(swappable.sum(), self.total))


def cross_table(
    rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int], weights: np.ndarray | None = None
) -> np.ndarray:
    """Return how often each pair occurs, or the sum of its weights, in their type."""
    sums = np.bincount(rows.astype(np.intp) * shape[1] + columns, weights, shape[0] * shape[1])
    return sums.reshape(shape).astype(np.int64 if weights is None else weights.dtype)
