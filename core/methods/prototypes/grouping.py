"""Sorting a model's inputs into dataspaces: as the user wrote them, or by correlation."""

from __future__ import annotations

import math
from collections.abc import Container, Sequence

import numpy as np

from ...base import limits
from ...base.errors import InputError
from ...inputs.components import correlated_inputs
from ...rasters.bands import Band, find_bands

DATASPACES = limits.Limit("dataspaces", 32)
_MOST_FOUND = 6
_LONERS_TOGETHER = 3


def named_groups(text: str, bands: Sequence[Band]) -> dict[str, list[int]]:
    """Read `spectral=1-5; terrain=dem,slope`. Inputs that it leaves out form a last group."""
    groups: dict[str, list[int]] = {}
    homes: dict[int, str] = {}
    parts = [part for part in text.replace("\n", ";").split(";") if part.strip()]
    for number, part in enumerate(parts, start=1):
        name, items = part.split("=", 1) if "=" in part else ("", part)
        name = name.strip() or f"Dataspace {number}"
        named = [item.strip() for item in items.split(",") if item.strip()]
        members = sorted({position for item in named for position in find_bands(item, bands)})
        if name in groups:
            raise InputError(f"DATASPACES has two dataspaces named “{name}”.")
        if not members:
            raise InputError(f"The dataspace “{name}” has no inputs. Write it like “{name}=1-3”.")
        for position in members:
            if homes.setdefault(position, name) != name:
                raise InputError(
                    f"The input “{bands[position].name}” is in two dataspaces, "
                    f"“{homes[position]}” and “{name}”. It can be in only one."
                )
        groups[name] = members
    if rest := [position for position in range(len(bands)) if position not in homes]:
        groups[_unused("Other inputs", groups)] = rest
    DATASPACES.check(len(groups), "DATASPACES")
    return groups


def correlated_groups(
    features: np.ndarray, feature_inputs: np.ndarray, bands: Sequence[Band]
) -> dict[str, list[int]]:
    """Return groups of inputs that vary together, each named after its first."""
    found = correlated_inputs(features, feature_inputs, fewest=2, most=_MOST_FOUND)
    # Alone, an input could not act in combination with any other, as x must with y.
    if loners := [members[0] for members in found if len(members) == 1]:
        parts = np.array_split(loners, math.ceil(len(loners) / _LONERS_TOGETHER))
        found = sorted([*(own for own in found if len(own) > 1), *(own.tolist() for own in parts)])
    groups: dict[str, list[int]] = {}
    for first, *others in found:
        name = bands[first].name + (f" and {len(others)} more" if others else "")
        groups[_unused(name, groups)] = [first, *others]
    return groups


def _unused(name: str, taken: Container[str]) -> str:
    return _unused(name + "+", taken) if name in taken else name
