"""The exact map of a model that looks at neighbours, computed tile by tile.

Texture and smoothing on thinned cells would be wrong, so each pixel's cell is computed from its
neighbours at full resolution. That takes time, during which the canvas shows a draft.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from ...core.base.progress import Progress
from ...core.inputs.encoding import Encoding
from ...core.inputs.filters import trim
from ...core.inputs.stack import Stack
from ...core.maps.evaluation import EncodedCells, Product, evaluate, evaluate_window, margin_of
from ...core.rasters.grid import Window
from ...core.rasters.thinning import nearest_cells
from ...core.rasters.windows import Cells, map_windows
from .viewport import Placement

_QUICK_CELLS = 200_000  # a window of no more needs no draft
_RESULT_BYTES = 96  # for a cell: its probabilities, and the planes that smooth them
Places = tuple[slice, slice]


class TiledView:
    """One viewport's tiles. Those that were read are kept, if `keep` says that there is room."""

    def __init__(self, stack: Stack, placement: Placement, keep: bool) -> None:
        self._stack, self.placement, self._keep = stack, placement, keep
        self._is_thinned = placement.shape != placement.window.shape
        self._size = stack.window_size(_RESULT_BYTES)
        self._tiles = placement.tiles(*self._size, of_source=True)
        self._cells: dict[Window, Cells] = {}  # by the window with its margin
        self._margin = 0

    def is_quick(self, products: Sequence[Product]) -> bool:
        """Return whether the exact picture comes soon enough to need no draft."""
        is_kept = margin_of(products) == self._margin and len(self._cells) == len(self._tiles)
        return is_kept or math.prod(self.placement.window.shape) <= _QUICK_CELLS

    def paint(
        self, products: Sequence[Product], encoding: Encoding, progress: Progress
    ) -> Iterator[tuple[Places, list[np.ndarray]]]:
        """Yield each tile's places in the placement's shape, and its products there."""
        margin = margin_of(products)
        if margin != self._margin:
            self._cells, self._margin = {}, margin
        kept = self._cells

        def paint_tile(window: Window) -> list[np.ndarray]:
            rows, columns = (part.stop - part.start for part in self._tiles[window])
            if margin and self._is_thinned:
                results, _ = evaluate_window(products, encoding, self._stack, window, progress)
                picks = np.ix_(*map(nearest_cells, window.shape, (rows, columns)))
                return [result[0][picks] for result in results]
            cells = kept.get(window) or self._stack.read(
                window.padded(margin), (rows + 2 * margin, columns + 2 * margin)
            )
            if self._keep:
                kept[window] = cells
            results = evaluate(products, EncodedCells(encoding, cells), progress)
            return [trim(result[0], margin) for result in results]

        thread_bytes = self._stack.thread_bytes(Window(0, 0, *self._size), _RESULT_BYTES)
        for window, planes in map_windows(paint_tile, list(self._tiles), progress, thread_bytes):
            yield self._tiles[window], planes
