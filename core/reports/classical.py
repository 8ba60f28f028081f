"""What the classical methods add to the training report."""

from __future__ import annotations

import numpy as np

from ..base.progress import Progress
from ..base.rows import thinned
from ..base.wording import percent
from ..methods.classical.covariance import covariance_notes
from ..validation.training import Training
from .accuracy import class_cells
from .document import Block, Bullets, Section, Table, TableCell
from .sample_plots import signatures


def classical_sections(training: Training, progress: Progress) -> list[Section]:
    model = training.model
    arrays = model.snapshot().arrays
    found = [Section("Class signatures", signatures(training.samples))]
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


def _shrinkage_table(training: Training) -> Table:
    arrays = training.model.snapshot().arrays
    columns = training.samples.class_counts(), arrays["singular"][1:], arrays["shrinkage"][1:]
    rows: list[list[str | TableCell]] = [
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
