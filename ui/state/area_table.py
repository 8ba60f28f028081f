"""The single areas, as the rows of a table."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.advice.area_results import AreaResults, area_means, area_results
from ...core.samples.samples import Samples
from ...core.validation.cross_validation import Validation
from .exclusions import cell_centres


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
    count, used = len(ids), ~np.isin(cell_centres(samples), excluded_cells)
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
