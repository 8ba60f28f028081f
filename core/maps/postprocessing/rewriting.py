"""Streaming a changed copy of a classified map into a GeoTIFF with the same legend."""

from __future__ import annotations

from collections import Counter
from contextlib import closing
from typing import Callable

import numpy as np

from ...base.progress import Progress
from ...base.staging import PathLike, Staging, refuse_overwriting
from ...rasters.class_map import ClassMap
from ...rasters.geotiff import Layout
from ...rasters.grid import Grid, Window
from ...rasters.windows import map_windows
from ...rasters.writing import WindowResult, write_windows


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

    def compute(window: Window) -> WindowResult:
        return [codes.take(positions_in(window))[None]], Counter()

    stream = map_windows(compute, list(grid.window.tiles(*window_size)), progress)
    with closing(source):
        write_windows(stream, [(path, layout)], grid, window_size, staging)
