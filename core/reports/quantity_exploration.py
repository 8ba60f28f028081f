"""The report that explores the samples of a quantity before any training."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from ..base.progress import SILENT, Progress
from ..base.rows import thinned
from ..base.wording import counted
from ..figures.plots import TRAINING_COLOUR, plain, tidy_axes
from ..inputs.encoding import Encoding
from ..samples.samples import Samples
from .document import (
    Caution,
    Element,
    Picture,
    ReportTable,
    Section,
    render_report,
    titled_bullets,
)
from .exploration import alike_inputs
from .map_pictures import sample_map
from .plots import label_small_axes, plot

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_ROWS, _MOST_PANELS, _MOST_DOTS = 30, 9, 3_000


class QuantityExploration:
    """How a quantity is distributed, and how each encoded input follows it."""

    def __init__(self, samples: Samples) -> None:
        from scipy.stats import rankdata

        self.samples = samples
        self.values, target = samples.supervised()
        self.name = target.output_names[0]
        self.encoding = Encoding.fit(samples.bands, samples.values)
        self.names = self.encoding.feature_names
        self.features = self.encoding.encode_rows(samples.values)
        ranks = rankdata(self.values)
        self.correlations = np.array([_correlation(rankdata(x), ranks) for x in self.features.T])
        self.order = np.argsort(-np.abs(self.correlations), kind="stable").tolist()

    def sentence(self) -> str:
        """Return a sentence that names the inputs with the strongest rank correlations."""
        best = (f"“{self.names[i]}” ({self.correlations[i]:.2f})" for i in self.order[:3])
        return f"By rank correlation, “{self.name}” follows these inputs best: {', '.join(best)}."


def quantity_report(found: QuantityExploration, progress: Progress = SILENT) -> str:
    """Return the report as HTML."""
    sections = [_distribution(found)]
    progress.advance(0.3)
    sections.append(_inputs(found))
    samples = found.samples
    sizes = (found.name, counted(len(samples.bands), "input"), counted(len(samples), "sample"))
    return render_report("Samples", ", ".join(sizes), sections)


def _distribution(found: QuantityExploration) -> Section:
    values, samples = found.values, found.samples
    header = [
        "Minimum",
        "Lower quartile",
        "Median",
        "Upper quartile",
        "Maximum",
        "Mean",
        "Deviation",
    ]
    figures = [*np.percentile(values, [0, 25, 50, 75, 100]), values.mean(), values.std()]
    groups = counted(len(np.unique(samples.groups)), samples.group_noun)

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        axes.hist(values, min(50, 5 + int(math.sqrt(len(values)))), color=TRAINING_COLOUR)
        axes.set(xlabel=plain(found.name), ylabel="Samples")
        tidy_axes(axes)

    blocks: list[Element] = [
        *map(Caution, samples.warnings),
        ReportTable(header, [[f"{x:,.5g}" for x in figures]], f"From {groups}.", text_columns=0),
        plot(draw, "A long tail of high values may suit a log scale.", 7.5, 2.6),
        *sample_map(samples),
        *titled_bullets("Left out:", samples.minor_notes),
    ]
    return Section("Distribution", blocks)


def _inputs(found: QuantityExploration) -> Section:
    rows = [[found.names[i], f"{found.correlations[i]:.2f}"] for i in found.order[:_MOST_ROWS]]
    caption = "Spearman's correlation, from −1 to 1. An input near 0 may still help beside others."
    blocks: list[Element] = [
        found.sentence(),
        _scatter_plots(found),
        ReportTable(["Input", "Rank correlation"], rows, caption),
    ]
    return Section("Inputs", [*blocks, *alike_inputs(found.features, found.names)])


def _scatter_plots(found: QuantityExploration) -> Picture:
    inputs = list(dict.fromkeys(found.encoding.feature_inputs[found.order]))[:_MOST_PANELS]
    across = min(len(inputs), 3)
    down = math.ceil(len(inputs) / across)
    table, values = thinned(found.samples.values, _MOST_DOTS), thinned(found.values, _MOST_DOTS)

    def draw(figure: Figure) -> None:
        for place, column in enumerate(inputs):
            axes = figure.add_subplot(down, across, place + 1)
            axes.scatter(
                table[:, column], values, s=6, color=TRAINING_COLOUR, alpha=0.5, linewidths=0
            )
            name = found.samples.bands[column].name
            label_small_axes(axes, name, "" if place % across else found.name)

    return plot(
        draw, "The quantity against each input, the strongest first.", 7.5, 2.2 * down + 0.3
    )


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.corrcoef(first, second)[0, 1]) if np.ptp(first) and np.ptp(second) else 0.0
