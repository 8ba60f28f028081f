"""The small maps that stand for a diagram's nodes."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..base.progress import SILENT, Progress
from ..maps.evaluation import Chunk, EncodedCells, evaluate
from ..maps.nodes import HiddenNodes, NodeColours, OutputNodes, node_colours
from ..methods.predictor import Predictor
from ..models.model import Model
from ..rasters.geotiff import Layout
from ..rasters.styles import INPUT_RAMP, Stretch
from ..rasters.windows import Cells
from .diagram import Diagram, Place, Role


class Thumbnails:
    """The cells are encoded once, so that a snapshot costs one forward pass.

    Colours are fixed over the `predictors`. Without any, each snapshot gets a stretch of its own.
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
        rows = diagram.rows(Role.INPUT)
        (planes,) = evaluate([_Inputs(rows)], self._features)
        self._inputs = {
            Place(Role.INPUT, row): Stretch.equal_area(plane, INPUT_RAMP).rgba(plane)
            for row, plane in zip(rows, planes)
        }

    def at(self, predictor: Predictor) -> dict[Place, np.ndarray]:
        """Return RGBA bytes, (rows, columns, 4), for every node that the diagram shows."""
        hidden, outputs = self._diagram.rows(Role.HIDDEN), self._diagram.rows(Role.OUTPUT)
        inner, outer = evaluate(
            [HiddenNodes(predictor, hidden), OutputNodes(predictor, self._model.target, outputs)],
            self._features,
            self._progress,
        )
        colours = self.colours or self._colours_over([predictor])
        pictures = dict(self._inputs)
        for row, plane in zip(hidden, inner):
            pictures[Place(Role.HIDDEN, row)] = colours.hidden[row].rgba(plane)
        for row, plane in zip(outputs, outer):
            pictures[Place(Role.OUTPUT, row)] = colours.output.rgba(plane)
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
