"""The cells on which a network learns to copy a model: a scene's own, or rows like a table's."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing

import numpy as np

from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from ..inputs.stack import Stack
from ..rasters.bands import Band, Kind
from ..rasters.grid import Window
from ..rasters.patches import map_patches
from ..rasters.windows import NO_CELLS, Cells

DEFAULT_CELLS = 60_000
_MOST_VALUES = 12_000_000
_BLOCK, _BLOCKS = 128, 256  # a huge scene is read only in that many places
_SMALL_PATCH, _LARGE_PATCH = 4, 16


def scene_cells(
    stack: Stack,
    count: int = DEFAULT_CELLS,
    seed: int = 0,
    progress: Progress = SILENT,
    *,
    smooth: int = 0,
) -> Cells:
    """Return about `count` cells, as random square patches of the scene laid side by side.

    With `smooth` the patches are large enough, and far enough apart, to be smoothed at that radius.
    """
    side = _LARGE_PATCH if smooth else _SMALL_PATCH
    wanted = max(_affordable(count, len(stack.bands)) // side**2, 1)

    def read(block: Window) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
        cells = stack.read(block)
        valid = _squares(cells.valid, side)
        keys = np.random.default_rng([seed, block.column, block.row]).random(len(valid))
        own = valid.any(axis=(1, 2))
        return (keys[own], _squares(cells.values, side)[:, own], valid[own]) if own.any() else None

    # Each square draws a key, and those with the lowest keys are kept.
    keys = np.empty(0)
    values = np.empty((len(stack.bands), 0, side, side), stack.dtype)
    valid = np.empty((0, side, side), bool)
    with closing(stack):
        for own_keys, own_values, own_valid in map_patches(read, stack, _BLOCK, _BLOCKS, progress):
            new = own_keys < (keys.max() if len(keys) >= wanted else 1)
            keys = np.append(keys, own_keys[new])
            values = np.concatenate([values, own_values[:, new]], axis=1)
            valid = np.concatenate([valid, own_valid[new]])
            if len(keys) > 1.5 * wanted:
                kept = np.argsort(keys)[:wanted]
                keys, values, valid = keys[kept], values[:, kept], valid[kept]
    if not len(keys):
        raise InputError(NO_CELLS)
    kept = np.argsort(keys)[:wanted]
    return Cells(_side_by_side(values[:, kept], smooth), _side_by_side(valid[kept], smooth))


def table_cells(
    bands: Sequence[Band],
    rows: np.ndarray,
    count: int = DEFAULT_CELLS,
    seed: int = 0,
    ranges: np.ndarray | None = None,
) -> Cells:
    """Return `count` cells that lie near and between the rows of a table (samples, bands).

    The rows alone are too few to show where a model draws its boundaries. `ranges` (2, bands)
    are those of the samples, if the rows are their means.
    """
    generator, count = np.random.default_rng(seed), _affordable(count, len(bands))
    is_measured = np.array([band.kind is Kind.CONTINUOUS for band in bands])
    low, high = (rows.min(axis=0), rows.max(axis=0)) if ranges is None else ranges
    first, second, third = (rows[generator.integers(len(rows), size=count)] for _ in range(3))
    # A step along the difference of two rows keeps the correlations between the inputs.
    reach = generator.random((count, 1)) * 0.4
    moved = first + reach * (second - third)
    moved += generator.standard_normal(moved.shape) * (0.4 * reach * rows.std(axis=0))
    swapped = np.where(generator.random(first.shape) < reach, second, first)
    values = np.where(is_measured, np.clip(moved, low, high), swapped)
    return Cells.of_table(values)


def _affordable(count: int, bands: int) -> int:
    return min(count, _MOST_VALUES // bands)


def _squares(planes: np.ndarray, side: int) -> np.ndarray:
    """Cut (…, rows, columns) into (…, patches, side, side), filling the ragged edges with 0."""
    *lead, rows, columns = planes.shape
    if rows % side or columns % side:
        planes = np.pad(planes, [(0, 0)] * len(lead) + [(0, -rows % side), (0, -columns % side)])
    squares = planes.reshape(*lead, planes.shape[-2] // side, side, -1, side)
    return squares.swapaxes(-3, -2).reshape(*lead, -1, side, side)


def _side_by_side(patches: np.ndarray, gap: int) -> np.ndarray:
    """Lay (…, patches, side, side) in one row, with `gap` columns of 0 after each."""
    spaced = np.pad(patches, [(0, 0)] * (patches.ndim - 1) + [(0, gap)])
    return spaced.swapaxes(-3, -2).reshape(*patches.shape[:-3], patches.shape[-1], -1)
