"""The report of a comparison of methods."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Callable, NamedTuple, cast

import numpy as np

from ..base.settings import as_parameters
from ..base.wording import counted, listed, percent
from ..figures.plots import HELD_OUT_COLOUR, TRAINING_COLOUR
from ..maps.preview import Preview
from ..targets.ranking import AUC, BALANCED, OVERALL
from ..targets.suitability import SuitabilityScores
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
from .plots import MOST_IN_LEGEND, draw_class_legend, key_beside, name_rows, plot
from .tables import PRODUCERS_MEANING, USERS_MEANING, class_cells, coefficient, short_number
from .training_record import left_out, sample_sizes, subject

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MAPS_CAPTION = "Each method trained on all samples."


class _TargetSections(NamedTuple):
    """The parts of the report that differ between targets. `_BY_PRODUCT` holds them."""

    scores: Callable[[Comparison, Result], dict[str, str]]  # a method's figures, by their titles
    maps: Callable[[Comparison, Preview], list[Element]] | None = None
    details: Sequence[Callable[[Comparison], Section]] = ()


def comparison_report(comparison: Comparison) -> str:
    """Return the report as HTML."""
    samples, preview = comparison.samples, comparison.preview
    target = samples.supervised()[1]
    own = _BY_PRODUCT[target.reported_product]
    sections = [
        Section("Warnings", list(map(Caution, comparison.warnings))),
        _ranking(comparison, own),
    ]
    if own.maps and preview and preview.cells.valid.any():
        sections.append(Section("The maps", own.maps(comparison, preview)))
    sections += [section(comparison) for section in own.details]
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


def _ranking(comparison: Comparison, own: _TargetSections) -> Section:
    best, samples, measure = comparison.best, comparison.samples, comparison.rank_by
    close = [it.method.name for it in comparison.results[1:] if not comparison.is_clearly_worse(it)]
    name, factor = _measure(comparison)
    score = (coefficient if factor == 1 else percent)(best.mean(measure))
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
    return Section("Accuracy", [*blocks, _summary(comparison, own), _spread(comparison)])


def _measure(comparison: Comparison) -> tuple[str, int]:
    """Return the name of the score that ranks the methods, and 100 if it is shown in per cent."""
    target, measure = comparison.samples.supervised()[1], comparison.rank_by
    name = measure if len(target.measures) > 1 else target.score_name
    return name, 1 if measure == AUC else target.score_factor


def _summary(comparison: Comparison, own: _TargetSections) -> ReportTable:
    rows = [_row(comparison, result, own) for result in comparison.results]
    caption = (
        f"Means ± standard deviations over the splits, {held_out_label(comparison.samples)}. "
        "Clearly worse: behind the first at the 5 % level of a paired t-test, corrected for the "
        "splits' overlap."
    )
    if any("fitted" in title.lower() for title in rows[0]):
        caption += " Fitted: on the samples that the model learned from."
    if "Balanced" in rows[0]:
        caption += " In the balanced accuracy each class counts the same."
    if "Map, s" in rows[0]:
        caption += " Mapping is timed for a million cells on one thread."
    return ReportTable(list(rows[0]), [list(row.values()) for row in rows], caption)


def _row(comparison: Comparison, result: Result, own: _TargetSections) -> dict[str, str]:
    """Return a method's row, by the columns' titles."""
    row = {"Method": result.method.name, **own.scores(comparison, result)}
    if comparison.has_auc:
        row["AUC"] = _with_spread(result.figures(AUC), 3)
    row["Clearly worse"] = "yes" if comparison.is_clearly_worse(result) else ""
    row["Train, s"] = f"{result.seconds:.3f}"
    return row | ({"Map, s": f"{result.seconds_a_million:.2f}"} if len(result.mapped) else {})


def _class_scores(comparison: Comparison, result: Result) -> dict[str, str]:
    is_ranked = comparison.rank_by == BALANCED
    return {
        "Held out, %": _with_spread(100 * result.validation, 1),
        "Fitted, %": _with_spread(100 * result.training, 1),
        "Balanced": percent(result.mean(BALANCED) if is_ranked else result.matrix.balanced),
    }


def _value_scores(comparison: Comparison, result: Result) -> dict[str, str]:
    return {
        "R² held out": _with_spread(result.validation, 3),
        "R² fitted": _with_spread(result.training, 3),
        **{name: short_number(result.mean(name.lower())) for name in ("RMSE", "MAE", "Bias")},
    }


def _suitability_scores(comparison: Comparison, result: Result) -> dict[str, str]:
    scores = cast(SuitabilityScores, result.matrix)
    return {"Presences found": percent(scores.found), "Suitable area": percent(scores.area)}


def _spread(comparison: Comparison) -> Picture:
    results, measure = comparison.results, comparison.rank_by
    name, factor = _measure(comparison)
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
        _name_methods(axes, results, name if factor == 1 else f"{name}, %")
        key_beside(axes)

    return plot(draw, caption, height=1 + 0.3 * len(results))


def _by_class(comparison: Comparison) -> Section:
    producers = f"Producer's accuracy, %: {PRODUCERS_MEANING}"
    users = f"User's accuracy, %: {USERS_MEANING}"
    tables = [
        _class_table(comparison, lambda result: result.matrix.producers, producers, shaded=True),
        _class_table(comparison, lambda result: result.users, users, shaded=True),
    ]
    return Section("Accuracy by class", tables)


def _planes(
    comparison: Comparison, preview: Preview, nodata: float
) -> tuple[np.ndarray, list[str]]:
    """Return the methods' maps (methods, rows, columns), and their names."""
    results, valid = comparison.results, preview.cells.valid
    planes = np.full((len(results), *valid.shape), nodata)
    planes[:, valid] = [result.mapped for result in results]
    return planes, [result.method.name for result in results]


def _value_maps(comparison: Comparison, preview: Preview) -> list[Element]:
    (labels, target), maps = comparison.samples.supervised(), _planes(comparison, preview, np.nan)
    return [value_panels(*maps, preview.grid, target.fitted(labels), _MAPS_CAPTION)]


def _class_maps(comparison: Comparison, preview: Preview) -> list[Element]:
    legend, cells = comparison.samples.labelled()[1], int(preview.cells.valid.sum())
    note = (
        f"Each class's share of the map, %, from {counted(cells, 'cell')} spread evenly over the "
        "scene. Methods of the same accuracy can map very different areas."
    )
    maps = _planes(comparison, preview, len(legend))
    return [
        class_panels(*maps, preview.grid, legend, _MAPS_CAPTION),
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
            axes.barh(rows, widths, left=left, color=entry.colour)
        _name_methods(axes, results, "Share of the map, %")
        axes.set_xlim(0, 100)
        if len(legend) <= MOST_IN_LEGEND:
            draw_class_legend(axes, legend)

    height = 0.8 + max(0.26 * len(results), 0.18 * min(len(legend), MOST_IN_LEGEND))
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


_BY_PRODUCT = {
    "classes": _TargetSections(_class_scores, _class_maps, [_by_class]),
    "values": _TargetSections(_value_scores, _value_maps),
    "probabilities": _TargetSections(_value_scores),
    "suitability": _TargetSections(_suitability_scores, _class_maps),
}
