"""Which class of the map each reference label stands for."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from ..base.wording import listed
from ..samples.areas import Areas
from ..targets.colours import default_colour
from ..targets.legend import Label, Legend, MapClass, label_key, legend_of


@dataclass(frozen=True, eq=False)
class Pairing:
    legend: Legend  # the map's classes, then those that only the reference has
    of_map: np.ndarray  # the position in it of each class of the map's own legend
    of_features: np.ndarray  # and of each reference feature; -1 for a blank label
    note: str
    cautions: tuple[str, ...]


def pair_classes(mapped: Legend, reference: Areas, progress: Progress = SILENT) -> Pairing:
    """By name where both sides have names, and else by code."""
    own = legend_of(reference.labels, reference.subject, progress).styled(reference.styles)
    map_names, names = _names(mapped), _names(own)
    by_name = bool(map_names & names)
    if own.textual and not by_name and not set(_keys(own)) & set(mapped.codes.tolist()):
        advice = "Spell them alike" if map_names else "Name the classes in the map's paletted style"
        raise InputError(
            f"{reference.subject} holds {listed(own.names)}, and the map's classes are "
            f"{listed(mapped.names)}: none match. {advice}, or choose a field of the map's codes."
        )

    classes: list[MapClass] = []
    known: dict[Label | None, int] = {}
    of_map = []
    for entry, name in zip(mapped.classes, _keys(mapped)):
        # Codes that share a name are one class to a reference that gives names.
        position = known.setdefault(name if by_name else entry.code, len(classes))
        classes += [entry] if position == len(classes) else []
        of_map.append(known.setdefault(entry.code, position))
    on_map, of_own = len(classes), []
    for entry, name in zip(own.classes, _keys(own)):
        position = known.setdefault(name if by_name or own.textual else entry.code, len(classes))
        if position == len(classes):
            classes.append(replace(entry, colour=default_colour(position)))
        elif classes[position].name == str(classes[position].code):
            classes[position] = replace(classes[position], name=entry.name)
        of_own.append(position)

    cautions = []
    if map_names and names and not by_name:
        cautions.append(
            f"The map names its classes {listed(mapped.names)}, and the reference "
            f"{listed(own.names)}. As no names match, codes were matched: check that they agree."
        )
    if len(classes) > on_map:
        extra = listed(entry.name for entry in classes[on_map:])
        cautions.append(f"The map has no class {extra}, so all such samples count as errors.")
    note = f"Classes were matched by {'name' if by_name else 'code'}."
    of_features = np.append(of_own, -1)[own.positions(reference.labels)]
    return Pairing(Legend(tuple(classes)), np.array(of_map), of_features, note, tuple(cautions))


def _keys(legend: Legend) -> list[Label | None]:
    return [label_key(name) for name in legend.names]


def _names(legend: Legend) -> set[str]:
    return {key for key in _keys(legend) if isinstance(key, str)}
