"""What a model predicts: classes, clusters, a quantity or fractions."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from ..base.wording import counted
from .legend import Legend
from .matrix import ErrorMatrix
from .scores import QuantityScores, Scores

CLASSES, CLUSTERS, QUANTITY, FRACTIONS = "classes", "clusters", "quantity", "fractions"
QUANTILE_STRATA = 4
LARGEST_LOG = 80  # its exponential still fits in float32
LOG_REACH = 1.5  # the factor by which results on a log scale may lie beyond the samples


class Target:
    """The base of the four kinds. Labels and predictions have a row for each sample."""

    kind: ClassVar[str]
    description: ClassVar[str]  # completes "This model predicts …"
    tool: ClassVar[str]  # the algorithm that maps it
    products: ClassVar[tuple[str, ...]]  # the names of what can be mapped, the main map first
    score_name: ClassVar[str]  # of `Scores.overall`

    @property
    def map_title(self) -> str:
        """Return what the main map is called."""
        return {CLASSES: "Classification"}.get(self.kind, self.kind.title())

    @property
    def output_names(self) -> list[str]:
        """Return a name for each output node."""
        raise NotImplementedError

    def fitted(self, labels: np.ndarray) -> Target:
        """Return this target with what it must learn from the training labels."""
        return self

    def encode(self, labels: np.ndarray) -> np.ndarray:
        """Return the labels as a method learns them."""
        return labels

    def strata(self, labels: np.ndarray) -> np.ndarray:
        """Return each sample's stratum, from 0. Folds and caps spread every stratum evenly."""
        raise NotImplementedError

    def score(
        self, predicted: np.ndarray, observed: np.ndarray, weights: np.ndarray | None = None
    ) -> Scores:
        """Return how well the predictions agree with the observed labels."""
        return QuantityScores.of(predicted, observed, weights)


@dataclass(frozen=True)
class LegendTarget(Target):
    """A target with an output for each class of a legend."""

    legend: Legend

    @property
    def output_names(self) -> list[str]:
        return self.legend.names


@dataclass(frozen=True)
class Classes(LegendTarget):
    """One class for each cell. Labels are positions in the legend."""

    kind, description, tool, score_name = CLASSES, "classes", "classify", "Accuracy"
    products: ClassVar[tuple[str, ...]] = (
        "output",
        "confidence",
        "probabilities",
        "runner_up",
        "applicability",
    )

    def strata(self, labels: np.ndarray) -> np.ndarray:
        return labels

    def score(
        self, predicted: np.ndarray, observed: np.ndarray, weights: np.ndarray | None = None
    ) -> ErrorMatrix:
        """Return the error matrix, in the whole labelled cells that the samples stand for."""
        matrix = ErrorMatrix.of(self.legend, predicted, observed, weights)
        counts, rejected = (np.rint(a).astype(np.int64) for a in (matrix.counts, matrix.rejected))
        return ErrorMatrix(self.legend, counts, rejected)


@dataclass(frozen=True)
class Clusters(Classes):
    """Classes that a method found without labels."""

    kind, description = CLUSTERS, "clusters"


@dataclass(frozen=True)
class Fractions(LegendTarget):
    """Each class's share of a cell. Labels are (samples, classes), and each row sums to one."""

    kind, description, tool, score_name = FRACTIONS, "fractions", "predict", "R²"
    products = ("output", "applicability")

    def strata(self, labels: np.ndarray) -> np.ndarray:
        return np.unique(labels.argmax(axis=1), return_inverse=True)[1]


@dataclass(frozen=True)
class Quantity(Target):
    """A measured amount. Methods learn (value - offset) / scale, of the logarithm with `log`.

    The exponential of a mean logarithm lies below the mean, so it is multiplied by `correction`.
    Every result and bound is then held within `limits`.
    """

    kind, description, tool, score_name = QUANTITY, "a quantity", "predict", "R²"
    products = ("output", "lower", "upper", "applicability")

    name: str = "Value"
    log: bool = False
    offset: float = 0.0
    scale: float = 1.0
    limits: tuple[float, float] = (-math.inf, math.inf)
    usual_range: tuple[float, float] = (0.0, 1.0)  # what a map's colours span
    correction: float = 1.0

    @property
    def map_title(self) -> str:
        return self.name

    @property
    def output_names(self) -> list[str]:
        return [self.name]

    @property
    def shift(self) -> float:
        """Return the offset with the correction in it."""
        return self.offset + math.log(self.correction)

    def fitted(self, labels: np.ndarray) -> Quantity:
        values = np.log(labels) if self.log else labels
        low, high = np.percentile(labels, [2, 98]).tolist()
        return replace(
            self.limited_to(labels),
            offset=float(values.mean()),
            scale=float(values.std()) or 1.0,
            usual_range=(low, high) if low < high else (float(labels.min()), float(labels.max())),
            correction=1.0,
        )

    def limited_to(self, labels: np.ndarray) -> Quantity:
        """Return the target with the limits that suit these values.

        A trend may rightly go on beyond the samples, but its exponential soon becomes absurd.
        """
        low, high = float(labels.min()), float(labels.max())
        if self.log:
            return replace(self, limits=(low / LOG_REACH, high * LOG_REACH))
        return replace(self, limits=(0.0 if low >= 0 else -math.inf, math.inf))

    def corrected(
        self, predicted: np.ndarray, observed: np.ndarray, weights: np.ndarray
    ) -> Quantity:
        """Return the target under which these results would add up to the observed total.

        This is the ratio estimator of Snowdon (1991). Unlike Duan's smearing, it does not assume
        that the errors of the logarithm are as large at high values as at low ones.
        """
        ratio = float(weights @ observed / (weights @ predicted))
        return replace(self, correction=self.correction * ratio)

    def encode(self, labels: np.ndarray) -> np.ndarray:
        values = np.log(labels) if self.log else labels
        return ((values - self.shift) / self.scale).astype(np.float32)

    def decode(self, encoded: np.ndarray) -> np.ndarray:
        """Return a method's outputs in the quantity's own units."""
        values = encoded * self.scale + self.shift
        return self.held(np.exp(np.minimum(values, LARGEST_LOG)) if self.log else values)

    def held(self, values: np.ndarray) -> np.ndarray:
        """Return the values, with those beyond a limit moved to it."""
        low, high = self.limits
        values = np.maximum(values, low)
        return values if high == math.inf else np.minimum(values, high)

    def count_held(self, values: np.ndarray) -> int:
        """Return how many decoded values lie at a limit."""
        low, high = np.array(self.limits, values.dtype)
        return int(np.count_nonzero((values <= low) | (values >= high)))

    def describe_held(self, subject: str, count: int) -> str:
        """Return the log's sentence on the cells of a map that `count_held` found."""
        low, high = (f"{float(f'{limit:.4g}'):,.10g}" for limit in self.limits)
        span = f"at {low} or above" if self.limits[1] == math.inf else f"between {low} and {high}"
        return f"“{subject}” is held {span}. At a limit: {counted(count, 'cell')}."

    def strata(self, labels: np.ndarray) -> np.ndarray:
        edges = np.quantile(labels, np.linspace(0, 1, QUANTILE_STRATA + 1)[1:-1])
        return np.unique(np.searchsorted(edges, labels), return_inverse=True)[1]
