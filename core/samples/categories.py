"""The codes and names of a table's categorical inputs."""

from __future__ import annotations

import itertools
import json
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from ..base import limits
from ..base.errors import InputError
from ..rasters.bands import Band, Categories
from ..targets.legend import label_key
from .fields import LEGEND_FIELD


def coded_text(column: Sequence[object], subject: str) -> tuple[np.ndarray, Categories]:
    """Return a code for each entry, from 1 in alphabetical order, and the categories' names."""
    names: dict[object, str] = {}
    for value, _ in Counter(column).most_common():
        if label_key(value) not in (None, "na"):
            names.setdefault(label_key(value), " ".join(str(value).split()))
    limits.CATEGORIES.check(len(names), subject)
    codes = {key: code for code, key in enumerate(sorted(names, key=str), start=1)}
    found = {value: codes.get(label_key(value), np.nan) for value in set(column)}
    categories = tuple((code, names[key]) for key, code in codes.items())
    return np.array([found[value] for value in column], dtype=float), categories


def legend_entries(bands: Mapping[str, Band], values: np.ndarray) -> list[str]:
    """Return, for each sample, JSON with the name of its category in each of these fields.

    The list is empty if no band names its categories.
    """
    named = [
        (place, field, dict(band.categories))
        for place, (field, band) in enumerate(bands.items())
        if band.categories
    ]
    return [
        json.dumps(
            {field: names[row[place]] for place, field, names in named if row[place] in names},
            ensure_ascii=False,
        )
        for row in (values if named else ())
    ]


def names_by_field(entries: Sequence[object]) -> dict[str, list[object]]:
    """Return each row's name of a category, or None, for each field that `legend_entries` lists."""
    try:
        read = {entry: dict(json.loads(str(entry or "{}"))) for entry in set(entries)}
    except (TypeError, ValueError):
        raise InputError(
            f"The field “{LEGEND_FIELD}” is cut short or damaged. Extract the samples again, into "
            "a GeoPackage."
        ) from None
    fields = {field for names in read.values() for field in names}
    return {field: [read[entry].get(field) for entry in entries] for field in fields}


def recoded_by_name(
    codes: np.ndarray, names: Sequence[object], scenes: Sequence[object]
) -> tuple[np.ndarray, Categories]:
    """Return codes that mean the same in every scene of a merged table, and their names.

    A name keeps its first code, unless an earlier name has it. Within a scene a code has its
    commonest name, since a row whose code was edited still holds its old one.
    """
    keys = list(zip(scenes, codes.tolist()))
    meanings: dict[tuple[object, float], str] = {}
    for (key, name), _ in Counter(zip(keys, names)).most_common():
        if name is not None and key[1].is_integer():
            meanings.setdefault(key, str(name))
    free = itertools.count(int(np.nan_to_num(codes).max()) + 1)
    by_name: dict[object, int] = {}
    categories: dict[int, str] = {}
    for key in filter(meanings.__contains__, dict.fromkeys(keys)):
        if label_key(meanings[key]) not in by_name:
            code = next(free) if key[1] in categories else int(key[1])
            by_name[label_key(meanings[key])], categories[code] = code, meanings[key]
    new = {key: by_name[label_key(name)] for key, name in meanings.items()}
    return np.array([new.get(key, key[1]) for key in keys], float), tuple(
        sorted(categories.items())
    )
