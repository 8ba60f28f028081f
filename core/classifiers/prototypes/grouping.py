"""Sorting a model's inputs into dataspaces: as the user wrote them, or by correlation."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ... import limits
from ...errors import InputError
from ...rasters.bands import Band, find_bands

DATASPACES = limits.Limit("dataspaces", 32)
_MOST_FOUND = 6
_RELATED = 0.8  # the mean correlation at which inputs belong together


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
    """Cluster the inputs, by average linkage, on how strongly their features correlate."""
    from scipy.cluster.hierarchy import average, fcluster
    from scipy.spatial.distance import squareform

    starts = np.unique(feature_inputs, return_index=True)[1]
    if len(starts) == 1:
        return {"Dataspace 1": [0]}
    centred = features[:: len(features) // 4_000 + 1].astype(np.float64)
    centred -= centred.mean(axis=0)
    centred /= np.maximum(np.linalg.norm(centred, axis=0), 1e-30)
    strengths = np.abs(centred.T @ centred)
    # A categorical input or an angle is as related to another as its closest feature is.
    strengths = np.maximum.reduceat(np.maximum.reduceat(strengths, starts, 0), starts, 1)
    tree = average(squareform(np.maximum(1 - strengths, 0), checks=False))
    count = np.clip(np.count_nonzero(tree[:, 2] > 1 - _RELATED) + 1, 2, _MOST_FOUND)
    clusters = fcluster(tree, count, "maxclust")
    found = sorted(np.flatnonzero(clusters == cluster).tolist() for cluster in np.unique(clusters))
    return {f"Dataspace {number}": members for number, members in enumerate(found, start=1)}
