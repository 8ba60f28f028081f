"""Signs that samples would teach something false: misspelt classes, and inputs that are labels."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import combinations

from ..base.rows import thinned
from .samples import Samples

_CHECKED_SAMPLES = 5_000


def sample_warnings(samples: Samples) -> list[str]:
    """Return a sentence for each input that gives the labels away and each pair of like names."""
    warnings = [
        f"The input “{name}” alone gives nearly every label. If it is a map of the answer, take it "
        "out: the model would only copy it, and its accuracy would be false."
        for name in revealing_inputs(samples)
    ]
    legend = samples.legend
    return warnings + [
        f"“{first}” and “{second}” are two classes. If they are one, correct the spelling."
        for first, second in similar_names(legend.names if legend and legend.textual else ())[:10]
    ]


def revealing_inputs(samples: Samples) -> list[str]:
    """Return the names of the inputs that are a copy or a recoding of the labels."""
    if samples.labels is None or samples.target is None:
        return []
    labels, values = (thinned(it, _CHECKED_SAMPLES) for it in (samples.labels, samples.values))
    reveals = samples.target.is_revealed_by
    return [band.name for band, column in zip(samples.bands, values.T) if reveals(column, labels)]


def similar_names(names: Sequence[str]) -> list[tuple[str, str]]:
    """Return the pairs of names that differ only in punctuation, accents or a slip in one word."""
    words = {name: _words(name) for name in names}
    return [pair for pair in combinations(names, 2) if _are_alike(*(words[name] for name in pair))]


def _words(name: str) -> list[str]:
    """Return a name's words and numbers, without Latin accents. Signs such as < and + count."""
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", name.casefold()))
    return re.findall(r"\d+(?:[.,]\d+)*|[^\d\s.,;:!?'\"_/()-]+", bare)


def _are_alike(first: list[str], second: list[str]) -> bool:
    if "".join(first) == "".join(second):
        return bool(first) and not any(word.isdigit() for word in first if first != second)
    differing = [pair for pair in zip(first, second) if pair[0] != pair[1]]
    if len(first) != len(second) or len(differing) != 1:
        return False
    short, long = sorted(differing[0], key=len)
    if len(short) < 4 or len(long) < 5 or len(long) - len(short) > 1 or short[0] != long[0]:
        return False
    shared = sum(block.size for block in SequenceMatcher(None, short, long).get_matching_blocks())
    return long.isalpha() and shared >= len(long) - 1
