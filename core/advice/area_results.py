"""How each training area fares when it is held out."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..samples.samples import Samples
from ..targets.matrix import cross_table
from ..targets.scores import ratio
from ..validation.held_out import HeldOut


class AreaResults(NamedTuple):
    """A row for each area. The score is NaN for an area that was never held out."""

    scores: np.ndarray  # for classes the share that is right, and for a quantity the mean error
    mistaken_for: np.ndarray  # the commonest wrong class, as a position; -1 without one


def area_means(areas: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    """Return the mean of the samples' values in each of `count` areas; NaN where there are none."""
    return ratio(np.bincount(areas, values, count), np.bincount(areas, minlength=count))


def area_results(samples: Samples, held_out: HeldOut, count: int) -> AreaResults:
    """Return the held-out results of the `count` areas that the samples were taken from."""
    (labels, target), tested = samples.supervised(), held_out.tested
    areas, labels, predicted = samples.areas[tested], labels[tested], held_out.predicted[tested]
    if not target.class_count:
        return AreaResults(area_means(areas, predicted - labels, count), np.full(count, -1))
    wrong = predicted != labels
    mistakes = cross_table(areas[wrong], predicted[wrong], (count, target.class_count + 1))
    commonest = np.where(mistakes.any(axis=1), mistakes.argmax(axis=1), -1)
    return AreaResults(area_means(areas, ~wrong, count), commonest)
