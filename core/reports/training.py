"""The report of a training job."""

from __future__ import annotations

import numpy as np

from ..base.progress import SILENT, Progress
from ..base.rows import thinned
from ..base.wording import counted
from ..figures.plots import draw_learning_curve
from ..inputs.stack import Stack
from ..maps.preview import Preview
from ..targets.classes import Classes
from ..targets.quantity import Quantity
from ..targets.scores import Scores
from ..targets.suitability import Suitability
from ..validation.held_out import predict_at
from ..validation.training import Training
from .class_sections import class_sections
from .document import Bullets, Caution, Section, render_report
from .holding_out import holding_out_section, unvalidated_section
from .importance import importance_section
from .map_pictures import SIDE, model_map
from .method_sections import method_sections
from .plots import plot
from .quantity_sections import fraction_sections, quantity_sections
from .suitability_sections import response_section, suitability_map, suitability_sections
from .training_record import inputs_section, samples_section, settings_section, subject

_SCORED_SAMPLES = 5_000


def training_report(
    training: Training, progress: Progress = SILENT, stack: Stack | None = None
) -> str:
    """Return the report as HTML. `stack` gives a map to a model that learned from a table."""
    model, samples, stack = training.model, training.samples, training.stack or stack
    preview = Preview.of(stack, SIDE, progress.part(0, 0.1)) if stack else None
    is_labelled = samples.labels is not None
    summary, *details = _accuracy(training, progress.part(0.1, 0.3)) or [Section("Accuracy", [])]
    sections = [
        Section("Warnings", list(map(Caution, training.warnings))),
        summary,
        Section("What was chosen", [Bullets(training.choices)] if training.choices else []),
        *_map_sections(training, preview, progress.part(0.3, 0.4)),
        *details,
        holding_out_section(training, preview if training.stack else None),
        _learning(training),
        *method_sections(training, progress.part(0.4, 0.8)),
        *([importance_section(training, progress.part(0.8, 1))] if is_labelled else []),
        samples_section(training),
        inputs_section(training),
        settings_section(training),
    ]
    sizes = subject(model.target, samples, counted(len(model.encoding.inputs), "input"))
    title = "Automatic" if training.choices else model.method.name
    return render_report(title, f"Training report: {sizes}", sections)


def _map_sections(training: Training, preview: Preview | None, progress: Progress) -> list[Section]:
    if isinstance(training.model.target, Suitability):
        blocks = suitability_map(training, preview, progress.part(0, 0.5)) if preview else []
        return [Section("The map", blocks), response_section(training, progress.part(0.5, 1))]
    return [Section("The map", [model_map(training.model, preview, progress)] if preview else [])]


def _accuracy(training: Training, progress: Progress) -> list[Section]:
    """Return the section with the main figures, then those with the details."""
    if training.samples.labels is None:
        return []
    validation, target = training.validation, training.model.target
    if validation and isinstance(target, Suitability):
        return suitability_sections(training, validation)
    fitted = _fitted(training, progress)
    if validation is None:
        return [unvalidated_section(training, fitted)]
    if isinstance(target, Classes):
        return class_sections(training, validation, fitted)
    if isinstance(target, Quantity):
        return quantity_sections(training, validation, fitted, progress)
    return fraction_sections(training, validation, fitted)


def _fitted(training: Training, progress: Progress) -> Scores:
    """Return the model's scores on its own samples."""
    samples = training.samples.subset(thinned(np.arange(len(training.samples)), _SCORED_SAMPLES))
    labels, target = samples.supervised()
    predicted = predict_at(training.model, samples, progress.part(0, 0)).predicted
    return target.score(predicted, labels, samples.weights)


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
