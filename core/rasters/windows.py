"""Reading a scene by windows: the cells of one read, and running many reads on threads."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass
from typing import Callable, NamedTuple, Protocol, TypeVar

import numpy as np

from ..base.parallel import memory_returned, ordered_map
from ..base.progress import SILENT, Progress
from .access import SMALL_BLOCK_CACHE, thread_options
from .bands import Band
from .grid import Grid, Window

Result = TypeVar("Result")

NO_CELLS = "No cell has a value in every raster, outside the mask."
WINDOW_BYTES = 24 * 2**20
_WORKING_BYTES = 10 * 2**20  # of a thread, beside its windows
_HEAVY_BYTES = 60 * 2**20  # of a thread; lighter ones keep their memory, which the next job reuses


class Places(NamedTuple):
    """Where cells lie on a grid. The arrays broadcast to (rows, columns), and centres end in .5."""

    grid: Grid
    columns: np.ndarray
    rows: np.ndarray

    @classmethod
    def of_grid(cls, grid: Grid) -> Places:
        return cls(grid, np.arange(grid.width)[None] + 0.5, np.arange(grid.height)[:, None] + 0.5)

    @classmethod
    def of_points(cls, positions: np.ndarray, crs: str) -> Places:
        """Return points (points, 2) as one row of cells."""
        return cls(Grid(1, 1, (0, 1, 0, 0, 0, 1), crs), *positions.T[:, None])


@dataclass(frozen=True, eq=False)
class Cells:
    """The result of a read. Values at cells that are not valid mean nothing, and may be NaN."""

    values: np.ndarray  # (bands, rows, columns), in the narrowest type that holds every band
    valid: np.ndarray  # (rows, columns)
    places: Places | None = None  # known where they are a window of a stack

    def strips(self, count: int) -> list[Cells]:
        """Return a window's cells in so many parts of whole rows."""
        parts = [slice(it[0], it[-1] + 1) for it in np.array_split(range(len(self.valid)), count)]
        own = self.places
        return [
            Cells(self.values[:, it], self.valid[it], own and own._replace(rows=own.rows[it]))
            for it in parts
        ]

    def table(self) -> np.ndarray:
        """Return the valid cells as float64 (cells, bands)."""
        return self.values[:, self.valid].T.astype(np.float64)

    @classmethod
    def of_table(cls, table: np.ndarray) -> Cells:
        """Return a table (cells, bands) as one row of cells."""
        return cls(np.ascontiguousarray(table.T[:, None]), np.ones((1, len(table)), bool))


class Readable(Protocol):
    """Bands on a grid that are read by window: aligned rasters, or a stack with derived bands."""

    grid: Grid
    bands: tuple[Band, ...]
    dtype: np.dtype
    block: tuple[int, int]

    def read(self, window: Window | None = None, shape: tuple[int, int] | None = None) -> Cells: ...

    def in_reading_order(self, windows: Iterable[Window]) -> list[Window]: ...

    def thread_bytes(self, window: Window, extra_bytes: int = 0) -> int: ...

    def close(self) -> None: ...


def map_windows(
    function: Callable[[Window], Result],
    windows: Sequence[Window],
    progress: Progress = SILENT,
    thread_bytes: int = WINDOW_BYTES,
) -> Generator[tuple[Window, Result], None, None]:
    """Run `function` on the allowed cores, and yield in order with progress and cancelling."""
    threads = min(progress.threads_for(thread_bytes + _WORKING_BYTES), len(windows) or 1)

    def run(window: Window) -> Result:
        # Left alone, the JPEG 2000 decoder takes every core in each thread. It gets the spare ones.
        with thread_options(GDAL_NUM_THREADS=str(progress.threads // threads)):
            return function(window)

    tidying = memory_returned() if thread_bytes > _HEAVY_BYTES else nullcontext()
    with tidying, SMALL_BLOCK_CACHE, closing(ordered_map(run, windows, threads)) as results:
        for index, result in enumerate(results):
            progress.advance((index + 1) / len(windows))
            yield windows[index], result
