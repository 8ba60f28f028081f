"""Writing several result rasters side by side, a window at a time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Callable

import numpy as np

from ..base.staging import PathLike, Staging, staged
from .geotiff import GeoTiffWriter, Layout
from .grid import Grid, Window


@contextmanager
def raster_writer(
    targets: Iterable[tuple[PathLike, Layout]],
    grid: Grid,
    window_size: tuple[int, int],
    staging: Staging | None,
) -> Iterator[Callable[[Window, Sequence[np.ndarray]], None]]:
    """Yield a function that writes one window: (bands, rows, columns) for each target.

    An error in the block leaves any earlier files as they were.
    """
    with staged(staging) as files, ExitStack() as opened:
        writers = [
            opened.enter_context(GeoTiffWriter(files, path, grid, layout, window_size))
            for path, layout in targets
        ]

        def write(window: Window, results: Sequence[np.ndarray]) -> None:
            for writer, values in zip(writers, results):
                writer.write(window, values)

        yield write
