"""The mean of a stack's cells under each feature."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count

import numpy as np

from ..base.progress import Progress
from ..rasters.stack import Stack
from ..samples.extents import extents_of
from ..targets.matrix import ratio
from .overlay import USABLE, CellSamples, Overlay, Placement


def feature_means(
    stack: Stack, geometries: Sequence[bytes], training: Sequence[bytes], progress: Progress
) -> tuple[Overlay, np.ndarray]:
    """Return the counts of samples, and the means as (bands, features), with NaN for none."""
    totals, parts = np.zeros((len(stack.bands), len(geometries))), []
    # A cell is given to only one feature at a time, so those that overlap are placed in turns.
    turns = _turns(extents_of(geometries))
    for turn in range(turns.max() + 1):
        step = progress.step(turn, turns.max() + 1)
        classes = np.where(turns == turn, 0, -1)
        placement = Placement(stack, geometries, classes, training, step.part(1, 1))
        parts.append(placement.count(lambda samples: samples.states, 1))
        for features, sums in placement.summarise(_sums):
            totals[:, features] += sums
    columns = list(zip(*parts))
    found = Overlay(*map(np.concatenate, columns[:3]), *np.any(columns[3:], axis=1))
    cells = np.bincount(found.features, found.counts * (found.outcomes == USABLE), len(geometries))
    return found, ratio(totals, cells)


def _sums(samples: CellSamples) -> tuple[np.ndarray, np.ndarray]:
    usable = samples.states == USABLE
    features, positions = np.unique(samples.features[usable], return_inverse=True)
    return features, np.array([np.bincount(positions, band[usable]) for band in samples.values])


def _turns(extents: np.ndarray) -> np.ndarray:
    """Return a number for each feature, which differs where lines' or polygons' extents meet."""
    west, east, south, north = extents.T
    turns, behind = np.zeros(len(extents), int), np.empty(0, np.intp)
    spread = np.flatnonzero((east > west) | (north > south))
    for feature in spread[np.argsort(west[spread])]:
        behind = behind[east[behind] >= west[feature]]
        meets = (south[behind] <= north[feature]) & (north[behind] >= south[feature])
        taken = set(turns[behind[meets]].tolist())
        turns[feature] = next(turn for turn in count() if turn not in taken)
        behind = np.append(behind, feature)
    return turns
