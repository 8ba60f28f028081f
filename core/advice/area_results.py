"""The single training areas as a table, with how each fares when it is held out."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..samples.exclusions import is_excluded
from ..samples.samples import Samples
from ..targets.matrix import cross_table
from ..targets.scores import ratio
from ..validation.cross_validation import Validation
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


class AreaTable(NamedTuple):
    """Arrays with a row for each feature of the layer. `rows` are those that have samples."""

    samples: Samples
    ids: Sequence[object]
    rows: np.ndarray
    labels: np.ndarray  # the position of its class, or its value
    cells: np.ndarray
    used: np.ndarray  # the share of its samples that is not excluded
    results: AreaResults
    names: Sequence[str]  # of the classes that `results` refers to


def area_table(
    samples: Samples,
    ids: Sequence[object],
    excluded_cells: np.ndarray,
    validation: Validation | None,
) -> AreaTable:
    """Return the table. Any `validation` must be of these samples, less the excluded ones."""
    count, used = len(ids), ~is_excluded(samples, excluded_cells)
    results, names = AreaResults(np.full(count, np.nan), np.full(count, -1)), list[str]()
    if validation and validation.held_out and len(validation.held_out.folds) == used.sum():
        trained = samples.subset(used).without_empty_classes()
        results = area_results(trained, validation.held_out, count)
        names = trained.legend.names if trained.legend else []
    cells = np.bincount(samples.areas, minlength=count)
    labels, shares = (
        area_means(samples.areas, it, count) for it in (samples.supervised()[0], used)
    )
    return AreaTable(samples, ids, np.flatnonzero(cells), labels, cells, shares, results, names)
