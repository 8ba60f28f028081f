"""The sections of a training report that record its inputs and settings, and count its samples."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from ..base.defaults import SMOOTH, THRESHOLD
from ..base.settings import Setting
from ..base.wording import counted
from ..maps.preview import Preview
from ..models.model import Model
from ..rasters.bands import Kind
from ..samples.samples import Samples
from ..targets.target import Target
from ..validation.search import Search
from ..validation.training import Training
from .document import Bullets, Element, ReportTable, Section, TableCell


def subject(target: Target, samples: Samples, between: str) -> str:
    """Return a report's subtitle, such as '4 classes, 6 inputs, 200 samples'."""
    labels = np.zeros(len(samples)) if samples.labels is None else samples.labels
    return f"{target.describe_outputs()}, {between}, {target.describe_samples(labels)}"


def left_out(samples: Samples) -> list[Element]:
    """Return the notes on samples that were left out, except those already shown as warnings."""
    if samples.minor_notes:
        return ["Left out:", Bullets(samples.minor_notes)]
    return [] if samples.notes else ["Nothing was left out."]


def sample_sizes(samples: Samples) -> str:
    groups = counted(len(np.unique(samples.groups)), samples.group_noun)
    return f"{counted(len(samples), 'sample')} in {groups}"


def smoothing_note(model: Model, preview: Preview) -> str:
    """Return a sentence for the caption of a map whose thinned cells are smoothed only roughly."""
    is_rough = model.smooth and preview.is_thinned
    return " This small picture is less smooth than the map." if is_rough else ""


def inputs_section(training: Training) -> Section:
    model, rows = training.model, []
    for entry in model.encoding.inputs:
        kind = entry.band.kind
        figures = [f"{x:,.6g}" for x in (entry.minimum, entry.maximum, entry.mean, entry.deviation)]
        if kind is Kind.CONTINUOUS:
            rows.append([entry.band.name, kind.value if entry.factor else "constant", *figures])
        else:
            count = f" ({len(entry.categories)})" if entry.categories else ""
            rows.append([entry.band.name, kind.value + count, "", "", "", ""])
    stack = training.stack
    caption = "Statistics are of the samples. " + (
        f"The grid is that of “{stack.rasters.base.name}”: {stack.grid.describe()}."
        if stack
        else "The inputs are fields of a table. To map, give rasters of the same names."
    )
    header = ["Input", "Kind", "Minimum", "Maximum", "Mean", "Deviation"]
    blocks: list[Element] = [ReportTable(header, rows, caption, text_columns=2)]
    if recipe := model.recipe.describe(model.layer_bands):
        blocks = ["The model derives these inputs from the rasters:", Bullets(recipe), *blocks]
    return Section("Inputs", blocks)


def settings_section(training: Training) -> Section:
    model = training.model
    values = model.method.checked_settings()
    rows: list[list[str | TableCell]] = [
        [it.label, it.name.upper(), _shown(it, values[it.name], _chosen(model, it.name))]
        for it in model.method.settings()
    ]
    rows.append([SMOOTH.label, "SMOOTH", str(model.smooth)])
    if model.threshold is not None:
        rows.append([THRESHOLD.label, "THRESHOLD", f"{model.threshold:.3g}"])
    caption = f"The settings of the saved model: {model.method.name}."
    blocks: list[Element] = [
        ReportTable(["Setting", "Parameter", "Value"], rows, caption, text_columns=3)
    ]
    if training.search:
        blocks += _search(training, training.search)
    return Section("Settings", blocks)


def _search(training: Training, search: Search) -> list[Element]:
    target = training.model.target
    tried = [[it, target.format_score(score)] for it, score in zip(search.titles, search.scores)]
    caption = (
        "These scores are for choosing. The figures at the top are the ones to quote: each fold "
        "there was predicted after a choice that was made without it."
    )
    return [
        f"The search chose {search.choice}.",
        ReportTable(["Tried", target.score_name], tried, caption),
    ]


def _chosen(model: Model, name: str) -> float | None:
    """Return what the method made of an automatic setting, where its final state records that."""
    final = model.snapshot()
    found = final.epoch if name == "epochs" else final.info.get(name, final.arrays.get(name))
    numbers = np.ravel([] if found is None else found)
    return float(numbers[0]) if len(numbers) == 1 and numbers.dtype.kind in "iuf" else None


def _shown(setting: Setting[Any], value: object, chosen: float | None) -> str:
    """Return a value. For an automatic one, return what was chosen, or else the rule."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value not in (None, ""):
        return str(value)
    if chosen is not None:
        return f"{chosen:,.4g} (automatic)"
    rule = re.search(r"Left out, (.*?)\.(?: |$)", setting.help)
    return f"automatic: {rule[1]}" if rule else "automatic"
