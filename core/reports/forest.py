"""What the forest adds to the training report."""

from __future__ import annotations

from ..base.progress import Progress
from ..base.wording import counted
from ..targets.target import QUANTITY
from ..validation.training import Training
from .document import Section


def forest_sections(training: Training, progress: Progress) -> list[Section]:
    splits = training.model.snapshot().arrays["sizes"][:, 0]
    size = f"{counted(len(splits), 'tree')} of {splits.min():,} to {splits.max():,} splits"
    reading = (
        "A cell's value is the mean of the trees' values."
        if training.model.target.kind == QUANTITY
        else "A cell's confidence follows from how the trees' votes are divided."
    )
    return [Section("The trees", [f"The forest has {size}. {reading}"])]
