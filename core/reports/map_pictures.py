"""Small pictures of result rasters for reports."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Sequence
from contextlib import closing
from typing import TYPE_CHECKING, cast

import numpy as np

from ..base.progress import SILENT, Progress
from ..base.rows import thinned
from ..figures.plots import plain
from ..inputs.stack import Stack
from ..maps.preview import Preview
from ..models.model import Model
from ..rasters.aligned import AlignedRasters
from ..rasters.class_map import ClassMap
from ..rasters.grid import Grid
from ..rasters.overview import overview
from ..rasters.styles import SEQUENTIAL, Categories, Colouring, Stretch
from ..samples.samples import Samples
from ..targets.classes import Classes
from ..targets.legend import Legend
from ..targets.quantity import Quantity
from .document import Picture
from .plots import key_beside, plot

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

SIDE = 700  # cells along the longer side of a picture
_MOST_IN_KEY = 20

SIDE = 512  # cells along the longer side
_COLUMNS, _MOST_PANELS, _WIDTH = 4, 16, 7.5

_MOST_IN_KEY = 14

_SIDE, _MOST_DOTS, _MOST_IN_KEY = 400, 6_000, 20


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


def map_picture(plane: np.ndarray, colouring: Colouring, aspect: float, caption: str) -> Picture:
    """Return a picture of one band. `aspect` is the scene's width over its height."""
    key: Legend | Stretch
    if isinstance(colouring, Categories):
        legend = colouring.legend
        sizes = np.bincount(colouring.indices(plane).ravel(), minlength=len(legend) + 1)[:-1]
        largest = np.argsort(-sizes, kind="stable")[: min(_MOST_IN_KEY, np.count_nonzero(sizes))]
        key = legend.subset(largest)
    else:
        key = cast(Stretch, colouring)
    return rgba_picture(colouring.rgba(plane), key, aspect, caption)


def rgba_picture(rgba: np.ndarray, key: Legend | Stretch, aspect: float, caption: str) -> Picture:
    height = float(np.clip(4.6 / aspect, 2.2, 3.8))

    def draw(figure: Figure) -> None:
        # Fixed places keep the maps of one report at one size, whatever their keys.
        axes, side = figure.add_subplot(label="map"), figure.add_subplot(label="key")
        axes.set_position((0.01, 0.01, 0.62, 0.98))
        axes.imshow(rgba, interpolation="nearest", extent=(0, aspect, 0, 1))
        axes.set_anchor("E")
        axes.set_axis_off()
        if isinstance(key, Legend):
            side.set_position((0.64, 0.01, 0.35, 0.98))
            _draw_classes(side, key)
        else:
            side.set_position((0.66, 0.1, 0.025, 0.8))
            _draw_ramp(side, key)

    return plot(draw, caption, height=height)


def _draw_classes(axes: Axes, legend: Legend) -> None:
    from matplotlib.patches import Patch

    shown = legend.classes[:_MOST_IN_KEY]
    handles = [Patch(color=entry.colour, label=plain(entry.name, 30)) for entry in shown]
    axes.legend(handles=handles, frameon=False, fontsize=9, loc="upper left")
    axes.set_axis_off()


def _draw_ramp(axes: Axes, stretch: Stretch) -> None:
    shades = stretch.rgba(np.linspace(stretch.low, stretch.high, 256)[:, None])
    axes.imshow(shades, origin="lower", aspect="auto", extent=(0, 1, stretch.low, stretch.high))
    axes.yaxis.tick_right()
    axes.set_xticks([])


def sample_map(samples: Samples) -> list[Picture]:
    """Return the samples, coloured by label, over one of the bands. A table may have no places."""
    if samples.positions is None:
        return []
    shown = samples.subset(thinned(np.arange(len(samples)), _MOST_DOTS))
    layers = samples.stack.rasters if samples.stack else None
    # A spectrum's first band is often its coarsest and haziest.
    band = layers.subset([len(layers.bands) // 3]) if layers else None
    scene = Preview.of(Stack(band), _SIDE) if band else None
    look = {"s": float(np.clip(400 / np.sqrt(len(shown)), 4, 26)), "linewidths": 0}

    def draw(figure: Figure) -> None:
        from matplotlib.lines import Line2D

        axes, (labels, target), legend = figure.subplots(), shown.supervised(), shown.legend
        places = _draw_scene(axes, scene, shown.places) if scene else shown.places.T
        axes.set_axis_off()
        if scene is None:
            axes.set_aspect(1)
        if legend is None:
            low, high = np.percentile(labels, [2, 98])
            dots = axes.scatter(*places, c=labels, cmap="plasma", vmin=low, vmax=high, **look)
            figure.colorbar(dots, ax=axes, label=plain(target.output_names[0]), extend="both")
            return
        axes.scatter(*places, c=legend.rgb[labels] / 255, **look)
        for entry in legend.classes[:_MOST_IN_KEY]:
            axes.add_line(Line2D([], [], color=entry.colour, linewidth=6, label=plain(entry.name)))
        key_beside(axes, 9)

    over = f", over “{band.bands[0].name}”" if band else ""
    return [plot(draw, f"Where the samples lie{over}.", 6.6, 4.6)]


def _draw_scene(axes: Axes, scene: Preview, positions: np.ndarray) -> tuple[np.ndarray, ...]:
    """Draw the band in pale greys, and return the positions as columns and rows of it."""
    band = np.ma.masked_array(scene.cells.values[0], ~scene.cells.valid, float)
    low, high = np.percentile(band.compressed(), [2, 98]) if band.count() else (0, 1)
    axes.imshow(band, "gray", vmin=low, vmax=high, alpha=0.5, **placing(scene.grid))
    return tuple(own - 0.5 for own in scene.grid.to_cells(*positions.T))
