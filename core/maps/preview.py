"""A small map of a whole scene, for reports and comparisons."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..base.progress import SILENT, Progress
from ..models.model import Model
from ..rasters.grid import Grid
from ..rasters.sketch import sketch
from ..rasters.stack import Cells, Stack
from ..targets.target import Classes
from .evaluation import EncodedCells, evaluate
from .outputs import make_products

_READING_SECONDS = 2.0


class Preview(NamedTuple):
    """A stack's cells, thinned evenly, and the grid that they then lie on."""

    grid: Grid
    cells: Cells
    is_thinned: bool

    @classmethod
    def of(cls, stack: Stack, side: int, progress: Progress = SILENT) -> Preview:
        """Read at most `side` cells along the longer side."""
        cells, whole = sketch(stack, side, _READING_SECONDS, progress.quiet()), stack.grid.window
        shape = cells.valid.shape
        return cls(stack.grid.cropped(whole, shape), cells, shape != whole.shape)

    def positions(self) -> np.ndarray:
        """Return the (x, y) of the valid cells' centres."""
        rows, columns = np.nonzero(self.cells.valid)
        return np.column_stack(self.grid.to_map(columns + 0.5, rows + 0.5))

    def predicted(self, model: Model, progress: Progress = SILENT) -> np.ndarray:
        """Return the model's main map as (bands, rows, columns). Thinned cells are not smoothed.

        Classes are positions in the legend, and its length where a cell has none. Other maps
        are NaN there.
        """
        products = make_products(model.deciding(0 if self.is_thinned else None), None, ["output"])
        (mapped,) = evaluate(products, EncodedCells(model.encoding, self.cells), progress)
        if not isinstance(model.target, Classes):
            return np.where(self.cells.valid, mapped, np.nan)
        positions = np.full(mapped.shape, len(model.legend))
        for position, code in enumerate(model.legend.codes):
            positions[mapped == code] = position
        return positions
