"""Each sample with its fold and its held-out prediction, as a point layer or a table."""

from __future__ import annotations

import numpy as np

from ..base.errors import InputError
from ..samples.table import Column, Table, free_names
from ..targets.target import Classes, Quantity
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
    kinds: dict[str, type] = {"fold": int}
    if isinstance(target, Classes):
        legend = validation.matrix.legend
        predicted = np.array([*legend.labels, None], dtype=object)[found.predicted]
        columns["observed"] = np.array(target.legend.labels, dtype=object)[labels]
        columns["predicted"] = predicted
        columns["correct"] = np.where(found.tested, predicted == columns["observed"], None)
        columns["confidence"] = found.confidence.round(4)
        kinds |= {"predicted": str if legend.textual else int, "correct": int}
        if len(legend) == 2:
            columns["p_second"] = found.probability.round(4)
    elif isinstance(target, Quantity):
        errors = found.predicted - labels
        columns |= {"observed": labels, "predicted": found.predicted, "error": errors}
    else:
        for prefix, shares in (("o", labels), ("p", found.predicted)):
            names = free_names([f"{prefix}_{name}" for name in target.output_names], columns)
            columns |= dict(zip(names, shares.T))
    columns |= {"distance_m": found.distances.round(2), "weight": samples.weights}
    colours = samples.legend if isinstance(target, Classes) else None
    return Table(columns, samples.positions, samples.crs, colours, "observed", kinds)
