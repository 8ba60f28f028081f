"""Pictures of maps that are computed on a thinned scene, each with its key."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

import numpy as np

from ..figures.plots import plain
from ..rasters.styles import Categories, Colouring, Stretch
from ..targets.legend import Legend
from .document import Picture
from .plots import plot

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_IN_KEY = 14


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
