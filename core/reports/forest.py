"""What the forest adds to the training report."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..models.training import Training
from ..wording import counted
from .document import Section
from .plots import TRAINING_COLOUR, plain, plot, tidy_axes

if TYPE_CHECKING:
    from matplotlib.figure import Figure


_MOST_BARS = 25


def forest_sections(training: Training) -> list[Section]:
    encoding, arrays = training.model.encoding, training.model.snapshot().arrays
    splits = arrays["sizes"][:, 0]
    shares = np.bincount(encoding.feature_inputs, arrays["importances"])
    shown = np.argsort(shares)[-_MOST_BARS:]

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        names = [plain(encoding.bands[position].name) for position in shown]
        axes.barh(range(len(shown)), 100 * shares[shown], color=TRAINING_COLOUR, tick_label=names)
        axes.set_xlabel("Share of the decrease in Gini impurity, %")
        tidy_axes(axes)

    size = (
        f"The forest has {counted(len(splits), 'tree')} of {splits.min():,} to {splits.max():,} "
        "splits. A cell's confidence follows from how the trees' votes are divided."
    )
    caption = (
        "What the trees split on. This is measured on the training samples: it flatters inputs "
        "with many distinct values, and correlated inputs share their credit."
    )
    return [Section("The trees", [size, plot(draw, caption, height=0.9 + 0.24 * len(shown))])]
