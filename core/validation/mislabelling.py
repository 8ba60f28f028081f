"""Finding areas that look far more like another class than like their own.

Every area counts once, whatever its size, and none vouches for itself. Its distance to a class is
that within which a quarter of the class's areas lie: a few wrong areas cannot vouch for each other,
and a class with many areas has no advantage over one with few.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..base.progress import SILENT, Progress
from ..base.rows import rows_by_class, squared_distances
from ..methods.base import in_chunks
from ..methods.nearest import NearestSearch
from ..samples.reservoir import lottery_tickets

_CLEAR_CUT = 0.29  # the median ratio up to which classes count as well apart
_SHARE = 0.25
_REFERENCES = 100  # a class
_ROUNDS = 3
_BLOCK = 4_000
_NEIGHBOURS, _QUANTITY_REFERENCES = 20, 2_000


class Suspicion(NamedTuple):
    """Which areas look mislabelled, with one entry for each area."""

    wrong: np.ndarray
    rivals: np.ndarray  # the nearest other class
    ratios: np.ndarray  # the distance to its own class over the distance to the rival


def area_centres(
    features: np.ndarray, areas: np.ndarray, progress: Progress = SILENT
) -> np.ndarray:
    """Return the mean of each area, numbered from 0."""
    sums = []
    for column in features.T:
        progress.check()
        sums.append(np.bincount(areas, column).astype(np.float32))
    return np.column_stack(sums) / np.bincount(areas).astype(np.float32)[:, None]


def find_mislabelled(
    centres: np.ndarray, labels: np.ndarray, threshold: float, progress: Progress = SILENT
) -> Suspicion:
    """Return the areas that look wrong. In later rounds, these no longer serve as references."""
    members = rows_by_class(labels, int(labels.max()) + 1)
    tickets = lottery_tickets(np.arange(len(labels)), 0)
    members = [rows[np.argsort(tickets[rows])] for rows in members]
    wrong = np.zeros(len(labels), dtype=bool)
    for turn in range(_ROUNDS):
        references = [rows[~wrong[rows]][:_REFERENCES] for rows in members]
        rivals, ratios = _compare(centres, labels, references, progress.step(turn, _ROUNDS))
        earlier, wrong = wrong, np.zeros(len(labels), dtype=bool)
        # Where classes overlap anyway, it takes more to tell a wrong label from a hard case.
        bar = threshold * max(1, np.median(ratios) / _CLEAR_CUT)
        for rows in members:
            # A class is what most of its areas are, so no more than half can be wrong.
            worst = rows[np.argsort(-ratios[rows], kind="stable")[: len(rows) // 2]]
            wrong[worst] = ratios[worst] > bar
        if np.array_equal(wrong, earlier):
            break
    return Suspicion(wrong, rivals, ratios)


def value_surprises(
    centres: np.ndarray, values: np.ndarray, progress: Progress = SILENT
) -> np.ndarray:
    """Return how far each value lies beyond those of the areas with the most similar inputs.

    The unit is the range of those values, but at least the usual such range, so a value that is
    only the highest of a skewed quantity scores little.
    """
    references = np.argsort(lottery_tickets(np.arange(len(values)), 0))[:_QUANTITY_REFERENCES]
    if len(references) <= _NEIGHBOURS:
        return np.zeros(len(values))
    search = NearestSearch(centres[references])

    def nearest(points: np.ndarray) -> np.ndarray:
        return search.nearest(points, _NEIGHBOURS + 1).T

    near = references[in_chunks(nearest, centres.T, search.chunk(_NEIGHBOURS + 1), progress)]
    others = np.where(near == np.arange(len(values)), np.nan, values[near])
    low, high = np.nanmin(others, axis=0), np.nanmax(others, axis=0)
    unit = np.maximum(high - low, max(np.median(high - low), values.std(), 1e-30))
    return np.maximum(np.maximum(values - high, low - values), 0) / unit


def _compare(
    centres: np.ndarray, labels: np.ndarray, references: list[np.ndarray], progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    rivals, ratios = np.zeros(len(labels), dtype=np.intp), np.zeros(len(labels))
    for start in range(0, len(labels), _BLOCK):
        areas = np.arange(start, min(start + _BLOCK, len(labels)))
        points = centres[areas].astype(float)
        distances = np.full((len(areas), len(references)), np.inf)
        for label, rows in enumerate(references):
            progress.advance((start + len(areas) * label / len(references)) / len(labels))
            if len(rows):
                distances[:, label] = _distances(points, centres[rows], areas[:, None] == rows)
        own = distances[np.arange(len(areas)), labels[areas]]
        distances[np.arange(len(areas)), labels[areas]] = np.inf
        rivals[areas] = distances.argmin(axis=1)
        # A class's only area has nothing to be compared with.
        ratios[areas] = np.where(np.isinf(own), 0, own) / np.maximum(distances.min(axis=1), 1e-3)
    return rivals, ratios


def _distances(points: np.ndarray, references: np.ndarray, itself: np.ndarray) -> np.ndarray:
    squares = squared_distances(points, references.astype(float))
    squares[itself] = np.inf
    rank = min(max(round(_SHARE * len(references)), 2), max(len(references) - 1, 1)) - 1
    return np.sqrt(np.partition(squares, rank, axis=1)[:, rank])
