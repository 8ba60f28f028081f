"""Sampling a scene by patches, at a cost that does not grow with the scene.

A thinned read would decode every block, or use overviews that blend a cell with its neighbours.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Callable, TypeVar

import numpy as np

from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from .grid import Window
from .windows import NO_CELLS, Cells, Readable, map_windows

Read = Callable[[Window], Sequence[np.ndarray]]  # arrays whose last axes are rows and columns
Result = TypeVar("Result")

_STRIP_CELLS, _WIDEST_STRIP = 2**16, 2_048  # of a scene that is read whole
_ENOUGH = 0.75  # of the patches that were asked for
_SPARE_PATCHES = 2_000
# Multiples of these, modulo 1, fill a square evenly at any count: the R2 sequence (Roberts 2018).
_EVEN_STEPS = (0.7548776662, 0.5698402910)
_SEARCH_SIDE, _SEARCH_VALUES = 512, 2**24

_READ_WHOLE = 2**21  # values
_KEPT = 2**19  # values
_LARGEST_PATCH = 64  # cells a side
_PATCHES_A_SIDE = 5


def map_patches(
    function: Callable[[Window], Result | None],
    stack: Readable,
    side: int,
    count: int,
    progress: Progress = SILENT,
    scene: Window | None = None,
) -> Iterator[Result]:
    """Yield the function's result for about `count` square patches, spread evenly over the scene.

    It returns None for a patch without data, which another then replaces. A scene of no more
    cells than that is covered whole, by strips.
    """
    scene, found = scene or stack.grid.window, 0

    def results(patches: list[Window]) -> Iterator[Result]:
        patches, memory = stack.in_reading_order(patches), stack.thread_bytes(patches[0])
        step = progress.part(1, 1) if found else progress
        with closing(map_windows(function, patches, step, memory)) as stream:
            yield from (result for _, result in stream if result is not None)

    if math.prod(scene.shape) <= count * side**2:
        width = min(scene.width, _WIDEST_STRIP)
        yield from results(list(scene.tiles(width, side * math.ceil(_STRIP_CELLS / width / side))))
        return
    for waiting in _candidates(stack, scene, side, count):
        while waiting:
            patches, waiting = waiting[: count - found], waiting[count - found :]
            for result in results(patches):
                found += 1
                yield result
            if found >= _ENOUGH * count:
                return


def read_patches(
    stack: Readable, side: int, count: int, scene: Window | None = None
) -> list[Cells]:
    """Return the cells of `map_patches`. A scene without any data is refused."""

    def read(patch: Window) -> Cells | None:
        cells = stack.read(patch)
        return cells if cells.valid.any() else None

    with closing(stack):
        patches = list(map_patches(read, stack, side, count, scene=scene))
    if not patches:
        raise InputError(NO_CELLS)
    return patches


def _candidates(stack: Readable, scene: Window, side: int, count: int) -> Iterator[list[Window]]:
    """Yield patches all over the scene, and then more where one of mostly nodata has its data."""

    def patches_at(shares: np.ndarray) -> list[Window]:
        corners = (shares * scene.shape // side * side).astype(int) + np.array(scene[1::-1])
        squares = (Window(column, row, side, side) for row, column in corners.tolist())
        return list(filter(None, map(scene.intersection, dict.fromkeys(squares))))

    steps = np.arange(4 * count + _SPARE_PATCHES)
    spread = patches_at((0.5 + np.outer(steps, _EVEN_STEPS)) % 1)
    yield spread
    shape = scene.shape_within(min(_SEARCH_SIDE, math.isqrt(_SEARCH_VALUES // len(stack.bands))))
    places = np.random.default_rng(0).permutation(np.argwhere(stack.read(scene, shape).valid))
    tried = set(spread)
    yield [it for it in patches_at((places[: len(steps)] + 0.5) / shape) if it not in tried]


def corner_patches(read: Read, scene: Window, bands: int) -> list[np.ndarray]:
    """Return patches from the corners and the middle, side by side.

    A small scene gives its `patchwork`.
    """
    if math.prod(scene.shape) * bands <= _READ_WHOLE:
        return patchwork(read, scene, bands)
    rows, columns = (_spans(length, bands, 3) for length in scene.shape)
    places = sorted({(0, 0), (0, -1), (len(rows) // 2, len(columns) // 2), (-1, 0), (-1, -1)})
    return _joined([read(_window(rows[i], columns[j])) for i, j in places], axis=-1)


def patchwork(read: Read, scene: Window, bands: int) -> list[np.ndarray]:
    """Return a picture of evenly spread patches, whose edges are the edges of the scene."""
    if math.prod(scene.shape) * bands <= _READ_WHOLE:
        side = _PATCHES_A_SIDE * _patch_side(bands)
        down, across = (np.linspace(0, n - 1, min(n, side)).astype(np.intp) for n in scene.shape)
        return [array.take(down, axis=-2).take(across, axis=-1) for array in read(scene)]
    rows, columns = (_spans(length, bands, _PATCHES_A_SIDE) for length in scene.shape)
    strips = [_joined([read(_window(row, column)) for column in columns], axis=-1) for row in rows]
    return _joined(strips, axis=-2)


def _joined(parts: Sequence[Sequence[np.ndarray]], axis: int) -> list[np.ndarray]:
    return [np.concatenate(arrays, axis=axis) for arrays in zip(*parts)]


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
