"""A few patches of a scene, which show what it holds at a cost that does not grow with it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Callable

import numpy as np

from .grid import Window

Read = Callable[[Window], Sequence[np.ndarray]]  # arrays whose last axes are rows and columns

_READ_WHOLE = 2**21  # values
_KEPT = 2**19  # values
_LARGEST_PATCH = 64  # cells a side
_PATCHES_A_SIDE = 5


def glance(read: Read, scene: Window, bands: int) -> list[np.ndarray]:
    """Return patches from the corners and the middle, side by side.

    A small scene gives its `patchwork`.
    """
    if math.prod(scene.shape) * bands <= _READ_WHOLE:
        return patchwork(read, scene, bands)
    rows, columns = (_spans(length, bands, 3) for length in scene.shape)
    places = sorted({(0, 0), (0, -1), (len(rows) // 2, len(columns) // 2), (-1, 0), (-1, -1)})
    parts = [read(_window(rows[i], columns[j])) for i, j in places]
    return [np.concatenate(arrays, axis=-1) for arrays in zip(*parts)]


def patchwork(read: Read, scene: Window, bands: int) -> list[np.ndarray]:
    """Return a picture of evenly spread patches, whose edges are the edges of the scene.

    A thinned read would decode every block, or use overviews that blend a fill with its neighbours.
    """
    if math.prod(scene.shape) * bands <= _READ_WHOLE:
        side = _PATCHES_A_SIDE * _patch_side(bands)
        down, across = (np.linspace(0, n - 1, min(n, side)).astype(np.intp) for n in scene.shape)
        return [array.take(down, axis=-2).take(across, axis=-1) for array in read(scene)]
    rows, columns = (_spans(length, bands, _PATCHES_A_SIDE) for length in scene.shape)
    strips = []
    for row in rows:
        parts = [read(_window(row, column)) for column in columns]
        strips.append([np.concatenate(arrays, axis=-1) for arrays in zip(*parts)])
    return [np.concatenate(arrays, axis=-2) for arrays in zip(*strips)]


def _patch_side(bands: int) -> int:
    return max(8, min(_LARGEST_PATCH, math.isqrt(_KEPT // bands) // _PATCHES_A_SIDE))


def _spans(length: int, bands: int, count: int) -> list[range]:
    side = _patch_side(bands)
    if length <= count * side:
        return [range(length)]
    # Inner patches start at a multiple of the largest side, and so lie within one block of a file.
    starts = [
        i * length // (count - 1) // _LARGEST_PATCH * _LARGEST_PATCH for i in range(count - 1)
    ]
    return [range(start, start + side) for start in [*starts, length - side]]


def _window(rows: range, columns: range) -> Window:
    return Window(columns.start, rows.start, len(columns), len(rows))
