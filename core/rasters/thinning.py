"""Which cells a thinned read picks, and cutting such a read into pieces."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from .grid import Window


class Piece(NamedTuple):
    """A rectangle of a thinned read."""

    places: tuple[slice, slice]  # its rows and columns in the result
    rows: np.ndarray  # the cells that it picks
    columns: np.ndarray
    window: Window  # the part of the whole window that it stands for

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.columns)

    @property
    def box(self) -> Window:
        """Return the smallest window that holds the picked cells."""
        return Window.around(self.columns, self.rows)


def nearest_cells(count: int, wanted: int) -> np.ndarray:
    """Return, for each of `wanted` equal steps along `count` cells, the cell under its middle."""
    return ((np.arange(wanted) + 0.5) * count / wanted).astype(np.intp)


def pieces_by_block(
    window: Window, shape: Sequence[int], block: Sequence[int], blocks_a_side: int = 1
) -> list[Piece]:
    """Cut a window that is thinned to `shape` between blocks of this (width, height).

    A piece has picked cells in at most `blocks_a_side` blocks each way.
    """
    picks = _picks(window, shape)
    sides = []
    for cells, side in zip(picks, block[::-1]):
        firsts = np.unique(cells // side, return_index=True)[1][::blocks_a_side].tolist()
        sides.append(list(map(slice, firsts, [*firsts[1:], len(cells)])))
    return [_piece(window, picks, places) for places in product(*sides)]


def piece_inside(window: Window, shape: Sequence[int], covered: Window) -> Piece | None:
    """Return the part of a thinned window whose picked cells are covered."""
    picks = _picks(window, shape)
    rows, columns = (
        slice(*np.searchsorted(cells, [span.start, span.stop]).tolist())
        for cells, span in zip(picks, covered.slices)
    )
    piece = _piece(window, picks, (rows, columns))
    inside = all(piece.shape) and piece.window.intersection(covered)
    return piece._replace(window=inside) if inside else None


def _picks(window: Window, shape: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    rows, columns = map(nearest_cells, window.shape, shape)
    return window.row + rows, window.column + columns


def _piece(window: Window, picks: Sequence[np.ndarray], places: Sequence[slice]) -> Piece:
    def span(length: int, count: int, part: slice) -> tuple[int, int]:
        start = round(part.start * length / count)
        return start, max(1, round(part.stop * length / count) - start)

    (top, height), (left, width) = map(span, window.shape, map(len, picks), places)
    part = Window(window.column + left, window.row + top, width, height)
    return Piece((places[0], places[1]), picks[0][places[0]], picks[1][places[1]], part)
