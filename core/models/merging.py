"""A predictor whose classes were merged after training."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..methods.mlp.activations import IDENTITY
from ..methods.mlp.network import Layer
from ..methods.predictor import Node, Predictor


class MergedPredictor(Predictor):
    """Gives the same map as merging the classes of the original predictor's map."""

    def __init__(self, original: Predictor, merged: Sequence[int]) -> None:
        """Wrap a predictor. `merged` holds the new position of each of its classes."""
        self.original, self.chunk = original, original.chunk
        self.class_count = max(merged) + 1
        # The last entry keeps rejected cells rejected.
        positions = [*merged, self.class_count]
        self._positions = np.array(positions, np.min_scalar_type(self.class_count))
        self.prototypes, self.relevances = original.prototypes, original.relevances
        self.prototype_labels = np.take(merged, original.prototype_labels)
        self.unit_maps = [
            own if own.labels is None else replace(own, labels=np.take(merged, own.labels))
            for own in original.unit_maps
        ]
        if original.layers:
            # A network gains a layer that adds up its first outputs, which become hidden nodes.
            weights = np.zeros((self.class_count, len(merged) + 1), np.float32)
            weights[list(merged), np.arange(len(merged))] = 1
            self.layers = [*original.layers, Layer(weights, IDENTITY)]

    def scores(self, features: np.ndarray) -> np.ndarray:
        return self.original.scores(features)

    def decide(self, scores: np.ndarray) -> np.ndarray:
        return self.merged(self.original.decide(scores))

    def classes(self, features: np.ndarray) -> np.ndarray:
        return self.merged(self.original.classes(features))

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        return self.summed(self.original.probabilities(scores))

    def hidden_nodes(self) -> Sequence[Node]:
        count = self.layers[-2].size if self.layers else 0
        learned = (Node(f"Class {number} as learned") for number in range(1, count + 1))
        return [*self.original.hidden_nodes(), *learned]

    def nodes(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        hidden, outputs = self.original.nodes(features)
        return np.vstack([hidden, outputs]) if self.layers else hidden, self.summed(outputs)

    def merged(self, classes: np.ndarray) -> np.ndarray:
        """Return the new positions of the original's classes."""
        return self._positions.take(classes)

    def summed(self, rows: np.ndarray) -> np.ndarray:
        """Return the sums of the original's shares (classes, cells) for each merged class."""
        sums = np.zeros((self.class_count, rows.shape[1]), rows.dtype)
        for position, row in zip(self._positions, rows):
            sums[position] += row
        return np.minimum(sums, 1, out=sums)
