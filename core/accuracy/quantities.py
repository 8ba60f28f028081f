"""The accuracy of a map of a quantity against reference values."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from ..base.defaults import LEVEL
from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from ..base.wording import counted, percent
from ..rasters.aligned import AlignedRasters, RasterLike
from ..rasters.bands import Kind
from ..rasters.class_map import inspect_map
from ..rasters.geotiff import repeated_cautions
from ..samples.footprint import centres, extents_of
from ..samples.quantities import quantity_name, values_of
from ..targets.scores import QuantityScores, ratio
from .assessment import TRAINING_UNKNOWN, announce, figure_basis, loss_warning
from .estimation import Total, share_bounds
from .overlay import ON_NODATA, USABLE, CellSamples, Overlay, Placement
from .reference import Reference
from .weighting import Design, final_weights, recorded_strata

_OTHER_SCALE = 5  # times by which the mean sizes may differ before other units are suspected


@dataclass(frozen=True, eq=False)
class QuantityAssessment:
    """A quantity's mapped and observed values.

    Arrays have an entry for each reference feature that was used.
    """

    stack: AlignedRasters  # the map, and then any lower and upper bounds
    name: str
    positions: np.ndarray  # rows of (x, y)
    observed: np.ndarray
    predicted: np.ndarray
    bounds: np.ndarray | None  # rows of lower and of upper bounds
    level: float  # the share of values that the bounds should hold
    weights: np.ndarray | None  # for a stratified sample
    basis: str  # see `figure_basis`
    left_out: tuple[str, ...] = ()
    cautions: tuple[str, ...] = ()

    @property
    def scores(self) -> QuantityScores:
        return QuantityScores.of(self.predicted, self.observed, self.weights)

    @property
    def covered(self) -> np.ndarray | None:
        """Return whether each observed value lies within its bounds."""
        if self.bounds is None:
            return None
        # Maps are stored in float32, so a value on a bound must be rounded alike.
        observed, (lower, upper) = self.observed.astype(np.float32), self.bounds.astype(np.float32)
        return (lower <= observed) & (observed <= upper)

    @property
    def coverage(self) -> tuple[float, float, float] | None:
        """Return the share of values within their bounds, and its own 95 % confidence bounds."""
        covered = self.covered
        if covered is None:
            return None
        weights = np.ones(len(covered)) if self.weights is None else self.weights
        hits, misses = (
            Total(own.sum(), own @ own, weights.max())
            for own in (weights[covered], weights[~covered])
        )
        lower, upper = share_bounds(hits, misses)
        return float(hits.weight / weights.sum()), float(lower), float(upper)


def open_quantity(
    predicted: RasterLike,
    lower: RasterLike | None = None,
    upper: RasterLike | None = None,
    band: int | None = None,
    progress: Progress = SILENT,
) -> AlignedRasters:
    """Return a stack of the map and its bounds. `band` chooses among several, from 1."""
    if (lower is None) != (upper is None):
        raise InputError("Give both LOWER and UPPER, or neither.")
    sources = [inspect_map(own, progress) for own in (predicted, lower, upper) if own is not None]
    chosen, start = {}, 0
    for source in sources:
        size = len(source.bands)
        if not (1 <= band <= size if band else size == 1):
            raise InputError(f"“{source.name}” has {counted(size, 'band')}. Choose one with BAND.")
        chosen[start + (band or 1) - 1] = Kind.CONTINUOUS
        start += size
    return AlignedRasters(sources, chosen, base=sources[0])


def assess_values(
    stack: AlignedRasters,
    reference: Reference,
    level: float = LEVEL.default,
    progress: Progress = SILENT,
) -> QuantityAssessment:
    """Compare each feature's value with the mean of the map's cells under it.

    `stack` comes from `open_quantity`.
    """
    repeats: tuple[str, ...] = ()
    if reference.design:
        reference, repeats = reference.without_repeats(stack.grid)
    features, design, training = reference.areas, reference.design, reference.training
    observed = values_of(features)
    found, means = feature_means(stack, features.geometries, training, progress)
    labelled = ~np.isnan(observed)
    left_out = found.left_out(labelled, features.unread, "no value")
    used = labelled & ~np.isnan(means[0])
    if len(means) > 1 and np.any(means[1, used] > means[2, used]):
        raise InputError("LOWER lies above UPPER in some cells. Are the two swapped?")
    assessment = QuantityAssessment(
        stack,
        quantity_name(features) or "value",
        centres(features.geometries)[used],
        observed[used],
        means[0, used],
        means[1:, used] if len(means) > 1 else None,
        LEVEL.checked(level),
        _weights(design, found, used) if design else None,
        figure_basis(design is not None, bool(training)),
        left_out,
    )
    cautions = repeated_cautions(stack.base)
    cautions += (*loss_warning(found, labelled, left_out), *repeats, *_cautions(assessment))
    cautions += () if design or training else (TRAINING_UNKNOWN,)
    announce(cautions, left_out, progress)
    return replace(assessment, cautions=cautions)


def _weights(design: Design, found: Overlay, used: np.ndarray) -> np.ndarray:
    off_map = ~found.reached
    off_map[found.features[found.outcomes == ON_NODATA]] = True
    strata = recorded_strata(design, np.arange(len(used)))
    return final_weights(strata, used, off_map & ~used)[used]


def _cautions(assessment: QuantityAssessment) -> list[str]:
    cautions = []
    observed, predicted = (
        np.abs(part).mean() for part in (assessment.observed, assessment.predicted)
    )
    if max(observed, predicted) > _OTHER_SCALE * min(observed, predicted):
        cautions.append(
            f"The map's values are about {predicted:,.3g} in size, and the reference's "
            f"{observed:,.3g}. Check that both have the same units, and neither is a logarithm."
        )
    if assessment.coverage and assessment.coverage[2] < assessment.level:
        cautions.append(
            f"The intervals are too narrow: they hold {percent(assessment.coverage[0], 0)} of the "
            f"values, where they should hold {percent(assessment.level, 0)}."
        )
    return cautions


def feature_means(
    stack: AlignedRasters,
    geometries: Sequence[bytes],
    training: Sequence[bytes],
    progress: Progress,
) -> tuple[Overlay, np.ndarray]:
    """Return the counts of samples, and the means as (bands, features), with NaN for none."""
    totals, parts = np.zeros((len(stack.bands), len(geometries))), []
    # A cell is given to only one feature at a time, so those that overlap are placed in turns.
    turns = _turns(extents_of(geometries))
    for turn in range(turns.max() + 1):
        step = progress.step(turn, turns.max() + 1)
        classes = np.where(turns == turn, 0, -1)
        placement = Placement(stack, geometries, classes, training, step.part(1, 1))
        parts.append(placement.count(lambda samples: samples.states, 1))
        for features, sums in placement.summarise(_sums):
            totals[:, features] += sums
    columns = list(zip(*parts))
    found = Overlay(*map(np.concatenate, columns[:3]), *np.any(columns[3:], axis=1))
    cells = np.bincount(found.features, found.counts * (found.outcomes == USABLE), len(geometries))
    return found, ratio(totals, cells)


def _sums(samples: CellSamples) -> tuple[np.ndarray, np.ndarray]:
    usable = samples.states == USABLE
    features, positions = np.unique(samples.features[usable], return_inverse=True)
    return features, np.array([np.bincount(positions, band[usable]) for band in samples.values])


def _turns(extents: np.ndarray) -> np.ndarray:
    """Return a number for each feature, which differs where lines' or polygons' extents meet."""
    west, east, south, north = extents.T
    turns, behind = np.zeros(len(extents), int), np.empty(0, np.intp)
    spread = np.flatnonzero((east > west) | (north > south))
    for feature in spread[np.argsort(west[spread])]:
        behind = behind[east[behind] >= west[feature]]
        meets = (south[behind] <= north[feature]) & (north[behind] >= south[feature])
        taken = set(turns[behind[meets]].tolist())
        turns[feature] = next(turn for turn in count() if turn not in taken)
        behind = np.append(behind, feature)
    return turns
