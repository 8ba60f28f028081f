"""The classes of a from-to map, and which classes of a map's legend stand for change."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..base.errors import InputError
from ..base.limits import Limit
from ..base.wording import listed
from ..targets.colours import hex_colour
from ..targets.legend import Legend, MapClass

TRANSITIONS = Limit("pairs of classes", 10_000)
UNCHANGED, _ARROW = "unchanged", " → "
CHANGE_LEGEND = Legend((MapClass(0, "Unchanged", "#e8ebee"), MapClass(1, "Changed", "#c2185b")))
_LARGEST_JOINED_CODE = 9_999

# For each class of one map: its position in the legend that both share, and its own code.
Side = tuple[np.ndarray, np.ndarray]


class Transitions(NamedTuple):
    """The pairs of classes that occur, in order of the earlier class and then the later."""

    legend: Legend
    before: Legend  # each pair's class in the earlier map, or the reference
    after: Legend
    changed: np.ndarray
    cells: np.ndarray
    areas: np.ndarray
    indices: np.ndarray  # in the flat table of cells

    @classmethod
    def of(
        cls,
        legend: Legend,
        earlier: Side,
        later: Side,
        cells: np.ndarray,
        areas: np.ndarray,
        same: str = UNCHANGED,
    ) -> Transitions:
        """`cells` and `areas` are (later classes, earlier classes). `same` labels equal pairs."""
        columns, rows = np.nonzero(cells.T)
        first, second = earlier[0][columns], later[0][rows]
        before, after, changed = legend.subset(first), legend.subset(second), first != second
        every_code, codes = np.concatenate([earlier[1], later[1]]), np.arange(1, len(rows) + 1)
        if every_code.min() >= 0 and every_code.max() <= _LARGEST_JOINED_CODE:
            # From 3 to 5 is 305: both codes can be read from the value.
            codes = earlier[1][columns] * 10 ** max(len(str(every_code.max())), 2) + later[1][rows]
        # Unchanged cells are pale, so that the changes stand out in the colour of their new class.
        colours = np.where(
            changed[:, None], 0.8 * after.rgb + 0.2 * before.rgb, 0.15 * after.rgb + 0.85 * 255
        )
        names = [
            f"{old}{_ARROW}{new}" if differs else f"{new} ({same})"
            for old, new, differs in zip(before.names, after.names, changed)
        ]
        classes = map(
            MapClass, codes.tolist(), names, map(hex_colour, colours.astype(int).tolist())
        )
        sizes, indices = (cells[rows, columns], areas[rows, columns]), rows * cells.shape[1]
        return cls(Legend(tuple(classes)), before, after, changed, *sizes, indices + columns)


def changed_classes(legend: Legend, name: str) -> np.ndarray:
    """Mark the classes that are changes, in the legend of a from-to map or of a map of 0 and 1."""
    is_same = np.array([it.endswith(f" ({UNCHANGED})") for it in legend.names])
    if all(same or _ARROW in own for same, own in zip(is_same, legend.names)):
        return ~is_same
    if set(legend.codes.tolist()) <= {0, 1}:
        return legend.codes == 1
    raise InputError(
        f"“{name}” is no map of change: it has the classes {listed(legend.names, 6)}. Give a "
        "from-to map, or a map in which 1 is changed and 0 is not."
    )


def classes_behind(legend: Legend) -> list[MapClass]:
    """Return the classes that a from-to map has on either date.

    Each has the colour of a change to it, if there is one.
    """
    found: dict[str, MapClass] = {}
    for entry in legend.classes:
        earlier, arrow, later = entry.name.removesuffix(f" ({UNCHANGED})").partition(_ARROW)
        if earlier != entry.name:
            found.setdefault(earlier, replace(entry, name=earlier))
        if arrow:
            found[later] = replace(entry, name=later)
    return list(found.values())
