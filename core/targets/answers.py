"""A predictor's answers on some cells, from which a target takes its outputs and labels."""

from __future__ import annotations

from typing import Protocol

import numpy as np


class Scorer(Protocol):
    """The part of a method's `Predictor` that gives answers."""

    threshold: float | None

    def scores(self, features: np.ndarray) -> np.ndarray: ...

    def decide(self, scores: np.ndarray) -> np.ndarray: ...

    def probabilities(self, scores: np.ndarray) -> np.ndarray: ...

    def classes(self, features: np.ndarray) -> np.ndarray: ...


class Answers:
    """The scores, probabilities and classes of features (features, cells), each computed once.

    `cached_property` would make threads wait for each other before Python 3.12.
    """

    def __init__(
        self,
        predictor: Scorer,
        features: np.ndarray,
        scores: np.ndarray | None = None,
        probabilities: np.ndarray | None = None,
        classes: np.ndarray | None = None,
    ) -> None:
        self._predictor, self._features = predictor, features
        self._scores, self._probabilities, self._classes = scores, probabilities, classes

    @property
    def scores(self) -> np.ndarray:
        if self._scores is None:
            self._scores = self._predictor.scores(self._features)
        return self._scores

    @property
    def probabilities(self) -> np.ndarray:
        if self._probabilities is None:
            self._probabilities = self._predictor.probabilities(self.scores)
        return self._probabilities

    @property
    def classes(self) -> np.ndarray:
        """Return each cell's class position, under the predictor's threshold if it has one."""
        predictor = self._predictor
        if self._classes is None and self._scores is None and predictor.threshold is None:
            self._classes = predictor.classes(self._features)  # often faster than the scores
        if self._classes is None:
            self._classes = predictor.decide(self.scores)
            if predictor.threshold is not None:
                self._classes = redecided(self._classes, self.probabilities, predictor.threshold)
        return self._classes


def redecided(
    classes: np.ndarray | int, probabilities: np.ndarray, threshold: float | None
) -> np.ndarray:
    """Return the classes that these probabilities give. A rejected cell stays rejected."""
    chosen = winner(probabilities) if threshold is None else probabilities[1] >= threshold
    return np.where(classes == len(probabilities), classes, chosen)


def winner(scores: np.ndarray) -> np.ndarray:
    """Return `scores.argmax(axis=0)`, several times faster than numpy, which walks across rows."""
    count = len(scores)
    ranks = np.arange(count, 0, -1, dtype=np.uint8 if count < 256 else np.uint16)[:, None]
    is_best = (scores == scores.max(axis=0)).view(np.uint8)
    # A cell of NaN scores has no best row, and so comes out as rejected.
    return count - (is_best * ranks).max(axis=0)
