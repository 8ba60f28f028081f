"""The map of the input that decided each cell."""

from __future__ import annotations

import numpy as np

from ..base.progress import SILENT, Progress
from ..methods.predictor import winner
from ..models.decisions import given_classes
from ..models.model import Model
from ..rasters.geotiff import Layout
from ..rasters.stretches import Categories
from ..targets.colours import default_colour
from ..targets.legend import Legend, MapClass
from ..targets.target import Quantity
from .contributions import Contributions
from .evaluation import Chunk, EncodedCells


class DecidingInput:
    """The number, from 1, of the input that speaks most for a cell's class or largest fraction.

    For a quantity it is the input that moves the value most, up or down. A rejected cell is nodata.
    """

    def __init__(self, model: Model, scene: EncodedCells, progress: Progress = SILENT) -> None:
        self.predictor, self._is_quantity = model.predictor(), isinstance(model.target, Quantity)
        self._contributions = Contributions(
            model, self.predictor, 0, scene=scene, progress=progress
        )
        bands = enumerate(model.encoding.bands)
        self.legend = Legend(
            tuple(MapClass(at + 1, it.name, default_colour(at)) for at, it in bands)
        )
        self.colouring = Categories(self.legend)
        self.layout = Layout.of_classes(self.legend, ["Deciding input"])

    def compute(self, chunk: Chunk) -> np.ndarray:
        if self._is_quantity:
            return 1 + np.abs(self._contributions.compute(chunk)).argmax(axis=0)
        given = given_classes(self.predictor, chunk.features)
        is_rejected = given == self.predictor.class_count
        shares = self._contributions.of_features(chunk.features, np.where(is_rejected, 0, given))
        return np.where(is_rejected, self.layout.nodata, 1 + winner(shares).astype(int))
