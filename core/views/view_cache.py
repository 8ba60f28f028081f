"""The inputs under a viewport: kept in memory where they fit, and otherwise read tile by tile."""

from __future__ import annotations

import math
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from functools import cached_property, partial
from typing import Callable

import numpy as np

from ..base.parallel import memory_returned, ordered_map
from ..base.progress import Progress
from ..inputs.encoding import Encoding
from ..inputs.filters import trim
from ..inputs.stack import Stack
from ..maps.evaluation import EncodedCells, Product, evaluate, evaluate_window, margin_of
from ..rasters.grid import Window
from ..rasters.overview import Overview
from ..rasters.thinning import nearest_cells
from ..rasters.windows import Cells, map_windows
from .viewport import Placement, Viewport

_KEPT_BYTES = 160 * 2**20  # of all kept views together
_KEPT_VIEWS = 2  # the canvas, and an overview or a second map
_DRAFT_CELLS = 120_000
_LARGE_READ = threading.Lock()  # one at a time, since each takes every core and much memory
_VIEW_SIDE, _VIEW_BYTES = 400, 16 * 2**20
_QUICK_CELLS = 200_000  # a window of no more needs no draft
_RESULT_BYTES = 96  # for a cell: its probabilities, and the planes that smooth them
Slices = tuple[slice, slice]


class _Tiles:
    """One viewport's tiles. Those that were read are kept, if `keep` says that there is room.

    Texture and smoothing on thinned cells would be wrong, so with `exact` each pixel's cell is
    computed from its neighbours at full resolution. Meanwhile the canvas shows a draft.
    """

    def __init__(self, stack: Stack, placement: Placement, exact: bool, keep: bool) -> None:
        self._stack, self._placement, self._keep = stack, placement, keep
        self._read = stack.read if exact else stack.estimate
        self._is_thinned = placement.shape != placement.window.shape
        result_bytes = _RESULT_BYTES if exact else 0
        size = stack.window_size(result_bytes)
        self._thread_bytes = stack.thread_bytes(Window(0, 0, *size), result_bytes)
        self._tiles = placement.tiles(*size, of_source=exact)
        self._cells: dict[Window, Cells] = {}  # each with its margin
        self._margin = 0

    def is_quick(self, products: Sequence[Product]) -> bool:
        """Return whether the exact picture comes soon enough to need no draft."""
        is_kept = margin_of(products) == self._margin and len(self._cells) == len(self._tiles)
        return is_kept or math.prod(self._placement.window.shape) <= _QUICK_CELLS

    def paint(
        self, products: Sequence[Product], encoding: Encoding, progress: Progress
    ) -> Iterator[tuple[Slices, list[np.ndarray]]]:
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
            cells = kept.get(window) or self._read(
                window.padded(margin), (rows + 2 * margin, columns + 2 * margin)
            )
            if self._keep:
                kept[window] = cells
            results = evaluate(products, EncodedCells(encoding, cells), progress)
            return [trim(result[0], margin) for result in results]

        painted = map_windows(paint_tile, list(self._tiles), progress, self._thread_bytes)
        for window, planes in painted:
            yield self._tiles[window], planes


class ViewInputs:
    """One viewport's cells. Once they are kept, a snapshot costs one forward pass."""

    def __init__(self, stack: Stack, placement: Placement, is_draft: bool = False) -> None:
        self._stack, self._placement, self._is_draft = stack, placement, is_draft
        self._tiled: _Tiles | None = None
        self._strips: Sequence[Cells] = ()  # one for each thread
        self._features: Sequence[EncodedCells] = ()
        self._lock = threading.Lock()
        self._value_bytes = math.prod(placement.shape) * len(stack.bands) * stack.dtype.itemsize

    def kept_bytes(self, encoding: Encoding) -> int:
        """Return the bytes to cache: values and features if both fit, else the values, else 0."""
        feature_bytes = math.prod(self._placement.shape) * 4 * len(encoding.feature_names)
        both = self._value_bytes + feature_bytes
        return next(size for size in (both, self._value_bytes, 0) if size <= _KEPT_BYTES)

    @cached_property
    def draft(self) -> ViewInputs:
        """The same view on fewer cells, whose neighbourhoods are only estimated."""
        return ViewInputs(self._stack, self._placement.coarser(_DRAFT_CELLS), is_draft=True)

    def is_quick(self, products: Sequence[Product], encoding: Encoding) -> bool:
        """Return whether `paint` comes soon enough to need no draft."""
        return not self._needs_neighbours(products) or self._tiles(encoding).is_quick(products)

    def refine(
        self, products: Sequence[Product], encoding: Encoding, progress: Progress
    ) -> Iterator[Callable[[Sequence[np.ndarray]], list[np.ndarray]]]:
        """After each tile, yield a function that lays the finished tiles over the drafts."""
        flat, planes = self._blank(len(products) + 1)  # the last marks what is finished

        def patched(drafts: Sequence[np.ndarray]) -> list[np.ndarray]:
            *pictures, finished = self._on_pixels(flat)
            return [np.where(finished, *pair) for pair in zip(pictures, drafts)]

        with memory_returned(), closing(self._stack):
            for places, results in self._tiles(encoding).paint(products, encoding, progress):
                _fill(planes, [(places, [*results, np.ones(1)])])
                yield patched

    def paint(
        self, products: Sequence[Product], encoding: Encoding, progress: Progress, keep: bool = True
    ) -> list[np.ndarray]:
        """Return each product's value under each pixel, and 0 off the grid."""
        flat, planes = self._blank(len(products))
        if self._needs_neighbours(products):
            _fill(planes, self._tiles(encoding, keep).paint(products, encoding, progress))
        elif keep and self.kept_bytes(encoding):
            features = self._encoded(encoding, progress)
            paint = partial(evaluate, products, progress=progress)
            with nullcontext() if self._keeps_features(encoding) else memory_returned():
                strips = list(ordered_map(paint, features, len(features)))
            for plane, parts in zip(planes, zip(*strips)):
                np.concatenate([part[0] for part in parts], out=plane)
        else:
            tiles = _Tiles(self._stack, self._placement, exact=False, keep=False)
            with _uncached_read(self._stack):
                _fill(planes, tiles.paint(products, encoding, progress))
        return self._on_pixels(flat)

    def _blank(self, count: int) -> tuple[np.ndarray, list[np.ndarray]]:
        """Return rows with a last cell for pixels off the grid, and their other cells as planes."""
        flat = np.zeros((count, math.prod(self._placement.shape) + 1), dtype=np.uint32)
        return flat, [cells[:-1].reshape(self._placement.shape) for cells in flat]

    def _on_pixels(self, flat: np.ndarray) -> list[np.ndarray]:
        return [cells.take(self._placement.lookup, mode="clip") for cells in flat]

    def _needs_neighbours(self, products: Sequence[Product]) -> bool:
        return not self._is_draft and bool(self._stack.recipe.margin or margin_of(products))

    def _tiles(self, encoding: Encoding, keep: bool = True) -> _Tiles:
        with self._lock:
            if self._tiled is None:
                fits = keep and bool(self.kept_bytes(encoding))
                self._tiled = _Tiles(self._stack, self._placement, exact=True, keep=fits)
            return self._tiled

    def _keeps_features(self, encoding: Encoding) -> bool:
        return self.kept_bytes(encoding) > self._value_bytes

    def _encoded(self, encoding: Encoding, progress: Progress) -> Sequence[EncodedCells]:
        keep = self._keeps_features(encoding)
        with self._lock:
            if not self._strips:
                with nullcontext() if keep else _uncached_read(self._stack):
                    cells = self._stack.estimate(*self._placement[:2])
                count = min(progress.threads, cells.valid.size // 100_000 + 1, len(cells.valid))
                self._strips = cells.strips(count)
            if not self._features or self._features[0].encoding is not encoding:
                self._features = ()  # first, so that two models' features are never held at once
                encode = partial(EncodedCells, encoding, keep=keep)
                self._features = list(ordered_map(encode, self._strips, progress.threads))
            return self._features


def _fill(planes: Sequence[np.ndarray], tiles: Iterable[tuple[Slices, list[np.ndarray]]]) -> None:
    for places, results in tiles:
        for plane, result in zip(planes, results):
            plane[places] = result


@contextmanager
def _uncached_read(stack: Stack) -> Iterator[None]:
    """Close the files after a read, since GDAL's cache would grow with every view."""
    with _LARGE_READ, memory_returned(), closing(stack):
        yield


class ViewCache:
    """The inputs of the latest viewports. They outlast a model, so that retraining is quick."""

    def __init__(self, stack: Stack) -> None:
        self.stack = stack
        self._kept: dict[Viewport, ViewInputs] = {}
        self._lock = threading.Lock()

    def get(self, viewport: Viewport, encoding: Encoding) -> ViewInputs | None:
        with self._lock:
            inputs = self._kept.pop(viewport, None) or self.once(viewport)
            if inputs is not None:
                kept = self._kept
                kept[viewport] = inputs
                while len(kept) > _KEPT_VIEWS or (
                    sum(other.kept_bytes(encoding) for other in kept.values()) > _KEPT_BYTES
                ):
                    del kept[next(iter(kept))]
            return inputs

    def once(self, viewport: Viewport) -> ViewInputs | None:
        """Return inputs that are not cached, or None if the rasters are out of sight."""
        placement = viewport.place(self.stack.grid)
        return placement and ViewInputs(self.stack, placement)


def coarse_view(stack: Stack, viewport: Viewport) -> Overview | None:
    """Return the cells under a viewport, thinned for small maps, or None if out of sight."""
    whole = viewport.pixels.window
    coarse = viewport.part(whole, (whole.height // 4 + 1, whole.width // 4 + 1))
    placement = coarse.place(stack.grid)
    if placement is None:
        return None
    side = min(_VIEW_SIDE, math.isqrt(_VIEW_BYTES // len(stack.bands) // stack.dtype.itemsize))
    window, shape = placement.window, placement.window.shape_within(side)
    return Overview(stack.grid.cropped(window, shape), stack.estimate(window, shape))
