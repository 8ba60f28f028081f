"""A majority filter over a classified map, by votes or by the classes' probabilities."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import closing

import numpy as np

from ...base.defaults import FILTER_SIZE
from ...base.errors import InputError
from ...base.progress import SILENT, Progress
from ...base.staging import PathLike, Staging
from ...base.wording import counted, listed
from ...rasters.alignment import coverage
from ...rasters.bands import Kind
from ...rasters.class_map import ClassMap
from ...rasters.grid import Window
from ...rasters.reader import Reader
from ...rasters.source import Raster, Source
from ...rasters.stack import RasterLike
from ...targets.legend import label_key
from .rewriting import rewrite

_WINDOW_SIZE = (512, 512)
_PROBABILITY_BYTES = 24 * 2**20

Ballots = Iterable[tuple[int, np.ndarray]]  # a class's position, and each cell's vote for it


def smooth(
    source: ClassMap,
    path: PathLike,
    size: int,
    *,
    probabilities: RasterLike | None = None,
    progress: Progress = SILENT,
    staging: Staging | None = None,
) -> None:
    """Nodata has no vote and stays nodata. A cell keeps its class unless another beats it.

    `probabilities` has a band for each class, or one band that weighs each cell's vote.
    """
    if FILTER_SIZE.checked(size) % 2 == 0:
        raise FILTER_SIZE.refusal(size, "an odd number, so that the window has a middle cell")
    weights = None if probabilities is None else _Weights(source, probabilities, size, progress)
    reach, blank, changes = size // 2, len(source.legend), []

    def smoothed(window: Window) -> np.ndarray:
        column, row, width, height = window
        around = Window(column - reach, row - reach, width + 2 * reach, height + 2 * reach)
        positions = source.positions(around)
        own = positions[reach : reach + height, reach : reach + width]
        ballots = weights.ballots(around, positions) if weights else _votes(positions, blank, size)
        winners = _elect(ballots, own, size, progress)
        winners[own == blank] = blank
        changes.append(np.count_nonzero(winners != own))
        return winners

    with closing(weights or source):
        rewrite(source, path, source.grid, _WINDOW_SIZE, smoothed, progress, staging)
    cells = counted(int(source.cells.sum()), "cell")
    progress.log(f"Smoothing changed the class of {sum(changes):,} of {cells}.")


def _votes(positions: np.ndarray, blank: int, size: int) -> Iterator[tuple[int, np.ndarray]]:
    dtype = np.min_scalar_type(size**2)
    for position in range(int(positions.min()), min(int(positions.max()) + 1, blank)):
        members = positions == position
        if members.any():
            yield position, members.view(np.uint8).astype(dtype, copy=False)


def _elect(ballots: Ballots, own: np.ndarray, size: int, progress: Progress) -> np.ndarray:
    winners, best = own.copy(), None
    for position, votes in ballots:
        progress.check()
        score = _running_sum(_running_sum(votes, size).T, size).T
        best = np.zeros_like(score) if best is None else best
        wins = (score > best) | ((score == best) & (own == position))
        # Arithmetic, which may wrap, is several times faster here than a masked assignment.
        winners += wins * (winners.dtype.type(position) - winners)
        np.maximum(best, score, out=best)
    return winners


def _running_sum(values: np.ndarray, size: int) -> np.ndarray:
    """The sums of an odd number of neighbouring rows, from spans that double.

    Unlike differences of a cumulative sum, they round alike wherever the window starts.
    """
    length = len(values) - size + 1
    total, start, span = values[:length], 1, 1
    while start < size:
        values, span = values[:-span] + values[span:], 2 * span
        if size & span:
            total, start = total + values[start : start + length], start + span
    return total


class _Weights:
    """A raster of probabilities, on the map's grid and in the order of its legend."""

    def __init__(
        self, classes: ClassMap, raster: RasterLike, size: int, progress: Progress
    ) -> None:
        source = Source.inspect(Raster.of(raster))
        if coverage(classes.grid, source.grid) is None:
            raise InputError(f"The rasters “{classes.name}” and “{source.name}” do not overlap.")
        self._blank, self._name = len(classes.legend), source.name
        self._weighs_votes = len(source.bands) == 1
        bands = {0: 0} if self._weighs_votes else _bands_by_class(classes, source, progress)
        # A few bands at a time, so that many classes take no more memory than few.
        count = max(1, _PROBABILITY_BYTES // (8 * (max(_WINDOW_SIZE) + size) ** 2))
        groups = [list(bands)[start : start + count] for start in range(0, len(bands), count)]
        self._readers = []
        for group in groups:
            own = [source.bands[bands[position]] for position in group]
            self._readers.append((group, Reader(source, own, Kind.CONTINUOUS, classes.grid)))

    def ballots(self, window: Window, positions: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        for group, reader in self._readers:
            planes = self._read(reader, window, positions != self._blank)
            if self._weighs_votes:
                for position, members in _votes(positions, self._blank, 1):
                    yield position, members * planes[0]
            else:
                yield from zip(group, planes)

    def close(self) -> None:
        for _, reader in self._readers:
            reader.close()

    def _read(self, reader: Reader, window: Window, classified: np.ndarray) -> np.ndarray:
        inside = window.intersection(reader.grid.window) or window
        values = np.empty((len(reader.bands), *inside.shape), reader.dtype)
        top, left = inside.row - window.row, inside.column - window.column
        rows, columns = slice(top, top + inside.height), slice(left, left + inside.width)
        valid = classified[rows, columns].copy()
        reader.read(inside, values, valid)
        planes = np.zeros((len(values), *window.shape), np.float32)
        np.copyto(planes[:, rows, columns], values, where=valid)
        if planes.min() < 0:
            raise InputError(f"“{self._name}” holds negative values, which are not probabilities.")
        return planes


def _bands_by_class(classes: ClassMap, source: Source, progress: Progress) -> dict[int, int]:
    """By name where every class on the map has a band of its name, and else in order of code."""
    legend = classes.legend
    bands = {label_key(band.label): index for index, band in enumerate(source.bands)}
    for labels in (legend.names, legend.codes.tolist()):
        found = {p: bands[key] for p, key in enumerate(map(label_key, labels)) if key in bands}
        if all(position in found for position in np.flatnonzero(classes.cells)):
            return found
    if len(source.bands) != len(legend):
        raise InputError(
            f"“{source.name}” has {len(source.bands)} bands, and “{classes.name}” has the classes "
            f"{listed(legend.names)}. Give a band for each class, or one band of confidence."
        )
    progress.log(f"The bands of “{source.name}” are taken as {listed(legend.names)}, in order.")
    return {position: position for position in range(len(legend))}
