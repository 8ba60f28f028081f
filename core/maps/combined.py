"""Rasters that are worked out from several whole maps, each smoothed as its model says."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Callable, cast

import numpy as np

from ..base.progress import SILENT, Progress
from ..base.staging import PathLike, Staging
from ..inputs.encoding import Encoding
from ..inputs.filters import trim
from ..inputs.stack import Stack
from ..models.model import Model
from ..rasters.geotiff import Layout
from ..rasters.grid import Window
from ..rasters.styles import SIGNED_RAMP, Categories, Colouring, Stretch
from ..rasters.windows import Cells, map_windows
from ..targets.legend import Legend, MapClass
from .evaluation import EncodedCells, Product, evaluate, margin_of
from .mapping import WindowJob, WindowResult, WindowStream, neutral_counts, write_products
from .outputs import make_products

_SAME_OR_NOT = Legend((MapClass(1, "The same", "#e3e6ea"), MapClass(2, "Different", "#c2185b")))
_REACH = 0.25  # of a quantity's usual range, or of a whole cell


class CombinedMap:
    """The maps are evaluated one after another, so that only one is in memory at a time."""

    layout: Layout

    def __init__(self, maps: Sequence[tuple[Product, Encoding]]) -> None:
        self.maps = maps
        self.predictor = maps[0][0].predictor

    def combine(self, maps: Iterator[np.ndarray], valid: np.ndarray) -> np.ndarray:
        """Return (bands, rows, columns), given each of the maps in that shape."""
        raise NotImplementedError

    def of_cells(self, cells: Cells, progress: Progress = SILENT) -> np.ndarray:
        encoded = {
            encoding: EncodedCells(encoding, cells) for encoding in {it for _, it in self.maps}
        }
        maps = (evaluate([product], encoded[own], progress)[0] for product, own in self.maps)
        return self.combine(maps, cells.valid)

    def write(
        self,
        stack: Stack,
        path: PathLike,
        progress: Progress = SILENT,
        staging: Staging | None = None,
    ) -> None:
        def run(job: WindowJob, windows: Sequence[Window], progress: Progress) -> WindowStream:
            thread_bytes = stack.thread_bytes(windows[0], job.result_bytes)
            return map_windows(
                partial(self._window, job, progress), windows, progress, thread_bytes
            )

        # The writer needs only the layout and the predictor, since `run` does the computing.
        products = {os.fspath(path): cast(Product, self)}
        write_products(stack, self.maps[0][1], products, progress, staging, run)

    def _window(self, job: WindowJob, progress: Progress, window: Window) -> WindowResult:
        margin = margin_of([product for product, _ in self.maps])
        cells = job.stack.read(window.padded(margin))
        own = Cells(trim(cells.values, margin), trim(cells.valid, margin))
        counts: Counter = neutral_counts(job.encoding, own)
        counts["valid"] = int(np.count_nonzero(own.valid))
        return [trim(self.of_cells(cells, progress), margin)], counts


class Disagreement(CombinedMap):
    """Whether the class differs, the difference in a quantity, or the share that differs."""

    def __init__(self, original: Model, copy: Model) -> None:
        pair = [(make_products(it, None, ["output"])[0], it.encoding) for it in (original, copy)]
        super().__init__(pair)
        reach = _REACH * float(np.ptp(original.target.usual_range))
        signed, shares = (
            Stretch.linear(-reach, reach, SIGNED_RAMP),
            Stretch.linear(0, reach, SIGNED_RAMP[2:]),
        )
        forms: dict[str, tuple[Layout, Colouring, Callable[..., np.ndarray]]] = {
            "classes": (
                Layout.of_classes(_SAME_OR_NOT, ["Whether the class differs"]),
                Categories(_SAME_OR_NOT),
                lambda ours, theirs: 1 + (ours != theirs),
            ),
            "values": (
                Layout.of_values(["Copy less original"], signed.style()),
                signed,
                lambda ours, theirs: theirs - ours,
            ),
            "probabilities": (
                Layout.of_values(["Share that differs"], shares.style()),
                shares,
                lambda ours, theirs: np.abs(theirs - ours).sum(axis=0, keepdims=True) / 2,
            ),
        }
        self.layout, self.colouring, self._differences = forms[original.target.main_product]

    def combine(self, maps: Iterator[np.ndarray], valid: np.ndarray) -> np.ndarray:
        original, copy = maps
        differences = np.where(valid, self._differences(original, copy), self.layout.nodata)
        return differences.astype(self.layout.dtype)
