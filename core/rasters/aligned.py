"""Any rasters on one grid, read by window with one validity mask."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Union

import numpy as np

from ..base import limits
from ..base.errors import InputError
from ..base.progress import Progress
from ..base.wording import listed
from .access import SMALL_BLOCK_CACHE
from .alignment import common_grid, default_base
from .bands import Band, Kind, is_narrowing, select_bands
from .empty_bands import useless_bands
from .grid import Window
from .masks import Mask
from .mosaic import open_reader
from .notes import mask_warnings, overlap_warnings, scene_warnings, source_notes
from .quality import NO_MASK
from .reader import keeping_flat_ground
from .satellite.files import is_product, products_at
from .source import Raster, Source, all_bands, distinct_sources
from .tiles import align_longitudes, merge_tiles
from .undeclared import kind_of, with_alpha, with_fills, with_quality
from .windows import WINDOW_BYTES, Cells

RasterLike = Union[Raster, str, "os.PathLike[str]"]
Bounds = tuple[float, float, float, float]

_WINDOW_CELLS = 2**19
_FEW_THREADS = 4
_QUICK_CELLS = 2**20  # to decode, in any format


class AlignedRasters:
    """Rasters on one grid. Cells are read only when a window is asked for, from any thread."""

    def __init__(
        self,
        sources: Sequence[Source],
        chosen: Mapping[int, Kind],
        *,
        base: Source | None = None,
        mask: Source | None = None,
        bounds: Bounds | None = None,
    ) -> None:
        """Align the bands. `chosen` maps positions among all the sources' bands to kinds.

        The grid is that of `base`, or else of `default_base`. The cells that `mask` covers are left
        out, and so are the clouds of each quality band that is not chosen. `bounds` (west, south,
        east, north) crops the grid.
        """
        sources = with_quality(sources)
        located = all_bands(sources)
        self.offered = tuple(band for source in sources for band in source.offered)
        self.given, self.chosen, self.mask, self.bounds = sources, tuple(chosen), mask, bounds
        self.bands: tuple[Band, ...] = tuple(
            replace(
                self.offered[position],
                kind=kind,
                categories=located[position][1].categories if kind is Kind.CATEGORICAL else (),
            )
            for position, kind in chosen.items()
        )
        limits.INPUTS.check(len(self.bands), "The stack")
        self.sources = [located[position][0] for position in chosen]
        self._distinct_sources = distinct_sources(self.sources)
        # The largest width and height that the files decode at once.
        self.block: tuple[int, int] = tuple(np.max([it.block for it in self.sources], 0).tolist())
        self.base = base or default_base(self.sources)
        self.left_out: dict[int, str] = {}  # the reason, by position in `offered`
        self.grid_band = next(
            (i for i, (s, _) in enumerate(located) if s.grid == self.base.grid), None
        )
        # Readers work on the whole common grid, so that a margin beyond `bounds` can be read.
        whole = self.whole = common_grid(self.base, self.sources)
        self.crop = whole.window_for_extent(bounds)
        self.grid = whole.cropped(self.crop)

        self._readers = []
        only_angles = all(kind is Kind.ANGLE for kind in chosen.values())
        for (source, kind), members in groupby(chosen, lambda i: (located[i][0], chosen[i])):
            bands = [located[position][1] for position in members]
            if kind is Kind.ANGLE and not only_angles:
                bands = [keeping_flat_ground(band) for band in bands]
            self._readers.append(open_reader(source, bands, kind, whole))
        self.masks = [Mask(mask, whole)] if mask else []
        self.masks += [
            Mask(source, whole, [band])
            for position, (source, band) in enumerate(located)
            if band.quality and position not in chosen and not keeps_clouds(source.raster)
        ]
        types = {reader.dtype for reader in self._readers}
        self.dtype = np.result_type(*types, np.uint8)

    @classmethod
    def open(
        cls,
        rasters: Sequence[RasterLike] | RasterLike,
        *,
        bands: str = "",
        grid: RasterLike | None = None,
        mask: RasterLike | None = None,
        bounds: Bounds | None = None,
    ) -> AlignedRasters:
        """Open rasters, without quality bands and the bands that are empty.

        `bands` is a selection such as `1-4, 7:categorical`. Unless it picks them, optional bands
        and those marked as bad are left out too.
        """
        sources = inspect_all(rasters)
        located = all_bands(sources)
        stated = select_bands(bands, [band for source in sources for band in source.offered])
        stated = {at: kind or located[at][0].raster.kind for at, kind in stated.items()}
        stated = {
            at: kind
            for at, kind in stated.items()
            if kind or not located[at][1].quality
            if is_narrowing(bands) or not located[at][1].is_optional
        } or stated
        chosen = {at: kind or kind_of(*located[at]) for at, kind in stated.items()}
        left_out = useless_bands(sources, chosen, keep_marked=is_narrowing(bands))
        aligned = cls(
            sources,
            {position: kind for position, kind in chosen.items() if position not in left_out},
            base=inspect_optional(grid),
            mask=inspect_optional(mask),
            bounds=bounds,
        )
        aligned.left_out = left_out
        return aligned

    def reopened(self, base: Source, bounds: Bounds | None) -> AlignedRasters:
        """Return the same bands on the grid of `base`, and within other bounds."""
        kinds = {position: band.kind for position, band in zip(self.chosen, self.bands)}
        other = AlignedRasters(self.given, kinds, base=base, mask=self.mask, bounds=bounds)
        other.grid_band, other.left_out = self.grid_band, self.left_out
        return other

    def subset(self, columns: Sequence[int]) -> AlignedRasters:
        """Return only these of its bands, with the same cells."""
        chosen = {self.chosen[column]: self.bands[column].kind for column in columns}
        return AlignedRasters(
            self.given, chosen, base=self.base, mask=self.mask, bounds=self.bounds
        )

    @property
    def files(self) -> list[str]:
        """Return every file that is read, also those behind a VRT."""
        sources = filter(None, [*self.given, self.base, self.mask])
        return [file for source in sources for file in source.files]

    @property
    def cheap_thinning(self) -> int:
        """Return how many times coarser to read a sample, so as not to decode slow blocks whole."""
        steps = [(it.cheap_thinning, band.kind) for it, band in zip(self.sources, self.bands)]
        # The coarser levels of a file blend its cells, which only measurements allow.
        may_blend = all(step == 1 or kind is Kind.CONTINUOUS for step, kind in steps)
        is_large = math.prod(self.grid.window.shape) > _QUICK_CELLS
        return max(step for step, _ in steps) if may_blend and is_large else 1

    @property
    def has_quality_band(self) -> bool:
        """Return whether the rasters bring a quality band to which `mask_values` apply."""
        return any(
            is_product(source.raster.uri) or any(band.quality for band in source.bands)
            for source in self.given
        )

    @property
    def warnings(self) -> list[str]:
        """Return what users must know about how the rasters are read."""
        found = []
        for reason in dict.fromkeys(self.left_out.values()):
            names = [self.offered[at].name for at, own in self.left_out.items() if own == reason]
            found.append(f"These bands are left out, because {reason}: {listed(names)}.")
        found += overlap_warnings(self._distinct_sources, self.base, self.whole)
        found += scene_warnings(self._distinct_sources)
        found += [warning for mask in self.masks for warning in mask_warnings(mask, self.grid)]
        return found

    def announce(self, progress: Progress) -> None:
        """Log the warnings, the grid, and what was decided about the rasters."""
        for warning in self.warnings:
            progress.warn(warning)
        progress.log(f"The grid is that of “{self.base.name}”: {self.grid.describe()}.")
        warped = dict.fromkeys(r.source.name for r in self._readers if r.is_resampled)
        if warped:
            progress.log(f"Resampled onto it: {listed(warped)}.")
        for note in source_notes(self._distinct_sources, self.bands):
            progress.log(note)
        if unused := [
            band.label or source.name
            for at, (source, band) in enumerate(all_bands(self.given))
            if band.is_optional and at not in self.chosen
        ]:
            names = listed(dict.fromkeys(unused))
            progress.log(f"Used only if Bands (BANDS) picks them: {names}.")
        for mask in self.masks:
            rule = mask.rule.description
            progress.log(f"The mask “{mask.name}” leaves out the cells where {rule}.")

    def read(self, window: Window | None = None, shape: tuple[int, int] | None = None) -> Cells:
        """Read a window, at full resolution or thinned to `shape` (rows, columns).

        The window may overhang the grid. Cells beyond the rasters are not valid. Cells that lie
        only beyond `bounds` are read as any others, so a neighbourhood does not depend on them.
        """
        window = window or self.grid.window
        shape = shape or window.shape
        cells = self._read_layers(window, np.ones(shape, dtype=bool))
        if self.masks:
            cells.valid[self.masked(window, shape)] = False
        return cells

    def read_apart(self, window: Window, shape: tuple[int, int] | None = None) -> Cells:
        """Read the layers' bands without the mask, with a plane of `valid` for each band."""
        valid = np.ones((len(self.chosen), *(shape or window.shape)), dtype=bool)
        return self._read_layers(window, valid)

    def masked(self, window: Window, shape: tuple[int, int] | None = None) -> np.ndarray:
        """Return the cells that the masks leave out."""
        masked = np.zeros(shape or window.shape, dtype=bool)
        for mask in self.masks:
            masked |= self._read_mask(mask, window, shape)
        return masked

    def _read_mask(self, mask: Mask, window: Window, shape: tuple[int, int] | None) -> np.ndarray:
        with SMALL_BLOCK_CACHE:
            return mask.read(window.shifted(*self.crop[:2]), shape or window.shape)

    def missing(
        self, window: Window, shape: tuple[int, int] | None = None
    ) -> dict[str, np.ndarray]:
        """Return the cells that each band and each mask leave out, by name, where there are any."""
        named = [
            (b.name, ~valid) for b, valid in zip(self.bands, self.read_apart(window, shape).valid)
        ]
        named += [(mask.name, self._read_mask(mask, window, shape)) for mask in self.masks]
        found: dict[str, np.ndarray] = {}
        for name, cells in named:
            if cells.any():
                found[name] = cells | found.get(name, False)
        return found

    def _read_layers(self, window: Window, valid: np.ndarray) -> Cells:
        values = np.empty((len(self.chosen), *valid.shape[-2:]), dtype=self.dtype)
        start, uncropped = 0, window.shifted(*self.crop[:2])
        with SMALL_BLOCK_CACHE:
            for reader in self._readers:
                own = slice(start, start + len(reader.bands))
                reader.read(uncropped, values[own], valid[own] if valid.ndim == 3 else valid)
                start = own.stop
        return Cells(values, valid)

    def window_size(self, extra_bytes: int = 0, threads: int = 1) -> tuple[int, int]:
        """Return the (width, height) to stream by, with `extra_bytes` of results for each cell.

        Windows follow the files' blocks, so that none is decoded twice. Both sides are multiples
        of 16, like a GeoTIFF's tiles. Many threads get smaller windows, so that more fit in memory.
        """
        affordable = WINDOW_BYTES // self._cell_bytes(extra_bytes)
        blocks = [r.source.block for r in self._readers if not r.is_resampled] or [(256, 256)]
        width = _multiple(max(block[0] for block in blocks), 16)
        height = _multiple(max(block[1] for block in blocks), 16)
        wanted = min(_WINDOW_CELLS, affordable) * _FEW_THREADS // max(threads, _FEW_THREADS)
        if affordable < width * height <= 1.5 * affordable:
            affordable = width * height  # GDAL would hold the whole block anyway
        width = min(width * max(1, wanted // (width * height)), _multiple(self.grid.width, 16))
        height *= max(1, wanted // (width * height))
        height = min(
            height, _multiple(self.grid.height, 16), max(16, affordable // width // 16 * 16)
        )
        return min(width, max(16, affordable // height // 16 * 16)), height

    def windows(self, extra_bytes: int = 0) -> list[Window]:
        return list(self.grid.window.tiles(*self.window_size(extra_bytes)))

    def in_reading_order(self, windows: Iterable[Window]) -> list[Window]:
        return sorted(windows, key=lambda window: (window.row, window.column))

    def thread_bytes(self, window: Window, extra_bytes: int = 0) -> int:
        """Return the memory of one thread: its window, a finished one, and GDAL's block."""
        blocks = sum(source.block_bytes for source in self._distinct_sources)
        return 2 * max(math.prod(window.shape) * self._cell_bytes(extra_bytes), blocks) + blocks

    def _cell_bytes(self, extra_bytes: int) -> int:
        return len(self.bands) * self.dtype.itemsize + extra_bytes + 1

    def close(self) -> None:
        """Close the files. A later read opens them again."""
        for reader in (*self._readers, *self.masks):
            reader.close()


def raster_list(rasters: Sequence[RasterLike] | RasterLike) -> list[Raster]:
    """Return one raster or path, or several, as a list. A folder may hold several products."""
    rasters = [rasters] if isinstance(rasters, (Raster, str, os.PathLike)) else rasters
    found = []
    for raster in map(Raster.of, rasters):
        products = products_at(raster.uri)
        found += [replace(raster, uri=it, name="") for it in products] if products[1:] else [raster]
    return found


def keeps_clouds(raster: Raster) -> bool:
    return raster.mask_values.strip().casefold() == NO_MASK


def inspect_all(rasters: Sequence[RasterLike] | RasterLike) -> list[Source]:
    """Inspect rasters as inputs: find their fills, and merge the tiles of a mosaic into one."""
    sources = [with_alpha(Source.inspect(raster)) for raster in raster_list(rasters)]
    if not sources:
        raise InputError("Choose at least one raster.")
    with SMALL_BLOCK_CACHE:
        return align_longitudes(with_fills(merge_tiles(with_quality(sources))))


def inspect_optional(raster: RasterLike | None) -> Source | None:
    return None if raster is None else Source.inspect(Raster.of(raster))


def _multiple(length: int, step: int) -> int:
    return math.ceil(length / step) * step
