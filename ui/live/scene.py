"""Pictures of a snapshot, painted once for all the layers that show it."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...core.base.progress import Progress
from ...core.methods.predictor import Predictor
from ...core.rasters.grid import Window
from ..state.records import LiveMap, MapKind
from .maps import ModelMaps
from .view_cache import ViewCache, ViewInputs
from .viewport import Viewport

_MOST_PIXELS = 5_000_000  # a larger picture, such as a print's, is drawn in strips and not kept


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
    views: ViewCache
    predictor: Predictor
    _changing: _Pictures
    _lasting: _Pictures  # the applicability, which is slow and the same at every snapshot

    @classmethod
    def of(cls, maps: ModelMaps, views: ViewCache, predictor: Predictor) -> Scene:
        return cls(maps, views, predictor, _Pictures(), _Pictures())

    def at(self, predictor: Predictor) -> Scene:
        return replace(self, predictor=predictor, _changing=_Pictures())

    def pictures(
        self, live_map: LiveMap, others: Sequence[LiveMap], viewport: Viewport, progress: Progress
    ) -> Iterator[tuple[Window, np.ndarray]]:
        """Pixels that cover the viewport. `others` are painted in the same pass, for later."""
        whole, rows = viewport.pixels.window, _affordable_rows(viewport)
        if rows >= whole.height:
            picture = self._kept_picture(live_map, others, viewport, progress)
            yield from [] if picture is None else [(whole, picture)]
            return
        for strip in whole.tiles(whole.width, max(rows // 4, 1)):
            progress.check()
            if inputs := self.views.once(viewport.part(strip)):
                yield strip, self._paint([live_map], inputs, progress, keep=False)[0]

    def prepare(self, wanted: Sequence[LiveMap], viewport: Viewport, progress: Progress) -> None:
        """Paint ahead, so that the canvas keeps its last picture until the next is ready."""
        changing = [entry for entry in wanted if entry.kind is not MapKind.APPLICABILITY]
        if changing and _affordable_rows(viewport) >= viewport.pixels.height:
            self._kept_picture(changing[0], changing, viewport, progress)

    def _kept_picture(
        self, live_map: LiveMap, others: Sequence[LiveMap], viewport: Viewport, progress: Progress
    ) -> np.ndarray | None:
        lasts = live_map.kind is MapKind.APPLICABILITY
        kept = self._lasting if lasts else self._changing
        with kept.lock:
            if kept.viewport != viewport:
                kept.viewport, kept.by_map = viewport, {}
            if live_map not in kept.by_map:
                progress.check()
                inputs = self.views.get(viewport, self.maps.model.encoding)
                if inputs is None:
                    return None
                alike = [m for m in others if (m.kind is MapKind.APPLICABILITY) == lasts]
                missing = [m for m in dict.fromkeys([live_map, *alike]) if m not in kept.by_map]
                kept.by_map.update(zip(missing, self._paint(missing, inputs, progress)))
            return kept.by_map[live_map]

    def _paint(
        self, wanted: Sequence[LiveMap], inputs: ViewInputs, progress: Progress, keep: bool = True
    ) -> list[np.ndarray]:
        products = [self.maps.painted(entry, self.predictor, progress) for entry in wanted]
        return inputs.paint(products, self.maps.model.encoding, progress, keep)


def _affordable_rows(viewport: Viewport) -> int:
    return max(_MOST_PIXELS // max(viewport.pixels.width, 1), 1)
