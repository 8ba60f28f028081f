"""Response curves: partial dependence (Friedman 2001), in the inputs' own units."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..base.progress import SILENT, Progress
from ..base.rows import thinned
from ..rasters.bands import Kind
from .importance import permutation_importance, source_bands
from .model import Model

_STEPS, _CELLS = 25, 200
_DONOR_SHARE = 0.05  # of the cells, which count as having about one value


class Response(NamedTuple):
    """The model's mean result when one input is given each of some values in every cell."""

    position: int  # of the input
    values: np.ndarray  # (steps,)
    results: np.ndarray  # (outputs, steps): probabilities, fractions, or the quantity


def response_curves(
    model: Model, table: np.ndarray, most: int, progress: Progress = SILENT
) -> list[Response]:
    """Return the curves of the inputs that the user gave, those that matter most first."""
    sets = source_bands(model) or [[at] for at in range(len(model.layer_bands))]
    drops = permutation_importance(model, table, None, sets, progress.part(0, 0.5), share=0.2).drops
    shown = np.argsort(-drops, kind="stable")[:most].tolist()
    return [response_curve(model, at, table, progress.part(0.5, 1)) for at in shown]


def response_curve(
    model: Model, position: int, table: np.ndarray, progress: Progress = SILENT
) -> Response:
    """Return an input's curve over a table (cells, inputs), across most of its values there.

    The inputs that are derived from it come from cells of the table with about the same value.
    Held still, they would hide its effect.
    """
    entry, cells = model.encoding.inputs[position], thinned(table, _CELLS)
    if entry.band.kind is Kind.CATEGORICAL:
        values = np.take(entry.categories, np.sort(np.argsort(entry.shares)[-_STEPS:]))
    elif entry.band.kind is Kind.ANGLE:
        values = np.linspace(0, 360, _STEPS)
    else:
        low, high = np.percentile(table[:, position], [0.5, 99.5])
        values = np.linspace(low, high, _STEPS)
    varied = np.tile(cells.T.astype(float), len(values))
    first, sources = len(model.layer_bands), model.recipe.sources
    if derived := [first + at for at, own in enumerate(sources) if position in own]:
        donors = [_alike(table[:, position], value, len(cells)) for value in values]
        varied[derived] = table[np.concatenate(donors)][:, derived].T
    varied[position] = values.repeat(len(cells))
    results = model.predict_outputs(varied.T, progress)
    return Response(position, values, results.reshape(len(results), len(values), -1).mean(axis=2))


def _alike(column: np.ndarray, value: float, count: int) -> np.ndarray:
    """Return `count` of the rows whose entry lies nearest to the value, repeated if need be."""
    nearest = np.argsort(np.abs(column - value), kind="stable")
    return np.resize(nearest[: int(_DONOR_SHARE * len(column)) + 1], count)
