"""The sections of a training report on classes: their accuracy, their map and their samples."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..base.progress import SILENT, Progress
from ..base.wording import listed, percent
from ..maps.preview import Preview
from ..models.fitting import training_data
from ..models.model import Model
from ..samples.folds import groups_by_class
from ..samples.samples import Samples
from ..targets.matrix import ErrorMatrix
from ..targets.ranking import calibration
from ..validation.cross_validation import Validation, fold_curves
from ..validation.folds import held_out_label
from ..validation.held_out import HeldOut
from ..validation.training import Training
from .document import Caution, Element, Headlines, ReportTable, Section, TableCell
from .holding_out import map_accuracy_note, training_headline
from .map_pictures import class_panels
from .ranking_plots import calibration_plot, confidence_plot, mean_curve, roc_plot
from .tables import accuracy_table, class_cells, matrix_table
from .training_record import smoothing_note


def class_accuracy(training: Training, validation: Validation, progress: Progress) -> list[Section]:
    """Return the main figures, those by class, and those on the probabilities."""
    matrix, held_out = validation.matrix, validation.held_out
    samples = training.samples.with_legend(matrix.legend)
    figures = [
        (percent(matrix.overall), f"overall, {held_out_label(samples)}"),
        (percent(matrix.balanced), "balanced: each class counts the same"),
        *([] if validation.auc is None else [(f"{validation.auc:.3f}", "AUC, on the same")]),
        training_headline(training, progress),
    ]
    sections = [
        Section("Accuracy", [Headlines(figures), map_accuracy_note(samples)]),
        _by_class(samples, validation),
    ]
    if held_out and validation.auc is not None:
        threshold = training.model.threshold
        return [*sections, _two_classes(samples, held_out, matrix, validation.auc, threshold)]
    return [*sections, _confidence(samples, held_out)] if held_out else sections


def class_map_section(model: Model, preview: Preview, progress: Progress = SILENT) -> list[Element]:
    caption = f"The {model.target.description}, as the saved model maps them."
    caption += smoothing_note(model, preview)
    return [
        class_panels(preview.predicted(model, progress), (), preview.grid, model.legend, caption)
    ]


def class_samples(training: Training) -> list[Element]:
    return [_sample_table(training.samples, training.model), *_scarce_classes(training.samples)]


def _by_class(samples: Samples, validation: Validation) -> Section:
    matrix = validation.matrix
    caption = f"Error matrix (confusion matrix) {held_out_label(samples)}."
    if (samples.weights != 1).any():
        caption += " Each sample counts by its weight: the cells that it stands for."
    blocks: list[Element] = [matrix_table(matrix, caption), _class_accuracies(matrix)]
    if validation.not_held_out:
        blocks.append(
            f"{listed(validation.not_held_out)} could not be held out, with only one "
            f"{samples.group_noun}. The figures here leave those samples out."
        )
    return Section("Accuracy by class", blocks)


def _class_accuracies(matrix: ErrorMatrix) -> ReportTable:
    """Return the table. A class that was never held out had no chance, so it gets no figures."""
    figures = (matrix.users, matrix.producers, matrix.f1)
    known = np.where(matrix.reference_totals > 0, figures, np.nan)
    return accuracy_table(matrix, accuracies=[map(percent, column) for column in known])


def _confidence(samples: Samples, held_out: HeldOut) -> Section:
    labels, legend = samples.labelled()
    rows = held_out.tested & (held_out.predicted < len(legend))
    if not rows.any():
        return Section("Confidence", [])
    hits = (held_out.predicted == labels)[rows]
    bins = calibration(held_out.confidence[rows], hits, samples.weights[rows])
    return Section("Confidence", [confidence_plot(*bins)])


def _two_classes(
    samples: Samples, held_out: HeldOut, matrix: ErrorMatrix, auc: float, threshold: float | None
) -> Section:
    labels, legend = samples.labelled()
    name, rows = legend.names[1], np.isfinite(held_out.probability)
    specificity, sensitivity = matrix.producers
    figures = [
        (f"{0.5 if threshold is None else threshold:.3g}", f"threshold for “{name}”"),
        (percent(sensitivity), "sensitivity"),
        (percent(specificity), "specificity"),
    ]
    bins = calibration(held_out.probability[rows], labels[rows] == 1, samples.weights[rows])
    curve = mean_curve(fold_curves(samples, held_out))
    blocks: list[Element] = [
        Headlines(figures),
        f"A cell is mapped as “{name}” from this probability on. Sensitivity is the share of that "
        "class that is found, and specificity the same for the other. THRESHOLD or THRESHOLD_RULE "
        "trades one for the other.",
        "AUC, the area under the ROC curve, judges the probabilities. It is the chance that a "
        f"held-out sample of “{name}” gets a higher probability than one of the other class. The "
        "curve and its area are the means of the folds. The dot pools them, so it may lie apart.",
        roc_plot(*curve, auc, name, (1 - specificity, sensitivity)),
        calibration_plot(*bins, name),
    ]
    return Section("Probabilities and threshold", blocks)


def _sample_table(samples: Samples, model: Model) -> ReportTable:
    labels, legend = samples.labelled()
    weighting, priors = model.method.class_weighting(
        training_data(samples, model.encoding, model.target)
    )
    cells = np.bincount(labels, samples.weights, len(legend))
    columns: dict[str, Sequence[str | TableCell]] = {
        "Class": class_cells(legend),
        "Code": list(map(str, legend.codes)),
        f"{samples.group_noun.title()}s": _counts(
            groups_by_class(labels, samples.groups, len(legend))
        ),
        "Samples": _counts(samples.class_counts()),
        **({"Weight, in cells": _counts(cells)} if (samples.weights != 1).any() else {}),
        "Share": list(map(percent, cells / cells.sum())),
        "Prior or weight": list(map(percent, priors)),
    }
    return ReportTable.of_columns(columns, weighting)


def _counts(counts: np.ndarray) -> list[str]:
    return [f"{count:,.0f}" for count in counts]


def _scarce_classes(samples: Samples) -> list[Caution]:
    counts = zip(samples.labelled()[1].names, samples.class_counts())
    scarce = [name for name, count in counts if count <= len(samples.bands)]
    text = (
        f"{listed(scarce)}: no more samples than there are inputs, which is too few to learn or "
        "to validate a class reliably."
    )
    return [Caution(text)] if scarce else []
