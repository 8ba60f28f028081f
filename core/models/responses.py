"""Response curves: partial dependence (Friedman 2001), in the inputs' own units."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..base.progress import SILENT, Progress
from ..base.rows import thinned
from ..methods.base import in_chunks
from ..rasters.bands import Kind
from .model import Model
from .outputs import outputs_for

_STEPS, _CELLS = 25, 200


class Response(NamedTuple):
    """The model's mean result when one input is given each of some values in every cell."""

    position: int  # of the input
    values: np.ndarray  # (steps,)
    results: np.ndarray  # (outputs, steps): probabilities, fractions, or the quantity


def response_curve(
    model: Model, position: int, table: np.ndarray, progress: Progress = SILENT
) -> Response:
    """Return an input's curve over a table (cells, inputs), across most of its values there."""
    entry, predictor, cells = (
        model.encoding.inputs[position],
        model.predictor(),
        thinned(table, _CELLS),
    )
    if entry.band.kind is Kind.CATEGORICAL:
        values = np.take(entry.categories, np.sort(np.argsort(entry.shares)[-_STEPS:]))
    elif entry.band.kind is Kind.ANGLE:
        values = np.linspace(0, 360, _STEPS)
    else:
        low, high = np.percentile(table[:, position], [0.5, 99.5])
        values = np.linspace(low, high, _STEPS)
    varied = np.tile(cells.T.astype(float), len(values))
    varied[position] = values.repeat(len(cells))
    results = in_chunks(
        lambda features: outputs_for(model, predictor, predictor.scores(features)),
        model.encoding.encode(varied),
        predictor.chunk,
        progress,
    )
    return Response(position, values, results.reshape(len(results), len(values), -1).mean(axis=2))
