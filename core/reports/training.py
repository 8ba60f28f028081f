"""The report of a training job."""

from __future__ import annotations

import numpy as np

from ..base.progress import SILENT, Progress
from ..base.wording import counted, listed, percent
from ..figures.plots import draw_learning_curve
from ..models.fitting import training_data
from ..rasters.bands import Kind
from ..samples.folds import groups_by_class
from ..targets.matrix import ErrorMatrix
from ..validation.training import Training
from .accuracy import accuracy_table, class_cells, matrix_table
from .document import (
    Block,
    Bullets,
    Caution,
    Cell,
    Headlines,
    Section,
    Table,
    render_report,
)
from .importance import importance_section
from .method_sections import method_sections
from .plots import plot


def training_report(training: Training, progress: Progress = SILENT) -> str:
    model, samples = training.model, training.samples
    sections = [_accuracy(training, progress.part(0, 0.1))] if samples.legend else []
    sections += _learning(training)
    progress.advance(0.25)
    sections += method_sections(training, progress.part(0.25, 0.75))
    progress.advance(0.75)
    if samples.legend:
        sections.append(importance_section(training, progress.part(0.75, 1)))
    sections += [_samples(training), _inputs(training), _settings(training)]
    sizes = (
        counted(len(model.legend), "class", "classes"),
        counted(len(model.encoding.inputs), "input"),
        counted(len(samples), "sample"),
    )
    return render_report(model.method.name, f"Training report: {', '.join(sizes)}", sections)


def _accuracy(training: Training, progress: Progress) -> Section:
    samples, validation, noun = training.samples, training.validation, training.samples.group_noun
    fitted = np.mean(
        training.model.predict_samples(samples.values, None, progress) == samples.labels
    )
    on_training = (percent(float(fitted)), "on the training samples (optimistic)")
    if validation is None:
        caution = Caution(
            f"No {noun}s were held out, so the accuracy of the map is unknown. To measure it, set "
            f"FOLDS to 2 or more, and give each class at least two {noun}s."
        )
        if training.resumed_from is not None:
            caution = Caution(
                f"{caution.text} A continued model also gets no accuracy where it does clearly "
                "worse than new ones: train it afresh."
            )
        return Section("Accuracy", [Headlines([on_training]), caution])

    matrix, folds = validation.matrix, validation.fold_scores
    ranking = [] if validation.auc is None else [(f"{validation.auc:.3f}", "AUC")]
    blocks: list[Block] = [
        Headlines(
            [
                (percent(matrix.overall), f"overall, on held-out {noun}s"),
                (percent(matrix.balanced), "balanced: each class counts the same"),
                *ranking,
                on_training,
            ]
        ),
        f"The {noun}s were split into {len(folds)} folds, and each fold was classified by a model "
        f"that had seen none of its {noun}s. Folds scored from {percent(min(folds))} to "
        f"{percent(max(folds))}. The saved model was trained on all samples. Places that were "
        "chosen as clear examples are easier than the rest of a scene: to publish the accuracy of "
        "a map, assess it with a validation sample.",
    ]
    if ranking:
        blocks.append(
            "AUC, the area under the ROC curve, judges the map of probabilities. It is the chance "
            "that a held-out sample of a class gets a higher probability of that class than a "
            "sample of the other does, averaged over the folds: 0.5 is guessing, and 1 is perfect."
        )
    if validation.not_held_out:
        blocks.append(
            Caution(
                f"{listed(validation.not_held_out)} could not be held out, with only one "
                f"{noun}, and cannot be validated. The figures here leave those samples out."
            )
        )
    if training.resumed_from is not None:
        blocks.append(
            Caution(
                f"This model went on from epoch {training.resumed_from} of another, which may have "
                "seen these samples. So the folds were trained afresh, with the same settings."
            )
        )
    blocks += [
        matrix_table(matrix, "Error matrix of held-out samples."),
        _class_accuracies(matrix),
    ]
    return Section("Accuracy", blocks)


def _class_accuracies(matrix: ErrorMatrix) -> Table:
    """A class that was never held out had no chance to be right, so it gets no figures."""
    figures = (matrix.users, matrix.producers, matrix.f1)
    users, producers, f1 = np.where(matrix.reference_totals > 0, figures, np.nan)
    return accuracy_table(matrix, list(map(percent, users)), list(map(percent, producers)), f1)


def _learning(training: Training) -> list[Section]:
    model = training.model
    curve, name = model.curve, model.method.error_name
    if len(curve) < 2:
        return []
    caption = f"The learning curve. The model holds {counted(len(model.snapshots), 'snapshot')}."
    if np.isfinite(curve[:, 2]).any():
        caption += " A held-out error that rises while the training error falls means overfitting."
    picture = plot(lambda figure: draw_learning_curve(figure.subplots(), curve, name), caption)
    return [Section("Learning", [picture])]


def _samples(training: Training) -> Section:
    samples, model = training.samples, training.model
    blocks: list[Block] = []
    if samples.labels is None:
        blocks.append(f"{counted(len(samples), 'cell')} were drawn at random from the scene.")
    else:
        weighting, shares = model.method.class_weighting(
            training_data(samples, model.encoding, model.target)
        )
        groups = groups_by_class(samples.labels, samples.groups, len(model.legend))
        columns = zip(
            class_cells(model.legend), model.legend.codes, groups, samples.class_counts(), shares
        )
        header = ["Class", "Code", f"{samples.group_noun.title()}s", "Samples", "Prior or weight"]
        rows: list[list[str | Cell]] = [
            [name, str(code), f"{areas:,}", f"{count:,}", percent(share)]
            for name, code, areas, count, share in columns
        ]
        blocks.append(Table(header, rows, weighting))
        counts = zip(model.legend.names, samples.class_counts())
        scarce = [name for name, count in counts if count <= len(samples.bands)]
        if scarce:
            blocks.append(
                Caution(
                    f"{listed(scarce)}: no more samples than there are inputs, which is too few "
                    "to learn or to validate a class reliably."
                )
            )
    blocks += ["Left out:", Bullets(samples.notes)] if samples.notes else ["Nothing was left out."]
    return Section("Samples", blocks)


def _inputs(training: Training) -> Section:
    rows = []
    for entry in training.model.encoding.inputs:
        kind = entry.band.kind
        figures = [f"{x:,.6g}" for x in (entry.minimum, entry.maximum, entry.mean, entry.deviation)]
        if kind is Kind.CONTINUOUS:
            rows.append([entry.band.name, kind.value if entry.factor else "constant", *figures])
        else:
            described = (
                f"{kind.value} ({len(entry.categories)})" if entry.categories else kind.value
            )
            rows.append([entry.band.name, described, "", "", "", ""])
    caption = "Statistics are of the samples."
    if stack := training.stack:
        caption += f" The grid is that of “{stack.base.name}”: {stack.grid.describe()}."
    header = ["Input", "Kind", "Minimum", "Maximum", "Mean", "Deviation"]
    return Section("Inputs", [Table(header, rows, caption, text_columns=2)])


def _settings(training: Training) -> Section:
    classifier = training.model.method
    values = classifier.checked_settings()
    rows = [
        [setting.label, setting.name.upper(), _shown(values[setting.name])]
        for setting in classifier.settings()
    ]
    blocks: list[Block] = [Table(["Setting", "Parameter", "Value"], rows, text_columns=3)]
    if training.search:
        tried = [
            [title, percent(score)]
            for title, score in zip(training.search.titles, training.search.scores)
        ]
        caption = (
            "The search took the best of these. The accuracy at the top is not this score: each "
            "fold there was classified with settings chosen without it."
        )
        blocks.append(Table(["Candidate", "Score"], tried, caption))
    return Section("Settings", blocks)


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "automatic" if value in (None, "") else str(value)
