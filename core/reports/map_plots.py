"""Small pictures of result rasters for reports."""

from __future__ import annotations

from contextlib import closing
from typing import TYPE_CHECKING

import numpy as np

from ..figures.plots import plain
from ..rasters.aligned import AlignedRasters
from ..rasters.class_map import ClassMap
from ..rasters.grid import Grid
from ..rasters.overview import overview
from ..rasters.styles import SEQUENTIAL
from ..targets.legend import Legend
from .document import Picture
from .plots import plot

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

SIDE = 700  # cells along the longer side of a picture
_MOST_IN_KEY = 20


def class_map_picture(source: ClassMap, caption: str) -> Picture:
    with closing(source):
        grid, cells = overview(source.stack, SIDE)
    return class_picture(source.look_up(cells.values[0], cells.valid), source.legend, grid, caption)


def class_picture(positions: np.ndarray, legend: Legend, grid: Grid, caption: str) -> Picture:
    """Return a picture of positions in `legend`, with a key. `len(legend)` is nodata."""
    colours = np.vstack([legend.rgb, np.full(3, 255, np.uint8)])
    sizes = np.bincount(positions.ravel(), minlength=len(colours))[:-1]
    shown = legend.subset(np.sort(np.argsort(-sizes, kind="stable")[:_MOST_IN_KEY]))

    def draw(figure: Figure) -> None:
        from matplotlib.patches import Patch

        axes = _map_axes(figure)
        axes.imshow(colours[positions], **placing(grid))
        key = [Patch(color=entry.colour, label=plain(entry.name, 36)) for entry in shown.classes]
        axes.legend(handles=key, frameon=False, fontsize=9, loc="upper left", bbox_to_anchor=(1, 1))

    if len(shown) < len(legend):
        caption += f" The key shows the largest {len(shown)} of {len(legend):,} classes."
    key_width = 0.8 + 0.075 * min(max(map(len, shown.names), default=0), 36)
    width = min(7.5, _height(grid) * _width_to_height(grid) + key_width)
    return plot(draw, caption, width, max(_height(grid), 0.3 + 0.21 * len(shown)))


def value_picture(stack: AlignedRasters, name: str, caption: str) -> Picture:
    """Return a picture of the stack's first band, with a colour bar."""
    with closing(stack):
        grid, cells = overview(stack, SIDE)
    values = np.ma.masked_array(cells.values[0], ~cells.valid)
    low, high = np.percentile(values.compressed(), [2, 98]) if cells.valid.any() else (0, 1)

    def draw(figure: Figure) -> None:
        from matplotlib.colors import LinearSegmentedColormap

        axes, ramp = _map_axes(figure), LinearSegmentedColormap.from_list("", SEQUENTIAL)
        look = {"cmap": ramp, "vmin": low, "vmax": high}
        image = axes.imshow(values, **look, **placing(grid))
        figure.colorbar(image, ax=axes, label=plain(name), extend="both", shrink=0.9)

    height = _height(grid)
    return plot(draw, caption, min(7.5, 1.4 + height * _width_to_height(grid)), height)


def _map_axes(figure: Figure) -> Axes:
    axes = figure.subplots()
    axes.set_axis_off()
    axes.set_anchor("W")
    return axes


def placing(grid: Grid) -> dict[str, object]:
    """Return the arguments of `imshow` that put north up and give cells their shape."""
    across, down = grid.cell_size
    origin = "lower" if grid.transform[5] > 0 else "upper"
    return {"origin": origin, "aspect": down / across, "interpolation": "nearest"}


def _width_to_height(grid: Grid) -> float:
    across, down = grid.cell_size
    return grid.width * across / (grid.height * down)


def _height(grid: Grid) -> float:
    return float(np.clip(5 / _width_to_height(grid), 2, 4.6))
