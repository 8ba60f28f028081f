"""Rasters that are worked out from several whole maps: of two models, or of each snapshot."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from typing import Callable, cast

import numpy as np

from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from ..base.staging import PathLike, Staging
from ..base.templates import render_template
from ..inputs.encoding import Encoding
from ..inputs.filters import trim
from ..inputs.stack import Stack
from ..models.model import Model
from ..rasters.geotiff import Layout
from ..rasters.grid import Window
from ..rasters.styles import (
    HIDDEN_RAMP,
    SIGNED_RAMP,
    Categories,
    Colouring,
    Stretch,
    paletted_style,
)
from ..rasters.windows import Cells, map_windows
from ..rasters.writing import WindowResult, WindowStream
from ..targets.legend import Legend, MapClass
from .evaluation import EncodedCells, Product, evaluate, margin_of
from .mapping import WindowJob, neutral_counts, write_products
from .outputs import make_products
from .products import MappedClasses, output_stretch

_SAME_OR_NOT = Legend((MapClass(1, "The same", "#e3e6ea"), MapClass(2, "Different", "#c2185b")))
_REACH = 0.25  # of a quantity's usual range, or of a whole cell

# QGIS plays only dates. An hour is its default step, so each step of it is one snapshot.
_FIRST_FRAME, _FRAME = datetime(2000, 1, 1), timedelta(hours=1)
SETTLED_WITHIN = 0.05  # of a quantity's usual range, or of a whole cell for fractions


class CombinedMap:
    """A raster made from several maps, which are evaluated in turn to keep only one in memory."""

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
            compute = partial(self._window, job, progress)
            return map_windows(compute, windows, progress, thread_bytes)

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
        signed = Stretch.linear(-reach, reach, SIGNED_RAMP)
        shares = Stretch.linear(0, reach, SIGNED_RAMP[2:])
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


def require_history(model: Model) -> None:
    if len(model.snapshots) < 2:
        raise InputError(
            f"This model ({model.method.name}) holds one state only, as it was fitted in one "
            "step or imported, so there is no training to show. Neural networks, SOM, LVQ and "
            "dataspaces keep snapshots. “Network figure” draws any model as it is."
        )


def _maps_backward(model: Model) -> list[tuple[Product, Encoding]]:
    """Return the main map at every snapshot, from the last to the first."""
    require_history(model)
    return [(make_products(model, it, ["output"])[0], model.encoding) for it in model.epochs[::-1]]


class Frames(CombinedMap):
    """A band for each snapshot: the class, the quantity, or the class with the largest share."""

    def __init__(self, model: Model) -> None:
        super().__init__(_maps_backward(model))
        names, count = [f"Epoch {epoch}" for epoch in model.epochs], len(model.epochs)
        times = [f"{(_FIRST_FRAME + step * _FRAME).isoformat()}Z" for step in range(count + 1)]
        periods = list(zip(times, times[1:]))
        if model.target.legend is None:
            stops = output_stretch(model.target).stops()
            style = render_template("raster.qml", stops=stops, band=count, periods=periods)
            self.layout = Layout.of_values(names, style)
        else:
            self.maps = [(MappedClasses(it.predictor, model.legend), own) for it, own in self.maps]
            style = paletted_style(model.legend, count, periods)
            self.layout = replace(Layout.of_classes(model.legend, names), style=style)

    def combine(self, maps: Iterator[np.ndarray], valid: np.ndarray) -> np.ndarray:
        frames = np.empty((len(self.maps), *valid.shape), self.layout.dtype)
        for frame, planes in zip(frames[::-1], maps):
            frame[:] = planes[0]
        return frames


class LastChange(CombinedMap):
    """The epoch of the first snapshot from which a cell keeps its final class or value."""

    def __init__(self, model: Model) -> None:
        super().__init__(_maps_backward(model))
        self._epochs = np.array(model.epochs, dtype=np.float32)
        self._tolerance = SETTLED_WITHIN * float(np.ptp(model.target.usual_range))
        # Snapshots thin out as learning slows, so each gets an equal step of the ramp.
        steps = np.linspace(0, 1, len(self._epochs))
        stretch = Stretch(self._epochs.astype(np.float64), steps, HIDDEN_RAMP)
        self.layout = Layout.of_values(["Epoch of the last change"], stretch.style())

    def combine(self, maps: Iterator[np.ndarray], valid: np.ndarray) -> np.ndarray:
        final, settled = next(maps), valid.copy()
        epochs = np.where(valid, self._epochs[-1], np.float32(np.nan))
        for epoch, planes in zip(self._epochs[-2::-1], maps):
            are_codes = planes.dtype.kind != "f"
            same = planes == final if are_codes else np.abs(planes - final) <= self._tolerance
            settled &= same.all(axis=0)
            epochs[settled] = epoch
        return epochs[None]
