"""The network figure for a narrow panel, at any snapshot."""

from __future__ import annotations

import numpy as np

from ..methods.predictor import Predictor
from ..models.model import Model
from ..rasters.sketch import resized
from ..rasters.stack import Cells
from .arrangement import Arrangement
from .diagram import Diagram
from .sheet import Sheet, Tile
from .thumbnails import Thumbnails

_POOLED_SNAPSHOTS = 12


class NodeSheets:
    """Nodes, layout and colours are settled once, so that a snapshot costs one forward pass."""

    def __init__(
        self,
        model: Model,
        cells: Cells | None,
        width: int,
        line: int,
        most: int,
        output: int | None = None,
    ) -> None:
        """Without `cells` the maps are blank. With `output`, no other output node is shown."""
        if cells is None:
            cells = Cells(np.zeros((len(model.encoding.inputs), 2, 3)), np.zeros((2, 3), bool))
        predictors = model.spread_predictors(_POOLED_SNAPSHOTS)
        diagram = Diagram.of(model, predictors, most, outputs=None if output is None else [output])
        rows, columns = cells.valid.shape
        self._layout = Arrangement.in_columns(diagram, width, columns / rows, line)
        small = resized(cells, self._layout.map_shape)
        self._thumbnails = Thumbnails(model, diagram, small, predictors)

    def at(self, predictor: Predictor) -> Sheet:
        layout, diagram = self._layout, self._layout.diagram
        pictures = self._thumbnails.at(predictor)
        return Sheet(
            layout.height,
            [
                Tile(diagram.names[place], pictures[place], box, layout.labels[place], place)
                for place, box in layout.maps.items()
            ],
            [(tier.caption, box) for tier, box in zip(diagram.tiers, layout.titles)],
            [(link, layout.route(link)) for link in diagram.links(predictor)],
        )
