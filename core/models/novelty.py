"""A quick estimate of how much of a scene is unlike a model's training samples.

It is the area of applicability on a few cells, with the layers' bands equally weighted. Weighting
them by importance would take far longer, and seldom changes the share by much.
"""

from __future__ import annotations

import numpy as np

from ..base.defaults import DEFAULT_FOLDS
from ..base.progress import Progress
from ..base.rows import squared_distances, thinned
from ..base.wording import percent
from ..inputs.encoding import Encoding
from .model import KeptSamples, Model

_SAMPLES, _CELLS = 1_000, 500
_MOST_OUTSIDE = 0.5  # the scene of ordinary training areas has up to a fifth outside
_LEAST_THRESHOLD = 0.01  # of the mean distance; samples that repeat would otherwise give 0


def warn_of_novelty(model: Model, cells: np.ndarray, progress: Progress) -> None:
    """Warn if most of these cells (cells, layers' bands) are outside the area of applicability."""
    if model.samples is None or not len(cells):
        return
    share = share_outside(Encoding(model.encoding.inputs[: cells.shape[1]]), model.samples, cells)
    if share > _MOST_OUTSIDE:
        progress.warn(
            f"About {percent(share, 0)} of the scene is unlike the training samples. The held-out "
            "accuracy does not hold there, and the map may be badly wrong. To see where, ask "
            "Classify or Predict for the map of applicability (APPLICABILITY). To mend it, train "
            "with samples from this scene."
        )


def share_outside(encoding: Encoding, samples: KeptSamples, cells: np.ndarray) -> float:
    """Return the share of the cells that lie further from the samples than held-out ones do."""
    values = thinned(samples.values, _SAMPLES)[:, : len(encoding.inputs)]
    features = encoding.encode_rows(values).astype(float)
    scales = 1 / input_spreads(encoding, features)[encoding.feature_inputs]
    points, folds = features * scales, usable_folds(thinned(samples.folds, _SAMPLES))
    if len(points) < 2:
        return 0.0
    between = np.sqrt(squared_distances(points, points))
    held_out = np.where(folds[:, None] == folds, np.inf, between).min(axis=1)[folds >= 0]
    placed = encoding.encode_rows(thinned(cells, _CELLS)) * scales
    nearest = np.sqrt(squared_distances(placed, points).min(axis=1))
    return float(np.mean(nearest > distance_threshold(held_out, between.mean())))


def input_spreads(encoding: Encoding, features: np.ndarray) -> np.ndarray:
    """Return each input's standard deviation in features (samples, features), or 1 if it is 0.

    An input's features share one spread, so that a rare category does not outweigh the rest.
    """
    spreads = np.sqrt(np.bincount(encoding.feature_inputs, features.var(axis=0, dtype=float)))
    return np.where(spreads > 0, spreads, 1)


def usable_folds(folds: np.ndarray) -> np.ndarray:
    """Return the folds, or arbitrary ones if too few, as when no class has a second area."""
    is_usable = 2 <= len(np.unique(folds[folds >= 0])) <= DEFAULT_FOLDS
    return folds if is_usable else np.arange(len(folds)) % DEFAULT_FOLDS


def distance_threshold(held_out: np.ndarray, mean_distance: float = 1.0) -> float:
    """Return the largest distance of a sample from the other folds, outliers aside."""
    low, high = np.percentile(held_out, [25, 75])
    largest = min(high + 1.5 * (high - low), held_out.max())
    return float(max(largest, _LEAST_THRESHOLD * mean_distance))
