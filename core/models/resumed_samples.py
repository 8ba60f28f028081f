"""Bringing new samples into the form of those that a resumed model was trained on."""

from __future__ import annotations

from dataclasses import replace

from ..base.errors import InputError
from ..samples.samples import Samples
from ..targets.target import Quantity
from .model import Model
from .pairing import pair_bands


def conformed(samples: Samples, model: Model) -> Samples:
    """Return the samples with the model's order of inputs, and on its scale for a quantity."""
    # Rasters are paired as they are opened.
    paired = _with_paired_fields(samples, model) if samples.stack is None else samples
    return _on_model_scale(paired, model)


def _with_paired_fields(table: Samples, model: Model) -> Samples:
    if model.recipe.derivations:
        raise InputError(
            "This model derives inputs from its rasters, so it cannot go on with a table. Give "
            "rasters (RASTERS) and training areas (TRAINING), or train a new model on the table."
        )
    as_of_a_table = replace(model, offered=(), chosen=(), grid_band=None)
    columns = pair_bands(as_of_a_table, table.bands).positions
    bands = tuple(
        replace(table.bands[column], kind=own.kind)
        for column, own in zip(columns, model.encoding.bands)
    )
    return replace(table, bands=bands, values=table.values[:, columns])


def _on_model_scale(samples: Samples, model: Model) -> Samples:
    own, given = model.target, samples.target
    if not (isinstance(own, Quantity) and isinstance(given, Quantity)):
        return samples
    lowest = samples.supervised()[0].min()
    if (own.log and lowest <= 0) or (lowest < 0 <= own.limits[0]):
        reason = "on a log scale" if own.log else "without values below 0"
        raise InputError(
            f"The model was trained {reason}, so it cannot learn the value {lowest:.10g}. "
            "Train a new model on these samples."
        )
    return replace(samples, target=replace(given, log=own.log))
