"""How often a model's prediction intervals hold the values of samples that did not shape them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..base.progress import SILENT, Progress
from ..models.model import Model
from ..targets.target import Quantity
from .applicability import Dissimilarity
from .intervals import ErrorModel


class Coverage(NamedTuple):
    """The intervals of held-out samples at one level, in the quantity's own units."""

    level: float
    observed: np.ndarray
    lower: np.ndarray
    upper: np.ndarray

    @property
    def share(self) -> float:
        """Return the share of the samples that lie inside their interval."""
        return float(np.mean((self.lower <= self.observed) & (self.observed <= self.upper)))

    @property
    def width(self) -> float:
        return float(np.mean(self.upper - self.lower))


def held_out_coverage(
    model: Model, levels: tuple[float, ...], progress: Progress = SILENT
) -> list[Coverage]:
    """Return each fold's intervals from the errors of the other folds, at each level.

    A level that so few errors cannot support is left out, as are all without held-out errors.
    """
    kept, target = model.samples, model.target
    if kept is None or kept.held_out is None or not isinstance(target, Quantity):
        return []
    distances = np.nan_to_num(Dissimilarity(model, progress).held_out)
    owners, pairs = kept.held_out_pairs()
    table, folds = np.column_stack([pairs, distances[owners]]), kept.folds[owners]
    masks = [folds == fold for fold in np.unique(folds)]
    if len(masks) < 2:
        return []
    errors = [ErrorModel(*table[~rows].T) for rows in masks]

    def at(level: float) -> Coverage:
        bounds = np.empty((2, len(table)))
        for rows, others in zip(masks, errors):
            bounds[:, rows] = others.bounds(table[rows, 1], table[rows, 2], level)
        return Coverage(level, *target.decode(np.vstack([table[:, 0], bounds])))

    return [at(level) for level in levels if level <= min(it.highest_level for it in errors)]
