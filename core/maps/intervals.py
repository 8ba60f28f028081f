"""Prediction intervals for any method, by normalised conformal prediction (Lei et al. 2018).

Each held-out error is divided by the spread that was to be expected for it. The quantiles of those
ratios, times a cell's own expected spread, give its bounds. The expected spread follows the errors
made at that predicted value, and grows with the cell's distance from the training samples. With
kriging it shrinks as the kriging variance does.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from ..methods.predictor import Predictor
from ..models.model import KeptSamples, Model
from ..targets.quantity import Quantity
from .applicability import Dissimilarity
from .evaluation import Chunk
from .kriged import Kriged
from .products import Values

_MOST_BINS, _FEWEST_IN_A_BIN = 6, 80
_LEAST_SPREAD = 0.25  # of the mean error, so that a run of lucky hits claims no certainty
_USUAL_DISTANCES = 0.9  # the share of held-out samples at which the spread has grown by √2


class ErrorModel:
    """The held-out errors of a quantity, from which bounds follow. Values are encoded."""

    def __init__(
        self,
        observed: np.ndarray,
        predicted: np.ndarray,
        distances: np.ndarray,
        factors: np.ndarray,
    ) -> None:
        """`factors` are those by which kriging was expected to shrink the errors."""
        self._usual_distance = max(float(np.quantile(distances, _USUAL_DISTANCES)), 0.5)
        errors = (observed - predicted) / factors
        sizes = np.abs(errors) / self._growth(distances)
        count = int(np.clip(len(observed) // _FEWEST_IN_A_BIN, 1, _MOST_BINS))
        bins = np.array_split(np.argsort(predicted, kind="stable"), count)
        self._levels = np.array([np.median(predicted[rows]) for rows in bins])
        least = max(_LEAST_SPREAD * sizes.mean(), 1e-9)
        self._spreads = np.array([max(sizes[rows].mean(), least) for rows in bins])
        self._ratios = np.sort(errors / self._spread(predicted, distances))

    @property
    def highest_level(self) -> float:
        """Return the highest level that so few errors can support."""
        return 1 - 2 / (len(self._ratios) + 1)

    def require(self, level: float) -> None:
        if level > self.highest_level:
            raise InputError(
                f"Too few samples were held out for intervals at a LEVEL of {level:g}. That needs "
                f"{round(2 / (1 - level)) - 1}. Lower LEVEL, or add samples."
            )

    def bounds(
        self,
        predicted: np.ndarray,
        distances: np.ndarray,
        factors: np.ndarray | float,
        level: float,
    ) -> np.ndarray:
        """Return (2, cells): the lower and the upper bound, which always enclose the prediction."""
        count = len(self._ratios)
        # Of n errors, a new one falls below the kth with a chance of k / (n + 1).
        ranks = np.array([1 - level, 1 + level]) / 2 * (count + 1) - 1
        low, high = np.interp(ranks, np.arange(count), self._ratios)
        spreads = factors * self._spread(predicted, distances)
        return predicted + np.outer([min(low, 0), max(high, 0)], spreads)

    def _growth(self, distances: np.ndarray) -> np.ndarray:
        return np.hypot(1, distances / self._usual_distance)

    def _spread(self, predicted: np.ndarray, distances: np.ndarray) -> np.ndarray:
        return np.interp(predicted, self._levels, self._spreads) * self._growth(distances)


class Intervals:
    """A model's error model, and the distances that it needs."""

    def __init__(self, model: Model, progress: Progress = SILENT) -> None:
        if not has_intervals(model) or model.samples is None:
            raise InputError(
                "This model has no intervals, because they come from held-out samples. Train it "
                "with FOLDS of 2 or more, on samples in several groups."
            )
        self.dissimilarity = Dissimilarity(model, progress)
        self.errors = ErrorModel(*_held_out_columns(model.samples, self.dissimilarity)[1])


def _held_out_columns(kept: KeptSamples, unlike: Dissimilarity) -> tuple[np.ndarray, np.ndarray]:
    """Return the held-out samples' folds, and the arguments of `ErrorModel` as rows."""
    owners, pairs = kept.held_out_pairs()
    factors = np.ones(len(owners)) if kept.spreads is None else kept.spreads
    distances = np.nan_to_num(unlike.held_out)[owners]
    return kept.folds[owners], np.vstack([pairs.T, distances, factors])


class Bound(Values):
    """The lower or the upper end of the interval that holds the true value at `level`."""

    def __init__(
        self,
        predictor: Predictor,
        quantity: Quantity,
        intervals: Intervals,
        level: float,
        side: int,
    ) -> None:
        """Prepare the lower bound if `side` is 0, and the upper bound if it is 1."""
        intervals.errors.require(level)
        name = f"{quantity.name}, {('lower', 'upper')[side]} {100 * level:g} % bound"
        super().__init__(predictor, quantity, name)
        self._intervals, self._level, self._side = intervals, level, side
        self._spreads = [predictor.spread] if isinstance(predictor, Kriged) else []
        self.precomputed = (intervals.dissimilarity, *self._spreads)

    def compute(self, chunk: Chunk) -> np.ndarray:
        predicted = chunk.answers(self.predictor).scores[0]
        distances = chunk.answers(self._intervals.dissimilarity).scores.ravel()
        factors = chunk.answers(self._spreads[0]).scores[0] if self._spreads else 1.0
        bounds = self._intervals.errors.bounds(predicted, distances, factors, self._level)
        return self._quantity.decode(bounds[self._side])


def has_intervals(model: Model) -> bool:
    return model.samples is not None and model.samples.held_out is not None


class Coverage(NamedTuple):
    """The intervals of held-out samples at one level, in the quantity's own units."""

    level: float
    observed: np.ndarray
    predicted: np.ndarray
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
    if kept is None or kept.held_out is None:
        return []
    folds, table = _held_out_columns(kept, Dissimilarity(model, progress))
    masks = [folds == fold for fold in np.unique(folds)]
    if len(masks) < 2:
        return []
    errors = [ErrorModel(*table[:, ~rows]) for rows in masks]

    def at(level: float) -> Coverage:
        bounds = np.empty((2, len(folds)))
        for rows, others in zip(masks, errors):
            predicted, distances, factors = table[1:, rows]
            bounds[:, rows] = others.bounds(predicted, distances, factors, level)
        return Coverage(level, *target.decode(np.vstack([table[:2], bounds])))

    return [at(level) for level in levels if level <= min(it.highest_level for it in errors)]
