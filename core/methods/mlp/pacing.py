"""Snapshots within the first epochs, where most of the map is settled."""

from __future__ import annotations

import math

import numpy as np

from ...targets.target import CLASSES
from ..predictor import winner
from ..training_data import TrainingData
from .learner import Learner

_CELLS = 1_000
_CHANGE = 0.025  # from one snapshot to the next, as a share of the map
_LEAST_GAP = 0.05  # as a share of the epochs so far, or noisy labels would make every update count


class Pacing:
    """Stops a learner wherever its map has changed by a like amount.

    A method never sees the scene, so mixtures of samples stand in for it. The samples themselves
    would not do: they are all right long before the cells between them have settled.
    """

    def __init__(self, learner: Learner, data: TrainingData, seed: int) -> None:
        generator = np.random.default_rng(seed)
        first, second = data.features[generator.integers(len(data), size=(2, _CELLS))]
        shares = generator.random((_CELLS, 1), np.float32) ** 2
        self._inputs = np.ones((data.features.shape[1] + 1, _CELLS), np.float32)
        self._inputs[:-1] = (first + shares * (second - first)).T
        self._learner = learner
        self._maps_classes = data.target is not None and data.target.kind == CLASSES

    def learn(self) -> None:
        """Learn until the map has changed enough, or else to the end of the epoch."""
        learner = self._learner
        before, end = learner.outputs(self._inputs), math.floor(learner.epoch) + 1
        while learner.epoch < end:
            learner.learn_until(min(learner.epoch * (1 + _LEAST_GAP) + 1e-9, end))
            if self._change(before, learner.outputs(self._inputs)) >= _CHANGE:
                return

    def _change(self, before: np.ndarray, after: np.ndarray) -> float:
        if self._maps_classes:
            return float(np.mean(winner(before) != winner(after)))
        # Half of this sum is the share of a cell that moved, or a quantity's move over its spread.
        return float(np.abs(after - before).sum(axis=0).mean() / 2)
