"""How well a raster of probabilities ranks the reference samples of two classes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..base.errors import InputError
from ..base.progress import Progress
from ..base.wording import listed
from ..rasters.aligned import AlignedRasters, RasterLike
from ..rasters.bands import Kind
from ..rasters.class_map import ClassMap, inspect_map
from ..samples.reservoir import lottery_tickets
from ..targets.ranking import Calibration, RocCurve, area_under_roc, calibration, roc_curve
from .overlay import USABLE, CellSamples, Placement
from .pairing import ClassPairing

_MOST_SAMPLES = 1_000_000
_FOLLOWS_THE_MAP = 0.8  # the least AUC with which a probability tells the map's own classes apart


class Ranking(NamedTuple):
    name: str  # of the positive class, which is the map's second
    roc: RocCurve
    calibration: Calibration | None  # None if the values do not lie between 0 and 1


class ProbabilityBand:
    """The band of a raster that belongs to one of a map's two classes."""

    def __init__(
        self, classes: ClassMap, pairing: ClassPairing, raster: RasterLike, progress: Progress
    ) -> None:
        if len(pairing.legend) != 2:
            raise InputError(
                f"An ROC curve needs two classes, and there are {listed(pairing.legend.names)}. "
                "Leave out PROBABILITIES, or merge the classes with Name classes."
            )
        self._classes, self._pairing, self._progress = classes, pairing, progress
        self._source = source = inspect_map(raster, progress)
        band, self._class = 0, None  # the class of a lone band is found from the map
        if len(source.bands) > 1:
            position, band = max(classes.bands_by_class(source, progress).items())
            self._class = int(pairing.of_map[position])
        chosen = {0: Kind.CATEGORICAL, 1 + band: Kind.CONTINUOUS}
        self._stack = AlignedRasters([classes.stack.base, source], chosen, base=classes.stack.base)

    def rank(
        self,
        geometries: Sequence[bytes],
        training: Sequence[bytes],
        weights: np.ndarray | None,
        expected: int,
    ) -> Ranking:
        """Rank the `expected` samples, or a random million of them. `weights` are by feature."""
        labels = self._pairing.of_reference
        features, mapped, values = self._read(geometries, training, _MOST_SAMPLES / expected)
        positive = labels[features] == 1
        if positive.all() or not positive.any():
            raise InputError(
                f"An ROC curve needs samples of both classes with a value in “{self._source.name}”."
            )
        if len(values) < min(expected, _MOST_SAMPLES / 2):
            self._progress.warn(
                f"“{self._source.name}” covers only {len(values):,} of {expected:,} samples."
            )
        if (self._class_of(values, mapped) if self._class is None else self._class) == 0:
            values = 1 - values
        own = None if weights is None else weights[features]
        is_probability = values.min() >= -1e-6 and values.max() <= 1 + 1e-6
        bins = calibration(values, positive, own) if is_probability else None
        return Ranking(self._pairing.legend.names[1], roc_curve(values, positive, own), bins)

    def _read(
        self, geometries: Sequence[bytes], training: Sequence[bytes], share: float
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the samples' features, mapped classes and values."""

        def usable(samples: CellSamples) -> np.ndarray:
            kept = samples.states == USABLE
            kept &= lottery_tickets(samples.cells, 0) / 2.0**64 <= share
            mapped = self._classes.look_up(samples.values[0], kept)
            return np.array([samples.features, mapped, samples.values[1]], float)[:, kept]

        labels = self._pairing.of_reference
        placement = Placement(self._stack, geometries, labels, training, self._progress)
        features, mapped, values = np.hstack([np.empty((3, 0)), *placement.summarise(usable)])
        return features.astype(np.intp), self._pairing.of_map[mapped.astype(np.intp)], values

    def _class_of(self, values: np.ndarray, mapped: np.ndarray) -> int:
        """Return the class in which a lone band is high on the map."""
        agreement = area_under_roc(values, mapped == 1) if np.ptp(mapped) else 1.0
        names = self._pairing.legend.names
        if max(agreement, 1 - agreement) < _FOLLOWS_THE_MAP:
            raise InputError(
                f"“{self._source.name}” is high in both {listed(names)} on the map, so it is not "
                "the probability of either. Give the probabilities, not the confidence."
            )
        found = int(agreement > 0.5)
        self._progress.log(
            f"“{self._source.name}” is taken as the probability of “{names[found]}”."
        )
        return found
