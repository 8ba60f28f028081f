"""What a map shows under reference features."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
from typing import Callable, NamedTuple, TypeVar

import numpy as np
from osgeo import ogr

from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from ..base.wording import tallied
from ..rasters.access import gdal_errors
from ..rasters.aligned import AlignedRasters
from ..rasters.class_map import ClassMap
from ..rasters.grid import Grid, Window
from ..rasters.windows import map_windows
from ..samples.footprint import Footprint

USABLE, ON_NODATA, IN_TRAINING, CONTESTED = 0, -1, -2, -3
Summary = TypeVar("Summary")


class CellSamples(NamedTuple):
    """One window's samples: each point, and each cell of a line or polygon."""

    cells: np.ndarray  # row * the grid's width + column
    features: np.ndarray
    values: np.ndarray  # (bands, samples)
    states: np.ndarray  # USABLE, or the reason why not


class Overlay(NamedTuple):
    """Counts of samples by feature and outcome. A feature may have several entries."""

    features: np.ndarray
    outcomes: np.ndarray  # a position in the map's legend, or a negative reason
    counts: np.ndarray
    extended: np.ndarray  # by feature: whether it is a line or a polygon
    empty: np.ndarray  # by feature
    reached: np.ndarray  # by feature: whether it touches the map

    def total(self, outcome: int) -> int:
        return int(self.counts[self.outcomes == outcome].sum())

    def left_out(
        self, labelled: np.ndarray, unread: int = 0, blank: str = "a blank label"
    ) -> tuple[str, ...]:
        """Return a note for each reason why samples cannot be used. Raise if none can."""
        chosen = labelled[self.features]
        found = self._replace(outcomes=self.outcomes[chosen], counts=self.counts[chosen])
        off_map = labelled & ~self.empty & ~self.reached
        crs = "" if self.reached.any() else " Check their CRS."
        csv = " Load a CSV file as delimited text, with its X and Y." if self.empty.all() else ""
        notes = tallied(
            (unread, "row", "whose coordinates cannot be read."),
            (np.count_nonzero(~labelled), "feature", f"with {blank}."),
            (np.count_nonzero(labelled & self.empty), "feature", f"with an empty geometry.{csv}"),
            (np.count_nonzero(off_map), "feature", f"off the map.{crs}"),
            (found.total(ON_NODATA), "sample", "on nodata."),
            (found.total(CONTESTED), "cell", "where different classes overlap."),
            (found.total(IN_TRAINING), "sample", "in the training areas."),
        )
        if not np.any(found.outcomes >= 0):
            hint = " With no other samples, quote the held-out accuracy from training."
            raise InputError(
                f"No reference sample can be used. Left out: {' '.join(notes)}"
                + (hint if found.total(IN_TRAINING) else "")
            )
        return tuple(notes)


class TrainingCells(Footprint):
    """The cells that the training areas cover, which an assessment leaves out."""

    def __init__(
        self, geometries: Sequence[bytes], grid: Grid, size: tuple[int, int], progress: Progress
    ) -> None:
        super().__init__(geometries, np.zeros(len(geometries), int), grid, size, progress)
        self._touched = set(self.windows)

    def within(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        """Return their rows and columns, counted from the window's corner. There may be none."""
        if window not in self._touched:
            return np.empty(0, np.intp), np.empty(0, np.intp)
        covered = self.covered(window)
        return covered.rows - window.row, covered.columns - window.column


class Placement:
    """Reference features on a stack's grid. Features with a negative class are skipped."""

    def __init__(
        self,
        stack: AlignedRasters,
        geometries: Sequence[bytes],
        classes: np.ndarray,
        training: Sequence[bytes] = (),
        progress: Progress = SILENT,
    ) -> None:
        grid, size = stack.grid, stack.window_size(64)
        self._stack, self._progress = stack, progress
        self._footprint = Footprint(geometries, classes, grid, size, progress)
        self._trained = TrainingCells(training, grid, size, progress)
        polygons = [training[index] for index in np.flatnonzero(self._trained.extended).tolist()]
        self._enclosed = _points_within(polygons, geometries, self._footprint, grid, progress)
        self._reached = np.zeros(len(classes), bool)

    def summarise(self, summary: Callable[[CellSamples], Summary]) -> list[Summary]:
        """Return `summary` of the samples of each window that holds any."""

        def read(window: Window) -> list[Summary]:
            samples = self._read(window)
            return [summary(samples)] if samples else []

        stream = map_windows(read, self._footprint.windows, self._progress)
        with closing(self._stack), closing(stream):
            return [result for _, results in stream for result in results]

    def count(self, outcomes: Callable[[CellSamples], np.ndarray], classes: int) -> Overlay:
        """Count the samples. `outcomes` gives the usable ones their positions among `classes`."""
        span = classes - CONTESTED

        def tally(samples: CellSamples) -> np.ndarray:
            found = np.where(samples.states == USABLE, outcomes(samples), samples.states)
            keys = samples.features * span + found - CONTESTED
            return np.array(np.unique(keys, return_counts=True))

        keys, counts = np.concatenate([np.empty((2, 0), np.int64), *self.summarise(tally)], axis=1)
        features, found = np.divmod(keys, span)
        extended, empty = self._footprint.extended, self._footprint.empty
        return Overlay(features, found + CONTESTED, counts, extended, empty, self._reached)

    def _read(self, window: Window) -> CellSamples | None:
        grid = self._stack.grid
        cells, features, contested = _samples_in(window, self._footprint, grid, self._reached)
        if not len(cells):
            return None
        rows, columns = np.divmod(cells, grid.width)
        box = Window.around(columns, rows)
        read, rows, columns = self._stack.read(box), rows - box.row, columns - box.column
        states = np.where(self._enclosed[features], IN_TRAINING, USABLE)
        down, across = self._trained.within(window)
        trained = (window.row + down) * grid.width + window.column + across
        states[np.isin(cells, trained)] = IN_TRAINING
        states[contested], states[~read.valid[rows, columns]] = CONTESTED, ON_NODATA
        return CellSamples(cells, features, read.values[:, rows, columns], states)


def overlay(
    source: ClassMap,
    geometries: Sequence[bytes],
    classes: np.ndarray,
    training: Sequence[bytes] = (),
    progress: Progress = SILENT,
) -> Overlay:
    """Count the map's classes under each feature. Only windows that hold samples are read."""
    return Placement(source.stack, geometries, classes, training, progress).count(
        lambda samples: source.look_up(samples.values[0], samples.states == USABLE),
        len(source.legend),
    )


def _samples_in(
    window: Window, footprint: Footprint, grid: Grid, reached: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return cell numbers, features, and whether areas of two classes claim the cell."""
    covered = footprint.covered(window)
    reached[covered.present] = True
    cells, features = footprint.points(window)
    single, spread = ~footprint.extended[features], footprint.extended[covered.features]
    return (
        np.concatenate([cells[single], (covered.rows * grid.width + covered.columns)[spread]]),
        np.concatenate([features[single], covered.features[spread]]),
        np.concatenate([np.zeros(np.count_nonzero(single), bool), covered.contested[spread]]),
    )


def _points_within(
    polygons: Sequence[bytes],
    geometries: Sequence[bytes],
    footprint: Footprint,
    grid: Grid,
    progress: Progress,
) -> np.ndarray:
    """Return which features are points in a polygon, even if their cell's centre is not."""
    within = np.zeros(len(geometries), bool)
    if not polygons or not footprint.windows:
        return within
    cells, features = np.concatenate([footprint.points(w) for w in footprint.windows], axis=1)
    order = np.argsort(cells)
    order = order[~footprint.extended[features[order]]]
    (rows, columns), features = np.divmod(cells[order], grid.width), features[order]
    with gdal_errors("A training area cannot be read"):
        for wkb in polygons if len(features) else ():
            progress.check()
            polygon = ogr.CreateGeometryFromWkb(wkb).GetLinearGeometry()
            west, east, south, north = polygon.GetEnvelope()
            box = grid.window_of((west, south, east, north)) or Window(0, 0, 0, 0)
            band = slice(*np.searchsorted(rows, [box.row, box.row + box.height]))
            near = (columns[band] >= box.column) & (columns[band] < box.column + box.width)
            for feature in features[band][near].tolist():
                progress.check()
                point = ogr.CreateGeometryFromWkb(geometries[feature])
                within[feature] |= polygon.Intersects(point)
    return within
