"""The inputs that the automatic method adds, and reading them at the samples."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

import numpy as np

from ...base.defaults import DEFAULT_FOLDS
from ...base.errors import InputError
from ...base.progress import Progress
from ...base.rows import thinned
from ...inputs.context import Context, Shares
from ...inputs.indices import Index
from ...inputs.ratios import Ratios
from ...inputs.stack import Stack, available_indices
from ...inputs.surroundings import cells_at, read_surroundings
from ...inputs.window_statistics import TEXTURE
from ...rasters.ground import nearest_distances
from ...samples.samples import Samples
from ..folds import assign_folds, fold_masks

_RADII, _SHAPE_RADII = (1, 3, 7, 15, 31), (2, 6)
_LEAST_REACH = 4
# One index from each row: the first that the bands allow. All are ratios, which need no scale.
_INDICES = (("NDVI", "NGRDI"), ("MNDWI", "NDWI", "GLI"), ("NDMI",), ("NBR",), ("NDRE",))
_MOST_INDEX_BANDS = 30
_MEASURED = 1_000


def with_cell_inputs(stack: Stack, band_roles: str) -> Stack:
    """Return the stack with ratios or, if its bands give none, with the usual indices.

    Together they would nearly repeat each other, which misleads a linear model.
    """
    if any(isinstance(it, (Index, Ratios)) for it in stack.recipe.derivations):
        return stack
    if (wider := _widened(stack, ratios=True)) is not stack:
        return wider
    available = available_indices(stack, band_roles)
    names = [known[0] for row in _INDICES if (known := [it for it in row if it in available])]
    wider = _widened(stack, indices=names, band_roles=band_roles)
    return wider if len(wider.bands) - len(stack.bands) <= _MOST_INDEX_BANDS else stack


def with_context(stack: Stack, reach: float) -> Stack:
    """Return the stack with means, gradients and shapes within the reach, if it has no context."""
    if any(isinstance(it, (Context, Shares)) for it in stack.recipe.derivations):
        return stack
    radii = [radius for radius in _RADII if radius <= reach]
    shapes = [radius for radius in _SHAPE_RADII if 2 * radius <= reach]
    wider = _widened(stack, context=radii, gradients=radii, shapes=shapes)
    # Gradients tell as much as textures do, and are much faster to map.
    kept = [it for it in wider.recipe.bands if it in stack.bands or not it.name.startswith(TEXTURE)]
    return wider.with_recipe(wider.recipe.only(kept))


def widest_reach(samples: Samples, seed: int) -> float:
    """Return how far inputs may look, in cells, so that a fold's buffer leaves half the samples."""
    if samples.stack is None or samples.positions is None or samples.are_spaced_as_map:
        return np.inf
    cells, strata = np.column_stack(samples.cells()), samples.strata()
    limits = [np.inf]
    for count in (2, DEFAULT_FOLDS):
        distances = []
        for held_out in fold_masks(
            replace(samples, stack=None), assign_folds(samples, count, seed)
        ):
            rest = thinned(np.flatnonzero(~held_out), _MEASURED)
            distances.append(nearest_distances(cells[rest], cells[held_out], np.inf))
            # However few the folds are, each must keep two classes to learn from.
            farthest = sorted(distances[-1][strata[rest] == it].max() for it in set(strata[rest]))
            limits += farthest[-2:-1]
    usual = np.median(np.concatenate(distances)) if distances else np.inf
    return max(min(usual - 1, min(limits) - 2), _LEAST_REACH)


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


def _widened(stack: Stack, **options: object) -> Stack:
    # The stack may be at its limit of bands, or lack bands of the kind that this needs.
    with suppress(InputError):
        return stack.with_derived(**options)
    return stack
