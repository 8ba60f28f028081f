"""The dominant class in each square block of a map, after Muttiah, Srinivasan and Engel."""

from __future__ import annotations

import math
from functools import partial

import numpy as np

from ...base.map_options import LumpingOptions
from ...base.progress import SILENT, Progress
from ...base.staging import PathLike, Staging
from ...rasters.aligned import RasterLike
from ...rasters.class_map import ClassMap, class_map_of
from ...rasters.grid import Window
from .recoding import write_classes

_NUMBERS_AT_ONCE = 2**20


def lump(
    classified: RasterLike | ClassMap,
    path: PathLike,
    size: int = LumpingOptions.size.default,
    *,
    keep_grid: bool = False,
    progress: Progress = SILENT,
    staging: Staging | None = None,
) -> None:
    """Write the commonest class of each block of `size` × `size` cells. Nodata has no vote.

    Blocks start at the map's first cell, and those that overhang its edge count what they hold.
    With `keep_grid`, each cell takes its block's class, and nodata stays.
    """
    source = class_map_of(classified, progress.part(0, 0))
    size, grid = LumpingOptions.size.checked(size), source.grid
    if keep_grid:
        side = 256 * math.ceil(max(2 * size, 768) / 256)
    else:
        side = 16 * math.ceil(768 / size / 16)
        blocks = _blocks_over(grid.window, size)
        grid = grid.cropped(_cells_under(blocks, size), blocks.shape)
    progress.log(f"Lumping squares of {size} × {size} cells, onto {grid.describe()}.")
    compute = partial(_spread if keep_grid else _dominant, source, size, progress)
    write_classes(source, path, grid, (side, side), compute, progress, staging)


def _spread(source: ClassMap, size: int, progress: Progress, window: Window) -> np.ndarray:
    blocks, blank = _blocks_over(window, size), len(source.legend)
    rows = np.arange(window.row, window.row + window.height) // size - blocks.row
    columns = np.arange(window.column, window.column + window.width) // size - blocks.column
    spread = _dominant(source, size, progress, blocks).take(columns, axis=1).take(rows, axis=0)
    spread[source.positions(window) == blank] = blank
    return spread


def _dominant(source: ClassMap, size: int, progress: Progress, blocks: Window) -> np.ndarray:
    """Return each block's class, working in parts so that memory stays small."""
    blank = len(source.legend)
    side = max(1, math.isqrt(_NUMBERS_AT_ONCE // max(size**2, blank + 1)))
    winners = np.empty(blocks.shape, np.min_scalar_type(blank))
    for part in blocks.tiles(side, side):
        progress.check()
        positions = source.positions(_cells_under(part, size))
        winners[part.shifted(-blocks.column, -blocks.row).slices] = _winners(positions, size, blank)
    return winners


def _winners(positions: np.ndarray, size: int, blank: int) -> np.ndarray:
    height, width = (length // size for length in positions.shape)
    firsts = np.arange(height * width).reshape(height, width) * (blank + 1)
    votes = positions.reshape(height, size, -1) + firsts.repeat(size, axis=1)[:, None]
    scores = np.bincount(votes.ravel(), minlength=firsts.size * (blank + 1))
    # The middle cell has half a vote more. Giving ties to the lowest code would inflate its area.
    scores *= 2
    scores[firsts + positions[size // 2 :: size, size // 2 :: size]] += 1
    scores = scores.reshape(height, width, -1)
    scores[..., blank] = 1  # less than any one vote, and more than none
    return scores.argmax(axis=2)


def _blocks_over(cells: Window, size: int) -> Window:
    columns = np.array([cells.column, cells.column + cells.width - 1])
    rows = np.array([cells.row, cells.row + cells.height - 1])
    return Window.around(columns // size, rows // size)


def _cells_under(blocks: Window, size: int) -> Window:
    return Window(*(length * size for length in blocks))
