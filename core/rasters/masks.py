"""Which values of a mask raster leave a cell out: any but 0, some values, or some bits."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..base.errors import InputError
from ..base.parsing import split_words
from .bands import Kind
from .grid import Grid, Window
from .mosaic import open_reader
from .source import FileBand, Range, Source
from .undeclared import QA_PIXEL, SCL, with_products

_NOT_ZERO = "not 0"
_BUILT_IN = {
    # Sentinel-2's scene classification: no data, defective, cloud shadow, cloud (two), cirrus.
    SCL: "0, 1, 3, 8-10",
    # Landsat Collection 2: fill, dilated cloud, cirrus, cloud, cloud shadow.
    QA_PIXEL: "bits 0-4",
}
_HIGHEST_BIT = 62


@dataclass(frozen=True)
class MaskRule:
    """Which values of a mask leave a cell out: its `ranges` or `bits`, or else all but 0."""

    ranges: tuple[Range, ...] = ()
    bits: int = 0
    description: str = "it is not 0"

    @classmethod
    def parse(cls, text: str) -> MaskRule:
        """Read `SCL`, `QA_PIXEL`, `not 0`, values such as `3, 8-10`, or `bits 1-4`."""
        text = text.strip()
        if text.casefold() in ("", _NOT_ZERO):
            return cls()
        spelled = _BUILT_IN.get(text.upper(), text)
        product = f" (the cloud, shadow and fill of {text.upper()})" if spelled != text else ""
        items, are_bits = re.subn(r"(?i)^bits?\s*:?", "", spelled)
        spans = [
            re.fullmatch(r"(-?\d+)(?:[-–](-?\d+))?", item)
            for item in split_words(re.sub(r"(?<=\d)\s*([-–])\s*", r"\1", items))
        ]
        ranges = tuple((int(span[1]), int(span[2] or span[1])) for span in spans if span)
        is_sound = all(
            low <= high and (not are_bits or (low >= 0 and high <= _HIGHEST_BIT))
            for low, high in ranges
        )
        if not ranges or len(ranges) < len(spans) or not is_sound:
            raise InputError(
                f"The mask values (MASK_VALUES) “{text}” cannot be read. Give SCL, QA_PIXEL, "
                f"values such as “3, 8-10”, bits such as “bits 1-4”, or “{_NOT_ZERO}”."
            )
        if are_bits:
            bits = sum({1 << bit for low, high in ranges for bit in range(low, high + 1)})
            return cls(bits=bits, description=f"it has any of the {spelled}{product}")
        return cls(ranges, description=f"it holds {spelled}{product}")

    def covers(self, values: np.ndarray) -> np.ndarray:
        """Return where these values are masked."""
        if self.bits:
            whole = np.nan_to_num(values) if values.dtype.kind == "f" else values
            return whole.astype(np.int64) & self.bits != 0
        if not self.ranges:
            return values != 0
        return np.any([(values >= low) & (values <= high) for low, high in self.ranges], axis=0)


class Mask:
    """Bands of a mask raster on a grid. Their nodata masks nothing unless the rule names it."""

    def __init__(self, source: Source, grid: Grid, bands: Sequence[FileBand] = ()) -> None:
        """Open the mask. By default its band is the one that is SCL or QA_PIXEL, or the first."""
        if not bands:
            marked = with_products([source])[0].bands
            bands = [next((band for band in marked if band.product), marked[0])]
        self.source, self.band = source, bands[0]
        self.rule = MaskRule.parse(source.raster.mask_values.strip() or self.band.product)
        own = [
            replace(band, nodata=tuple(it for it in band.nodata if not self._is_listed(*it)))
            for band in bands
        ]
        self._reader = open_reader(source, own, Kind.CATEGORICAL, grid)

    @property
    def name(self) -> str:
        return f"{self.source.name} {self.band.label}".strip()

    def read(self, window: Window, shape: tuple[int, ...]) -> np.ndarray:
        """Return where the window, thinned to `shape`, is masked in the first band."""
        return self.read_bands(window, shape)[0]

    def read_bands(self, window: Window, shape: tuple[int, ...]) -> np.ndarray:
        flags = np.empty((len(self._reader.bands), *shape), self._reader.dtype)
        masked = np.ones(flags.shape, dtype=bool)
        self._reader.read(window, flags, masked)
        for plane, known in zip(flags, masked):
            known &= self.rule.covers(plane)
        return masked

    def close(self) -> None:
        self._reader.close()

    def _is_listed(self, low: float, high: float) -> bool:
        if self.rule.bits:
            return low == high == 1 == self.rule.bits & 1  # the fill of QA_PIXEL
        return any(first <= low and high <= last for first, last in self.rule.ranges)
