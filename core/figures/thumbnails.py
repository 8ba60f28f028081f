"""The small maps of the network figure: one for each node, and the model's main map."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from ..base.rows import thinned
from ..inputs.components import standardised_components
from ..inputs.stack import Stack
from ..maps.evaluation import Chunk, EncodedCells, evaluate
from ..maps.nodes import HiddenNodes, NodeColours, OutputNodes, node_colours
from ..maps.outputs import ProductMaker
from ..maps.preview import with_thinned_smoothing
from ..methods.predictor import Predictor
from ..models.model import Model
from ..rasters.geotiff import Layout
from ..rasters.grid import Grid
from ..rasters.overview import overview
from ..rasters.styles import INPUT_RAMP, Stretch
from ..rasters.windows import Cells
from .diagram import Diagram, NodeRole, Place

_PLOT_SIDE, _MOST_PLOTTED, _DOT_RADIUS = 120, 3_000, 0.03


class Thumbnails:
    """A small map for each node of a diagram, at any snapshot.

    The cells are encoded once, so that a snapshot costs one forward pass. Colours are fixed over
    the `predictors`. Without any, each snapshot gets a stretch of its own.
    """

    def __init__(
        self,
        model: Model,
        diagram: Diagram,
        cells: Cells,
        predictors: Sequence[Predictor] = (),
        progress: Progress = SILENT,
    ) -> None:
        self._model, self._diagram, self._progress = model, diagram, progress
        self._features = EncodedCells(model.encoding, cells, keep=True)
        self.colours = self._colours_over(predictors) if predictors else None
        rows = diagram.rows(NodeRole.INPUT)
        (planes,) = evaluate([_Inputs(rows)], self._features)
        self._inputs = {
            Place(NodeRole.INPUT, row): Stretch.equal_area(plane, INPUT_RAMP).rgba(plane)
            for row, plane in zip(rows, planes)
        }

    def at(self, predictor: Predictor) -> dict[Place, np.ndarray]:
        """Return RGBA bytes, (rows, columns, 4), for every node that the diagram shows."""
        hidden, outputs = self._diagram.rows(NodeRole.HIDDEN), self._diagram.rows(NodeRole.OUTPUT)
        inner, outer = evaluate(
            [HiddenNodes(predictor, hidden), OutputNodes(predictor, self._model.target, outputs)],
            self._features,
            self._progress,
        )
        colours = self.colours or self._colours_over([predictor])
        pictures = dict(self._inputs)
        for row, plane in zip(hidden, inner):
            pictures[Place(NodeRole.HIDDEN, row)] = colours.hidden[row].rgba(plane)
        for row, plane in zip(outputs, outer):
            pictures[Place(NodeRole.OUTPUT, row)] = colours.output.rgba(plane)
        return pictures

    def _colours_over(self, predictors: Sequence[Predictor]) -> NodeColours:
        return node_colours(predictors, self._features, self._progress, self._model.target)


class _Inputs:
    """Some of the features, as the model sees them."""

    def __init__(self, rows: list[int]) -> None:
        self.predictor, self._rows = Predictor(), rows
        self.layout = Layout.of_values([str(row) for row in rows])

    def compute(self, chunk: Chunk) -> np.ndarray:
        return chunk.features[self._rows]


class MainMap:
    """The classes, the quantity, or the classes' colours mixed by their fractions."""

    def __init__(self, model: Model, cells: Cells, stack: Stack | None) -> None:
        self._maker = ProductMaker(with_thinned_smoothing(model, cells, stack))
        self._cells = EncodedCells(model.encoding, cells)

    def rgba(self, predictor: Predictor, progress: Progress = SILENT) -> np.ndarray:
        """Return bytes, (rows, columns, 4)."""
        (product,), target = self._maker.products(["output"], predictor), self._maker.model.target
        (planes,) = evaluate([product], self._cells, progress)
        if target.main_product != "probabilities":
            return product.colouring.rgba(planes[0])
        mixed = np.tensordot(np.nan_to_num(planes), self._maker.model.legend.rgb, (0, 0))
        return np.dstack([mixed, 255 * self._cells.valid]).round().clip(0, 255).astype(np.uint8)


def drawn_cells(
    model: Model, stack: Stack | None, side: int, seconds: float, progress: Progress
) -> tuple[Cells, float]:
    """Return the scene with north up, or else a plot of the samples, and its width over height."""
    if stack is None:
        return _sample_plot(model), 1.0
    cells = overview(stack, side, seconds, progress, 4 * len(model.encoding.feature_names)).cells
    if not cells.valid.any():
        raise InputError(
            "None of the cells that would be drawn has a value in every raster, outside the mask. "
            "Choose an extent that holds data."
        )
    grid = stack.grid
    cells = Cells(north_up(cells.values, grid), north_up(cells.valid, grid))
    across, down = grid.cell_size
    return cells, grid.width * across / (grid.height * down)


def north_up(planes: np.ndarray, grid: Grid) -> np.ndarray:
    """Return planes (..., rows, columns), flipped if the grid is stored from the south up."""
    return planes[..., ::-1, :] if grid.transform[5] > 0 else planes


def _sample_plot(model: Model) -> Cells:
    """Return the samples as dots in the plane of their first two principal components."""
    from scipy.spatial import cKDTree

    if model.samples is None:
        raise InputError("This model keeps no training samples, so drawing it needs rasters.")
    values = thinned(model.samples.values, _MOST_PLOTTED)
    features = model.encoding.encode_rows(values)
    centre, weights, _ = standardised_components(features)
    scores = (features - centre) @ weights[:2].T
    points = np.pad(scores, ((0, 0), (0, 2 - scores.shape[1])))
    low, high = np.percentile(points, [0.5, 99.5], axis=0)
    points = 0.05 + 0.9 * (points - low) / np.maximum(high - low, 1e-12)
    rows, columns = np.indices((_PLOT_SIDE, _PLOT_SIDE)) / _PLOT_SIDE
    distances, nearest = cKDTree(points).query(np.dstack([columns, 1 - rows]))
    return Cells(np.ascontiguousarray(values.T[:, nearest]), distances < _DOT_RADIUS)
