"""The inputs under a viewport: kept in memory where they fit, and otherwise read tile by tile."""

from __future__ import annotations

import math
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from functools import cached_property, partial
from typing import Callable

import numpy as np

from ...core.base.parallel import ordered_map
from ...core.base.progress import Progress
from ...core.inputs.encoding import Encoding
from ...core.inputs.stack import Stack
from ...core.maps.evaluation import EncodedCells, Product, evaluate, margin_of
from ...core.rasters.grid import Window
from ...core.rasters.windows import Cells, map_windows
from ..state.memory import memory_returned
from .tiled_view import TiledView
from .viewport import Placement, Viewport

_KEPT_BYTES = 160 * 2**20  # of all kept views together
_KEPT_VIEWS = 2  # the canvas, and an overview or a second map
_DRAFT_CELLS = 120_000
_LARGE_READ = threading.Lock()  # one at a time, since each takes every core and much memory


class ViewInputs:
    """One viewport's cells. Once they are kept, a snapshot costs one forward pass."""

    def __init__(self, stack: Stack, placement: Placement, is_draft: bool = False) -> None:
        self._stack, self._placement, self._is_draft = stack, placement, is_draft
        self._tiled: TiledView | None = None
        self._strips: Sequence[Cells] = ()  # one for each thread
        self._features: Sequence[EncodedCells] = ()
        self._lock = threading.Lock()
        self._value_bytes = math.prod(placement.shape) * len(stack.bands) * stack.dtype.itemsize

    def kept_bytes(self, encoding: Encoding) -> int:
        """Return the size of the values and their features, or of the values, or 0: what fits."""
        both = self._value_bytes + math.prod(self._placement.shape) * 4 * len(
            encoding.feature_names
        )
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
                for plane, result in zip(planes, [*results, 1]):
                    plane[places] = result
                yield patched

    def paint(
        self, products: Sequence[Product], encoding: Encoding, progress: Progress, keep: bool = True
    ) -> list[np.ndarray]:
        """Return each product's value under each pixel, and 0 off the grid."""
        flat, planes = self._blank(len(products))
        if self._needs_neighbours(products):
            for places, results in self._tiles(encoding, keep).paint(products, encoding, progress):
                for plane, result in zip(planes, results):
                    plane[places] = result
        elif keep and self.kept_bytes(encoding):
            features = self._encoded(encoding, progress)
            paint = partial(evaluate, products, progress=progress)
            with nullcontext() if self._is_roomy(encoding) else memory_returned():
                strips = list(ordered_map(paint, features, len(features)))
            for plane, parts in zip(planes, zip(*strips)):
                np.concatenate([part[0] for part in parts], out=plane)
        else:
            self._stream(products, encoding, planes, progress)
        return self._on_pixels(flat)

    def _blank(self, count: int) -> tuple[np.ndarray, list[np.ndarray]]:
        """Return rows with a last cell for pixels off the grid, and their other cells as planes."""
        flat = np.zeros((count, math.prod(self._placement.shape) + 1), dtype=np.uint32)
        return flat, [cells[:-1].reshape(self._placement.shape) for cells in flat]

    def _on_pixels(self, flat: np.ndarray) -> list[np.ndarray]:
        return [cells.take(self._placement.lookup, mode="clip") for cells in flat]

    def _needs_neighbours(self, products: Sequence[Product]) -> bool:
        return not self._is_draft and bool(self._stack.recipe.margin or margin_of(products))

    def _tiles(self, encoding: Encoding, keep: bool = True) -> TiledView:
        with self._lock:
            if self._tiled is None:
                fits = keep and bool(self.kept_bytes(encoding))
                self._tiled = TiledView(self._stack, self._placement, fits)
            return self._tiled

    def _is_roomy(self, encoding: Encoding) -> bool:
        """Return whether the features are kept too."""
        return self.kept_bytes(encoding) > self._value_bytes

    def _encoded(self, encoding: Encoding, progress: Progress) -> Sequence[EncodedCells]:
        roomy = self._is_roomy(encoding)
        with self._lock:
            if not self._strips:
                with nullcontext() if roomy else _leaving_nothing(self._stack):
                    cells = self._stack.estimate(*self._placement[:2])
                count = min(progress.threads, cells.valid.size // 100_000 + 1, len(cells.valid))
                values = np.array_split(cells.values, count, 1)
                self._strips = list(map(Cells, values, np.array_split(cells.valid, count)))
            if not self._features or self._features[0].encoding is not encoding:
                self._features = ()  # first, so that two models' features are never held at once
                encode = partial(EncodedCells, encoding, keep=roomy)
                self._features = list(ordered_map(encode, self._strips, progress.threads))
            return self._features

    def _stream(
        self,
        products: Sequence[Product],
        encoding: Encoding,
        planes: Sequence[np.ndarray],
        progress: Progress,
    ) -> None:
        stack, size = self._stack, self._stack.window_size()
        tiles = self._placement.tiles(*size)

        def paint(window: Window) -> None:
            places = tiles[window]
            cells = stack.estimate(window, planes[0][places].shape)
            results = evaluate(products, EncodedCells(encoding, cells), progress)
            for plane, result in zip(planes, results):
                plane[places] = result[0]

        with _leaving_nothing(stack):
            thread_bytes = stack.thread_bytes(Window(0, 0, *size))
            for _ in map_windows(paint, list(tiles), progress, thread_bytes):
                progress.check()


@contextmanager
def _leaving_nothing(stack: Stack) -> Iterator[None]:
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
