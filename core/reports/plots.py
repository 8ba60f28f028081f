"""A plot as a picture for a report, and what the plots share: named rows, bars and legends."""

from __future__ import annotations

import io
from collections.abc import Sequence
from typing import TYPE_CHECKING, Callable

import numpy as np

from ..figures.plots import TRAINING_COLOUR, new_figure, plain, tidy_axes
from .document import Picture

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_MARKS = 2_000  # each costs about 100 bytes as a vector

_MOST_BARS = 25


def plot(
    draw: Callable[[Figure], object], caption: str, width: float = 7.5, height: float = 3.2
) -> Picture:
    """Return what `draw` puts on a figure of this many inches: SVG if that is small, else PNG."""
    file = io.BytesIO()
    with new_figure(width, height) as figure:
        draw(figure)
        if _suits_vectors(figure):
            figure.savefig(file, format="svg", metadata={"Date": None, "Creator": None})
            return Picture(file.getvalue(), caption, "svg")
        # The layout can push the key of a map, whose shape is fixed, over the edge.
        figure.savefig(file, format="png", bbox_inches="tight", pil_kwargs={"compress_level": 3})
    return Picture(file.getvalue(), caption)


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
