"""Reading a scene by windows: the cells of one read, and running many reads on threads."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Callable, Protocol, TypeVar

import numpy as np

from ..base.parallel import ordered_map
from ..base.progress import SILENT, Progress
from .access import SMALL_BLOCK_CACHE, thread_options
from .bands import Band
from .grid import Grid, Window

Result = TypeVar("Result")

NO_CELLS = "No cell has a value in every raster, outside the mask."
WINDOW_BYTES = 24 * 2**20
_WORKING_BYTES = 10 * 2**20  # of a thread, beside its windows


@dataclass(frozen=True, eq=False)
class Cells:
    """The result of a read. Values at cells that are not valid mean nothing, and may be NaN."""

    values: np.ndarray  # (bands, rows, columns), in the narrowest type that holds every band
    valid: np.ndarray  # (rows, columns)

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

    with SMALL_BLOCK_CACHE, closing(ordered_map(run, windows, threads)) as results:
        for index, result in enumerate(results):
            progress.advance((index + 1) / len(windows))
            yield windows[index], result
