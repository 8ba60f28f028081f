"""A panel of response curves, one for each input."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..figures.page import MUTED
from ..figures.plots import TRAINING_COLOUR, plain, tidy_axes
from ..models.model import Model
from ..models.responses import Response
from ..rasters.bands import Kind
from ..targets.suitability import PRESENCE
from .document import Picture
from .plots import draw_class_legend, plot

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_COLUMNS, _MOST_CURVES = 3, 10


def response_picture(model: Model, responses: Sequence[Response], table: np.ndarray) -> Picture:
    """Return the curves of the outputs that respond most. `table` gives the ticks below them."""
    target, legend = model.target, model.target.legend
    swings = np.max([np.ptp(it.results, axis=1) for it in responses], axis=0)
    shown = np.sort(np.argsort(-swings)[:_MOST_CURVES]).tolist()
    if "suitability" in target.products:
        shown = [PRESENCE]
    key = legend.subset(shown) if legend and len(shown) > 1 else None
    colours = dict(zip(shown, key.colours if key else [TRAINING_COLOUR]))
    columns = min(_COLUMNS, len(responses))
    rows = math.ceil(len(responses) / columns)

    def draw(figure: Figure) -> None:
        panels = figure.subplots(rows, columns, sharey=True, squeeze=False)
        for axes, response in zip(panels.flat, responses):
            _draw_response(axes, model, response, colours, table)
        for axes in panels.flat[len(responses) :]:
            axes.set_axis_off()
        for axes in panels[:, 0]:
            axes.set_ylabel(plain(target.output_title))
        if legend:  # the outputs are shares
            panels[0, 0].set_ylim(bottom=0)
        if key:
            draw_class_legend(panels[0, -1], key)

    caption = (
        "Each curve gives one input every value in turn, leaves the others as they are, and takes "
        "the mean result. The ticks divide the scene's values into tenths."
    )
    if any(model.recipe.sources):
        caption += " Inputs that are derived from it follow, as in real cells with that value."
    return plot(draw, caption, height=max(2.1 * rows, 2.6))


def _draw_response(
    axes: Axes, model: Model, response: Response, colours: dict[int, str], table: np.ndarray
) -> None:
    band, values = model.encoding.bands[response.position], response.values
    is_categorical = band.kind is Kind.CATEGORICAL
    places = np.arange(len(values)) if is_categorical else values
    for at, colour in colours.items():
        axes.plot(places, response.results[at], "o" if is_categorical else "-", color=colour)
    if is_categorical:
        step = len(values) // 7 + 1
        axes.set_xticks(places[::step])
        axes.set_xticklabels([f"{value:.10g}" for value in values[::step]])
        axes.set_xlim(-0.5, len(values) - 0.5)
    else:
        axes.locator_params(axis="x", nbins=4)
        tenths = np.percentile(table[:, response.position], range(10, 100, 10)).clip(
            *values[[0, -1]]
        )
        axes.vlines(tenths, 0, 0.04, MUTED, linewidth=0.8, transform=axes.get_xaxis_transform())
    axes.set_xlabel(plain(band.name, 22))
    tidy_axes(axes)
