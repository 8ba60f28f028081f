"""A stack with derived bands after those of its layers."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from ..base import limits
from ..base.progress import Progress
from ..rasters.bands import Kind, is_narrowing
from ..rasters.grid import Window
from ..rasters.source import Raster, Source
from ..rasters.stack import Bounds, Cells, RasterLike, Stack, raster_list
from ..rasters.thinning import pieces_by_block
from .derivation import Block, Derivation
from .indices import IndexBuilder
from .planning import Radii, elevation_band, plan_recipe
from .recipe import Recipe
from .settings import DEFAULT_TERRAIN_RADII
from .survey import whole_extent
from .tile_cache import TileCache

_TILE_CELLS = 2**16  # so that the planes of a computation stay in the processor's cache
_TILE_BYTES = 8 * 2**20


class DerivedStack(Stack):
    """A stack whose reads also compute a recipe's bands. `layers` is the stack without them."""

    def __init__(self, layers: Stack, recipe: Recipe, warnings: Sequence[str] = ()) -> None:
        vars(self).update(vars(layers))  # the grid and the open files are shared
        self.layers, self.recipe, self._recipe_warnings = layers, recipe, warnings
        self.bands = (*layers.bands, *recipe.bands)
        self.dtype = np.result_type(layers.dtype, *{it.dtype for it in recipe.derivations})
        limits.INPUTS.check(len(self.bands), "The stack")
        self._cache = TileCache(layers, recipe.margin)

    @classmethod
    def open(
        cls,
        rasters: Sequence[RasterLike] | RasterLike,
        *,
        indices: str | Sequence[str] = "",
        band_roles: str = "",
        context: Radii = "",
        terrain: RasterLike | None = None,
        terrain_radii: Radii = DEFAULT_TERRAIN_RADII,
        height_unit: float | None = None,
        coordinates: bool = False,
        **options: Any,
    ) -> Stack:
        """Open rasters as `Stack.open` does, and add the derived bands that are asked for.

        The keywords are the trainers' parameters in lower case. The elevation raster `terrain`
        becomes the last of the rasters, unless it is one of them.
        """
        return with_derived(
            _open_layers(rasters, terrain, options),
            indices=indices,
            band_roles=band_roles,
            context=context,
            terrain=terrain,
            terrain_radii=terrain_radii,
            height_unit=height_unit,
            coordinates=coordinates,
        )

    @property
    def warnings(self) -> list[str]:
        return [*self.layers.warnings, *self._recipe_warnings]

    def announce(self, progress: Progress) -> None:
        super().announce(progress)
        for sentence in self.recipe.describe(self.layers.bands):
            progress.log(f"Derived: {sentence}")

    def read(self, window: Window | None = None, shape: tuple[int, int] | None = None) -> Cells:
        """Read as `Stack.read` does. Thinned cells have the values of the full resolution.

        Where the recipe has a margin, a thinned read therefore cannot use overviews. It decodes
        every block that holds a picked cell; `estimate` does not.
        """
        window, margin = window or self.grid.window, self.recipe.margin
        if shape is None or shape == window.shape:
            return self.derive(self.read_block(window.padded(margin)))
        return self._read_picked(window, shape) if margin else self.estimate(window, shape)

    def estimate(self, window: Window, shape: tuple[int, int]) -> Cells:
        """Read a thinned window quickly, with rough values in the bands that have a margin."""
        across, down = window.width / shape[1], window.height / shape[0]
        if self.recipe.margin and max(across, down) <= 1:
            return self.read(window, shape)
        derivations = [it.thinned(across, down) for it in self.recipe.derivations]
        margin = max(derivation.margin for derivation in derivations)
        cells, rim = self.layers.read(window, shape), [(margin, margin)] * 2
        rows, columns = np.ogrid[-margin : shape[0] + margin, -margin : shape[1] + margin]
        block = Block(
            np.pad(cells.values, [(0, 0), *rim]),
            np.pad(cells.valid, rim),
            self._crop.column + window.column + (columns + 0.5) * across - 0.5,
            self._crop.row + window.row + (rows + 0.5) * down - 0.5,
            self._whole,
        )
        return self.derive(block, derivations)

    def read_block(self, window: Window) -> Block:
        """Read the layers' bands, with the places of their cells."""
        cells, (column, row) = self._cache.read(window), self._crop[:2]
        rows, columns = np.ogrid[: window.height, : window.width]
        places = columns + window.column + column, rows + window.row + row
        return Block(cells.values, cells.valid, *places, self._whole)

    def derive(self, block: Block, derivations: Sequence[Derivation] = ()) -> Cells:
        """Return every band for the cells of a block that lie inside the margin."""
        derivations = derivations or self.recipe.derivations
        margin = max(derivation.margin for derivation in derivations)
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
        """Return a part of the layers' own windows, as near to a square as halving makes it."""
        affordable = math.prod(super().window_size(extra_bytes, threads))
        sides = list(self._cache.size)
        while math.prod(sides) > affordable and max(sides) > 16:
            longer = int(sides[1] > sides[0])
            sides[longer] = math.ceil(sides[longer] / 32) * 16
        return sides[0], sides[1]

    def windows(self, extra_bytes: int = 0) -> list[Window]:
        return self.in_reading_order(super().windows(extra_bytes))

    def in_reading_order(self, windows: Sequence[Window]) -> list[Window]:
        return self._cache.in_order(windows)

    def close(self) -> None:
        self._cache.clear()
        super().close()

    def _read_picked(self, window: Window, shape: tuple[int, int]) -> Cells:
        """Compute only on the rows and columns that lie within the margin of a picked cell."""
        cells = Cells(np.empty((len(self.bands), *shape), self.dtype), np.empty(shape, bool))
        margin = self.recipe.margin
        pieces = {piece.box: piece for piece in pieces_by_block(window, shape, self.window_size())}
        for box in self.in_reading_order(list(pieces)):
            piece = pieces[box]
            rows, columns = piece.rows, piece.columns
            kept_rows, own_rows = _within_margin(rows - box.row, margin)
            kept_columns, own_columns = _within_margin(columns - box.column, margin)
            block = self.read_block(box.padded(margin)).taken(*np.ix_(kept_rows, kept_columns))
            derived, picks = self.derive(block), np.ix_(own_rows, own_columns)
            cells.values[(slice(None), *piece.places)] = derived.values[:, picks[0], picks[1]]
            cells.valid[piece.places] = derived.valid[picks]
        return cells


def with_derived(stack: Stack, **options: Any) -> Stack:
    """Return the stack with more derived bands. `options` are those of `DerivedStack.open`."""
    layers = layers_of(stack)
    recipe, warnings = plan_recipe(layers, recipe_of(stack), **options)
    return DerivedStack(layers, recipe, warnings) if recipe.derivations else layers


def with_recipe(layers: Stack, recipe: Recipe) -> Stack:
    """Return the stack with a model's derived bands, on cells of the size that they need."""
    if not recipe.derivations:
        return layers
    whole = whole_extent(layers)[0]
    grid = recipe.cell_size.working_grid(whole) if recipe.cell_size else whole
    if grid is whole:
        return DerivedStack(layers, recipe)
    resampled = _reopened(layers, replace(layers.base, grid=grid), layers.bounds)
    warning = (
        f"The model looks at the neighbours of cells of {recipe.cell_size}, so the rasters are "
        "resampled to that size, and the results have it too."
    )
    return DerivedStack(resampled, recipe, [warning])


def within(stack: Stack, bounds: Bounds | None) -> Stack:
    """Return the same bands over another extent."""
    layers = layers_of(stack)
    return with_recipe(_reopened(layers, layers.base, bounds), recipe_of(stack))


def available_indices(stack: Stack, band_roles: str = "") -> list[str]:
    """Return the names of the known indices that the stack's bands allow."""
    return IndexBuilder(layers_of(stack), band_roles).available()


def read_estimate(stack: Stack, window: Window, shape: tuple[int, int]) -> Cells:
    """Read a thinned window as fast as the layers allow. It is exact unless there is a margin."""
    read = stack.estimate if isinstance(stack, DerivedStack) else stack.read
    return read(window, shape)


def in_reading_order(stack: Stack, windows: Iterable[Window]) -> list[Window]:
    """Return windows that run row by row, in the order that the stack reads fastest."""
    return (
        stack.in_reading_order(list(windows)) if isinstance(stack, DerivedStack) else list(windows)
    )


def recipe_of(stack: Stack) -> Recipe:
    return stack.recipe if isinstance(stack, DerivedStack) else Recipe()


def layers_of(stack: Stack) -> Stack:
    """Return the stack without its derived bands."""
    return stack.layers if isinstance(stack, DerivedStack) else stack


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


def _open_layers(
    rasters: Sequence[RasterLike] | RasterLike, terrain: RasterLike | None, options: dict[str, Any]
) -> Stack:
    rasters = with_elevation(rasters, terrain)
    layers = Stack.open(rasters, **options)
    if terrain is None:
        return layers
    elevation = elevation_band(layers, Raster.of(terrain))
    if elevation in layers.chosen or not is_narrowing(options.get("bands", "")):
        return layers
    return Stack.open(rasters, **{**options, "bands": f"{options['bands']}, {elevation + 1}"})


def _reopened(layers: Stack, base: Source, bounds: Bounds | None) -> Stack:
    kinds = {position: band.kind for position, band in zip(layers.chosen, layers.bands)}
    stack = Stack(layers.given, kinds, base=base, mask=layers.mask, bounds=bounds)
    stack.grid_band, stack.left_out = layers.grid_band, layers.left_out
    stack.matched_to = layers.matched_to
    return stack


def _tiles(shape: tuple[int, ...], margin: int, bands: int) -> Iterator[tuple[slice, slice]]:
    """Cut an array into even tiles that fit the cache, yet are large beside their margins."""
    cells = max(min(_TILE_CELLS, _TILE_BYTES // (4 * bands)), (6 * margin) ** 2)
    width = min(shape[1], max(2 * math.isqrt(cells), cells // shape[0]))
    spans = []
    for length, most in zip(shape, (max(cells // (width + 2 * margin), 1), width)):
        step = math.ceil(length / max(round(length / most), 1))
        spans.append([slice(start, start + step) for start in range(0, length, step)])
    return product(spans[0], spans[1])


def _within_margin(picks: np.ndarray, margin: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the lines of a padded block that the picks need, and the picks' places in them."""
    kept = np.unique(np.add.outer(picks, np.arange(2 * margin + 1)))
    return kept, np.searchsorted(kept, picks)
