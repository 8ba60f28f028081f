"""Sorting a model's inputs into dataspaces: as the user wrote them, or by correlation."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ... import limits
from ...errors import InputError
from ...rasters.bands import Band, find_bands
from ...samples.correlation import correlated_inputs

DATASPACES = limits.Limit("dataspaces", 32)
_MOST_FOUND = 6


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
        name = "Other inputs"
        while name in groups:
            name += "+"
        groups[name] = rest
    DATASPACES.check(len(groups), "DATASPACES")
    return groups


def correlated_groups(features: np.ndarray, feature_inputs: np.ndarray) -> dict[str, list[int]]:
    found = correlated_inputs(features, feature_inputs, fewest=2, most=_MOST_FOUND)
    return {f"Dataspace {number}": members for number, members in enumerate(found, start=1)}
