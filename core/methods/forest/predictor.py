"""Counting a forest's votes, or averaging its values."""

from __future__ import annotations

from functools import cached_property
from typing import Callable

import numpy as np

from ...base.errors import require
from ...targets.answers import winner
from ..holdout import VotePredictor
from ..nearest import morton_order
from ..predictor import Predictor, QuantityPredictor
from ..snapshot import Snapshot
from .trees import checked_trees

_FULL_COUNT = np.iinfo(np.uint16).max
_SORTING_FEATURES = 6
_CHECKPOINTS = (0.5, 0.53, 0.57, 0.62, 0.68, 0.75, 0.83, 0.91, 1)


class TreePredictor(Predictor):
    """Scores are the mean of the leaves that a cell reaches: votes, or a quantity."""

    def __init__(self, snapshot: Snapshot, feature_count: int, class_count: int) -> None:
        self.class_count = class_count
        self._trees = checked_trees(snapshot, feature_count, class_count)
        importances = snapshot.array("importances", feature_count)
        self._leading = np.argsort(-importances)[:_SORTING_FEATURES]
        # As large as memory and prompt cancelling allow: more cells sort into closer neighbours.
        nanoseconds = sum(2.5 * len(tree.features) ** 0.4 + class_count / 2 for tree in self._trees)
        cells = min(4_000_000 / (feature_count + 2 * class_count), 3.5e8 / nanoseconds)
        self.chunk = 2 ** int(np.clip(np.round(np.log2(cells)), 8, 17))

    def scores(self, features: np.ndarray) -> np.ndarray:
        order, cells = self._sorted(features)
        scores = np.empty((len(order), self.class_count))
        scores[order] = self._means(cells)
        return np.ascontiguousarray(scores.T)

    def _sorted(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        order = morton_order(features[self._leading])
        return order, np.ascontiguousarray(features.T, dtype=np.float32).take(order, axis=0)

    def _means(self, cells: np.ndarray) -> np.ndarray:
        """Return (cells, outputs), added as scikit-learn adds them so that ties fall alike."""
        shares = np.zeros((len(cells), self.class_count))
        step = max(60_000 // self.class_count, 1_024)  # what stays in the cache
        for start in range(0, len(cells), step):
            part, total = cells[start : start + step], shares[start : start + step]
            for walk, tree in zip(self._walkers, self._trees):
                total += tree.leaves.take(walk(part) - 1, axis=0, mode="clip")
        return shares / len(self._trees)

    @cached_property
    def _walkers(self) -> list[Callable[[np.ndarray], np.ndarray]]:
        return [tree.walker() for tree in self._trees]


class ForestMeanPredictor(TreePredictor, QuantityPredictor):
    pass


class ForestPredictor(TreePredictor, VotePredictor):
    def __init__(self, snapshot: Snapshot, feature_count: int, class_count: int) -> None:
        TreePredictor.__init__(self, snapshot, feature_count, class_count)
        VotePredictor.__init__(self, snapshot, class_count)
        votes = snapshot.arrays["leaves"]
        are_shares = votes.min() >= 0 and np.allclose(votes.sum(axis=1), 1)
        require(are_shares, "a leaf's votes are not shares")
        require(len(self._trees) <= _FULL_COUNT, "the forest has too many trees")
        self._unit = _FULL_COUNT // len(self._trees)

    def classes(self, features: np.ndarray) -> np.ndarray:
        """Return the classes. A cell leaves the count of votes once its class cannot lose."""
        places, cells = self._sorted(features)
        positions = np.empty(len(places), dtype=np.uint16)
        counts = np.zeros((len(places), self._ballots[0].shape[1]), dtype=np.uint16)
        done = 0
        for stop in self._checkpoints:
            for walk, ballots in zip(self._walkers[done:stop], self._ballots[done:stop]):
                counts += ballots.take(walk(cells), axis=0, mode="clip")
            done = stop
            leader, lead = _leader(np.ascontiguousarray(counts.T[: self.class_count]))
            positions[places] = leader
            # Rounding took less than one count from each ballot so far.
            undecided = np.flatnonzero(lead <= (len(self._trees) - done) * self._unit + done)
            places, cells, counts = (a.take(undecided, axis=0) for a in (places, cells, counts))
            if len(places) == 0:
                return positions
        positions[places] = self._means(cells).argmax(axis=1)
        return positions

    @cached_property
    def _checkpoints(self) -> list[int]:
        """Return the numbers of trees after which leads are checked. None is safe before half."""
        count = len(self._trees)
        return sorted({min(int(count * share) + 1, count) for share in _CHECKPOINTS})

    @cached_property
    def _ballots(self) -> list[np.ndarray]:
        """Return each tree's leaves as counts, padded to 2ⁿ bytes, which numpy copies fastest."""
        count = self.class_count
        padding = ((1, 0), (0, 2 ** (count - 1).bit_length() - count if count < 16 else 0))
        return [np.pad((t.leaves * self._unit).astype(np.uint16), padding) for t in self._trees]


def _leader(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the first class of counts (classes, cells), and how far it is ahead of the second."""
    best, second = counts[0].copy(), np.zeros_like(counts[0])
    for row in counts[1:]:
        np.maximum(second, np.minimum(best, row), out=second)
        np.maximum(best, row, out=best)
    return winner(counts), best - second
