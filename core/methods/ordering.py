"""Putting alike cells next to each other.

Walking a tree is bound by mispredicted branches and cache misses. Cells that follow each other
down the same path cost a fraction of what cells in the map's order do.
"""

from __future__ import annotations

from functools import cache

import numpy as np

from ..base.rows import thinned

_MOST_AXES = 8
_KEY_BITS = 32


def morton_order(points: np.ndarray) -> np.ndarray:
    """Return the order of points (axes, cells) along a Z-curve. The first axes count most."""
    points = points[:_MOST_AXES]
    spread = _spread_bits(len(points))
    # Not the extremes: one outlier would leave all other cells in a single bin.
    sample = np.sort(thinned(points.T, 256).T, axis=1)
    margin = sample.shape[1] // 50
    low, high = sample[:, margin], sample[:, -1 - margin]
    keys = np.zeros(points.shape[1], dtype=np.uint32)
    for values, start, end in zip(points, low, high):
        bins = (np.clip(values, start, end) - start) * ((len(spread) - 1) / (end - start + 1e-20))
        keys <<= 1
        keys |= spread.take(bins.astype(np.intp), mode="clip")
    return np.argsort(keys)


@cache
def _spread_bits(axes: int) -> np.ndarray:
    """Return each bin's number with its bits moved `axes` places apart."""
    bits = min(_KEY_BITS // axes, 10)
    bins = np.arange(2**bits, dtype=np.uint32)
    return np.bitwise_or.reduce([(bins >> bit & 1) << bit * axes for bit in range(bits)])
