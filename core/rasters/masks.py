"""Reading a mask raster on a grid."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .bands import Kind
from .grid import Grid, Window
from .mosaic import open_reader, read_each_band
from .quality import MaskRule
from .source import FileBand, Source
from .undeclared import with_quality


class Mask:
    """Bands of a mask raster on a grid. Their nodata masks nothing unless the rule names it."""

    def __init__(self, source: Source, grid: Grid, bands: Sequence[FileBand] = ()) -> None:
        """Open the mask. By default its band is its quality band, or else the first."""
        if not bands:
            marked = with_quality([source])[0].bands
            bands = [next((band for band in marked if band.quality), marked[0])]
        self.source, self.band = source, bands[0]
        self.rule = MaskRule.parse(source.raster.mask_values.strip() or self.band.quality)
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
        flags, masked = read_each_band(self._reader, window, shape)
        for plane, known in zip(flags, masked):
            known &= self.rule.covers(plane)
        return masked

    def close(self) -> None:
        self._reader.close()

    def _is_listed(self, low: float, high: float) -> bool:
        if self.rule.bits:
            return low == high == 1 == self.rule.bits & 1  # the fill of QA_PIXEL
        return any(first <= low and high <= last for first, last in self.rule.ranges)
