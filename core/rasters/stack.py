"""Any rasters on one grid, read by window with one validity mask."""

from __future__ import annotations

import math
import os
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Callable, TypeVar, Union

import numpy as np

from ..base import limits
from ..base.errors import InputError
from ..base.parallel import ordered_map
from ..base.progress import SILENT, Progress
from ..base.wording import listed
from .access import SMALL_BLOCK_CACHE, thread_options
from .alignment import common_grid, coverage
from .bands import Band, Kind, select_bands
from .grid import Grid, Window
from .reader import Reader, keeping_flat_ground
from .source import Raster, Source

RasterLike = Union[Raster, str, "os.PathLike[str]"]
Bounds = tuple[float, float, float, float]
Result = TypeVar("Result")

_WINDOW_CELLS = 2**19
_WINDOW_BYTES = 24 * 2**20
_WORKING_BYTES = 10 * 2**20  # of a thread, beside its windows
_FEW_THREADS = 4


@dataclass(frozen=True, eq=False)
class Cells:
    """What a read gives. Values at cells that are not valid mean nothing, and may be NaN."""

    values: np.ndarray  # (bands, rows, columns), in the narrowest type that holds every band
    valid: np.ndarray  # (rows, columns)

    def table(self) -> np.ndarray:
        """The valid cells as float64 (cells, bands)."""
        return self.values[:, self.valid].T.astype(np.float64)


class Stack:
    """Nothing is read until a window is asked for, and any thread may ask."""

    def __init__(
        self,
        sources: Sequence[Source],
        chosen: Mapping[int, Kind],
        *,
        base: Source | None = None,
        mask: Source | None = None,
        bounds: Bounds | None = None,
    ) -> None:
        """`chosen` maps positions among all the sources' bands to kinds, in the order wanted.

        The grid is that of `base`, or of the first chosen band. Cells that are neither 0 nor nodata
        in `mask` are left out. `bounds` (west, south, east, north) crops the grid.
        """
        located = [(source, band) for source in sources for band in source.bands]
        self.offered = tuple(band for source in sources for band in source.offered)
        self.given, self.chosen, self.mask, self.bounds = sources, tuple(chosen), mask, bounds
        self.bands: tuple[Band, ...] = tuple(
            replace(self.offered[position], kind=kind) for position, kind in chosen.items()
        )
        limits.INPUTS.check(len(self.bands), "The stack")
        self.sources = [located[position][0] for position in chosen]
        self.base = base or self.sources[0]
        self.grid_band = next(
            (i for i, (s, _) in enumerate(located) if s.grid == self.base.grid), None
        )
        # Readers work on the whole common grid, so that a margin beyond `bounds` can be read.
        whole = common_grid(self.base, self.sources)
        self._crop = _crop_window(whole, bounds)
        self.grid = whole.cropped(self._crop)

        self._readers = []
        only_angles = all(kind is Kind.ANGLE for kind in chosen.values())
        for (source, kind), members in groupby(chosen, lambda i: (located[i][0], chosen[i])):
            bands = [located[position][1] for position in members]
            if kind is Kind.ANGLE and not only_angles:
                bands = [keeping_flat_ground(band) for band in bands]
            self._readers.append(Reader(source, bands, kind, whole))
        self._mask = Reader(mask, mask.bands[:1], Kind.CATEGORICAL, whole) if mask else None
        types = {reader.dtype for reader in self._readers}
        self.dtype = np.result_type(*types, np.uint8)

    @classmethod
    def open(
        cls,
        rasters: Sequence[RasterLike],
        *,
        bands: str = "",
        grid: RasterLike | None = None,
        mask: RasterLike | None = None,
        bounds: Bounds | None = None,
    ) -> Stack:
        """`bands` is a selection such as `1-4, 7:categorical`; empty, it takes every band."""
        sources = inspect_all(rasters)
        chosen = select_bands(bands, [band for source in sources for band in source.offered])
        return cls(
            sources,
            chosen,
            base=inspect_optional(grid),
            mask=inspect_optional(mask),
            bounds=bounds,
        )

    @property
    def files(self) -> list[str]:
        """Every file that is read, also those behind a VRT."""
        sources = filter(None, [*self.given, self.base, self.mask])
        return [file for source in sources for file in source.files]

    def announce(self, progress: Progress) -> None:
        progress.log(f"The grid is that of “{self.base.name}”: {self.grid.describe()}.")
        warped = dict.fromkeys(reader.source.name for reader in self._readers if not reader.offset)
        if warped:
            progress.log(f"Resampled onto it: {listed(warped)}.")
        bare = dict.fromkeys(source.name for source in self.sources if not source.grid.crs)
        if bare:
            progress.log(f"No CRS is set for {listed(bare)}: coordinates are taken as they are.")
        if self.mask and coverage(self.grid, self.mask.grid) is None:
            progress.warn(f"The mask “{self.mask.name}” lies off this grid. Check its CRS.")
        elif self.mask and len(self.mask.bands) > 1:
            progress.warn(f"Only the first band of the mask “{self.mask.name}” is used.")

    def read(self, window: Window | None = None, shape: tuple[int, int] | None = None) -> Cells:
        """Read a window, at full resolution or thinned to `shape` (rows, columns).

        The window may overhang the grid. Cells beyond the rasters are not valid. Cells that lie
        only beyond `bounds` are read as any others, so a neighbourhood does not depend on them.
        """
        window = window or self.grid.window
        shape = shape or window.shape
        values = np.empty((len(self.bands), *shape), dtype=self.dtype)
        valid = np.ones(shape, dtype=bool)
        start, uncropped = 0, window.shifted(self._crop.column, self._crop.row)
        with SMALL_BLOCK_CACHE:
            for reader in self._readers:
                reader.read(uncropped, values[start : start + len(reader.bands)], valid)
                start += len(reader.bands)
            if self._mask:
                flags, known = np.empty((1, *shape), self._mask.dtype), np.ones(shape, dtype=bool)
                self._mask.read(uncropped, flags, known)
                valid &= ~(known & (flags[0] != 0))
        return Cells(values, valid)

    def overview(self, side: int, window: Window | None = None) -> tuple[Grid, Cells]:
        """A window thinned so that its longer side has at most `side` cells."""
        window = window or self.grid.window
        shape = window.shape_within(side)
        return self.grid.cropped(window, shape), self.read(window, shape)

    def window_size(self, extra_bytes: int = 0, threads: int = 1) -> tuple[int, int]:
        """The (width, height) to stream by, with `extra_bytes` of results for each cell.

        Windows follow the files' blocks, so that none is decoded twice. Both sides are multiples
        of 16, like a GeoTIFF's tiles. Many threads get smaller windows, so that more fit in memory.
        """
        affordable = _WINDOW_BYTES // self._cell_bytes(extra_bytes)
        blocks = [reader.source.block for reader in self._readers if reader.offset] or [(256, 256)]
        width = _multiple(max(block[0] for block in blocks), 16)
        height = _multiple(max(block[1] for block in blocks), 16)
        wanted = min(_WINDOW_CELLS, affordable) * _FEW_THREADS // max(threads, _FEW_THREADS)
        if affordable < width * height <= 1.5 * affordable:
            affordable = width * height  # GDAL would hold the whole block anyway
        width = min(width * max(1, wanted // (width * height)), _multiple(self.grid.width, 16))
        height *= max(1, wanted // (width * height))
        height = min(
            height, _multiple(self.grid.height, 16), max(16, affordable // width // 16 * 16)
        )
        return min(width, max(16, affordable // height // 16 * 16)), height

    def windows(self, extra_bytes: int = 0) -> list[Window]:
        return list(self.grid.window.tiles(*self.window_size(extra_bytes)))

    def thread_bytes(self, window: Window, extra_bytes: int = 0) -> int:
        """What one thread holds: its window, a finished one, and the block that GDAL decodes."""
        blocks = sum(
            math.prod(source.block) * band.dtype.itemsize
            for source in {id(source): source for source in self.sources}.values()
            for band in source.bands
        )
        return 2 * max(math.prod(window.shape) * self._cell_bytes(extra_bytes), blocks) + blocks

    def _cell_bytes(self, extra_bytes: int) -> int:
        return len(self.bands) * self.dtype.itemsize + extra_bytes + 1

    def close(self) -> None:
        """Let go of the files. A later read opens them again."""
        for reader in filter(None, [*self._readers, self._mask]):
            reader.close()


def map_windows(
    function: Callable[[Window], Result],
    windows: Sequence[Window],
    progress: Progress = SILENT,
    thread_bytes: int = _WINDOW_BYTES,
) -> Generator[tuple[Window, Result], None, None]:
    """Run `function` on the allowed cores, and yield in order with progress and cancelling."""
    threads = min(progress.threads_for(thread_bytes + _WORKING_BYTES), len(windows) or 1)

    def run(window: Window) -> Result:
        # Left alone, the JPEG 2000 decoder takes every core in each thread. It gets the spare ones.
        with thread_options(GDAL_NUM_THREADS=str(progress.threads // threads)):
            return function(window)

    with SMALL_BLOCK_CACHE, closing(ordered_map(run, windows, threads)) as results:
        for index, result in enumerate(results):
            progress.advance((index + 1) / len(windows))
            yield windows[index], result


def inspect_all(rasters: Sequence[RasterLike]) -> list[Source]:
    if not rasters:
        raise InputError("Choose at least one raster.")
    return [Source.inspect(Raster.of(raster)) for raster in rasters]


def inspect_optional(raster: RasterLike | None) -> Source | None:
    return None if raster is None else Source.inspect(Raster.of(raster))


def _crop_window(grid: Grid, bounds: Bounds | None) -> Window:
    window = grid.window_of(bounds) if bounds else grid.window
    if window is None:
        raise InputError("The extent lies outside the rasters. Check its CRS.")
    return window


def _multiple(length: int, step: int) -> int:
    return math.ceil(length / step) * step
