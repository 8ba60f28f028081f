"""Reading a satellite scene straight from its band files, several times as fast as its VRT."""

from __future__ import annotations

import math
import threading
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePath

import numpy as np
from osgeo import gdal, gdal_array

from .alignment import cell_offset
from .bands import Kind
from .grid import Grid, Window
from .reader import Reader, by_band, covered_part, read_covered, unpack
from .satellite.scene import BandFile, SatelliteScene, cloudy_values
from .source import FileBand, Raster, Source
from .thinning import nearest_cells

_SPARE_BLOCKS = 6  # kept of each file beside one row, for the windows that threads have in hand


class SceneReader:
    """A `Reader` of a scene. On its own cells, coarser bands are repeated, as in its VRT."""

    dtype = np.dtype(np.float32)

    def __init__(
        self, source: Source, scene: SatelliteScene, bands: Sequence[FileBand], grid: Grid
    ) -> None:
        self.source, self.bands, self.grid = source, tuple(bands), grid
        offset = cell_offset(grid, source.grid)
        self.is_resampled, self._offset = not offset, offset or (0, 0)
        self._covered = covered_part(grid, source.grid, offset)
        self._own = [scene.bands[band.number - 1] for band in bands]

        def opened(file: BandFile, kind: Kind, nodata: float = math.nan) -> _Cells | _Resampled:
            own = _source_of(file, source.grid)
            return _Cells(own, file) if offset else _Resampled(own, kind, nodata, grid)

        self._files = [opened(it.file, Kind.CONTINUOUS, it.nodata) for it in self._own]
        self._quality = [opened(file, Kind.CATEGORICAL) for file in scene.quality]
        self._cloudy = cloudy_values(scene.cloud_table) if scene.quality else np.zeros(1, bool)

    def read(self, window: Window, values: np.ndarray, valid: np.ndarray) -> None:
        read_covered(self._read_inside, self._covered, window, values, valid)

    def close(self) -> None:
        for file in (*self._files, *self._quality):
            file.close()

    def _read_inside(self, window: Window, values: np.ndarray, valid: np.ndarray) -> None:
        window, shape = window.shifted(*self._offset), values.shape[1:]
        for file in (*self._files, *self._quality) if shape == window.shape else ():
            file.prefetch(window)
        for file in self._quality:
            valid &= ~self._cloudy.take(file.read(window, shape).astype(np.uint16), mode="clip")
        for file, own, band, plane, known in zip(
            self._files, self._own, self.bands, values, by_band(valid)
        ):
            stored = file.read(window, shape)
            known &= stored != np.asarray(own.nodata).astype(stored.dtype)
            # In Float32 whatever the stack's type, so that other rasters do not change the values.
            reflectance = np.multiply(stored, np.float32(own.scale), dtype=np.float32)
            np.add(reflectance, np.float32(own.offset), out=plane)
            if band.nodata or band.is_packed:
                unpack(band, band.nodata, plane, known)


class _Resampled:
    """A band file on any grid."""

    def __init__(self, source: Source, kind: Kind, nodata: float, grid: Grid) -> None:
        ranges = () if math.isnan(nodata) else ((nodata, nodata),)
        self._reader = Reader(source, [replace(source.bands[0], nodata=ranges)], kind, grid)
        self._gap, self.close = np.nan_to_num(nodata), self._reader.close

    def prefetch(self, window: Window) -> None:
        """Do nothing: a warp keeps its own blocks."""

    def read(self, window: Window, shape: tuple[int, ...]) -> np.ndarray:
        values, valid = np.empty((1, *shape), np.float32), np.ones(shape, dtype=bool)
        self._reader.read(window, values, valid)
        return np.where(valid, values[0], np.float32(self._gap))


@dataclass
class _Block:
    unread: int  # of the scene's cells that it gives
    values: np.ndarray | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)


class _Cells:
    """A band file on the cells of its scene.

    Sentinel-2's bands of 10, 20 and 60 m have blocks that no window can all follow, and decoding
    them is most of a map's time. So threads share each block until all its cells have been read.
    """

    def __init__(self, source: Source, file: BandFile) -> None:
        self._reader = Reader(source, source.bands, Kind.CATEGORICAL, source.grid)
        self._file, self._is_shared = file, file.is_jpeg_2000
        self._blocks: OrderedDict[Window, _Block] = OrderedDict()
        self._most_blocks = math.ceil(file.size[0] / file.block[0]) + _SPARE_BLOCKS
        self._lock = threading.Lock()

    def prefetch(self, window: Window) -> None:
        """Decode the window's blocks that no other thread is decoding."""
        for place in self._blocks_of(*self._picks(window, window.shape)) if self._is_shared else ():
            self._decoded(place, wait=False)

    def read(self, window: Window, shape: tuple[int, ...]) -> np.ndarray:
        rows, columns = self._picks(window, shape)
        box = Window.around(columns, rows)
        if shape != window.shape and box.height >= shape[0] and box.width >= shape[1]:
            return self._stored(box, shape)  # from the overviews
        is_joined = self._is_shared and shape == window.shape
        stored = self._joined(box, rows, columns) if is_joined else self._stored(box, box.shape)
        if box.shape == shape:
            return stored
        return stored.take(columns - box.column, axis=1).take(rows - box.row, axis=0)

    def close(self) -> None:
        with self._lock:
            self._blocks.clear()
        self._reader.close()

    def _picks(self, window: Window, shape: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        """Return the file's rows and columns under the middles of a window's cells."""
        (left, top, *lengths), picks = self._file.place, []
        for axis, start in ((1, window.row - top), (0, window.column - left)):
            middles = start + 0.5 + nearest_cells(window.shape[1 - axis], shape[1 - axis])
            size = self._file.size[axis]
            picks.append((middles * size / lengths[axis]).astype(np.intp).clip(0, size - 1))
        return picks[0], picks[1]

    def _blocks_of(self, rows: np.ndarray, columns: np.ndarray) -> Iterator[Window]:
        (width, height), (right, bottom) = self._file.block, self._file.size
        for row in range(rows[0] // height * height, rows[-1] + 1, height):
            for column in range(columns[0] // width * width, columns[-1] + 1, width):
                yield Window(column, row, min(width, right - column), min(height, bottom - row))

    def _joined(self, box: Window, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        joined = np.empty(box.shape, self._reader.dtype)
        for place in self._blocks_of(rows, columns):
            block, part = self._decoded(place), place.intersection(box) or box
            own = part.shifted(-place.column, -place.row)
            joined[part.shifted(-box.column, -box.row).slices] = np.asarray(block.values)[
                own.slices
            ]
            spans = zip((rows, columns), place.slices)
            taken = math.prod(np.ptp(np.searchsorted(it, [at.start, at.stop])) for it, at in spans)
            with self._lock:
                block.unread -= int(taken)
                if block.unread <= 0:
                    self._blocks.pop(place, None)
        return joined

    def _decoded(self, place: Window, wait: bool = True) -> _Block:
        cells = (
            math.prod(place.shape) * math.prod(self._file.place[2:]) / math.prod(self._file.size)
        )
        with self._lock:
            block = self._blocks.setdefault(place, _Block(round(cells)))
            self._blocks.move_to_end(place)
            while len(self._blocks) > self._most_blocks:
                self._blocks.popitem(last=False)
        if block.lock.acquire(wait):
            try:
                if block.values is None:
                    block.values = self._stored(place, place.shape)
            finally:
                block.lock.release()
        return block

    def _stored(self, box: Window, shape: Sequence[int]) -> np.ndarray:
        values = np.empty((1, *shape), self._reader.dtype)
        self._reader.read(box, values, np.ones(shape, dtype=bool))
        return values[0]


def _source_of(file: BandFile, scene: Grid) -> Source:
    """Return a band's file as a source of its stored values, without opening it."""
    code = gdal.GetDataTypeByName(file.data_type)
    dtype = np.dtype(gdal_array.GDALTypeCodeToNumericTypeCode(code))
    band = FileBand(file.number, "", dtype, (), True, 1.0, 0.0, "")
    grid = scene.cropped(Window(*file.place), file.size[::-1])  # type: ignore[arg-type]
    return Source(
        Raster(file.path), file.path, PurePath(file.path).name, grid, file.block, (band,), ()
    )
