"""Charts with a named row for each input, class or method."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..figures.plots import TRAINING_COLOUR, plain, tidy_axes
from .document import Picture
from .plots import plot

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_BARS = 25


def name_rows(axes: Axes, names: Sequence[str], measure: str, longest: int = 28) -> None:
    """Label rows 0, 1 … from the top, and the horizontal axis with `measure`."""
    axes.set_yticks(range(len(names)))
    axes.set_yticklabels([plain(name, longest) for name in names])
    axes.set(xlabel=measure, ylim=(len(names) - 0.5, -0.5))
    tidy_axes(axes)


def key_beside(axes: Axes, size: int | None = None) -> None:
    axes.legend(frameon=False, fontsize=size, loc="upper left", bbox_to_anchor=(1, 1))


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
