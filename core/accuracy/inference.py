"""From a probability sample on a map to estimates for the whole map."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..base.errors import InputError
from ..base.wording import listed
from ..rasters.ground import HECTARES, AreaUnit
from ..targets.legend import Legend
from ..targets.matrix import ErrorMatrix
from .estimation import Estimate, WeightedSample
from .overlay import ON_NODATA, Overlay
from .pairing import ClassPairing
from .weighting import Design, Strata, final_weights, recorded_strata

_ADVISED_POINTS = 20
_RESAMPLING_SLACK = 0.01  # by which a map's area may grow at its edges, as when it is lumped


@dataclass(frozen=True, eq=False)
class Inference:
    matrix: ErrorMatrix  # in shares of the area
    overall: Estimate
    users: Estimate
    producers: Estimate
    areas: Estimate
    unit: AreaUnit
    recorded_strata: bool  # or else they are the map's classes
    weights: np.ndarray  # by reference feature: of each of its usable points
    cautions: tuple[str, ...]
    sample: WeightedSample
    features: np.ndarray  # of the sample's points
    total: float  # the area that they stand for

    @property
    def hectares(self) -> Estimate:
        """Return the classes' areas in hectares, which are NaN for a map without a CRS."""
        return self.areas.scaled(np.array(1 if self.unit == HECTARES else np.nan))


def infer(
    found: Overlay,
    pairing: ClassPairing,
    mapped_areas: np.ndarray,
    unit: AreaUnit,
    design: Design | None,
) -> Inference:
    """Return estimates for the whole map. Without a `design`, its classes are the strata."""
    features, outcomes = _points(found)
    legend, reference = pairing.legend, pairing.of_reference[features]
    mapped = np.where(outcomes >= 0, pairing.of_map[np.maximum(outcomes, 0)], -1)
    usable = (mapped >= 0) & (reference >= 0)
    if design:
        strata = _with_class_names(recorded_strata(design, features), legend, mapped)
    else:
        features, mapped, reference, outcomes, usable = (
            array[usable] for array in (features, mapped, reference, outcomes, usable)
        )
        strata = Strata(legend.names, mapped_areas, mapped, np.ones(len(mapped)), unit)
    weights = final_weights(strata, usable, outcomes == ON_NODATA)
    kept = weights > 0
    numbers = np.unique(strata.of_points[kept], return_inverse=True)[1]
    whole = float(mapped_areas.sum())
    sample = WeightedSample(
        numbers, weights[kept], mapped[kept], reference[kept], mapped_areas / whole
    )
    by_feature = np.zeros(len(pairing.of_reference))
    by_feature[features[usable]] = weights[usable]

    total = _area_represented(sample, strata, whole, unit)
    matrix, classes = sample.matrix(legend), len(legend)
    # Where part of the map went unsampled, a class that lies wholly in it would look absent.
    unknown = (mapped_areas > 0) & (matrix.map_totals == 0) & (total < whole * (1 - 1e-9))
    blanks = np.where(unknown, np.nan, 1)
    return Inference(
        matrix,
        sample.overall(),
        sample.users(classes),
        sample.producers(classes).scaled(blanks),
        sample.shares(classes).scaled(blanks * total),
        unit,
        design is not None,
        by_feature,
        _cautions(strata, usable, outcomes == ON_NODATA, total, whole),
        sample,
        features[kept],
        total,
    )


def _with_class_names(strata: Strata, legend: Legend, mapped: np.ndarray) -> Strata:
    """Name each stratum after the class with its code, if most of its points lie in that class.

    The points may have been drawn on another map, where the code meant something else.
    """
    names = list(strata.names)
    for position, entry in enumerate(legend.classes):
        if str(entry.code) in strata.names:
            stratum = strata.names.index(str(entry.code))
            own = mapped[(strata.of_points == stratum) & (mapped >= 0)]
            if 2 * np.count_nonzero(own == position) > len(own):
                names[stratum] = entry.name
    return strata._replace(names=names)


def _points(found: Overlay) -> tuple[np.ndarray, np.ndarray]:
    """Return each point's feature and outcome. A point off the map counts as on nodata."""
    if np.any(np.bincount(found.features, found.counts, len(found.extended))[found.extended] > 1):
        raise InputError(
            "A probability sample is of points or single cells, and the reference has lines or "
            "polygons that cover several. Switch PROBABILITY_SAMPLE off to count their cells, or "
            "draw points with Validation sample."
        )
    beyond = np.flatnonzero(~found.reached & ~found.empty)
    return (
        np.concatenate([found.features.repeat(found.counts), beyond]),
        np.concatenate([found.outcomes.repeat(found.counts), np.full(len(beyond), ON_NODATA)]),
    )


def _area_represented(
    sample: WeightedSample, strata: Strata, whole: float, unit: AreaUnit
) -> float:
    """Return the map's area, less any that the sample says nothing about."""
    share, margin = (float(part[0]) for part in sample.coverage()[:2])
    drawn = float(sample.weights.sum())
    lost = max(float(strata.sizes.sum()) - drawn, 0)  # in strata without a usable point
    on_map = drawn * share + lost
    overgrown = whole > (on_map + 2 * margin * drawn) * (1 + _RESAMPLING_SLACK)
    if strata.unit == unit and overgrown:
        return drawn * share
    return whole * (1 - lost / on_map)


def _cautions(
    strata: Strata, usable: np.ndarray, off_map: np.ndarray, total: float, whole: float
) -> tuple[str, ...]:
    points, absent = (
        np.bincount(strata.of_points[chosen], minlength=len(strata.sizes))
        for chosen in (usable, off_map)
    )
    all_absent = (absent > 0) & (absent == np.bincount(strata.of_points, minlength=len(points)))
    names, cautions = np.array(strata.names), []
    if (empty := (points == 0) & (strata.sizes > 0) & ~all_absent).any():
        cautions.append(f"No usable point lies in the stratum {listed(names[empty])}.")
    if total < whole * (1 - 1e-9):
        cautions.append(
            f"The sample stands for only {min(100 * total / whole, 99.9):.1f} % of the map, and "
            "every estimate leaves out the rest."
        )
    if (few := (points > 0) & (points < _ADVISED_POINTS)).any():
        cautions.append(
            f"Fewer than {_ADVISED_POINTS} points lie in the stratum {listed(names[few])}, so the "
            "confidence intervals are wide."
        )
    return tuple(cautions)
