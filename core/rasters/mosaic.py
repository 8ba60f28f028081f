"""Reading the tiles of a mosaic as one raster."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import Union

import numpy as np

from .alignment import cell_offset, coverage
from .bands import Kind
from .grid import Grid, Window, covering_grid
from .reader import Reader
from .scene_reader import SceneReader
from .source import FileBand, Fills, Source
from .virtual_warp import joined_vrt

_OPEN_TILES = 4  # a mosaic may have more tiles than the system lets a program keep open

TileReader = Union[Reader, SceneReader]
AnyReader = Union[TileReader, "MosaicReader"]


def open_reader(source: Source, bands: Sequence[FileBand], kind: Kind, grid: Grid) -> AnyReader:
    return (MosaicReader if source.tiles else _tile_reader)(source, bands, kind, grid)


def read_each_band(
    reader: AnyReader, window: Window, shape: Sequence[int]
) -> tuple[np.ndarray, np.ndarray]:
    """Return the values and their validity, both (bands, *shape), in new arrays."""
    values = np.empty((len(reader.bands), *shape), reader.dtype)
    valid = np.ones(values.shape, dtype=bool)
    reader.read(window, values, valid)
    return values, valid


def _tile_reader(source: Source, bands: Sequence[FileBand], kind: Kind, grid: Grid) -> TileReader:
    if source.scene:
        return SceneReader(source, source.scene, bands, grid)
    return Reader(source, bands, kind, grid)


class MosaicReader:
    """A `Reader` of a mosaic. Where tiles overlap, the first that has data gives the cell."""

    def __init__(self, source: Source, bands: Sequence[FileBand], kind: Kind, grid: Grid) -> None:
        self.source, self.bands, self.grid = source, tuple(bands), grid
        self._tiles: list[tuple[Window, TileReader]] = []
        extents = np.array([tile.grid.bounds for tile in source.tiles])
        for tile in source.tiles:
            if place := coverage(grid, tile.grid):
                own = [_in_tile(band, source, tile) for band in bands]
                reader = _tile_reader(tile, own, kind, grid.cropped(place))
                # Scenes overlap their neighbours, and so leave no seam.
                if isinstance(reader, Reader) and reader.is_resampled and kind is Kind.CONTINUOUS:
                    reader = _across_seams(reader, source, bands, extents)
                self._tiles.append((place, reader))
        readers = [reader for _, reader in self._tiles]
        self.is_resampled = any(reader.is_resampled for reader in readers)
        self.dtype = np.result_type(np.uint8, *{reader.dtype for reader in readers})
        self._recent: list[TileReader] = []
        self._lock = threading.Lock()

    def read(self, window: Window, values: np.ndarray, valid: np.ndarray) -> None:
        needed = [(place, reader) for place, reader in self._tiles if place.intersection(window)]
        found = np.zeros(valid.shape, dtype=bool)
        for count, (place, reader) in enumerate(needed):
            part = np.empty_like(values) if count else values
            known = np.ones(valid.shape, dtype=bool)
            reader.read(window.shifted(-place.column, -place.row), part, known)
            if count:
                np.copyto(values, part, where=known & ~found)
            found |= known
            self._note_use(reader)
        if not needed:
            values[...] = 0
        valid &= found

    def close(self) -> None:
        for _, reader in self._tiles:
            reader.close()

    def _note_use(self, reader: TileReader) -> None:
        with self._lock:
            self._recent = [reader, *(other for other in self._recent if other is not reader)]
            while len(self._recent) > _OPEN_TILES:
                self._recent.pop().close()


def _across_seams(
    reader: Reader, mosaic: Source, bands: Sequence[FileBand], extents: np.ndarray
) -> Reader:
    """Return a tile's reader that also draws on the tiles which continue its cells.

    `extents` has a row of (west, south, east, north) for each tile of the mosaic.
    """
    own = reader.source
    west, south, east, north = own.grid.cropped(own.grid.window.padded(1)).bounds
    meets = (extents[:, :2] < (east, north)) & (extents[:, 2:] > (west, south))
    touching = (mosaic.tiles[index] for index in np.flatnonzero(meets.all(axis=1)))
    near = [tile for tile in touching if cell_offset(tile.grid, own.grid)]
    if len(near) < 2:
        return reader
    grid = covering_grid([own.grid, *(tile.grid for tile in near)])
    tiles = [
        (tile, [_in_tile(band, mosaic, tile) for band in bands], place)
        for tile in near
        if (place := coverage(grid, tile.grid))
    ]
    plain = tuple(
        FileBand(number, "", np.dtype(np.float64), (), True, 1.0, 0.0, "")
        for number in range(1, len(bands) + 1)
    )
    source = replace(own, uri=joined_vrt(tiles, grid), grid=grid, bands=plain).with_fills(Fills())
    return Reader(source, plain, Kind.CONTINUOUS, reader.grid)


def _in_tile(band: FileBand, mosaic: Source, tile: Source) -> FileBand:
    """Return the tile's own band, without the nodata that the caller took from the mosaic's."""
    position = [entry.number for entry in mosaic.bands].index(band.number)
    dropped, own = set(mosaic.bands[position].nodata) - set(band.nodata), tile.bands[position]
    return replace(own, nodata=tuple(entry for entry in own.nodata if entry not in dropped))
