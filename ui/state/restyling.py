"""Carrying a class's new name, colour or code to the runs that were trained before the change."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from ...core.models.model import Model
from ...core.targets.legend import Legend, MapClass, label_key
from ...core.targets.matrix import ErrorMatrix
from ...core.validation.cross_validation import Validation
from .records import AreaClass

ClassChanges = Mapping[AreaClass, AreaClass]  # the new class, by the old one


def restyled_legend(legend: Legend, changes: ClassChanges) -> Legend:
    """Return the legend with the changes, or unchanged if two classes would then clash."""
    classes = list(legend.classes)
    positions = legend.positions([old.label for old in changes])
    for position, (old, new) in zip(positions, changes.items()):
        # A run of other areas may have the same number for another class.
        if position >= 0 and label_key(classes[position].name) == label_key(old.name):
            classes[position] = MapClass(new.code, new.name, new.colour)
    changed = replace(legend, classes=tuple(classes))
    distinct = len({*changed.codes}) == len({*map(label_key, changed.labels)}) == len(changed)
    return changed if distinct else legend


def restyled_model(model: Model, changes: ClassChanges) -> Model:
    """Return the model under the changed legend: the same object if nothing changes."""
    if model.target.legend is None or not model.target.supervised:
        return model
    legend = restyled_legend(model.legend, changes)
    return model if legend == model.legend else model.with_legend(legend)


def restyled_validation(validation: Validation, changes: ClassChanges) -> Validation:
    """Return the validation with its classes renamed."""
    if not isinstance(validation.scores, ErrorMatrix):
        return validation
    old = validation.scores.legend
    legend = restyled_legend(old, changes)
    names = dict(zip(old.names, legend.names))
    unchecked = [names.get(name, name) for name in validation.not_held_out]
    return replace(validation.with_legend(legend), not_held_out=unchecked)
