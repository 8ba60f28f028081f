"""The image whose edges a smoothed map keeps."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

import numpy as np

from ...base.errors import AmbiguousInputError, InputError
from ...inputs.components import first_component
from ...rasters.bands import Kind
from ...rasters.class_map import ClassMap
from ...rasters.grid import Window
from ...rasters.settings import MOSAIC
from ...rasters.source import Raster
from ...rasters.stack import RasterLike, Stack, raster_list
from ...rasters.undeclared import NO_FILL

_SAMPLED_VALUES = 2**20
_VALUES_AT_ONCE = 2**22


class Guide:
    """The first principal component of some rasters, on the grid of a map."""

    def __init__(self, classes: ClassMap, rasters: Sequence[RasterLike]) -> None:
        self._stack = stack = _open(rasters, classes.stack.base.raster)
        origin = classes.grid.to_map(np.array(0), np.array(0))
        self._shift = [round(float(offset)) for offset in stack.grid.to_cells(*origin)]
        side = min(256, math.isqrt(_SAMPLED_VALUES // len(stack.bands)))
        with closing(stack):
            table = stack.overview(side)[1].table()
        if not len(table):
            raise InputError(f"The guide has no values on “{classes.name}”.")
        self._weights, self._offset = first_component(table)

    def read(self, window: Window) -> np.ndarray:
        """Return the guide in a window of the map. At nodata it is flat."""
        guide, shifted = np.zeros(window.shape, np.float32), window.shifted(*self._shift)
        rows = max(1, _VALUES_AT_ONCE // (len(self._weights) * window.width))
        for strip in shifted.tiles(window.width, rows):
            cells, total = self._stack.read(strip), np.full(strip.shape, self._offset)
            with np.errstate(all="ignore"):  # nodata cells may hold anything
                for plane, weight in zip(cells.values, self._weights):
                    total += weight * plane.astype(float)
                np.copyto(guide[strip.row - shifted.row :][:rows], total, where=cells.valid)
        return guide

    def close(self) -> None:
        self._stack.close()


def _open(rasters: Sequence[RasterLike], grid: Raster) -> Stack:
    """Open a guide without a question. Only its edges count, and any reading keeps those."""
    measured = [replace(raster, kind=Kind.CONTINUOUS) for raster in raster_list(rasters)]
    try:
        return Stack.open(measured, grid=grid)
    except AmbiguousInputError:
        return Stack.open([replace(it, fill=NO_FILL, tiling=MOSAIC) for it in measured], grid=grid)
