"""Labels from the Universal Soil Loss Equation: where R·K·LS·C·P exceeds a tolerance."""

from __future__ import annotations

from collections import Counter
from contextlib import closing

import numpy as np

from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from ..base.staging import PathLike, Staging, staged
from ..rasters.aligned import AlignedRasters
from ..rasters.geotiff import Layout
from ..rasters.grid import Window
from ..rasters.styles import even_stops, gradient_style
from ..rasters.windows import map_windows
from ..rasters.writing import WindowResult, write_windows
from ..targets.legend import Legend, MapClass

LEGEND = Legend(
    (MapClass(0, "Within tolerance", "#cfe3c4"), MapClass(1, "Needs management", "#a8322d"))
)


def write_soil_loss(
    factors: AlignedRasters,
    rainfall: float,
    tolerance: float,
    path: PathLike,
    loss_path: PathLike | None = None,
    progress: Progress = SILENT,
    staging: Staging | None = None,
) -> None:
    """Write where soil loss exceeds the tolerance. `factors` holds K, LS, C and perhaps P."""
    style = gradient_style(even_stops(0, 2 * tolerance))
    layouts = {path: Layout.of_classes(LEGEND)}
    if loss_path:
        layouts[loss_path] = Layout.of_values(["Soil loss"], style)

    def compute(window: Window) -> WindowResult:
        cells = factors.read(window)
        values = np.where(cells.valid, cells.values, np.float64(np.nan))
        for band, plane in zip(factors.bands, values):
            if np.any(plane < 0):
                raise InputError(
                    f"“{band.name}” holds {np.nanmin(plane):g}, and no factor can be negative. If "
                    "that stands for no data, say so in the layer's properties."
                )
        loss = rainfall * values.prod(axis=0)
        classes = np.where(cells.valid, loss > tolerance, layouts[path].nodata)
        counts = Counter({code: np.count_nonzero(classes == code) for code in LEGEND.codes})
        return [classes.astype(layouts[path].dtype)[None], loss.astype(np.float32)[None]], counts

    size = factors.window_size(64)
    stream = map_windows(compute, list(factors.grid.window.tiles(*size)), progress)
    with staged(staging) as files, closing(factors):
        totals = write_windows(stream, layouts.items(), factors.grid, size, files)
        counts = np.array([totals[code] for code in LEGEND.codes])
        if not counts.any():
            raise InputError("No cell has a value for every factor.")
    progress.log(f"Soil loss exceeds {tolerance:g} in {counts[1]:,} of {counts.sum():,} cells.")
    if not counts.all():
        progress.warn("All cells are in one class. Check the units of R, K and the tolerance.")
