"""Early stopping that costs the model no samples."""

from __future__ import annotations

import math

from ...base.progress import Progress
from ..holdout import HoldOut, Split
from ..training_data import TrainingData
from .learner import Batch, Learner, Plan, Score
from .network import Network

_FOLDS = 5
_FEWEST_HELD_OUT = 10
_LEAST_GAIN = 0.01  # as a share of the error


class EarlyStopping:
    """A twin of the network that learns without a fifth of the areas, and is scored on those.

    It runs just far enough ahead to tell whether the real network, which learns from every
    sample, will gain from another epoch. With too little to hold out, its training error decides.
    """

    def __init__(
        self, network: Network, data: TrainingData, plan: Plan, progress: Progress
    ) -> None:
        folds = HoldOut(data, _FOLDS, plan.seed)
        split = next((it for it in folds if len(it.held_out) >= _FEWEST_HELD_OUT), None)
        self._has_held_out = split is not None and folds.keeps_groups
        training, scored = split or Split(data, data)
        self._learner, self._scored = Learner(network, training, plan, progress), Batch.of(scored)
        self._scores: list[Score] = [self._learner.score(self._scored)]
        self._best_epoch = 0

    def held_out_error(self, epoch: float) -> float:
        """Return the twin's error at an epoch, or NaN if it cannot be measured on whole areas."""
        if not self._has_held_out:
            return math.nan
        while len(self._scores) <= int(epoch):
            self._advance()
        if epoch % 1 == 0:
            return self._scores[int(epoch)].error
        self._learner.learn_until(epoch)
        return self._learner.score(self._scored).error

    def gains_after(self, epoch: int, patience: int) -> bool:
        """Return whether the error is lowest at a later epoch, looking `patience` past the best."""
        while self._best_epoch <= epoch and len(self._scores) <= self._best_epoch + patience:
            self._advance()
        return self._best_epoch > epoch

    def _advance(self) -> None:
        self._learner.learn_until(len(self._scores))
        self._scores.append(self._learner.score(self._scored))
        best = self._scores[self._best_epoch].squared
        if self._scores[-1].squared < (1 - _LEAST_GAIN) * best - 1e-4:
            self._best_epoch = len(self._scores) - 1
