"""A small map of a whole scene, for reports and comparisons."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..base.progress import SILENT, Progress
from ..models.model import Model
from ..rasters.grid import Grid, Window
from ..rasters.sketch import sketch
from ..rasters.stack import Cells, Stack, map_windows
from ..rasters.thinning import nearest_cells
from .evaluation import EncodedCells, Product, evaluate
from .outputs import make_products
from .products import Labels
from .smoothing import smoothed

_READING_SECONDS = 2.0
_MOST_GROWTH = 4  # of a preview's side, by the neighbours of its cells
_LEAST_SIDE = 40  # which still gives a share to about one point


class Preview(NamedTuple):
    """A stack's cells, thinned evenly, and the grid that they then lie on."""

    grid: Grid
    cells: Cells
    is_thinned: bool
    stack: Stack | None = None
    neighbours: _Neighbours | None = None

    @classmethod
    def of(cls, stack: Stack, side: int, progress: Progress = SILENT, smooth: int = 0) -> Preview:
        """Read at most `side` cells along the longer side.

        Thinned cells can be smoothed only roughly, which will do for a picture. For a count, give
        the radius as `smooth`. Fewer cells may then be read, but with their neighbours.
        """
        cells, whole = sketch(stack, side, _READING_SECONDS, progress.quiet()), stack.grid.window
        neighbours = None
        if smooth and cells.valid.shape != whole.shape:
            neighbours = _Neighbours.read(stack, max(cells.valid.shape), 2 * smooth, progress)
            around = neighbours.cells
            cells = Cells(neighbours.centres(around.values), neighbours.centres(around.valid))
        shape = cells.valid.shape
        return cls(stack.grid.cropped(whole, shape), cells, shape != whole.shape, stack, neighbours)

    def positions(self) -> np.ndarray:
        """Return the (x, y) of the valid cells' centres."""
        rows, columns = np.nonzero(self.cells.valid)
        return np.column_stack(self.grid.to_map(columns + 0.5, rows + 0.5))

    def predicted(self, model: Model, progress: Progress = SILENT) -> np.ndarray:
        """Return the model's main map as (bands, rows, columns), in the form of `Labels`."""
        model = self._suited(model)
        labels = Labels(smoothed(model, model.predictor()), model.target)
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
        return model if self.neighbours else with_thinned_smoothing(model, self.cells, self.stack)

    def _evaluate(
        self, products: Sequence[Product], model: Model, progress: Progress
    ) -> list[np.ndarray]:
        around = self.neighbours
        cells = EncodedCells(model.encoding, around.cells if around else self.cells)
        results = evaluate(products, cells, progress)
        return list(map(around.centres, results)) if around else results


class _Neighbours(NamedTuple):
    """The rows and columns of a scene that lie within a margin of its thinned ones."""

    cells: Cells
    rows: np.ndarray  # of the thinned cells among them
    columns: np.ndarray

    @classmethod
    def read(cls, stack: Stack, side: int, margin: int, progress: Progress) -> _Neighbours:
        whole, steps = stack.grid.window, np.arange(-margin, margin + 1)
        if max(whole.shape) > _MOST_GROWTH * side:
            side = max(_MOST_GROWTH * side // len(steps), _LEAST_SIDE)
        picks = list(map(nearest_cells, whole.shape, whole.shape_within(side)))
        rows, columns = (
            np.unique(np.add.outer(own, steps).clip(0, count - 1))
            for own, count in zip(picks, whole.shape)
        )
        runs = np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1)
        strips = [Window(0, int(run[0]), whole.width, len(run)) for run in runs]

        def read(strip: Window) -> tuple[np.ndarray, np.ndarray]:
            cells = stack.read(strip)
            return cells.values[..., columns], cells.valid[:, columns]

        stream = map_windows(read, strips, progress.part(1, 1), stack.thread_bytes(strips[0]))
        with closing(stack), closing(stream):
            parts = dict(stream)
        joined = (np.concatenate(own, axis=-2) for own in zip(*(parts[it] for it in strips)))
        return cls(Cells(*joined), *map(np.searchsorted, (rows, columns), picks))

    def centres(self, planes: np.ndarray) -> np.ndarray:
        return planes[..., self.rows[:, None], self.columns]


def with_thinned_smoothing(model: Model, cells: Cells, stack: Stack | None) -> Model:
    """Return the model with its radius of smoothing shrunk to suit a thinned copy of a stack."""
    thinning = cells.valid.shape[1] / stack.grid.width if stack else 0
    return replace(model, smooth=round(model.smooth * thinning))
