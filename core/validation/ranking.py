"""How well a model of two classes ranks held-out samples, which is what a probability map shows."""

from __future__ import annotations

import numpy as np

from ..base.progress import SILENT, Progress
from ..methods.base import in_chunks
from ..models.model import Model
from ..samples.samples import Samples


def area_under_roc(scores: np.ndarray, positive: np.ndarray) -> float:
    """The chance that a positive sample scores above a negative one. A tie counts half."""
    negatives = np.sort(scores[~positive])
    beaten = [np.searchsorted(negatives, scores[positive], side) for side in ("left", "right")]
    return float(np.mean(beaten) / len(negatives))


class HeldOutRanking:
    """Each fold is ranked on its own, since the folds' models put probabilities on other scales."""

    def __init__(self, samples: Samples) -> None:
        self._samples = samples
        self._areas: list[float] = []

    def add(self, model: Model, held_out: np.ndarray, progress: Progress = SILENT) -> None:
        labels, legend = self._samples.labelled()
        if len(legend) != 2 or len(np.unique(labels[held_out])) != 2:
            return
        second = labels[held_out] == legend.positions(model.legend.labels)[1]
        predictor = model.predictor()
        features = model.encoding.encode(self._samples.values[held_out].T)
        scores = in_chunks(predictor.scores, features, predictor.chunk, progress)
        self._areas.append(area_under_roc(predictor.probabilities(scores)[1], second))

    def result(self) -> float | None:
        """The folds' mean area under the ROC curve. None unless there are just two classes."""
        return float(np.mean(self._areas)) if self._areas else None
