"""Balancing the classes by sample weights."""

from __future__ import annotations

import numpy as np

from ..base.settings import Choice
from .base import Method, TrainingData

_AS_SAMPLED, _EQUAL = "As sampled", "Equal weights"


class WeightedMethod(Method):
    balance = Choice(
        "Class balance",
        _AS_SAMPLED,
        "Equal weights makes each class count the same however many samples it has. That finds "
        "more of the rare classes, at some cost in overall accuracy.",
        (_AS_SAMPLED, _EQUAL),
        advanced=True,
    )

    @property
    def is_balanced(self) -> bool:
        return self.balance == _EQUAL

    def class_weighting(self, data: TrainingData) -> tuple[str, np.ndarray]:
        if not self.is_balanced:
            return super().class_weighting(data)
        present = np.bincount(data.targets, minlength=data.class_count) > 0
        return "Samples are weighted so that every class counts the same.", present / present.sum()

    def sample_weights(self, labels: np.ndarray) -> np.ndarray:
        """Their mean is 1."""
        if not self.is_balanced:
            return np.ones(len(labels))
        counts = np.bincount(labels)
        return len(labels) / np.count_nonzero(counts) / counts[labels]
