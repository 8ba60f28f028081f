"""What the support vector machine adds to the training report."""

from __future__ import annotations

import numpy as np

from ..base.progress import Progress
from ..base.wording import counted, percent
from ..validation.training import Training
from .accuracy import class_cells
from .document import Section, Table, TableCell


def svm_sections(training: Training, progress: Progress) -> list[Section]:
    arrays, legend = training.model.snapshot().arrays, training.model.legend
    vectors = np.bincount(arrays["labels"], minlength=len(legend))
    rows: list[list[str | TableCell]] = [
        [name, f"{used:,}", f"{count:,}", percent(count / used, 0)]
        for name, used, count in zip(class_cells(legend), arrays["sample_counts"], vectors)
    ]
    summary = (
        f"The boundaries rest on {counted(int(vectors.sum()), 'support vector')}: the samples on "
        "or across a margin. Classifying takes time in proportion. "
        f"Gamma is {arrays['gamma'][0]:.3g}."
    )
    caption = "A high share means that the class overlaps others, or that gamma is too high."
    table = Table(["Class", "Samples used", "Support vectors", "Share"], rows, caption)
    return [Section("Support vectors", [summary, table])]


def svm_regression_sections(training: Training, progress: Progress) -> list[Section]:
    arrays = training.model.snapshot().arrays
    summary = (
        f"The surface rests on {counted(len(arrays['vectors']), 'support vector')} among "
        f"{arrays['sample_counts'][0]:,} samples: those that it misses by the tolerance or more. "
        f"Mapping takes time in proportion. Gamma is {arrays['gamma'][0]:.3g}."
    )
    return [Section("Support vectors", [summary])]
