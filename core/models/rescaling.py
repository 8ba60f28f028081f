"""The gain and offset that users give to bring rasters to a model's units."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from ..base.errors import InputError
from ..base.parsing import number_in, split_list
from ..rasters.bands import Band, find_bands
from ..rasters.source import Source
from .corrections import Scaling


def read_scaling(
    gain: float | str, offset: float | str, bands: Sequence[Band], usual: Sequence[int]
) -> Scaling:
    """Return a gain and an offset for each band, from a number or text such as `1-6: 0.25`.

    A number alone goes to the bands at the `usual` positions.
    """
    gains = _read_numbers("The gain (GAIN)", gain, 1.0, bands, usual)
    if not gains.all():
        raise InputError("The gain (GAIN) cannot be 0.")
    return Scaling(gains, _read_numbers("The offset (OFFSET)", offset, 0.0, bands, usual))


def rescaled(sources: Sequence[Source], scaling: Scaling) -> list[Source]:
    """Return the sources with a scaling of all their bands, after any that they have already."""
    lines, changed = zip(scaling.gain.tolist(), scaling.offset.tolist()), []
    for source in sources:
        raster = source.raster
        gains, offsets = dict(raster.gain), dict(raster.offset)
        for band, (gain, offset) in zip(source.bands, lines):
            if (gain, offset) != (1, 0):
                gains[band.number] = gains.get(band.number, 1.0) * gain
                offsets[band.number] = offsets.get(band.number, 0.0) * gain + offset
        if (gains, offsets) != (raster.gain, raster.offset):
            source = Source.inspect(replace(raster, gain=gains, offset=offsets))
        changed.append(source)
    return changed


def as_parameters(scaling: Scaling, usual: Sequence[int]) -> str:
    """Return the text that `read_scaling` reads, such as `GAIN = 0.25 and OFFSET = “1-6: -100”`."""
    texts = {
        "GAIN": _as_text(scaling.gain, 1.0, usual),
        "OFFSET": _as_text(scaling.offset, 0.0, usual),
    }
    return " and ".join(f"{name} = “{text}”" for name, text in texts.items() if text)


def _read_numbers(
    title: str, given: float | str, default: float, bands: Sequence[Band], usual: Sequence[int]
) -> np.ndarray:
    numbers = np.full(len(bands), default)
    for index, item in enumerate(split_list(str(given))):
        name, _, text = item.rpartition(":")
        number = number_in(text)
        # A second number without bands is a decimal comma, or a separator of thousands.
        if math.isnan(number) or (index and not name):
            raise InputError(
                f"{title} must be one number such as “0.25”, or bands with their numbers such as "
                f"“1-6: 0.25, 7: 2”. It is “{given}”."
            )
        numbers[find_bands(name.strip(), bands) if name else list(usual)] = number
    return numbers


def _as_text(numbers: np.ndarray, default: float, usual: Sequence[int]) -> str:
    texts, unchanged = [f"{number:.6g}" for number in numbers], f"{default:g}"
    shared = {texts[position] for position in usual}
    others = {text for position, text in enumerate(texts) if position not in usual}
    if len(shared) == 1 and others <= {unchanged}:
        return "" if shared == {unchanged} else shared.pop()
    items = []
    for text, run in groupby(range(1, len(texts) + 1), lambda number: texts[number - 1]):
        first, *rest = run
        if text != unchanged:
            items.append(f"{first}-{rest[-1]}: {text}" if rest else f"{first}: {text}")
    return ", ".join(items)
