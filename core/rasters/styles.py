"""The colours of result rasters: stretches, categories, and the QGIS style (.qml) of each."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..base.templates import render_template
from ..targets.colours import hex_colour, rgb_bytes
from ..targets.legend import Legend

# Dark to light, and legible with every common kind of colour blindness.
SEQUENTIAL = ("#1b1040", "#3b3b8f", "#2a7aa1", "#2fb08a", "#a5d84c", "#fdf08a")

# Each kind of map has its own ramp, so that none is taken for another. All run from dark to light.
INPUT_RAMP = ("#14171c", "#f4f5f7")
HIDDEN_RAMP = SEQUENTIAL
OUTPUT_RAMP = ("#120d26", "#58187a", "#b3365f", "#f07c33", "#fdf0a8")
# For values with a sign: blue is against, red is for.
SIGNED_RAMP = ("#17468f", "#6aa5d8", "#f2f2f2", "#ec8a62", "#a81528")

_SHADES = 255  # with one more entry for nodata, an index fits in a byte
_BINS = 2**14
_UNSETTLED = _SHADES


class Stop(NamedTuple):
    value: float
    colour: str
    label: str


def even_stops(low: float, high: float, colours: Sequence[str] = SEQUENTIAL) -> list[Stop]:
    values = [low + (high - low) * index / (len(colours) - 1) for index in range(len(colours))]
    return [Stop(value, colour, f"{value:.3g}") for value, colour in zip(values, colours)]


def paletted_style(legend: Legend, band: int = 1, periods: Sequence[tuple[str, str]] = ()) -> str:
    """`periods` gives each band a start and an end in ISO time, which QGIS 3.38 and later play."""
    return render_template("raster.qml", classes=legend.classes, band=band, periods=periods)


def gradient_style(stops: Sequence[Stop], band: int = 1) -> str:
    return render_template("raster.qml", stops=stops, band=band)


def composite_style(channels: Sequence[tuple[int, float, float]]) -> str:
    """Return a colour image. Red, green and blue each have a band, and its lowest and highest."""
    return render_template("raster.qml", channels=dict(zip(("red", "green", "blue"), channels)))


def ramp_colours(ramp: Sequence[str], positions: np.ndarray) -> np.ndarray:
    """Return RGB bytes, (..., 3), at positions from 0 to 1 along a ramp."""
    steps = np.linspace(0, 1, len(ramp))
    channels = [np.interp(positions, steps, channel) for channel in rgb_bytes(ramp).T]
    return np.stack(channels, axis=-1).round().astype(np.uint8)


def painted(palette: np.ndarray, entries: np.ndarray) -> np.ndarray:
    """Return `palette[entries]` for RGBA bytes, faster by taking each colour as one number."""
    return palette.view(np.uint32)[:, 0].take(entries)[..., None].view(np.uint8)


class Colouring:
    """Turns values into colours.

    `palette` is RGBA bytes, (entries, 4). Its last entry, for nodata, is transparent.
    """

    def __init__(self, rgb: np.ndarray) -> None:
        self.palette = np.zeros((len(rgb) + 1, 4), dtype=np.uint8)
        self.palette[:-1, :3], self.palette[:-1, 3] = rgb, 255

    def indices(self, values: np.ndarray) -> np.ndarray:
        """Return each value's entry in the palette: bytes, if it has no more than 256."""
        raise NotImplementedError

    def rgba(self, values: np.ndarray) -> np.ndarray:
        """Return bytes of shape (..., 4)."""
        return painted(self.palette, self.indices(values))

    def style(self, band: int = 1) -> str:
        """Return the same colours as a .qml."""
        raise NotImplementedError


class Stretch(Colouring):
    """A colour ramp over continuous values.

    Rising `values` lie at `positions` along the ramp, from 0 to 1, joined by straight lines.
    """

    def __init__(self, values: np.ndarray, positions: np.ndarray, ramp: Sequence[str]) -> None:
        super().__init__(ramp_colours(ramp, np.linspace(0, 1, _SHADES)))
        self.values, self.positions, self.ramp = values, positions, ramp
        self.low, self.high = float(values[0]), float(values[-1])

    @classmethod
    def linear(cls, low: float, high: float, ramp: Sequence[str] = OUTPUT_RAMP) -> Stretch:
        if not high > low:
            low, high = low - max(1, abs(low)), low + max(1, abs(low))
        return cls(np.array([low, high], dtype=np.float64), np.array([0.0, 1.0]), ramp)

    @classmethod
    def equal_area(cls, sample: np.ndarray, ramp: Sequence[str] = HIDDEN_RAMP) -> Stretch:
        """Return a stretch whose colours cover equal shares of a sample, as far as ties allow."""
        ordered = np.sort(sample[np.isfinite(sample)]).astype(np.float64)
        if not len(ordered) or ordered[0] == ordered[-1]:
            constant = ordered[0] if len(ordered) else 0.0
            return cls.linear(constant, constant, ramp)
        quantiles = ordered[np.linspace(0, len(ordered) - 1, 65).round().astype(np.intp)]
        values, first, ties = np.unique(quantiles, return_index=True, return_counts=True)
        ranks = first + (ties - 1) / 2
        return cls(values, (ranks - ranks[0]) / (ranks[-1] - ranks[0]), ramp)

    def indices(self, values: np.ndarray) -> np.ndarray:
        bins = np.subtract(values, self.low, dtype=np.result_type(values, np.float32))
        bins *= min(_BINS / (self.high - self.low), 1e30)
        # fmin turns NaN into the bin after the last, which holds nodata's entry.
        np.fmin(np.clip(bins, 0, _BINS - 1, out=bins), _BINS, out=bins)
        found = self._table.take(bins.astype(np.intp))
        if (self._table[:-1] == _UNSETTLED).any():
            crowded = np.flatnonzero((found == _UNSETTLED) & (bins < _BINS))
            found.put(crowded, self._shades(values.take(crowded)))
        return found

    def stops(self, count: int = 33) -> list[Stop]:
        """Return values at even steps along the ramp, for a legend."""
        steps = np.linspace(0, 1, count)
        values = np.interp(steps, self.positions, self.values)
        colours = ramp_colours(self.ramp, steps)
        return [Stop(v, hex_colour(rgb), f"{v:.3g}") for v, rgb in zip(values.tolist(), colours)]

    def style(self, band: int = 1) -> str:
        return gradient_style(self.stops(33 if len(self.values) > 2 else len(self.ramp)), band)

    def _shades(self, values: np.ndarray) -> np.ndarray:
        shades = np.interp(values, self.values, self.positions * (_SHADES - 1))
        return shades.round().astype(np.uint8)

    @cached_property
    def _table(self) -> np.ndarray:
        """A shade for each of many equal bins, which is far quicker than searching the values.

        A saturated node crowds many shades into one bin. Only values in such bins are searched.
        """
        edges = self._shades(np.linspace(self.low, self.high, _BINS + 1))
        table = np.where(np.diff(edges) > 2, np.uint8(_UNSETTLED), edges[:-1])
        return np.append(table, np.uint8(_SHADES))


class Categories(Colouring):
    """A legend's colours, by code. Any other value is nodata."""

    def __init__(self, legend: Legend) -> None:
        super().__init__(legend.rgb)
        self.legend = legend
        order = np.argsort(legend.codes)
        self._codes = np.append(legend.codes[order], np.inf)
        self._entries = np.append(order, len(legend)).astype(np.min_scalar_type(len(legend)))

    def indices(self, values: np.ndarray) -> np.ndarray:
        places = np.searchsorted(self._codes[:-1], values)
        known = self._codes.take(places) == values
        return np.where(known, self._entries.take(places), self._entries[-1])

    def style(self, band: int = 1) -> str:
        return paletted_style(self.legend, band)
