"""Matplotlib figures. pyplot is never used: its backend and figures belong to the whole process."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.backend_bases import RendererBase
    from matplotlib.figure import Figure

TRAINING_COLOUR, HELD_OUT_COLOUR = "#3b7dd8", "#e0822b"
_DRAWING = threading.RLock()  # matplotlib's font and text caches are not thread-safe


@contextmanager
def new_figure(width: float, height: float, dpi: int = 130) -> Iterator[Figure]:
    """Open a figure of this many inches, to be drawn and saved inside the block."""
    with _DRAWING:
        from matplotlib.backends.backend_agg import FigureCanvasAgg
        from matplotlib.figure import Figure

        class AnyScriptFigure(Figure):
            def draw(self, renderer: RendererBase) -> None:
                _add_fallback_fonts(self)
                super().draw(renderer)

        figure = AnyScriptFigure((width, height), dpi, constrained_layout=True)
        FigureCanvasAgg(figure)
        yield figure
        # A figure lives until the next full collection, and would keep its maps until then.
        for image in (image for axes in figure.axes for image in axes.images):
            image.set_data([[0]])


def _add_fallback_fonts(figure: Figure) -> None:
    """Add fonts for Chinese, Thai and other letters that matplotlib's own font lacks."""
    import matplotlib
    from matplotlib.text import Text

    texts = figure.findobj(Text)
    letters = {letter for text in texts for letter in text.get_text() if not letter.isascii()}
    families = sorted(set(filter(None, map(_family_with, letters))))
    # Before version 3.6, matplotlib takes every letter from the first font.
    first = families if getattr(matplotlib, "__version_info__", ()) < (3, 6) else []
    for text in texts if families else ():
        text.set_fontfamily(list(dict.fromkeys([*first, *text.get_fontfamily(), *families])))


@cache
def _family_with(letter: str) -> str:
    """Return an installed font that has the letter; empty if the usual one has it, or none."""
    from matplotlib.font_manager import FontProperties, findfont, fontManager

    if ord(letter) in _letters_of(findfont(FontProperties())):
        return ""
    fonts = sorted(fontManager.ttflist, key=lambda font: ("Sans" not in font.name, font.name))
    regular = (font for font in fonts if font.style == "normal" and "Last" not in font.name)
    return next((font.name for font in regular if ord(letter) in _letters_of(font.fname)), "")


@cache
def _letters_of(font_file: str) -> np.ndarray:
    from matplotlib.ft2font import FT2Font

    with suppress(OSError, RuntimeError):  # matplotlib's list outlives fonts that were removed
        return np.fromiter(FT2Font(font_file).get_charmap(), np.uint32)
    return np.empty(0, np.uint32)


def plain(text: str, most: int = 28) -> str:
    """Return users' text for a plot: shortened, and safe from being read as mathematics."""
    if len(text) > most:
        text = text[: most // 2 - 1] + "…" + text[-most // 2 :]
    # A leading underscore would hide a legend entry.
    return (" " if text.startswith("_") else "") + text.replace("$", r"\$")


def tidy_axes(axes: Axes) -> None:
    for side in ("top", "right"):
        axes.spines[side].set_visible(False)
    axes.grid(color="#e6e6e6", linewidth=0.6)
    axes.set_axisbelow(True)


def draw_learning_curve(axes: Axes, curve: np.ndarray, error_name: str) -> None:
    """Draw a curve that has rows of (epoch, training error, held-out error or NaN)."""
    axes.plot(curve[:, 0], curve[:, 1], color=TRAINING_COLOUR, label="Training")
    if np.isfinite(curve[:, 2]).any():
        axes.plot(curve[:, 0], curve[:, 2], color=HELD_OUT_COLOUR, label="Held out")
    axes.set(xlabel="Epoch", ylabel=error_name, ylim=(0, None))
    axes.xaxis.get_major_locator().set_params(integer=True)
    axes.legend(frameon=False)
    tidy_axes(axes)
