"""Reading scattered cells with their neighbours, without deriving the cells between them."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..base.progress import SILENT, Progress
from ..rasters.grid import Window
from ..rasters.windows import Cells, Places, map_windows
from .derivation import lines_within
from .filters import box_sum
from .stack import Stack

_BLOCK = 256  # cells a side of one read
_BATCH_VALUES = 2_000_000


class Surroundings(NamedTuple):
    """An image that holds the square of cells around each of some points."""

    cells: Cells
    points: np.ndarray  # their positions among all that were asked for
    rows: np.ndarray  # their places in the image
    columns: np.ndarray

    @classmethod
    def of_table(cls, table: np.ndarray) -> Surroundings:
        """Return the rows of a table (samples, bands) as points without neighbours."""
        points = np.arange(len(table))
        return cls(Cells.of_table(table), points, np.zeros_like(points), points)

    def at_points(self, planes: np.ndarray) -> np.ndarray:
        """Return (…, points) from (…, rows, columns) of this image."""
        return planes[..., self.rows, self.columns]

    def placed(self, places: Places) -> Cells:
        """Return the cells, of which the points have their places from one row of all points."""
        planes = np.full((2, *self.cells.valid.shape), np.nan)
        planes[:, self.rows, self.columns] = np.vstack(places[1:])[:, self.points]
        return replace(self.cells, places=Places(places.grid, *planes))

    def narrowed(self, margin: int) -> Surroundings:
        """Return a small image, in which only cells within `margin` of these points are valid."""
        across = math.isqrt(len(self.points))
        picks, rows, columns = _compact(self.rows, self.columns, margin, across)
        valid = self.cells.valid[picks]
        marks = np.zeros(np.add(valid.shape, 2 * margin), np.uint16)
        marks[rows + margin, columns + margin] = 1
        cells = Cells(
            self.cells.values[:, picks[0], picks[1]], valid & (box_sum(marks, margin) > 0)
        )
        return Surroundings(cells, self.points, rows, columns)


class ScatteredCells:
    """Some cells of one window. Derived bands are computed only for those that are asked for."""

    def __init__(
        self, stack: Stack, columns: np.ndarray, rows: np.ndarray, margin: int = 0
    ) -> None:
        self._stack, self._reach = stack, margin + stack.recipe.margin
        box = Window.around(columns, rows).padded(self._reach)
        self._block = stack.read_block(box)
        self._rows, self._columns = rows - box.row, columns - box.column
        self.valid = self._block.valid[self._rows, self._columns]

    def surroundings(self, chosen: np.ndarray) -> Surroundings:
        """Return every band within the margin of the cells at these positions."""
        # In a strip that is one square wide, the recipe's own margin gives no needless results.
        picks, rows, columns = _compact(self._rows[chosen], self._columns[chosen], self._reach, 1)
        cells, trimmed = self._stack.derive(self._block.taken(*picks)), self._stack.recipe.margin
        return Surroundings(cells, chosen, rows - trimmed, columns - trimmed)

    def values(self, chosen: np.ndarray) -> np.ndarray:
        """Return (cells, bands) for the cells at these positions."""
        if not len(chosen):
            return np.empty((0, len(self._stack.bands)), self._stack.dtype)
        found = self.surroundings(chosen)
        return found.at_points(found.cells.values).T


def read_surroundings(
    stack: Stack, columns: np.ndarray, rows: np.ndarray, margin: int, progress: Progress = SILENT
) -> Iterator[Surroundings]:
    """Yield the cells within `margin` of each point, in a few images.

    Scattered points then cost one evaluation of a small image, and not one each.
    """
    squares = rows // _BLOCK * (columns.max() // _BLOCK + 1) + columns // _BLOCK
    order = np.argsort(squares, kind="stable")
    blocks = {
        Window.around(columns[points], rows[points]): points
        for points in np.split(order, np.flatnonzero(np.diff(squares[order])) + 1)
    }

    def read(block: Window) -> Surroundings:
        points = blocks[block]
        cells = ScatteredCells(stack, columns[points], rows[points], margin)
        return cells.surroundings(np.arange(len(points)))._replace(points=points).narrowed(margin)

    batch: list[Surroundings] = []
    height = width = 0
    stream = map_windows(read, stack.in_reading_order(blocks), progress)
    with closing(stack), closing(stream):
        for _, part in stream:
            down, across = part.cells.valid.shape
            if batch and max(height, down) * (width + across) * len(stack.bands) > _BATCH_VALUES:
                yield _side_by_side(batch)
                batch, height, width = [], 0, 0
            batch.append(part)
            height, width = max(height, down), width + across
    if batch:
        yield _side_by_side(batch)


def cells_at(images: Sequence[Surroundings]) -> Cells:
    """Return the points' own cells as one row, in the order in which they were asked for."""
    order = np.argsort(np.concatenate([it.points for it in images]))
    values = np.concatenate([it.at_points(it.cells.values) for it in images], axis=1)
    valid = np.concatenate([it.at_points(it.cells.valid) for it in images])
    return Cells(values[:, None, order], valid[None, order])


def _compact(
    rows: np.ndarray, columns: np.ndarray, margin: int, across: int
) -> tuple[tuple[np.ndarray, np.ndarray], np.ndarray, np.ndarray]:
    """Return the indices of a small image that holds each point's square, and the points in it.

    Points that lie close keep their rows and columns. Otherwise the squares are laid out one by
    one, `across` of them in a row.
    """
    side, steps = 2 * margin + 1, np.arange(-margin, margin + 1)
    kept_rows, own_rows = lines_within(rows, margin)
    kept_columns, own_columns = lines_within(columns, margin)
    if len(kept_rows) * len(kept_columns) < len(rows) * side**2:
        return (kept_rows[:, None], kept_columns[None]), own_rows, own_columns
    layout = np.resize(np.arange(len(rows)), (math.ceil(len(rows) / across), across))
    picked_rows = (rows[layout][:, None] + steps[:, None]).reshape(-1, across)
    picked_columns = (columns[layout][..., None] + steps).reshape(len(layout), -1).repeat(side, 0)
    own_rows, own_columns = np.multiply(np.divmod(np.arange(len(rows)), across), side) + margin
    picks = picked_rows.repeat(side if across > 1 else 1, axis=1), picked_columns
    return picks, own_rows, own_columns


def _side_by_side(images: Sequence[Surroundings]) -> Surroundings:
    heights, widths = np.array([image.cells.valid.shape for image in images]).T
    first, shape, lefts = images[0].cells.values, (heights.max(), widths.sum()), widths.cumsum()
    lefts -= widths
    joined = Cells(np.zeros((len(first), *shape), first.dtype), np.zeros(shape, bool))
    for image, height, width, left in zip(images, heights, widths, lefts):
        joined.values[:, :height, left : left + width] = image.cells.values
        joined.valid[:height, left : left + width] = image.cells.valid
    places = [(it.points, it.rows, it.columns + left) for it, left in zip(images, lefts)]
    return Surroundings(joined, *np.hstack(places))
