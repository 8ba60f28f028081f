"""A plot as a picture for a report."""

from __future__ import annotations

import io
from typing import TYPE_CHECKING, Callable

from ..figures.plots import new_figure
from .document import Picture

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_MARKS = 2_000  # each costs about 100 bytes as a vector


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
