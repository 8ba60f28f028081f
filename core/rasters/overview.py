"""A small picture of a whole scene, in a time that does not grow with the scene."""

from __future__ import annotations

import math
import time
from collections.abc import Generator, Iterator
from contextlib import closing
from typing import NamedTuple

import numpy as np

from ..base.defaults import READING_SECONDS
from ..base.progress import SILENT, Progress
from .access import SMALL_BLOCK_CACHE
from .grid import Grid, Window
from .thinning import nearest_cells, pieces_by_block
from .windows import Cells, Readable, map_windows

_ALWAYS_READ = 2**28  # values: a smaller scene's picture never depends on the machine's speed
_MOST_BYTES = 96 * 2**20
_FEWEST_CELLS = 32  # a side
_SMALLEST_BLOCK = 64  # cells a side
_PIECE_BLOCKS = 4  # a side
_TRIAL_SHARE = 0.1  # of the time allowed


class Overview(NamedTuple):
    """A scene's cells, thinned evenly, and the grid that they then lie on."""

    grid: Grid
    cells: Cells


def overview(
    stack: Readable,
    side: int,
    seconds: float = READING_SECONDS,
    progress: Progress = SILENT,
    extra_bytes: int = 0,
) -> Overview:
    """Read the stack, thinned to at most `side` cells a side, with room for `extra_bytes` each.

    Without overviews, each cell costs the decoding of its whole block. A read that is on course to
    take longer than `seconds` is given up for one of fewer cells.
    """
    cell_bytes = len(stack.bands) * stack.dtype.itemsize + extra_bytes
    wanted = side = min(side, math.isqrt(_MOST_BYTES // cell_bytes))
    with closing(stack), SMALL_BLOCK_CACHE:
        while True:
            shape = stack.grid.window.shape_within(side)
            cells = Cells(np.empty((len(stack.bands), *shape), stack.dtype), np.empty(shape, bool))
            allowed = seconds if is_large(stack) and side > _FEWEST_CELLS else math.inf
            with closing(_fill(cells, stack, progress)) as shares:
                excess = _overrun(shares, allowed)
            if not excess:
                break
            # Fewer cells save nothing until they are fewer than the blocks, so at least halve them.
            side = max(_FEWEST_CELLS, int(side * min(0.5, 0.8 / math.sqrt(excess))))
    if side < wanted:
        progress.warn(
            f"The rasters are slow to read whole, so they are drawn coarsely, at {side} cells "
            "across. For a sharper picture, build overviews (pyramids) or choose an extent."
        )
    return Overview(stack.grid.cropped(stack.grid.window, shape), cells)


def is_large(stack: Readable) -> bool:
    return stack.grid.width * stack.grid.height * len(stack.bands) > _ALWAYS_READ


def resized(cells: Cells, shape: tuple[int, int]) -> Cells:
    """Return the nearest cells, on a grid of (rows, columns)."""
    rows, columns = np.ix_(*map(nearest_cells, cells.valid.shape, shape))
    return Cells(cells.values[:, rows, columns], cells.valid[rows, columns])


def _overrun(shares: Iterator[float], seconds: float) -> float:
    """Follow a job to its end and return 0, or stop it and return how many times too slow it is."""
    started = time.perf_counter()
    for share in shares:
        spent = (time.perf_counter() - started) / seconds
        if spent > max(share, _TRIAL_SHARE) and share < 0.5:
            return spent / share
    return 0


def _fill(cells: Cells, stack: Readable, progress: Progress) -> Generator[float, None, None]:
    """Fill the cells piece by piece, and yield the share that is done.

    Pieces hold few blocks, since a virtual raster decodes them again if they overflow the cache.
    """
    width, height = stack.block
    block = (max(width, _SMALLEST_BLOCK), max(height, _SMALLEST_BLOCK))
    cut = pieces_by_block(stack.grid.window, cells.valid.shape, block, _PIECE_BLOCKS)
    pieces = {piece.window: piece.places for piece in cut}

    def read(window: Window) -> None:
        rows, columns = pieces[window]
        piece = stack.read(window, cells.valid[rows, columns].shape)
        cells.values[:, rows, columns], cells.valid[rows, columns] = piece.values, piece.valid

    thread_bytes = stack.thread_bytes(Window(0, 0, width, height))
    with closing(map_windows(read, list(pieces), progress, thread_bytes)) as finished:
        for count, _ in enumerate(finished, start=1):
            yield count / len(pieces)
