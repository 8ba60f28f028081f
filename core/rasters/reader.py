"""Reading some bands of one raster on a given grid, with their validity."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import repeat
from typing import Any, Callable

import numpy as np
from osgeo import gdal

from .access import gdal_errors, open_raster, thread_options
from .alignment import FINER, cell_offset, fineness
from .bands import Kind
from .grid import Grid, Window
from .source import LARGEST_VALUE, FileBand, Range, Source, unreadable
from .thinning import piece_inside, pieces_by_block
from .virtual_warp import AVERAGE, BILINEAR, NEAREST, warped_vrt

FLAT_GROUND = (-1.0, -9999.0)
_CACHED_BYTES = 24 * 2**20  # what one read can count on in the block cache
_READ_OPTIONS = {
    "GDAL_ERROR_ON_LIBJPEG_WARNING": "TRUE",  # a truncated JPEG would otherwise read as grey
    "GDAL_VRT_WARP_USE_DATASET_RASTERIO": "NO",  # warp fixed blocks, whatever the window
}


class Reader:
    """Reads bands of one raster on a grid.

    It is thread-safe: each read borrows a handle that no other thread is using.
    """

    def __init__(self, source: Source, bands: Sequence[FileBand], kind: Kind, grid: Grid) -> None:
        self.source, self.bands, self.grid = source, tuple(bands), grid
        self.offset = cell_offset(grid, source.grid)
        self._covered = covered_part(grid, source.grid, self.offset)
        self._resampling = NEAREST
        if not self.offset and kind is Kind.CONTINUOUS:
            self._resampling = AVERAGE if fineness(grid, source.grid) > FINER else BILINEAR
        self._idle: dict[str, list[gdal.Dataset]] = {}

    @property
    def is_resampled(self) -> bool:
        return not self.offset

    @property
    def dtype(self) -> np.dtype:
        if any(band.is_packed or band.recoding for band in self.bands):
            return np.dtype(np.float64)
        stored = np.result_type(*{band.dtype for band in self.bands})
        return stored if self.offset else np.result_type(stored, np.float32)

    def read(self, window: Window, values: np.ndarray, valid: np.ndarray) -> None:
        """Fill `values` (bands, rows, columns), and clear `valid` (rows, columns) at nodata.

        Arrays smaller than the window get its nearest cells, from overviews where there are any.
        If `valid` has the shape of `values`, each band's nodata is kept apart.
        The window may overhang the grid and the raster. Cells beyond them are not valid.
        """
        read_covered(self._read_inside, self._covered, window, values, valid)

    def _read_inside(self, window: Window, values: np.ndarray, valid: np.ndarray) -> None:
        with gdal_errors(unreadable(self.source.name)), thread_options(**_READ_OPTIONS):
            if self.offset:
                self._read_stored(window.shifted(*self.offset), values, valid)
            else:
                self._read_warped(window, values)
        if self.offset and self.source.fills.in_all_bands is not None:
            _clear_fill(values, self.source.fills.in_all_bands, valid)
        for band, plane, known in zip(self.bands, values, by_band(valid)):
            unpack(band, band.nodata if self.offset else (), plane, known)

    def close(self) -> None:
        self._idle.clear()

    def _read_stored(self, window: Window, values: np.ndarray, valid: np.ndarray) -> None:
        with self._handle("") as dataset:
            numbers = [band.number for band in self.bands]
            shape = values.shape[1:]
            if self._is_decoded_for_each_band(dataset, window, shape):
                self._thin_by_block(dataset, window, numbers, values)
            else:
                _read_into(values, dataset, window, band_list=numbers)
            for mask in {band.mask for band in self.bands} - {""}:
                kind, _, number = mask.rpartition(",")
                band = dataset.GetRasterBand(int(number))
                opacity = np.empty(shape, dtype=np.float32)
                _read_into(opacity, band.GetMaskBand() if kind else band, window)
                if valid.ndim == 2:
                    valid &= opacity > 0
                else:
                    valid[[own.mask == mask for own in self.bands]] &= opacity > 0
            if shape == window.shape and self._takes_whole_blocks(window):
                # No later window needs these blocks, and reusing their memory beats taking more.
                dataset.FlushCache()

    def _is_decoded_for_each_band(
        self, dataset: gdal.Dataset, window: Window, shape: tuple[int, ...]
    ) -> bool:
        """Return whether shared blocks would overflow GDAL's cache as it thins band by band."""
        cell_bytes = sum(band.dtype.itemsize for band in self.source.bands)
        return (
            shape != window.shape
            and len(self.bands) > 1
            and math.prod(window.shape) * cell_bytes > _CACHED_BYTES
            and dataset.GetMetadataItem("INTERLEAVE", "IMAGE_STRUCTURE") == "PIXEL"
            and not dataset.GetRasterBand(1).GetOverviewCount()
        )

    def _thin_by_block(
        self, dataset: gdal.Dataset, window: Window, numbers: list[int], values: np.ndarray
    ) -> None:
        for piece in pieces_by_block(window, values.shape[1:], self.source.block):
            box, (rows, columns) = piece.box, piece.places
            block = np.empty((len(numbers), *box.shape), values.dtype)
            _read_into(block, dataset, box, band_list=numbers)
            picked = block.take(piece.rows - box.row, axis=1)
            values[:, rows, columns] = picked.take(piece.columns - box.column, axis=2)

    def _takes_whole_blocks(self, window: Window) -> bool:
        (width, height), grid = self.source.block, self.source.grid
        right, bottom = window.column + window.width, window.row + window.height
        across = window.column % width == 0 and (right % width == 0 or right == grid.width)
        return (
            across and window.row % height == 0 and (bottom % height == 0 or bottom == grid.height)
        )

    def _read_warped(self, window: Window, values: np.ndarray) -> None:
        if values.shape[1:] != window.shape:
            grid = self.grid.cropped(window, values.shape[1:])
            thin = max(1, int(fineness(grid, self.source.grid)))
            _read_into(values, self._open_warp(grid, NEAREST, thin), grid.window)
            return
        with self._handle(self._resampling) as dataset:
            _read_into(values, dataset, window)
        if self._resampling == BILINEAR and len(self.bands) > 1:
            # GDAL interpolates across a hole that only some of the bands have.
            with self._handle(NEAREST) as dataset:
                nearest = np.empty_like(values)
                _read_into(nearest, dataset, window)
            values[np.isnan(nearest)] = np.nan

    @contextmanager
    def _handle(self, resampling: str) -> Iterator[gdal.Dataset]:
        idle = self._idle.setdefault(resampling, [])
        try:
            dataset = idle.pop()
        except IndexError:
            source = self.source
            dataset = (
                self._open_warp(self.grid, resampling, 1)
                if resampling
                else open_raster(source.uri, source.name)
            )
        yield dataset
        idle.append(dataset)

    def _open_warp(self, grid: Grid, resampling: str, thin: int) -> gdal.Dataset:
        source = self.source
        vrt = warped_vrt(source, self.bands, grid, resampling, fineness(grid, source.grid), thin)
        return open_raster(vrt, source.name)


def covered_part(grid: Grid, source: Grid, offset: tuple[int, int] | None) -> Window | None:
    """Return the part of a grid to read: all of it for a warp, and else what the source covers."""
    return (
        grid.window.intersection(source.window.shifted(-offset[0], -offset[1]))
        if offset
        else grid.window
    )


def read_covered(
    read: Callable[[Window, np.ndarray, np.ndarray], None],
    covered: Window | None,
    window: Window,
    values: np.ndarray,
    valid: np.ndarray,
) -> None:
    """Call `read` for the part of a window that is covered. Other cells are 0 and not valid."""
    if covered and window.intersection(covered) == window:
        read(window, values, valid)
        return
    piece = covered and piece_inside(window, values.shape[1:], covered)
    known = np.zeros_like(valid)
    values[...] = 0
    if piece:
        rows, columns = piece.places
        known[..., rows, columns] = True
        read(piece.window, values[:, rows, columns], known[..., rows, columns])
    valid &= known


def unpack(band: FileBand, nodata: Sequence[Range], plane: np.ndarray, valid: np.ndarray) -> None:
    """Clear `valid` at the nodata among stored values, and turn them into the band's own."""
    _clear_nodata(plane, nodata, valid)
    if band.is_packed:
        plane *= band.scale
        plane += band.offset
    if band.recoding:
        _recode(plane, band.recoding)


def keeping_flat_ground(band: FileBand) -> FileBand:
    """Return an aspect band whose mark for flat ground is data, since flat ground has a class."""
    marks = [(mark, mark) for mark in FLAT_GROUND]
    return replace(band, nodata=tuple(entry for entry in band.nodata if entry not in marks))


def _read_into(array: np.ndarray, source: Any, window: Window, **options: Any) -> None:
    if source.ReadAsArray(*window, buf_obj=array, **options) is None:
        raise RuntimeError("GDAL gave no values")


def by_band(valid: np.ndarray) -> Iterable[np.ndarray]:
    return valid if valid.ndim == 3 else repeat(valid)


def _recode(plane: np.ndarray, recoding: Sequence[tuple[int, int]]) -> None:
    stored, wanted = np.array(sorted(recoding)).T
    places = np.searchsorted(stored, plane).clip(max=len(stored) - 1)
    np.copyto(plane, wanted[places], where=stored[places] == plane)


def _clear_fill(values: np.ndarray, fill: float, valid: np.ndarray) -> None:
    """Clear `valid` where every band holds `fill`."""
    has_data = values[0] != fill
    for plane in values[1:]:
        if has_data.all():
            return
        has_data |= plane != fill
    valid &= has_data


def _clear_nodata(
    plane: np.ndarray, nodata: Sequence[tuple[float, float]], valid: np.ndarray
) -> None:
    real = plane.dtype.kind == "f"
    if not real and not nodata:
        return
    # Most windows hold no nodata, which the extremes tell faster than a mask. NaN fails all tests.
    least, most = float(plane.min()), float(plane.max())
    if real and not -LARGEST_VALUE < least <= most < LARGEST_VALUE:
        valid &= np.abs(plane) < plane.dtype.type(LARGEST_VALUE) * plane.dtype.type(0.999)
    for low, high in nodata:
        if not (high < least or low > most):
            if low == high:
                valid &= plane != (low if real or not low.is_integer() else int(low))
            else:
                valid &= (plane < low) | (plane > high)
