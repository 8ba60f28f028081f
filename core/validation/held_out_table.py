"""Each sample with its fold and its held-out prediction, as a point layer or a table."""

from __future__ import annotations

import numpy as np

from ..base.errors import InputError
from ..samples.fields import free_names
from ..samples.table import Column, Table
from .training import Training


def held_out_table(training: Training) -> Table:
    """Return a row for each sample. One that was never held out has no fold and no prediction."""
    samples, validation = training.samples, training.validation
    if validation is None or validation.held_out is None:
        raise InputError(
            "No samples were held out, so HELD_OUT cannot be written. It needs labels, FOLDS of 2 "
            f"or more, and several {samples.group_noun}s."
        )
    (labels, target), found = samples.supervised(), validation.held_out
    columns: dict[str, Column] = {
        "fold": np.where(found.tested, found.folds + 1, None),
        "group": np.unique(samples.groups, return_inverse=True)[1] + 1,
    }
    results = target.result_columns(found.predicted, labels)
    columns |= dict(zip(free_names(list(results), columns), results.values()))
    for name, column in (("confidence", found.confidence), ("p_second", found.probability)):
        if np.isfinite(column).any():
            columns[name] = column.round(4)
    columns |= {"distance_m": found.distances.round(2), "weight": samples.weights}
    kinds = {"fold": int, "correct": int, "predicted": target.label_type}
    colours = target.legend if "observed" in columns else None
    return Table(columns, samples.positions, samples.crs, colours, "observed", kinds)
