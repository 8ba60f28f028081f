"""A predictor whose classes were merged after training."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..methods.predictor import Node, Predictor


class MergedPredictor(Predictor):
    """Gives the same map as merging the classes of the original predictor's map."""

    def __init__(self, original: Predictor, merged: Sequence[int]) -> None:
        """`merged` holds the new position of each of the original predictor's classes."""
        self.original, self.chunk = original, original.chunk
        self.class_count = max(merged) + 1
        # The last entry keeps rejected cells rejected.
        positions = [*merged, self.class_count]
        self._positions = np.array(positions, np.min_scalar_type(self.class_count))

    def scores(self, features: np.ndarray) -> np.ndarray:
        return self.original.scores(features)

    def decide(self, scores: np.ndarray) -> np.ndarray:
        return self._positions.take(self.original.decide(scores))

    def classes(self, features: np.ndarray) -> np.ndarray:
        return self._positions.take(self.original.classes(features))

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        return self._summed(self.original.probabilities(scores))

    def hidden_nodes(self) -> Sequence[Node]:
        return self.original.hidden_nodes()

    def nodes(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        hidden, outputs = self.original.nodes(features)
        return hidden, self._summed(outputs)

    def _summed(self, rows: np.ndarray) -> np.ndarray:
        sums = np.zeros((self.class_count, rows.shape[1]), rows.dtype)
        for position, row in zip(self._positions, rows):
            sums[position] += row
        return np.minimum(sums, 1, out=sums)
