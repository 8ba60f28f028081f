"""Everything that a model makes of one cell."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..base.defaults import ROUNDS_FOR_A_CELL
from ..base.progress import SILENT, Progress
from ..methods.predictor import Predictor
from ..models.model import Model
from ..rasters.grid import Window, reproject
from ..rasters.stack import Stack
from .contributions import Contributions
from .evaluation import EncodedCells

_MOST_CLASSIFICATIONS = 4_096  # with many inputs, fewer rounds keep the answer prompt


class Cell(NamedTuple):
    centre: tuple[float, float]  # in the stack's CRS
    values: np.ndarray  # of each input, as the rasters hold them


class Reading(NamedTuple):
    cell: Cell
    features: np.ndarray
    hidden: np.ndarray
    outputs: np.ndarray
    probabilities: np.ndarray
    winner: int  # the number of classes, if the cell is rejected
    explained: int  # the class that `contributions` are for
    contributions: np.ndarray  # of each input


def cell_at(stack: Stack, x: float, y: float, crs: str) -> Cell | None:
    """None off the rasters, and on nodata."""
    grid = stack.grid
    columns, rows = grid.to_cells(*reproject(np.array(x), np.array(y), crs, grid.crs))
    if not grid.holds(columns, rows):
        return None
    column, row = math.floor(columns), math.floor(rows)
    cells = stack.read(Window(column, row, 1, 1))
    east, north = grid.to_map(np.array(column + 0.5), np.array(row + 0.5))
    return Cell((float(east), float(north)), cells.table()[0]) if cells.valid.all() else None


def read_cell(
    model: Model,
    predictor: Predictor,
    cell: Cell,
    explained: int | None = None,
    scene: EncodedCells | None = None,
    progress: Progress = SILENT,
) -> Reading:
    """The cell's own class is explained, unless another is. `scene` is for `Contributions`."""
    features = model.encoding.encode(cell.values[:, None])
    hidden, outputs = predictor.nodes(features)
    scores = predictor.scores(features)
    probabilities, winner = predictor.probabilities(scores)[:, 0], int(predictor.decide(scores)[0])
    if explained is None:
        explained = winner if winner < len(probabilities) else int(probabilities.argmax())
    rounds = min(ROUNDS_FOR_A_CELL, max(4, _MOST_CLASSIFICATIONS // len(cell.values)))
    shares = Contributions(model, predictor, explained, rounds, scene, progress).at(cell.values)
    return Reading(
        cell, features[:, 0], hidden[:, 0], outputs[:, 0], probabilities, winner, explained, shares
    )
