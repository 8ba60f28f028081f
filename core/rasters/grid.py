"""A grid of cells on the ground, and rectangular windows of it."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np
from osgeo import gdal, ogr, osr

from ..base.errors import InputError, require
from .access import gdal_errors


class Window(NamedTuple):
    column: int
    row: int
    width: int
    height: int

    @classmethod
    def around(cls, columns: np.ndarray, rows: np.ndarray) -> Window:
        """Return the smallest window that holds these cells."""
        left, top = int(columns.min()), int(rows.min())
        return cls(left, top, int(columns.max()) - left + 1, int(rows.max()) - top + 1)

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def slices(self) -> tuple[slice, slice]:
        """Return the rows and columns, to index an array with."""
        return slice(self.row, self.row + self.height), slice(self.column, self.column + self.width)

    def shape_within(self, side: int) -> tuple[int, int]:
        """Return the shape, shrunk so that neither side is longer than `side`."""
        step = max(1.0, max(self.shape) / side)
        return max(1, round(self.height / step)), max(1, round(self.width / step))

    def padded(self, margin: int) -> Window:
        """Return this window with `margin` more cells on every side."""
        column, row, width, height = self
        return Window(column - margin, row - margin, width + 2 * margin, height + 2 * margin)

    def shifted(self, columns: int, rows: int) -> Window:
        return self._replace(column=self.column + columns, row=self.row + rows)

    def intersection(self, other: Window) -> Window | None:
        left, top = max(self.column, other.column), max(self.row, other.row)
        right = min(self.column + self.width, other.column + other.width)
        bottom = min(self.row + self.height, other.row + other.height)
        return (
            Window(left, top, right - left, bottom - top) if right > left and bottom > top else None
        )

    def tiles(self, width: int, height: int) -> Iterator[Window]:
        """Yield the windows of this size that cover this one, row by row."""
        right, bottom = self.column + self.width, self.row + self.height
        for row in range(self.row, bottom, height):
            for column in range(self.column, right, width):
                yield Window(column, row, min(width, right - column), min(height, bottom - row))


@dataclass(frozen=True)
class Grid:
    """A raster's size and position.

    `transform` is a GDAL geotransform, and may be rotated. `crs` is WKT, or empty.
    """

    width: int
    height: int
    transform: tuple[float, ...]
    crs: str = ""

    def stored(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_stored(cls, entry: Mapping[str, Any], owner: str) -> Grid:
        """Return the grid of a part of a model, from a manifest that is not trusted."""
        sides, transform = (entry["width"], entry["height"]), tuple(map(float, entry["transform"]))
        fits = all(type(side) is int and 0 < side < 2**62 for side in sides)
        fits = fits and len(transform) == 6 and all(map(math.isfinite, transform))
        require(
            fits and transform[1] * transform[5] != transform[2] * transform[4], f"{owner} is bad"
        )
        # Only WKT, because GDAL would take other text for a file or an address.
        require(re.fullmatch(r"|[A-Z_]+\[.*\]", entry["crs"], re.DOTALL), f"{owner} has a bad CRS")
        if entry["crs"]:
            spatial_reference(entry["crs"])
        return cls(*sides, transform, entry["crs"])

    @property
    def window(self) -> Window:
        return Window(0, 0, self.width, self.height)

    @property
    def cell_size(self) -> tuple[float, float]:
        _, a, b, _, d, e = self.transform
        return math.hypot(a, d), math.hypot(b, e)

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """Return the extent as west, south, east, north."""
        x, y = self.to_map(
            np.array([0, 0, 1, 1]) * self.width, np.array([0, 1, 0, 1]) * self.height
        )
        return float(x.min()), float(y.min()), float(x.max()), float(y.max())

    def to_map(self, columns: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return x and y. Whole numbers are the corners of cells; add 0.5 for their centres."""
        x, a, b, y, d, e = self.transform
        return x + a * columns + b * rows, y + d * columns + e * rows

    def to_cells(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return fractional columns and rows; round down for the cell."""
        left, a, b, top, d, e = self.transform
        east, north, determinant = x - left, y - top, a * e - b * d
        return (e * east - b * north) / determinant, (a * north - d * east) / determinant

    def holds(self, columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return (columns >= 0) & (columns < self.width) & (rows >= 0) & (rows < self.height)

    def cropped(self, window: Window, shape: tuple[int, int] | None = None) -> Grid:
        """Return the grid of a window, with its own cells or as `shape` (rows, columns)."""
        height, width = shape or window.shape
        across, down = window.width / width, window.height / height
        left, a, b, top, d, e = self.transform
        left += a * window.column + b * window.row
        top += d * window.column + e * window.row
        return Grid(
            width, height, (left, a * across, b * down, top, d * across, e * down), self.crs
        )

    def window_of(self, bounds: tuple[float, float, float, float]) -> Window | None:
        """Return the cells that (west, south, east, north) touches."""
        west, south, east, north = bounds
        columns, rows = self.to_cells(
            np.array([west, west, east, east]), np.array([south, north, south, north])
        )
        # The margin keeps an extent copied from the cell edges from gaining a row by rounding.
        left, top = math.floor(columns.min() + 1e-3), math.floor(rows.min() + 1e-3)
        right, bottom = math.ceil(columns.max() - 1e-3), math.ceil(rows.max() - 1e-3)
        return self.window.intersection(Window(left, top, right - left, bottom - top))

    def window_for_extent(self, bounds: tuple[float, float, float, float] | None) -> Window:
        """Return the cells of a job's extent, or all if it has none. One outside is refused."""
        window = self.window_of(bounds) if bounds else self.window
        if window is None:
            raise InputError("The extent lies outside the rasters. Check its CRS.")
        return window

    def cells_in(
        self, other: Grid, columns: np.ndarray, rows: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return where positions on this grid lie on another; NaN where its CRS has no place."""
        return other.to_cells(*reproject(*self.to_map(columns, rows), self.crs, other.crs))

    @property
    def is_in_degrees(self) -> bool:
        return bool(self.crs and spatial_reference(self.crs).IsGeographic())

    @property
    def passes_the_date_line(self) -> bool:
        """Return whether the longitudes run past ±180°, as on a grid from 0° to 360°."""
        west, _, east, _ = self.bounds
        return max(-west, east) > 180 + self.cell_size[0] and self.is_in_degrees

    def wrapped(self, x: np.ndarray) -> np.ndarray:
        """Return x as this grid counts it: on a grid from 0° to 360°, -100° becomes 260°."""
        if not self.passes_the_date_line:
            return x
        west = self.bounds[0]
        return x - 360 * np.floor((x - west) / 360)

    def wrap(self, geometry: ogr.Geometry) -> None:
        """Move a geometry by 360° where `wrapped` would move its middle."""
        middle = np.mean(geometry.GetEnvelope()[:2])
        if turn := self.wrapped(middle) - middle:
            options = osr.CoordinateTransformationOptions()
            options.SetOperation(f"+proj=affine +xoff={round(turn)}")
            geometry.Transform(osr.CoordinateTransformation(None, None, options))

    def describe(self) -> str:
        across, down = self.cell_size
        crs, unit = "no CRS", ""
        if self.crs:
            reference = spatial_reference(self.crs)
            crs, length = crs_name(self.crs), reference.GetLinearUnitsName()
            unit = "°" if reference.IsGeographic() else " m" if length == "metre" else f" {length}"
        sides = (
            np.format_float_positional(s, 6, fractional=False, trim="-") for s in (across, down)
        )
        return f"{self.width:,} × {self.height:,} cells of {' × '.join(sides)}{unit} ({crs})"


def first_crs(grids: Iterable[Grid]) -> str:
    """Return the first CRS that is set, or an empty text."""
    return next((grid.crs for grid in grids if grid.crs), "")


def covering_grid(grids: Sequence[Grid]) -> Grid:
    """Return the first grid, extended to cover all of them."""
    steps = np.linspace(0, 1, 9)
    across, down = (axis.ravel() for axis in np.meshgrid(steps, steps))
    outlines = [one.cells_in(grids[0], across * one.width, down * one.height) for one in grids]
    columns, rows = np.concatenate(outlines, axis=1)
    left, top = round(np.nanmin(columns)), round(np.nanmin(rows))
    right, bottom = round(np.nanmax(columns)), round(np.nanmax(rows))
    return grids[0].cropped(Window(left, top, right - left, bottom - top))


def spatial_reference(crs: str) -> osr.SpatialReference:
    reference = osr.SpatialReference()
    with gdal_errors("The CRS cannot be read"):
        reference.SetFromUserInput(crs)
    reference.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    return reference


def crs_name(crs: str) -> str:
    """Return what to call a CRS in a sentence. GDAL and PROJ each have a word for no name."""
    name = spatial_reference(crs).GetName()
    return "a custom CRS" if name in ("unnamed", "unknown") else name


def needs_reprojection(source: str, target: str) -> bool:
    """Return whether two CRSs differ. If either is missing, coordinates stay as they are."""
    return bool(source and target) and source != target


def transformation(source: str, target: str) -> osr.CoordinateTransformation:
    start, end = spatial_reference(source), spatial_reference(target)
    with gdal_errors(f"There is no transformation from “{start.GetName()}” to “{end.GetName()}”"):
        return osr.CreateCoordinateTransformation(start, end)


def reproject(
    x: np.ndarray, y: np.ndarray, source: str, target: str
) -> tuple[np.ndarray, np.ndarray]:
    """Return the points in the target CRS, with NaN for those that have no place in it."""
    if not needs_reprojection(source, target):
        return x, y
    transform = transformation(source, target)
    points = np.column_stack([np.ravel(x), np.ravel(y)]).astype(float)
    moved = np.array(_transform_points(transform, points.tolist()))[:, :2]
    moved[~np.isfinite(moved).all(axis=1)] = np.nan
    return moved[:, 0].reshape(np.shape(x)), moved[:, 1].reshape(np.shape(y))


def _transform_points(
    transform: osr.CoordinateTransformation, points: list[list[float]]
) -> list[tuple[float, float, float]]:
    """Transform points. One out of bounds may raise, so the list is halved until it is alone."""
    gdal.PushErrorHandler("CPLQuietErrorHandler")
    try:
        return transform.TransformPoints(points)
    except RuntimeError:
        if len(points) == 1:
            return [(math.nan,) * 3]
        half = len(points) // 2
        halves = points[:half], points[half:]
        return [moved for part in halves for moved in _transform_points(transform, part)]
    finally:
        gdal.PopErrorHandler()
