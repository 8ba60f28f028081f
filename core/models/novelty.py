"""A quick estimate of how much of a scene is unlike a model's training samples.

It is the area of applicability on a few cells, with the layers' bands equally weighted. Weighting
them by importance would take far longer, and seldom changes the share by much.
"""

from __future__ import annotations

import numpy as np

from ..base.defaults import DEFAULT_FOLDS
from ..base.rows import squared_distances, thinned
from ..base.wording import percent
from ..inputs.encoding import Encoding
from .model import KeptSamples, Model

_SAMPLES, _CELLS = 1_000, 500
_BLOCK = 50  # cells whose distances stay in the processor's cache
_MOST_OUTSIDE = 0.5  # the scene of ordinary training areas has up to a fifth outside
_LEAST_THRESHOLD = 0.01  # of the mean distance; samples that repeat would otherwise give 0


def describe_novelty(model: Model, cells: np.ndarray) -> str:
    """Return a caution if most cells (cells, layers' bands) are unlike the training samples."""
    if model.samples is None or not len(cells):
        return ""
    share = share_outside(Encoding(model.encoding.inputs[: cells.shape[1]]), model.samples, cells)
    return (share > _MOST_OUTSIDE) * (
        f"About {percent(share, 0)} of the scene is unlike the training samples. The held-out "
        "accuracy does not hold there, and the map may be badly wrong."
    )


def share_outside(encoding: Encoding, samples: KeptSamples, cells: np.ndarray) -> float:
    """Return the share of the cells that lie further from the samples than held-out ones do."""
    if len(samples.values) < 2:
        return 0.0
    rows, features = _Rows(encoding, samples), encoding.encode_rows(thinned(cells, _CELLS))
    is_far = rows.nearest(features) > rows.threshold * (samples.widening or 1)
    return float(np.mean(is_far | encoding.has_unseen_category(features.T)))


def widening(encoding: Encoding, means: KeptSamples, values: np.ndarray) -> float:
    """Return the threshold of the samples (samples, inputs), divided by that of their means.

    Means vary less than cells do, so their own threshold would leave too many cells outside.
    """
    if len(means.values) < 2:
        return 1.0
    rows, folds = _Rows(encoding, means), folds_for_distances(means.folds)[means.owners]
    some = thinned(np.flatnonzero(folds >= 0), _SAMPLES)
    return rows.threshold_of(encoding.encode_rows(values[some]), folds[some]) / rows.threshold


class _Rows:
    """Some of a model's kept rows, in the space where every input has the same spread."""

    def __init__(self, encoding: Encoding, samples: KeptSamples) -> None:
        folds = folds_for_distances(samples.folds)
        # The first row of each fold stays, so that there is always another fold.
        firsts = np.unique(folds, return_index=True)[1]
        some = np.union1d(thinned(np.arange(len(folds)), _SAMPLES), firsts)
        features = encoding.encode_rows(samples.values[some, : len(encoding.inputs)]).astype(float)
        self._scales, self._folds = equal_scales(encoding, features), folds[some]
        self._points = features * self._scales
        some_distances = squared_distances(thinned(self._points, _BLOCK), self._points)
        self._mean_distance = np.sqrt(some_distances).mean() or 1.0
        tested = self._folds >= 0
        self.threshold = self.threshold_of(features[tested], self._folds[tested])

    def nearest(self, features: np.ndarray, among: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Return the distance from each of the features (cells, features) to the nearest row."""
        points = self._points[among]
        blocks = np.split(features * self._scales, range(_BLOCK, len(features), _BLOCK))
        return np.sqrt(np.hstack([squared_distances(it, points).min(axis=1) for it in blocks]))

    def threshold_of(self, features: np.ndarray, folds: np.ndarray) -> float:
        """Return the threshold for samples in these folds, from the rows of the other folds."""
        held_out = [self.nearest(features[folds == it], self._folds != it) for it in set(folds)]
        return distance_threshold(np.hstack(held_out), self._mean_distance)


def equal_scales(encoding: Encoding, features: np.ndarray) -> np.ndarray:
    """Return the factor for each feature that gives every input a spread of 1."""
    return 1 / input_spreads(encoding, features)[encoding.feature_inputs]


def input_spreads(encoding: Encoding, features: np.ndarray) -> np.ndarray:
    """Return each input's standard deviation in features (samples, features), or 1 if it is 0.

    An input's features share one spread, so that a rare category does not outweigh the rest.
    """
    spreads = np.sqrt(np.bincount(encoding.feature_inputs, features.var(axis=0, dtype=float)))
    return np.where(spreads > 0, spreads, 1)


def folds_for_distances(folds: np.ndarray) -> np.ndarray:
    """Return the folds, or arbitrary ones if too few, as when no class has a second area."""
    is_usable = 2 <= len(np.unique(folds[folds >= 0])) <= DEFAULT_FOLDS
    return folds if is_usable else np.arange(len(folds)) % DEFAULT_FOLDS


def distance_threshold(held_out: np.ndarray, mean_distance: float = 1.0) -> float:
    """Return the largest distance of a sample from the other folds, outliers aside."""
    low, high = np.percentile(held_out, [25, 75])
    largest = min(high + 1.5 * (high - low), held_out.max())
    return float(max(largest, _LEAST_THRESHOLD * mean_distance))
