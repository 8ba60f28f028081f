"""The target of regression: a measured quantity, perhaps on a log scale."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Optional, cast

import numpy as np

from ..base.errors import InputError, require
from ..base.parsing import is_text
from ..base.settings import Text
from ..base.wording import counted
from .answers import Answers
from .target import QUANTITY, Target

QUANTILE_STRATA = 4
LARGEST_LOG = 80  # its exponential still fits in float32
LOG_REACH = 1.5  # the factor by which results on a log scale may lie beyond the samples
_SAME_QUANTITY = 0.9999  # a correlation
_SKEWED = 1.0
Ends = tuple[Optional[float], Optional[float]]


class ValidRange(Text):
    """Text such as "0, 100", or a pair of numbers. An end that is blank or None is open."""

    def checked(self, value: Any) -> str:
        is_pair = isinstance(value, (list, tuple))
        text = super().checked(["" if it is None else it for it in value] if is_pair else value)
        try:
            low, high = self.parse(text or ",")
            if all(math.isfinite(it or 0) for it in (low, high)) and (
                low is None or high is None or low < high
            ):
                return text
        except ValueError:
            pass
        raise self.refusal(value, "a lower and a higher number with decimal points, as in “0, 100”")

    @staticmethod
    def parse(text: str) -> Ends:
        low, high = (float(it) if it.strip() else None for it in text.replace("−", "-").split(","))
        return low, high


@dataclass(frozen=True)
class Quantity(Target):
    """A measured quantity. Methods learn (value - offset) / scale, of the logarithm with `log`.

    The exponential of a mean logarithm lies below the mean, so it is multiplied by `correction`.
    Every result and bound is then held within `limits`.
    """

    kind, description, main_product, label_field = QUANTITY, "a quantity", "values", "value"
    products = ("output", "lower", "upper", "kriged", "applicability")

    name: str = "Value"
    log: bool = False
    offset: float = 0.0
    scale: float = 1.0
    limits: tuple[float, float] = (-math.inf, math.inf)
    usual_range: tuple[float, float] = (0.0, 1.0)
    correction: float = 1.0
    valid_range: Ends = (None, None)  # as the user gave it

    @property
    def map_title(self) -> str:
        return self.name

    @property
    def output_title(self) -> str:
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
        least, most = self.valid_range
        if (least is not None and low < least) or (most is not None and high > most):
            raise InputError(
                f"The samples run from {low:.10g} to {high:.10g}, which is outside VALID_RANGE. "
                "Correct those samples, or widen the range."
            )
        least = (0.0 if low >= 0 else -math.inf) if least is None else least
        most = math.inf if most is None else most
        if self.log:
            least, most = max(least, low / LOG_REACH), min(most, high * LOG_REACH)
        return replace(self, limits=(least, most))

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

    def decode(self, outputs: np.ndarray) -> np.ndarray:
        values = outputs * self.scale + self.shift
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
        span = f"at {high} or below" if self.limits[0] == -math.inf else span
        return f"“{subject}” is held {span}. At a limit: {counted(count, 'cell')}."

    def strata(self, labels: np.ndarray) -> np.ndarray:
        edges = np.quantile(labels, np.linspace(0, 1, QUANTILE_STRATA + 1)[1:-1])
        return np.unique(np.searchsorted(edges, labels), return_inverse=True)[1]

    @property
    def stratum_count(self) -> int:
        return QUANTILE_STRATA

    def is_revealed_by(self, column: np.ndarray, labels: np.ndarray) -> bool:
        if len(labels) < 10 or not np.ptp(column) or not np.ptp(labels):
            return False
        scales = [labels, np.log(labels)] if labels.min() > 0 else [labels]
        return any(abs(np.corrcoef(column, scale)[0, 1]) > _SAME_QUANTITY for scale in scales)

    def advice(self, labels: np.ndarray) -> str:
        is_skewed = np.mean((labels - labels.mean()) ** 3) > _SKEWED * labels.std() ** 3
        if self.log or labels.min() <= 0 or not is_skewed:
            return ""
        return (
            "A few values are very high. If errors matter in proportion to the value, train on a "
            "log scale (LOG_SCALE)."
        )

    def continuing(self, earlier: Target, labels: np.ndarray) -> Target:
        own, lowest = cast(Quantity, super().continuing(earlier, labels)), labels.min()
        if self.valid_range != (None, None):
            own = replace(own, valid_range=self.valid_range)
        is_given = own.valid_range != (None, None)
        if (own.log and lowest <= 0) or (lowest < 0 <= own.limits[0] and not is_given):
            reason = "on a log scale" if own.log else "without values below 0"
            raise InputError(
                f"The model was trained {reason}, so it cannot learn the value {lowest:.10g}. "
                "Train a new model on these samples."
            )
        # The method learns without the correction, and the limits make room for new samples.
        known = np.append(labels, own.usual_range)
        return replace(own.limited_to(known) if own.log or is_given else own, correction=1.0)

    def soft_labels(self, outputs: np.ndarray) -> tuple[Target, np.ndarray]:
        return self, outputs[0]

    def outputs(self, answers: Answers) -> np.ndarray:
        return answers.scores

    def normalised(self, outputs: np.ndarray) -> np.ndarray:
        return outputs

    def decided(self, outputs: np.ndarray, threshold: float | None = None) -> np.ndarray:
        return self.decode(outputs[0].astype(float))

    def expected_loss(self, outputs: np.ndarray, true_outputs: np.ndarray) -> float:
        return float(np.mean(np.square(outputs - true_outputs)))

    def describe_outputs(self) -> str:
        return self.name

    def stored(self) -> dict[str, Any]:
        limits = [limit if math.isfinite(limit) else None for limit in self.limits]
        return {"quantity": {**asdict(self), "limits": limits}}

    @classmethod
    def from_stored(cls, manifest: Mapping[str, Any]) -> Quantity:
        entry = manifest["quantity"]
        numbers = (entry["offset"], entry["scale"], entry["correction"], *entry["usual_range"])
        offset, scale, correction, low, high = map(float, numbers)
        least, most = (
            unlimited if limit is None else float(limit)
            for limit, unlimited in zip(entry["limits"], (-math.inf, math.inf))
        )
        require(is_text(entry["name"]), "its quantity has no name")
        is_usable = scale > 0 and correction > 0 and max(map(abs, map(float, numbers))) < 1e38
        require(is_usable, "its quantity's scale is bad")
        require(low <= high and least <= most, "its quantity's range is bad")
        first, last = (
            it if it is None else float(it) for it in entry.get("valid_range", [None] * 2)
        )
        ranges = (least, most), (low, high), correction, (first, last)
        return cls(entry["name"], bool(entry["log"]), offset, scale, *ranges)
