"""Early stopping that costs the model no samples."""

from __future__ import annotations

import math

import numpy as np

from ...base.progress import Progress
from ...samples.folds import grouped_folds
from .learner import Learner, Lessons, Plan
from .network import Network

_FEWEST_HELD_OUT = 10


class EarlyStopping:
    """A twin of the network that learns without a fifth of the areas, and is scored on those.

    It runs just far enough ahead to tell whether the real network, which learns from every
    sample, will gain from another epoch. With too little to hold out, its training error decides.
    """

    def __init__(
        self, network: Network, lessons: Lessons, groups: np.ndarray, plan: Plan, progress: Progress
    ) -> None:
        held = grouped_folds(lessons.labels, groups, 5, plan.seed) == 0
        self._held_out = lessons.subset(held) if held.sum() >= _FEWEST_HELD_OUT else None
        rest = lessons if self._held_out is None else lessons.subset(~held)
        self._learner = Learner(network, rest, plan, progress)
        self._scored = self._held_out or rest
        self._scores = [self._learner.score(self._scored)]
        self._best_epoch = 0

    @property
    def has_held_out(self) -> bool:
        return self._held_out is not None

    def held_out_error(self, epoch: int) -> float:
        while self.has_held_out and len(self._scores) <= epoch:
            self._advance()
        return self._scores[epoch].error if self.has_held_out else math.nan

    def gains_after(self, epoch: int, patience: int) -> bool:
        """Whether the error is lowest at some later epoch, looking `patience` past the best."""
        while self._best_epoch <= epoch and len(self._scores) <= self._best_epoch + patience:
            self._advance()
        return self._best_epoch > epoch

    def _advance(self) -> None:
        self._learner.learn(len(self._scores))
        self._scores.append(self._learner.score(self._scored))
        if self._scores[-1].brier < 0.999 * self._scores[self._best_epoch].brier - 1e-4:
            self._best_epoch = len(self._scores) - 1
