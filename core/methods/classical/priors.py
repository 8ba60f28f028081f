"""How likely each class is before a cell's values are seen."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from ...base.errors import InputError
from ...base.wording import listed
from ...targets.legend import label_key

EQUAL = "equal"
# A name may hold commas: an item ends only after its number.
_ITEM = re.compile(r"([^=]+)=\s*(\d{1,20}(?:\.\d+)?|\.\d+)\s*%?\s*(?:[,;]|$)")


def read_priors(text: str, names: Sequence[str], counts: np.ndarray) -> np.ndarray:
    """Return shares that sum to one, from "" (the samples' own), "equal" or "forest=3, water=1".

    Names without samples are passed over, since a fold of the validation may lack a class.
    """
    if not text:
        return counts / counts.sum()
    if text.casefold() == EQUAL:
        return np.full(len(names), 1 / len(names))
    if _ITEM.sub("", text).strip():
        example = ", ".join(f"{name}={share}" for name, share in zip(names, (0.3, 0.15, 0.05)))
        raise InputError(f"PRIORS must be “equal” or a list such as “{example}”, not “{text}”.")
    given = {label_key(name): float(number) for name, number in _ITEM.findall(text)}
    weights = np.array([given.get(label_key(name), 0.0) for name in names])
    if not weights.all():
        missing = [name for name, weight in zip(names, weights) if not weight]
        raise InputError(f"PRIORS needs a share above 0 for {listed(missing)}.")
    return weights / weights.sum()
