"""How one raster lies on a grid: on its very cells or not, over which part, and how finely."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..base.errors import InputError
from .grid import Grid, Window, first_crs
from .source import Source

FINER = 1.2  # cells along one cell of another grid
_SAME_CELL = 0.01  # of a cell: the rounding in world files and in differently written CRSs


def cell_offset(grid: Grid, source: Grid) -> tuple[int, int] | None:
    """Return the source's (column, row) at the grid's origin, if the two share their cells."""
    columns, rows = _lattice(grid.window, 3)
    source_columns, source_rows = grid.cells_in(source, columns, rows)
    shifts = np.array([source_columns - columns, source_rows - rows])
    offset = np.round(shifts[:, :1])
    if not np.all(np.abs(shifts - offset) < _SAME_CELL):
        return None
    return int(offset[0, 0]), int(offset[1, 0])


def fineness(grid: Grid, source: Grid) -> float:
    """Return how many source cells lie along one cell of the grid, at its centre."""
    columns, rows = grid.cells_in(
        source, grid.width / 2 + np.array([0, 1, 0]), grid.height / 2 + np.array([0, 0, 1])
    )
    across, down = columns[1:] - columns[0], rows[1:] - rows[0]
    area = abs(across[0] * down[1] - across[1] * down[0])
    return math.sqrt(area) if area > 0 else 1.0


def coverage(grid: Grid, source: Grid) -> Window | None:
    """Return the window of the grid whose cell centres the source covers."""
    columns, rows = grid.cells_in(source, *_lattice(grid.window, 9))
    if source.holds(columns, rows).all():
        return grid.window
    # Only the part near the grid is carried over: a whole globe has no outline in a UTM zone.
    near: Window | None = source.window
    if np.isfinite(columns).all():
        box = Window.around(np.floor(columns), np.floor(rows))
        near = source.window.intersection(box.padded(max(box.shape) // 20 + 1))
    if near is None:
        return None
    columns, rows = source.cells_in(grid, *_lattice(near, 21))
    if np.isnan(columns).all():
        return None
    left, right = (math.ceil(edge - 0.5) for edge in (np.nanmin(columns), np.nanmax(columns)))
    top, bottom = (math.ceil(edge - 0.5) for edge in (np.nanmin(rows), np.nanmax(rows)))
    return grid.window.intersection(Window(left, top, right - left, bottom - top))


def default_base(sources: Sequence[Source]) -> Source:
    """Return the source whose grid is used, given the source of each band.

    It is the first, unless most bands are finer. Then it has the finest grid that a quarter of the
    bands reach, so that one very fine raster does not multiply the cells.
    """
    first = sources[0].grid
    by_grid = {grid: fineness(first, grid) for grid in {source.grid for source in sources}}
    finenesses = [by_grid[source.grid] for source in sources]
    if sum(value > FINER for value in finenesses) <= len(sources) / 2:
        return sources[0]
    wanted = sorted(finenesses, reverse=True)[math.ceil(len(sources) / 4) - 1]
    return next(
        s for s, value in zip(sources, finenesses) if math.isclose(value, wanted, rel_tol=0.01)
    )


def common_grid(base: Source, sources: Sequence[Source]) -> Grid:
    """Return the base's grid over the extent that all share, with the first CRS that is set."""
    grid = replace(base.grid, crs=first_crs(source.grid for source in [base, *sources]))
    common = grid.window
    seen: dict[Grid, tuple[str, Window]] = {base.grid: (base.name, common)}
    for source in sources:
        if source.grid in seen:
            continue
        covered = coverage(grid, source.grid)
        shared = covered and common.intersection(covered)
        if not covered or not shared:
            apart = (n for n, own in seen.values() if not (covered and own.intersection(covered)))
            raise InputError(
                f"The rasters “{next(apart, base.name)}” and “{source.name}” do not overlap. "
                + _why_apart(grid, source.grid)
            )
        common, seen[source.grid] = shared, (source.name, covered)
    return grid.cropped(common)


def _why_apart(grid: Grid, source: Grid) -> str:
    surroundings = grid.cropped(grid.window.padded(2 * max(grid.window.shape)))
    if coverage(surroundings, source) is None:
        return "They lie far apart. Check that each has the right CRS."
    return (
        "They lie side by side. To be read as tiles of one mosaic, each place needs the same "
        "bands, of the same kind and cell size."
    )


def _lattice(window: Window, steps: int) -> tuple[np.ndarray, np.ndarray]:
    columns, rows = np.meshgrid(
        np.linspace(window.column, window.column + window.width, steps),
        np.linspace(window.row, window.row + window.height, steps),
    )
    return columns.ravel(), rows.ravel()
