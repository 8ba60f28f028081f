"""Finding areas that look far more like another class than like their own.

Every area counts once, whatever its size, and none vouches for itself. Its distance to a class is
that within which a quarter of the class's areas lie: a few wrong areas cannot vouch for each other,
and a class with many areas has no advantage over one with few.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..base.progress import SILENT, Progress
from ..base.rows import rows_by_class
from ..samples.reservoir import lottery_tickets

_CLEAR_CUT = 0.29  # the median ratio up to which classes count as well apart
_SHARE = 0.25
_WITNESSES = 100  # a class
_ROUNDS = 3
_BLOCK = 4_000


class Suspicion(NamedTuple):
    """One entry an area."""

    wrong: np.ndarray
    rivals: np.ndarray  # the nearest other class
    ratios: np.ndarray  # the distance to its own class over the distance to the rival


def area_centres(
    features: np.ndarray, areas: np.ndarray, progress: Progress = SILENT
) -> np.ndarray:
    """The mean of each area, numbered from 0."""
    sums = []
    for column in features.T:
        progress.check()
        sums.append(np.bincount(areas, column).astype(np.float32))
    return np.column_stack(sums) / np.bincount(areas).astype(np.float32)[:, None]


def find_mislabelled(
    centres: np.ndarray, labels: np.ndarray, threshold: float, progress: Progress = SILENT
) -> Suspicion:
    """In later rounds, areas that were found wrong are no longer witnesses."""
    members = rows_by_class(labels, int(labels.max()) + 1)
    tickets = lottery_tickets(np.arange(len(labels)), 0)
    members = [rows[np.argsort(tickets[rows])] for rows in members]
    wrong = np.zeros(len(labels), dtype=bool)
    for turn in range(_ROUNDS):
        witnesses = [rows[~wrong[rows]][:_WITNESSES] for rows in members]
        rivals, ratios = _compare(centres, labels, witnesses, progress.step(turn, _ROUNDS))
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


def _compare(
    centres: np.ndarray, labels: np.ndarray, witnesses: list[np.ndarray], progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    rivals, ratios = np.zeros(len(labels), dtype=np.intp), np.zeros(len(labels))
    for start in range(0, len(labels), _BLOCK):
        areas = np.arange(start, min(start + _BLOCK, len(labels)))
        points = centres[areas].astype(float)
        distances = np.full((len(areas), len(witnesses)), np.inf)
        for label, rows in enumerate(witnesses):
            progress.advance((start + len(areas) * label / len(witnesses)) / len(labels))
            if len(rows):
                distances[:, label] = _distances(points, centres[rows], areas[:, None] == rows)
        own = distances[np.arange(len(areas)), labels[areas]]
        distances[np.arange(len(areas)), labels[areas]] = np.inf
        rivals[areas] = distances.argmin(axis=1)
        # A class's only area has nothing to be compared with.
        ratios[areas] = np.where(np.isinf(own), 0, own) / np.maximum(distances.min(axis=1), 1e-3)
    return rivals, ratios


def _distances(points: np.ndarray, witnesses: np.ndarray, itself: np.ndarray) -> np.ndarray:
    squares = points @ (-2.0 * witnesses.T) + (witnesses.astype(float) ** 2).sum(axis=1)
    squares[itself] = np.inf
    rank = min(max(round(_SHARE * len(witnesses)), 2), max(len(witnesses) - 1, 1)) - 1
    within = np.partition(squares, rank, axis=1)[:, rank] + np.einsum("ij,ij->i", points, points)
    return np.sqrt(np.maximum(within, 0))
