"""The base class of predictors, which turn features into scores. This is the fast path.

Arrays here are band-major, (rows, cells), so that every operation runs along contiguous cells.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..targets.answers import winner
from ..targets.legend import Legend

if TYPE_CHECKING:
    from .mlp.network import Layer
    from .prototypes.lattice import UnitMap


class Node(NamedTuple):
    """One inner value of a model, which can be drawn as a map."""

    name: str
    legend: Legend | None = None  # set where the values are codes, such as a winning unit


class Predictor:
    """Computes scores, classes and node values from one snapshot.

    Methods take float32 features (features, cells), leave them unchanged, and are thread-safe.

    A subclass checks its snapshot's shapes and indices in its constructor, which is how model
    files are validated, and leaves costly preparation until it is first used.
    """

    # Cells a call: enough to hide Python's overhead, few enough to stay in the CPU's cache.
    chunk = 8192
    class_count: int
    # For two classes: the probability from which the second is given. A model sets it.
    threshold: float | None = None
    epoch: float = 0  # of its snapshot. A model sets it.

    # What figures and reports can draw. A predictor leaves empty whatever it does not have.
    layers: Sequence[Layer] = ()
    unit_maps: Sequence[UnitMap] = ()
    prototypes: np.ndarray = np.empty((0, 0), np.float32)  # (prototypes, features)
    prototype_labels: np.ndarray = np.empty(0, np.intp)  # their classes' positions
    relevances: np.ndarray = np.empty(0, np.float32)  # each feature's weight in their distance

    def scores(self, features: np.ndarray) -> np.ndarray:
        """Return the response that `decide` and `probabilities` take, or a quantity (1, cells)."""
        raise NotImplementedError

    def decide(self, scores: np.ndarray) -> np.ndarray:
        """Return each cell's class position, or `class_count` where the cell is rejected."""
        return winner(scores)

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        """Return (classes, cells), each cell's summing to one. `scores` is left unchanged."""
        return softmax(scores)

    def classes(self, features: np.ndarray) -> np.ndarray:
        """Return `decide(scores(features))`. Overridden where the class alone can be had faster."""
        return self.decide(self.scores(features))

    def hidden_nodes(self) -> Sequence[Node]:
        return ()

    def nodes(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the hidden nodes' values, and the output nodes': one for each class."""
        return features[:0], self.probabilities(self.scores(features))


class QuantityPredictor(Predictor):
    """The predictor of a regressor. Its one output node is the quantity, in encoded units."""

    class_count = 1

    def nodes(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return features[:0], self.scores(features)


def softmax(scores: np.ndarray) -> np.ndarray:
    shares = scores - scores.max(axis=0)
    # Denormal numbers would slow everything downstream, and mean nothing as probabilities.
    np.maximum(shares, -60, out=shares)
    np.exp(shares, out=shares)
    shares /= shares.sum(axis=0)
    return shares


def above_ones(features: np.ndarray) -> np.ndarray:
    """Return the features as float32 above a row of ones, by which a product adds the biases."""
    extended = np.empty((len(features) + 1, features.shape[1]), np.float32)
    extended[:-1], extended[-1] = features, 1
    return extended


def chunk_for(rows: int) -> int:
    """Return how many cells to take at once, so that `rows` values each stay in the cache."""
    return int(np.clip(400_000 // rows // 64 * 64, 256, 16_448))
