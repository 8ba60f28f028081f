"""A stratified random sample of a map's cells, with its classes as the strata."""

from __future__ import annotations

import math
from contextlib import closing
from typing import Callable

import numpy as np

from ..base.defaults import LABEL_FIELD
from ..base.errors import InputError
from ..base.limits import POINTS
from ..base.progress import SILENT, Progress
from ..base.wording import counted
from ..rasters.class_map import ClassMap
from ..rasters.grid import Window
from ..rasters.stack import map_windows
from ..samples.reservoir import lottery_tickets
from ..samples.table import Table

# No longer than a shapefile allows.
STRATUM_FIELD, WEIGHT_FIELD, STRATUM_AREA_FIELD = "tg_stratum", "tg_weight", "tg_size_ha"


def expected_error(source: ClassMap, sizes: np.ndarray, accuracy: float) -> float:
    """The standard error of overall accuracy, if every class's user's accuracy is `accuracy`."""
    present = source.cells > 0
    shares = source.shares[present]
    return math.sqrt(accuracy * (1 - accuracy) * np.sum(shares**2 / sizes[present]))


def sizes_for_error(source: ClassMap, target: float, accuracy: float, fewest: int) -> np.ndarray:
    """The points for each class that reach a standard error of `target`, or else all its cells."""
    sizes = _smallest(source, fewest, lambda n: expected_error(source, n, accuracy) <= target)
    return np.ceil(sizes - 1e-6).astype(np.int64)


def sizes_for_total(source: ClassMap, total: int, fewest: int) -> np.ndarray:
    """`total` points shared among the classes; `fewest` gives way where it would exceed that."""
    classes = int(np.count_nonzero(source.cells))
    if total < 2 * classes:
        raise InputError(
            f"“{source.name}” has {counted(classes, 'class', 'classes')}, and each needs two "
            f"points for a confidence interval. Ask for at least {2 * classes:,}."
        )
    total = min(total, int(source.cells.sum()))
    exact = _smallest(source, min(fewest, total // classes), lambda n: n.sum() >= total)
    sizes = np.floor(exact + 1e-6).astype(np.int64)
    sizes[np.argsort(sizes - exact, kind="stable")[: total - sizes.sum()]] += 1
    return sizes


def _smallest(source: ClassMap, fewest: int, suffices: Callable[[np.ndarray], bool]) -> np.ndarray:
    """Sizes in proportion to area, but from `fewest` to the class's cells, by bisection."""
    present = source.cells > 0

    def sizes(density: float) -> np.ndarray:
        return np.minimum(np.maximum(density * source.hectares, fewest), source.cells)

    low, high = 0.0, float(np.max(source.cells[present] / source.hectares[present]))
    for _ in range(100):
        middle = (low + high) / 2
        low, high = (low, middle) if suffices(sizes(middle)) else (middle, high)
    return sizes(high)


def draw_points(
    source: ClassMap, sizes: np.ndarray, seed: int = 0, progress: Progress = SILENT
) -> Table:
    """Cell centres in random order, so that labelling may stop early and still be a fair sample."""
    POINTS.check(int(sizes.sum()), "The sample")
    cells, strata = _draw_cells(source, sizes, seed, progress)
    order = np.argsort(lottery_tickets(cells, seed + 1))
    rows, columns = np.divmod(cells[order], source.grid.width)
    strata = strata[order]
    fields = {
        "point": np.arange(1, len(strata) + 1),
        LABEL_FIELD: [None] * len(strata),
        STRATUM_FIELD: source.legend.codes[strata],
        WEIGHT_FIELD: source.hectares[strata] / np.bincount(strata)[strata],
        STRATUM_AREA_FIELD: source.hectares[strata],
    }
    places = np.column_stack(source.grid.to_map(columns + 0.5, rows + 0.5))
    return Table(fields, places, source.grid.crs)


def _draw_cells(
    source: ClassMap, sizes: np.ndarray, seed: int, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """Each class keeps the cells with the lowest ticket for their area.

    So every hectare of a class has the same chance, also where cells differ in area (Ohlsson's
    sequential Poisson sampling), and the draw does not depend on windows or threads.
    """
    # Only tickets below these bars are kept. Too few pass less than once in 10^12 draws.
    generous = sizes + 8 * np.sqrt(sizes) + 30
    with np.errstate(divide="ignore"):
        bars = np.where(generous < source.cells, generous / source.hectares * 2.0**64, np.inf)
    bars = np.append(bars, 0)

    def contenders(window: Window) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        rows = np.arange(window.row, window.row + window.height)[:, None]
        cells = rows * source.grid.width + np.arange(window.column, window.column + window.width)
        keys = lottery_tickets(cells, seed) / source.cell_areas.of(window)
        strata = source.positions(window)
        passed = keys < bars.take(strata)
        return cells[passed], strata[passed], keys[passed]

    windows = source.stack.windows(extra_bytes=96)
    with closing(source), closing(map_windows(contenders, windows, progress)) as stream:
        cells, strata, keys = map(np.concatenate, zip(*(found for _, found in stream)))
    order = np.lexsort((keys, strata))
    cells, strata = cells[order], strata[order].astype(np.intp)
    kept = np.arange(len(strata)) - np.searchsorted(strata, strata) < sizes[strata]
    return cells[kept], strata[kept]
