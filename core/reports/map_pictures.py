"""Pictures of maps for reports: one or several side by side, with a legend or a colour bar."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Union, cast

import numpy as np

from ..base.parallel import memory_returned
from ..base.rows import thinned
from ..figures.plots import plain
from ..figures.thumbnails import north_up
from ..inputs.stack import Stack
from ..maps.preview import Preview
from ..maps.products import output_stretch
from ..rasters.aligned import AlignedRasters
from ..rasters.class_map import ClassMap
from ..rasters.grid import Grid
from ..rasters.overview import overview
from ..rasters.styles import INPUT_RAMP, SEQUENTIAL, Categories, Colouring, Stretch
from ..samples.samples import Samples
from ..targets.legend import Legend
from ..targets.target import Target
from .document import Picture
from .map_frame import MapFrame
from .plots import MOST_IN_LEGEND, PRINT_DPI, draw_class_legend, plot

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MapKey = Union[Legend, Stretch]

# Cells along the longer side: of a finished map, and of one that a model must first compute.
MAP_SIDE, PREVIEW_SIDE = 1_400, 512
_COLUMNS = 4
# In inches.
_WIDEST_MAP, _WIDEST_ROW, _TALLEST_MAP, _TITLE_HEIGHT = 5.0, 6.5, 4.4, 0.35
_GAP, _BAR_WIDTH, _BAR_HEIGHTS = 0.12, 0.17, (1.8, 3.4)
_SAMPLES_SIDE, _MOST_DOTS = 400, 6_000


@memory_returned()
def map_picture(
    images: Sequence[np.ndarray],
    key: MapKey | None,
    grid: Grid,
    caption: str,
    titles: Sequence[str] = (),
    label: str = "",
) -> Picture:
    """Return RGBA images, north up, side by side with one key. `label` names a colour bar.

    The places are fixed, so that the maps of one report have one size whatever their keys.
    """
    frame = MapFrame(grid)
    aspect = frame.aspect
    columns = min(len(images), _COLUMNS)
    width = min(_WIDEST_MAP, _WIDEST_ROW / columns, _TALLEST_MAP * max(aspect, 0.3))
    height, strip = min(width / aspect, _TALLEST_MAP), _TITLE_HEIGHT if titles else 0
    across, down = columns * width, math.ceil(len(images) / columns) * (height + strip)

    def draw(figure: Figure) -> None:
        for number, image in enumerate(images):
            row, column = divmod(number, columns)
            top = strip + row * (height + strip)
            axes = _axes_at(figure, column * width, top, width - _GAP, height)
            frame.draw(axes, image, is_first=number == 0)
            if titles:
                axes.set_title(textwrap.fill(plain(titles[number], 48), 25), fontsize=8)
        if key is None:
            return
        side = _axes_at(figure, across, strip, _BAR_WIDTH, np.clip(down - strip, *_BAR_HEIGHTS))
        if isinstance(key, Legend):
            draw_class_legend(side, key)
            side.set_axis_off()
        else:
            _draw_colour_bar(side, key, label)

    return plot(draw, f"{caption} {frame.description}".strip(), across + 1, down, PRINT_DPI)


def band_picture(
    plane: np.ndarray, colouring: Colouring, grid: Grid, caption: str, label: str = ""
) -> Picture:
    """Return a picture of one band of a product, north up, in the product's colours."""
    if isinstance(colouring, Categories):
        key, note = _commonest(colouring.legend, colouring.indices(plane))
        return map_picture([colouring.rgba(plane)], key, grid, caption + note)
    stretch = cast(Stretch, colouring)
    return map_picture([stretch.rgba(plane)], stretch, grid, caption, label=label)


def class_panels(
    planes: np.ndarray, titles: Sequence[str], grid: Grid, legend: Legend, caption: str
) -> Picture:
    """Return maps (maps, rows, columns) of positions in the legend. `len(legend)` is nodata."""
    images = list(Colouring(legend.rgb).palette[north_up(planes, grid)])
    key, note = _commonest(legend, planes)
    return map_picture(images, key, grid, caption + note, titles)


def value_panels(
    planes: np.ndarray, titles: Sequence[str], grid: Grid, target: Target, caption: str
) -> Picture:
    """Return maps (maps, rows, columns) of a quantity, under one colour bar. NaN is nodata."""
    stretch = output_stretch(target)
    images = list(stretch.rgba(north_up(planes, grid)))
    return map_picture(images, stretch, grid, caption, titles, target.map_title)


def image_panels(images: np.ndarray, titles: Sequence[str], grid: Grid, caption: str) -> Picture:
    """Return colour images (images, 3, rows, columns), each stretched alone. NaN is nodata."""
    pictures = []
    for channels in north_up(images, grid):
        valid = np.isfinite(channels).all(axis=0)
        stretches = (Stretch.linear(*_usual_range(it[valid]), INPUT_RAMP) for it in channels)
        shades = [stretch.indices(it) for stretch, it in zip(stretches, channels)]
        pictures.append(np.dstack([*shades, valid * np.uint8(255)]))
    return map_picture(pictures, None, grid, caption, titles)


def class_map_picture(source: ClassMap, caption: str) -> Picture:
    """Return a picture of a finished map of classes."""
    with closing(source):
        grid, cells = overview(source.stack, MAP_SIDE)
    positions = source.look_up(cells.values[0], cells.valid)
    return class_panels(positions[None], (), grid, source.legend, caption)


def value_map_picture(stack: AlignedRasters, name: str, caption: str) -> Picture:
    """Return a picture of a finished map of a quantity, which is the stack's first band."""
    with closing(stack):
        grid, cells = overview(stack, MAP_SIDE)
    plane = np.where(cells.valid, cells.values[0], np.nan)
    stretch = Stretch.linear(*_usual_range(plane[cells.valid]), SEQUENTIAL)
    return stretched_picture(plane, stretch, grid, name, caption)


def stretched_picture(
    plane: np.ndarray, stretch: Stretch, grid: Grid, name: str, caption: str
) -> Picture:
    return band_picture(north_up(plane, grid), stretch, grid, caption, name)


def sample_map(samples: Samples) -> list[Picture]:
    """Return the samples, coloured by label, over one of the bands. A table may have no places."""
    if samples.positions is None:
        return []
    shown = samples.subset(thinned(np.arange(len(samples)), _MOST_DOTS))
    layers = samples.stack.rasters if samples.stack else None
    # A spectrum's first band is often its coarsest and haziest.
    band = layers.subset([len(layers.bands) // 3]) if layers else None
    scene = Preview.of(Stack(band), _SAMPLES_SIDE) if band else None
    look = {"s": float(np.clip(400 / np.sqrt(len(shown)), 4, 26)), "linewidths": 0}

    def draw(figure: Figure) -> None:
        axes, (labels, target), legend = figure.subplots(), shown.supervised(), shown.legend
        places = _draw_scene(axes, scene, shown.places) if scene else shown.places.T
        if scene is None:
            axes.set_axis_off()
            axes.set_aspect(1)
        if legend is None:
            low, high = _usual_range(labels)
            dots = axes.scatter(*places, c=labels, cmap="plasma", vmin=low, vmax=high, **look)
            figure.colorbar(dots, ax=axes, label=plain(target.output_names[0]), extend="both")
        else:
            axes.scatter(*places, c=legend.rgb[labels] / 255, **look)
            draw_class_legend(axes, legend)

    over = f", over “{band.bands[0].name}”" if band else ""
    return [plot(draw, f"Where the samples lie{over}.", 6.6, 4.6, PRINT_DPI)]


def _draw_scene(axes: Axes, scene: Preview, positions: np.ndarray) -> tuple[np.ndarray, ...]:
    """Draw the band in pale greys, and return the positions on those axes."""
    band, frame = np.where(scene.cells.valid, scene.cells.values[0], np.nan), MapFrame(scene.grid)
    greys = Stretch.linear(*_usual_range(band[scene.cells.valid]), ("#808080", "#ffffff"))
    frame.draw(axes, greys.rgba(north_up(band, scene.grid)))
    return frame.placed(positions)


def _commonest(legend: Legend, positions: np.ndarray) -> tuple[Legend, str]:
    """Return the classes that a key has room for, and a sentence for the caption if not all."""
    # Classes that look alike, as all changes do in a map of changed and unchanged, share an entry.
    firsts: dict[tuple[str, str], int] = {}
    entries = [firsts.setdefault((it.name, it.colour), at) for at, it in enumerate(legend.classes)]
    if len(firsts) <= MOST_IN_LEGEND:
        return legend.subset(np.unique(entries)), ""
    sizes = np.bincount(entries, np.bincount(positions.ravel(), None, len(legend))[: len(legend)])
    largest = np.argsort(-sizes, kind="stable")[: min(MOST_IN_LEGEND, np.count_nonzero(sizes))]
    note = f" The key shows the largest {len(largest)} of {len(firsts):,}."
    return legend.subset(np.sort(largest)), note


def _axes_at(figure: Figure, left: float, top: float, width: float, height: float) -> Axes:
    """Return axes at a place that is given in inches from the top left."""
    across, down = figure.get_size_inches()
    axes = figure.add_subplot(label=f"{left}, {top}")
    axes.set_position((left / across, 1 - (top + height) / down, width / across, height / down))
    return axes


def _draw_colour_bar(axes: Axes, stretch: Stretch, label: str) -> None:
    from matplotlib.ticker import LogLocator

    low, high = stretch.low, stretch.high
    values, extent = np.linspace(low, high, 256), (0, 1, low, high)
    ticks = []
    if low > 0 and len(stretch.values) > 2:  # a log scale
        ticks = [x for x in LogLocator(subs=(1, 2, 5)).tick_values(low, high) if low <= x <= high]
    if is_log := len(ticks) > 2:
        values, extent = np.geomspace(low, high, 256), (0, 1, math.log(low), math.log(high))
    axes.imshow(stretch.rgba(values[:, None]), origin="lower", aspect="auto", extent=extent)
    axes.set(xticks=[], ylabel=plain(label))
    axes.yaxis.tick_right()
    axes.yaxis.set_label_position("right")
    if is_log:
        axes.set_yticks(np.log(ticks))
        axes.set_yticklabels([f"{tick:,.10g}" for tick in ticks])


def _usual_range(values: np.ndarray) -> tuple[float, float]:
    low, high = np.percentile(values, [2, 98]) if len(values) else (0, 1)
    return low, high
