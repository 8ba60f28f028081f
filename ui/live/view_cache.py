"""The inputs under a viewport: kept in memory where they fit, and otherwise read tile by tile."""

from __future__ import annotations

import math
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from functools import partial

import numpy as np

from ...core.base.parallel import ordered_map
from ...core.base.progress import Progress
from ...core.inputs.encoding import Encoding
from ...core.maps.evaluation import EncodedCells, Product, evaluate
from ...core.rasters.grid import Window
from ...core.rasters.stack import Cells, Stack, map_windows
from ..state.memory import memory_returned
from .viewport import Placement, Viewport

_KEPT_BYTES = 160 * 2**20  # of all kept views together
_KEPT_VIEWS = 2  # the canvas, and an overview or a second map
_LARGE_READ = threading.Lock()  # one at a time, since each takes every core and much memory


class ViewInputs:
    """One viewport's cells. Once they are kept, a snapshot costs one forward pass."""

    def __init__(self, stack: Stack, placement: Placement) -> None:
        self._stack, self._placement = stack, placement
        self._strips: Sequence[Cells] = ()  # one for each thread
        self._features: Sequence[EncodedCells] = ()
        self._lock = threading.Lock()
        self._value_bytes = math.prod(placement.shape) * len(stack.bands) * stack.dtype.itemsize

    def kept_bytes(self, encoding: Encoding) -> int:
        """The values and their features, the values alone, or nothing: whatever fits."""
        both = self._value_bytes + math.prod(self._placement.shape) * 4 * len(
            encoding.feature_names
        )
        return next(size for size in (both, self._value_bytes, 0) if size <= _KEPT_BYTES)

    def paint(
        self, products: Sequence[Product], encoding: Encoding, progress: Progress, keep: bool = True
    ) -> list[np.ndarray]:
        """Each product's value under each pixel, and 0 off the grid."""
        rows, columns = self._placement.shape
        flat = np.zeros((len(products), rows * columns + 1), dtype=np.uint32)
        planes = [cells[:-1].reshape(rows, columns) for cells in flat]
        if keep and self.kept_bytes(encoding):
            features = self._encoded(encoding, progress)
            paint = partial(evaluate, products, progress=progress)
            with nullcontext() if self._is_roomy(encoding) else memory_returned():
                strips = list(ordered_map(paint, features, len(features)))
            for plane, parts in zip(planes, zip(*strips)):
                np.concatenate([part[0] for part in parts], out=plane)
        else:
            self._stream(products, encoding, planes, progress)
        return [cells.take(self._placement.lookup, mode="clip") for cells in flat]

    def _is_roomy(self, encoding: Encoding) -> bool:
        """Whether the features are kept too."""
        return self.kept_bytes(encoding) > self._value_bytes

    def _encoded(self, encoding: Encoding, progress: Progress) -> Sequence[EncodedCells]:
        roomy = self._is_roomy(encoding)
        with self._lock:
            if not self._strips:
                with nullcontext() if roomy else _leaving_nothing(self._stack):
                    cells = self._stack.read(self._placement.window, self._placement.shape)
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
            cells = stack.read(window, planes[0][places].shape)
            results = evaluate(products, EncodedCells(encoding, cells), progress)
            for plane, result in zip(planes, results):
                plane[places] = result[0]

        with _leaving_nothing(stack):
            thread_bytes = stack.thread_bytes(Window(0, 0, *size))
            for _ in map_windows(paint, list(tiles), progress, thread_bytes):
                progress.check()


@contextmanager
def _leaving_nothing(stack: Stack) -> Iterator[None]:
    """Closing the files frees their blocks in GDAL's cache, which would grow with every view."""
    with _LARGE_READ, memory_returned(), closing(stack):
        yield


class ViewCache:
    """Those of the latest viewports. They outlast a model, for retraining to be quick."""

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
        """None if the rasters are out of sight."""
        placement = viewport.place(self.stack.grid)
        return placement and ViewInputs(self.stack, placement)
