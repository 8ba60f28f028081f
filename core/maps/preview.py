"""A small map of a whole scene, for reports and comparisons."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..base.progress import SILENT, Progress
from ..inputs.stack import Stack
from ..inputs.surroundings import Surroundings, cells_at, read_surroundings
from ..models.model import Model
from ..rasters.grid import Grid
from ..rasters.overview import overview
from ..rasters.thinning import nearest_cells
from ..rasters.windows import Cells, Places
from .evaluation import EncodedCells, Product, evaluate, evaluate_at
from .outputs import as_mapped, make_products
from .products import Labels

_READING_SECONDS = 2.0
_MOST_GROWTH = 4  # of a preview's side, by the neighbours of its cells
_LEAST_SIDE = 40  # which still gives a share to about one point


class Preview(NamedTuple):
    """A stack's cells, thinned evenly, and the grid that they then lie on."""

    grid: Grid
    cells: Cells
    is_thinned: bool
    stack: Stack | None = None
    surroundings: Sequence[Surroundings] = ()  # of its cells, for smoothing them exactly

    @classmethod
    def of(cls, stack: Stack, side: int, progress: Progress = SILENT, smooth: int = 0) -> Preview:
        """Read at most `side` cells along the longer side.

        Thinned cells can be smoothed only roughly, which will do for a picture. For a count, give
        the radius as `smooth`. Fewer cells may then be read, but with their neighbours.
        """
        grid, cells = overview(stack, side, _READING_SECONDS, progress.quiet())
        whole, side = stack.grid.window, max(cells.valid.shape)
        preview = cls(grid, cells, cells.valid.shape != whole.shape, stack)
        if not (smooth and preview.is_thinned):
            return preview
        if max(whole.shape) > _MOST_GROWTH * side:
            side = max(_MOST_GROWTH * side // (4 * smooth + 1), _LEAST_SIDE)
        grid = stack.grid.cropped(whole, whole.shape_within(side))
        return preview._replace(grid=grid).of_stack(stack, smooth, progress.part(1, 1))

    def of_stack(self, stack: Stack, smooth: int, progress: Progress = SILENT) -> Preview:
        """Return the same cells of a stack on the same grid, with the neighbours for smoothing."""
        shape = self.grid.window.shape
        rows, columns = np.meshgrid(
            *map(nearest_cells, stack.grid.window.shape, shape), indexing="ij"
        )
        images = list(read_surroundings(stack, columns.ravel(), rows.ravel(), 2 * smooth, progress))
        row = cells_at(images)
        cells = Cells(row.values.reshape(-1, *shape), row.valid.reshape(shape))
        return Preview(self.grid, cells, self.is_thinned, stack, images)

    def positions(self) -> np.ndarray:
        """Return the (x, y) of the valid cells' centres."""
        rows, columns = np.nonzero(self.cells.valid)
        return np.column_stack(self.grid.to_map(columns + 0.5, rows + 0.5))

    def predicted(self, model: Model, progress: Progress = SILENT) -> np.ndarray:
        """Return the model's main map as (bands, rows, columns), in the form of `Labels`."""
        model = self._suited(model)
        labels = Labels(as_mapped(model, model.predictor()), model.target)
        return self._evaluate([labels], model, progress)[0]

    def labels(self, model: Model, progress: Progress = SILENT) -> np.ndarray:
        """Return the model's main map with a row for each valid cell."""
        return Labels.as_rows(self.predicted(model, progress)[:, self.cells.valid])

    def products(
        self, model: Model, keys: Sequence[str], progress: Progress = SILENT
    ) -> list[np.ndarray]:
        """Return the model's maps with these keys, each as (bands, rows, columns)."""
        return self._evaluate(
            make_products(self._suited(model), None, keys, progress), model, progress
        )

    def _suited(self, model: Model) -> Model:
        return model if self.surroundings else with_thinned_smoothing(model, self.cells, self.stack)

    def _evaluate(
        self, products: Sequence[Product], model: Model, progress: Progress
    ) -> list[np.ndarray]:
        if not self.surroundings:
            cells = replace(self.cells, places=Places.of_grid(self.grid) if model.surface else None)
            return evaluate(products, EncodedCells(model.encoding, cells), progress)
        rows, columns = np.indices(self.cells.valid.shape).reshape(2, 1, -1) + 0.5
        places = Places(self.grid, columns, rows)
        results = evaluate_at(products, model.encoding, self.surroundings, places, progress)
        return [result.reshape(-1, *self.cells.valid.shape) for result in results]


def with_thinned_smoothing(model: Model, cells: Cells, stack: Stack | None) -> Model:
    """Return the model with its radius of smoothing shrunk to suit a thinned copy of a stack."""
    thinning = cells.valid.shape[1] / stack.grid.width if stack else 0
    return replace(model, smooth=round(model.smooth * thinning))
