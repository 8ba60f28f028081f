"""How well probabilities rank two classes, how true they are, and where to cut them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..base.settings import Choice, named
from .scores import ratio

OVERALL, BALANCED, AUC = MEASURES = ("Overall accuracy", "Balanced accuracy", "AUC")
LIKELIEST, BEST_BALANCED, BEST_F1, EQUAL_RATES = THRESHOLD_RULES = (
    "Likeliest class",
    "Best balanced accuracy",
    "Best F1",
    "Equal sensitivity and specificity",
)
THRESHOLD_RULE = named(
    "THRESHOLD_RULE",
    Choice(
        "Rule for the threshold",
        LIKELIEST,
        "For two classes: chooses the threshold on held-out samples. Best balanced accuracy (the "
        "highest sensitivity + specificity) suits a rare class. With background points, the "
        "default is Equal sensitivity and specificity, which their number does not change.",
        THRESHOLD_RULES,
        advanced=True,
    ),
)


class RocCurve(NamedTuple):
    """The shares of negative and of positive samples that score at least each threshold."""

    false_rates: np.ndarray
    true_rates: np.ndarray
    thresholds: np.ndarray  # falling, from infinity

    @property
    def area(self) -> float:
        """Return the chance that a positive sample scores above a negative. A tie counts half."""
        return float(np.diff(self.false_rates) @ (self.true_rates[1:] + self.true_rates[:-1]) / 2)


class Calibration(NamedTuple):
    """For each tenth of the probability range that holds samples."""

    mean_probability: np.ndarray
    observed_share: np.ndarray
    counts: np.ndarray


def roc_curve(
    scores: np.ndarray, positive: np.ndarray, weights: np.ndarray | None = None
) -> RocCurve:
    """Return the ROC curve. Both classes must have samples."""
    weights = np.ones(len(scores)) if weights is None else weights
    negated, ranks = np.unique(-scores, return_inverse=True)
    false, true = (np.bincount(ranks, weights * own).cumsum() for own in (~positive, positive))
    rates = (np.append(0, ratio(sums, sums[-1])) for sums in (false, true))
    return RocCurve(next(rates), next(rates), np.append(np.inf, -negated))


def area_under_roc(
    scores: np.ndarray, positive: np.ndarray, weights: np.ndarray | None = None
) -> float:
    return roc_curve(scores, positive, weights).area


def calibration(
    probabilities: np.ndarray, came_true: np.ndarray, weights: np.ndarray | None = None
) -> Calibration:
    """Return how often an event came true, by the probability that it was given."""
    weights = np.ones(len(probabilities)) if weights is None else weights
    bins = np.unique(np.clip(probabilities * 10, 0, 9).astype(int), return_inverse=True)[1]
    totals = np.bincount(bins, weights)
    means, shares = (np.bincount(bins, weights * of) / totals for of in (probabilities, came_true))
    return Calibration(means, shares, np.bincount(bins))


def best_threshold(
    rule: str, probabilities: np.ndarray, positive: np.ndarray, weights: np.ndarray
) -> float:
    """Return the threshold that does best by the rule, midway between two samples."""
    if rule == LIKELIEST or positive.all() or not positive.any():
        return 0.5
    false, true, thresholds = roc_curve(probabilities, positive, weights)
    odds = weights[~positive].sum() / weights[positive].sum()
    merits = {
        BEST_BALANCED: true - false,
        BEST_F1: 2 * true / (1 + true + odds * false),
        # Where the two rates cross varies far less between samples than the top of a flat peak.
        EQUAL_RATES: true >= 1 - false,
    }[rule]
    best = int(merits[1:].argmax()) + 1
    return float(thresholds[best : best + 2].mean())
