"""The reference features that a map is assessed against."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..base.wording import counted
from ..rasters.grid import Grid
from ..samples.areas import Areas
from ..samples.footprint import centres
from ..samples.layers import FeatureSource
from ..targets.legend import label_key
from .weighting import Design

_STEPS_IN_A_CELL = 100  # points that are closer than one step are at the same place


@dataclass(frozen=True)
class Reference:
    """Labelled features in the map's CRS, and how they were sampled."""

    areas: Areas
    design: Design | None = None
    training: Sequence[bytes] = ()  # geometries, in which samples are left out
    layer: FeatureSource | None = None  # its other fields help to detect mixed-up codes

    def distinct(self, grid: Grid) -> tuple[list[int], list[int]]:
        """Return the points of a random sample to keep, and for each point the one that it repeats.

        Repeats come from merging two samples. Points with a design stand for the cells of the map
        that they were drawn on. This map may be coarser, so only points at one place are repeats.
        """
        places = cell_coordinates(self.areas.geometries, grid)
        keys = np.round(places * _STEPS_IN_A_CELL) if self.design else np.floor(places + 1e-6)
        return first_at_each_place(keys, list(map(label_key, self.areas.labels)))

    def without_repeats(self, grid: Grid) -> tuple[Reference, tuple[str, ...]]:
        """Return a random sample with one point in each cell, and a warning if any were dropped."""
        areas, design, (kept, originals) = self.areas, self.design, self.distinct(grid)
        labels = [label_key(label) for label in areas.labels]
        if len(kept) == len(labels):
            return Reference(areas, design, self.training), ()
        warning = (
            f"Left out as repeats: {counted(len(labels) - len(kept), 'point')} in a cell that "
            "another point has. To enlarge a sample, give it to Validation sample as the earlier "
            "sample."
        )
        if differing := sum(own not in (None, labels[i]) for own, i in zip(labels, originals)):
            warning += f" The label of {differing:,} of them differs from the one that was used."
        geometries = [areas.geometries[point] for point in kept]
        subset = replace(areas, geometries=geometries, labels=[areas.labels[i] for i in kept])
        return Reference(subset, design.subset(kept) if design else None, self.training), (warning,)


def geometries_in(layer: FeatureSource | None) -> list[bytes]:
    """Return the WKB of an optional layer's features."""
    return layer.read([])[0] if layer else []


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
