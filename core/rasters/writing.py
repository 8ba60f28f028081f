"""The loop that writes result rasters, a window at a time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Generator, Iterable
from contextlib import ExitStack, closing

import numpy as np

from ..base.staging import PathLike, Staging, staged
from .geotiff import GeoTiffWriter, Layout
from .grid import Grid, Window

# An array (bands, rows, columns) for each raster, and any counts to add up over the windows.
WindowResult = tuple[list[np.ndarray], Counter]
WindowStream = Generator[tuple[Window, WindowResult], None, None]


def write_windows(
    stream: WindowStream,
    outputs: Iterable[tuple[PathLike, Layout]],
    grid: Grid,
    window_size: tuple[int, int],
    staging: Staging | None,
) -> Counter:
    """Write a stream, such as that of `map_windows`, and return the sum of its counts.

    An error leaves any earlier files as they were. To refuse a result by its counts, raise before
    `staging` ends.
    """
    totals: Counter = Counter()
    with staged(staging) as files, ExitStack() as opened:
        writers = [
            opened.enter_context(GeoTiffWriter(files, path, grid, layout, window_size))
            for path, layout in outputs
        ]
        for window, (results, counts) in opened.enter_context(closing(stream)):
            totals.update(counts)
            for writer, values in zip(writers, results):
                writer.write(window, values)
    return totals
