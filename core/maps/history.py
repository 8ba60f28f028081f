"""Maps of how a classification changed during training."""

from __future__ import annotations

from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np

from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from ..models.model import Model
from ..rasters.geotiff import Layout
from ..rasters.qml import paletted_style
from ..rasters.stretches import HIDDEN_RAMP, Stretch
from .evaluation import Chunk
from .products import MappedClasses

# QGIS plays only dates. An hour is its default step, so each step of it is one snapshot.
_FIRST_FRAME, _FRAME = datetime(2000, 1, 1), timedelta(hours=1)


def require_history(model: Model) -> None:
    if len(model.snapshots) < 2:
        raise InputError(
            f"This model ({model.method.name}) holds one state only, as it was fitted in one "
            "step or imported, so there is no training to show. Neural networks, SOM, LVQ and "
            "dataspaces keep snapshots. “Network figure” draws any model as it is."
        )


class ClassFrames:
    """A band of class codes for each snapshot, styled for QGIS's temporal controller."""

    def __init__(self, model: Model, progress: Progress = SILENT) -> None:
        require_history(model)
        self._frames = [
            MappedClasses(model.predictor(epoch), model.legend) for epoch in model.epochs
        ]
        self.predictor, self._progress = self._frames[-1].predictor, progress
        count = len(self._frames)
        times = [f"{(_FIRST_FRAME + step * _FRAME).isoformat()}Z" for step in range(count + 1)]
        self.layout = replace(
            Layout.of_classes(model.legend, [f"Epoch {epoch}" for epoch in model.epochs]),
            style=paletted_style(model.legend, count, list(zip(times, times[1:]))),
        )

    def compute(self, chunk: Chunk) -> np.ndarray:
        codes = np.empty((len(self._frames), chunk.features.shape[1]), self.layout.dtype)
        for row, frame in zip(codes, self._frames):
            self._progress.check()
            row[:] = frame.compute(chunk)
        return codes


class LastChange:
    """The epoch of the first snapshot from which a cell keeps its final class."""

    def __init__(self, model: Model, progress: Progress = SILENT) -> None:
        self._frames = ClassFrames(model, progress)
        self.predictor = self._frames.predictor
        self._epochs = np.array(model.epochs, dtype=np.float32)
        # Snapshots thin out as learning slows, so each gets an equal step of the ramp.
        steps = np.linspace(0, 1, len(self._epochs))
        stretch = Stretch(self._epochs.astype(np.float64), steps, HIDDEN_RAMP)
        self.layout = Layout.of_values(["Epoch of the last change"], stretch.style())

    def compute(self, chunk: Chunk) -> np.ndarray:
        codes = self._frames.compute(chunk)
        following = np.arange(1, len(codes) + 1, dtype=np.uint16)[:, None]
        return self._epochs.take(((codes != codes[-1]) * following).max(axis=0))
