"""Which class of the map each reference label stands for."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from ..base.wording import listed
from ..samples.areas import Areas
from ..samples.layers import FeatureSource
from ..targets.colours import default_colour
from ..targets.legend import Label, Legend, MapClass, label_key
from .miscoding import check_against_names, field_of_classes


@dataclass(frozen=True, eq=False)
class ClassPairing:
    legend: Legend  # the map's classes, then those that only the reference has
    of_map: np.ndarray  # the position in it of each class of the map's own legend
    of_reference: np.ndarray  # and of each reference feature or class; -1 for a blank label
    by_name: bool
    cautions: tuple[str, ...]

    @property
    def note(self) -> str:
        if self.by_name:
            return "Classes were matched by name."
        named = [f"{c.code} = {c.name}" for c in self.legend.classes if c.name != str(c.code)]
        return f"Classes were matched by code{': ' + listed(named) if named else ''}."


def pair_labels(
    mapped: Legend,
    reference: Areas,
    layer: FeatureSource | None = None,
    match_codes: bool = False,
    progress: Progress = SILENT,
) -> ClassPairing:
    """Pair the map's classes with the labels of features. Their `layer` checks the codes."""
    own = reference.legend(progress)
    shares_names = class_names(mapped) & class_names(own)
    if own.textual and not shares_names and not set(_keys(own)) & set(mapped.codes.tolist()):
        advice = (
            "Spell them alike" if class_names(mapped) else "Name the classes in the map's style"
        )
        field = field_of_classes(mapped, reference.labels, layer)
        choice = f"the field “{field}”, which matches" if field else "a field of the map's codes"
        raise InputError(
            f"{reference.subject} holds {listed(own.names)}, and the map's classes are "
            f"{listed(mapped.names)}: none match. {advice}, or choose {choice}."
        )
    pairing = pair_classes(mapped, own, match_codes and not own.textual)
    if class_names(mapped) and not (pairing.by_name or match_codes):
        check_against_names(mapped, reference, layer)
    of_features = np.append(pairing.of_reference, -1)[own.positions(reference.labels)]
    return replace(pairing, of_reference=of_features)


def pair_classes(mapped: Legend, reference: Legend, match_codes: bool = False) -> ClassPairing:
    """Pair two legends by name if they share any names, and else by code."""
    map_names, names = class_names(mapped), class_names(reference)
    by_name = bool(map_names & names) and not match_codes
    classes: list[MapClass] = []
    known: dict[Label | None, int] = {}
    of_map = []
    for entry, name in zip(mapped.classes, _keys(mapped)):
        # Codes that share a name are one class to a reference that gives names.
        position = known.setdefault(name if by_name else entry.code, len(classes))
        classes += [entry] if position == len(classes) else []
        of_map.append(known.setdefault(entry.code, position))
    on_map, of_reference = len(classes), []
    for entry, name in zip(reference.classes, _keys(reference)):
        key = name if by_name or reference.textual else entry.code
        position = known.setdefault(key, len(classes))
        if position == len(classes):
            classes.append(replace(entry, colour=default_colour(position)))
        elif classes[position].name == str(classes[position].code):
            classes[position] = replace(classes[position], name=entry.name)
        of_reference.append(position)

    cautions = []
    if map_names and names and not (by_name or match_codes):
        cautions.append(
            f"The map names its classes {listed(mapped.names)}, and the reference "
            f"{listed(reference.names)}. As no names match, codes were matched: check that they "
            "agree."
        )
    if len(classes) > on_map:
        extra = listed(entry.name for entry in classes[on_map:])
        cautions.append(f"The map has no class {extra}, so it disagrees with all such samples.")
    legend = Legend(tuple(classes))
    return ClassPairing(legend, np.array(of_map), np.array(of_reference), by_name, tuple(cautions))


def class_names(legend: Legend) -> set[str]:
    """Return the names that are more than a number, in the form in which they are compared."""
    return {key for key in _keys(legend) if isinstance(key, str)}


def _keys(legend: Legend) -> list[Label | None]:
    return [label_key(name) for name in legend.names]
