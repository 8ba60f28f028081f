"""Holding samples out while a method trains: to stop, to draw its curve, and to calibrate."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..samples.folds import ALWAYS_TRAIN, grouped_folds
from .training_data import TrainingData

_AMPLE_GROUPS, _AMPLE_SAMPLES = 100, 1_500
_FEWEST_IN_A_STRATUM = 5


class Split(NamedTuple):
    """The samples that a trial model learns from, and those that it is scored on."""

    training: TrainingData
    held_out: TrainingData


class HoldOut:
    """Folds of whole groups, as in cross-validation, with every stratum spread over them.

    Where most classes are a single area, single samples are all that can be held out. Their error
    can guide training, but flatters the model, so `keeps_groups` is then false.
    """

    def __init__(self, data: TrainingData, folds: int, seed: int) -> None:
        strata, groups = data.strata, data.groups
        fold_of = grouped_folds(strata, groups, folds, seed)
        self.keeps_groups = bool(np.mean(fold_of == ALWAYS_TRAIN) <= 0.5)
        if not self.keeps_groups:
            groups = np.arange(len(data))
            fold_of = grouped_folds(strata, groups, folds, seed)
        self._data = data
        self._masks: list[np.ndarray] = []
        for fold in range(folds):
            held = (fold_of == fold) & np.isin(strata, strata[fold_of != fold])
            if held.any():
                self._masks.append(held)
            # A fold of a few areas can be far off the others. Many areas speak for the rest.
            tested = groups[(fold_of >= 0) & (fold_of <= fold)]
            if len(tested) >= _AMPLE_SAMPLES and len(np.unique(tested)) >= _AMPLE_GROUPS:
                break

    def __len__(self) -> int:
        """Return how many splits it takes to measure the error. There may be none."""
        return len(self._masks)

    def __getitem__(self, index: int) -> Split:
        held = self._masks[index]
        return Split(self._data.subset(~held), self._data.subset(held))

    def __iter__(self) -> Iterator[Split]:
        return (self[index] for index in range(len(self)))


def probe_of(data: TrainingData, most: int, seed: int) -> TrainingData:
    """Return few enough samples to score often. They keep the total weight, so probes add up."""
    probe = data.capped(most, _FEWEST_IN_A_STRATUM, seed)
    return replace(probe, weights=probe.weights * (data.weights.sum() / probe.weights.sum()))
