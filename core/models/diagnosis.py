"""The test of whether a scene is what a model was trained on.

A scene may rightly be unlike the training samples: it may be cloudy, or show one class. It holds a
mistake when a simple correction makes it much more like them. The *lead* of a correction is the
scene's misfit as given, divided by its misfit after the correction.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..base.parallel import SINGLE_THREADED_BLAS
from ..base.rows import thinned
from .corrections import Corrections, Likeness, Scaling


class _Evidence(NamedTuple):
    """The thresholds for accepting a correction. They are higher if it has more parameters."""

    lead: float
    # Chance gains more where the scene stays unlike the samples. So the lead must also reach the
    # remaining misfit to this power.
    power: float = 0.5
    factor: float = 1.0  # between the values and the samples', beyond what dates and places bring
    preference: float = 1.0  # of corrections that fit about equally, the simplest is named

    def is_met(self, before: float, after: float) -> bool:
        return before / after >= max(self.lead, after**self.power)


_ORDER = _Evidence(1.12, power=0.2, preference=1.5)
_GAP = _Evidence(1.6)
_KNOWN = _Evidence(1.5, preference=1.5)
_SHARED = _Evidence(1.8, factor=2, preference=1.1)
_STRETCH = _Evidence(1.5, power=0.2)
_FEW_BANDS = _Evidence(4, factor=7)  # any one band can be made to fit, such as a higher terrain
_NATURAL_FACTOR = 200  # a plateau may be 100 times as high as a lowland
_CALIBRATED_LEAD = 1.05
_GOOD_FIT = 2.2  # times the samples' own misfit, for a correction to be offered to the user
_ROWS = 500


class Mistake(NamedTuple):
    """The correction that shows a mistake. Either `scaling` or `order` is set."""

    misfit: float  # after the correction, relative to that of the samples themselves
    scaling: Scaling | None = None
    order: np.ndarray | None = None  # for each input, the band that fits it
    gap: tuple[int, int] | None = None  # an input without a band, and a band without an input
    may_be_real: bool = False  # another place could differ in the same way, such as by its height

    @property
    def is_corrected(self) -> bool:
        """Return whether the correction makes the scene look right, and not only better."""
        return self.gap is None and self.misfit <= _GOOD_FIT


def find_mistake(
    samples: np.ndarray, cells: np.ndarray, scalable: np.ndarray, movable: np.ndarray
) -> Mistake | None:
    """Return the likeliest mistake in a table (cells, bands), or None.

    The masks mark the bands that may be in other units, and those that may be out of order.
    """
    # Cells that are zero in every band are a fill, the same in all units and in every order.
    samples, cells = (thinned(it[it.any(axis=1)], _ROWS) for it in (samples, cells))
    if len(samples) < 2 or not len(cells):
        return None
    with SINGLE_THREADED_BLAS:
        scene = _Scene(samples, cells)
        if scene.misfit < _ORDER.lead:
            return None
        found = [*scene.scale_mistakes(scalable), *scene.order_mistakes(movable)]
        found = [it for it in found if it[0].is_corrected] or found
        best = min(found, key=lambda it: it[0].misfit / it[1], default=(None, 1))[0]
        if best is not None and best.is_corrected:
            return best
        return min(scene.gaps(movable), key=lambda it: it.misfit, default=best)


class _Scene:
    """Misfits here are relative to that between two halves of the samples."""

    def __init__(self, samples: np.ndarray, cells: np.ndarray) -> None:
        self.samples, self.cells = samples, cells
        self.likeness = Likeness(samples)
        self.least = Likeness(samples[::2]).misfit(samples[1::2])
        self.misfit = self.relative_misfit(cells)

    def relative_misfit(self, cells: np.ndarray) -> float:
        return self.likeness.misfit(cells) / self.least

    def scale_mistakes(self, bands: np.ndarray) -> Iterator[tuple[Mistake, float]]:
        corrections = Corrections(self.likeness, self.cells)
        # Between -1 and 1 lie indices such as NDVI, which clouds and winter bring close to 0.
        small = np.abs(np.vstack([self.samples, self.cells])).max(axis=0) <= 1
        known = corrections.known_conversions(bands)
        large = bands & ~small
        proposals = (
            ([it for it in known if np.all(it.gain[small] == 1)], _KNOWN),
            (corrections.shared_scaling(large), _SHARED),
            (corrections.own_scalings(large & self._stretched()), _STRETCH),
            (corrections.own_scalings(large & self._out_of_range()), _FEW_BANDS),
        )
        for scalings, evidence in proposals:
            for scaling in filter(lambda it: it.bands.any(), scalings):
                # The bands of one product come together. A fit to scattered ones may be chance.
                is_scattered = evidence is _SHARED and np.any(
                    np.diff(np.flatnonzero(scaling.bands)) > 1
                )
                needed = _FEW_BANDS if is_scattered or corrections.helped(scaling) < 3 else evidence
                misfit = self.relative_misfit(scaling.apply(self.cells))
                is_large = corrections.factor(scaling) >= needed.factor
                if is_large and needed.is_met(self.misfit, misfit):
                    is_plain = np.all(scaling.gain == 1) or not scaling.offset.any()
                    gain = np.exp(np.abs(np.log(scaling.gain)).max())
                    is_other_unit = evidence is _KNOWN and gain > _NATURAL_FACTOR
                    may_be_real = needed is _FEW_BANDS and not is_other_unit
                    mistake = Mistake(misfit, scaling=scaling, may_be_real=may_be_real)
                    yield mistake, evidence.preference + 0.1 * is_plain

    def order_mistakes(self, bands: np.ndarray) -> Iterator[tuple[Mistake, float]]:
        if bands.sum() > 1:
            order = Corrections(self.likeness, self.cells).best_order(bands)
            misfit = self.relative_misfit(self.cells[:, order])
            by_chance = 1 + 2 / np.sqrt(len(self.cells))
            if not _ORDER.is_met(self.misfit, misfit) or self.misfit < by_chance * misfit:
                return
            # Another date's gains can exchange the levels of like bands, but not how they vary.
            before, after = (
                self.relative_misfit(self.likeness.calibrated(cells))
                for cells in (self.cells, self.cells[:, order])
            )
            if before >= _CALIBRATED_LEAD * after:
                yield Mistake(misfit, order=order), _ORDER.preference

    def gaps(self, bands: np.ndarray) -> Iterator[Mistake]:
        """Yield runs of bands that are one place off, as when another sensor adds a band."""
        if bands.sum() < 3 or self.misfit < _GAP.lead:
            return
        for missing, spare in Corrections(self.likeness, self.cells).likely_gaps(bands):
            order = np.arange(len(bands))
            order[bands & (order != missing)] = np.flatnonzero(bands & (order != spare))
            rest = _Scene(*(np.delete(it, missing, axis=1) for it in (self.samples, self.cells)))
            misfit = rest.relative_misfit(self.cells[:, np.delete(order, missing)])
            if _GAP.is_met(rest.misfit, misfit):
                order[missing] = spare
                yield Mistake(misfit, order=order, gap=(missing, spare))

    def _stretched(self) -> np.ndarray:
        """Mark the bands that fill the range of a byte, as pictures do."""
        low, high = np.quantile(self.cells, [0.005, 0.995], axis=0)
        fills = _is_byte(self.cells) & (low <= 1) & (high >= 254)
        return fills | _is_byte(self.cells) & ~_is_byte(self.samples) & (high > 127)

    def _out_of_range(self) -> np.ndarray:
        """Mark the bands in which hardly a cell lies within the bulk of the samples."""
        low, high = np.quantile(self.samples, [0.02, 0.98], axis=0)
        return np.mean((low <= self.cells) & (self.cells <= high), axis=0) < 0.25


def _is_byte(values: np.ndarray) -> np.ndarray:
    return np.all(values == np.clip(np.round(values), 0, 255), axis=0)
