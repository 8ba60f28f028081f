"""The sections of a training report that record its samples, inputs and settings."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..base.defaults import SMOOTH, THRESHOLD
from ..base.settings import Setting
from ..base.wording import counted, listed, percent
from ..models.fitting import training_data
from ..models.model import Model
from ..rasters.bands import Kind
from ..samples.folds import groups_by_class
from ..samples.samples import Samples
from ..targets.classes import Classes
from ..targets.quantity import Quantity
from ..targets.suitability import Suitability
from ..targets.target import Target
from ..validation.search import Search
from ..validation.training import Training
from .document import Bullets, Caution, Element, ReportTable, Section, TableCell
from .holding_out import shown_score
from .tables import class_cells


def subject(target: Target, samples: Samples, between: str) -> str:
    """Return a report's subtitle, such as '4 classes, 6 inputs, 200 samples'."""
    if isinstance(target, Suitability):
        return f"{target.description}, {between}, {_presence_counts(samples)}"
    classes = counted(len(target.output_names), "class", "classes")
    name = target.name if isinstance(target, Quantity) else classes
    return f"{name}, {between}, {counted(len(samples), 'sample')}"


def _presence_counts(samples: Samples) -> str:
    background, presences = samples.class_counts().tolist()
    return f"{counted(presences, 'presence')} and {counted(background, 'background point')}"


def samples_section(training: Training) -> Section:
    samples, target = training.samples, training.samples.target
    blocks: list[Element]
    if target is None:
        blocks = [f"{counted(len(samples), 'cell')} were drawn at random from the scene."]
    elif isinstance(target, Suitability):
        blocks = [
            f"There are {_presence_counts(samples)}. The two sets weigh the same in training."
        ]
    elif isinstance(target, Classes):
        blocks = [_class_table(samples, training.model), *_scarce_classes(samples)]
    elif isinstance(target, Quantity):
        blocks = [_quantity_table(samples, target)]
    else:
        shares = np.average(samples.supervised()[0], axis=0, weights=samples.weights)
        rows = list(zip(class_cells(training.model.legend), map(percent, shares)))
        blocks = [ReportTable(["Class", "Mean share"], rows, f"From {sample_sizes(samples)}.")]
    return Section("Samples", [*blocks, *left_out(samples)])


def left_out(samples: Samples) -> list[Element]:
    """Return the losses that no warning has named."""
    if samples.minor_notes:
        return ["Left out:", Bullets(samples.minor_notes)]
    return [] if samples.notes else ["Nothing was left out."]


def sample_sizes(samples: Samples) -> str:
    groups = counted(len(np.unique(samples.groups)), samples.group_noun)
    return f"{counted(len(samples), 'sample')} in {groups}"


def _class_table(samples: Samples, model: Model) -> ReportTable:
    labels, legend = samples.labelled()
    weighting, priors = model.method.class_weighting(
        training_data(samples, model.encoding, model.target)
    )
    cells = np.bincount(labels, samples.weights, len(legend))
    columns: dict[str, Sequence[str | TableCell]] = {
        "Class": class_cells(legend),
        "Code": list(map(str, legend.codes)),
        f"{samples.group_noun.title()}s": _counts(
            groups_by_class(labels, samples.groups, len(legend))
        ),
        "Samples": _counts(samples.class_counts()),
        **({"Weight, in cells": _counts(cells)} if (samples.weights != 1).any() else {}),
        "Share": list(map(percent, cells / cells.sum())),
        "Prior or weight": list(map(percent, priors)),
    }
    return ReportTable(list(columns), list(zip(*columns.values())), weighting)


def _counts(counts: np.ndarray) -> list[str]:
    return [f"{count:,.0f}" for count in counts]


def _scarce_classes(samples: Samples) -> list[Caution]:
    counts = zip(samples.labelled()[1].names, samples.class_counts())
    scarce = [name for name, count in counts if count <= len(samples.bands)]
    text = (
        f"{listed(scarce)}: no more samples than there are inputs, which is too few to learn or "
        "to validate a class reliably."
    )
    return [Caution(text)] if scarce else []


def _quantity_table(samples: Samples, quantity: Quantity) -> ReportTable:
    values = samples.supervised()[0]
    figures = [*np.percentile(values, [0, 50, 100]), values.mean(), values.std()]
    header = ["Quantity", "Minimum", "Median", "Maximum", "Mean", "Deviation"]
    caption = f"From {sample_sizes(samples)}." + " It was learned on a log scale." * quantity.log
    return ReportTable(header, [[quantity.name, *(f"{x:,.5g}" for x in figures)]], caption)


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
    tried = [[it, shown_score(target, score)] for it, score in zip(search.titles, search.scores)]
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
