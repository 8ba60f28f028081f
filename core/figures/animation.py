"""The network figure through the snapshots of training, as a GIF and as a page with a slider."""

from __future__ import annotations

import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..base.defaults import FRAMES_A_SECOND, MOST_FRAMES
from ..base.progress import SILENT, Progress
from ..base.templates import render_template
from ..inputs.stack import Stack
from ..maps.combined import require_history
from ..models.model import Model
from ..rasters.styles import HIDDEN_RAMP, INPUT_RAMP, OUTPUT_RAMP, ramp_colours
from ..targets.target import Target
from .diagram import NEGATIVE_COLOUR, POSITIVE_COLOUR
from .network import DEFAULT_VIEW, FigureView, network_figure
from .page import png_bytes
from .panels import RIGHT_RAMP, WRONG_RAMP
from .plots import HELD_OUT_COLOUR, TRAINING_COLOUR

if TYPE_CHECKING:
    from PIL.Image import Image

_LAST_FRAME_MILLISECONDS = 2_000

_WHITE = "#ffffff"
_RAMP_SHADES = {
    INPUT_RAMP: 24,
    HIDDEN_RAMP: 32,
    OUTPUT_RAMP: 32,
    (_WHITE, NEGATIVE_COLOUR): 12,
    (_WHITE, POSITIVE_COLOUR): 12,
    RIGHT_RAMP: 6,
    WRONG_RAMP: 6,
    (_WHITE, TRAINING_COLOUR): 3,
    (_WHITE, HELD_OUT_COLOUR): 3,
}
_EXACT_CLASSES = 100
_NEAR = 10  # in any channel


@dataclass(frozen=True)
class Animation:
    """The frames of an animation. They share one palette, so that no colour shifts."""

    title: str
    epochs: Sequence[float]
    frames: Sequence[Image]

    @classmethod
    def of(
        cls,
        model: Model,
        stack: Stack | None,
        view: FigureView = DEFAULT_VIEW,
        most_frames: int = MOST_FRAMES,
        progress: Progress = SILENT,
    ) -> Animation:
        require_history(model)
        count = len(model.epochs)
        steps = np.linspace(0, count - 1, min(count, most_frames)).round().astype(int)
        epochs = [model.epochs[step] for step in steps]
        if len(epochs) < count:
            progress.log(f"Of {count:,} snapshots, {len(epochs):,} evenly spread ones are drawn.")
        frames = []
        with network_figure(model, stack, epochs, view, 1, progress.part(0, 0.3)) as figure:
            early = {epoch: figure.frame(epoch) for epoch in (epochs[0], epochs[-1])}
            palette = shared_palette(np.concatenate(list(early.values())), model.target)
            for epoch in epochs:
                pixels = early.pop(epoch) if epoch in early else figure.frame(epoch)
                frames.append(indexed(pixels, palette))
                progress.part(0.3, 1).advance(len(frames) / len(epochs))
        return cls(model.method.name, epochs, frames)

    def gif(self, speed: float = FRAMES_A_SECOND, progress: Progress = SILENT) -> bytes:
        """Return a GIF that loops, and rests on the last frame."""
        pause = round(1000 / speed)
        pauses = [pause] * (len(self.frames) - 1) + [max(pause, _LAST_FRAME_MILLISECONDS)]
        output = _Watched(progress)
        options = {"save_all": True, "duration": pauses, "loop": 0}
        self.frames[0].save(output, "GIF", append_images=self.frames[1:], **options)
        return output.getvalue()

    def viewer(self, speed: float = FRAMES_A_SECOND, progress: Progress = SILENT) -> str:
        """Return a self-contained HTML page that shows the frames under a slider."""
        pictures = []
        for frame in self.frames:
            pictures.append(png_bytes(frame))
            progress.advance(len(pictures) / len(self.frames))
        frames = list(zip(self.epochs, pictures))
        return render_template("animation.html", title=self.title, frames=frames, speed=speed)


class _Watched(io.BytesIO):
    """A buffer that checks for a cancel at each write, as Pillow saves a GIF in one call."""

    def __init__(self, progress: Progress) -> None:
        super().__init__()
        self._progress = progress

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self._progress.check()
        return super().write(data)


def shared_palette(sample: np.ndarray, target: Target) -> Image:
    """Return a palette of the ramps, the classes and the RGB `sample`'s remaining colours."""
    from PIL import Image

    shades = [ramp_colours(ramp, np.linspace(0, 1, count)) for ramp, count in _RAMP_SHADES.items()]
    if target.legend:
        shades.append(target.legend.rgb[:_EXACT_CLASSES])
    colours = np.unique(np.concatenate(shades), axis=0)
    sample = np.ascontiguousarray(sample[::2, ::2])
    matched = np.asarray(indexed(sample, _palette_of(colours)).convert("RGB"))
    missed = sample[np.abs(matched.astype(np.int16) - sample).max(axis=-1) > _NEAR]
    room = 255 - len(colours)  # a GIF marks unchanged pixels with a spare entry
    if len(missed):
        found = Image.fromarray(missed[None]).quantize(room, Image.FASTOCTREE).convert("RGB")
        colours = np.concatenate([colours, np.unique(np.asarray(found)[0], axis=0)])
    return _palette_of(colours)


def indexed(pixels: np.ndarray, palette: Image) -> Image:
    """Return RGB pixels in a palette, without dithering, which makes still areas shimmer."""
    from PIL import Image

    return Image.fromarray(pixels).quantize(palette=palette, dither=Image.NONE)


def _palette_of(colours: np.ndarray) -> Image:
    from PIL import Image

    palette = Image.new("P", (1, 1))
    palette.putpalette(colours.tobytes())
    return palette
