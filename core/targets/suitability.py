"""The target of presence-only records: how suitable each cell is, and how that is scored."""

from __future__ import annotations

from dataclasses import dataclass
from typing import cast

import numpy as np

from ..base.wording import counted, percent
from .classes import Classes
from .legend import Legend
from .matrix import ErrorMatrix
from .ranking import AUC, BALANCED, EQUAL_RATES, OVERALL
from .scores import Scores, ratio

BACKGROUND, PRESENCE = 0, 1  # positions in the legend
_WINDOWS, _WINDOW_SHARE = 100, 0.1


class SuitabilityScores(ErrorMatrix):
    """Presences and background on either side of a threshold.

    A background point in the suitable area is no error: its share measures that area.
    """

    @property
    def found(self) -> float:
        """Return the share of the presences that lie in the suitable area."""
        return float(self.producers[PRESENCE])

    @property
    def area(self) -> float:
        """Return the share of the background that lies in the suitable area."""
        return 1 - float(self.producers[BACKGROUND])

    @property
    def users(self) -> np.ndarray:
        """Return NaN: without absences, nobody knows how much of the suitable area is occupied."""
        return np.full(len(self.legend), np.nan)

    def describe(self) -> str:
        return f"{percent(self.found)} of the presences lie in {percent(self.area)} of the area"


@dataclass(frozen=True)
class Suitability(Classes):
    """Presences against random background points, which are not absences.

    Methods learn it as two classes, and the probability of the second is the suitability.
    """

    kind = description = "suitability"
    products = (*Classes.products, "suitability")
    loss_name = "Balanced accuracy lost, points"  # as presences and background weigh the same
    measures = (AUC, OVERALL, BALANCED)
    # The probabilities of some methods shift with the number of background points, whatever those
    # weigh. The ranking of the cells does not, so the threshold is set by rank.
    threshold_rule = EQUAL_RATES
    cleaning_refusal = "CLEAN cannot judge background points, which are no labels."

    @property
    def map_title(self) -> str:
        return "Suitable area"

    @property
    def reported_product(self) -> str:
        return "suitability"

    @property
    def output_title(self) -> str:
        return "Suitability"

    def describe_outputs(self) -> str:
        return self.description

    def describe_samples(self, labels: np.ndarray) -> str:
        background, presences = np.bincount(labels, minlength=2).tolist()
        return f"{counted(presences, 'presence')} and {counted(background, 'background point')}"

    def describe_fit(self, scores: Scores) -> tuple[str, str]:
        own = cast(SuitabilityScores, scores)
        area = percent(own.area, 0)
        return percent(own.found, 0), f"of its own presences lie in {area} of the area"

    def with_legend(self, legend: Legend) -> Classes:
        return class_target(legend, has_background=True)

    def boyce_index(
        self, probability: np.ndarray, labels: np.ndarray, weights: np.ndarray
    ) -> float:
        return boyce_index(probability, labels == PRESENCE, weights)

    def score(
        self, predicted: np.ndarray, observed: np.ndarray, weights: np.ndarray | None = None
    ) -> SuitabilityScores:
        return SuitabilityScores(**vars(super().score(predicted, observed, weights)))


def class_target(legend: Legend, has_background: bool) -> Classes:
    """Return the target of a legend. Beside several classes, a background is just one more."""
    return (Suitability if has_background and len(legend) == 2 else Classes)(legend)


def boyce_curve(
    suitability: np.ndarray, is_presence: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the middles of moving windows of suitability, and the P/E ratio in each.

    That is the window's share of the presences over its share of the background. Windows without
    background are left out.
    """
    low, high = suitability.min(), suitability.max()
    half = _WINDOW_SHARE * (high - low) / 2
    middles = np.linspace(low + half, high - half, _WINDOWS)
    inside = (np.abs(suitability - middle) <= half * (1 + 1e-9) for middle in middles)
    sums = np.array([np.bincount(is_presence[rows], weights[rows], 2) for rows in inside])
    expected, observed = ratio(sums, np.bincount(is_presence, weights, 2)).T
    return middles[expected > 0], observed[expected > 0] / expected[expected > 0]


def boyce_index(suitability: np.ndarray, is_presence: np.ndarray, weights: np.ndarray) -> float:
    """Return the continuous Boyce index (Hirzel et al. 2006), or NaN if the curve is flat.

    It is Spearman's correlation of the P/E ratio with suitability: 0 by chance, and 1 at best.
    """
    from scipy.stats import spearmanr

    middles, ratios = boyce_curve(suitability, is_presence, weights)
    return float(spearmanr(middles, ratios)[0]) if len(np.unique(ratios)) > 1 else np.nan
