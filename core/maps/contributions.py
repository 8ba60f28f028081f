"""Why a cell gets its class: each input's share of the class's probability, for any method.

These are Shapley values, estimated by sampling (Štrumbelj and Kononenko 2014). Each round starts
from a reference cell and turns it into this cell one input at a time, and an input is credited with
the change that its turn makes. So the contributions sum exactly to the cell's probability less the
references' mean.
"""

from __future__ import annotations

import numpy as np

from ..base.defaults import ROUNDS_FOR_A_MAP
from ..base.progress import SILENT, Progress
from ..methods.predictor import Predictor
from ..models.model import Model
from ..rasters.geotiff import Layout
from ..rasters.stretches import SIGNED_RAMP, Stretch
from .evaluation import Chunk, EncodedCells
from .nodes import feature_sample

_STRETCH_CELLS = 512


class Contributions:
    """A band for each of the model's inputs, for the class at `position` in the legend.

    A cell costs one classification for each input in each round. A model that keeps no samples
    takes its references from `scene`.
    """

    def __init__(
        self,
        model: Model,
        predictor: Predictor,
        position: int,
        rounds: int = ROUNDS_FOR_A_MAP,
        scene: EncodedCells | None = None,
        progress: Progress = SILENT,
    ) -> None:
        self.predictor, self._position, self._progress = predictor, position, progress
        self._encoding = model.encoding
        self.layout = Layout.of_values([band.name for band in model.encoding.bands])
        generator = np.random.default_rng(0)
        self._references = _references(model, rounds, scene, generator)
        self._starts = self._probability(self._references)
        # Each order is followed by its reverse, which cancels most of the luck of the draw.
        orders = [generator.permutation(len(model.encoding.inputs)) for _ in range(0, rounds, 2)]
        self._orders = np.array([way for order in orders for way in (order, order[::-1])])[:rounds]

    @property
    def baseline(self) -> float:
        """The probability from which the contributions start."""
        return float(self._starts.mean())

    def at(self, values: np.ndarray) -> np.ndarray:
        """For one cell, given its raw value in each input."""
        return self.of_features(self._encoding.encode(values[:, None]))[:, 0]

    def stretch(self, scene: EncodedCells) -> Stretch:
        """One scale for all inputs, with white at zero, that spans most of the scene's values."""
        sample = feature_sample(scene, _STRETCH_CELLS, np.random.default_rng(0))
        largest = np.abs(self.of_features(sample)).max(axis=0) if sample.size else [1]
        reach = max(float(np.quantile(largest, 0.98)), 0.01)
        return Stretch.linear(-reach, reach, SIGNED_RAMP)

    def compute(self, chunk: Chunk) -> np.ndarray:
        return self.of_features(chunk.features)

    def of_features(self, features: np.ndarray) -> np.ndarray:
        """(inputs, cells). Where cells are few, many rounds go through the classifier together."""
        rounds, together = len(self._orders), max(1, self.predictor.chunk // features.shape[1])
        final = self._probability(features)
        total = np.zeros((self._orders.shape[1], features.shape[1]), dtype=np.float32)
        for start in range(0, rounds, together):
            self._walk(features, final, slice(start, start + together), total)
        return total / rounds

    def _walk(
        self, features: np.ndarray, final: np.ndarray, rounds: slice, total: np.ndarray
    ) -> None:
        turns = self._orders[rounds].T
        mixed = np.repeat(self._references[:, rounds, None], features.shape[1], axis=2)
        before = self._starts[rounds, None]
        for turn, inputs in enumerate(turns, start=1):
            self._progress.check()
            rows, walks = np.nonzero(self._encoding.feature_inputs[:, None] == inputs)
            mixed[rows, walks] = features[rows]
            after = final[None] if turn == len(turns) else self._probability(mixed)
            for position, change in zip(inputs, after - before):
                total[position] += change
            before = after

    def _probability(self, features: np.ndarray) -> np.ndarray:
        scores = self.predictor.scores(features.reshape(len(features), -1))
        return self.predictor.probabilities(scores)[self._position].reshape(features.shape[1:])


def _references(
    model: Model, count: int, scene: EncodedCells | None, generator: np.random.Generator
) -> np.ndarray:
    """(features, count): training samples, taken from each class in turn."""
    if model.samples is not None:
        labels = model.samples.labels
        classes = generator.permutation(np.unique(labels))
        rows = [
            generator.choice(np.flatnonzero(labels == own)) for own in np.resize(classes, count)
        ]
        return model.encoding.encode(model.samples.values[rows].T)
    if scene is not None and scene.count:
        found = feature_sample(scene, count, generator)
    else:
        found = model.encoding.encode(np.array([[entry.mean] for entry in model.encoding.inputs]))
    return found.take(np.arange(count), axis=1, mode="wrap")
