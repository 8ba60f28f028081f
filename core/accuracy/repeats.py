"""Points that occur more than once in a random sample, as after merging two samples."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..base.wording import counted
from ..rasters.grid import Grid
from ..samples.areas import Areas
from ..samples.footprint import centres
from ..targets.legend import label_key
from .weighting import Design

_STEPS_IN_A_CELL = 100  # points that are closer than one step are at the same place


def without_repeats(
    reference: Areas, design: Design | None, grid: Grid
) -> tuple[Areas, Design | None, tuple[str, ...]]:
    """Return the sample with one point in each cell, and a warning if any were dropped.

    Points with a design stand for the cells of the map that they were drawn on. This map may be
    coarser, so only points at the same place are repeats.
    """
    places = cell_coordinates(reference.geometries, grid)
    keys = np.round(places * _STEPS_IN_A_CELL) if design else np.floor(places + 1e-6)
    labels = [label_key(label) for label in reference.labels]
    kept, originals = first_at_each_place(keys, labels)
    if len(kept) == len(labels):
        return reference, design, ()
    warning = (
        f"Left out as repeats: {counted(len(labels) - len(kept), 'point')} in a cell that another "
        "point has. To enlarge a sample, give it to Validation sample as the earlier sample."
    )
    if differing := sum(own not in (None, labels[i]) for own, i in zip(labels, originals)):
        warning += f" The label of {differing:,} of them differs from the one that was used."
    geometries = [reference.geometries[point] for point in kept]
    subset = replace(reference, geometries=geometries, labels=[reference.labels[i] for i in kept])
    return subset, design.subset(kept) if design else None, (warning,)


def first_at_each_place(keys: np.ndarray, labels: Sequence[object]) -> tuple[list[int], list[int]]:
    """Return the points to keep, and for each point the kept one with the same row of `keys`.

    A labelled point is preferred to a blank one. Rows of NaN are all different.
    """
    first: dict[tuple[float, ...], int] = {}
    places, originals = list(map(tuple, keys.tolist())), list(range(len(labels)))
    for point in sorted(range(len(labels)), key=lambda point: labels[point] is None):
        originals[point] = first.setdefault(places[point], point)
    return sorted(first.values()), originals


def cell_coordinates(geometries: Sequence[bytes], grid: Grid) -> np.ndarray:
    """Return rows of fractional (column, row) for the middle of each feature, or NaN."""
    return np.column_stack(grid.to_cells(*centres(geometries).T))
