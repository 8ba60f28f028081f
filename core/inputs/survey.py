"""A fixed sample of a scene, to which derived bands are fitted."""

from __future__ import annotations

import math
from contextlib import closing
from functools import cached_property

import numpy as np

from ..base.errors import InputError
from ..rasters.alignment import common_grid
from ..rasters.grid import Grid, Window
from ..rasters.stack import Cells, Stack

_PATCHES = 5  # along each side of the scene
_PATCH_SIDE = 48
_MOST_VALUES = 2**21
_FEWEST_CELLS = 1_000
_SEARCH_SIDE = 512


def whole_extent(layers: Stack) -> tuple[Grid, Window]:
    """Return the grid that the stack would have without bounds, and the stack's window on it."""
    whole = common_grid(layers.base, layers.sources)
    column, row = whole.to_cells(*layers.grid.to_map(np.zeros(()), np.zeros(())))
    return whole, layers.grid.window.shifted(round(float(column)), round(float(row)))


class Survey:
    """Patches at full resolution, spread over the rasters whatever the stack's bounds.

    They are read when first needed. Their number is fixed, so a huge scene costs no more.
    """

    def __init__(self, layers: Stack) -> None:
        self.layers = layers

    @cached_property
    def patches(self) -> list[Cells]:
        whole, own = whole_extent(self.layers)
        scene = whole.window.shifted(-own.column, -own.row)
        side = min(_PATCH_SIDE, math.isqrt(_MOST_VALUES // len(self.layers.bands)) // _PATCHES)
        with closing(self.layers):
            patches = [
                self.layers.read(Window(scene.column + column, scene.row + row, width, height))
                for row, height in _spans(scene.height, side)
                for column, width in _spans(scene.width, side)
            ]
            is_whole = max(scene.shape) <= _PATCHES * side
            if not is_whole and sum(int(patch.valid.sum()) for patch in patches) < _FEWEST_CELLS:
                patches += self._patches_on_values(scene, side)
        patches = [patch for patch in patches if patch.valid.any()]
        if not patches:
            raise InputError("No cell has a value in every raster, outside the mask.")
        return patches

    @cached_property
    def table(self) -> np.ndarray:
        """Return the valid cells, as (cells, bands)."""
        return np.concatenate([patch.table() for patch in self.patches])

    def _patches_on_values(self, scene: Window, side: int) -> list[Cells]:
        """Return patches where a scene that is mostly nodata, such as a coast, has its values."""
        most = min(_SEARCH_SIDE, math.isqrt(8 * _MOST_VALUES // len(self.layers.bands)))
        shape = scene.shape_within(most)
        found = np.argwhere(self.layers.read(scene, shape).valid)
        picked = found[:: max(1, len(found) // _PATCHES**2)]
        corners = ((picked + 0.5) * scene.shape / shape).astype(int) - side // 2
        return [
            self.layers.read(Window(scene.column + column, scene.row + row, side, side))
            for row, column in corners.tolist()
        ]


def _spans(length: int, side: int) -> list[tuple[int, int]]:
    """Return the start and the length of each patch along one side."""
    if length <= _PATCHES * side:
        return [(0, length)]
    return [(round((n + 0.5) * length / _PATCHES - side / 2), side) for n in range(_PATCHES)]
