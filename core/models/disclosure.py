"""Whether a model holds samples' own values, by which their cells could be looked up."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..inputs.recipe import Coordinates
from ..methods.snapshot import Snapshot
from .model import Model

_HOLDS_SAMPLES = "holds_samples"  # in a snapshot's info
# The arrays whose rows are, or can be, points among the features.
_POINTS = ("samples", "vectors", "prototypes", "units", "means", "weights")
_SAME = 1e-5  # features differ by about 1


def sharing_warning(model: Model) -> str:
    """Return what to tell someone who saves a model that gives away its samples, or else ""."""
    if model.samples is not None and model.samples.widening is None:
        cause = "comes from an earlier release, and holds the values of its training samples"
        remedy = "train it again"
    elif any(snapshot.info.get(_HOLDS_SAMPLES) for snapshot in model.snapshots):
        cause = "holds the exact values of training samples, because its method maps with them"
        remedy = "share a neural network, such as one from Simplify a model"
    elif set(Coordinates.bands) <= set(model.encoding.bands):
        cause = "has x and y as inputs, and so shows roughly where its training samples lie"
        remedy = "train it without coordinates"
    else:
        return ""
    return (
        f"This model {cause}. Someone who has it and your rasters can find the samples' places. "
        f"If those are secret, {remedy}."
    )


def marked(snapshot: Snapshot, features: np.ndarray) -> Snapshot:
    """Return the snapshot, with a mark if it holds a row of the features (samples, features).

    Nearest neighbours and support vectors always do. A prototype or a class's mean may.
    """
    for path, points in snapshot.arrays.items():
        member, _, name = path.rpartition("/")
        # A member of a committee may see only some of the features.
        columns = snapshot.arrays.get(f"{member}.features", np.arange(features.shape[1]))
        are_points = name in _POINTS and points.shape[1:] == columns.shape
        if are_points and _lie_on_samples(points, features, columns):
            return replace(snapshot, info={**snapshot.info, _HOLDS_SAMPLES: True})
    return snapshot


def _lie_on_samples(points: np.ndarray, features: np.ndarray, columns: np.ndarray) -> bool:
    """Compare each point with the two samples beside it along one random axis, which is quick."""
    axis = np.zeros(features.shape[1], np.float32)
    axis[columns] = np.random.default_rng(0).normal(size=len(columns))
    places = features @ axis
    order = np.argsort(places)
    after = np.searchsorted(places[order], points @ axis[columns])
    beside = features[order.take([after - 1, after], mode="clip")][..., columns]
    return bool((np.abs(beside - points) <= _SAME).all(axis=2).any())
