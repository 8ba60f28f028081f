"""A stratified random sample of a map's cells, with its classes as the strata."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Callable, NamedTuple

import numpy as np

from ..base.defaults import DATE_FIELDS, LABEL_FIELD
from ..base.errors import InputError
from ..base.limits import POINTS
from ..base.map_options import ValidationSampleOptions
from ..base.progress import SILENT, Progress
from ..base.wording import counted, listed, percent
from ..rasters.class_map import ClassMap
from ..rasters.geotiff import holds_change
from ..rasters.grid import Window
from ..rasters.windows import map_windows
from ..samples.areas import areas_in
from ..samples.layers import FeatureSource, LayerFile
from ..samples.reservoir import lottery_tickets
from ..samples.table import Table
from ..samples.vector_file import VectorFile
from ..targets.legend import label_key
from .change import change_strata
from .estimation import Z_95
from .overlay import TrainingCells, overlay
from .reference import cell_coordinates, first_at_each_place
from .weighting import STRATUM_AREA_FIELDS, STRATUM_FIELD, WEIGHT_FIELD, Design, recorded_strata

_CELL_BYTES = 96  # memory that drawing needs for each cell of a window


def label_fields(fields: Collection[str]) -> Sequence[str]:
    """Return the fields that a sample with these fields is labelled in."""
    return DATE_FIELDS if {*DATE_FIELDS} <= {it.casefold() for it in fields} else [LABEL_FIELD]


def refuse_replacing_labels(file: VectorFile) -> None:
    """Refuse to write over a labelled sample, as a run that is repeated from the history would."""
    try:
        layer = LayerFile(file.path, file.layer if file.is_database else 0)
    except InputError:  # there is no such layer yet
        return
    columns = layer.read([it for it in label_fields(layer.fields) if it in layer.fields])[2]
    if count := sum(any(label_key(it) is not None for it in labels) for labels in zip(*columns)):
        raise InputError(
            f"“{file.path}” holds {counted(count, 'labelled point')}, which a new sample would "
            "replace. Choose another name. To add points, give this file as the earlier sample."
        )


class SamplingFrame:
    """The cells of a map that may be drawn: all but those in the training areas."""

    def __init__(
        self, source: ClassMap, training: Sequence[bytes] = (), progress: Progress = SILENT
    ) -> None:
        self._source, size = source, source.stack.window_size(_CELL_BYTES)
        self._trained = TrainingCells(training, source.grid, size, progress)
        self.cells, self.hectares = source.cells.copy(), source.hectares.copy()  # by class
        stream = map_windows(self._trained_in, self._trained.windows, progress)
        with closing(source), closing(stream):
            for _, (cells, hectares) in stream:
                self.cells -= cells
                self.hectares -= hectares

    def positions(self, window: Window) -> np.ndarray:
        """Return the map's `positions`, with the training areas as nodata."""
        positions = self._source.positions(window)
        positions[self._trained.within(window)] = len(self.cells)
        return positions

    def _trained_in(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        """Return the cells and the hectares of each class that the training areas cover."""
        covered, bins = self._trained.within(window), len(self.cells) + 1
        found = self._source.positions(window)[covered]
        hectares = np.bincount(found, self._source.cell_areas.of(window)[covered], bins)
        return np.bincount(found, minlength=bins)[:-1], hectares[:-1]


class EarlierSample(NamedTuple):
    cells: np.ndarray  # row * the grid's width + column
    strata: np.ndarray  # positions in the map's legend
    labels: Mapping[str, Sequence[object]]  # by field

    @classmethod
    def empty(cls, fields: Sequence[str] = (LABEL_FIELD,)) -> EarlierSample:
        return cls(np.empty(0, np.int64), np.empty(0, np.intp), dict.fromkeys(fields, ()))

    @classmethod
    def on(cls, source: ClassMap, layer: FeatureSource, fields: Sequence[str]) -> EarlierSample:
        """Return the points as cells of the map. Refuse them unless they were drawn on it."""
        design = Design.read(layer)
        if design is None or design.stratum_areas is None:
            raise InputError("The earlier sample must be one that Validation sample drew.")
        labelled = {field: areas_in(layer, field) for field in fields}
        points = labelled[fields[0]]
        count = len(points.labels)
        recorded, found = recorded_strata(design, np.arange(count)), np.full(count, -1)
        under = overlay(source, points.geometries, np.zeros(count, int))
        found[under.features] = under.outcomes
        ratios = recorded.sizes[recorded.of_points] / source.hectares[found]
        # The unit changes if the map is given a CRS.
        scale = 1 if recorded.unit == source.cell_areas.unit else ratios[0]
        is_same = found.min() >= 0 and (
            source.legend.codes[found].tolist() == list(map(label_key, design.strata))
            and np.allclose(ratios, scale, rtol=1e-3)
        )
        if not is_same:
            raise InputError(
                f"The earlier sample was not drawn on “{source.name}” as it is now. Add points on "
                "the map that it was drawn on: they are valid for this map too."
            )
        places = np.floor(cell_coordinates(points.geometries, source.grid)).astype(np.int64)
        kept, _ = first_at_each_place(places, list(map(label_key, points.labels)))
        columns, rows = places[kept].T
        labels = {field: [it.labels[point] for point in kept] for field, it in labelled.items()}
        return cls(rows * source.grid.width + columns, found[kept], labels)

    def sizes(self, source: ClassMap) -> np.ndarray:
        """Return the number of points in each class of the map."""
        return np.bincount(self.strata, minlength=len(source.legend))


def expected_error(source: ClassMap, sizes: np.ndarray, accuracy: float) -> float:
    """Return the standard error of overall accuracy, if every user's accuracy is `accuracy`."""
    present = source.cells > 0
    shares = source.shares[present]
    return math.sqrt(accuracy * (1 - accuracy) * np.sum(shares**2 / sizes[present]))


def sizes_for_error(
    source: ClassMap, target: float, accuracy: float, fewest: int, held: np.ndarray | int = 0
) -> np.ndarray:
    """Return the points for each class that reach a standard error of `target`, if possible.

    Here and below, the result includes the points that are `held` from an earlier sample.
    """
    least = np.maximum(fewest, held)
    sizes = _smallest(source, least, lambda n: expected_error(source, n, accuracy) <= target)
    return np.ceil(sizes - 1e-6).astype(np.int64)


def sizes_for_total(
    source: ClassMap, total: int, fewest: int, held: np.ndarray | int = 0
) -> np.ndarray:
    """Share `total` points among the classes. `fewest` is lowered if it would exceed that."""
    classes = int(np.count_nonzero(source.cells))
    if total < 2 * classes:
        raise InputError(
            f"“{source.name}” has {counted(classes, 'class', 'classes')}, and each needs two "
            f"points for a confidence interval. Ask for at least {2 * classes:,}."
        )
    total = min(total, int(source.cells.sum()))
    fewest = min(fewest, total // classes)
    while fewest and np.minimum(np.maximum(fewest, held), source.cells).sum() > total:
        fewest -= 1
    exact = _smallest(source, np.maximum(fewest, held), lambda n: n.sum() >= total)
    sizes = np.floor(exact + 1e-6).astype(np.int64)
    sizes[np.argsort(sizes - exact, kind="stable")[: max(total - sizes.sum(), 0)]] += 1
    return sizes


def _smallest(
    source: ClassMap, fewest: np.ndarray, suffices: Callable[[np.ndarray], bool]
) -> np.ndarray:
    """Return the smallest sizes that suffice: by area, but from `fewest` to the class's cells."""
    present = source.cells > 0

    def sizes(density: float) -> np.ndarray:
        return np.minimum(np.maximum(density * source.hectares, fewest), source.cells)

    low, high = 0.0, float(np.max(source.cells[present] / source.hectares[present]))
    for _ in range(100):
        middle = (low + high) / 2
        low, high = (low, middle) if suffices(sizes(middle)) else (middle, high)
    return sizes(high)


def draw_points(
    source: ClassMap,
    sizes: np.ndarray,
    seed: int = 0,
    progress: Progress = SILENT,
    earlier: EarlierSample | None = None,
    frame: SamplingFrame | None = None,
) -> Table:
    """Return cell centres in random order, so that labelling may stop early and still be fair.

    The points of an `earlier` sample come first, with their labels, and count towards `sizes`.
    A class's points stand for all of it, also for any part outside the `frame`.
    """
    POINTS.check(int(sizes.sum()), "The sample")
    earlier = earlier or EarlierSample.empty()
    cells, strata = _draw_cells(source, frame or SamplingFrame(source), sizes, seed, progress)
    unused = ~np.isin(cells, earlier.cells)
    cells, strata = cells[unused], strata[unused]
    needed = _ranks(strata) < (sizes - earlier.sizes(source))[strata]
    order = np.argsort(lottery_tickets(cells[needed], seed + 1))
    cells = np.concatenate([earlier.cells, cells[needed][order]])
    strata = np.concatenate([earlier.strata, strata[needed][order]])
    rows, columns = np.divmod(cells, source.grid.width)
    fields = {
        "point": np.arange(1, len(strata) + 1),
        **{field: [*labels, *[None] * len(order)] for field, labels in earlier.labels.items()},
        STRATUM_FIELD: source.legend.codes[strata],
        WEIGHT_FIELD: source.hectares[strata] / np.bincount(strata)[strata],
        STRATUM_AREA_FIELDS[source.cell_areas.unit]: source.hectares[strata],
    }
    places = np.column_stack(source.grid.to_map(columns + 0.5, rows + 0.5))
    return Table(fields, places, source.grid.crs, kinds=dict.fromkeys(earlier.labels, str))


def draw_sample(
    source: ClassMap,
    options: ValidationSampleOptions,
    earlier_layer: FeatureSource | None = None,
    progress: Progress = SILENT,
    training: Sequence[bytes] = (),
) -> Table:
    """Return a validation sample of `count` points, or else of enough for `target_error`.

    It starts with the points of `earlier_layer`, and no new one lies in a `training` geometry.
    Both are in the map's CRS. A map of change is sampled in the strata of `change_strata`.
    """
    if not (options.change or holds_change(source.stack.base)):
        return _draw_in_classes(source, options, earlier_layer, progress, training, [LABEL_FIELD])
    with change_strata(source, progress.part(0, 0.5)) as strata:
        # Shared out by area, too few points would fall on change. So each stratum gets a quarter.
        accuracy = options.expected_accuracy
        total = options.count or accuracy * (1 - accuracy) / options.target_error**2
        fewest = min(max(options.min_per_class, round(total / 4)), POINTS.most)
        options, drawing = options.changed({"min_per_class": fewest}), progress.part(0.5, 1)
        return _draw_in_classes(strata, options, earlier_layer, drawing, training, DATE_FIELDS)


def _draw_in_classes(
    source: ClassMap,
    options: ValidationSampleOptions,
    earlier_layer: FeatureSource | None,
    progress: Progress,
    training: Sequence[bytes],
    fields: Sequence[str],
) -> Table:
    frame = SamplingFrame(source, training, progress.part(0, 0))
    if not frame.cells.any():
        raise InputError(f"The training areas cover all of “{source.name}”, so no point is left.")
    if (covered := (source.cells > 0) & (frame.cells == 0)).any():
        progress.warn(
            f"The training areas cover all of {listed(np.array(source.legend.names)[covered])} on "
            "the map, so no point is drawn there."
        )
    free = replace(source, cells=frame.cells)
    earlier = EarlierSample.empty(fields)
    if earlier_layer:
        earlier = EarlierSample.on(source, earlier_layer, fields)
    held, fewest, accuracy = earlier.sizes(source), options.min_per_class, options.expected_accuracy
    if options.count:
        sizes = sizes_for_total(free, options.count, fewest, held)
    else:
        sizes = sizes_for_error(free, options.target_error, accuracy, fewest, held)
    if sizes.sum() <= held.sum():
        raise InputError(
            f"The earlier sample already has {counted(int(held.sum()), 'point')}, so there are "
            "none to add. Lower TARGET_ERROR, or give the new total as COUNT."
        )
    points = draw_points(source, sizes, options.seed, progress, earlier, frame)
    for name, size, share in zip(source.legend.names, sizes, source.shares):
        progress.log(f"“{name}” covers {percent(share)} and gets {counted(size, 'point')}.")
    added = f", of which {len(points) - held.sum():,} are new" if earlier_layer else ""
    progress.log(
        f"The sample has {counted(len(points), 'point')}{added}. It should measure the overall "
        f"accuracy to ± {100 * Z_95 * expected_error(free, sizes, accuracy):.1f} "
        "percentage points, with 95 % confidence."
    )
    return points


def _draw_cells(
    source: ClassMap, frame: SamplingFrame, sizes: np.ndarray, seed: int, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """Return cells and their strata: those with the lowest random ticket for their area.

    So every part of a class has the same chance, also where cells differ in area (Ohlsson's
    sequential Poisson sampling), and the draw does not depend on windows or threads.
    """
    # Only tickets below these bars are kept. Too few pass less than once in 10^12 draws.
    generous = sizes + 8 * np.sqrt(sizes) + 30
    with np.errstate(divide="ignore"):
        bars = np.where(generous < frame.cells, generous / frame.hectares * 2.0**64, np.inf)
    bars = np.append(bars, 0)

    def candidates(window: Window) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        rows = np.arange(window.row, window.row + window.height)[:, None]
        cells = rows * source.grid.width + np.arange(window.column, window.column + window.width)
        keys = lottery_tickets(cells, seed) / source.cell_areas.of(window)
        strata = frame.positions(window)
        passed = keys < bars.take(strata)
        return cells[passed], strata[passed], keys[passed]

    windows = source.stack.windows(_CELL_BYTES)
    with closing(source), closing(map_windows(candidates, windows, progress)) as stream:
        cells, strata, keys = map(np.concatenate, zip(*(found for _, found in stream)))
    order = np.lexsort((keys, strata))
    cells, strata = cells[order], strata[order].astype(np.intp)
    kept = _ranks(strata) < sizes[strata]
    return cells[kept], strata[kept]


def _ranks(strata: np.ndarray) -> np.ndarray:
    """Return each entry's place within its stratum, from 0. `strata` is sorted."""
    return np.arange(len(strata)) - np.searchsorted(strata, strata)
