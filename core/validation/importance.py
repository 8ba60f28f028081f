"""Permutation importance on held-out samples."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..models.importance import Importance, permutation_importance, report_sets
from ..models.model import Model
from ..samples.samples import Samples
from .candidates import Fold


class HeldOutImportance:
    """Gathers importance during cross-validation, from each fold's model on its unseen samples.

    Inputs and classes are those of the `final` model, which was trained on all the `samples`.
    """

    def __init__(self, final: Model, samples: Samples) -> None:
        self._samples, self._sets = samples.under(final.target), report_sets(final, samples.values)
        self._folds: list[Importance] = []
        self._has_same_inputs = True

    def add(self, fold: Fold) -> None:
        samples, model = self._samples, fold.model
        # Importance cannot be added up over folds that chose other inputs.
        self._has_same_inputs &= fold.samples.bands == samples.bands
        if not self._has_same_inputs:
            return
        own = samples.subset(fold.held_out)
        labels, target = own.supervised()
        # Values are drawn from all samples, since a few areas alone may vary too little.
        found = permutation_importance(
            model,
            own.values,
            target.translated(labels, model.target),
            self._sets,
            fold.progress,
            samples.values,
            float(fold.held_out.mean()),
            own.weights,
        )
        # A fold's model lacks any class that lies wholly in that fold.
        known = model.target.translated(np.arange(found.tested.shape[1]), target)
        tested = np.bincount(target.score_columns(labels), own.weights, target.class_count)[None]
        lost = np.zeros((1, len(self._sets), tested.shape[1]))
        lost[..., known], tested[:, known] = found.lost, found.tested
        self._folds.append(replace(found, lost=lost, tested=tested))

    def result(self) -> Importance | None:
        if not (self._folds and self._has_same_inputs):
            return None
        lost = np.concatenate([fold.lost for fold in self._folds])
        tested = np.concatenate([fold.tested for fold in self._folds])
        trials = sum(fold.trials for fold in self._folds)
        return Importance(self._sets, lost, tested, trials, held_out=True)
