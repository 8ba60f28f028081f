"""Writing a stack's derived bands to a file, to look at them or to use them in other tools."""

from __future__ import annotations

from collections import Counter
from contextlib import closing
from dataclasses import replace

import numpy as np

from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from ..base.staging import PathLike, Staging, refuse_overwriting, staged
from ..base.wording import counted
from ..inputs.stack import Stack
from ..rasters.geotiff import Layout
from ..rasters.grid import Window
from ..rasters.patches import read_patches
from ..rasters.styles import INPUT_RAMP, Stretch
from ..rasters.windows import NO_CELLS, map_windows
from ..rasters.writing import WindowResult, write_windows


def derive_inputs(
    stack: Stack,
    output: PathLike,
    *,
    with_rasters: bool = False,
    progress: Progress = SILENT,
    staging: Staging | None = None,
) -> list[tuple[str, Stretch]]:
    """Write a named band for each derived input, and return the names with their colourings.

    With `with_rasters`, the layers' own bands come first.
    """
    recipe = stack.recipe
    if not recipe.bands:
        raise InputError(
            "There is nothing to derive. Ask for inputs such as INDICES, CONTEXT or TERRAIN, "
            "or give a model that has them."
        )
    refuse_overwriting([output], stack.files)
    first = 0 if with_rasters else len(stack.bands) - len(recipe.bands)
    names = [band.name for band in stack.bands[first:]]
    table = np.concatenate([patch.table() for patch in read_patches(stack, 32, 25)])
    ranges = np.percentile(table[:, first:], [2, 98], axis=0).T.tolist()
    stretches = [Stretch.linear(low, high, INPUT_RAMP) for low, high in ranges]
    dtype = stack.dtype if with_rasters else np.result_type(*{d.dtype for d in recipe.derivations})
    layout = replace(Layout.of_values(names, stretches[0].style()), dtype=dtype)

    def compute(window: Window) -> WindowResult:
        cells = stack.read(window)
        values = cells.values[first:].astype(dtype, copy=False)
        np.copyto(values, layout.nodata, where=~cells.valid)
        return [values], Counter(valid=int(np.count_nonzero(cells.valid)))

    size = stack.window_size(threads=progress.threads)
    windows = stack.in_reading_order(stack.grid.window.tiles(*size))
    stream = map_windows(compute, windows, progress, stack.thread_bytes(windows[0]))
    with staged(staging) as files, closing(stack):
        count = write_windows(stream, [(output, layout)], stack.grid, size, files)["valid"]
        if not count:
            raise InputError(NO_CELLS)
    progress.log(f"Wrote {counted(len(names), 'band')} for {counted(count, 'cell')}.")
    return list(zip(names, stretches))
