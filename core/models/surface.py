"""A kriged surface: what the place adds to a model's result, kept as a coarse grid."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..base.errors import require
from ..base.wording import length_in_words
from ..methods.kriging import Variogram
from ..methods.snapshot import Snapshot
from ..rasters.grid import Grid, needs_reprojection, spatial_reference
from ..rasters.windows import Places

GAIN, OFFSET, SPREAD, FADE = range(4)
_LATTICE = 16  # cells between those that are reprojected


@dataclass(frozen=True, eq=False)
class Surface:
    """An encoded result r becomes r × (1 + gain) + offset, and its interval grows by 1 + spread.

    All three are multiplied by the fade: 1 near the samples, and 0 beyond the variogram's range.
    Only the grid's columns and rows within that range are kept, so far sites cost no detail.
    """

    grid: Grid
    columns: np.ndarray
    rows: np.ndarray
    planes: np.ndarray  # (4, rows, columns)
    variogram: Variogram
    slope: float  # the weight that the model's own result keeps near the samples
    lags: np.ndarray  # the residuals' sample variogram, as rows of (distance, semivariance)

    def at(self, places: Places, planes: slice) -> np.ndarray:
        """Return some planes as (planes, rows, columns), interpolated between the nodes."""
        from scipy.ndimage import map_coordinates

        columns, rows = map(among_lines, _on_grid(places, self.grid), (self.columns, self.rows))
        if columns.shape[0] == rows.shape[1] == 1:
            return _between_nodes(self.planes[planes], columns[0], rows[:, 0])
        where = np.array(np.broadcast_arrays(rows, columns))
        return np.array([map_coordinates(it, where, order=1) for it in self.planes[planes]])

    def calibrated(self, shift: float = 0, widening: float = 1) -> Surface:
        """Return it with results shifted and intervals widened, as far as it has not faded."""
        planes = self.planes.copy()
        planes[OFFSET] += shift * planes[FADE]
        planes[SPREAD] += (widening - 1) * (planes[SPREAD] + planes[FADE])
        return replace(self, planes=planes)

    def describe_range(self) -> str:
        reach = self.variogram.range
        return length_in_words(reach) if self.grid.crs else f"{reach:.3g} map units"

    def stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        entry = {**self.grid.stored(), **self.variogram._asdict(), "slope": self.slope}
        return entry, {it: getattr(self, it) for it in ("columns", "rows", "planes", "lags")}

    @classmethod
    def from_stored(cls, entry: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Surface:
        stored = Snapshot(0, arrays)
        columns, rows = (stored.indices(it, None, below=2**62) for it in ("columns", "rows"))
        planes = stored.array("planes", 4, len(rows), len(columns))
        lags = stored.array("lags", None, 2)
        fits = all(len(it) > 1 and (np.diff(it) > 0).all() for it in (columns, rows))
        fits = fits and np.abs(planes).max() < 1e18 and planes[SPREAD].min() > -1
        grid, slope = Grid.from_stored(entry, "its surface"), float(entry["slope"])
        variogram = Variogram(*(float(entry[name]) for name in Variogram._fields))
        fits = fits and all(map(math.isfinite, (*variogram, slope))) and variogram.scale > 0
        require(fits and grid.transform[1] * grid.transform[5], "its surface is bad")
        return cls(grid, columns, rows, planes.astype(np.float32), variogram, slope, lags)


def among_lines(cells: np.ndarray, lines: np.ndarray) -> np.ndarray:
    """Return fractional columns or rows of the grid as positions among its kept lines."""
    return np.interp(np.nan_to_num(cells) - 0.5, lines, np.arange(len(lines)))


def _on_grid(places: Places, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """Return the places' columns and rows on an upright grid, as one line each if they can be."""
    own, columns, rows = places
    is_window = columns.shape[0] == rows.shape[1] == 1
    is_moved = needs_reprojection(own.crs, grid.crs)
    is_moved = is_moved and not spatial_reference(own.crs).IsSame(spatial_reference(grid.crs))
    if not is_moved and not (own.transform[2] or own.transform[4]):
        x, y = own.to_map(columns, 0 * columns)[0], own.to_map(0 * rows, rows)[1]
        x = np.where((grid.bounds[0] < x) & (x < grid.bounds[2]), x, grid.wrapped(x))
        return grid.to_cells(x, 0 * x)[0], grid.to_cells(0 * y, y)[1]
    if not is_window:
        return own.cells_in(grid, *np.broadcast_arrays(columns, rows))
    # Reprojecting is slow, and so is done on a lattice that is fixed to the whole grid.
    lines = [it.ravel() / _LATTICE for it in (columns, rows)]
    steps = [np.union1d(np.floor(it), np.floor(it) + 1) for it in lines]
    lattice = np.array(own.cells_in(grid, *np.meshgrid(*(_LATTICE * it for it in steps))))
    among = (np.searchsorted(known, np.floor(it)) + it % 1 for known, it in zip(steps, lines))
    across, down = _between_nodes(lattice, *among)
    return across, down


def _between_nodes(planes: np.ndarray, columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return planes (planes, rows, columns) interpolated to all pairs of these columns and rows."""
    # Rows that are not asked for are cut off first. Whole numbers keep the weights exact.
    top = int(np.clip(rows.min(), 0, planes.shape[1] - 2))
    planes, rows = planes[:, top : int(max(rows.max(), top)) + 2], rows - top
    for axis, where in ((2, columns), (1, rows[:, None])):
        where = np.clip(where, 0, planes.shape[axis] - 1)
        first = np.minimum(where.astype(np.intp), planes.shape[axis] - 2)
        rises = np.diff(planes, axis=axis).take(first.ravel(), axis)
        rises *= (where - first).astype(planes.dtype)
        rises += planes.take(first.ravel(), axis)
        planes = rises
    return planes
