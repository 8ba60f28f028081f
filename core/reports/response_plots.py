"""A panel of response curves, one for each input."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..figures.plots import TRAINING_COLOUR, plain, tidy_axes
from ..models.model import Model
from ..models.responses import Response
from ..rasters.bands import Kind
from ..targets.classes import Fractions
from ..targets.quantity import Quantity
from ..targets.suitability import PRESENCE, Suitability
from .document import Picture
from .plots import plot

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_COLUMNS, _MOST_CURVES = 3, 10


def response_picture(model: Model, responses: Sequence[Response], table: np.ndarray) -> Picture:
    """Return the curves of the outputs that respond most. `table` gives the ticks below them."""
    target, names = model.target, model.target.output_names
    is_quantity = isinstance(target, Quantity)
    colours = [TRAINING_COLOUR] if is_quantity else model.legend.colours
    swings = np.max([np.ptp(it.results, axis=1) for it in responses], axis=0)
    shown = np.sort(np.argsort(-swings)[:_MOST_CURVES]).tolist()
    measure = "Share" if isinstance(target, Fractions) else "Probability"
    if is_quantity:
        measure = plain(names[0])
    elif isinstance(target, Suitability):
        measure, shown, colours = "Suitability", [PRESENCE], [TRAINING_COLOUR] * 2
    columns = min(_COLUMNS, len(responses))
    rows = math.ceil(len(responses) / columns)

    def draw(figure: Figure) -> None:
        panels = figure.subplots(rows, columns, sharey=True, squeeze=False)
        for axes, response in zip(panels.flat, responses):
            _draw_response(axes, model, response, {at: colours[at] for at in shown}, table)
        for axes in panels.flat[len(responses) :]:
            axes.set_axis_off()
        for axes in panels[:, 0]:
            axes.set_ylabel(measure)
        if not is_quantity:
            panels[0, 0].set_ylim(bottom=0)
        if len(shown) > 1:
            labels = [plain(names[at], 18) for at in shown]
            place = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False, "fontsize": 9}
            panels[0, -1].legend(panels[0, 0].lines[: len(shown)], labels, **place)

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
        axes.vlines(tenths, 0, 0.04, "#5b6672", linewidth=0.8, transform=axes.get_xaxis_transform())
    axes.set_xlabel(plain(band.name, 22))
    tidy_axes(axes)
