"""Maps of how a prediction changed during training."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

import numpy as np

from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from ..base.staging import PathLike, Staging
from ..base.templates import render_template
from ..inputs.filters import trim
from ..models.model import Model
from ..rasters.geotiff import Layout
from ..rasters.grid import Window
from ..rasters.qml import paletted_style
from ..rasters.stack import Cells, Stack, map_windows
from ..rasters.stretches import HIDDEN_RAMP, Stretch
from ..targets.target import Fractions, Quantity
from .evaluation import EncodedCells, Product, evaluate, margin_of
from .losses import neutral_counts
from .mapping import WindowResult, write_products
from .outputs import make_products
from .products import MappedClasses, quantity_stretch

# QGIS plays only dates. An hour is its default step, so each step of it is one snapshot.
_FIRST_FRAME, _FRAME = datetime(2000, 1, 1), timedelta(hours=1)
SETTLED_WITHIN = 0.05  # of a quantity's usual range, or of a whole cell for fractions


def require_history(model: Model) -> None:
    if len(model.snapshots) < 2:
        raise InputError(
            f"This model ({model.method.name}) holds one state only, as it was fitted in one "
            "step or imported, so there is no training to show. Neural networks, SOM, LVQ and "
            "dataspaces keep snapshots. “Network figure” draws any model as it is."
        )


class History:
    """A raster that is worked out from the main map at every snapshot, smoothed as the model says.

    The snapshots are evaluated one after another, so that only one is smoothed at a time.
    """

    layout: Layout

    def __init__(self, model: Model) -> None:
        require_history(model)
        self.model = model
        self._maps: list[Product] = [
            make_products(model, epoch, ["output"])[0] for epoch in model.epochs
        ]
        self.predictor = self._maps[-1].predictor

    def summary(self, maps: Iterator[np.ndarray], valid: np.ndarray) -> np.ndarray:
        """Return (bands, rows, columns), given the main maps from the last snapshot backward."""
        raise NotImplementedError

    def write(
        self,
        stack: Stack,
        path: PathLike,
        progress: Progress = SILENT,
        staging: Staging | None = None,
    ) -> None:
        write_products(
            stack,
            self.model.encoding,
            {path: self},  # type: ignore[arg-type]
            progress,
            staging,
            lambda job, windows, own: map_windows(
                partial(self._window, stack, own),
                windows,
                own,
                stack.thread_bytes(windows[0], job.result_bytes),
            ),
        )

    def _window(self, stack: Stack, progress: Progress, window: Window) -> WindowResult:
        margin, encoding = margin_of(self._maps), self.model.encoding
        cells = stack.read(window.padded(margin))
        own = Cells(trim(cells.values, margin), trim(cells.valid, margin))
        encoded = EncodedCells(encoding, cells)
        maps = (trim(evaluate([it], encoded, progress)[0], margin) for it in self._maps[::-1])
        counts: Counter = neutral_counts(encoding, own)
        counts["valid"] = int(np.count_nonzero(own.valid))
        return [self.summary(maps, own.valid)], counts


class Frames(History):
    """A band for each snapshot: the class, the quantity, or the class with the largest share."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        names, count = [f"Epoch {epoch}" for epoch in model.epochs], len(model.epochs)
        times = [f"{(_FIRST_FRAME + step * _FRAME).isoformat()}Z" for step in range(count + 1)]
        periods = list(zip(times, times[1:]))
        if isinstance(model.target, Quantity):
            stops = quantity_stretch(model.target).stops()
            style = render_template("raster.qml", stops=stops, band=count, periods=periods)
            self.layout = Layout.of_values(names, style)
        else:
            self._maps = [MappedClasses(it.predictor, model.legend) for it in self._maps]
            style = paletted_style(model.legend, count, periods)
            self.layout = replace(Layout.of_classes(model.legend, names), style=style)

    def summary(self, maps: Iterator[np.ndarray], valid: np.ndarray) -> np.ndarray:
        frames = np.empty((len(self._maps), *valid.shape), self.layout.dtype)
        for frame, planes in zip(frames[::-1], maps):
            frame[:] = planes[0]
        return frames


class LastChange(History):
    """The epoch of the first snapshot from which a cell keeps its final class or value."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._epochs = np.array(model.epochs, dtype=np.float32)
        self._tolerance = SETTLED_WITHIN if isinstance(model.target, Fractions) else 0.0
        if isinstance(model.target, Quantity):
            self._tolerance = SETTLED_WITHIN * float(np.ptp(model.target.usual_range))
        # Snapshots thin out as learning slows, so each gets an equal step of the ramp.
        steps = np.linspace(0, 1, len(self._epochs))
        stretch = Stretch(self._epochs.astype(np.float64), steps, HIDDEN_RAMP)
        self.layout = Layout.of_values(["Epoch of the last change"], stretch.style())

    def summary(self, maps: Iterator[np.ndarray], valid: np.ndarray) -> np.ndarray:
        final, settled = next(maps), valid.copy()
        epochs = np.where(valid, self._epochs[-1], np.float32(np.nan))
        for epoch, planes in zip(self._epochs[-2::-1], maps):
            same = np.abs(planes - final) <= self._tolerance if self._tolerance else planes == final
            settled &= same.all(axis=0)
            epochs[settled] = epoch
        return epochs[None]
