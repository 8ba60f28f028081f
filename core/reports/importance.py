"""The section of a training report on which inputs the model relies on."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..base.progress import Progress
from ..base.wording import listed
from ..figures.plots import HELD_OUT_COLOUR, TRAINING_COLOUR
from ..inputs.correlation import RELATED
from ..models.importance import Importance, inputs_and_groups, permutation_importance
from ..validation.training import Training
from .accuracy import class_cells
from .bars import name_rows
from .document import Block, Caution, Cell, Section, Table
from .plots import plot

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_BARS = 20
_FINDINGS = ("Class that suffers most", "Its loss, points", "Overall loss, points")
_NOTABLE = 0.01  # a smaller loss for a class is not worth naming


def importance_section(training: Training, progress: Progress) -> Section:
    model, samples = training.model, training.samples
    held_out = training.validation.importance if training.validation else None
    importance = held_out or _on_training_samples(training, progress.part(0.5, 1))
    ranked = np.argsort(-importance.drops, kind="stable").tolist()
    groups = [index for index in ranked if len(importance.sets[index]) > 1]
    singles = [index for index in ranked if len(importance.sets[index]) == 1]
    names = {index: model.encoding.bands[importance.sets[index][0]].name for index in singles}
    names |= {
        index: f"Group\N{NO-BREAK SPACE}{number}" for number, index in enumerate(groups, start=1)
    }

    bars = groups[: _MOST_BARS // 2]
    bars += singles[: _MOST_BARS - len(bars)]
    caption = "Accuracy lost when an input, or a group of correlated inputs, is shuffled."
    caption += f" Each bar rests on {importance.trials:,} shuffled values."
    caption += " Lines span the folds." if importance.held_out else ""
    caption += " The strongest are shown." if len(bars) < len(ranked) else ""
    height = 0.9 + 0.24 * len(bars)
    blocks: list[Block] = [
        _how_measured(importance, samples.group_noun),
        plot(lambda figure: _draw(figure, importance, bars, names), caption, height=height),
    ]
    if groups:
        blocks.append(_group_table(training, importance, groups, names))
    rows = [[names[index], *_findings(training, importance, index)] for index in singles]
    note = (
        "This is what this model relies on, not what matters on the ground. An input that others "
        "duplicate can score little though it is useful, and a score near or below zero is chance."
    )
    blocks.append(Table(["Input", *_FINDINGS], rows, note, text_columns=2))
    return Section("Permutation importance", blocks)


def _on_training_samples(training: Training, progress: Progress) -> Importance:
    model, samples = training.model, training.samples
    sets = inputs_and_groups(model, samples.values)
    return permutation_importance(model, samples.values, samples.labels, sets, progress)


def _how_measured(importance: Importance, noun: str) -> Block:
    if importance.held_out:
        return (
            f"Measured on held-out {noun}s: each fold's model classified samples that it had not "
            "seen, with the values of one input taken from other samples at random."
        )
    return Caution(
        "Measured on the training samples, not on held-out ones. An input that the model has only "
        "memorised looks important here too."
    )


def _group_table(
    training: Training, importance: Importance, groups: Sequence[int], names: dict[int, str]
) -> Table:
    bands = training.model.encoding.bands
    rows = [
        [
            names[index],
            listed(bands[position].name for position in importance.sets[index]),
            *_findings(training, importance, index),
        ]
        for index in groups
    ]
    caption = (
        f"Inputs that correlate by {RELATED} or more on average, shuffled together. They can stand "
        "in for one another, and shuffling one alone makes cells that do not occur, so the group's "
        "figure is the sounder one."
    )
    return Table(["Group", "Inputs", *_FINDINGS], rows, caption, text_columns=3)


def _findings(training: Training, importance: Importance, index: int) -> list[str | Cell]:
    losses = np.nan_to_num(importance.class_drops[index])
    worst, overall = int(losses.argmax()), _points(importance.drops[index])
    if losses[worst] < _NOTABLE:
        return ["", "", overall]
    return [class_cells(training.model.legend)[worst], _points(losses[worst]), overall]


def _points(fraction: float) -> str:
    return f"{round(100 * float(fraction), 1) + 0:.1f}"


def _draw(
    figure: Figure, importance: Importance, bars: Sequence[int], names: dict[int, str]
) -> None:
    axes, rows = figure.subplots(), np.arange(len(bars))
    colours = [HELD_OUT_COLOUR if len(importance.sets[i]) > 1 else TRAINING_COLOUR for i in bars]
    axes.barh(rows, 100 * importance.drops[bars], 0.7, color=colours)
    if importance.held_out:
        folds = 100 * importance.fold_drops[:, bars]
        axes.hlines(rows, folds.min(axis=0), folds.max(axis=0), color="#1f2933", linewidth=1)
    name_rows(axes, [names[index] for index in bars], "Overall accuracy lost, points")
