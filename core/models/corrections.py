"""Changes that may make a scene more like the training samples: other units, or another order."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, permutations, product
from typing import Any, NamedTuple

import numpy as np

from ..base.errors import InputError
from ..base.parsing import number_in, split_list
from ..base.rows import squared_distances, thinned
from ..rasters.aligned import AlignedRasters
from ..rasters.bands import Band, find_bands
from ..rasters.source import Source

_SAMPLES, _CELLS = 192, 192
_MOST_AXES = 24  # the noise of hundreds of bands would hide a change that they all share
# What differs between two good scenes of one product, on the logarithmic scale below.
_ALL_BANDS = 0.3  # the light, which changes all bands together
_EACH_BAND = 0.03
_COVER = 0.3  # the land cover, as a share of the samples' own spread

# Ways to store one quantity, as (gain, offset) from the stored number to the quantity.
_UNITS = (
    # Reflectance: plain, × 100, × 10,000, Sentinel-2 since 2022 (twice), Landsat Collection 2.
    ((1, 0), (0.01, 0), (1e-4, 0), (1e-4, -0.1), (1, -0.1), (2.75e-5, -0.2)),
    # Temperature: kelvin, degrees Celsius, Landsat Collection 2.
    ((1, 0), (1, 273.15), (0.00341802, 149)),
)
_CONVERSIONS = sorted(
    {
        (float(f"{gain / to_gain:.9g}"), float(f"{(offset - to_offset) / to_gain:.9g}"))
        for units in _UNITS
        for (gain, offset), (to_gain, to_offset) in permutations(units, 2)
    }
)
_QUANTILES = (0.05, 0.25, 0.5, 0.75)  # the highest values may be clouds
_HARM = 0.5  # a band that a scaling moves this much further off is of another product
_SHORTLIST = 20  # the changes of one kind that are tried on cells, after ranking by quantiles


class Likeness:
    """Compares tables (cells, bands) with the training samples.

    Values are compared on a scale that is logarithmic except near zero. There a change of light is
    one small shift of all bands, an offset stands out in the dark bands, and clouds weigh little.
    """

    def __init__(self, samples: np.ndarray) -> None:
        self.samples = samples
        level = np.abs(samples).mean(axis=0)
        self._knee = np.where(level > 0, level / 3, 1)
        pooling = _pooling(len(level))
        logs = self.logarithms(samples)
        light = np.median(samples / np.hypot(samples, self._knee), axis=0) @ pooling
        covariance = (
            _COVER**2 * np.cov(logs @ pooling, rowvar=False, bias=True)
            + _EACH_BAND**2 * np.eye(len(light))
            + _ALL_BANDS**2 * np.outer(light, light)
        )
        self._whitening = pooling @ np.linalg.inv(np.linalg.cholesky(covariance)).T
        self._centre = logs.mean(axis=0)
        self._points = self._placed(thinned(samples, _SAMPLES))

    def logarithms(self, values: np.ndarray) -> np.ndarray:
        return np.arcsinh(values / self._knee)

    def misfit(self, cells: np.ndarray) -> float:
        """Return the typical distance between the cells and the samples: 1 at best.

        It is measured both ways. In a tile of one class every cell is near a sample, and in a
        cloudy scene every sample is near a cell. In a scene in other units neither holds.
        """
        squares = self._squared_distances(cells)
        both = [np.log(squares.min(axis=axis) + 1).mean() / 2 for axis in (0, 1)]
        return float(np.exp(np.mean(both)))

    def calibrated(self, cells: np.ndarray) -> np.ndarray:
        """Return the cells with the gains that fit best, among those that another date brings."""
        gains = np.ones(cells.shape[1])
        for _ in range(3):
            rows, samples = self.mutual_neighbours(cells * gains)
            ratios = (abs(samples).sum(axis=0) + 1e-30) / (abs(cells[rows]).sum(axis=0) + 1e-30)
            light = np.clip(np.median(ratios), 1 - _ALL_BANDS, 1 + _ALL_BANDS)
            gains = light * np.clip(ratios / light, 1 - 3 * _EACH_BAND, 1 + 3 * _EACH_BAND)
        return cells * gains

    def mutual_neighbours(self, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return rows of `cells` and samples, in pairs that are nearest to each other."""
        squares = self._squared_distances(cells)
        nearest = squares.argmin(axis=1)
        mutual = np.flatnonzero(squares.argmin(axis=0)[nearest] == np.arange(len(nearest)))
        rows = thinned(np.arange(len(cells)), _CELLS)
        return rows[mutual], thinned(self.samples, _SAMPLES)[nearest[mutual]]

    def _squared_distances(self, cells: np.ndarray) -> np.ndarray:
        return squared_distances(self._placed(thinned(cells, _CELLS)), self._points)

    def _placed(self, values: np.ndarray) -> np.ndarray:
        return (self.logarithms(values) - self._centre) @ self._whitening


def _pooling(bands: int) -> np.ndarray:
    """Return weights (bands, axes) that average neighbouring bands, if there are many."""
    axes = min(bands, _MOST_AXES)
    weights = np.maximum(1 - abs(np.linspace(0, axes - 1, bands)[:, None] - np.arange(axes)), 0)
    return weights / weights.sum(axis=0)


class Scaling(NamedTuple):
    """A gain and an offset for each band."""

    gain: np.ndarray
    offset: np.ndarray

    @classmethod
    def of(cls, bands: np.ndarray, gain: np.ndarray | float, offset: np.ndarray | float) -> Scaling:
        """Return the scaling that changes only some bands, given as a mask."""
        return cls(np.where(bands, gain, 1.0), np.where(bands, offset, 0.0))

    @property
    def bands(self) -> np.ndarray:
        return (self.gain != 1) | (self.offset != 0)

    def apply(self, cells: np.ndarray) -> np.ndarray:
        return cells * self.gain + self.offset


class Corrections:
    """Proposes changes from the quantiles of each band, and improves them on the cells."""

    def __init__(self, likeness: Likeness, cells: np.ndarray) -> None:
        self.likeness, self.cells = likeness, cells
        self._known = np.quantile(likeness.samples, _QUANTILES, axis=0)
        self._found = np.quantile(cells, _QUANTILES, axis=0)
        self._known_logs = likeness.logarithms(self._known)

    def misfit(self, scaling: Scaling) -> float:
        return self.likeness.misfit(scaling.apply(self.cells))

    def factor(self, scaling: Scaling) -> float:
        """Return how many times too large or too small the bands that a scaling changes are.

        Clouds overstate the ratio to the samples, and a poor fit overstates the scaling's own.
        """
        tables = (self._found, self._known, scaling.apply(self._found))
        found, *others = (abs(it[:, scaling.bands]).mean(axis=0) + 1e-30 for it in tables)
        return float(np.exp(np.abs(np.log(found / others)).mean(axis=1).min()))

    def helped(self, scaling: Scaling) -> int:
        """Return the number of bands that a scaling brings closer to the samples."""
        return int(np.sum(self._errors(scaling.apply(self._found)) < self._errors(self._found)))

    def known_conversions(self, bands: np.ndarray) -> list[Scaling]:
        """Return the likeliest conversions between the units of common products."""
        found = [it for line in _CONVERSIONS for it in self._on_likely_bands(*line, bands)]
        return sorted(found, key=lambda it: self._errors(it.apply(self._found)).sum())[:_SHORTLIST]

    def shared_scaling(self, bands: np.ndarray) -> list[Scaling]:
        """Return the one gain and offset that help most, if there are any."""
        if not bands.any():
            return []
        found, known = self._found[:, bands], self._known[:, bands]
        lines: list[tuple[Any, Any]] = [
            _lines(found.reshape(-1, 1), known.reshape(-1, 1)),
            (np.median(np.abs(known).mean(axis=0) / (np.abs(found).mean(axis=0) + 1e-30)), 0.0),
            (1.0, np.median(known - found)),
        ]
        starts = [it for gain, offset in lines for it in self._on_likely_bands(gain, offset, bands)]
        if not starts:
            return []
        return [self._rounded(self._refined(min(starts, key=self.misfit), shared=True))]

    def own_scalings(self, bands: np.ndarray) -> list[Scaling]:
        """Return a gain and an offset for each band that give it the samples' range."""
        if not bands.any():
            return []
        ranges = (
            np.quantile(it, [0.02, 0.98], axis=0) for it in (self.cells, self.likeness.samples)
        )
        fitted = self._refined(Scaling.of(bands, *_lines(*ranges)), shared=False)
        return [Scaling(*(np.array([_digits(it, 4) for it in numbers]) for numbers in fitted))]

    def best_order(self, bands: np.ndarray) -> np.ndarray:
        """Return the order of the scene's bands that fits best, moving only those in a mask."""
        from scipy.optimize import linear_sum_assignment

        def misfit(order: np.ndarray) -> float:
            return self.likeness.misfit(self.cells[:, order])

        errors, places = self._errors_by_place(), np.flatnonzero(bands)
        given, by_level = np.arange(len(bands)), np.arange(len(bands))
        by_level[places] = places[linear_sum_assignment(errors[np.ix_(places, places)])[1]]
        order = min((given, by_level), key=misfit)
        # Bands of like levels differ only in how they vary with the others.
        first, second = (places[side] for side in np.triu_indices(len(places), 1))
        for _ in range(3):
            held = errors[:, order]
            costs = held[first, second] + held[second, first]
            costs -= held[first, first] + held[second, second]
            swaps = [_swapped(order, first[i], second[i]) for i in np.argsort(costs)[:_SHORTLIST]]
            order, previous = min([order, *swaps], key=misfit), order
            if order is previous:
                break
        return order

    def likely_gaps(self, bands: np.ndarray) -> Iterator[tuple[int, int]]:
        """Yield (an input that may have no band, a band that may fit no input).

        The bands between the two would each be one place off.
        """
        places = np.flatnonzero(bands)
        errors = self._errors_by_place()[np.ix_(places, places)]
        own = np.diag(errors)
        later = np.cumsum([0, *(np.diag(errors, 1) - own[:-1])])
        earlier = np.cumsum([0, *(np.diag(errors, -1) - own[1:])])
        costs = np.tril(later[:, None] - later, -1) + np.triu(earlier - earlier[:, None], 1)
        for index in np.argsort(costs, axis=None)[: _SHORTLIST // 2]:
            missing, spare = divmod(int(index), len(places))
            if costs[missing, spare] < 0:
                yield int(places[missing]), int(places[spare])

    def _errors(self, found: np.ndarray) -> np.ndarray:
        """Return for each band how far quantiles lie from the samples', as a logarithm."""
        return np.abs(self.likeness.logarithms(found) - self._known_logs).mean(axis=-2)

    def _errors_by_place(self) -> np.ndarray:
        """Return the error of each band (columns) in the place of each input (rows)."""
        return self._errors(self._found.T[:, :, None]).T

    def _on_likely_bands(self, gain: float, offset: float, among: np.ndarray) -> list[Scaling]:
        """Return a scaling of the bands that it helps, and of all that it does not harm."""
        change = self._errors(self._found * gain + offset) - self._errors(self._found)
        helped, unharmed = among & (change < 0), among & (change < _HARM)
        sets = [unharmed] if np.array_equal(helped, unharmed) else [unharmed, helped]
        return [Scaling.of(bands, gain, offset) for bands in sets if gain > 0 and helped.any()]

    def _refined(self, scaling: Scaling, shared: bool) -> Scaling:
        """Fit to pairs of like cells and samples, which do not depend on the classes' shares."""
        bands, tried = scaling.bands, [scaling]
        for _ in range(6 * bands.any()):
            rows, samples = self.likeness.mutual_neighbours(tried[-1].apply(self.cells))
            pairs = (self.cells[rows], samples)
            lines = _lines(*(it[:, bands].reshape(-1, 1) if shared else it for it in pairs))
            tried.append(Scaling.of(bands, *lines))
        return min(tried, key=self.misfit)

    def _rounded(self, scaling: Scaling) -> Scaling:
        """Return the roundest shared gain and offset that fit about as well."""
        first, allowed = scaling.bands.argmax(), 1.05 * self.misfit(scaling)
        gain, offset = scaling.gain[first], scaling.offset[first]
        gains = (_digits(gain, 1) if gain > 0.7 else 1 / _digits(1 / gain, 1), _digits(gain, 2))
        lines = product(gains, (0.0, _digits(offset, 1), _digits(offset, 2)))
        rounder = (Scaling.of(scaling.bands, *line) for line in lines)
        return next((it for it in rounder if self.misfit(it) <= allowed), scaling)


def _digits(number: float, count: int) -> float:
    return float(f"{number:.{count}g}")


def _swapped(order: np.ndarray, first: int, second: int) -> np.ndarray:
    swapped = order.copy()
    swapped[[first, second]] = order[[second, first]]
    return swapped


def _lines(found: np.ndarray, known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the gains and offsets that give each column the mean and spread of another table's."""
    spreads = known.std(axis=0), found.std(axis=0)
    gain = np.divide(*spreads, out=np.ones(found.shape[1]), where=np.all(spreads, axis=0))
    return gain, known.mean(axis=0) - gain * found.mean(axis=0)


def read_scaling(
    gain: float | str, offset: float | str, bands: Sequence[Band], usual: Sequence[int]
) -> Scaling:
    """Return a gain and an offset for each band, from a number or text such as `1-6: 0.25`.

    A number alone goes to the bands at the `usual` positions.
    """
    gains = _read_numbers("The gain (GAIN)", gain, 1.0, bands, usual)
    if not gains.all():
        raise InputError("The gain (GAIN) cannot be 0.")
    return Scaling(gains, _read_numbers("The offset (OFFSET)", offset, 0.0, bands, usual))


def rescaled(sources: Sequence[Source], scaling: Scaling) -> list[Source]:
    """Return the sources with a scaling of all their bands, after any that they have already."""
    lines, changed = zip(scaling.gain.tolist(), scaling.offset.tolist()), []
    for source in sources:
        raster = source.raster
        gains, offsets = dict(raster.gain), dict(raster.offset)
        for band, (gain, offset) in zip(source.bands, lines):
            if (gain, offset) != (1, 0):
                gains[band.number] = gains.get(band.number, 1.0) * gain
                offsets[band.number] = offsets.get(band.number, 0.0) * gain + offset
        if (gains, offsets) != (raster.gain, raster.offset):
            source = Source.inspect(replace(raster, gain=gains, offset=offsets))
        changed.append(source)
    return changed


def rescaled_bands(rasters: AlignedRasters, scaling: Scaling) -> AlignedRasters:
    """Return the rasters with a scaling of their chosen bands."""
    gain, offset = np.ones(len(rasters.offered)), np.zeros(len(rasters.offered))
    gain[list(rasters.chosen)], offset[list(rasters.chosen)] = scaling
    kinds = {position: band.kind for position, band in zip(rasters.chosen, rasters.bands)}
    sources = rescaled(rasters.given, Scaling(gain, offset))
    return AlignedRasters(
        sources, kinds, base=rasters.base, mask=rasters.mask, bounds=rasters.bounds
    )


def describe_scaling(scaling: Scaling, usual: Sequence[int]) -> str:
    """Return the text that `read_scaling` reads, such as `GAIN = 0.25 and OFFSET = “1-6: -100”`."""
    texts = {
        "GAIN": _as_text(scaling.gain, 1.0, usual),
        "OFFSET": _as_text(scaling.offset, 0.0, usual),
    }
    return " and ".join(f"{name} = “{text}”" for name, text in texts.items() if text)


def _read_numbers(
    title: str, given: float | str, default: float, bands: Sequence[Band], usual: Sequence[int]
) -> np.ndarray:
    numbers = np.full(len(bands), default)
    for index, item in enumerate(split_list(str(given))):
        name, _, text = item.rpartition(":")
        number = number_in(text)
        # A second number without bands is a decimal comma, or a separator of thousands.
        if math.isnan(number) or (index and not name):
            raise InputError(
                f"{title} must be one number such as “0.25”, or bands with their numbers such as "
                f"“1-6: 0.25, 7: 2”. It is “{given}”."
            )
        numbers[find_bands(name.strip(), bands) if name else list(usual)] = number
    return numbers


def _as_text(numbers: np.ndarray, default: float, usual: Sequence[int]) -> str:
    texts, unchanged = [f"{number:.6g}" for number in numbers], f"{default:g}"
    shared = {texts[position] for position in usual}
    others = {text for position, text in enumerate(texts) if position not in usual}
    if len(shared) == 1 and others <= {unchanged}:
        return "" if shared == {unchanged} else shared.pop()
    items = []
    for text, run in groupby(range(1, len(texts) + 1), lambda number: texts[number - 1]):
        first, *rest = run
        if text != unchanged:
            items.append(f"{first}-{rest[-1]}: {text}" if rest else f"{first}: {text}")
    return ", ".join(items)
