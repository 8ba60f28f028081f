"""The accuracy of any classified raster against reference features."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from osgeo import gdal

from ..base.defaults import NOTABLE_LOSS
from ..base.map_options import AssessmentOptions
from ..base.progress import SILENT, Progress
from ..base.wording import percent
from ..rasters.aligned import AlignedRasters, RasterLike
from ..rasters.bands import Kind
from ..rasters.class_map import ClassMap
from ..rasters.geotiff import repeated_cautions
from ..rasters.grid import Grid
from ..rasters.ground import AreaUnit, CellAreas
from ..rasters.source import Raster, Source
from ..samples.areas import Areas
from ..samples.layers import FeatureSource
from ..targets.matrix import ErrorMatrix
from .inference import Inference, infer
from .miscoding import check_agreement
from .overlay import Overlay, overlay
from .pairing import ClassPairing, pair_labels
from .ranking import ProbabilityBand, Ranking
from .reference import Reference
from .weighting import Design

TRAINING_UNKNOWN = (
    "No training areas were given. If the model learned from any of these samples, the figures "
    "overstate the map's accuracy."
)


@dataclass(frozen=True, eq=False)
class Assessment:
    source: ClassMap
    counts: ErrorMatrix
    mapped_areas: np.ndarray  # by class of the matrix, in `unit`
    inference: Inference | None  # for a probability sample
    basis: str  # see `figure_basis`
    matching: str
    left_out: tuple[str, ...]
    cautions: tuple[str, ...]
    ranking: Ranking | None = None  # for two classes with their probabilities

    @property
    def unit(self) -> AreaUnit:
        return self.source.cell_areas.unit

    @property
    def matrix(self) -> ErrorMatrix:
        """Return the error matrix that the accuracies come from."""
        return self.inference.matrix if self.inference else self.counts


def assess(
    source: ClassMap,
    reference: Reference,
    options: AssessmentOptions | None = None,
    probabilities: RasterLike | None = None,
    progress: Progress = SILENT,
) -> Assessment:
    """Compare a measured map with reference features.

    A probability sample's strata are the map's classes, unless its design records its own. Codes
    are checked against the map and the other fields of the reference's layer, unless
    `match_codes`. For two classes, `probabilities` gives an ROC curve.
    """
    options = options or AssessmentOptions()
    match_codes, repeats = options.match_codes, tuple[str, ...]()
    is_random = options.probability_sample or reference.design is not None
    if is_random:
        # The fields have a row for every feature, so they are checked before any is dropped.
        pair_labels(source.legend, reference.areas, reference.layer, match_codes, progress.quiet())
        reference, repeats = reference.without_repeats(source.grid)
    features, design, training = reference.areas, reference.design, reference.training
    pairing = pair_labels(source.legend, features, reference.layer, match_codes, progress)
    legend, labels = pairing.legend, pairing.of_reference
    band = None
    if probabilities is not None:
        band = ProbabilityBand(source, pairing, probabilities, progress.part(1, 1))
    # Whether an unlabelled point lies on the map bears on the weights of the others.
    placed = np.where(labels < 0, len(legend), labels) if design else labels
    found = overlay(source, features.geometries, placed, training, progress)
    left_out = found.left_out(labels >= 0, features.unread)

    counts, by_feature = _matrices(found, pairing)
    cautions = repeated_cautions(source.stack.base)
    cautions += (*loss_warning(found, labels >= 0, left_out), *_lost_classes(pairing, counts))
    if not (pairing.by_name or match_codes):
        cautions += check_agreement(legend, by_feature.counts)
    areas = np.bincount(pairing.of_map, source.hectares, len(legend))
    inference = infer(found, pairing, areas, source.cell_areas.unit, design) if is_random else None
    cautions += (*repeats, *pairing.cautions, *(inference.cautions if inference else ()))
    if not (inference or training):
        cautions += (TRAINING_UNKNOWN,)
    announce(cautions, left_out, progress)
    progress.log(pairing.note)
    if design:
        progress.log("The points are weighted by the strata that they were drawn in.")
    ranking = None
    if band:
        weights = inference.weights if inference else None
        ranking = band.rank(features.geometries, training, weights, int(counts.total))
    notes = figure_basis(is_random, bool(training)), pairing.note, left_out, cautions
    return Assessment(source, counts, areas, inference, *notes, ranking)


def figure_basis(is_random: bool, without_training: bool) -> str:
    """Return the words that follow a figure's name, and say what it was measured on."""
    if is_random:
        return "of the map, from a random sample"
    if without_training:
        return "on chosen samples outside the training areas"
    return "on chosen samples, which may be the training areas"


def loss_warning(found: Overlay, labelled: np.ndarray, left_out: Sequence[str]) -> tuple[str, ...]:
    """Return a warning if more than a few per cent of the features give no sample."""
    used = np.zeros(len(labelled), bool)
    used[found.features[found.outcomes >= 0]] = True
    lost = 1 - float(np.mean(used & labelled))
    if lost <= NOTABLE_LOSS:
        return ()
    return (f"{percent(lost, 0)} of the reference features give no sample: {' '.join(left_out)}",)


def announce(cautions: Sequence[str], left_out: Sequence[str], progress: Progress) -> None:
    for caution in cautions:
        progress.warn(caution)
    for note in left_out:
        progress.log(f"Left out: {note}")


def _matrices(found: Overlay, pairing: ClassPairing) -> tuple[ErrorMatrix, ErrorMatrix]:
    """Return the error matrix of samples, and one in which each feature counts once."""
    usable = (found.outcomes >= 0) & (pairing.of_reference[found.features] >= 0)
    features, sizes = found.features[usable], found.counts[usable]
    classes = pairing.legend, pairing.of_map[found.outcomes[usable]], pairing.of_reference[features]
    shares = sizes / np.bincount(features, sizes)[features]
    return ErrorMatrix.of(*classes, sizes), ErrorMatrix.of(*classes, shares)


def _lost_classes(pairing: ClassPairing, counts: ErrorMatrix) -> list[str]:
    given = np.unique(pairing.of_reference[pairing.of_reference >= 0])
    lost = pairing.legend.subset(given[counts.reference_totals[given] == 0])
    return [f"Every reference sample of “{name}” was left out." for name in lost.names]


def rehearse_assessment(
    grid: Grid, training: Areas, reference: Areas, layer: FeatureSource, probability_sample: bool
) -> None:
    """Assess a blank map of the training classes, so that a bad reference fails before training."""
    progress = SILENT.quiet()
    legend = training.legend(progress)
    sizes = np.ones(len(legend))
    blank = ClassMap(_blank_stack(grid), legend, sizes, sizes, CellAreas(replace(grid, crs="")))
    sample = Reference(reference, Design.read(layer), training.geometries, layer)
    options = AssessmentOptions(probability_sample=probability_sample)
    assess(blank, sample, options, progress=progress)


def _blank_stack(grid: Grid) -> AlignedRasters:
    """Return a stack that is 0 in every cell. A VRT without sources takes no memory."""
    dataset = gdal.GetDriverByName("VRT").Create("", grid.width, grid.height)
    dataset.SetGeoTransform(grid.transform)
    raster = Raster(dataset.GetMetadata("xml:VRT")[0], "map", crs=grid.crs)
    return AlignedRasters([Source.inspect(raster)], {0: Kind.CATEGORICAL})
