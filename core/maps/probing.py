"""Everything that a model makes of one cell, and why."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..base.defaults import ROUNDS_FOR_A_CELL
from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from ..inputs.stack import Stack
from ..methods.predictor import Predictor
from ..models.matching import Inputs, stack_for
from ..models.model import Model
from ..rasters.grid import Window, reproject
from .captions import typical_features
from .contributions import Contributions
from .evaluation import EncodedCells, evaluate_window
from .outputs import ProductMaker
from .wiring import Wiring

_MOST_PREDICTIONS = 4_096  # with many inputs, fewer rounds keep the answer prompt
_NEARBY = 0.4  # of the way to other cells


class ProbedCell(NamedTuple):
    centre: tuple[float, float]  # in the stack's CRS
    values: np.ndarray  # of each input, as the rasters hold them
    window: Window


class Reasons(NamedTuple):
    """What speaks for (above 0) and against one output in one cell, the strongest first."""

    output: str  # the class, or the quantity's name
    value: float  # its probability, its fraction, or the quantity
    inputs: dict[str, float]  # these sum to `value` less that of a typical cell
    nodes: dict[str, float]  # of a network's last hidden layer
    kriged: float  # what kriging then adds to `value` on the map


class Reading(NamedTuple):
    cell: ProbedCell
    reasons: list[Reasons]  # for the cell's class and then the runner-up, or for the quantity
    features: np.ndarray
    hidden: np.ndarray
    outputs: np.ndarray
    is_rejected: bool
    smoothed_to: str  # the class on the map, where smoothing has changed it


def explain_cell(
    model: Model, stack: Inputs, x: float, y: float, *, snapshot: float | None = None
) -> list[Reasons]:
    """Return why a place, in the stack's CRS, got its class and its runner-up, or its value."""
    stack = stack_for(model, stack)
    cell = cell_at(stack, x, y, stack.grid.crs)
    if cell is None:
        raise InputError(f"The rasters have no values at {x}, {y}.")
    return read_cell(model, model.predictor(snapshot), stack, cell).reasons


def cell_at(stack: Stack, x: float, y: float, crs: str) -> ProbedCell | None:
    """Return the cell at a place, or None off the rasters and on nodata."""
    grid = stack.grid
    columns, rows = grid.to_cells(*reproject(np.array(x), np.array(y), crs, grid.crs))
    if not grid.holds(columns, rows):
        return None
    window = Window(math.floor(columns), math.floor(rows), 1, 1)
    cells = stack.read(window)
    east, north = grid.to_map(np.array(window.column + 0.5), np.array(window.row + 0.5))
    if not cells.valid.all():
        return None
    return ProbedCell((float(east), float(north)), cells.table()[0], window)


def read_cell(
    model: Model,
    predictor: Predictor,
    stack: Stack,
    cell: ProbedCell,
    rival: int | None = None,
    scene: EncodedCells | None = None,
    progress: Progress = SILENT,
) -> Reading:
    """Explain a cell. A `rival` class replaces the runner-up. `scene` is for `Contributions`."""
    features, names = model.encoding.encode(cell.values[:, None]), model.target.output_names
    rounds = min(ROUNDS_FOR_A_CELL, max(4, _MOST_PREDICTIONS // len(cell.values)))
    contributions = Contributions(model, predictor, 0, rounds, scene, progress)
    results, has_classes = contributions.outputs(features)[:, 0], model.target.class_count
    given = int(model.predict_features(predictor, features)[0]) if has_classes else None
    # Of classes that have no chance at all, the runner-up is the one that wins nearby.
    typical = typical_features(model, scene)
    nearby = contributions.outputs(features + _NEARBY * (typical[:, ::8] - features)).mean(axis=1)
    order = sorted(range(len(names)), key=lambda at: (at != given, -results[at], -nearby[at]))
    explained = [order[0], *sorted(order[1:], key=lambda at: at != rival)[:1]]

    inputs = contributions.of_features(features.repeat(len(explained), 1), np.array(explained))
    nodes = np.empty((len(names), 0))
    if predictor.layers:
        nodes = Wiring(model, predictor, typical).contributions(features)
    input_names = [band.name for band in model.encoding.bands]
    node_names = [node.name for node in predictor.hidden_nodes()]
    kriged = _product_at(model, predictor, stack, cell, "kriged") if model.surface else 0.0
    reasons = [
        Reasons(
            names[at],
            float(results[at]),
            _by_size(input_names, own),
            {name: share for name, share in _by_size(node_names, nodes[at]).items() if share},
            kriged,
        )
        for at, own in zip(explained, inputs.T)
    ]
    hidden, outputs = predictor.nodes(features)
    mapped = _mapped_class(model, predictor, stack, cell) if has_classes and model.smooth else ""
    return Reading(
        cell,
        reasons,
        features[:, 0],
        hidden[:, 0],
        model.target.decode(outputs)[:, 0],
        given == len(names),
        "" if mapped == reasons[0].output else mapped,
    )


def _by_size(names: Sequence[str], shares: np.ndarray) -> dict[str, float]:
    return dict(sorted(zip(names, shares.tolist()), key=lambda pair: -abs(pair[1])))


def _mapped_class(model: Model, predictor: Predictor, stack: Stack, cell: ProbedCell) -> str:
    code = _product_at(model, predictor, stack, cell, "output")
    return dict(zip(model.legend.codes.tolist(), model.legend.names)).get(code, "")


def _product_at(
    model: Model, predictor: Predictor, stack: Stack, cell: ProbedCell, key: str
) -> float:
    products = ProductMaker(model).products([key], predictor)
    return float(evaluate_window(products, model.encoding, stack, cell.window)[0][0].item())
