"""A map of where the samples lie."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..base.rows import thinned
from ..figures.plots import plain
from ..inputs.stack import Stack
from ..maps.preview import Preview
from ..samples.samples import Samples
from .bars import key_beside
from .document import Picture
from .map_plots import placing
from .plots import plot

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_SIDE, _MOST_DOTS, _MOST_IN_KEY = 400, 6_000, 20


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
