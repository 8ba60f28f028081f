"""Choosing the threshold between two classes on held-out samples."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..samples.samples import Samples
from ..targets.ranking import EQUAL_RATES, LIKELIEST, THRESHOLD_RULE, best_threshold
from ..targets.suitability import Suitability
from .cross_validation import Validation, scored
from .held_out import HeldOut


def usual_rule(samples: Samples) -> str:
    """Return the rule for a threshold that nobody has chosen.

    The probabilities of some methods shift with the number of background points, whatever those
    weigh. The ranking of the cells does not, so the threshold of suitability is set by rank.
    """
    return EQUAL_RATES if isinstance(samples.target, Suitability) else LIKELIEST


def tuned_threshold(
    rule: str, samples: Samples, validation: Validation
) -> tuple[float, Validation]:
    """Return the best threshold, and the figures with each fold cut where the others suggest."""
    held_out, positive = validation.held_out or HeldOut.blank(samples), samples.labelled()[0] == 1
    probability, predicted = held_out.probability, held_out.predicted.copy()

    def best(rows: np.ndarray) -> float:
        found = probability[rows], positive[rows], samples.weights[rows]
        return best_threshold(THRESHOLD_RULE.checked(rule), *found)

    for fold in np.unique(held_out.folds[held_out.tested]):
        rows = (held_out.folds == fold) & (predicted < 2)  # a rejected sample stays rejected
        predicted[rows] = probability[rows] >= best(held_out.tested & (held_out.folds != fold))
    confidence = np.where(predicted == 1, probability, 1 - probability)
    held_out = replace(held_out, predicted=predicted, confidence=confidence)
    return best(held_out.tested), scored(samples, held_out, validation.importance)
