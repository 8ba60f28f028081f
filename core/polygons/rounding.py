"""Rounding the outlines of a map's patches, one polygon at a time.

A corner of a cell moves by a rule that depends only on its border, and stays where borders meet.
So two neighbours give their common border the same points. No point moves as far as half a cell,
and so no two borders can cross. GEOS can do this only with the whole map in memory.
"""

from __future__ import annotations

from contextlib import closing

import numpy as np

from ..base.progress import Progress
from ..rasters.class_map import ClassMap
from ..rasters.grid import Window
from ..rasters.windows import map_windows
from .rings import Rings

# Smoothing and sharpening in turn hardly shrinks a patch (Taubin 1995).
_STEPS = (0.25, -0.25, 0.25, -0.25, 0.25, -0.25)
_CORRECTIONS = 2
_FARTHEST = 0.4375  # of a cell
_PRECISION = 1024  # steps in a cell: sums of such numbers are exact, in any order
_WINDOW_SIZE = 2048, 256


class Junctions:
    """The corners of cells at which three borders meet, or a border meets nodata or the edge."""

    def __init__(self, source: ClassMap, progress: Progress) -> None:
        corners, blank = (
            Window(0, 0, source.grid.width + 1, source.grid.height + 1),
            len(source.legend),
        )
        self._bits = np.zeros((corners.height, corners.width // 8 + 1), np.uint8)

        def find(window: Window) -> np.ndarray:
            cells = source.positions(window.padded(1))[:-1, :-1]
            around = cells[:-1, :-1], cells[:-1, 1:], cells[1:, 1:], cells[1:, :-1]
            borders = sum(
                (one != other).view(np.uint8)
                for one, other in zip(around, (*around[1:], around[0]))
            )
            return np.packbits((borders > 2) | (np.maximum.reduce(around) == blank), axis=1)

        windows = list(corners.tiles(*_WINDOW_SIZE))
        with closing(source), closing(map_windows(find, windows, progress)) as stream:
            for (column, row, _, height), bits in stream:
                self._bits[row : row + height, column // 8 : column // 8 + bits.shape[1]] = bits

    def at(self, points: np.ndarray) -> np.ndarray:
        columns, rows = points.astype(np.intp)
        return (self._bits[rows, columns >> 3] >> (7 - columns % 8) & 1).astype(bool)


def in_unit_steps(rings: Rings) -> Rings:
    """Return rings along the lines of a grid, with a point at every corner of a cell."""
    moves = rings.points[:, rings.following] - rings.points
    return rings.divided(np.abs(moves).sum(axis=0).astype(np.intp))


def rounded(rings: Rings, junctions: Junctions) -> Rings:
    """Return rings from `in_unit_steps` with rounded corners, and nearly the same areas."""
    corners, is_free, following = rings.points, ~junctions.at(rings.points), rings.following
    preceding, points, borders = np.argsort(following), corners, _borders(rings, ~is_free)

    def allowed(points: np.ndarray) -> np.ndarray:
        moves = np.clip(points - corners, -_FARTHEST, _FARTHEST)
        return corners + np.round(moves * _PRECISION) / _PRECISION

    for step in _STEPS:
        points = points + step * is_free * (
            points[:, preceding] + points[:, following] - 2 * points
        )
    points = allowed(points)
    # Each border gives back the area that it took, or classes of small patches would lose much.
    for _ in range(_CORRECTIONS):
        one, other = points[:, following] - corners, corners[:, following] - points
        taken = np.bincount(borders, one[0] * other[1] - one[1] * other[0])
        across, down = is_free * (points[:, following] - points[:, preceding])
        lengths = np.bincount(borders, across**2 + down**2)
        points = allowed(points - (taken / np.maximum(lengths, 1e-9))[borders] * [down, -across])
    return rings._replace(points=points)


def _borders(rings: Rings, is_junction: np.ndarray) -> np.ndarray:
    """Number the stretches from one junction to the next. A ring without any is one stretch."""
    begins = is_junction.copy()
    begins[rings.starts] = True
    numbers = np.cumsum(begins)
    # Unless a ring starts at a junction, its first stretch goes on from its last.
    joined, starts = np.arange(numbers[-1] + 1), rings.starts
    joined[numbers[starts]] = numbers[
        np.where(is_junction[starts], starts, starts + rings.sizes - 1)
    ]
    return joined[numbers]


def without_straight_points(rings: Rings) -> Rings:
    """Return the rings without the points that lie on a row's or a column's line between others."""
    following = rings.following
    is_level = rings.points == rings.points[:, following]
    is_straight = np.empty(len(following), bool)
    is_straight[following] = (is_level & is_level[:, following]).any(axis=0)
    return rings.subset(~is_straight)
