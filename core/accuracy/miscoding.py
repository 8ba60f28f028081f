"""Signs that a map and its reference use the same codes for different classes.

A map that was trained on class names numbers them in alphabetical order, which is seldom the
order of the user's own codes.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from ..base.errors import InputError
from ..base.wording import percent
from ..samples.areas import Areas
from ..samples.layers import FeatureSource
from ..targets.legend import Label, Legend, label_key
from .weighting import DESIGN_FIELDS

_CONSISTENT = 0.9  # the share of features in which two fields must tell the same class
_REFUSED_GAIN, _NOTED_GAIN = 0.15, 0.02  # in overall accuracy, from pairing codes differently
_LOG_ODDS = 4  # by which a Poisson likelihood ratio must exceed what luck could give
_OVERRIDE = "If the codes do mean the same, switch on MATCH_CODES."


def check_against_names(mapped: Legend, reference: Areas, layer: FeatureSource | None) -> None:
    """Refuse reference codes if another field gives them other names than the map does."""
    codes = {label_key(entry.name): entry.code for entry in mapped.classes}
    names: dict[Label, str] = {entry.code: entry.name for entry in mapped.classes}
    for field, meanings in _translations(reference.labels, layer):
        named = {code: name for code, name in meanings.items() if isinstance(name, str)}
        if sum(name in codes for name in named.values()) < min(2, len(meanings)):
            continue
        for code, name in named.items():
            if name in codes and label_key(names.get(code)) != name:
                raise InputError(
                    f"{reference.subject} numbers the classes differently from the map: "
                    f"“{names[codes[name]]}” is {code} there, and {codes[name]} on the map. A map "
                    "that was trained on names numbers them alphabetically. Choose the field "
                    f"“{field}”, whose names match the map's."
                )


def field_of_classes(mapped: Legend, labels: Sequence[object], layer: FeatureSource | None) -> str:
    """Return a field that gives the same classes as `labels` in the map's terms, or ""."""
    known = {*mapped.codes.tolist(), *map(label_key, mapped.names)}
    for field, meanings in _translations(labels, layer):
        if sum(value in known for value in meanings.values()) > len(meanings) / 2:
            return field
    return ""


def check_agreement(legend: Legend, table: np.ndarray, may_refuse: bool = True) -> tuple[str, ...]:
    """Refuse, or return a warning, if the codes agree far better when they are paired otherwise.

    `table` counts independent samples, with the map's classes as rows.
    """
    from scipy.optimize import linear_sum_assignment

    total = table.sum()
    chance = np.outer(table.sum(axis=1), table.sum(axis=0)) / total
    excess = table - chance
    rows, columns = linear_sum_assignment(-excess)
    rows, columns = rows[rows != columns], columns[rows != columns]
    paired, gain = excess[rows, columns].sum(), (table[rows, columns] - table[rows, rows]).sum()
    # A poor map still agrees with its own codes more than by chance. A miscoded one does not.
    is_miscoded = excess[rows, rows].sum() < paired / 4
    # The best of many pairings beats chance by luck, so the evidence must outweigh their number.
    expected = max(chance[rows, columns].sum(), 1e-9)
    evidence = (expected + paired) * math.log1p(max(paired, 0) / expected) - paired
    is_significant = evidence > math.lgamma(len(table) + 1) + _LOG_ODDS
    if not (is_miscoded and is_significant and gain >= _NOTED_GAIN * total):
        return ()
    largest = np.argsort(-excess[rows, columns], kind="stable")[0]
    own, other = legend.classes[rows[largest]], legend.classes[columns[largest]]
    now = np.trace(table) / total
    message = (
        f"The map and the reference seem to number their classes differently. They agree in "
        f"{percent(now, 0)} of the samples, and would in {percent(now + gain / total, 0)} with the "
        f"codes paired otherwise: the map's “{own.name}” (code {own.code}) lies on the "
        f"reference's code {other.code}. A map that was trained on names numbers them "
        "alphabetically. Give both the same class names, or recode the map with Name classes."
    )
    if may_refuse and gain >= _REFUSED_GAIN * total:
        raise InputError(f"{message} {_OVERRIDE}")
    return (message,)


def _translations(
    labels: Sequence[object], layer: FeatureSource | None
) -> Iterator[tuple[str, dict[Label, Label]]]:
    """Yield each field that holds the same classes as `labels`, with its value for each label."""
    if layer is None:
        return
    names = [name for name in layer.fields if name.casefold() not in DESIGN_FIELDS]
    keys = list(map(label_key, labels))
    for field, column in zip(names, layer.read(names)[2]):
        rows = zip(keys, map(label_key, column))
        pairs = Counter((a, b) for a, b in rows if a is not None and b is not None)
        meanings = dict(pair for pair, _ in reversed(pairs.most_common()))
        agreeing = sum(pairs[pair] for pair in meanings.items())
        is_one_to_one = len(set(meanings.values())) == len(meanings) > 0
        if is_one_to_one and agreeing >= _CONSISTENT * sum(pairs.values()):
            yield field, meanings
