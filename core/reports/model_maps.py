"""Pictures of what models make of a scene."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..base.progress import SILENT, Progress
from ..figures.plots import plain
from ..maps.preview import Preview
from ..models.model import Model
from ..rasters.grid import Grid
from ..rasters.styles import SEQUENTIAL
from ..targets.classes import Classes
from ..targets.legend import Legend
from ..targets.quantity import Quantity
from .document import Picture
from .map_plots import class_picture, placing
from .plots import plot

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

SIDE = 512  # cells along the longer side
_COLUMNS, _MOST_PANELS, _WIDTH = 4, 16, 7.5


def model_map(model: Model, preview: Preview, progress: Progress = SILENT) -> Picture:
    """Return a picture of the model's main map."""
    mapped, target = preview.predicted(model, progress), model.target
    is_rough = model.smooth and preview.is_thinned
    note = " This small picture is less smooth than the map." if is_rough else ""
    if isinstance(target, Classes):
        caption = f"The {target.description}, as the saved model maps them."
        return class_picture(mapped[0], target.legend, preview.grid, caption + note)
    if isinstance(target, Quantity):
        caption = f"“{target.name}”, as the saved model maps it."
        return value_panels(mapped, [""], preview.grid, target, caption + note)
    shown = np.sort(np.argsort(-np.nansum(mapped, axis=(1, 2)), kind="stable")[:_MOST_PANELS])
    if len(shown) < len(mapped):
        note += f" These are the largest {len(shown)} of {len(mapped):,} classes."
    names, caption = model.legend.subset(shown).names, "Each class's share of a cell."
    return value_panels(mapped[shown], names, preview.grid, Quantity("Share"), caption + note)


def value_panels(
    planes: np.ndarray, titles: Sequence[str], grid: Grid, quantity: Quantity, caption: str
) -> Picture:
    """Return maps (maps, rows, columns) side by side, under one colour bar."""

    def draw(figure: Figure) -> None:
        from matplotlib.colors import LinearSegmentedColormap, LogNorm, Normalize
        from matplotlib.ticker import LogLocator, NullFormatter

        low, high = quantity.usual_range
        is_log = quantity.log and 0 < low < high
        ramp = LinearSegmentedColormap.from_list("", SEQUENTIAL)
        look = {"cmap": ramp, "norm": (LogNorm if is_log else Normalize)(low, high)}
        panels = _panels(figure, titles)
        for axes, plane in zip(panels, planes):
            image = axes.imshow(np.ma.masked_invalid(plane), **look, **placing(grid))
        ticks = LogLocator(subs=(1, 2, 5)) if is_log else None
        bar = {"label": plain(quantity.name), "format": "%g", "ticks": ticks, "shrink": 0.8}
        figure.colorbar(image, ax=panels, **bar).ax.yaxis.set_minor_formatter(NullFormatter())

    return plot(draw, caption, *_size(len(planes), grid, margin=1))


def class_panels(
    planes: np.ndarray, titles: Sequence[str], grid: Grid, legend: Legend, caption: str
) -> Picture:
    """Return maps of positions in the legend side by side. `len(legend)` is drawn white."""
    colours = np.vstack([legend.rgb, np.full(3, 255)]).astype(np.uint8)

    def draw(figure: Figure) -> None:
        for axes, plane in zip(_panels(figure, titles), planes):
            axes.imshow(colours[plane], **placing(grid))

    return plot(draw, caption, *_size(len(planes), grid))


def _panels(figure: Figure, titles: Sequence[str]) -> list[Axes]:
    columns = min(len(titles), _COLUMNS)
    panels = list(figure.subplots(math.ceil(len(titles) / columns), columns, squeeze=False).flat)
    for axes in panels:
        axes.set_axis_off()
    for axes, title in zip(panels, titles):
        axes.set_title(textwrap.fill(plain(title, 48), 25), fontsize=8)
    return panels


def _size(count: int, grid: Grid, margin: float = 0) -> tuple[float, float]:
    """Return the inches that the panels need, with a margin for a colour bar."""
    across, down = grid.cell_size
    aspect = float(np.clip(grid.height * down / (grid.width * across), 0.3, 2))
    columns = min(count, _COLUMNS)
    width = min((_WIDTH - margin) / columns, 4.4 / aspect)
    return columns * width + margin, math.ceil(count / columns) * (0.35 + width * aspect)
