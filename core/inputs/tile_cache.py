"""Reading overlapping windows of a stack without decoding the files' blocks many times."""

from __future__ import annotations

import math
import threading
from collections import OrderedDict, defaultdict
from collections.abc import Iterable, Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from ..rasters.aligned import AlignedRasters
from ..rasters.grid import Window
from ..rasters.windows import Cells

_TILE_BYTES = 40 * 2**20
_FEWEST_TILES = 2
_RIM_BYTES = 24 * 2**20
_WIDEST_RIM = 96
_FEWEST_CELLS = 2**14  # a smaller read is a probe or a few samples, and goes straight to the files


class _Kept(NamedTuple):
    window: Window
    cells: Cells

    @property
    def bytes(self) -> int:
        return self.cells.values.nbytes + self.cells.valid.nbytes

    def cut(self, part: Window) -> Cells:
        rows, columns = part.shifted(-self.window.column, -self.window.row).slices
        return Cells(self.cells.values[:, rows, columns], self.cells.valid[rows, columns])


class TileCache:
    """Keeps the last few tiles that were read, and the rims of many more, for all threads.

    Windows with derived bands are small and have margins, so they would each decode several blocks,
    which for JPEG 2000 takes twenty times as long as reading the file once. With this cache a tile
    is decoded twice: for the margin of the tiles above it, and for its own windows.
    """

    def __init__(self, rasters: AlignedRasters, margin: int) -> None:
        self._rasters, self._rim, self.size = rasters, margin, rasters.window_size()
        self._extent = rasters.grid.window.padded(_WIDEST_RIM)
        self._tiles: OrderedDict[Window, list[_Kept]] = OrderedDict()  # the first is dropped first
        self._rims: OrderedDict[Window, list[_Kept]] = OrderedDict()
        self._lock = threading.Lock()
        self._loading: dict[Window, threading.Lock] = defaultdict(threading.Lock)

    def read(self, window: Window) -> Cells:
        """Return what the rasters' own `read` would."""
        cells, tile_cells = window.width * window.height, self.size[0] * self.size[1]
        suits = _FEWEST_CELLS <= cells <= 2 * tile_cells
        if not suits or self._extent.intersection(window) != window:
            return self._rasters.read(window)
        # Smoothing widens the margin, as the first windows show by how far they overhang the grid.
        self._rim = max(self._rim, -window.row)
        values = np.empty((len(self._rasters.bands), *window.shape), self._rasters.dtype)
        result = _Kept(window, Cells(values, np.empty(window.shape, bool)))
        parts = list(self._parts(window))
        # The tiles that no other thread is decoding come first.
        for tile, part in sorted(parts, key=lambda pair: self._loading[pair[0]].locked()):
            source, target = self._holding(tile, part).cut(part), result.cut(part)
            target.values[...], target.valid[...] = source.values, source.valid
        return result.cells

    def window_size(self, extra_bytes: int = 0, threads: int = 1) -> tuple[int, int]:
        """Return a part of a tile, as near to a square as halving makes it."""
        affordable = math.prod(self._rasters.window_size(extra_bytes, threads))
        sides = list(self.size)
        while math.prod(sides) > affordable and max(sides) > 16:
            longer = int(sides[1] > sides[0])
            sides[longer] = math.ceil(sides[longer] / 32) * 16
        return sides[0], sides[1]

    def in_reading_order(self, windows: Iterable[Window]) -> list[Window]:
        """Return the windows tile by tile. Two tiles take turns, so that two threads can decode."""
        width, height = self.size

        def place(window: Window) -> tuple[int, ...]:
            (across, column), down = divmod(window.column, width), window.row // height
            return down, across // 2, window.row, column, across

        return sorted(windows, key=place)

    def close(self) -> None:
        with self._lock:
            self._tiles.clear()
            self._rims.clear()
        self._rasters.close()

    def _parts(self, window: Window) -> Iterator[tuple[Window, Window]]:
        """Yield each tile that the window touches, and the part that they share."""
        width, height = self.size
        rows = range(window.row // height * height, window.row + window.height, height)
        columns = range(window.column // width * width, window.column + window.width, width)
        for row, column in product(rows, columns):
            tile = Window(column, row, width, height).intersection(self._extent)
            if tile and (part := tile.intersection(window)):
                yield tile, part

    def _holding(self, tile: Window, part: Window) -> _Kept:
        if found := self._find(tile, part):
            return found
        with self._lock:
            loading = self._loading[tile]
        with loading:
            return self._find(tile, part) or self._load(tile, part)

    def _find(self, tile: Window, part: Window) -> _Kept | None:
        with self._lock:
            for store in (self._rims, self._tiles):
                for kept in store.get(tile, ()):
                    if kept.window.intersection(part) == part:
                        store.move_to_end(tile)
                        return kept
        return None

    def _load(self, tile: Window, part: Window) -> _Kept:
        whole, rims = _Kept(tile, self._rasters.read(tile)), []
        for rim in _rims_of(tile, self._rim):
            cells = whole.cut(rim)
            rims.append(_Kept(rim, Cells(cells.values.copy(), cells.valid.copy())))
        with self._lock:
            self._rims[tile], self._tiles[tile] = rims, [whole]
            # Where few tiles fit, one that was read for its rim must not push out those in use.
            is_large = 8 * whole.bytes > _TILE_BYTES
            if is_large and any(rim.window.intersection(part) == part for rim in rims):
                self._tiles.move_to_end(tile, last=False)
            _shrink(self._tiles, _TILE_BYTES, _FEWEST_TILES)
            _shrink(self._rims, _RIM_BYTES, 0)
        return whole


def _rims_of(tile: Window, rim: int) -> list[Window]:
    across, down = min(rim, tile.width), min(rim, tile.height)
    top, left = tile._replace(height=down), tile._replace(width=across)
    rims = [top, top.shifted(0, tile.height - down), left, left.shifted(tile.width - across, 0)]
    return rims if rim else []


def _shrink(store: OrderedDict[Window, list[_Kept]], most_bytes: int, fewest: int) -> None:
    total = sum(kept.bytes for entries in store.values() for kept in entries)
    while total > most_bytes and len(store) > fewest:
        total -= sum(kept.bytes for kept in store.popitem(last=False)[1])
