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
from .network import WHOLE, View, network_figure
from .palette import indexed, shared_palette

if TYPE_CHECKING:
    from PIL.Image import Image

_LAST_FRAME_MILLISECONDS = 2_000


@dataclass(frozen=True)
class Animation:
    """Every frame has the same palette, so that no colour shifts between them."""

    title: str
    epochs: Sequence[float]
    frames: Sequence[Image]

    @classmethod
    def of(
        cls,
        model: Model,
        stack: Stack | None,
        view: View = WHOLE,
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
        """Return one HTML file that needs nothing else."""
        pictures = []
        for frame in self.frames:
            png = io.BytesIO()
            frame.save(png, "PNG", compress_level=3)
            pictures.append(png.getvalue())
            progress.advance(len(pictures) / len(self.frames))
        frames = list(zip(self.epochs, pictures))
        return render_template("animation.html", title=self.title, frames=frames, speed=speed)


class _Watched(io.BytesIO):
    """Pillow writes a whole GIF in one call, so its writes are where a cancel is noticed."""

    def __init__(self, progress: Progress) -> None:
        super().__init__()
        self._progress = progress

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self._progress.check()
        return super().write(data)
