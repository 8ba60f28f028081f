"""Naming the classes of a map or a model, by rules or after the reference areas under them."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from itertools import count
from typing import NamedTuple, Union, cast

import numpy as np

from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from ..base.staging import PathLike, Staging, staged
from ..base.wording import counted, listed, percent
from ..maps.postprocessing.recoding import recode_map
from ..models.model import Model
from ..models.model_file import save_model
from ..rasters.class_map import ClassMap
from ..samples.areas import Areas
from ..samples.samples import Samples
from ..targets.legend import Legend, label_key
from ..targets.matrix import cross_table
from ..targets.renaming import ClassChange, Renaming, parse_changes, rename
from ..validation.held_out import mapped_at
from .overlay import overlay

_MIXED = 0.6  # the share of its samples that a class's commonest label should have

Rules = Union[str, Mapping[int, Union[str, ClassChange]]]  # text, or changes by present code


class Named(NamedTuple):
    legend: Legend
    model: Model | None


class Evidence(NamedTuple):
    """How many reference samples of each label (columns) lie in each class (rows)."""

    labels: Legend
    counts: np.ndarray

    @classmethod
    def on_map(cls, source: ClassMap, reference: Areas, progress: Progress = SILENT) -> Evidence:
        labels = reference.legend(progress)
        positions = labels.positions(reference.labels)
        found = overlay(source, reference.geometries, positions, progress=progress)
        for note in found.left_out(positions >= 0):
            progress.log(f"Left out: {note}")
        usable, shape = found.outcomes >= 0, (len(source.legend), len(labels))
        pairs = found.outcomes[usable], positions[found.features[usable]]
        return cls(labels, cross_table(*pairs, shape, found.counts[usable]))

    @classmethod
    def of_model(cls, model: Model, samples: Samples, progress: Progress = SILENT) -> Evidence:
        """Count labelled samples of the model's inputs by the class that it gives them."""
        positions, labels = samples.labelled()
        given = mapped_at(model, samples, progress)
        return cls(labels, cross_table(given, positions, (len(model.legend) + 1, len(labels)))[:-1])

    def changes(self, legend: Legend, progress: Progress = SILENT) -> dict[int, ClassChange]:
        """Return the changes that give each class the commonest label in it, with its code."""
        sizes, winners = self.counts.sum(axis=1), self.counts.argmax(axis=1)
        reserved = set(self.labels.codes.tolist())
        used = reserved | set(legend.codes.tolist())
        free, changes = free_codes(used), {}
        for entry, size, winner in zip(legend.classes, sizes, winners):
            label = self.labels.classes[winner]
            if size:
                changes[entry.code] = ClassChange(label.name, label.code, label.colour)
            else:
                # Grey, and never under a label's code, so that it cannot be taken for that label.
                code = next(free) if entry.code in reserved else entry.code
                changes[entry.code] = ClassChange("", code, _grey(len(changes)))
        self._warn(legend, sizes, winners, progress)
        return changes

    def _warn(
        self, legend: Legend, sizes: np.ndarray, winners: np.ndarray, progress: Progress
    ) -> None:
        names, right = np.array(legend.names), self.counts.max(axis=1)
        absent = np.setdiff1d(np.arange(len(self.labels)), winners[sizes > 0])
        if len(absent):
            progress.warn(
                f"{listed(self.labels.subset(absent).names)}: not the commonest label in any "
                "class, and so not on the map. Try more clusters, or train a classifier."
            )
        if not sizes.all():
            progress.warn(f"No reference lies in {listed(names[sizes == 0])}: name these yourself.")
        if (mixed := right < _MIXED * sizes).any():
            progress.warn(f"No label has {percent(_MIXED, 0)} of {listed(names[mixed])}.")
        progress.log(
            f"The new names fit {percent(right.sum() / sizes.sum())} of the "
            f"{counted(int(sizes.sum()), 'reference sample')}. Assess the map with other samples."
        )


def write_named(
    source: ClassMap | None,
    model: Model | None,
    rules: Rules,
    reference: Areas | None,
    map_path: PathLike | None,
    model_path: PathLike | None,
    progress: Progress = SILENT,
    staging: Staging | None = None,
) -> Named:
    """Rename the classes of a map, of a model, or of both alike, and write those with a path."""
    if source is None and (map_path or reference or model is None):
        raise InputError("Give the map (MAP). Only rules can be applied to a model alone.")
    if model_path and model is None:
        raise InputError("Give the model (MODEL) whose classes are to be named.")
    if source and model:
        source = _with_classes_of(source, model)
    evidence = (
        Evidence.on_map(source, reference, progress.part(0, 0.2)) if source and reference else None
    )
    legend = source.legend if source else cast(Model, model).legend
    renaming = plan_names(legend, rules, evidence, progress)
    named = model.renamed(_in_order_of(model.legend, legend, renaming)) if model else None
    with staged(staging) as files:
        if source and map_path:
            recode_map(source, map_path, renaming, progress.part(0.2, 1), files)
        if named and model_path:
            save_model(named, model_path, files, progress)
    return Named(renaming.legend, named)


def plan_names(
    legend: Legend,
    rules: Rules = "",
    evidence: Evidence | None = None,
    progress: Progress = SILENT,
) -> Renaming:
    """Return the renaming that the evidence and the rules ask for. Rules overrule the evidence."""
    if isinstance(rules, str):
        changes = parse_changes(rules, legend)
    else:
        changes = {c: ClassChange(new) if isinstance(new, str) else new for c, new in rules.items()}
    if evidence:
        changes = _overruled(evidence, evidence.changes(legend, progress), changes)
    if not changes:
        raise InputError("Give rules for the classes, or reference areas to name them after.")
    renaming = rename(legend, changes)
    for line in renaming.describe(legend):
        progress.log(line)
    return renaming


def _with_classes_of(source: ClassMap, model: Model) -> ClassMap:
    """Return the model's map under the model's legend. Refuse a map of other classes."""
    legend = model.legend.subset(np.argsort(model.legend.codes))
    if extra := set(source.legend.codes[source.cells > 0].tolist()) - set(legend.codes.tolist()):
        raise InputError(
            f"“{source.name}” is not this model's map: the model has no class "
            f"{listed(sorted(extra))}."
        )
    return replace(source, legend=legend)


def _in_order_of(wanted: Legend, legend: Legend, renaming: Renaming) -> Renaming:
    """Return a renaming of `legend` for `wanted`, which has the same classes in another order."""
    by_code = dict(zip(legend.codes.tolist(), renaming.positions))
    positions = [by_code[code] for code in wanted.codes.tolist()]
    order = list(dict.fromkeys(positions))
    return Renaming(renaming.legend.subset(order), tuple(map(order.index, positions)))


def _overruled(
    evidence: Evidence, found: Mapping[int, ClassChange], ruled: Mapping[int, ClassChange]
) -> dict[int, ClassChange]:
    """Return the changes `found` from the evidence, with those of the rules in their place."""
    labels = {label_key(entry.name): entry for entry in evidence.labels.classes}
    used = {new.code for new in [*found.values(), *ruled.values()]}
    free = free_codes({*used, *evidence.labels.codes.tolist()})
    codes = {label_key(new.name): new.code for new in ruled.values() if new.code is not None}
    changes = dict(found)
    for own, change in ruled.items():
        key = label_key(change.name)
        if not change.name and change.code is None:
            change = found.get(own, change)._replace(colour=change.colour)
        elif key in labels and change.code is None:
            change = ClassChange(
                labels[key].name, labels[key].code, change.colour or labels[key].colour
            )
        elif change.code is None:
            codes[key] = codes.get(key) or next(free)
            change = change._replace(code=codes[key])
        changes[own] = change
    return changes


def free_codes(taken: Collection[int | None]) -> Iterator[int]:
    """Yield the codes from 1 that are not taken."""
    return (code for code in count(1) if code not in taken)


def _grey(position: int) -> str:
    return "#" + f"{110 + position * 37 % 110:02x}" * 3
