"""Reading scattered cells, such as samples, without deriving bands for all the cells between."""

from __future__ import annotations

import numpy as np

from ..rasters.grid import Window
from ..rasters.stack import Cells, Stack
from .derivation import Block
from .stack import DerivedStack, recipe_of


class ScatteredCells:
    """Some cells of one window. Derived bands are computed only for those that are asked for."""

    def __init__(self, stack: Stack, columns: np.ndarray, rows: np.ndarray) -> None:
        box, self._stack = Window.around(columns, rows), stack
        self._rows, self._columns = rows - box.row, columns - box.column
        margin = recipe_of(stack).margin
        self._read: Block | Cells = (
            stack.read_block(box.padded(margin))
            if isinstance(stack, DerivedStack)
            else stack.read(box)
        )
        self.valid = self._read.valid[self._rows + margin, self._columns + margin]

    def values(self, chosen: np.ndarray) -> np.ndarray:
        """Return (cells, bands) for the cells that a mask or indices pick."""
        stack, block = self._stack, self._read
        rows, columns = self._rows[chosen], self._columns[chosen]
        if not len(rows):
            return np.empty((0, len(stack.bands)), stack.dtype)
        if not isinstance(block, Block) or not isinstance(stack, DerivedStack):
            return block.values[:, rows, columns].T
        side = 2 * stack.recipe.margin + 1
        if len(rows) * side**2 > block.valid.size:
            return stack.derive(block).values[:, rows, columns].T
        # The cells' neighbourhoods are laid one below another, in a strip as wide as they are.
        steps = np.arange(side)
        strip = block.taken(
            np.add.outer(rows, steps).reshape(-1, 1),
            np.repeat(np.add.outer(columns, steps), side, axis=0),
        )
        return stack.derive(strip).values[:, ::side, 0].T
