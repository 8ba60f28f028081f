"""The report of a training job."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Callable, NamedTuple

import numpy as np

from ..base.progress import SILENT, Progress
from ..base.wording import counted
from ..figures.plots import draw_learning_curve
from ..inputs.stack import Stack
from ..maps.preview import Preview
from ..models.model import Model
from ..validation.cross_validation import Validation
from ..validation.training import Training
from .class_sections import class_accuracy, class_map_section, class_samples
from .document import Bullets, Caution, Element, Section, render_report
from .holding_out import holding_out_section, unvalidated_section
from .importance import importance_section
from .kriging import kriging_section
from .map_pictures import PREVIEW_SIDE
from .method_sections import method_sections
from .plots import plot
from .quantity_sections import (
    fraction_accuracy,
    fraction_map,
    fraction_samples,
    quantity_accuracy,
    quantity_map,
    quantity_samples,
)
from .suitability_sections import (
    response_section,
    suitability_accuracy,
    suitability_map,
    suitability_samples,
)
from .training_record import inputs_section, left_out, settings_section, subject


class _TargetSections(NamedTuple):
    """The parts of the report that differ between targets."""

    accuracy: Callable[[Training, Validation, Progress], list[Section]]  # the main figures first
    main_map: Callable[[Model, Preview, Progress], list[Element]]
    samples: Callable[[Training], list[Element]]
    after_map: Sequence[Callable[[Training, Progress], Section]] = ()


_BY_PRODUCT = {
    "classes": _TargetSections(class_accuracy, class_map_section, class_samples),
    "values": _TargetSections(quantity_accuracy, quantity_map, quantity_samples),
    "probabilities": _TargetSections(fraction_accuracy, fraction_map, fraction_samples),
    "suitability": _TargetSections(
        suitability_accuracy, suitability_map, suitability_samples, [response_section]
    ),
}


def training_report(
    training: Training, progress: Progress = SILENT, stack: Stack | None = None
) -> str:
    """Return the report as HTML. `stack` gives a map to a model that learned from a table."""
    model, samples, stack = training.model, training.samples, training.stack or stack
    preview = Preview.of(stack, PREVIEW_SIDE, progress.part(0, 0.1)) if stack else None
    own, is_labelled = _BY_PRODUCT[model.target.reported_product], samples.labels is not None
    summary, *details = _accuracy(training, own, progress.part(0.1, 0.3))
    drawn = f"{counted(len(samples), 'cell')} were drawn at random from the scene."
    sections = [
        Section("Warnings", list(map(Caution, training.warnings))),
        summary,
        Section("What was chosen", [Bullets(training.choices)] if training.choices else []),
        Section(
            "The map", own.main_map(model, preview, progress.part(0.3, 0.35)) if preview else []
        ),
        *(section(training, progress.part(0.35, 0.4)) for section in own.after_map),
        kriging_section(training, preview, progress.part(0.4, 0.4)),
        *details,
        holding_out_section(training, preview if training.stack else None),
        _learning(training),
        *method_sections(training, progress.part(0.4, 0.8)),
        *([importance_section(training, progress.part(0.8, 1))] if is_labelled else []),
        Section(
            "Samples", [*(own.samples(training) if is_labelled else [drawn]), *left_out(samples)]
        ),
        inputs_section(training),
        settings_section(training),
    ]
    sizes = subject(model.target, samples, counted(len(model.encoding.inputs), "input"))
    title = "Automatic" if training.choices else model.method.name
    return render_report(title, f"Training report: {sizes}", sections)


def _accuracy(training: Training, own: _TargetSections, progress: Progress) -> list[Section]:
    """Return the section with the main figures, then those with the details."""
    if training.samples.labels is None:
        return [Section("Accuracy", [])]
    if training.validation is None:
        return [unvalidated_section(training, progress)]
    return own.accuracy(training, training.validation, progress)


def _learning(training: Training) -> Section:
    model = training.model
    curve, name = model.curve, model.method.error_name
    if len(curve) < 2:
        return Section("Learning", [])
    caption = f"The learning curve. The model holds {counted(len(model.snapshots), 'snapshot')}."
    if training.choices:
        caption += " It measures how well the network copies the committee, not the labels."
    elif np.isfinite(curve[:, 2]).any():
        caption += " A held-out error that rises while the training error falls means overfitting."
    picture = plot(lambda figure: draw_learning_curve(figure.subplots(), curve, name), caption)
    return Section("Learning", [picture])
