"""Reading all the dates of a window at once, in a memory that does not grow with the scene."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from itertools import groupby
from typing import Callable, NamedTuple

import numpy as np

from ...base.parallel import ordered_map
from ...base.progress import Progress
from ...rasters.access import thread_options
from ...rasters.alignment import cell_offset
from ...rasters.bands import Kind
from ...rasters.grid import Grid, Window
from ...rasters.masks import Mask
from ...rasters.mosaic import open_reader
from ...rasters.source import Fills, Source
from .archive import Archive
from .dating import Observation

_CUBE_BYTES = 132 * 2**20  # holds 50 dates of ten bands for a block of 256 × 256 cells
_USUAL_CELLS = 2**18
_SMALL_BLOCK_BYTES = 8 * 2**20


class ReadingPlan(NamedTuple):
    size: tuple[int, int]  # of the windows: width, height
    groups: list[list[str]]  # the variables that are read together


def plan_reading(archive: Archive, grid: Grid) -> ReadingPlan:
    """Return windows of whole blocks, with as many variables at a time as fit in memory.

    Taking fewer variables comes before cutting a block, since in many files it costs nothing.
    """
    aligned = {source.grid: source.block for source in archive.sources}
    blocks = [block for own, block in aligned.items() if cell_offset(grid, own)] or [(256, 256)]
    sides = zip(np.max(blocks, axis=0).tolist(), (grid.width, grid.height))
    width, height = (math.ceil(min(pair) / 16) * 16 for pair in sides)
    names, mask_bytes = list(archive.variables), len(archive.covers)
    variable_bytes = 4 * max(map(len, archive.variables.values()))
    # GDAL holds a block several times over while it decodes, which leaves less for the cube.
    beside = max(0, max(it.block_bytes for it in archive.sources) - _SMALL_BLOCK_BYTES)
    room = max(_CUBE_BYTES // 4, _CUBE_BYTES - beside)

    affordable = max(256, room // (variable_bytes + mask_bytes))
    width = _cut(width, affordable // 16)
    height = _cut(height, affordable // width)
    together = max(1, (room // (width * height) - mask_bytes) // variable_bytes)
    if together >= len(names):
        cells = min(_USUAL_CELLS, room // (len(names) * variable_bytes + mask_bytes))
        width *= max(1, min(cells // (width * height), math.ceil(grid.width / width)))
        height *= max(1, cells // (width * height))
    groups = [names[start : start + together] for start in range(0, len(names), together)]
    return ReadingPlan((width, height), groups)


def _cut(side: int, most: int) -> int:
    """Return the side, or an equal part of it, as a multiple of 16 that is at most `most`."""
    parts = math.ceil(side / max(16, most // 16 * 16))
    return math.ceil(side / parts / 16) * 16


class Cube:
    """Reads observations into a plane each, file by file.

    Files are closed after each read: there may be hundreds, and each open one holds a block.
    """

    def __init__(self, observations: Sequence[Observation]) -> None:
        order = {id(entry.source): place for place, entry in enumerate(observations)}
        self.observations = sorted(observations, key=lambda e: (order[id(e.source)], e.band.number))
        self.rows = {entry: row for row, entry in enumerate(self.observations)}
        self._files = []
        for _, members in groupby(self.observations, lambda entry: id(entry.source)):
            own = list(members)
            self._files.append((own, slice(self.rows[own[0]], self.rows[own[-1]] + 1)))

    def _read_files(
        self, window: Window, read: Callable[[int, Window, slice], None], progress: Progress
    ) -> None:
        """Call `read` with each file's number, on threads. Few files are cut into strips."""
        block = max(own[0].source.block_bytes for own, _ in self._files)
        threads = progress.threads_for(4 * max(block, _SMALL_BLOCK_BYTES))
        block_height = self.observations[0].source.block[1]
        strips = math.ceil(threads / len(self._files))
        height = math.ceil(window.height / strips / block_height) * block_height
        parts = list(window.tiles(window.width, height))
        tasks = [(number, part) for number in range(len(self._files)) for part in parts]

        def run(task: tuple[int, Window]) -> None:
            number, part = task
            top = part.row - window.row
            with thread_options(GDAL_NUM_THREADS="1"):
                read(number, part, slice(top, top + part.height))

        with closing(ordered_map(run, tasks, threads)) as finished:
            for _ in finished:
                progress.check()


class MaskCube(Cube):
    def __init__(self, covers: Sequence[Observation], grid: Grid) -> None:
        super().__init__(covers)
        self.masks = [Mask(own[0].source, grid, [e.band for e in own]) for own, _ in self._files]

    def read(self, window: Window, progress: Progress) -> np.ndarray:
        """Return (masks, rows, columns), true where a cell is masked."""
        masked = np.empty((len(self.rows), *window.shape), dtype=bool)

        def read(number: int, part: Window, rows: slice) -> None:
            with closing(self.masks[number]) as mask:
                masked[self._files[number][1], rows] = mask.read_bands(part, part.shape)

        if self._files:
            self._read_files(window, read, progress)
        return masked


class ImageCube(Cube):
    def __init__(self, archive: Archive, variables: Sequence[str], grid: Grid) -> None:
        super().__init__([e for name in variables for e in archive.variables[name]])
        self._masks = archive.masks
        self._readers = []
        for own, _ in self._files:
            source = _with_fill_in_each_band(own[0].source)
            bands = [source.bands[own[0].source.bands.index(entry.band)] for entry in own]
            self._readers.append(open_reader(source, bands, Kind.CONTINUOUS, grid))

    def read(
        self,
        window: Window,
        planes: np.ndarray,
        masked: dict[Observation, np.ndarray],
        progress: Progress,
    ) -> None:
        """Fill `planes` (observations, rows, columns), with NaN at nodata and under the masks."""

        def read(number: int, part: Window, rows: slice) -> None:
            own, bands = self._files[number]
            values = planes[bands, rows]
            # Nodata is recognised before rounding, unless Float32 holds every stored value.
            is_narrow = all(np.can_cast(entry.band.dtype, np.float32) for entry in own)
            stored = values if is_narrow else np.empty(values.shape, np.float64)
            valid = np.ones(values.shape, dtype=bool)
            with closing(self._readers[number]) as reader:
                reader.read(part, stored, valid)
            for entry, plane, exact, known in zip(own, values, stored, valid):
                gaps = ~known
                for cover in self._masks[entry]:
                    gaps |= masked[cover][rows]
                if not is_narrow:
                    np.copyto(plane, exact, casting="same_kind", where=known)
                np.copyto(plane, np.float32(np.nan), where=gaps)

        self._read_files(window, read, progress)


def _with_fill_in_each_band(source: Source) -> Source:
    """Make a fill that needs all bands count in each, since the bands are not read together."""
    tiles = tuple(map(_with_fill_in_each_band, source.tiles))
    value = source.fills.in_all_bands
    fills = Fills({} if value is None else {band.number: [value] for band in source.bands})
    return replace(source.with_fills(fills), tiles=tiles)
