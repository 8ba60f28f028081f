"""A sheet to draw on in pixels from the top left, whose fixed parts are rendered only once."""

from __future__ import annotations

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from .arrangement import PixelBox
from .plots import new_figure, plain

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.text import Text
    from PIL.Image import Image as Picture
    from PIL.ImageFont import FreeTypeFont

    Stamp = tuple[Picture, tuple[int, int]]

INK, MUTED, RULE = "#1f2933", "#5b6672", "#c5ccd3"
TEXT_SIZE = 12
_DPI = 72  # at which matplotlib's points are pixels


class Page:
    """A drawing surface. `scale` multiplies the result's pixels, but not the positions."""

    def __init__(self, figure: Figure, width: int, height: int, scale: int) -> None:
        self.figure, self.width, self.height, self.scale = figure, width, height, scale
        self.sheet = self.axes(PixelBox(0, 0, width, height))
        self.sheet.set(xlim=(0, width), ylim=(height, 0))
        self.sheet.set_axis_off()
        self._changing: list[Artist] = []
        self._stamps: dict[tuple, Stamp] = {}
        self._stamped: list[Stamp] = []
        self._background: Any = None

    def axes(self, box: PixelBox) -> Axes:
        axes = self.figure.add_subplot(label=str(box))
        left, bottom = box.left / self.width, 1 - box.bottom / self.height
        axes.set_position((left, bottom, box.width / self.width, box.height / self.height))
        return axes

    def text(self, x: float, y: float, text: str, **style: Any) -> Text:
        style = {"size": TEXT_SIZE, "color": INK, "va": "center", **style}
        return self.sheet.text(x, y, text, **style)

    def fill(self, box: PixelBox, colour: str) -> None:
        from matplotlib.patches import Rectangle

        self.sheet.add_artist(Rectangle(box[:2], *box[2:], facecolor=colour, linewidth=0))

    def changing(self, artist: Any) -> Any:
        """Mark an artist as one that is drawn anew for each frame."""
        artist.set_animated(True)
        self._changing.append(artist)
        return artist

    def stamp(self, x: float, y: float, text: str, **style: Any) -> None:
        """Write one line on the next frame only. Its pixels are kept, as drawing text is slow."""
        key = (text, *style.items())
        if key not in self._stamps:
            self._stamps[key] = self._rendered(text, style)
        picture, (left, top) = self._stamps[key]
        self._stamped.append((picture, (round(x * self.scale) + left, round(y * self.scale) + top)))

    def render(self, pictures: Sequence[tuple[PixelBox, np.ndarray]]) -> np.ndarray:
        """Return RGB bytes: the fixed parts, RGBA pictures fitted to boxes, and what changes."""
        from PIL import Image

        canvas: Any = self.figure.canvas
        if self._background is None:
            canvas.draw()
            self._background = np.array(canvas.buffer_rgba())
        pixels = np.asarray(canvas.buffer_rgba())
        pixels[...] = self._background
        for box, rgba in pictures:
            left, top, width, height = (length * self.scale for length in box)
            # Shrinking averages the cells; enlarging leaves them sharp.
            method = Image.BOX if rgba.shape[1] > width else Image.NEAREST
            fitted = np.asarray(Image.fromarray(rgba).resize((width, height), method))
            covered = fitted[..., 3:] > 127
            np.copyto(pixels[top : top + height, left : left + width], fitted, where=covered)
        for artist in self._changing:
            self.figure.draw_artist(artist)
        frame = Image.fromarray(pixels).convert("RGB")
        while self._stamped:
            picture, corner = self._stamped.pop()
            frame.paste(picture, corner, picture)
        return np.asarray(frame)

    def _rendered(self, text: str, style: dict[str, Any]) -> Stamp:
        """Return a line of text as a picture, and its corner's place relative to the anchor."""
        from matplotlib.backends.backend_agg import RendererAgg
        from matplotlib.transforms import IdentityTransform
        from PIL import Image

        x, y = self.width * self.scale // 2, 2 * TEXT_SIZE * self.scale
        renderer = RendererAgg(2 * x, 2 * y, self.figure.dpi)
        artist = self.text(x, y, text, transform=IdentityTransform(), **style)
        artist.draw(renderer)
        artist.remove()
        picture = Image.fromarray(np.array(renderer.buffer_rgba()))
        box = picture.getchannel("A").getbbox() or (0, 0, 1, 1)
        return picture.crop(box), (box[0] - x, box[1] - y)


@contextmanager
def new_page(width: int, height: int, scale: int = 1) -> Iterator[Page]:
    # The extra 1e-6 keeps rounding from costing a row of pixels.
    with new_figure((width + 1e-6) / _DPI, (height + 1e-6) / _DPI, _DPI * scale) as figure:
        figure.set_facecolor("white")
        yield Page(figure, width, height, scale)


def png_bytes(picture: Picture) -> bytes:
    file = io.BytesIO()
    picture.save(file, "PNG", compress_level=3)
    return file.getvalue()


def fitted(text: str, width: float, most_lines: int = 1) -> str:
    """Return users' text, broken at spaces and shortened so that it fits this many pixels."""
    lines: list[str] = []
    for word in text.split():
        if lines and (len(lines) == most_lines or text_width(f"{lines[-1]} {word}") <= width):
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return "\n".join(_shortened(line, width) for line in lines)


def _shortened(line: str, width: float) -> str:
    most = min(len(line), int(width) // 3)
    while most > 4 and text_width(plain(line, most)) > width:
        most -= 1
    return plain(line, most)


@lru_cache(maxsize=4096)
def text_width(text: str) -> float:
    font: Any = _font()
    # Pillow has `getlength` from version 8, and `getsize` up to version 9.
    return font.getlength(text) if hasattr(font, "getlength") else font.getsize(text)[0]


@cache
def _font() -> FreeTypeFont:
    from matplotlib.font_manager import FontProperties, findfont
    from PIL import ImageFont

    return ImageFont.truetype(str(findfont(FontProperties())), TEXT_SIZE)
