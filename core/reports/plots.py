"""A plot as a picture for a report, and what the plots share: named rows, bars and legends."""

from __future__ import annotations

import io
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Callable

import numpy as np

from ..figures.plots import TRAINING_COLOUR, new_figure, plain, tidy_axes
from ..targets.legend import Legend
from .document import Picture

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_IN_LEGEND = 24  # with more classes, the swatches in the tables serve as the legend
_SCREEN_DPI, PRINT_DPI = 130, 300
_LEGEND_COLUMNS = 4
_MOST_MARKS = 2_000  # each costs about 100 bytes as a vector

_MOST_BARS = 25


def plot(
    draw: Callable[[Figure], object],
    caption: str,
    width: float = 7.5,
    height: float = 3.2,
    dpi: int = _SCREEN_DPI,
) -> Picture:
    """Return what `draw` puts on a figure of this many inches: SVG if that is small, else PNG."""
    file = io.BytesIO()
    with new_figure(width, height, dpi) as figure:
        draw(figure)
        if _suits_vectors(figure):
            figure.savefig(file, format="svg", metadata={"Date": None, "Creator": None})
            return Picture(file.getvalue(), caption, "svg")
        # The key of a map, whose place is fixed, may reach over the edge.
        figure.savefig(file, format="png", bbox_inches="tight", pil_kwargs={"compress_level": 3})
    return Picture(file.getvalue(), caption, zoom=_SCREEN_DPI / dpi)


def _suits_vectors(figure: Figure) -> bool:
    """Return whether the figure has no image, and few marks. Four vertices count as one mark."""
    marks = 0.0
    for axes in figure.axes:
        paths = [it.get_path() for it in (*axes.patches, *axes.lines)]
        paths += [path for it in axes.collections for path in it.get_paths()]
        marks += sum(max(len(path) / 4, 1) for path in paths)
        marks += sum(len(it.get_offsets()) for it in axes.collections)
    return marks <= _MOST_MARKS and not any(axes.images for axes in figure.axes)


def name_rows(axes: Axes, names: Sequence[str], measure: str, longest: int = 28) -> None:
    """Label rows 0, 1 … from the top, and the horizontal axis with `measure`."""
    axes.set_yticks(range(len(names)))
    axes.set_yticklabels([plain(name, longest) for name in names])
    axes.set(xlabel=measure, ylim=(len(names) - 0.5, -0.5))
    tidy_axes(axes)


def key_beside(axes: Axes, **style: Any) -> None:
    """Draw the legend of the labelled lines to the right of the axes."""
    axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1), **style)


def draw_class_legend(axes: Axes, legend: Legend, is_strip: bool = False) -> None:
    """Draw the classes' colours and names: beside the axes, or within them in rows."""
    from matplotlib.patches import Patch

    patches = [
        Patch(color=entry.colour, label=plain(entry.name, 24 if is_strip else 32))
        for entry in legend.classes[:MOST_IN_LEGEND]
    ]
    if is_strip:
        axes.legend(handles=patches, frameon=False, fontsize=8, ncol=_LEGEND_COLUMNS, loc="center")
    else:
        key_beside(axes, handles=patches, fontsize=9 if len(patches) <= 12 else 8)


def legend_strip_height(legend: Legend | None) -> float:
    """Return the inches that `axes_below_legend` takes for the legend; 0 if it draws none."""
    if legend is None or len(legend) > MOST_IN_LEGEND:
        return 0
    return 0.2 * math.ceil(len(legend) / _LEGEND_COLUMNS)


def axes_below_legend(figure: Figure, legend: Legend | None, count: int, across: int) -> list[Axes]:
    """Return `count` axes in rows of `across`, below a strip that holds the legend."""
    down, strip = math.ceil(count / across), legend_strip_height(legend)
    heights = [strip + 0.01, *[(figure.get_figheight() - strip) / down] * down]
    grid = figure.add_gridspec(down + 1, across, height_ratios=heights)
    key = figure.add_subplot(grid[0, :])
    key.set_axis_off()
    if legend and strip:
        draw_class_legend(key, legend, is_strip=True)
    return [figure.add_subplot(grid[1 + place // across, place % across]) for place in range(count)]


def label_small_axes(axes: Axes, x_name: str, y_name: str = "") -> None:
    """Label one of many small panels."""
    axes.set_xlabel(plain(x_name), fontsize=8)
    axes.set_ylabel(plain(y_name), fontsize=8)
    axes.tick_params(labelsize=7)
    axes.locator_params(axis="x", nbins=4)
    tidy_axes(axes)


def share_bars(names: Sequence[str], shares: np.ndarray, measure: str, caption: str) -> Picture:
    """Return a bar chart of the largest shares, as per cent."""
    shown = np.argsort(-shares, kind="stable")[:_MOST_BARS]

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        axes.barh(range(len(shown)), 100 * shares[shown], color=TRAINING_COLOUR)
        name_rows(axes, [names[row] for row in shown], measure)

    if len(shown) < len(shares):
        caption += f" These are the largest {len(shown)} of {len(shares):,}."
    return plot(draw, caption, height=0.8 + 0.23 * len(shown))
