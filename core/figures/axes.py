"""One input as the axis of a plot. Positions run from 0 to 1 across the plot."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from ..inputs.encoding import is_flat
from ..rasters.bands import Band, Kind

_FLAT = -40.0  # where flat ground lies on an axis of directions
_DIRECTIONS = ((_FLAT, "flat"), (0, "N"), (90, "E"), (180, "S"), (270, "W"), (360, "N"))
_MOST_TICKS = 5


@dataclass(frozen=True, eq=False)
class Axis:
    """`low` and `high` are values or, for categories, places in their list."""

    band: Band
    low: float
    high: float
    categories: np.ndarray

    @classmethod
    def spanning(cls, band: Band, values: np.ndarray) -> Axis:
        if band.kind is Kind.CATEGORICAL:
            categories = np.unique(values)
            return cls(band, -0.5, len(categories) - 0.5, categories)
        if band.kind is Kind.ANGLE:
            return cls(band, _FLAT - 25 if is_flat(values).any() else -10, 370, np.empty(0))
        low, high = float(values.min()), float(values.max())
        margin = 0.04 * (high - low) or 1.0
        return cls(band, low - margin, high + margin, np.empty(0))

    def zoomed(self, start: float, stop: float) -> Axis:
        span = self.high - self.low
        return replace(self, low=self.low + start * span, high=self.low + stop * span)

    def positions(self, values: np.ndarray, seed: int | None = None) -> np.ndarray:
        """With a seed, equal categories and flat cells are spread out, so that each can be seen."""
        spread: np.ndarray | float = 0.0
        if seed is not None and self.band.kind is not Kind.CONTINUOUS:
            spread = np.random.default_rng(seed).uniform(-0.35, 0.35, len(values))
        if self.band.kind is Kind.CATEGORICAL:
            values = np.searchsorted(self.categories, values) + spread
        elif self.band.kind is Kind.ANGLE:
            values = np.where(is_flat(values), _FLAT + 40 * spread, values % 360)
        return (values - self.low) / (self.high - self.low)

    def values(self, positions: np.ndarray) -> np.ndarray:
        along = self.low + positions * (self.high - self.low)
        if self.band.kind is Kind.CATEGORICAL:
            return self.categories.take(np.round(along).astype(np.intp), mode="clip")
        if self.band.kind is Kind.ANGLE:
            return np.where(along < _FLAT / 2, -1, along % 360)
        return along

    def ticks(self) -> list[tuple[float, str]]:
        """Positions and their labels."""
        span = self.high - self.low
        if self.band.kind is Kind.CATEGORICAL:
            named = [(float(place), f"{code:.10g}") for place, code in enumerate(self.categories)]
            named = named[:: int(span) // (2 * _MOST_TICKS) + 1]
        elif self.band.kind is Kind.ANGLE:
            named = [(float(degrees), name) for degrees, name in _DIRECTIONS]
        else:
            power = 10.0 ** math.floor(math.log10(span / _MOST_TICKS))
            step = next(n * power for n in (1, 2, 5, 10, 20) if n * power * _MOST_TICKS >= span)
            counts = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
            named = [(count * step, f"{count * step:.9g}") for count in counts]
        return [((at - self.low) / span, text) for at, text in named if self.low <= at <= self.high]
