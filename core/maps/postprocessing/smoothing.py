"""Smoothing a classified map: a majority or edge-aware filter, then a minimum mapping unit."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace

import numpy as np

from ...base.errors import AmbiguousInputError, InputError
from ...base.map_options import SmoothingOptions
from ...base.progress import SILENT, Progress
from ...base.staging import PathLike, Staging, refuse_overwriting
from ...base.wording import counted
from ...inputs.components import first_component
from ...inputs.filters import box_sum, trim
from ...rasters.access import files_behind
from ...rasters.aligned import AlignedRasters, RasterLike, raster_list
from ...rasters.bands import Kind
from ...rasters.class_map import ClassMap, class_map_of
from ...rasters.grid import Window
from ...rasters.overview import overview
from ...rasters.settings import MOSAIC
from ...rasters.source import Raster
from ...rasters.undeclared import NO_FILL
from ..smoothing import guided_filter
from .probabilities import ProbabilityReader
from .recoding import write_classes
from .sieving import sieve

_SAMPLED_VALUES = 2**20
_VALUES_AT_ONCE = 2**22

_WINDOW_SIZE = (512, 512)

Planes = Iterable[tuple[int, np.ndarray]]  # a class's position, and its value in each cell


class Guide:
    """The first principal component of some rasters, on the grid of a map."""

    def __init__(self, classes: ClassMap, rasters: Sequence[RasterLike]) -> None:
        self._stack = stack = _open(rasters, classes.stack.base.raster)
        origin = classes.grid.to_map(np.array(0), np.array(0))
        self._shift = [round(float(offset)) for offset in stack.grid.to_cells(*origin)]
        side = min(256, math.isqrt(_SAMPLED_VALUES // len(stack.bands)))
        with closing(stack):
            table = overview(stack, side).cells.table()
        if not len(table):
            raise InputError(f"The guide has no values on “{classes.name}”.")
        self._weights, self._offset = first_component(table)

    def read(self, window: Window) -> np.ndarray:
        """Return the guide in a window of the map. At nodata it is flat."""
        guide, shifted = np.zeros(window.shape, np.float32), window.shifted(*self._shift)
        rows = max(1, _VALUES_AT_ONCE // (len(self._weights) * window.width))
        for strip in shifted.tiles(window.width, rows):
            cells, total = self._stack.read(strip), np.full(strip.shape, self._offset)
            with np.errstate(all="ignore"):  # nodata cells may hold anything
                for plane, weight in zip(cells.values, self._weights):
                    total += weight * plane.astype(float)
                np.copyto(guide[strip.row - shifted.row :][:rows], total, where=cells.valid)
        return guide

    def close(self) -> None:
        self._stack.close()


def _open(rasters: Sequence[RasterLike], grid: Raster) -> AlignedRasters:
    """Open a guide without asking about fills or tiles, since only its edges matter."""
    measured = [replace(raster, kind=Kind.CONTINUOUS) for raster in raster_list(rasters)]
    try:
        return AlignedRasters.open(measured, grid=grid)
    except AmbiguousInputError:
        return AlignedRasters.open(
            [replace(it, fill=NO_FILL, tiling=MOSAIC) for it in measured], grid=grid
        )


def smooth_map(
    classified: RasterLike | ClassMap,
    path: PathLike,
    size: int = SmoothingOptions.size.default,
    *,
    probabilities: RasterLike | None = None,
    guide: Sequence[RasterLike] | RasterLike = (),
    min_cells: int = SmoothingOptions.min_cells.default,
    progress: Progress = SILENT,
    staging: Staging | None = None,
) -> None:
    """Write the map with each cell in the commonest class of the `size` × `size` cells around it.

    `probabilities` has a band for each class, or one band that weighs each cell's vote. With
    `guide`, the edges of those rasters are kept. Patches of fewer than `min_cells` cells then
    join a neighbour. Nodata has no vote and stays nodata.
    """
    options = SmoothingOptions(size=size, min_cells=min_cells)
    size, min_cells = options.size, options.min_cells
    guides = raster_list(guide)
    others = [Raster.of(raster).uri for raster in filter(None, [probabilities, *guides])]
    refuse_overwriting([path], files_behind(others))
    source = class_map_of(classified, progress.part(0, 0))
    blank, changes = len(source.legend), []
    with closing(_Filter(source, size, probabilities, guides, progress)) as filtered:

        def smoothed(window: Window) -> np.ndarray:
            if min_cells == 1:
                winners, own = filtered.both(window)
            else:
                winners = sieve(filtered.positions, window, min_cells, blank, progress)
                own = source.positions(window)
            changes.append(np.count_nonzero(winners != own))
            return winners

        write_classes(source, path, source.grid, _WINDOW_SIZE, smoothed, progress, staging)
    cells = counted(int(source.cells.sum()), "cell")
    progress.log(f"Smoothing changed the class of {sum(changes):,} of {cells}.")


class _Filter:
    def __init__(
        self,
        source: ClassMap,
        size: int,
        probabilities: RasterLike | None,
        guides: Sequence[RasterLike],
        progress: Progress,
    ) -> None:
        self._source, self._radius, self._progress = source, size // 2, progress
        self._guide = Guide(source, guides) if guides else None
        self._margin = self._radius * (2 if guides else 1)
        self._reader = None
        if probabilities is not None:
            side = max(_WINDOW_SIZE) + 2 * self._margin
            self._reader = ProbabilityReader(source, probabilities, side, progress)

    def positions(self, window: Window) -> np.ndarray:
        return self.both(window)[0]

    def both(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        """Return a window's class positions after filtering, and before."""
        padded, blank = window.padded(self._margin), len(self._source.legend)
        positions = self._source.positions(padded)
        own, classified = trim(positions, self._margin), positions != blank
        if not (self._radius or self._reader):
            return own, own
        votes = self._votes(padded, positions, classified)
        if self._guide:
            totals = _guided(votes, self._guide.read(padded), classified, self._radius)
        else:
            totals = ((position, box_sum(plane, self._radius)) for position, plane in votes)
        winners = _highest(totals, own, self._progress)
        winners[own == blank] = blank
        return winners, own

    def close(self) -> None:
        for opened in (self._guide, self._reader):
            if opened:
                opened.close()

    def _votes(self, window: Window, positions: np.ndarray, classified: np.ndarray) -> Planes:
        members = _members(positions, len(self._source.legend))
        if self._reader is None:
            dtype = np.float32 if self._guide else np.min_scalar_type((2 * self._radius + 1) ** 2)
            return ((position, plane.astype(dtype, copy=False)) for position, plane in members)
        planes = self._reader.planes(window, classified)
        if not self._reader.is_confidence:
            return planes
        _, confidence = next(planes)
        return ((position, plane * confidence) for position, plane in members)


def _members(positions: np.ndarray, blank: int) -> Iterator[tuple[int, np.ndarray]]:
    """Yield each class that occurs, with 1 in its cells and 0 in the others."""
    for position in range(int(positions.min()), min(int(positions.max()) + 1, blank)):
        members = positions == position
        if members.any():
            yield position, members.view(np.uint8)


def _guided(votes: Planes, guide: np.ndarray, classified: np.ndarray, radius: int) -> Planes:
    positions = []

    def planes() -> Iterator[np.ndarray]:
        for position, plane in votes:
            positions.append(position)
            yield plane

    return ((positions[-1], plane) for plane in guided_filter(planes(), guide, classified, radius))


def _highest(totals: Planes, own: np.ndarray, progress: Progress) -> np.ndarray:
    """Return the class with the highest total in each cell. A tie keeps the cell's own class."""
    winners, best = own.copy(), None
    for position, total in totals:
        progress.check()
        best = np.zeros_like(total) if best is None else best
        wins = (total > best) | ((total == best) & (own == position))
        # Arithmetic, which may wrap, is several times faster here than a masked assignment.
        winners += wins * (winners.dtype.type(position) - winners)
        np.maximum(best, total, out=best)
    return winners
