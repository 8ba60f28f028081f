"""A model's results in one form for every target."""

from __future__ import annotations

import numpy as np

from ..methods.predictor import Predictor
from ..targets.target import Quantity
from .model import Model


def outputs_for(model: Model, predictor: Predictor, scores: np.ndarray) -> np.ndarray:
    """Return probabilities or fractions (classes, cells), or a quantity in its units (1, cells)."""
    if isinstance(model.target, Quantity):
        return model.target.decode(scores)
    return predictor.probabilities(scores)
