"""Balancing the classes by sample weights, as the forest and the SVM do."""

from __future__ import annotations

import numpy as np

from ..settings import Flag
from .base import TrainingData
from .calibration import CalibratedClassifier


class WeightedClassifier(CalibratedClassifier):
    balance_classes = Flag(
        "Balance the classes",
        False,
        "Give every class the same total weight, however many samples it has. Small classes are "
        "then found more often, at some cost in overall accuracy.",
    )

    def class_weighting(self, data: TrainingData) -> tuple[str, np.ndarray]:
        if not self.balance_classes:
            return super().class_weighting(data)
        equal = np.full(data.class_count, 1 / data.class_count)
        return "Samples are weighted so that every class counts the same.", equal

    def sample_weights(self, labels: np.ndarray) -> np.ndarray:
        if not self.balance_classes:
            return np.ones(len(labels))
        counts = np.bincount(labels)
        return len(labels) / len(counts) / counts[labels]
