"""Finding the values that stand for missing data in files that do not declare them.

The decision is made once, from fixed patches of the whole file, and is kept in its `Raster`. So it
is the same for every window, extent and worker.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..base.errors import InputError
from ..base.parsing import number_in
from .bands import Kind
from .grid import Window
from .patches import glance, patchwork
from .reader import Reader
from .source import FileBand, Fills, Source

NO_FILL = "none"

# These need not be met in the patches: far from a band's values they can mean nothing else.
_USUAL_FILLS = (-9999.0, -32767.0, -32768.0, -99999.0, -(2.0**31))
_RARER_FILLS = (-999.0, 65535.0, 2.0**31 - 1, 2.0**32 - 1)
_QUICK_CELLS = 2**18  # to decode, in any format
_RARE = 0.01  # of the cells
_FEWEST_LEVELS = 16  # distinct values in a band of measurements


class _Survey(NamedTuple):
    """Patches of one raster's stored values."""

    source: Source
    values: np.ndarray  # (bands, rows, columns)
    valid: np.ndarray  # the same shape

    @property
    def zeros(self) -> np.ndarray:
        """Return the cells that hold 0 in every band."""
        return ((self.values == 0) | ~self.valid).all(axis=0) & self.valid.any(axis=0)


def with_fills(sources: Sequence[Source]) -> list[Source]:
    """Return the sources with their fills decided, as stated by the user or else as found."""
    decided, lone = list(sources), {}
    for index, source in enumerate(sources):
        if source.raster.fills is not None:
            continue
        survey = _survey(source)
        fills = _decide(survey)
        if len(source.bands) == 1 and not source.raster.fill and fills.in_all_bands is not None:
            lone[index] = (fills, survey.zeros)
            fills = replace(fills, in_all_bands=None)
        decided[index] = source.with_fills(fills)
    # In one band a border of 0 may be the sea of a DEM, so another band must have it too.
    for index, (fills, zeros) in lone.items():
        same_grid = (z for i, (_, z) in lone.items() if sources[i].grid == sources[index].grid)
        alike = [other.sum() for other in same_grid if _nearly_equal(zeros, other)]
        # A band with more zeros than the others has real ones. The others mask the border for it.
        if (len(sources) == 1 or len(alike) > 1) and zeros.sum() == min(alike):
            decided[index] = sources[index].with_fills(fills)
    return decided


def stated_fill(text: str | float) -> float | None:
    """Return the number that the user states; None for `none` and for no statement."""
    if str(text).strip().casefold() in ("", NO_FILL):
        return None
    value = number_in(str(text))
    if math.isnan(value):
        raise InputError(f"The fill value (FILL) must be a number or “{NO_FILL}”, not “{text}”.")
    return value


def _survey(source: Source) -> _Survey:
    """Glance at the raster, and look more widely only if something there could be a fill."""
    stored = [replace(band, scale=1.0, offset=0.0) for band in source.bands]
    reader = Reader(source, stored, Kind.CONTINUOUS, source.grid)
    step = source.cheap_thinning if math.prod(source.grid.window.shape) > _QUICK_CELLS else 1
    scene = Window(0, 0, max(1, source.grid.width // step), max(1, source.grid.height // step))

    def read(window: Window) -> tuple[np.ndarray, np.ndarray]:
        values = np.empty((len(stored), *window.shape), reader.dtype)
        valid = np.ones(values.shape, dtype=bool)
        reader.read(Window(*(step * side for side in window)), values, valid)
        return values, valid

    with closing(reader):
        survey = _Survey(source, *glance(read, scene, len(stored)))
        met = np.isin(survey.values[survey.valid], [*_USUAL_FILLS, *_RARER_FILLS, 32767]).any()
        if met or survey.zeros.any() or not survey.valid.any(axis=(1, 2)).all():
            survey = _Survey(source, *patchwork(read, scene, len(stored)))
    return survey


def _decide(survey: _Survey) -> Fills:
    raster, bands = survey.source.raster, survey.source.bands
    stated = stated_fill(raster.fill)
    # Whoever turns off a file's own nodata wants every value.
    denied = stated is None and bool(str(raster.fill).strip() or raster.ignore_file_nodata)
    # The values of a byte are ordinary ones too, and mark a fill only where all bands agree.
    is_ordinary = stated is not None and 0 <= stated <= 255
    by_band, met = {}, set()
    for band, plane, valid in zip(bands, survey.values, survey.valid):
        found = set() if denied else _marks(band, plane[valid])
        if stated is not None and not is_ordinary:
            found.add(stated)
        by_band[band.number] = tuple(sorted(found))
        for value in found:
            filled = valid & (plane == value)
            met |= {value} if filled.any() else set()
            valid &= ~filled
    unseen = tuple(band.number for band, valid in zip(bands, survey.valid) if not valid.any())
    fills = Fills(by_band, None, tuple(sorted(met)), unseen)
    if denied or raster.kind is not Kind.CONTINUOUS:
        return fills
    if is_ordinary:
        return replace(fills, in_all_bands=stated)
    return fills if any(band.mask for band in bands) else _with_zero(fills, survey)


def _marks(band: FileBand, values: np.ndarray) -> set[float]:
    """Return the well-known fills that cannot be ordinary values of this band."""
    low, high = -math.inf, math.inf
    if band.dtype.kind != "f":
        low, high = np.iinfo(band.dtype).min, np.iinfo(band.dtype).max
    known = [*_USUAL_FILLS, *_RARER_FILLS, *([32767.0] if high == 32767 else [])]
    known = [fill for fill in known if low <= fill <= high]
    if not known:
        return set()
    values = values.astype(np.float64)
    others, found = values[~np.isin(values, known)], set()
    for fill in known:
        count = np.count_nonzero(values == fill)
        if not count and fill not in _USUAL_FILLS:
            continue
        is_far = not np.any(others / fill > 0.5)
        if fill > 0:
            # Bright cells pile up at the largest value, and a mask holds little else.
            is_fill = is_far and len(np.unique(others)) > _FEWEST_LEVELS
        else:
            near = np.count_nonzero(np.abs(others / fill - 1) < 0.01)
            is_fill = is_far or bool(count > 5 * (near + 1))
        found |= {fill} if is_fill else set()
    return found


def _with_zero(fills: Fills, survey: _Survey) -> Fills:
    """Add 0 where it stands apart from the measurements, and lies as a fill does."""
    zeros, bands = survey.zeros, survey.source.bands
    if not zeros.any():
        return fills
    data = survey.valid & ~zeros
    if not data.any():
        return replace(fills, in_all_bands=0.0) if len(bands) > 2 else fills
    if not _stand_apart_from_zero(survey.values, data):
        return fills
    # Ink and deep shadow are black in pictures, but are not 0 in many bands of wider numbers.
    if len(bands) > 3 and bands[0].dtype.itemsize > 1:
        return replace(fills, in_all_bands=0.0)
    along_rows, along_columns = _reach_an_edge(zeros), _reach_an_edge(zeros.T).T
    border = np.count_nonzero(along_rows & along_columns)
    outside = np.count_nonzero(along_rows | along_columns)
    if outside >= 0.95 * zeros.sum() and border >= 0.5 * zeros.sum():
        return replace(fills, in_all_bands=0.0)
    return replace(fills, is_zero_doubtful=bool(len(bands) > 1 and border > 0.05 * zeros.size))


def _stand_apart_from_zero(values: np.ndarray, data: np.ndarray) -> bool:
    """Return whether the data are measurements that, unlike rainfall, do not run down to 0."""
    cells = data.any(axis=0)
    is_faint, levels, with_own_zeros = np.ones(cells.shape, dtype=bool), 0, []
    for plane, valid in zip(values, data):
        own = plane[valid].astype(np.float64)
        if own.any():
            is_faint[valid] &= np.abs(own) <= 0.1 * np.median(np.abs(own))
            levels = max(levels, len(np.unique(own)))
            with_own_zeros.append(np.mean(own == 0) > 5 * _RARE)
    has_gap = is_faint[cells].mean() < _RARE
    return bool(has_gap and levels > _FEWEST_LEVELS and np.mean(with_own_zeros) < 0.5)


def _reach_an_edge(cells: np.ndarray) -> np.ndarray:
    """Return the cells that an unbroken run joins to the left or the right edge."""
    from_left = np.logical_and.accumulate(cells, axis=1)
    return from_left | np.logical_and.accumulate(cells[:, ::-1], axis=1)[:, ::-1]


def _nearly_equal(one: np.ndarray, other: np.ndarray) -> bool:
    return one.shape == other.shape and (one & other).sum() >= 0.9 * (one | other).sum()
