"""Reading a raster of class probabilities beside its map."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ...base.errors import InputError
from ...base.progress import Progress
from ...inputs.filters import zero_filled
from ...rasters.access import open_raster
from ...rasters.aligned import RasterLike
from ...rasters.alignment import coverage
from ...rasters.bands import Kind
from ...rasters.class_map import ClassMap
from ...rasters.geotiff import THRESHOLD_ITEM
from ...rasters.grid import Window
from ...rasters.reader import Reader
from ...rasters.source import Raster, Source

_BYTES_AT_ONCE = 24 * 2**20


class ProbabilityReader:
    """Reads on the map's grid: a band for each class, or a single band of confidence."""

    def __init__(
        self, classes: ClassMap, raster: RasterLike, side: int, progress: Progress
    ) -> None:
        """`side` is that of the largest window that will be read."""
        source = Source.inspect(Raster.of(raster))
        if coverage(classes.grid, source.grid) is None:
            raise InputError(f"The rasters “{classes.name}” and “{source.name}” do not overlap.")
        self._name, self.is_confidence = source.name, len(source.bands) == 1
        bands = {0: 0} if self.is_confidence else classes.bands_by_class(source, progress)
        self._factors = _threshold_factors(source, bands)
        # A few bands at a time, so that many classes take no more memory than few.
        count = max(1, _BYTES_AT_ONCE // (8 * side**2))
        groups = [list(bands)[start : start + count] for start in range(0, len(bands), count)]
        self._readers = []
        for group in groups:
            own = [source.bands[bands[position]] for position in group]
            self._readers.append((group, Reader(source, own, Kind.CONTINUOUS, classes.grid)))

    def planes(self, window: Window, classified: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        """Yield each class's position and its probabilities, with 0 where there are none.

        Under a threshold they are scaled, so that the larger one is still the class to give.
        """
        for group, reader in self._readers:
            values, valid = np.empty((len(group), *window.shape), reader.dtype), classified.copy()
            reader.read(window, values, valid)
            planes = zero_filled(values, valid, np.dtype(np.float32))
            if planes.min() < 0:
                raise InputError(
                    f"“{self._name}” holds negative values, which are not probabilities."
                )
            for position, plane in zip(group, planes):
                yield position, plane * self._factors[position] if self._factors else plane

    def close(self) -> None:
        for _, reader in self._readers:
            reader.close()


def _threshold_factors(source: Source, bands: dict[int, int]) -> dict[int, float]:
    """Return a factor for each class, if Classify made these probabilities under a threshold."""
    stored = open_raster(source.uri, source.name).GetMetadataItem(THRESHOLD_ITEM)
    if not stored or len(source.bands) != 2:
        return {}
    # p2 >= t is the same as p2 (1 - t) >= p1 t.
    factors = float(stored), 1 - float(stored)
    return {position: factors[band] for position, band in bands.items()}
