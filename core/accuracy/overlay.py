"""What a map shows under reference features."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
from typing import NamedTuple

import numpy as np
from osgeo import ogr

from ..base.progress import SILENT, Progress
from ..rasters.access import gdal_errors
from ..rasters.class_map import ClassMap
from ..rasters.grid import Grid, Window
from ..rasters.stack import map_windows
from ..samples.footprint import Footprint

ON_NODATA, IN_TRAINING, CONTESTED = -1, -2, -3


class Overlay(NamedTuple):
    """Each feature has `counts` samples with one outcome, and may have other entries too."""

    features: np.ndarray
    outcomes: np.ndarray  # a position in the map's legend, or one of the three reasons above
    counts: np.ndarray
    extended: np.ndarray  # by feature: whether it is a line or a polygon
    empty: np.ndarray  # by feature
    reached: np.ndarray  # by feature: whether it touches the map

    def total(self, outcome: int) -> int:
        return int(self.counts[self.outcomes == outcome].sum())


def overlay(
    source: ClassMap,
    geometries: Sequence[bytes],
    classes: np.ndarray,
    training: Sequence[bytes] = (),
    progress: Progress = SILENT,
) -> Overlay:
    """Each point is a sample, and each cell of a line or polygon. Negative classes are skipped.

    Only the windows that hold samples are read.
    """
    grid, size = source.grid, source.stack.window_size(64)
    footprint = Footprint(geometries, classes, grid, size, progress)
    trained = Footprint(training, np.zeros(len(training), int), grid, size, progress)
    trained_windows = set(trained.windows)
    polygons = [training[index] for index in np.flatnonzero(trained.extended).tolist()]
    enclosed = _points_within(polygons, geometries, footprint, grid, progress)
    reached, span = np.zeros(len(classes), bool), len(source.legend) - CONTESTED

    def read(window: Window) -> tuple[np.ndarray, np.ndarray]:
        cells, features, contested = _samples_in(window, footprint, grid, reached)
        if not len(cells):
            return cells, cells
        rows, columns = np.divmod(cells, grid.width)
        box = Window.around(columns, rows)
        outcomes = source.positions(box)[rows - box.row, columns - box.column].astype(np.int64)
        blank = outcomes == len(source.legend)
        if window in trained_windows:
            taught = trained.covered(window)
            outcomes[np.isin(cells, taught.rows * grid.width + taught.columns)] = IN_TRAINING
        outcomes[enclosed[features]] = IN_TRAINING
        outcomes[contested], outcomes[blank] = CONTESTED, ON_NODATA
        return np.unique(features * span + outcomes - CONTESTED, return_counts=True)

    with closing(source), closing(map_windows(read, footprint.windows, progress)) as stream:
        parts = [np.empty((2, 0), np.int64), *(np.array(found) for _, found in stream)]
    keys, counts = np.concatenate(parts, axis=1)
    features, outcomes = np.divmod(keys, span)
    return Overlay(
        features, outcomes + CONTESTED, counts, footprint.extended, footprint.empty, reached
    )


def _samples_in(
    window: Window, footprint: Footprint, grid: Grid, reached: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Cell numbers, features, and whether areas of two classes claim the cell."""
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
    """By feature. A point may lie in a polygon though its cell's centre does not."""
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
