"""From a predictor's probabilities to classes, under its threshold if it has one."""

from __future__ import annotations

import numpy as np

from ..methods.predictor import Predictor, winner


def given_classes(predictor: Predictor, features: np.ndarray) -> np.ndarray:
    """Return each cell's class position, by the fastest way that the predictor has."""
    if predictor.threshold is None:
        return predictor.classes(features)
    return classes_and_probabilities(predictor, features)[0]


def classes_and_probabilities(
    predictor: Predictor, features: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the class positions (cells,) and the probabilities (classes, cells)."""
    scores = predictor.scores(features)
    classes, probabilities = predictor.decide(scores), predictor.probabilities(scores)
    if predictor.threshold is not None:
        classes = redecided(classes, probabilities, predictor.threshold)
    return classes, probabilities


def redecided(
    classes: np.ndarray, probabilities: np.ndarray, threshold: float | None
) -> np.ndarray:
    """Return the classes that these probabilities give. A rejected cell stays rejected."""
    chosen = winner(probabilities) if threshold is None else probabilities[1] >= threshold
    return np.where(classes == len(probabilities), classes, chosen)
