"""Which cell of a grid lies under each pixel of a map, in any CRS and at any rotation."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from typing import Callable, NamedTuple

import numpy as np

from ..rasters.grid import Grid, Window

_MESH_PIXELS = 24  # between the points that are reprojected exactly
_FULL_RESOLUTION = 1.05  # cells a pixel, up to which every cell is read


class Placement(NamedTuple):
    window: Window
    shape: tuple[int, int]  # to read the window as
    lookup: np.ndarray  # for each pixel, a flat position in `shape`; one past the end off the grid

    def tiles(
        self, width: int, height: int, of_source: bool = False
    ) -> dict[Window, tuple[slice, slice]]:
        """Return parts of the window, cut on the files' blocks, with their places in `shape`.

        The size counts the cells that are read or, with `of_source`, those at full resolution.
        """
        column, row, columns, rows = self.window
        if not of_source:
            width, height = width * (columns // self.shape[1]), height * (rows // self.shape[0])
        across = _cuts(column, columns, self.shape[1], width)
        return {
            Window(left, top, right - left, bottom - top): (down, along)
            for top, bottom, down in _cuts(row, rows, self.shape[0], height)
            for left, right, along in across
        }

    def coarser(self, cells: int) -> Placement:
        """Return the same pixels on a shape of about this many cells at most."""
        rows, columns = self.shape
        step = math.sqrt(max(rows * columns / cells, 1))
        height, width = math.ceil(rows / step), math.ceil(columns / step)
        down, across = np.arange(rows) * height // rows, np.arange(columns) * width // columns
        positions = np.append(np.add.outer(down * width, across), height * width)
        return Placement(self.window, (height, width), positions.take(self.lookup))


@dataclass(frozen=True)
class Viewport:
    """Equal viewports see the same cells."""

    pixels: Grid  # in the map's CRS, which is left empty where that is the layer's too
    density: float  # its pixels to one of the painter's
    # From (x, y) in the map's CRS to the layer's, or to NaN. It is used only if they differ.
    to_layer: Callable[[float, float], tuple[float, float]] = field(compare=False)

    def part(self, window: Window, shape: tuple[int, int] | None = None) -> Viewport:
        return replace(self, pixels=self.pixels.cropped(window, shape))

    def place(self, grid: Grid) -> Placement | None:
        """Return where the pixels lie on a grid, or None if it is out of sight."""
        columns, rows = self._cells(grid)
        inside = grid.holds(columns, rows)
        if not inside.any():
            return None
        (left, right), (top, bottom) = (_span(axis, inside) for axis in (columns, rows))
        window = Window(left, top, right - left, bottom - top)
        longest = sum(inside.shape)
        height = min(_thinned(window.height, rows, inside), longest)
        width = min(_thinned(window.width, columns, inside), longest)
        for axis, start, end, count in ((columns, left, right, width), (rows, top, bottom, height)):
            axis -= start
            axis *= count / (end - start)
            np.floor(axis, out=axis)
        rows *= width
        rows += columns
        rows[~inside] = width * height
        return Placement(window, (height, width), rows.astype(np.intp))

    def _cells(self, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
        """Return the fractional column and row under each pixel's centre."""
        pixels = self.pixels
        if not pixels.crs:
            corner = np.array(
                grid.to_cells(*pixels.to_map(np.array([0, 1, 0]), np.array([0, 0, 1])))
            )
            y, x = (axis + 0.5 for axis in np.ogrid[: pixels.height, : pixels.width])
            columns, rows = ((a + (b - a) * x) + (c - a) * y for a, b, c in corner)
            return columns, rows
        y, x = np.mgrid[
            : pixels.height + _MESH_PIXELS : _MESH_PIXELS,
            : pixels.width + _MESH_PIXELS : _MESH_PIXELS,
        ]
        points = zip(*(axis.ravel().tolist() for axis in pixels.to_map(x, y)))
        moved = np.array([self.to_layer(*point) for point in points]).T.reshape(2, *x.shape)
        columns, rows = (
            _between(_between(mesh.T, pixels.width).T.copy(), pixels.height)
            for mesh in grid.to_cells(*moved)
        )
        return columns, rows


def _cuts(start: int, length: int, count: int, step: int) -> list[tuple[int, int, slice]]:
    """Cut `length` cells, read as `count`, at multiples of `step`: (first, end, their places)."""
    edges = [start, *range((start // step + 1) * step, start + length, step), start + length]
    places = [round((edge - start) * count / length) for edge in edges]
    parts = zip(edges, edges[1:], map(slice, places, places[1:]))
    return [part for part in parts if part[2].stop > part[2].start]


def _between(mesh: np.ndarray, pixels: int) -> np.ndarray:
    """Return the rows of the mesh, interpolated to a row a pixel."""
    before, share = np.divmod((np.arange(pixels) + 0.5) / _MESH_PIXELS, 1)
    result = np.diff(mesh, axis=0)[before.astype(np.intp)]
    result *= share[:, None]
    result += mesh[before.astype(np.intp)]
    return result


def _span(positions: np.ndarray, inside: np.ndarray) -> tuple[int, int]:
    seen = positions if inside.all() else positions[inside]
    return int(seen.min()), int(seen.max()) + 1


def _thinned(cells: int, positions: np.ndarray, inside: np.ndarray) -> int:
    """Return how many of these cells the pixels can tell apart, judged at one of them."""
    row, column = np.unravel_index(inside.argmax(), inside.shape)
    here = positions[row, column]
    beside = positions[row, column - 1 if column else min(1, inside.shape[1] - 1)]
    above = positions[row - 1 if row else min(1, inside.shape[0] - 1), column]
    step = math.hypot(beside - here, above - here)
    return math.ceil(cells / step) if step > _FULL_RESOLUTION else cells
