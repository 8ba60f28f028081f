"""Samples in the plane of two inputs, with a model's decision regions and prototypes.

Points are drawn into a picture here, so that showing a million costs no more than showing ten.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, cast

import numpy as np

from ..base.progress import SILENT, Progress
from ..inputs.encoding import Encoding, is_flat
from ..maps.products import output_stretch
from ..methods.base import in_chunks
from ..methods.predictor import Predictor, softmax
from ..methods.prototypes.decoding import input_values
from ..models.model import KeptSamples, Model
from ..rasters.bands import Band, Kind
from ..rasters.styles import Colouring, painted
from ..samples.samples import Samples
from ..targets.colours import MARK_COLOUR, hex_colour, rgb_bytes
from ..targets.legend import Legend, MapClass
from ..targets.target import Target

_FLAT = -40.0  # where flat ground lies on an axis of directions
_DIRECTIONS = ((_FLAT, "flat"), (0, "N"), (90, "E"), (180, "S"), (270, "W"), (360, "N"))
_MOST_TICKS = 5

Zoom = tuple[float, float, float, float]  # left, right, bottom and top, as shares of the whole
WHOLE: Zoom = (0.0, 1.0, 0.0, 1.0)

_FINENESS = 2  # picture pixels for each of the plot's
_REGION_CELLS, _REGION_OPACITY = 104, 70
_GUIDES, _REACH = 600, 0.035  # samples that fill in the other inputs, and how far each counts
_BINS, _MOST_HISTOGRAMS, _RANGES = 40, 16, 5
_GREY, _HALO, _OUTLINE = rgb_bytes(["#8a8f98", MARK_COLOUR, "#141414"])
_CROSS = [(step, side * step) for step in range(-4, 5) for side in (1, -1)]


@dataclass(frozen=True, eq=False)
class Axis:
    """One input as the axis of a plot, across which positions run from 0 to 1.

    `low` and `high` are values or, for categories, places in their list.
    """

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
        """Return the values' positions. A seed jitters equal categories and flat cells apart."""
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
        """Return the ticks' positions and labels."""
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


class Cloud(NamedTuple):
    """The samples of a scatter plot, with the classes that colour them."""

    bands: Sequence[Band]
    values: np.ndarray  # (samples, bands)
    labels: np.ndarray | None  # positions in the legend; -1 or None without a class
    legend: Legend | None

    @classmethod
    def of(cls, samples: Samples) -> Cloud:
        """Return the samples by class, by their largest fraction, or by ranges of a quantity."""
        labels, target, legend = samples.labels, samples.target, samples.legend
        if labels is not None and target is not None and legend is None:
            labels, legend = _ranges(labels, target.fitted(labels))
        elif labels is not None and labels.ndim == 2:
            labels = labels.argmax(axis=1)
        return cls(samples.bands, samples.values, labels, legend)

    @classmethod
    def of_model(cls, model: Model) -> Cloud:
        """Return the samples that a model keeps."""
        bands, kept, target = model.encoding.bands, cast(KeptSamples, model.samples), model.target
        if target.legend:
            # The labels of fractions are their strata, which skip classes that are never largest.
            is_whole = target.class_count > 0 or kept.labels.max() + 1 == len(model.legend)
            return cls(bands, kept.values, kept.labels if is_whole else None, model.legend)
        if kept.held_out is None:
            return cls(bands, kept.values, None, None)
        return cls(bands, kept.values, *_ranges(target.decode(kept.held_out[:, 0]), target))


class Histogram(NamedTuple):
    colour: str
    across: np.ndarray  # each bin's count over that of the fullest
    upward: np.ndarray

    def outlines(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the bins' positions and both rows of heights, which come down to 0 at each end."""
        centres = (np.arange(_BINS) + 0.5) / _BINS
        return np.r_[0, centres, 1], np.pad(self.across, 1), np.pad(self.upward, 1)


class Plane:
    """A scatter plot of two inputs.

    Positions are (x, y), from 0 to 1 from the bottom left. Pictures are RGBA bytes.
    """

    def __init__(
        self, cloud: Cloud, inputs: tuple[int, int], size: tuple[int, int], zoom: Zoom = WHOLE
    ) -> None:
        self.cloud, self.inputs = cloud, inputs
        self._shape = (size[1] * _FINENESS, size[0] * _FINENESS)
        self.axes = [
            Axis.spanning(cloud.bands[column], cloud.values[:, column]).zoomed(*part)
            for column, part in zip(inputs, (zoom[:2], zoom[2:]))
        ]
        self.points = self.positions(cloud.values, scattered=True)
        unlabelled = np.full(len(cloud.values), -1)
        self._labels = unlabelled if cloud.labels is None else cloud.labels
        # Drawn in a shuffled order, no class hides the others.
        self._order = np.random.default_rng(0).permutation(len(cloud.values))

    def positions(self, values: np.ndarray, scattered: bool = False) -> np.ndarray:
        return np.column_stack(
            [
                axis.positions(values[:, column], column if scattered else None)
                for axis, column in zip(self.axes, self.inputs)
            ]
        )

    def within(self, ring: Sequence[tuple[float, float]]) -> np.ndarray:
        from matplotlib.path import Path

        return Path(ring).contains_points(self.points)

    def dots(self, excluded: np.ndarray, selected: np.ndarray) -> np.ndarray:
        """Return a picture of the samples: excluded ones as crosses, selected ones with a halo."""
        rgb = [] if self.cloud.legend is None else list(self.cloud.legend.rgb)
        grey, palette = len(rgb), Colouring(np.array([*rgb, _GREY, _HALO])).palette
        kept = self._order[~excluded[self._order]]
        radius = 4.3 if len(self.points) < 1_500 else 3.2 if len(self.points) < 20_000 else 2.3
        colours = np.where(self._labels[kept] < 0, grey, self._labels[kept])
        marks = [
            # A grey rim sets a pale dot off from white, and a dark one from a dark theme.
            (self.points[kept], grey, _disc(radius + 1)),
            (self.points[selected], grey + 1, _disc(radius + 2.5)),
            (self.points[excluded], grey, _CROSS),
            (self.points[kept], colours, _disc(radius)),
        ]
        return self._stamped(palette, marks)

    def prototypes(self, model: Model, predictor: Predictor) -> np.ndarray | None:
        if not len(predictor.prototypes):
            return None
        points = self.positions(input_values(model.encoding, predictor.prototypes), scattered=True)
        palette = Colouring(np.array([*model.legend.rgb, _OUTLINE])).palette
        reach = 10 if len(points) < 150 else 7
        marks = [
            (points, len(model.legend), _diamond(reach)),
            (points, predictor.prototype_labels, _diamond(reach - 3)),
        ]
        return self._stamped(palette, marks)

    def histograms(self, excluded: np.ndarray) -> list[Histogram]:
        """Return the largest classes' histograms, each scaled to its peak so that all show."""
        colours = [hex_colour(_GREY), *(self.cloud.legend.colours if self.cloud.legend else ())]
        rows, counts = self._labels[~excluded] + 1, []
        for positions in self.points[~excluded].T:
            seen = (positions >= 0) & (positions < 1)
            bins = rows[seen] * _BINS + (positions[seen] * _BINS).astype(np.intp)
            counts.append(np.bincount(bins, minlength=len(colours) * _BINS).reshape(-1, _BINS))
        across, upward = (it / np.maximum(it.max(axis=1, keepdims=True), 1) for it in counts)
        sizes = np.bincount(rows, minlength=len(colours))
        largest = np.argsort(-sizes, kind="stable")[:_MOST_HISTOGRAMS]
        return [Histogram(colours[row], across[row], upward[row]) for row in largest if sizes[row]]

    def _stamped(self, palette: np.ndarray, marks: Sequence[tuple]) -> np.ndarray:
        """Return a picture of marks: (points, their palette entries, their shape's offsets)."""
        (height, width), rim = self._shape, 12
        stride = width + 2 * rim
        entries = np.full((height + 2 * rim) * stride, len(palette) - 1, dtype=np.int32)
        for points, colours, offsets in marks:
            seen = ((points >= 0) & (points < 1)).all(axis=1)
            columns, rows = (points[seen] * (width, height)).astype(np.intp).T
            # Of the points on one pixel only the last can show, so the rest are dropped first.
            centres = np.full(len(entries), -1, dtype=np.int32)
            places = (height - 1 - rows + rim) * stride + columns + rim
            centres[places] = np.broadcast_to(colours, seen.shape)[seen]
            places = np.flatnonzero(centres >= 0)
            colours = centres[places]
            for down, across in offsets:
                entries[places + (down * stride + across)] = colours
        cropped = entries.reshape(-1, stride)[rim:-rim, rim:-rim]
        return painted(palette, cropped)


class Regions:
    """The class or value that a model gives at each place in a plane, at any snapshot.

    A model needs its other inputs too. By default they are those of the samples near each place,
    since a slice at their means passes far from most classes, and so seems to get them all wrong.
    """

    def __init__(
        self, plane: Plane, model: Model, at_means: bool = False, progress: Progress = SILENT
    ) -> None:
        encoding, values = model.encoding, plane.cloud.values
        self._model, target = model, model.target
        self._stretch = None if target.legend else output_stretch(target)
        self._palette = (self._stretch or Colouring(model.legend.rgb)).palette.copy()
        self._palette[:-1, 3] = _REGION_OPACITY
        steps = (np.arange(_REGION_CELLS) + 0.5) / _REGION_CELLS
        places = np.stack(np.meshgrid(steps, steps[::-1])).reshape(2, -1)
        guides = np.linspace(0, len(values) - 1, min(len(values), _GUIDES)).astype(np.intp)
        known = encoding.encode(values[guides].T)
        if at_means:
            self._features = np.repeat(known.mean(axis=1, keepdims=True), places.shape[1], axis=1)
        else:
            points = (plane.positions(values[guides]) / _REACH).astype(np.float32)
            level = np.square(points).sum(axis=1, keepdims=True) / 2
            self._features = in_chunks(
                lambda part: known @ softmax(points @ part - level),
                (places / _REACH).astype(np.float32),
                512,
                progress,
            )
        for axis, column, positions in zip(plane.axes, plane.inputs, places):
            own = Encoding((encoding.inputs[column],))
            self._features[encoding.feature_inputs == column] = own.encode(
                axis.values(positions)[None]
            )

    def at(self, predictor: Predictor, progress: Progress = SILENT) -> np.ndarray:
        predict = partial(self._model.predict_features, predictor)
        found = in_chunks(predict, self._features, predictor.chunk, progress)
        if self._stretch:
            found = self._stretch.indices(found)
        elif found.ndim == 2:  # fractions
            found = found.argmax(axis=0)
        return self._palette[found.reshape(_REGION_CELLS, -1)]


def _ranges(values: np.ndarray, target: Target) -> tuple[np.ndarray, Legend]:
    """Return each value's range, of several with equal counts, coloured as the map is."""
    known = np.isfinite(values)
    edges = np.unique(np.quantile(values[known], np.linspace(0, 1, _RANGES + 1)))
    lows, highs = edges[: max(len(edges) - 1, 1)], edges[-max(len(edges) - 1, 1) :]
    colours = output_stretch(target).rgba((lows + highs) / 2)[:, :3]
    classes = (
        MapClass(code, f"{low:.4g} to {high:.4g}", hex_colour(colour))
        for code, (low, high, colour) in enumerate(zip(lows, highs, colours))
    )
    return np.where(known, np.searchsorted(edges[1:-1], values), -1), Legend(tuple(classes))


def zoomed(zoom: Zoom, x: float, y: float, factor: float) -> Zoom:
    """Return the zoom scaled about (x, y), and kept within the whole."""
    span = min(max((zoom[1] - zoom[0]) * factor, 1e-4), 1.0)
    left, bottom = (
        min(max(low + at * (high - low - span), 0.0), 1 - span)
        for low, high, at in ((*zoom[:2], x), (*zoom[2:], y))
    )
    return left, left + span, bottom, bottom + span


def _disc(radius: float) -> list[tuple[int, int]]:
    """Return a disc's pixel offsets, rim first, so that overlapping dots keep their centres."""
    span = range(-int(radius), int(radius) + 1)
    offsets = [(y, x) for y in span for x in span if x * x + y * y <= radius**2]
    return sorted(offsets, key=lambda offset: -(offset[0] ** 2) - offset[1] ** 2)


def _diamond(reach: int) -> list[tuple[int, int]]:
    return [(y, x) for y, x in _disc(reach) if abs(x) + abs(y) <= reach]
