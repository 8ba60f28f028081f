"""Pictures of a snapshot. A view's inputs are read once, and a snapshot costs one forward pass."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ...core.classifiers.encoding import Encoding
from ...core.classifiers.predictor import Predictor
from ...core.models.evaluation import Features, evaluate
from ...core.parallel import ordered_map
from ...core.progress import Progress
from ...core.rasters.grid import Window
from ...core.rasters.stack import Cells, Stack
from ..state.records import LiveMap, MapKind
from .maps import ModelMaps
from .viewport import Viewport

_VIEW_BYTES = 250 * 2**20  # a larger view, such as a print's, is drawn in strips and not kept
_KEPT_VIEWS = 2  # the canvas, and an overview or a second map


class _Sight(NamedTuple):
    lookup: np.ndarray
    strips: Sequence[Cells]  # one for each thread
    features: Sequence[Features] = ()


class Sights:
    """The inputs under the latest viewports. They outlast a model, for retraining to be quick."""

    def __init__(self, stack: Stack) -> None:
        self.stack = stack
        self._kept: dict[Viewport, _Sight | None] = {}
        self._lock = threading.Lock()

    def get(self, viewport: Viewport, encoding: Encoding, progress: Progress) -> _Sight | None:
        with self._lock:
            sight = self._kept.pop(viewport, None)
            for stale in list(self._kept)[: 1 - _KEPT_VIEWS]:
                del self._kept[stale]
            self._kept[viewport] = _encoded(
                sight or self._read(viewport, progress), encoding, progress
            )
            return self._kept[viewport]

    def once(self, viewport: Viewport, encoding: Encoding, progress: Progress) -> _Sight | None:
        return _encoded(self._read(viewport, progress), encoding, progress)

    def _read(self, viewport: Viewport, progress: Progress) -> _Sight | None:
        progress.check()
        placement = viewport.place(self.stack.grid)
        if placement is None:
            return None
        cells = self.stack.read(placement.window, placement.shape)
        count = min(progress.threads, cells.valid.size // 100_000 + 1, len(cells.valid))
        parts = zip(np.array_split(cells.values, count, 1), np.array_split(cells.valid, count))
        return _Sight(placement.lookup, [Cells(*part) for part in parts])


def _encoded(sight: _Sight | None, encoding: Encoding, progress: Progress) -> _Sight | None:
    if sight is None or (sight.features and sight.features[0].encoding is encoding):
        return sight
    encode = partial(Features, encoding, keep=True)
    return sight._replace(features=list(ordered_map(encode, sight.strips, progress.threads)))


class _Pictures:
    """Those of the latest viewport. Whoever holds the lock is painting them."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.viewport: Viewport | None = None
        self.by_map: dict[LiveMap, np.ndarray] = {}


@dataclass(frozen=True, eq=False)
class Scene:
    """One snapshot of one model. Any thread may ask for its pictures."""

    maps: ModelMaps
    sights: Sights
    predictor: Predictor
    _changing: _Pictures
    _lasting: _Pictures  # the applicability, which is slow and the same at every snapshot

    @classmethod
    def of(cls, maps: ModelMaps, sights: Sights, predictor: Predictor) -> Scene:
        return cls(maps, sights, predictor, _Pictures(), _Pictures())

    def at(self, predictor: Predictor) -> Scene:
        return replace(self, predictor=predictor, _changing=_Pictures())

    def pictures(
        self, live_map: LiveMap, others: Sequence[LiveMap], viewport: Viewport, progress: Progress
    ) -> Iterator[tuple[Window, np.ndarray]]:
        """Pixels that cover the viewport. `others` are painted in the same pass, for later."""
        whole, encoding = viewport.pixels.window, self.maps.model.encoding
        rows = self._affordable_rows(viewport)
        if rows >= whole.height:
            picture = self._kept_picture(live_map, others, viewport, progress)
            yield from [] if picture is None else [(whole, picture)]
            return
        for strip in whole.tiles(whole.width, max(rows // 4, 1)):
            if sight := self.sights.once(viewport.part(strip), encoding, progress):
                yield strip, self._paint([live_map], sight, progress)[0]

    def prepare(self, wanted: Sequence[LiveMap], viewport: Viewport, progress: Progress) -> None:
        """Paint ahead, so that the canvas keeps its last picture until the next is ready."""
        changing = [entry for entry in wanted if entry.kind is not MapKind.APPLICABILITY]
        if changing and self._affordable_rows(viewport) >= viewport.pixels.height:
            self._kept_picture(changing[0], changing, viewport, progress)

    def _affordable_rows(self, viewport: Viewport) -> int:
        stack, features = self.sights.stack, len(self.maps.model.encoding.feature_names)
        cell_bytes = 4 * features + len(stack.bands) * stack.dtype.itemsize + 16
        return max(_VIEW_BYTES // cell_bytes // max(viewport.pixels.width, 1), 1)

    def _kept_picture(
        self, live_map: LiveMap, others: Sequence[LiveMap], viewport: Viewport, progress: Progress
    ) -> np.ndarray | None:
        lasts = live_map.kind is MapKind.APPLICABILITY
        kept = self._lasting if lasts else self._changing
        with kept.lock:
            if kept.viewport != viewport:
                kept.viewport, kept.by_map = viewport, {}
            if live_map not in kept.by_map:
                sight = self.sights.get(viewport, self.maps.model.encoding, progress)
                if sight is None:
                    return None
                alike = [m for m in others if (m.kind is MapKind.APPLICABILITY) == lasts]
                missing = [m for m in dict.fromkeys([live_map, *alike]) if m not in kept.by_map]
                kept.by_map.update(zip(missing, self._paint(missing, sight, progress)))
            return kept.by_map[live_map]

    def _paint(
        self, wanted: Sequence[LiveMap], sight: _Sight, progress: Progress
    ) -> list[np.ndarray]:
        products = [self.maps.painted(entry, self.predictor, progress) for entry in wanted]
        paint = partial(evaluate, products, progress=progress)
        strips = ordered_map(paint, sight.features, len(sight.features))
        clear = np.zeros(1, dtype=np.uint32)
        return [
            np.concatenate([*(strip.ravel() for strip in parts), clear]).take(
                sight.lookup, mode="clip"
            )
            for parts in zip(*strips)
        ]
