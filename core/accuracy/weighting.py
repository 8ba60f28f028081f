"""How much ground each point of a probability sample stands for."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..base import limits
from ..base.errors import InputError
from ..base.parsing import number_in
from ..rasters.ground import HECTARES, MAP_UNITS, AreaUnit
from ..samples.fields import STRATUM_FIELD, WEIGHT_FIELD
from ..samples.layers import FeatureSource, find_field
from ..targets.legend import label_key

STRATUM_AREA_FIELDS = {unit: f"tg_size_{unit.suffix}" for unit in (HECTARES, MAP_UNITS)}
# Validation sample writes these.
DESIGN_FIELDS = (STRATUM_FIELD, WEIGHT_FIELD, *STRATUM_AREA_FIELDS.values())


@dataclass(frozen=True)
class Design:
    """How the sample was drawn, with an entry for each feature, as the layer holds it."""

    strata: Sequence[object]
    weights: Sequence[object]  # in any unit
    stratum_areas: Sequence[object] | None = None  # keeps weights right when points are deleted
    unit: AreaUnit = HECTARES  # of `stratum_areas`

    @classmethod
    def read(
        cls, layer: FeatureSource, stratum_field: str = "", weight_field: str = ""
    ) -> Design | None:
        """Return the design in the given fields, or in those of Validation sample, or None."""
        if bool(stratum_field) != bool(weight_field):
            raise InputError("Give both the stratum field and the weight field, or neither.")
        spellings = {name.casefold(): name for name in layer.fields}
        unit = MAP_UNITS if STRATUM_AREA_FIELDS[MAP_UNITS] in spellings else HECTARES
        own = (STRATUM_FIELD, WEIGHT_FIELD, STRATUM_AREA_FIELDS[unit])
        names = [spellings.get(name, "") for name in own]
        if stratum_field:
            chosen = [find_field(layer, name) for name in (stratum_field, weight_field)]
            names = names if chosen == names[:2] else chosen
        if not all(names[:2]):
            return None
        strata, weights, *areas = layer.read(list(filter(None, names)))[2]
        return cls(strata, weights, areas[0] if areas else None, unit)

    def subset(self, features: Sequence[int]) -> Design:
        def taken(column: Sequence[object]) -> list[object]:
            return [column[feature] for feature in features]

        areas = taken(self.stratum_areas) if self.stratum_areas else None
        return Design(taken(self.strata), taken(self.weights), areas, self.unit)


class Strata(NamedTuple):
    names: list[str]
    sizes: np.ndarray  # the weight that each stratum's points must add up to
    of_points: np.ndarray
    weights: np.ndarray
    unit: AreaUnit | None  # of the sizes, if they are known to be areas


def recorded_strata(design: Design, features: np.ndarray) -> Strata:
    """Return the strata that the points were drawn in, whatever the map shows now."""
    keys = [label_key(design.strata[feature]) for feature in features.tolist()]
    if None in keys:
        raise InputError(
            f"{keys.count(None):,} of the points have no stratum. Points that were added by hand "
            "are not part of a random sample: remove them, or filter them out."
        )
    known = {key: position for position, key in enumerate(sorted(set(keys), key=str))}
    limits.CLASSES.check(len(known), "The stratum field")
    strata = np.array([known[key] for key in keys])
    weights = _positive_numbers(design.weights, features, "weight")
    sizes = np.bincount(strata, weights)
    if design.stratum_areas is not None:
        areas = _positive_numbers(design.stratum_areas, features, "stratum area")
        sizes[strata] = areas
        if not np.allclose(sizes[strata], areas, rtol=1e-3):
            raise InputError(
                "Points of one stratum give different areas for it, so they were drawn from "
                "different maps. Assess each sample on its own."
            )
        # Samples that were drawn apart from one map, and merged, are one larger sample.
        weights = np.ones(len(strata))
    unit = design.unit if design.stratum_areas else None
    return Strata(list(map(str, known)), sizes, strata, weights, unit)


def final_weights(strata: Strata, usable: np.ndarray, off_map: np.ndarray) -> np.ndarray:
    """Return weights in which a stratum's usable points take over those of its unusable ones.

    Points off the map keep theirs, since the ground that they stand for is off the map too.
    """

    def summed(chosen: np.ndarray) -> np.ndarray:
        return np.bincount(strata.of_points, chosen * weights, len(strata.sizes))[strata.of_points]

    weights = strata.weights
    weights = weights * strata.sizes[strata.of_points] / summed(np.ones_like(usable))
    raised = weights * summed(~off_map) / np.where(usable, summed(usable), 1)
    return np.where(usable, raised, weights * off_map)


def _positive_numbers(values: Sequence[object], features: np.ndarray, what: str) -> np.ndarray:
    numbers = []
    for feature in features.tolist():
        # A spreadsheet's decimal comma reaches us as text.
        number = number_in(str(values[feature]).replace(",", "."))
        if not number > 0:
            found = "blank" if values[feature] is None else f"“{values[feature]}”"
            raise InputError(
                f"The {what} of point {feature + 1:,} is {found}, not a number above 0."
            )
        numbers.append(number)
    return np.array(numbers)
