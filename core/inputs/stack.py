"""The stack: aligned rasters, followed by the bands that a recipe derives from them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from ..base import limits
from ..base.progress import Progress
from ..rasters.aligned import AlignedRasters, Bounds, RasterLike, raster_list
from ..rasters.bands import Kind, is_narrowing
from ..rasters.grid import Window
from ..rasters.source import Raster
from ..rasters.thinning import nearest_cells, pieces_by_block
from ..rasters.windows import Cells, Places
from .derivation import Block, lines_within
from .indices import IndexBuilder
from .recipe import NO_RECIPE, Recipe, elevation_band, plan_recipe
from .tile_cache import TileCache

_TILE_CELLS = 2**16  # so that the planes of a computation stay in the processor's cache
_TILE_BYTES = 8 * 2**20


class Stack:
    """A model's inputs on one grid. Cells are read only when a window is asked for, on any thread.

    The recipe may be empty.
    """

    def __init__(
        self,
        rasters: AlignedRasters,
        recipe: Recipe = NO_RECIPE,
        warnings: Sequence[str] = (),
        matched_to: object = None,
        cautions: Sequence[str] = (),
    ) -> None:
        """`matched_to` holds the model's inputs that `open_inputs` has paired the bands with.

        `cautions` are its warnings that the model may not suit the rasters, which maps store.
        """
        self.cautions = cautions
        self.rasters, self.recipe, self.matched_to = rasters, recipe, matched_to
        self.grid, self.block, self._recipe_warnings = rasters.grid, rasters.block, warnings
        self.bands = (*rasters.bands, *recipe.bands)
        self.dtype = np.result_type(rasters.dtype, *{it.dtype for it in recipe.derivations})
        limits.INPUTS.check(len(self.bands), "The stack")
        # Windows with derived bands are small, and would each decode the same blocks again.
        self._reader = TileCache(rasters, recipe.margin) if recipe.derivations else rasters
        self._derived_bytes = (
            len(self.bands) * self.dtype.itemsize - len(rasters.bands) * rasters.dtype.itemsize
        )

    @classmethod
    def open(
        cls,
        rasters: Sequence[RasterLike] | RasterLike,
        *,
        bands: str = "",
        grid: RasterLike | None = None,
        mask: RasterLike | None = None,
        bounds: Bounds | None = None,
        **derived: Any,
    ) -> Stack:
        """Open rasters on one grid, and add the derived bands that are asked for.

        The keywords are the trainers' parameters in lower case. `derived` takes the
        `DerivedInputs`, and `terrain`. That elevation raster becomes the last of the rasters,
        unless it is one of them.
        """
        terrain = derived.get("terrain")
        given = with_elevation(rasters, terrain)
        align = partial(AlignedRasters.open, given, grid=grid, mask=mask, bounds=bounds)
        aligned = align(bands=bands)
        if terrain is not None:
            elevation = elevation_band(aligned, Raster.of(terrain))
            if elevation not in aligned.chosen and is_narrowing(bands):
                aligned = align(bands=f"{bands}, {elevation + 1}")
        return cls(aligned).with_derived(**derived)

    def with_derived(self, **derived: Any) -> Stack:
        """Return the stack with more derived bands. The keywords are those of `open`."""
        recipe = plan_recipe(self.rasters, self.recipe, **derived)
        return Stack(self.rasters, recipe, (), self.matched_to, self.cautions)

    def with_recipe(self, recipe: Recipe) -> Stack:
        """Return the rasters with a model's derived bands, on cells of the size that they need."""
        rasters, size, warnings = self.rasters, recipe.cell_size, []
        if recipe == self.recipe:
            return self
        if size and (grid := size.working_grid(rasters.whole)) is not rasters.whole:
            rasters = rasters.reopened(replace(rasters.base, grid=grid), rasters.bounds)
            warnings = [
                f"The model looks at the neighbours of cells of {size}, so the rasters are "
                "resampled to that size, and the results have it too."
            ]
        return Stack(rasters, recipe, warnings, self.matched_to, self.cautions)

    def within(self, bounds: Bounds | None) -> Stack:
        """Return the same bands over another extent."""
        rasters = self.rasters.reopened(self.rasters.base, bounds)
        return Stack(rasters, self.recipe, (), self.matched_to, self.cautions)

    @property
    def files(self) -> list[str]:
        return self.rasters.files

    @property
    def warnings(self) -> list[str]:
        return [*self.rasters.warnings, *self._recipe_warnings]

    def announce(self, progress: Progress) -> None:
        """Log the warnings, the grid, and what was decided and derived."""
        self.rasters.announce(progress)
        for warning in self._recipe_warnings:
            progress.warn(warning)
        for sentence in self.recipe.describe(self.rasters.bands):
            progress.log(f"Derived: {sentence}")

    def read(self, window: Window | None = None, shape: tuple[int, int] | None = None) -> Cells:
        """Read as `AlignedRasters.read` does. Thinned cells keep their full-resolution values.

        Where the recipe has a margin, a thinned read therefore cannot use overviews. It decodes
        every block that holds a picked cell; `estimate` does not.
        """
        window, margin = window or self.grid.window, self.recipe.margin
        if shape is None or shape == window.shape:
            return self._placed(self.derive(self.read_block(window.padded(margin))), window)
        if not margin:
            return self.estimate(window, shape)
        return self._placed(self._read_picked(window, shape), window)

    def glance(self, side: int) -> Cells:
        """Return an `estimate` of the whole scene, at most so many cells across."""
        return self.estimate(self.grid.window, self.grid.window.shape_within(side))

    def estimate(self, window: Window, shape: tuple[int, int]) -> Cells:
        """Read a thinned window quickly, with rough values in the bands that have a margin."""
        if not self.recipe.derivations:
            return self._placed(self.rasters.read(window, shape), window)
        across, down = window.width / shape[1], window.height / shape[0]
        if self.recipe.margin and max(across, down) <= 1:
            return self.read(window, shape)
        recipe = Recipe(tuple(it.thinned(across, down) for it in self.recipe.derivations))
        margin, crop = recipe.margin, self.rasters.crop
        cells, rim = self.rasters.read(window, shape), [(margin, margin)] * 2
        rows, columns = np.ogrid[-margin : shape[0] + margin, -margin : shape[1] + margin]
        block = Block(
            np.pad(cells.values, [(0, 0), *rim]),
            np.pad(cells.valid, rim),
            crop.column + window.column + (columns + 0.5) * across - 0.5,
            crop.row + window.row + (rows + 0.5) * down - 0.5,
            self.rasters.whole,
        )
        return self._placed(self.derive(block, recipe), window)

    def read_block(self, window: Window) -> Block:
        """Read the rasters' bands, with the places of their cells."""
        cells, (column, row) = self._reader.read(window), self.rasters.crop[:2]
        rows, columns = np.ogrid[: window.height, : window.width]
        places = columns + window.column + column, rows + window.row + row
        return Block(cells.values, cells.valid, *places, self.rasters.whole)

    def derive(self, block: Block, recipe: Recipe | None = None) -> Cells:
        """Return every band for the cells of a block that lie inside the margin."""
        recipe = recipe or self.recipe
        derivations, margin = recipe.derivations, recipe.margin
        if not derivations:
            return Cells(block.values, block.valid)
        inner, first = block.trimmed(margin), len(block.values)
        values = np.empty((len(self.bands), *inner.valid.shape), self.dtype)
        values[:first] = inner.values
        ends = np.cumsum([first, *(len(derivation.bands) for derivation in derivations)])
        for rows, columns in _tiles(inner.valid.shape, margin, first):
            if not inner.valid[rows, columns].any():
                values[first:, rows, columns] = 0
                continue
            tile = block.part(*(slice(it.start, it.stop + 2 * margin) for it in (rows, columns)))
            with np.errstate(all="ignore"):  # cells that are not valid may hold anything
                for derivation, start, stop in zip(derivations, ends, ends[1:]):
                    own = tile.trimmed(margin - derivation.margin)
                    derivation.compute(own, values[start:stop, rows, columns])
        return Cells(values, np.ascontiguousarray(inner.valid))

    def window_size(self, extra_bytes: int = 0, threads: int = 1) -> tuple[int, int]:
        """Return the (width, height) to stream by, with `extra_bytes` of results for each cell."""
        return self._reader.window_size(extra_bytes + self._derived_bytes, threads)

    def windows(self, extra_bytes: int = 0) -> list[Window]:
        return self.in_reading_order(self.grid.window.tiles(*self.window_size(extra_bytes)))

    def in_reading_order(self, windows: Iterable[Window]) -> list[Window]:
        """Return windows in the order that is read fastest."""
        return self._reader.in_reading_order(windows)

    def thread_bytes(self, window: Window, extra_bytes: int = 0) -> int:
        """Return the memory that one thread needs for such windows."""
        return self.rasters.thread_bytes(window, extra_bytes + self._derived_bytes)

    def close(self) -> None:
        """Close the files. A later read opens them again."""
        self._reader.close()

    def _placed(self, cells: Cells, window: Window) -> Cells:
        """Return a window's cells, which may be thinned, with their places on the whole grid."""
        left, top = window.shifted(*self.rasters.crop[:2])[:2]
        rows, columns = map(nearest_cells, window.shape, cells.valid.shape)
        places = Places(self.rasters.whole, left + 0.5 + columns[None], top + 0.5 + rows[:, None])
        return replace(cells, places=places)

    def _read_picked(self, window: Window, shape: tuple[int, int]) -> Cells:
        """Compute only on the rows and columns that lie within the margin of a picked cell."""
        cells = Cells(np.empty((len(self.bands), *shape), self.dtype), np.empty(shape, bool))
        margin = self.recipe.margin
        pieces = {piece.box: piece for piece in pieces_by_block(window, shape, self.window_size())}
        for box in self.in_reading_order(pieces):
            piece = pieces[box]
            padded = box.padded(margin)
            kept_rows, own_rows = lines_within(piece.rows - padded.row, margin)
            kept_columns, own_columns = lines_within(piece.columns - padded.column, margin)
            block = self.read_block(padded).taken(*np.ix_(kept_rows, kept_columns))
            derived, picks = self.derive(block), np.ix_(own_rows - margin, own_columns - margin)
            cells.values[(slice(None), *piece.places)] = derived.values[:, picks[0], picks[1]]
            cells.valid[piece.places] = derived.valid[picks]
        return cells


def available_indices(stack: Stack, band_roles: str = "", may_ask: bool = False) -> list[str]:
    """Return the names of the known indices that the stack's bands allow.

    With `may_ask`, it includes those for which the user must first choose the bands' offset.
    """
    return IndexBuilder(stack.rasters, band_roles).available(may_ask)


def with_elevation(
    rasters: Sequence[RasterLike] | RasterLike, terrain: RasterLike | None
) -> list[Raster]:
    """Return the rasters, followed by the elevation raster unless it is one of them."""
    given = raster_list(rasters)
    if terrain is None:
        return given
    heights = Raster.of(terrain)
    given += [] if any(map(heights.is_same_data, given)) else [heights]
    return [
        replace(it, kind=it.kind or Kind.CONTINUOUS) if heights.is_same_data(it) else it
        for it in given
    ]


def _tiles(shape: tuple[int, ...], margin: int, bands: int) -> Iterator[tuple[slice, slice]]:
    """Cut an array into even tiles that fit the cache, yet are large beside their margins."""
    wanted = max(_TILE_CELLS, (12 * margin) ** 2)
    cells = max(min(wanted, _TILE_BYTES // (4 * bands)), (6 * margin) ** 2)
    width = min(shape[1], max(2 * math.isqrt(cells), cells // shape[0]))
    spans = []
    for length, most in zip(shape, (max(cells // (width + 2 * margin), 1), width)):
        step = math.ceil(length / max(round(length / most), 1))
        spans.append([slice(start, start + step) for start in range(0, length, step)])
    return product(spans[0], spans[1])
