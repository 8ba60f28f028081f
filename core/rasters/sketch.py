"""A small picture of a whole scene, in a time that does not grow with the scene."""

from __future__ import annotations

import math
import time
from contextlib import closing

import numpy as np

from ..parallel import ordered_map
from ..progress import SILENT, Progress
from .grid import Window
from .stack import Cells, Stack

READING_SECONDS = 6.0
_TRIAL_SIDE = 12
_FEWEST_CELLS = 32  # a side
_STRIPS = 48


def sketch(
    stack: Stack, side: int, seconds: float = READING_SECONDS, progress: Progress = SILENT
) -> Cells:
    """The stack thinned to at most `side` cells a side.

    Without overviews, each cell costs the decoding of its whole block. Where that would take much
    longer than `seconds`, fewer cells are read.
    """
    with closing(stack):
        affordable = _affordable_side(stack, side, seconds * min(progress.threads, 4))
        if affordable < side:
            progress.warn(
                "The rasters are slow to read whole, so they are drawn coarsely, at "
                f"{affordable} cells across. For a sharper picture, build overviews (pyramids) or "
                "choose an extent."
            )
        rows, columns = _shape(stack, affordable)
        edges = _strip_edges(stack, rows)

        def read(strip: tuple[int, int]) -> Cells:
            top, bottom = (round(edge * stack.grid.height / rows) for edge in strip)
            window = Window(0, top, stack.grid.width, bottom - top)
            return stack.read(window, (strip[1] - strip[0], columns))

        strips = []
        with closing(ordered_map(read, zip(edges, edges[1:]), progress.threads)) as results:
            for cells in results:
                strips.append(cells)
                progress.advance(len(strips) / (len(edges) - 1))
    values = np.concatenate([cells.values for cells in strips], axis=1)
    return Cells(values, np.concatenate([cells.valid for cells in strips]))


def resized(cells: Cells, shape: tuple[int, int]) -> Cells:
    """The nearest cells, on a grid of (rows, columns)."""
    rows, columns = np.ix_(*map(nearest_cells, cells.valid.shape, shape))
    return Cells(cells.values[:, rows, columns], cells.valid[rows, columns])


def nearest_cells(count: int, wanted: int) -> np.ndarray:
    """For each of `wanted` equal steps along `count` cells, the cell under its middle."""
    return ((np.arange(wanted) + 0.5) * count / wanted).astype(np.intp)


def _shape(stack: Stack, side: int) -> tuple[int, int]:
    height, width = stack.grid.window.shape
    step = max(1.0, max(height, width) / side)
    return max(1, round(height / step)), max(1, round(width / step))


def _blocks(stack: Stack, side: int) -> int:
    """How many blocks a picture touches, in the file that has the smallest."""
    rows, columns = _shape(stack, side)
    return max(
        min(columns, math.ceil(stack.grid.width / width))
        * min(rows, math.ceil(stack.grid.height / height))
        for width, height in (source.block for source in stack.sources)
    )


def _affordable_side(stack: Stack, side: int, seconds: float) -> int:
    """A trial read is timed, since overviews, compression and networks all change the cost."""
    if stack.grid.width * stack.grid.height * len(stack.bands) < 2**28:
        return side
    stack.read(Window(0, 0, 1, 1))  # opening the files is no part of a block's cost
    started = time.perf_counter()
    stack.read(None, _shape(stack, _TRIAL_SIDE))
    block_seconds = (time.perf_counter() - started) / _blocks(stack, _TRIAL_SIDE)
    if _blocks(stack, side) * block_seconds <= seconds:
        return side
    # The picture will be coarse in any case, and all of the time would make it little finer.
    while side > _FEWEST_CELLS and _blocks(stack, side) * block_seconds > seconds / 2:
        side -= 1
    return side


def _strip_edges(stack: Stack, rows: int) -> list[int]:
    """Rows of the picture at which to cut it, chosen so that no block is decoded twice."""
    tallest = max(source.block[1] for source in stack.sources)
    height = tallest * math.ceil(stack.grid.height / _STRIPS / tallest)
    strips = nearest_cells(stack.grid.height, rows) // height
    return [*np.unique(strips, return_index=True)[1].tolist(), rows]
