"""What the classical methods add to the training report."""

from __future__ import annotations

import numpy as np

from ..base.progress import Progress
from ..base.rows import rows_by_class, thinned
from ..base.wording import percent
from ..methods.classical.notes import covariance_notes
from ..rasters.bands import Kind
from ..validation.training import Training
from .accuracy import class_cells
from .document import Block, Bullets, Cell, Picture, Section, Table
from .sample_plots import signature_plot


def classical_sections(training: Training, progress: Progress) -> list[Section]:
    model = training.model
    arrays = model.snapshot().arrays
    found = []
    if any(band.kind is Kind.CONTINUOUS for band in model.encoding.bands):
        found.append(Section("Class signatures", [_signatures(training)]))
    if "shrinkage" in arrays:
        notes = covariance_notes(arrays, model.encoding, model.legend.names)
        blocks: list[Block] = [
            Bullets(notes) if notes else "All were used as the samples give them."
        ]
        if arrays["shrinkage"][1:].any():
            blocks.append(_shrinkage_table(training))
        found.append(Section("Covariances", blocks))
    if "whitenings" in arrays and (reject := model.method.checked_settings()["reject"]):
        found.append(Section("Rejection", [_rejection(training, reject)]))
    return found


def _signatures(training: Training) -> Picture:
    labels, legend = training.samples.labelled()
    inputs = training.model.encoding.inputs
    columns = [at for at, entry in enumerate(inputs) if entry.band.kind is Kind.CONTINUOUS]
    centres = np.array([inputs[at].mean for at in columns])
    spreads = np.array([inputs[at].deviation or 1 for at in columns])
    means, deviations = np.empty((2, len(legend), len(columns)))
    for position, rows in enumerate(rows_by_class(labels, len(legend))):
        values = (training.samples.values[rows][:, columns] - centres) / spreads
        means[position], deviations[position] = values.mean(axis=0), values.std(axis=0)
    names = [inputs[at].band.name for at in columns]
    note = "Only continuous inputs are shown. Classes that run close are hard to separate."
    return signature_plot(legend, names, means, deviations, "Deviations from the mean of all", note)


def _shrinkage_table(training: Training) -> Table:
    arrays = training.model.snapshot().arrays
    columns = training.samples.class_counts(), arrays["singular"][1:], arrays["shrinkage"][1:]
    rows: list[list[str | Cell]] = [
        [name, f"{count:,}", "yes" if singular else "no", percent(amount, 0)]
        for name, count, singular, amount in zip(class_cells(training.model.legend), *columns)
    ]
    caption = (
        "A covariance is singular if the class has no more samples than there are inputs, or does "
        "not vary in some direction, as when it lacks a category. At 100 % a class uses the pooled "
        "covariance."
    )
    return Table(["Class", "Samples", "Singular", "Shrinkage"], rows, caption)


def _rejection(training: Training, reject: float) -> str:
    model, values = training.model, training.samples.values
    mapped = model.predict_samples(thinned(values, 5_000))
    return (
        f"A cell is left without a class if it lies farther out than all but {100 * reject:g} % of "
        f"its class's Gaussian. That rejects {percent(np.mean(mapped == len(model.legend)))} of "
        "the training samples. Validation counts a rejected sample as an error."
    )
