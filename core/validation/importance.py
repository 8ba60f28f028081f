"""Permutation importance on held-out samples."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..base.progress import SILENT, Progress
from ..models.importance import Importance, permutation_importance, report_sets
from ..models.model import Model
from ..samples.samples import Samples
from ..targets.target import Classes


class HeldOutImportance:
    """Gathers importance during cross-validation, from each fold's model on its unseen samples.

    Classes are those of the `final` model, which was trained on all the samples.
    """

    def __init__(self, final: Model, samples: Samples) -> None:
        self._samples = (
            samples.with_legend(final.legend) if isinstance(final.target, Classes) else samples
        )
        self._sets = report_sets(final, samples.values)
        self._folds: list[Importance] = []

    def add(self, model: Model, held_out: np.ndarray, progress: Progress = SILENT) -> None:
        samples, own = self._samples, self._samples.subset(held_out)
        labels = own.supervised()[0]
        # A fold's model lacks any class that lies wholly in that fold.
        legend = samples.target.legend if isinstance(samples.target, Classes) else None
        if legend:
            labels = model.legend.positions(legend.labels)[labels]
            labels[labels < 0] = len(model.legend) + 1
        # Values are drawn from all samples, since a few areas alone may vary too little.
        fold = permutation_importance(
            model,
            own.values,
            labels,
            self._sets,
            progress,
            samples.values,
            float(held_out.mean()),
            own.weights,
        )
        if legend:
            known = legend.positions(model.legend.labels)
            lost = np.zeros((1, len(self._sets), len(legend)))
            tested = np.bincount(own.labelled()[0], own.weights, len(legend))[None]
            lost[..., known], tested[:, known] = fold.lost, fold.tested
            fold = replace(fold, lost=lost, tested=tested)
        self._folds.append(fold)

    def result(self) -> Importance | None:
        if not self._folds:
            return None
        lost = np.concatenate([fold.lost for fold in self._folds])
        tested = np.concatenate([fold.tested for fold in self._folds])
        trials = sum(fold.trials for fold in self._folds)
        return Importance(self._sets, lost, tested, trials, held_out=True)
