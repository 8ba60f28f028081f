"""The accuracy of any classified raster against reference features."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from ..base.wording import tallied
from ..rasters.class_map import ClassMap
from ..samples.areas import Areas
from ..targets.matrix import ErrorMatrix
from .inference import Inference, infer
from .overlay import CONTESTED, IN_TRAINING, ON_NODATA, Overlay, overlay
from .pairing import pair_classes
from .weighting import Design

_TRAINING_UNKNOWN = (
    "No training areas were given. If the classifier learned from any of these samples, the "
    "figures flatter the map."
)


@dataclass(frozen=True, eq=False)
class Assessment:
    source: ClassMap
    counts: ErrorMatrix
    mapped_hectares: np.ndarray  # by class of the matrix
    inference: Inference | None  # for a probability sample
    matching: str
    left_out: tuple[str, ...]
    cautions: tuple[str, ...]

    @property
    def matrix(self) -> ErrorMatrix:
        """The one that the accuracies come from."""
        return self.inference.matrix if self.inference else self.counts


def assess(
    source: ClassMap,
    reference: Areas,
    *,
    probability_sample: bool = False,
    design: Design | None = None,
    training: Sequence[bytes] = (),
    progress: Progress = SILENT,
) -> Assessment:
    """`source` must be measured, and the geometries in its CRS. Samples in `training` are left out.

    A probability sample's strata are the map's classes, unless `design` records its own.
    """
    pairing = pair_classes(source.legend, reference, progress)
    legend, labels = pairing.legend, pairing.of_features
    # Whether an unlabelled point lies on the map bears on the weights of the others.
    placed = np.where(labels < 0, len(legend), labels) if design else labels
    found = overlay(source, reference.geometries, placed, training, progress)
    usable = (found.outcomes >= 0) & (labels[found.features] >= 0)
    left_out = _left_out(found, labels)
    if not usable.any():
        hint = " With no other samples, quote the held-out accuracy from training."
        raise InputError(
            f"No reference sample can be used. Left out: {' '.join(left_out)}"
            + (hint if found.total(IN_TRAINING) else "")
        )

    mapped = pairing.of_map[found.outcomes[usable]]
    counts = ErrorMatrix.of(legend, mapped, labels[found.features[usable]], found.counts[usable])
    hectares = np.bincount(pairing.of_map, source.hectares, len(legend))
    inference = None
    if probability_sample or design:
        inference = infer(found, pairing, hectares, design)
    cautions = (*pairing.cautions, *(inference.cautions if inference else ()))
    if not (inference or training):
        cautions += (_TRAINING_UNKNOWN,)
    progress.log(pairing.note)
    for note in left_out:
        progress.log(f"Left out: {note}")
    for caution in cautions:
        progress.warn(caution)
    return Assessment(source, counts, hectares, inference, pairing.note, left_out, cautions)


def _left_out(found: Overlay, labels: np.ndarray) -> tuple[str, ...]:
    labelled = labels >= 0
    chosen = labelled[found.features]
    found = found._replace(outcomes=found.outcomes[chosen], counts=found.counts[chosen])
    off_map = labelled & ~found.empty & ~found.reached
    hint = "" if found.reached.any() else " Check their CRS."
    unplaced = " Load a CSV file as delimited text, with its X and Y." if found.empty.all() else ""
    notes = tallied(
        (np.count_nonzero(~labelled), "feature", "with a blank label."),
        (np.count_nonzero(labelled & found.empty), "feature", f"with an empty geometry.{unplaced}"),
        (np.count_nonzero(off_map), "feature", f"off the map.{hint}"),
        (found.total(ON_NODATA), "sample", "on nodata."),
        (found.total(CONTESTED), "cell", "where different classes overlap."),
        (found.total(IN_TRAINING), "sample", "in the training areas."),
    )
    return tuple(notes)
