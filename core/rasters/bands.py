"""What is known of an input band apart from its values, and how users pick bands in text."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum

from ..base.errors import InputError
from ..base.parsing import split_list
from ..base.wording import listed

SENSOR_BAND = re.compile(r"(?<![a-z0-9])b(?:and)?[ _]?0*(\d{1,3}a?)(?![a-z0-9])")  # in lower case
NamedCodes = tuple[tuple[int, str], ...]  # each with its code and its name


class Kind(str, Enum):
    CONTINUOUS = "continuous"
    CATEGORICAL = "categorical"
    ANGLE = "angle"


@dataclass(frozen=True)
class Band:
    """One input band.

    `label` tells the bands of one layer apart, and is empty where the layer has only one.
    """

    layer: str
    label: str = ""
    kind: Kind = Kind.CONTINUOUS
    categories: NamedCodes = ()  # of a categorical band, where its file or table names them

    @property
    def name(self) -> str:
        return f"{self.layer} {self.label}".strip()


def find_bands(item: str, bands: Sequence[Band]) -> list[int]:
    """Return the positions that one item names: `3`, `2-5`, `*`, a name, a label or a layer."""
    span = re.fullmatch(r"(\d+)(?:\s*[-–]\s*(\d+))?", item)
    if span and 1 <= int(span[1]) <= int(span[2] or span[1]) <= len(bands):
        return list(range(int(span[1]) - 1, int(span[2] or span[1])))
    wanted = item.casefold()
    found = [
        position
        for position, band in enumerate(bands)
        if wanted in ("*", band.name.casefold(), band.label.casefold(), band.layer.casefold())
    ]
    if not found:
        raise InputError(
            f"There is no band “{item}”. Give numbers from 1 to {len(bands)}, or names: "
            f"{listed(band.name for band in bands)}."
        )
    return found


def sensor_band(name: str) -> str:
    """Return "4" for names such as "SR_B4", "B04_10m" and "band 4", or "". The last one counts."""
    found = SENSOR_BAND.findall(name.casefold())
    return found[-1] if found else ""


def select_bands(text: str, bands: Sequence[Band]) -> dict[int, Kind | None]:
    """Read a selection such as `1-4, 7:categorical, aspect:angle`: the kind given to each position.

    Where every item only gives a kind, all bands stay in.
    """
    chosen: dict[int, Kind | None] = {} if is_narrowing(text) else dict.fromkeys(range(len(bands)))
    for name, kind in _items(text):
        for position in find_bands(name, bands):
            chosen[position] = kind or chosen.get(position)
    return dict(sorted(chosen.items()))


def is_narrowing(text: str) -> bool:
    """Return whether a selection picks bands, and does not only give kinds."""
    return any(kind is None for _, kind in _items(text))


def _items(text: str) -> Iterator[tuple[str, Kind | None]]:
    for item in split_list(text):
        name, _, suffix = item.rpartition(":")
        kind = {kind.value: kind for kind in Kind}.get(suffix.strip().lower()) if name else None
        yield name.strip() if kind else item, kind


def band_groups(bands: Sequence[Band]) -> dict[str, list[Band]]:
    """Return bands that can share an axis: those of one raster, or of rasters that are numbered."""
    groups: dict[str, list[Band]] = {}
    for band in bands:
        if band.kind is Kind.CONTINUOUS:
            key = (band.layer or band.label) if band.label else re.sub(r"\d+[aA]?", "#", band.layer)
            groups.setdefault(key, []).append(band)
    return {_group_title(members): members for members in groups.values()}


def _group_title(bands: Sequence[Band]) -> str:
    first, last = bands[0], bands[-1]
    return (
        (first.layer or first.label)
        if first.layer == last.layer
        else f"{first.layer} … {last.layer}"
    )


def telling_names(bands: Sequence[Band]) -> list[str]:
    """Return the bands' names without the words that all share. Brackets hold one word."""
    words = [re.findall(r"\([^)]*\)|[^\s_]+", band.name) for band in bands]
    shared = set(words[0]).intersection(*words) if words[1:] else set()
    return [
        " ".join(it for it in own if it not in shared) or band.name
        for own, band in zip(words, bands)
    ]
