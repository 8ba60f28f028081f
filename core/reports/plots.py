"""A plot as a picture for a report."""

from __future__ import annotations

import io
from typing import TYPE_CHECKING, Callable

from ..figures.plots import new_figure
from .document import Picture

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot(
    draw: Callable[[Figure], object], caption: str, width: float = 7.5, height: float = 3.2
) -> Picture:
    with new_figure(width, height) as figure:
        draw(figure)
        png = io.BytesIO()
        figure.savefig(png, format="png", pil_kwargs={"compress_level": 3})
    return Picture(png.getvalue(), caption)
