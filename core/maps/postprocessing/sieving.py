"""A minimum mapping unit: small patches join the class with which they share most border.

A patch is a set of cells of one class that touch along their sides. Patches merge one at a time,
the smallest first, so specks that together are large enough survive as one patch.

A patch that is smaller than all its neighbours can merge at once, whatever happens elsewhere. A
window is therefore worked out with a margin, and a patch that the margin cuts off holds back its
neighbours. If that reaches the window itself, the margin is doubled. The result is always that of
sieving the whole map at once.
"""

from __future__ import annotations

import math
from typing import Callable, NamedTuple

import numpy as np

from ...base.errors import LimitError
from ...base.progress import Progress
from ...rasters.grid import Window

_WIDEST_MARGIN = 1024
_RANK_BITS = 44
_SCRAMBLER = 0x9E3779B97F5  # odd, so that no two cells get the same rank


class _Patches(NamedTuple):
    classes: np.ndarray
    sizes: np.ndarray  # as far as they can be seen
    ranks: np.ndarray  # order patches of one size. -1 for a patch that the margin cuts off
    borders: np.ndarray  # rows of (patch, neighbour): one for each cell side of a small patch


def sieve(
    positions_in: Callable[[Window], np.ndarray],
    window: Window,
    min_cells: int,
    blank: int,
    progress: Progress,
) -> np.ndarray:
    """Return a window's class positions without patches of fewer than `min_cells` cells.

    `positions_in` reads any window, with `blank` at nodata and off the map. A patch that borders
    only on nodata stays.
    """
    margin = 8 + 4 * math.isqrt(min_cells)
    while True:
        padded = window.padded(margin)
        labels, patches = _find_patches(positions_in(padded), padded, min_cells, blank)
        classes, is_settled = _merge_small(patches, min_cells, progress)
        inner = labels[margin:-margin, margin:-margin]
        if is_settled.take(inner).all():
            return classes.take(inner)
        if margin == _WIDEST_MARGIN:
            raise LimitError(
                f"Patches of fewer than {min_cells:,} cells depend on each other over more than "
                f"{_WIDEST_MARGIN:,} cells. Lower MIN_CELLS, or lump the map first."
            )
        margin = min(2 * margin, _WIDEST_MARGIN)


def _find_patches(
    positions: np.ndarray, window: Window, min_cells: int, blank: int
) -> tuple[np.ndarray, _Patches]:
    """Return each cell's patch, and the patches. They are joined up from runs along the rows."""
    starts = np.ones(positions.shape, bool)
    starts[:, 1:] = positions[:, 1:] != positions[:, :-1]
    runs = np.cumsum(starts, dtype=np.int32).reshape(positions.shape) - 1
    firsts = np.flatnonzero(starts)
    same_below = positions[1:] == positions[:-1]
    joined = same_below & (starts[1:] | starts[:-1])
    count, of_runs = _components(len(firsts), runs[1:][joined], runs[:-1][joined])
    labels = of_runs.take(runs)

    first = np.empty(count, np.int64)
    first[of_runs[::-1]] = firsts[::-1]
    classes, sizes = positions.take(first), np.bincount(labels.ravel(), minlength=count)
    sizes[classes == blank] = min_cells  # so that nodata never merges
    rows, columns = np.divmod(first, window.width)
    numbers = (rows + window.row) * 1_000_003 + columns + window.column
    ranks = numbers * _SCRAMBLER & (2**_RANK_BITS - 1)
    for rim in (labels[0], labels[-1], labels[:, 0], labels[:, -1]):
        ranks[rim] = -1

    beside, below = starts[:, 1:], ~same_below
    one = np.concatenate([labels[:, 1:][beside], labels[1:][below]])
    other = np.concatenate([labels[:, :-1][beside], labels[:-1][below]])
    borders = np.array([np.concatenate([one, other]), np.concatenate([other, one])])
    matter = (sizes < min_cells)[borders[0]] & (classes != blank)[borders[1]]
    return labels, _Patches(classes, sizes, ranks, borders[:, matter])


def _merge_small(
    patches: _Patches, min_cells: int, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """Return each patch's final class, and whether cells beyond the margin cannot change it."""
    merged_into = np.arange(len(patches.classes))
    while True:
        progress.check()
        patch, neighbour = patches.borders
        order = (np.minimum(patches.sizes, min_cells) << _RANK_BITS + 1) + patches.ranks
        waits = patches.ranks < 0
        waits[patch[order[neighbour] < order[patch]]] = True
        ready = patches.borders[:, ~waits[patch]]
        if not ready.size:
            is_settled = (patches.sizes >= min_cells) | ~waits
            return patches.classes[merged_into], is_settled[merged_into]
        numbers, patches = _merged(patches, ready, min_cells)
        merged_into = numbers[merged_into]


def _merged(patches: _Patches, ready: np.ndarray, min_cells: int) -> tuple[np.ndarray, _Patches]:
    """Merge the patches whose borders are `ready`. Return the new numbers and the new patches."""
    span, classes = int(patches.classes.max()) + 1, patches.classes.copy()
    keys = ready[0].astype(np.int64) * span + classes[ready[1]]
    keys, lengths = np.unique(keys, return_counts=True)
    patch, offered = np.divmod(keys, span)
    # Giving ties to the lowest code would inflate its area.
    luck = (patches.ranks[patch] + offered + 1) * _SCRAMBLER >> 20 & 0xFFFF
    order = np.argsort((lengths << 16) + luck, kind="stable")
    classes[patch[order]] = offered[order]  # the last, which is the longest border, stays

    joined = ready[:, classes[ready[0]] == classes[ready[1]]]
    count, numbers = _components(len(classes), *joined)
    new_classes, ranks = np.empty(count, classes.dtype), np.full(count, 2**_RANK_BITS)
    new_classes[numbers] = classes
    np.minimum.at(ranks, numbers, patches.ranks)
    sizes = np.bincount(numbers, patches.sizes, count).astype(np.int64)
    borders = numbers[patches.borders]
    matter = (borders[0] != borders[1]) & (sizes < min_cells)[borders[0]]
    return numbers, _Patches(new_classes, sizes, ranks, borders[:, matter])


def _components(count: int, one: np.ndarray, other: np.ndarray) -> tuple[int, np.ndarray]:
    """Return the number of connected groups of `count` nodes with these links, and each's group."""
    from scipy.sparse import coo_matrix
    from scipy.sparse.csgraph import connected_components

    links = coo_matrix((np.ones(len(one), bool), (one, other)), (count, count))
    return connected_components(links, directed=False)
