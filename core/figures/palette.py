"""The 256 colours that all frames of an animation share."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..rasters.styles import HIDDEN_RAMP, INPUT_RAMP, OUTPUT_RAMP, ramp_colours
from ..targets.classes import LegendTarget
from ..targets.target import Target
from .diagram import NEGATIVE_COLOUR, POSITIVE_COLOUR
from .panels import RIGHT_RAMP, WRONG_RAMP
from .plots import HELD_OUT_COLOUR, TRAINING_COLOUR

if TYPE_CHECKING:
    from PIL.Image import Image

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


def shared_palette(sample: np.ndarray, target: Target) -> Image:
    """Return the ramps, the classes, and whatever in the RGB `sample` these match badly."""
    from PIL import Image

    shades = [ramp_colours(ramp, np.linspace(0, 1, count)) for ramp, count in _RAMP_SHADES.items()]
    if isinstance(target, LegendTarget):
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
