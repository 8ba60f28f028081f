"""What LVQ, and every method with labelled prototypes, adds to the training report."""

from __future__ import annotations

import numpy as np

from ..base.progress import Progress
from ..base.rows import thinned
from ..base.wording import percent
from ..methods.base import in_chunks
from ..methods.predictor import Predictor
from ..methods.prototypes.geometry import nearest, several_nearest, squared_norms
from ..targets.matrix import ErrorMatrix
from ..validation.training import Training
from .document import Element, ReportTable, Section, TableCell
from .prototype_plots import prototype_scatter
from .tables import class_cells, short_number
from .unit_maps import map_sections, profile_table

_MOST_DOTS = 4_000


def prototype_sections(training: Training, progress: Progress) -> list[Section]:
    predictor = training.model.predictor()
    features = training.model.encoding.encode_rows(training.samples.values)
    sections = map_sections(training, features, progress)
    labels = training.samples.labels
    if labels is None or not len(predictor.prototypes):
        return sections
    scale = np.sqrt(predictor.relevances)
    blocks: list[Element] = [
        f"A cell takes the class of the nearest of {len(predictor.prototypes):,} prototypes.",
        _class_table(training, predictor, features, progress),
        *_input_weights(training, predictor),
        prototype_scatter(
            thinned(features, _MOST_DOTS) * scale,
            thinned(labels, _MOST_DOTS),
            predictor.prototypes * scale,
            predictor.prototype_labels,
            training.model.legend,
        ),
        _typical_table(training, predictor, features, progress),
    ]
    return [*sections, Section("Prototypes", blocks)]


def median_spacing(prototypes: np.ndarray) -> float:
    """Return the median distance from a prototype to the nearest other; NaN if there is none."""
    if len(prototypes) < 2:
        return np.nan
    precise = prototypes.astype(np.float64)
    others = several_nearest(precise, precise, 2)[1]
    return float(np.median(np.sqrt(squared_norms(precise - precise[others]))))


def _class_table(
    training: Training, predictor: Predictor, features: np.ndarray, progress: Progress
) -> ReportTable:
    labels, legend = training.samples.labelled()
    mapped = in_chunks(predictor.classes, features.T, predictor.chunk, progress)
    fitted, held_out = ErrorMatrix.of(legend, mapped, labels), np.full(len(legend), np.nan)
    if training.validation:
        matrix = training.validation.matrix
        held_out[legend.positions(matrix.legend.labels)] = matrix.producers
    weighted = predictor.prototypes * np.sqrt(predictor.relevances)
    rows: list[list[str | TableCell]] = []
    for position, name in enumerate(class_cells(legend)):
        own = weighted[predictor.prototype_labels == position]
        counts = f"{fitted.reference_totals[position]:,}", f"{len(own):,}"
        spacing = short_number(median_spacing(own)) if len(own) > 1 else "–"
        found = percent(fitted.producers[position]), percent(held_out[position])
        rows.append([name, *counts, spacing, *found])
    return ReportTable(
        ["Class", "Samples", "Prototypes", "Median spacing", "Found in training", "Found held out"],
        rows,
        "Spacing is the distance, in scaled inputs, from a prototype to the nearest other of its "
        "class. A class with few, widely spaced prototypes is described only coarsely.",
    )


def _input_weights(training: Training, predictor: Predictor) -> list[Element]:
    if np.ptp(predictor.relevances) == 0:
        return []
    encoding = training.model.encoding
    # A constant input keeps its first weight, which then multiplies nothing.
    varies = np.ptp(predictor.prototypes, axis=0) > 0
    totals = np.bincount(encoding.feature_inputs, predictor.relevances * varies)
    weights = totals / np.bincount(encoding.feature_inputs)
    caption = (
        "The weight of each input in the distance. Inputs that say the same share their weight, "
        "so a low one does not prove an input useless."
    )
    shares = weights / weights.sum()
    rows = [[encoding.bands[at].name, percent(shares[at])] for at in np.argsort(-shares)]
    return [ReportTable(["Input", "Share of all weight"], rows, caption)]


def _typical_table(
    training: Training, predictor: Predictor, features: np.ndarray, progress: Progress
) -> ReportTable:
    encoding, owners = training.model.encoding, predictor.prototype_labels
    scale = np.sqrt(predictor.relevances)
    winners = nearest(features * scale, predictor.prototypes * scale, progress)
    hits = np.bincount(winners[owners[winners] == training.samples.labels], minlength=len(owners))
    present = np.unique(owners)
    best = [np.where(owners == label, hits, -1).argmax() for label in present]
    return profile_table(
        encoding,
        training.model.legend.subset(present),
        {"Prototype": [str(i + 1) for i in best], "Samples won": [f"{hits[i]:,}" for i in best]},
        predictor.prototypes[best],
        "The prototype that wins most samples of each class, in the inputs' own units.",
    )
