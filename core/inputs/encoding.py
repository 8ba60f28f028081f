"""From band values to the features that methods see: scaled, one-hot, or north and east."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np

from ..base import limits
from ..base.errors import InputError
from ..base.wording import short_names
from ..rasters.bands import Band, Kind

STANDARD, MIN_MAX, UNSCALED = SCALINGS = ("Standard", "Min-max", "None")
# Only a known category gives a feature of 1, even if training saw no other.
_BELOW_ONE = np.nextafter(np.float32(1), np.float32(0))


@dataclass(frozen=True)
class Input:
    """One band of a model. A continuous one becomes the feature (value - offset) * factor."""

    band: Band
    minimum: float
    maximum: float
    mean: float
    deviation: float
    offset: float = 0.0
    factor: float = 1.0
    categories: tuple[float, ...] = ()  # ascending
    shares: tuple[float, ...] = ()  # of the samples: what an unseen category is given

    @property
    def feature_names(self) -> list[str]:
        name = self.band.name
        if self.band.kind is Kind.CATEGORICAL:
            return [f"{name} = {category:.10g}" for category in self.categories]
        return [f"{name} north", f"{name} east"] if self.band.kind is Kind.ANGLE else [name]

    def is_neutral(self, values: np.ndarray) -> np.ndarray:
        """Return where this input says nothing: on flat ground, or in an unseen category."""
        if self.band.kind is Kind.ANGLE:
            return is_flat(values)
        if self.band.kind is Kind.CATEGORICAL:
            return ~np.isin(values, self.categories)
        return np.zeros(values.shape, dtype=bool)


def is_flat(degrees: np.ndarray) -> np.ndarray:
    """Return where an aspect marks flat ground, as tools do with -1 or -9999."""
    return (degrees == -1) | (degrees < -360) | (degrees > 360)


@dataclass(frozen=True)
class Encoding:
    inputs: tuple[Input, ...]

    @classmethod
    def fit(cls, bands: Sequence[Band], values: np.ndarray, scaling: str = STANDARD) -> Encoding:
        """Return the encoding that suits samples of shape (samples, bands)."""
        encoding = cls(tuple(_fit(band, column, scaling) for band, column in zip(bands, values.T)))
        limits.FEATURES.check(len(encoding.feature_names), "The stack")
        return encoding

    @property
    def bands(self) -> tuple[Band, ...]:
        return tuple(entry.band for entry in self.inputs)

    @cached_property
    def feature_names(self) -> list[str]:
        return [name for entry in self.inputs for name in entry.feature_names]

    @cached_property
    def short_names(self) -> list[str]:
        """The inputs' names for captions and figures, such as "B4"."""
        return short_names([entry.band.name for entry in self.inputs])

    @cached_property
    def feature_inputs(self) -> np.ndarray:
        """Return, for each feature, the position of the input that it comes from."""
        widths = [len(entry.feature_names) for entry in self.inputs]
        return np.repeat(np.arange(len(widths)), widths)

    def encode(self, values: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        """Return float32 (features, cells) for values (inputs, cells) of any type."""
        if out is None:
            out = np.empty((len(self.feature_names), values.shape[1]), dtype=np.float32)
        for inputs, features in self._runs:
            first, source, target = self.inputs[inputs.start], values[inputs], out[features]
            if first.band.kind is Kind.CONTINUOUS:
                if source.dtype != np.float32 and np.can_cast(source.dtype, np.float32):
                    target[...] = source  # faster than converting on the way
                    source = target
                # Wide values are centred before they are cut to float32, and keep their digits.
                np.subtract(source, self._offsets[inputs], out=target, casting="same_kind")
                target *= self._factors[inputs]
            elif first.band.kind is Kind.ANGLE:
                radians = source[0].astype(np.float32) * np.float32(np.pi / 180)
                np.cos(radians, out=target[0])
                np.sin(radians, out=target[1])
                target *= ~is_flat(source[0])
            else:
                hits = source == np.array(first.categories)[:, None]
                target[...] = hits
                target[:, ~hits.any(axis=0)] = np.minimum(first.shares, _BELOW_ONE)[:, None]
        return out

    def has_unseen_category(self, features: np.ndarray) -> np.ndarray:
        """Return which cells of features (features, cells) hold a category that training lacked."""
        unseen = np.zeros(features.shape[1], bool)
        for inputs, rows in self._runs:
            if self.inputs[inputs.start].band.kind is Kind.CATEGORICAL:
                unseen |= features[rows].max(axis=0) < 1
        return unseen

    def encode_rows(self, values: np.ndarray) -> np.ndarray:
        """Return (samples, features) for a table (samples, inputs)."""
        return np.ascontiguousarray(self.encode(values.T).T)

    @cached_property
    def _runs(self) -> list[tuple[slice, slice]]:
        """Return slices of inputs and of their features. Adjacent continuous inputs share one."""
        keys = [-1 if band.kind is Kind.CONTINUOUS else i for i, band in enumerate(self.bands)]
        runs, start = [], 0
        for _, members in groupby(keys):
            stop = start + len(list(members))
            first, last = np.searchsorted(self.feature_inputs, [start, stop])
            runs.append((slice(start, stop), slice(first, last)))
            start = stop
        return runs

    @cached_property
    def _offsets(self) -> np.ndarray:
        offsets = np.array([[entry.offset] for entry in self.inputs])
        narrow = offsets.astype(np.float32)
        return narrow if np.array_equal(narrow, offsets) else offsets

    @cached_property
    def _factors(self) -> np.ndarray:
        return np.array([[entry.factor] for entry in self.inputs], dtype=np.float32)


def _fit(band: Band, column: np.ndarray, scaling: str) -> Input:
    low, high = float(column.min()), float(column.max())
    mean, deviation = float(column.mean()), float(column.std())
    statistics = (band, low, high, mean, deviation)
    if band.kind is Kind.ANGLE:
        return Input(*statistics)
    if band.kind is Kind.CATEGORICAL:
        categories, counts = np.unique(column, return_counts=True)
        limits.CATEGORIES.check(len(categories), f"The categorical input “{band.name}”")
        if len(categories) > 20 and np.any(categories != np.round(categories)):
            raise InputError(
                f"“{band.name}” is marked as categorical but holds {len(categories):,} distinct "
                "values with fractions, which look like measurements."
            )
        shares = counts / len(column)
        return Input(*statistics, 0.0, 1.0, tuple(categories.tolist()), tuple(shares.tolist()))
    # Unscaled values are still shifted, by a whole number so that whole values stay exact.
    offset, spread = {
        STANDARD: (mean, deviation),
        MIN_MAX: (low, high - low),
        UNSCALED: (float(round(mean)), 1.0),
    }[scaling]
    # A band that was constant taught nothing, so it must count for nothing in another scene.
    factor = 1 / spread if high - low > 1e-30 else 0.0
    # Float32 arithmetic is twice as fast, and serves unless the offset needs more digits.
    narrow = float(np.float32(offset))
    offset = narrow if abs(narrow - offset) * factor < 1e-3 else offset
    return Input(*statistics, offset, float(np.float32(factor)))
