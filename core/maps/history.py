"""Maps of how a prediction changed during training."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np

from ..base.errors import InputError
from ..base.templates import render_template
from ..inputs.encoding import Encoding
from ..models.model import Model
from ..rasters.geotiff import Layout
from ..rasters.styles import HIDDEN_RAMP, Stretch, paletted_style
from .combined import CombinedMap
from .evaluation import Product
from .outputs import make_products
from .products import MappedClasses, output_stretch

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
