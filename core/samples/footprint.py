"""Which cells features cover, worked out a window at a time."""

from __future__ import annotations

import struct
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from osgeo import gdal, ogr

from ..base.progress import SILENT, Progress
from ..rasters.access import gdal_errors
from ..rasters.grid import Grid, Window

_PLAIN_POINT = np.dtype([("header", "V5"), ("x", "<f8"), ("y", "<f8")])
POINT_HEADER = b"\x01\x01\x00\x00\x00"
_NO_POINTS = np.empty((2, 0), dtype=np.int64)
_SINGLE_PARTS = (ogr.wkbPoint, ogr.wkbLineString, ogr.wkbPolygon, ogr.wkbTriangle)


class Covered(NamedTuple):
    """Cells in row order, each with one feature that covers it."""

    columns: np.ndarray
    rows: np.ndarray
    features: np.ndarray
    contested: np.ndarray  # whether a feature of another class covers it too
    present: np.ndarray  # every feature that reaches the window
    parts: np.ndarray  # the part of that feature: see `Footprint.part_features`
    means: np.ndarray | None  # of the values of the features that cover it


class Shape(NamedTuple):
    """One line or polygon of a feature."""

    feature: int
    geometry: ogr.Geometry
    window: Window


class Footprint:
    """The cells that features cover.

    A polygon covers the cells whose centres it holds, or else the one that it lies in.
    """

    def __init__(
        self,
        geometries: Sequence[bytes],
        classes: np.ndarray,
        grid: Grid,
        window_size: tuple[int, int],
        progress: Progress = SILENT,
    ) -> None:
        """Locate the features on the grid. Those with a negative class are skipped."""
        self._classes, self._grid, self._size = classes, grid, window_size
        self.empty = np.zeros(len(geometries), dtype=bool)
        self.extended = np.zeros(len(geometries), dtype=bool)  # lines and polygons
        points, self.shapes = self._parse(geometries, progress)
        # Burnt in an order of their own, so that the features' order cannot matter.
        self.shapes.sort(key=lambda s: (classes[s.feature], s.window, s.geometry.ExportToWkb()))
        # A part is a feature's points, or one shape. The shapes' numbers follow the features'.
        owners = np.array([shape.feature for shape in self.shapes], dtype=np.intp)
        self.part_features = np.concatenate([np.arange(len(geometries)), owners])
        self._shapes_in: dict[Window, list[int]] = defaultdict(list)
        for index, shape in enumerate(self.shapes):
            for tile in self._tiles_touching(shape.window):
                self._shapes_in[tile].append(index)
        self._points_in = self._place(np.concatenate([points, self._slivers(progress)]))
        self.windows = sorted({*self._shapes_in, *self._points_in}, key=lambda w: (w.row, w.column))

    def points(self, window: Window) -> np.ndarray:
        """Return two rows: the cell number and the feature of each point in a window."""
        cells, parts = self._points_in.get(window, _NO_POINTS)
        return np.array([cells, self.part_features[parts]])

    def covered(self, window: Window, values: np.ndarray | None = None) -> Covered:
        """Return the covered cells of one of `windows`. `values` has a number for each feature."""
        cells, parts = self._points_in.get(window, _NO_POINTS)
        present = parts
        if window in self._shapes_in:
            own = len(self._classes) + np.array(self._shapes_in[window])
            burnt, top, bottom = self._burn(window)
            present = np.concatenate([present, own])
            classes = self._classes[self.part_features[own]]
            clash = classes[top] != classes[bottom]
            cells = np.concatenate([burnt, burnt[clash], cells])
            parts = np.concatenate([own[top], own[bottom[clash]], parts])
        order = np.argsort(cells, kind="stable")
        cells, parts = cells[order], parts[order]
        first, features = np.flatnonzero(np.diff(cells, prepend=-1)), self.part_features[parts]
        classes, means = self._classes[features], None
        contested = np.minimum.reduceat(classes, first) != np.maximum.reduceat(classes, first)
        if values is not None:
            means = np.add.reduceat(values[features], first) / np.diff(first, append=len(cells))
        rows, columns = np.divmod(cells[first], self._grid.width)
        present = self.part_features[present]
        return Covered(columns, rows, features[first], contested, present, parts[first], means)

    def _parse(
        self, geometries: Sequence[bytes], progress: Progress
    ) -> tuple[np.ndarray, list[Shape]]:
        """Return rows of (x, y, feature) for the points, and the shapes that touch the grid."""
        plain, points, shapes = [], [], []
        for feature in np.flatnonzero(self._classes >= 0).tolist():
            wkb = geometries[feature]
            if wkb[:5] == POINT_HEADER:
                plain.append(feature)  # there may be a million, so they are decoded together
                continue
            progress.check()
            with gdal_errors("A geometry cannot be read"):
                parts = list(_parts(ogr.CreateGeometryFromWkb(wkb))) if wkb else []
            self.empty[feature] = not parts
            for part in parts:
                self._grid.wrap(part)
                if part.GetDimension() == 0:
                    points.append((part.GetX(), part.GetY(), feature))
                    continue
                self.extended[feature] = True
                west, east, south, north = part.GetEnvelope()
                margin = self._grid.cell_size[0] / 100
                bounds = (west - margin, south - margin, east + margin, north + margin)
                window = self._grid.window_of(bounds) if np.isfinite(bounds).all() else None
                if window:
                    shapes.append(Shape(feature, part, window))
        decoded = np.frombuffer(b"".join(geometries[feature] for feature in plain), _PLAIN_POINT)
        self.empty[plain] = np.isnan(decoded["x"])
        together = np.column_stack([self._grid.wrapped(decoded["x"]), decoded["y"], plain])
        return np.concatenate([together, np.reshape(points, (-1, 3))]), shapes

    def _slivers(self, progress: Progress) -> np.ndarray:
        """Return a point, as (x, y, part), inside each shape that covers no cell centre."""
        covers = np.zeros(len(self.shapes), dtype=bool)
        for window, members in self._shapes_in.items():
            progress.check()
            if not covers[members].all():
                _, top, bottom = self._burn(window)
                covers[np.array(members)[np.concatenate([top, bottom])]] = True
        points = []
        for index in np.flatnonzero(~covers):
            shape = self.shapes[index]
            with gdal_errors("A geometry cannot be read"):
                inside = shape.geometry.MakeValid().PointOnSurface()
            points.append((inside.GetX(), inside.GetY(), len(self._classes) + index))
        return np.reshape(points, (-1, 3))

    def _place(self, points: np.ndarray) -> dict[Window, np.ndarray]:
        """Return, for each window, its points' cell numbers and parts."""
        points = points[np.isfinite(points).all(axis=1)]
        columns, rows = self._grid.to_cells(points[:, 0], points[:, 1])
        # A point on an edge belongs to the cell after it, also when rounding puts it just before.
        columns, rows = np.floor(columns + 1e-6), np.floor(rows + 1e-6)
        inside = self._grid.holds(columns, rows)
        found = np.array([columns, rows, points[:, 2]])[:, inside]
        columns, rows, parts = found.astype(np.int64)
        tiles = rows // self._size[1] * self._grid.width + columns // self._size[0]
        order = np.argsort(tiles, kind="stable")
        placed = {}
        for members in np.split(order, np.flatnonzero(np.diff(tiles[order])) + 1):
            if len(members):
                cell = Window(int(columns[members[0]]), int(rows[members[0]]), 1, 1)
                cells = rows[members] * self._grid.width + columns[members]
                placed[next(self._tiles_touching(cell))] = np.array([cells, parts[members]])
        return placed

    def _tiles_touching(self, window: Window) -> Iterator[Window]:
        width, height = self._size
        for row in range(window.row // height * height, window.row + window.height, height):
            for column in range(
                window.column // width * width, window.column + window.width, width
            ):
                right, bottom = self._grid.width - column, self._grid.height - row
                yield Window(column, row, min(width, right), min(height, bottom))

    def _burn(self, window: Window) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the covered cells' numbers, and the last and the first shape that covers each.

        Shapes are in order of class, so the two differ in class wherever any two classes overlap.
        """
        shapes = [self.shapes[index] for index in self._shapes_in[window]]
        planes = []
        with gdal_errors("The areas cannot be rasterised"):
            for order in (range(len(shapes)), reversed(range(len(shapes)))):
                store = memory_store()
                layer = store.CreateLayer("shapes")
                layer.CreateField(ogr.FieldDefn("number", ogr.OFTInteger))
                for index in order:
                    feature = ogr.Feature(layer.GetLayerDefn())
                    feature.SetField(0, index + 1)
                    feature.SetGeometry(shapes[index].geometry)
                    layer.CreateFeature(feature)
                canvas = gdal.GetDriverByName("MEM").Create("", *window[2:], 1, gdal.GDT_Int32)
                canvas.SetGeoTransform(self._grid.cropped(window).transform)
                gdal.RasterizeLayer(canvas, [1], layer, options=["ATTRIBUTE=number"])
                planes.append(canvas.ReadAsArray().ravel())
        burnt = np.flatnonzero(planes[0])
        rows, columns = np.divmod(burnt, window.width)
        cells = (rows + window.row) * self._grid.width + columns + window.column
        return cells, planes[0][burnt] - 1, planes[1][burnt] - 1


def memory_store() -> gdal.Dataset:
    """Return an empty store for vector layers, whose driver GDAL 3.11 renamed."""
    driver = "MEM" if int(gdal.VersionInfo()) >= 3_110_000 else "Memory"
    return gdal.GetDriverByName(driver).Create("", 0, 0, 0, 0)


def _parts(geometry: ogr.Geometry) -> Iterator[ogr.Geometry]:
    """Yield single points, lines and polygons, flat and without curves."""
    if geometry.IsEmpty():
        return
    geometry = geometry.GetLinearGeometry()
    geometry.FlattenTo2D()
    if geometry.GetGeometryType() in _SINGLE_PARTS:
        yield geometry
    else:
        for index in range(geometry.GetGeometryCount()):
            yield from _parts(geometry.GetGeometryRef(index))


def extents_of(geometries: Sequence[bytes]) -> np.ndarray:
    """Return rows of (west, east, south, north); NaN for an empty feature."""
    with gdal_errors("A geometry cannot be read"):
        return np.reshape([_extent(wkb) for wkb in geometries], (-1, 4))


def centres(geometries: Sequence[bytes]) -> np.ndarray:
    """Return rows of (x, y) for the middle of each feature's extent; NaN for an empty one."""
    return extents_of(geometries).reshape(-1, 2, 2).mean(axis=2)


def _extent(wkb: bytes) -> tuple[float, ...]:
    if wkb[:5] == POINT_HEADER:  # there may be a million, and GDAL takes far longer over each
        x, y = struct.unpack_from("<dd", wkb, len(POINT_HEADER))
        return x, x, y, y
    geometry = ogr.CreateGeometryFromWkb(wkb) if wkb else None
    return (np.nan,) * 4 if geometry is None or geometry.IsEmpty() else geometry.GetEnvelope()
