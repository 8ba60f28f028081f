"""Signs that samples would teach something false: misspelt classes, and inputs that are labels."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import combinations

import numpy as np

from ..base.rows import thinned
from ..targets.target import Classes, Quantity
from .samples import Samples

_CHECKED_SAMPLES = 5_000
_SAMPLES_A_VALUE = 5  # with fewer, any input could be read as a list of the labels
_COMMON_SHARE = 0.8
_ERRORS_LEFT = 0.05  # of those made by always guessing the commonest class
_SAME_QUANTITY = 0.9999  # a correlation
_SKEWED = 1.0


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


def suits_log_scale(samples: Samples) -> bool:
    """Return whether the samples hold a positive, skewed quantity that is not on a log scale."""
    labels, target = samples.labels, samples.target
    if labels is None or not isinstance(target, Quantity) or target.log or labels.min() <= 0:
        return False
    return bool(np.mean((labels - labels.mean()) ** 3) > _SKEWED * labels.std() ** 3)


def revealing_inputs(samples: Samples) -> list[str]:
    """Return the names of the inputs that are a copy or a recoding of the labels."""
    if samples.labels is None or not isinstance(samples.target, (Classes, Quantity)):
        return []
    labels = thinned(samples.labels, _CHECKED_SAMPLES)
    reveals = _gives_classes if isinstance(samples.target, Classes) else _gives_quantity
    columns = thinned(samples.values, _CHECKED_SAMPLES).T
    return [band.name for band, column in zip(samples.bands, columns) if reveals(column, labels)]


def similar_names(names: Sequence[str]) -> list[tuple[str, str]]:
    """Return the pairs of names that differ only in punctuation, accents or a slip in one word."""
    words = {name: _words(name) for name in names}
    return [pair for pair in combinations(names, 2) if _are_alike(*(words[name] for name in pair))]


def _gives_classes(column: np.ndarray, labels: np.ndarray) -> bool:
    _, codes, counts = np.unique(column.astype(np.float32), return_inverse=True, return_counts=True)
    # A measurement that separates the classes well has far more values than there are classes.
    # A map of classes has a few, besides those that resampling made along its edges.
    most = min(2 * (labels.max() + 1) + 2, len(labels) // _SAMPLES_A_VALUE)
    common = np.isin(codes, np.argsort(-counts, kind="stable")[:most])
    if common.mean() < _COMMON_SHARE:
        return False
    labels, codes = labels[common], np.unique(codes[common], return_inverse=True)[1]
    totals, count = np.bincount(labels), codes.max() + 1
    table = np.bincount(codes * len(totals) + labels, minlength=count * len(totals))
    errors = len(labels) - table.reshape(count, -1).max(axis=1).sum()
    return bool(errors < _ERRORS_LEFT * (len(labels) - totals.max()))


def _gives_quantity(column: np.ndarray, labels: np.ndarray) -> bool:
    if len(labels) < 10 or not np.ptp(column) or not np.ptp(labels):
        return False
    scales = [labels, np.log(labels)] if labels.min() > 0 else [labels]
    return any(abs(np.corrcoef(column, scale)[0, 1]) > _SAME_QUANTITY for scale in scales)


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
