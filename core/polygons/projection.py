"""Bringing rings into a grid's CRS, where edges may bend and longitudes repeat."""

from __future__ import annotations

import numpy as np

from ..rasters.grid import Grid, needs_reprojection, reproject
from .rings import Rings, runs

_SHORT_EDGE, _TOLERANCE = 8, 0.01  # in cells: an edge that is taken as straight, and a bend
_MOST_PIECES = 1_000  # of an edge
_TURN = 360


def projected(rings: Rings, crs: str, grid: Grid) -> Rings:
    """Return the rings in the grid's CRS, with NaN for points that have no place in it."""
    if not needs_reprojection(crs, grid.crs):
        return rings

    def moved(rings: Rings) -> Rings:
        x, y = rings.points
        return rings._replace(points=np.array(reproject(x, y, crs, grid.crs)))

    result = moved(rings)
    counts = _pieces(rings, result, crs, grid)
    if counts.max() > 1:
        result = moved(rings.divided(counts))
    return _across_the_date_line(result) if grid.is_in_degrees else result


def _pieces(rings: Rings, moved: Rings, crs: str, grid: Grid) -> np.ndarray:
    """Return the number of straight pieces that follow each edge's curve on the grid."""
    following, cells = rings.following, np.array(grid.to_cells(*moved.points))
    counts = np.ones(len(following), np.intp)
    long = np.flatnonzero(np.hypot(*(cells[:, following] - cells)) > _SHORT_EDGE)
    if len(long):
        x, y = (rings.points[:, long] + rings.points[:, following[long]]) / 2
        middles = np.array(grid.to_cells(*reproject(x, y, crs, grid.crs)))
        bends = np.hypot(*(middles - (cells[:, long] + cells[:, following[long]]) / 2))
        # A piece's bend falls with the square of its length.
        counts[long] = np.clip(np.ceil(np.sqrt(np.nan_to_num(bends) / _TOLERANCE)), 1, _MOST_PIECES)
    if grid.is_in_degrees:  # so that only the date line makes a step of over half a turn
        is_wide = np.abs(moved.points[0, following] - moved.points[0]) > _TURN / 2
        counts[is_wide] = np.maximum(counts[is_wide], 4)
    return counts


def _across_the_date_line(rings: Rings) -> Rings:
    """Return rings whose longitudes go on past ±180°, and do not jump back around the world."""
    x, y = rings.points
    jumps = np.nan_to_num(np.round((x[rings.following] - x) / _TURN))
    turns = np.cumsum(jumps) - jumps
    turns -= rings.by_point(turns[rings.starts])
    return rings._replace(points=np.array([x - _TURN * turns, y]))


def in_every_turn(rings: Rings, grid: Grid) -> Rings:
    """Return the rings moved by 360° to wherever they meet a grid in degrees.

    A ring that lies across the seam of a grid of the whole world comes twice, once at each end.
    """
    if not grid.is_in_degrees:
        return rings
    west, _, east, _ = grid.bounds
    low, high = (it.reduceat(rings.points[0], rings.starts) for it in (np.minimum, np.maximum))
    first, last = np.floor((west - high) / _TURN) + 1, np.ceil((east - low) / _TURN) - 1
    # Coordinates that lie farther off are not degrees, but have the wrong CRS.
    meets = (first <= last) & (first >= -1) & (last <= 1)
    ring, step = runs(np.where(meets, last - first + 1, 1).astype(np.intp))
    copies = rings.taken(ring)
    copies.points[0] += copies.by_point(_TURN * (np.where(meets, first, 0)[ring] + step))
    return copies
