"""An earlier validation sample of a map, to which a new one adds."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..base.defaults import LABEL_FIELD
from ..base.errors import InputError
from ..rasters.class_map import ClassMap
from ..samples.areas import areas_in
from ..samples.layers import Layer
from ..targets.legend import label_key
from .overlay import overlay
from .repeats import cell_coordinates, first_at_each_place
from .weighting import Design, recorded_strata


class EarlierSample(NamedTuple):
    cells: np.ndarray  # row * the grid's width + column
    strata: np.ndarray  # positions in the map's legend
    labels: Sequence[object]

    @classmethod
    def empty(cls) -> EarlierSample:
        return cls(np.empty(0, np.int64), np.empty(0, np.intp), ())

    @classmethod
    def on(cls, source: ClassMap, layer: Layer) -> EarlierSample:
        """Return the points as cells of the map. Refuse them unless they were drawn on it."""
        design = Design.read(layer)
        if design is None or design.stratum_areas is None:
            raise InputError("The earlier sample must be one that Validation sample drew.")
        points = areas_in(layer, LABEL_FIELD)
        count = len(points.labels)
        recorded, found = recorded_strata(design, np.arange(count)), np.full(count, -1)
        under = overlay(source, points.geometries, np.zeros(count, int))
        found[under.features] = under.outcomes
        ratios = recorded.sizes[recorded.of_points] / source.hectares[found]
        # The unit changes if the map is given a CRS.
        scale = 1 if recorded.unit == source.cell_areas.unit else ratios[0]
        is_same = found.min() >= 0 and (
            source.legend.codes[found].tolist() == list(map(label_key, design.strata))
            and np.allclose(ratios, scale, rtol=1e-3)
        )
        if not is_same:
            raise InputError(
                f"The earlier sample was not drawn on “{source.name}” as it is now. Add points on "
                "the map that it was drawn on: they are valid for this map too."
            )
        places = np.floor(cell_coordinates(points.geometries, source.grid)).astype(np.int64)
        kept, _ = first_at_each_place(places, list(map(label_key, points.labels)))
        columns, rows = places[kept].T
        labels = [points.labels[point] for point in kept]
        return cls(rows * source.grid.width + columns, found[kept], labels)

    def sizes(self, source: ClassMap) -> np.ndarray:
        """Return the number of points in each class of the map."""
        return np.bincount(self.strata, minlength=len(source.legend))
