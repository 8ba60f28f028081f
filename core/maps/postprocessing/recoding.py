"""Writing a changed copy of a classified map: with other cells, or with another legend."""

from __future__ import annotations

from collections import Counter
from contextlib import closing
from dataclasses import replace
from typing import Callable

import numpy as np

from ...base.progress import SILENT, Progress
from ...base.staging import PathLike, Staging, refuse_overwriting
from ...rasters.class_map import ClassMap
from ...rasters.geotiff import Layout, cautions_in, holds_change
from ...rasters.grid import Grid, Window
from ...rasters.windows import map_windows
from ...rasters.writing import WindowResult, write_windows
from ...targets.renaming import Renaming


def write_classes(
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
    file, layout = source.stack.base, Layout.of_classes(source.legend)
    layout = replace(layout, cautions=cautions_in(file), is_change=holds_change(file))
    codes = np.append(source.legend.codes, layout.nodata).astype(layout.dtype)

    def compute(window: Window) -> WindowResult:
        return [codes.take(positions_in(window))[None]], Counter()

    stream = map_windows(compute, list(grid.window.tiles(*window_size)), progress)
    with closing(source):
        write_windows(stream, [(path, layout)], grid, window_size, staging)


def recode_map(
    source: ClassMap,
    path: PathLike,
    renaming: Renaming,
    progress: Progress = SILENT,
    staging: Staging | None = None,
) -> None:
    """Write the map under a renaming of its legend."""
    order = np.argsort(renaming.legend.codes)
    positions = np.append(np.argsort(order)[list(renaming.positions)], len(order))

    def recoded(window: Window) -> np.ndarray:
        return positions.take(source.positions(window))

    renamed = replace(source, legend=renaming.legend.subset(order))
    write_classes(
        renamed, path, source.grid, source.stack.window_size(24), recoded, progress, staging
    )
