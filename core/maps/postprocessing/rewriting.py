"""Streaming a changed copy of a classified map into a GeoTIFF with the same legend."""

from __future__ import annotations

from contextlib import closing
from typing import Callable

import numpy as np

from ...base.progress import Progress
from ...base.staging import PathLike, Staging, refuse_overwriting
from ...rasters.class_map import ClassMap
from ...rasters.geotiff import Layout
from ...rasters.grid import Grid, Window
from ...rasters.windows import map_windows
from ...rasters.writing import raster_writer


def rewrite(
    source: ClassMap,
    path: PathLike,
    grid: Grid,
    window_size: tuple[int, int],
    positions_in: Callable[[Window], np.ndarray],
    progress: Progress,
    staging: Staging | None,
) -> None:
    """Write the map that `positions_in` gives for each window, with `len(legend)` at nodata."""
    refuse_overwriting([path], source.stack.files)
    layout = Layout.of_classes(source.legend)
    codes = np.append(source.legend.codes, layout.nodata).astype(layout.dtype)
    windows = list(grid.window.tiles(*window_size))
    stream = map_windows(lambda window: codes.take(positions_in(window)), windows, progress)
    writer = raster_writer([(path, layout)], grid, window_size, staging)
    with writer as write, closing(source), closing(stream):
        for window, values in stream:
            write(window, [values[None]])
