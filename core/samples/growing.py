"""Growing a training area from one cell, over the neighbours that are similar."""

from __future__ import annotations

import numpy as np
from osgeo import gdal, ogr

from ..base.errors import InputError
from ..inputs.stack import Stack
from ..rasters.access import gdal_errors
from ..rasters.bands import Kind
from ..rasters.grid import Grid, Window
from ..rasters.overview import overview
from ..rasters.windows import Cells
from .footprint import memory_store

DEFAULT_TOLERANCE = 0.25
REACH = 40  # cells; a larger area would add samples, but little that is new
_OVERVIEW_SIDE = 128


def grow_region(stack: Stack, x: float, y: float, tolerance: float = DEFAULT_TOLERANCE) -> bytes:
    """Return the outline, as WKB, of the similar cells that are connected to the one at (x, y).

    Similar cells share its categories, and differ from it by at most `tolerance`: the root mean
    square over the continuous inputs, in standard deviations of the scene. Directions are ignored.
    """
    stack = Stack(stack.rasters)  # an outline should follow the image, and not its local means
    column, row = (np.floor(axis) for axis in stack.grid.to_cells(np.array(x), np.array(y)))
    around = Window(int(column) - REACH, int(row) - REACH, 2 * REACH + 1, 2 * REACH + 1)
    window = stack.grid.window.intersection(around)
    if window is None or not stack.grid.holds(column, row):
        raise InputError("This place lies outside the rasters.")
    seed = int(row) - window.row, int(column) - window.column
    cells = stack.read(window)
    if not cells.valid[seed]:
        raise InputError("This cell is nodata in at least one raster.")
    rows, columns = np.ogrid[: window.height, : window.width]
    near = np.hypot(rows - seed[0], columns - seed[1]) <= REACH
    alike = near & _alike(stack, cells, seed, tolerance)
    alike[seed] = True
    return _outline(alike, seed, stack.grid.cropped(window))


def _alike(stack: Stack, cells: Cells, seed: tuple[int, int], tolerance: float) -> np.ndarray:
    kinds = [band.kind for band in stack.bands]
    categories = cells.values[[kind is Kind.CATEGORICAL for kind in kinds]]
    alike = cells.valid & (categories == categories[:, seed[0], seed[1], None, None]).all(axis=0)
    continuous = [kind is Kind.CONTINUOUS for kind in kinds]
    scene = np.concatenate([overview(stack, _OVERVIEW_SIDE).cells.table(), cells.table()[:1]])
    spreads = scene[:, continuous].std(axis=0)
    varied = np.flatnonzero(continuous)[spreads > 0]
    if not len(varied):
        return alike
    values = np.where(cells.valid, cells.values[varied], 0) / spreads[spreads > 0, None, None]
    # The median of the nine cells there, so that the noise of one does not set the standard.
    nine = tuple(slice(max(index - 1, 0), index + 2) for index in seed)
    centre = np.median(values[(slice(None), *nine)][:, alike[nine]], axis=1)
    return alike & (((values - centre[:, None, None]) ** 2).mean(axis=0) <= tolerance**2)


def _outline(mask: np.ndarray, seed: tuple[int, int], grid: Grid) -> bytes:
    with gdal_errors("The region cannot be outlined"):
        raster = gdal.GetDriverByName("MEM").Create("", grid.width, grid.height)
        raster.SetGeoTransform(grid.transform)
        band = raster.GetRasterBand(1)
        band.WriteArray(mask.astype(np.uint8))
        store = memory_store()
        regions = store.CreateLayer("regions")
        gdal.Polygonize(band, band, regions, -1)
        centre = ogr.Geometry(ogr.wkbPoint)
        centre.AddPoint_2D(
            *map(float, grid.to_map(np.array(seed[1] + 0.5), np.array(seed[0] + 0.5)))
        )
        shapes = [region.GetGeometryRef().Clone() for region in regions]
        return bytes(next(shape for shape in shapes if shape.Intersects(centre)).ExportToWkb())
