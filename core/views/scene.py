"""Pictures of a snapshot, painted once for all the layers that show it."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

import numpy as np

from ..base.progress import Progress
from ..methods.predictor import Predictor
from ..rasters.grid import Window
from .live_maps import APPLICABILITY_MAP, LiveMap, Maps
from .view_cache import ViewCache
from .viewport import Viewport

_MOST_PIXELS = 5_000_000  # a larger picture, such as a print's, is drawn in strips and not kept
_REFINING_SECONDS = 0.3  # between the pictures of a draft that is being refined
OwnMaps = TypeVar("OwnMaps", bound=Maps)


class _Pictures:
    """The pictures of the latest viewport. Whoever holds the lock is painting them."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.viewport: Viewport | None = None
        self.by_map: dict[LiveMap, np.ndarray] = {}
        self.drafts: tuple[LiveMap, ...] = ()


@dataclass(frozen=True, eq=False)
class Scene(Generic[OwnMaps]):
    """One snapshot of one model, or a map of the inputs. Any thread may ask for its pictures."""

    maps: OwnMaps
    views: ViewCache
    predictor: Predictor
    _changing: _Pictures
    _lasting: _Pictures  # the applicability, which is slow and the same at every snapshot

    @classmethod
    def of(cls, maps: OwnMaps, views: ViewCache, predictor: Predictor) -> Scene[OwnMaps]:
        return cls(maps, views, predictor, _Pictures(), _Pictures())

    def at(self, predictor: Predictor) -> Scene[OwnMaps]:
        return replace(self, predictor=predictor, _changing=_Pictures())

    def pictures(
        self,
        live_map: LiveMap,
        others: Sequence[LiveMap],
        viewport: Viewport,
        progress: Progress,
        on_canvas: bool,
    ) -> Iterator[tuple[Window, np.ndarray]]:
        """Yield pixels that cover the viewport. `others` are painted in the same pass, for later.

        Only a picture `on_canvas` may be a draft, since only that is refined afterwards.
        """
        whole, rows = viewport.pixels.window, _affordable_rows(viewport)
        encoding = self.maps.encoding
        if rows >= whole.height and on_canvas:
            picture = self._kept_picture(live_map, others, viewport, progress)
            yield from [] if picture is None else [(whole, picture)]
            return
        products = self.maps.painted([live_map], self.predictor, progress, draft=False)
        if rows >= whole.height:
            if inputs := self.views.get(viewport, encoding):
                yield whole, inputs.paint(products, encoding, progress)[0]
            return
        for strip in whole.tiles(whole.width, max(rows // 4, 1)):
            progress.check()
            if inputs := self.views.once(viewport.part(strip)):
                yield strip, inputs.paint(products, encoding, progress, keep=False)[0]

    def prepare(self, wanted: Sequence[LiveMap], viewport: Viewport, progress: Progress) -> None:
        """Paint ahead, so that the canvas keeps its last picture until the next is ready."""
        changing = [entry for entry in wanted if entry != APPLICABILITY_MAP]
        if changing and _affordable_rows(viewport) >= viewport.pixels.height:
            self._kept_picture(changing[0], changing, viewport, progress)

    def has_drafts(self, viewport: Viewport) -> bool:
        return any(it.drafts and it.viewport == viewport for it in (self._changing, self._lasting))

    def refine(self, viewport: Viewport, progress: Progress) -> Iterator[None]:
        """Replace the drafts of a viewport by exact pictures. Yield whenever they have changed."""
        for kept in (self._changing, self._lasting):
            with kept.lock:
                wanted, by_map = kept.drafts if kept.viewport == viewport else (), kept.by_map
            inputs = self.views.get(viewport, self.maps.encoding) if wanted else None
            if inputs is None:
                continue
            products = self.maps.painted(wanted, self.predictor, progress, draft=False)
            drafts, due = [by_map[entry] for entry in wanted], time.monotonic() + _REFINING_SECONDS
            for patched in inputs.refine(products, self.maps.encoding, progress):
                if time.monotonic() > due:
                    by_map.update(zip(wanted, patched(drafts)))
                    due = time.monotonic() + _REFINING_SECONDS
                    yield
            by_map.update(zip(wanted, patched(drafts)))
            with kept.lock:
                if kept.by_map is by_map:
                    kept.drafts = tuple(entry for entry in kept.drafts if entry not in wanted)
            yield

    def _kept_picture(
        self, live_map: LiveMap, others: Sequence[LiveMap], viewport: Viewport, progress: Progress
    ) -> np.ndarray | None:
        lasts, maps = live_map == APPLICABILITY_MAP, self.maps
        kept = self._lasting if lasts else self._changing
        with kept.lock:
            if kept.viewport != viewport:
                kept.viewport, kept.by_map, kept.drafts = viewport, {}, ()
            if live_map not in kept.by_map:
                progress.check()
                inputs = self.views.get(viewport, maps.encoding)
                if inputs is None:
                    return None
                alike = [m for m in others if (m == APPLICABILITY_MAP) == lasts]
                missing = [m for m in dict.fromkeys([live_map, *alike]) if m not in kept.by_map]
                products = maps.painted(missing, self.predictor, progress, draft=False)
                if is_draft := not inputs.is_quick(products, maps.encoding):
                    inputs = inputs.draft
                    products = maps.painted(missing, self.predictor, progress, draft=True)
                kept.by_map.update(zip(missing, inputs.paint(products, maps.encoding, progress)))
                kept.drafts += tuple(missing) if is_draft else ()
            return kept.by_map[live_map]


def _affordable_rows(viewport: Viewport) -> int:
    return max(_MOST_PIXELS // max(viewport.pixels.width, 1), 1)
