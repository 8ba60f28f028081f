"""What the forest adds to the training report."""

from __future__ import annotations

import numpy as np

from ..base.progress import Progress
from ..base.wording import counted
from ..targets.target import QUANTITY
from ..validation.training import Training
from .bars import share_bars
from .document import Section


def forest_sections(training: Training, progress: Progress) -> list[Section]:
    encoding, arrays = training.model.encoding, training.model.snapshot().arrays
    splits = arrays["sizes"][:, 0]
    shares = np.bincount(encoding.feature_inputs, arrays["importances"])
    names = [band.name for band in encoding.bands]
    size = (
        f"The forest has {counted(len(splits), 'tree')} of {splits.min():,} to {splits.max():,} "
        "splits. "
    )
    if training.model.target.kind == QUANTITY:
        impurity, size = "squared error", size + "A cell's value is the mean of the trees' values."
    else:
        impurity = "Gini impurity"
        size += "A cell's confidence follows from how the trees' votes are divided."
    caption = (
        "What the trees split on. This is measured on the training samples: it flatters inputs "
        "with many distinct values, and correlated inputs share their credit."
    )
    bars = share_bars(names, shares, f"Share of the decrease in {impurity}, %", caption)
    return [Section("The trees", [size, bars])]
