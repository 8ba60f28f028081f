"""Permutation importance on held-out samples."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..base.progress import SILENT, Progress
from ..models.importance import Importance, inputs_and_groups, permutation_importance
from ..models.model import Model
from ..samples.samples import Samples


class HeldOutImportance:
    """Gathers importance during cross-validation, from each fold's model on its unseen samples.

    Classes are those of the `final` model, which was trained on all the samples.
    """

    def __init__(self, final: Model, samples: Samples) -> None:
        self._samples = samples.with_legend(final.legend)
        self._sets = inputs_and_groups(final, samples.values)
        self._folds: list[Importance] = []

    def add(self, model: Model, held_out: np.ndarray, progress: Progress = SILENT) -> None:
        labels, legend = self._samples.labelled()
        values = self._samples.values
        # A fold's model lacks any class that lies wholly in that fold.
        known = legend.positions(model.legend.labels)
        own = model.legend.positions(legend.labels)[labels[held_out]]
        # Values are drawn from all samples, since a few areas alone may vary too little.
        fold = permutation_importance(
            model, values[held_out], own, self._sets, progress, values, float(held_out.mean())
        )
        lost = np.zeros((1, len(self._sets), len(legend)))
        lost[..., known] = fold.lost
        tested = np.bincount(labels[held_out], minlength=len(legend)).astype(float)
        tested[known] = fold.tested[0]
        self._folds.append(replace(fold, lost=lost, tested=tested[None]))

    def result(self) -> Importance | None:
        if not self._folds:
            return None
        lost = np.concatenate([fold.lost for fold in self._folds])
        tested = np.concatenate([fold.tested for fold in self._folds])
        trials = sum(fold.trials for fold in self._folds)
        return Importance(self._sets, lost, tested, trials, held_out=True)
