"""A model whose classes are renamed, recoded, recoloured or merged."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..base.errors import InputError
from ..targets.renaming import Renaming
from .model import Model


def renamed_model(model: Model, renaming: Renaming) -> Model:
    """Return the model with the new classes. What it learned is unchanged."""
    renamed = model.with_legend(renaming.legend)
    if len(renaming.legend) == len(model.legend):
        return renamed
    if len(renaming.legend) < 2:
        raise InputError("All classes would be merged into one. A model needs at least two.")
    positions, samples = np.array([*renaming.positions, -1]), model.samples
    if samples:
        samples = samples._replace(labels=positions[samples.labels])
    merged = positions[list(model.merged or range(len(model.legend)))]
    return replace(renamed, merged=tuple(merged.tolist()), samples=samples)
