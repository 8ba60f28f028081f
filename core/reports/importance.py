"""The section of a training report on which inputs the model relies on."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..base.progress import Progress
from ..figures.page import INK
from ..figures.plots import HELD_OUT_COLOUR, TRAINING_COLOUR
from ..inputs.components import RELATED
from ..models.importance import Importance, permutation_importance, report_sets, source_bands
from ..models.model import Model
from ..rasters.bands import Band
from ..targets.target import Target
from ..validation.folds import held_out_label
from ..validation.training import Training
from .document import Caution, Element, Picture, ReportTable, Section, TableCell
from .plots import name_rows, plot
from .tables import class_cells, percentage_points

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_BARS, _MOST_GROUP_BARS, _LONGEST_NAME = 20, 6, 52
_NOTABLE = 0.01  # a smaller loss for a class is not worth naming
_GROUPS = (
    f"Inputs that correlate by {RELATED} or more on average, shuffled together. They can stand in "
    "for one another, so the group's figure is sounder than that of one alone."
)
_SOURCES = "Each band of the rasters, shuffled together with every input that is derived from it."
_SINGLES = (
    "This is what this model relies on, not what matters on the ground. An input that others "
    "duplicate can score little though it is useful, and a score near or below zero is chance."
)


def importance_section(training: Training, progress: Progress) -> Section:
    """Return one chart, then tables by source band, by correlated group and by single input."""
    model, samples = training.model, training.samples
    held_out = training.validation.importance if training.validation else None
    importance = held_out or _on_training_samples(training, progress)
    sets, bands = importance.sets, model.encoding.bands
    first_source = len(sets) - len(source_bands(model))
    ranked = np.argsort(-importance.drops, kind="stable").tolist()
    sources = {at: bands[sets[at][0]].name for at in ranked if at >= first_source}
    singles = {at: bands[at].name for at in ranked if at < len(bands)}
    groups = {at: [bands[i] for i in sets[at]] for at in ranked if len(bands) <= at < first_source}

    bars = {at: group_name(groups[at], _LONGEST_NAME) for at in list(groups)[:_MOST_GROUP_BARS]}
    bars |= dict(list(singles.items())[: _MOST_BARS - len(bars)])
    blocks = [
        _how_measured(importance, held_out_label(samples)),
        _chart(model, importance, bars, first_source),
    ]
    for title, names, caption in (
        ("Source band", sources, _SOURCES),
        ("Correlated inputs", {at: group_name(own, 200) for at, own in groups.items()}, _GROUPS),
        ("Input", singles, _SINGLES),
    ):
        blocks += [_table(model, importance, title, names, caption)] if names else []
    return Section("Permutation importance", blocks)


def group_name(bands: Sequence[Band], longest: int) -> str:
    """Return as many of the bands' names as fit, with a layer that all share named once."""
    is_one_layer = len({band.layer for band in bands}) == 1 and all(band.label for band in bands)
    names = [bands[0].name, *(band.label if is_one_layer else band.name for band in bands[1:])]
    for count in range(len(names), 0, -1):
        rest = f" and {len(names) - count:,} more" if count < len(names) else ""
        if len(name := ", ".join(names[:count]) + rest) <= longest:
            break
    return name


def _on_training_samples(training: Training, progress: Progress) -> Importance:
    model, samples = training.model, training.samples
    sets = report_sets(model, samples.values)
    return permutation_importance(
        model, samples.values, samples.labels, sets, progress, weights=samples.weights
    )


def _how_measured(importance: Importance, label: str) -> Element:
    if importance.held_out:
        return (
            f"Measured {label}: each fold's model predicted samples that it had not "
            "seen, with the values of one input taken from other samples at random."
        )
    return Caution(
        "Measured on the training samples, not on held-out ones. An input that the model has only "
        "memorised looks important here too."
    )


def _table(
    model: Model, importance: Importance, title: str, names: dict[int, str], caption: str
) -> ReportTable:
    target = model.target
    if target.reported_product != "classes":  # no loss is measured for each class
        rows = [[name, _loss(target, importance.drops[at])] for at, name in names.items()]
        return ReportTable([title, target.loss_name], rows, caption)
    classes, losses = class_cells(model.legend), np.nan_to_num(importance.class_drops)

    def row(at: int) -> list[str | TableCell]:
        worst, overall = int(losses[at].argmax()), percentage_points(importance.drops[at])
        if losses[at, worst] < _NOTABLE:
            return [names[at], "", "", overall]
        return [names[at], classes[worst], percentage_points(losses[at, worst]), overall]

    header = [title, "Class that suffers most", "Its loss, points", "Overall loss, points"]
    return ReportTable(header, list(map(row, names)), caption, text_columns=2)


def _loss(target: Target, drop: float) -> str:
    return percentage_points(drop) if target.score_factor == 100 else f"{round(drop, 3) + 0:.3f}"


def _chart(model: Model, importance: Importance, names: dict[int, str], offered: int) -> Picture:
    target, bars = model.target, list(names)
    factor, has_lines = target.score_factor, importance.held_out and target.class_count > 0
    colours = [HELD_OUT_COLOUR if len(importance.sets[at]) > 1 else TRAINING_COLOUR for at in bars]

    def draw(figure: Figure) -> None:
        axes, rows = figure.subplots(), np.arange(len(bars))
        axes.barh(rows, factor * importance.drops[bars], 0.7, color=colours)
        if has_lines:
            folds = factor * importance.fold_drops[:, bars]
            axes.hlines(rows, folds.min(axis=0), folds.max(axis=0), color=INK, linewidth=1)
        name_rows(axes, list(names.values()), target.loss_name, _LONGEST_NAME)

    caption = "What is lost when an input is shuffled."
    caption += " Orange bars are correlated inputs, together." * (HELD_OUT_COLOUR in colours)
    caption += f" Each bar rests on {importance.trials:,} shuffled values."
    caption += " Lines span the folds." * has_lines
    caption += " The strongest are shown." * (len(bars) < offered)
    return plot(draw, caption, height=0.9 + 0.24 * len(bars))
