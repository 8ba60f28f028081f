"""The inputs that the automatic method adds, and reading them at the samples."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ...base.defaults import DEFAULT_FOLDS
from ...base.errors import InputError
from ...base.progress import Progress
from ...base.rows import thinned
from ...inputs.context import Context, Shares
from ...inputs.indices import Index
from ...inputs.stack import (
    Stack,
    available_indices,
)
from ...inputs.surroundings import cells_at, read_surroundings
from ...inputs.terrain import Terrain
from ...samples.reservoir import cell_numbers
from ...samples.samples import Samples
from ..folds import assign_folds, fold_masks, is_drawn, nearest_distances

_CONTEXT_RADII, _TERRAIN_RADII = (1, 3, 7), (1, 4, 12)
_LEAST_REACH = 4
_ELEVATION = re.compile(r"(?<![A-Za-z])(?i:d[et]m|srtm|elev|elevation|altitude)(?![a-z])")
_FROM_ELEVATION = re.compile(r"(?i)slope|aspect|shade|curv|wet|twi|tpi|rough|error|mask")
# One index from each row: the first that the bands allow. All are ratios, which need no scale.
_INDICES = (("NDVI", "NGRDI"), ("MNDWI", "NDWI", "GLI"), ("NDMI",), ("NBR",), ("NDRE",))
_MOST_INDEX_BANDS = 30
_MEASURED = 1_000
_MOST_BORDERS = 0.005  # of the pairs of adjacent samples, in areas that count as pure


def with_indices(stack: Stack, band_roles: str) -> Stack:
    """Return the stack with the usual indices, if it has none and its bands are known."""
    if any(isinstance(it, Index) for it in stack.recipe.derivations):
        return stack
    available = available_indices(stack, band_roles)
    names = [known[0] for row in _INDICES if (known := [it for it in row if it in available])]
    wider = _widened(stack, indices=names, band_roles=band_roles)
    return wider if len(wider.bands) - len(stack.bands) <= _MOST_INDEX_BANDS else stack


def with_terrain(stack: Stack, reach: float) -> Stack:
    """Return the stack with terrain bands, if it has none and a raster is named as an elevation."""
    if any(isinstance(it, Terrain) for it in stack.recipe.derivations):
        return stack
    layers, radii = stack.rasters, [radius for radius in _TERRAIN_RADII if radius <= reach]
    for band, source in zip(layers.bands, layers.sources):
        if _ELEVATION.search(band.name) and not _FROM_ELEVATION.search(band.name):
            return _widened(stack, terrain=source.raster, terrain_radii=radii)
    return stack


def with_context(stack: Stack, reach: float) -> Stack:
    """Return the stack with the usual context, if it has none."""
    radii = [radius for radius in _CONTEXT_RADII if radius <= reach]
    return stack if context_inputs(stack) else _widened(stack, context=radii)


def widest_reach(samples: Samples, seed: int) -> float:
    """Return how far inputs may look, in cells, so that a fold's buffer leaves half the samples."""
    if samples.stack is None or samples.positions is None:
        return np.inf
    cells, folds = np.column_stack(samples.cells()), assign_folds(samples, DEFAULT_FOLDS, seed)
    distances = [
        nearest_distances(thinned(cells[~held_out], _MEASURED), cells[held_out], np.inf)
        for held_out in fold_masks(replace(samples, stack=None), folds)
    ]
    return max(np.median(np.concatenate(distances)) - 1, _LEAST_REACH) if distances else np.inf


def context_inputs(stack: Stack | None) -> str:
    """Return the numbers of the stack's context bands as a range, or "" if it has none."""
    if stack is None:
        return ""
    derivations = stack.recipe.derivations
    flags = [isinstance(it, (Context, Shares)) for it in derivations for _ in it.bands]
    numbers = np.flatnonzero(flags) + len(stack.bands) - len(flags) + 1
    return f"{numbers[0]}-{numbers[-1]}" if len(numbers) else ""


def are_pure(samples: Samples) -> bool:
    """Return whether the samples lie inside areas of one class, drawn or in a label raster."""
    if not samples.class_count or samples.stack is None:
        return False
    if is_drawn(samples) or samples.positions is None:
        return is_drawn(samples)
    columns, rows = samples.cells()
    own, labels = cell_numbers(columns, rows), samples.labelled()[0]
    differ = []
    for beside in (cell_numbers(columns + 1, rows), cell_numbers(columns, rows + 1)):
        first, second = np.intersect1d(own, beside, return_indices=True)[1:]
        differ.append(labels[first] != labels[second])
    pairs = np.concatenate(differ)
    return bool(len(pairs) > len(samples) / 2 and pairs.mean() < _MOST_BORDERS)


def resampled(samples: Samples, stack: Stack, progress: Progress) -> Samples | None:
    """Return the samples with the bands of a stack that begins with their own.

    None means that they are not cells of this stack, as where they came from a table.
    """
    if samples.positions is None or stack.bands[: len(samples.bands)] != samples.bands:
        return None
    columns, rows = samples.cells()
    if not stack.grid.holds(columns, rows).all():
        return None
    cells = cells_at(list(read_surroundings(stack, columns, rows, 0, progress)))
    values = np.where(cells.valid, cells.values, np.nan)[:, 0].T.astype(float, order="C")
    if not np.allclose(values[:, : len(samples.bands)], samples.values, rtol=1e-4, atol=1e-6):
        return None
    return replace(samples, bands=stack.bands, values=values, stack=stack)


def narrowed(samples: Samples, stack: Stack) -> Samples:
    """Return the samples with only the bands of a stack, which are the first of their own."""
    values = samples.values[:, : len(stack.bands)]
    return replace(samples, bands=stack.bands, values=values, stack=stack)


def _widened(stack: Stack, **options: object) -> Stack:
    # The stack may be at its limit of bands, or lack bands of the kind that this needs.
    with suppress(InputError):
        return stack.with_derived(**options)
    return stack
