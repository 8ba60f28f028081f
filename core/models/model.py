"""A trained model: its inputs, its classes, its method and the snapshots of its training."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from ..base.rows import thinned
from ..inputs.encoding import Encoding
from ..methods.base import Method, in_chunks
from ..methods.predictor import Predictor
from ..methods.snapshot import Snapshot
from ..rasters.bands import Band
from ..targets.legend import Legend


class KeptSamples(NamedTuple):
    """A capped, random set of the training samples, to tell what the model has seen."""

    values: np.ndarray  # (samples, inputs)
    labels: np.ndarray  # positions in the legend; -1 without labels
    folds: np.ndarray  # a grouped split; -1 for samples that could not be held out


@dataclass(frozen=True, eq=False)
class Model:
    encoding: Encoding
    legend: Legend
    method: Method
    snapshots: tuple[Snapshot, ...]
    samples: KeptSamples | None = None  # an imported network has none
    offered: tuple[Band, ...] = ()  # every band of the training rasters, the unused ones too
    chosen: tuple[int, ...] = ()  # the inputs' positions in `offered`, coordinates aside
    grid_band: int | None = None  # the position in `offered` of the raster that gave the grid

    def snapshot(self, epoch: int | None = None) -> Snapshot:
        """The state at an epoch, or the final one."""
        if epoch is None:
            return self.snapshots[-1]
        for snapshot in self.snapshots:
            if snapshot.epoch == epoch:
                return snapshot
        nearest = sorted(sorted(self.epochs, key=lambda other: abs(other - epoch))[:12])
        raise InputError(
            f"The model has no snapshot at epoch {epoch}. "
            f"The nearest are at {', '.join(map(str, nearest))}."
        )

    def predictor(self, epoch: int | None = None) -> Predictor:
        features = len(self.encoding.feature_names)
        return self.method.predictor(self.snapshot(epoch), features, len(self.legend))

    def spread_predictors(self, most: int) -> list[Predictor]:
        """Those of evenly spaced snapshots, ending with the final one."""
        epochs = thinned(np.array(self.epochs[::-1]), most)[::-1]
        return [self.predictor(epoch) for epoch in epochs.tolist()]

    def classify_samples(
        self, values: np.ndarray, epoch: int | None = None, progress: Progress = SILENT
    ) -> np.ndarray:
        """Class positions for a table (samples, inputs); `len(legend)` where one is rejected."""
        predictor = self.predictor(epoch)
        features = self.encoding.encode(values.T)
        return in_chunks(predictor.classes, features, predictor.chunk, progress).astype(np.intp)

    @property
    def epochs(self) -> list[int]:
        return [snapshot.epoch for snapshot in self.snapshots]

    @property
    def curve(self) -> np.ndarray:
        """Rows of (epoch, training error, held-out error or NaN)."""
        return np.concatenate([snapshot.curve for snapshot in self.snapshots])
