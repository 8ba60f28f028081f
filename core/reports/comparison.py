"""The report of a comparison of methods."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Callable

import numpy as np

from ..base.settings import as_parameters
from ..base.wording import counted, listed, percent
from ..figures.plots import HELD_OUT_COLOUR, TRAINING_COLOUR, plain
from ..validation.comparison import Comparison, Result, deviation
from .accuracy import class_cells
from .bars import key_beside, name_rows
from .document import (
    Block,
    Bullets,
    Caution,
    Cell,
    Headlines,
    Picture,
    Section,
    Table,
    render_report,
)
from .plots import plot

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MAP_COLUMNS = 4
_MOST_IN_LEGEND = 20


def comparison_report(comparison: Comparison, valid: np.ndarray) -> str:
    """`valid` (rows, columns) places the compared cells in an overview of the scene."""
    samples = comparison.samples
    sizes = (
        counted(len(comparison.results), "method"),
        counted(len(samples.labelled()[1]), "class", "classes"),
        counted(len(samples), "sample"),
    )
    sections = [_ranking(comparison), _by_class(comparison)]
    if valid.any():
        sections.append(_maps(comparison, valid))
    notes = [*samples.notes, *_changed_settings(comparison.results)]
    if notes:
        sections.append(Section("Samples and settings", [Bullets(notes)]))
    return render_report("Comparison of methods", ", ".join(sizes), sections)


def _ranking(comparison: Comparison) -> Section:
    best, noun = comparison.results[0], comparison.samples.group_noun
    close = [
        r.classifier.name for r in comparison.results[1:] if not comparison.is_clearly_worse(r)
    ]
    blocks: list[Block] = [
        Headlines(
            [
                (best.classifier.name, "scored highest"),
                (percent(best.validation.mean()), f"on held-out {noun}s"),
            ]
        ),
        f"Every method met the same {counted(len(comparison.splits), 'split')}, which held out "
        f"whole {noun}s with {percent(comparison.held_out_share, 0)} of the samples on average. "
        + (f"These splits cannot tell the winner from {listed(close)}. " if close else "")
        + "The winner was picked on these same figures, so its score is a little optimistic.",
        *map(Caution, comparison.skipped),
    ]
    names, totals = best.matrix.legend.names, best.matrix.reference_totals
    untested = [name for name, total in zip(names, totals) if not total]
    if untested:
        blocks.append(Caution(f"Never held out, for want of {noun}s: {listed(untested)}."))
    return Section("Accuracy", [*blocks, _summary(comparison), _spread(comparison.results)])


def _summary(comparison: Comparison) -> Table:
    header = ["Method", "Validation", "Training", "Balanced", "Clearly worse"]
    rows = [
        [
            result.classifier.name,
            _with_spread(result.validation),
            _with_spread(result.training),
            percent(result.matrix.balanced),
            "yes" if comparison.is_clearly_worse(result) else "",
            f"{result.seconds:.3f}",
            f"{result.seconds_a_million:.2f}",
        ]
        for result in comparison.results
    ]
    caption = (
        "Means ± standard deviations over the splits. In the balanced accuracy each class counts "
        "the same. Clearly worse: behind the first at the 5 % level of a paired t-test, corrected "
        "for the splits' overlap. Classifying is timed for a million cells on one thread."
    )
    return Table([*header, "Train, s", "Classify, s"], rows, caption)


def _spread(results: Sequence[Result]) -> Picture:
    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        rows = np.arange(len(results))
        for label, colour, shift, values in (
            ("Training", TRAINING_COLOUR, -0.15, [result.training for result in results]),
            ("Held out", HELD_OUT_COLOUR, 0.15, [result.validation for result in results]),
        ):
            percents = 100 * np.array(values)
            axes.plot(percents, rows + shift, "o", color=colour, alpha=0.3, ms=4, mew=0)
            axes.plot(percents.mean(axis=1), rows + shift, "D", color=colour, ms=6, label=label)
        _name_methods(axes, results, "Overall accuracy, %")
        key_beside(axes)

    caption = "A dot for each split, and a diamond for the mean. A wide gap means overfitting."
    return plot(draw, caption, height=1 + 0.3 * len(results))


def _by_class(comparison: Comparison) -> Section:
    producers = "Producer's accuracy, %: of what truly is the class, the share that is found."
    users = "User's accuracy, %: of what is mapped as the class, the share that is right."
    tables = [
        _class_table(comparison, lambda result: result.matrix.producers, producers, shaded=True),
        _class_table(comparison, lambda result: result.users, users, shaded=True),
    ]
    return Section("Accuracy by class", tables)


def _maps(comparison: Comparison, valid: np.ndarray) -> Section:
    caption = (
        f"Each class's share of the map, %, from {counted(int(valid.sum()), 'cell')} spread evenly "
        "over the scene. Methods of the same accuracy can map very different areas."
    )
    shares = _class_table(comparison, lambda result: result.shares, caption, shaded=False)
    return Section("The maps", [_thumbnails(comparison, valid), _share_bars(comparison), shares])


def _thumbnails(comparison: Comparison, valid: np.ndarray) -> Picture:
    results = comparison.results
    # After the classes come rejected cells, then nodata.
    palette = np.vstack([comparison.samples.labelled()[1].rgb, [[0] * 3, [255] * 3]])
    columns = min(len(results), _MAP_COLUMNS)
    rows = math.ceil(len(results) / columns)

    def draw(figure: Figure) -> None:
        for index, result in enumerate(results):
            positions = np.full(valid.shape, -1)
            positions[valid] = result.mapped
            axes = figure.add_subplot(rows, columns, index + 1)
            axes.imshow(palette[positions].astype(np.uint8), interpolation="nearest")
            axes.set_title(textwrap.fill(result.classifier.name, 28), fontsize=8)
            axes.set_axis_off()

    height = rows * (0.3 + 7.5 / columns * min(valid.shape[0] / valid.shape[1], 1.2))
    return plot(draw, "Each method trained on all samples.", height=height)


def _share_bars(comparison: Comparison) -> Picture:
    results, legend = comparison.results, comparison.samples.labelled()[1]
    shares = 100 * np.array([result.shares for result in results])

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        starts = shares.cumsum(axis=1) - shares
        for entry, widths, left in zip(legend.classes, shares.T, starts.T):
            rows = range(len(results))
            axes.barh(rows, widths, left=left, color=entry.colour, label=plain(entry.name))
        _name_methods(axes, results, "Share of the map, %")
        axes.set_xlim(0, 100)
        if len(legend) <= _MOST_IN_LEGEND:
            key_beside(axes, 8)

    height = 0.8 + max(0.26 * len(results), 0.18 * min(len(legend), _MOST_IN_LEGEND))
    return plot(draw, "How each method divides the scene.", height=height)


def _class_table(
    comparison: Comparison, figures: Callable[[Result], np.ndarray], caption: str, shaded: bool
) -> Table:
    def cell(share: float) -> Cell:
        if math.isnan(share):
            return Cell("–")
        return Cell(f"{100 * share:.1f}", shade=2 * share - 1 if shaded else 0)

    rows: list[list[str | Cell]] = [
        [result.classifier.name, *map(cell, figures(result))] for result in comparison.results
    ]
    return Table(["Method", *class_cells(comparison.samples.labelled()[1])], rows, caption)


def _changed_settings(results: Sequence[Result]) -> list[str]:
    lines = []
    for classifier in (result.classifier for result in results):
        values = classifier.checked_settings()
        changed = {
            setting.name: values[setting.name]
            for setting in classifier.settings()
            if values[setting.name] != setting.default and setting.name not in ("method", "seed")
        }
        if changed:
            lines.append(f"{classifier.name} ran with {as_parameters(changed)}.")
    return lines


def _with_spread(accuracies: np.ndarray) -> str:
    spread = f" ± {100 * deviation(accuracies):.1f}" if len(accuracies) > 1 else ""
    return f"{100 * accuracies.mean():.1f}{spread} %"


def _name_methods(axes: Axes, results: Sequence[Result], measure: str) -> None:
    name_rows(axes, [result.classifier.name for result in results], measure, longest=60)
