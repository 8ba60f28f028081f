"""The report of a comparison of methods."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Callable, cast

import numpy as np

from ..base.settings import as_parameters
from ..base.wording import counted, listed, percent
from ..figures.plots import HELD_OUT_COLOUR, TRAINING_COLOUR, plain
from ..maps.preview import Preview
from ..targets.classes import Classes
from ..targets.quantity import Quantity
from ..targets.ranking import AUC, BALANCED, OVERALL
from ..targets.suitability import Suitability, SuitabilityScores
from ..validation.comparison_results import Comparison, Result, deviation
from ..validation.folds import held_out_label
from .document import (
    Caution,
    Element,
    Headlines,
    Picture,
    ReportTable,
    Section,
    TableCell,
    render_report,
)
from .holding_out import buffer_sentence, map_accuracy_note
from .map_pictures import class_panels, value_panels
from .plots import key_beside, name_rows, plot
from .quantity_sections import amount, coefficient
from .tables import class_cells
from .training_record import left_out, sample_sizes, subject

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_IN_LEGEND = 20


def comparison_report(comparison: Comparison) -> str:
    """Return the report as HTML."""
    samples, preview = comparison.samples, comparison.preview
    target = samples.supervised()[1]
    sections = [Section("Warnings", list(map(Caution, comparison.warnings))), _ranking(comparison)]
    if preview and preview.cells.valid.any():
        sections.append(Section("The maps", _maps(comparison, preview)))
    if isinstance(target, Classes) and not isinstance(target, Suitability):
        sections.append(_by_class(comparison))
    changed = _changed_settings(comparison.results)
    record: list[Element] = [
        f"There are {sample_sizes(samples)}, with these inputs: "
        f"{listed(band.name for band in samples.bands)}.",
        *left_out(samples),
        *changed,
        f"All {'other ' if changed else ''}settings had their defaults.",
    ]
    sizes = subject(target, samples, counted(len(comparison.results), "method"))
    sections.append(Section("Samples and settings", record))
    return render_report("Comparison of methods", sizes, sections)


def _ranking(comparison: Comparison) -> Section:
    best, samples, measure = comparison.best, comparison.samples, comparison.rank_by
    close = [it.method.name for it in comparison.results[1:] if not comparison.is_clearly_worse(it)]
    name = measure if isinstance(samples.target, Classes) else "R²"
    score = (coefficient if name in (AUC, "R²") else percent)(best.mean(measure))
    blocks: list[Element] = [
        Headlines(
            [(best.method.name, "scored highest"), (score, f"{name} {held_out_label(samples)}")]
        ),
        f"Every method met the same {counted(len(comparison.splits), 'split')}, which held out "
        f"whole {samples.group_noun}s with {percent(comparison.held_out_share, 0)} of the samples "
        f"on average. {buffer_sentence(samples, comparison.smooth)} "
        + (f"These splits cannot tell the winner from {listed(close)}. " if close else "")
        + "The winner was picked on these same figures, so its score is a little optimistic.",
        map_accuracy_note(samples),
    ]
    return Section("Accuracy", [*blocks, _summary(comparison), _spread(comparison)])


def _summary(comparison: Comparison) -> ReportTable:
    rows = [_figures(comparison, result) for result in comparison.results]
    caption = (
        f"Means ± standard deviations over the splits, {held_out_label(comparison.samples)}. "
        "Clearly worse: behind the first at the 5 % level of a paired t-test, corrected for the "
        "splits' overlap."
    )
    if not isinstance(comparison.samples.target, Suitability):
        caption += " Fitted: on the samples that the model learned from."
    if "Balanced" in rows[0]:
        caption += " In the balanced accuracy each class counts the same."
    if "Map, s" in rows[0]:
        caption += " Mapping is timed for a million cells on one thread."
    return ReportTable(list(rows[0]), [list(row.values()) for row in rows], caption)


def _figures(comparison: Comparison, result: Result) -> dict[str, str]:
    """Return a method's row, by the columns' titles."""
    row = {"Method": result.method.name}
    if isinstance(comparison.samples.target, Suitability):
        scores = cast(SuitabilityScores, result.matrix)
        row |= {"Presences found": percent(scores.found), "Suitable area": percent(scores.area)}
    elif isinstance(comparison.samples.target, Classes):
        is_ranked = comparison.rank_by == BALANCED
        row["Held out, %"] = _with_spread(100 * result.validation, 1)
        row["Fitted, %"] = _with_spread(100 * result.training, 1)
        row["Balanced"] = percent(result.mean(BALANCED) if is_ranked else result.matrix.balanced)
    else:
        row["R² held out"] = _with_spread(result.validation, 3)
        row["R² fitted"] = _with_spread(result.training, 3)
        row |= {name: amount(result.mean(name.lower())) for name in ("RMSE", "MAE", "Bias")}
    if comparison.has_auc:
        row["AUC"] = _with_spread(result.figures(AUC), 3)
    row["Clearly worse"] = "yes" if comparison.is_clearly_worse(result) else ""
    row["Train, s"] = f"{result.seconds:.3f}"
    return row | ({"Map, s": f"{result.seconds_a_million:.2f}"} if len(result.mapped) else {})


def _spread(comparison: Comparison) -> Picture:
    results, measure = comparison.results, comparison.rank_by
    name = measure if isinstance(comparison.samples.target, Classes) else "R²"
    factor, name = (1, name) if name in (AUC, "R²") else (100, f"{name}, %")
    series = [("Held out", HELD_OUT_COLOUR, 0.15, [it.figures(measure) for it in results])]
    caption = (
        f"A dot for each split {held_out_label(comparison.samples)}, and a diamond for the mean."
    )
    if measure == OVERALL:
        series.append(("Fitted", TRAINING_COLOUR, -0.15, [it.training for it in results]))
        caption += " A wide gap means overfitting."

    def draw(figure: Figure) -> None:
        axes, rows = figure.subplots(), np.arange(len(results))
        for label, colour, shift, values in series:
            scores = factor * np.ma.masked_invalid(values)
            axes.plot(scores, rows + shift, "o", color=colour, alpha=0.3, ms=4, mew=0)
            axes.plot(scores.mean(axis=1), rows + shift, "D", color=colour, ms=6, label=label)
        _name_methods(axes, results, name)
        key_beside(axes)

    return plot(draw, caption, height=1 + 0.3 * len(results))


def _by_class(comparison: Comparison) -> Section:
    producers = "Producer's accuracy, %: of what truly is the class, the share that is found."
    users = "User's accuracy, %: of what is mapped as the class, the share that is right."
    tables = [
        _class_table(comparison, lambda result: result.matrix.producers, producers, shaded=True),
        _class_table(comparison, lambda result: result.users, users, shaded=True),
    ]
    return Section("Accuracy by class", tables)


def _maps(comparison: Comparison, preview: Preview) -> list[Element]:
    (labels, target), valid = comparison.samples.supervised(), preview.cells.valid
    names, caption = (
        [it.method.name for it in comparison.results],
        "Each method trained on all samples.",
    )
    blank = len(target.legend) if isinstance(target, Classes) else np.nan
    planes = np.full((len(names), *valid.shape), blank)
    planes[:, valid] = [result.mapped for result in comparison.results]
    if isinstance(target, Quantity):
        return [value_panels(planes, names, preview.grid, target.fitted(labels), caption)]
    if not isinstance(target, Classes):
        return []
    note = (
        f"Each class's share of the map, %, from {counted(int(valid.sum()), 'cell')} spread evenly "
        "over the scene. Methods of the same accuracy can map very different areas."
    )
    return [
        class_panels(planes, names, preview.grid, target.legend, caption),
        _share_bars(comparison),
        _class_table(comparison, lambda result: result.shares, note, shaded=False),
    ]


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
) -> ReportTable:
    def cell(share: float) -> TableCell:
        if math.isnan(share):
            return TableCell("–")
        return TableCell(f"{100 * share:.1f}", shade=2 * share - 1 if shaded else 0)

    rows: list[list[str | TableCell]] = [
        [result.method.name, *map(cell, figures(result))] for result in comparison.results
    ]
    return ReportTable(["Method", *class_cells(comparison.samples.labelled()[1])], rows, caption)


def _changed_settings(results: Sequence[Result]) -> list[str]:
    lines = []
    for method in (result.method for result in results):
        values = method.checked_settings()
        changed = {
            setting.name: values[setting.name]
            for setting in method.settings()
            if values[setting.name] != setting.default
            and setting.name not in ("method", "kind", "seed")
        }
        if changed:
            lines.append(f"{method.name} ran with {as_parameters(changed)}.")
    return lines


def _with_spread(figures: np.ndarray, digits: int) -> str:
    known = figures[np.isfinite(figures)]
    spread = f" ± {deviation(known):.{digits}f}" if len(known) > 1 else ""
    return f"{known.mean():.{digits}f}{spread}" if len(known) else "–"


def _name_methods(axes: Axes, results: Sequence[Result], measure: str) -> None:
    name_rows(axes, [result.method.name for result in results], measure, longest=60)
