"""The forward pass that classifies."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ...base.blas import matmul
from ..predictor import Node, Predictor, chunk_for, softmax
from .activations import IDENTITY, LOGISTIC, SOFTMAX, TANH, activate
from .network import Layer, Network


class NetworkPredictor(Predictor):
    """Scores are the output nodes' net inputs: every activation keeps their order."""

    def __init__(self, network: Network) -> None:
        self.network = network
        self.class_count = network.layers[-1].size
        rows = sum(layer.weights.shape[1] for layer in network.layers) + self.class_count
        # Above the usual size: a spill from the nearest cache costs less than handing over the GIL.
        self._piece = chunk_for(rows * 4 // 5)
        # Hidden values must stay in the cache, so they are made a piece at a time. The steps before
        # and after are light, and take several pieces in one call.
        self.chunk = self._piece * 3

    def scores(self, features: np.ndarray) -> np.ndarray:
        layers, count = self._folded, features.shape[1]
        scores = np.empty((layers[-1].size, count), dtype=np.float32)
        values = _workspace(layers, min(self._piece, count))
        for start in range(0, count, self._piece):
            part = slice(start, start + self._piece)
            room = [array[:, : count - start] for array in values]
            _forward(layers, features[:, part], room, scores[:, part])
        return scores[: self.class_count]

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        output = self.network.layers[-1]
        if output.activation in (SOFTMAX, IDENTITY):
            return softmax(scores)
        # Outputs trained by squared error estimate the probabilities, but need not sum to one.
        shares = activate(scores.copy(), output.activation, output.gain)
        shares += 1e-12 + (output.activation == TANH)
        return shares / shares.sum(axis=0)

    def hidden_nodes(self) -> Sequence[Node]:
        return [Node(name) for name in self.network.hidden_names()]

    def nodes(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        layers, count = self._folded, features.shape[1]
        room, scores = _workspace(layers, count), np.empty((layers[-1].size, count), np.float32)
        _forward(layers, features, room, scores)
        hidden = [values[:-1] for values in room[1:]]
        for layer, values in zip(self.network.layers, hidden):
            if layer.activation == LOGISTIC:
                values += 1
                values *= 0.5
        output = self.network.layers[-1]
        joined = hidden[0] if len(hidden) == 1 else np.concatenate([features[:0], *hidden])
        return joined, activate(scores[: self.class_count], output.activation, output.gain)

    @cached_property
    def _folded(self) -> list[Layer]:
        """Float32 layers in which a hidden logistic is a bare tanh.

        Its gain moves into its own weights, and its (1 + t) / 2 into those of the layers it feeds.
        """
        layers, folded = self.network.layers, []
        halved = np.zeros(layers[0].links.shape[1], dtype=bool)  # for the features and each node
        for layer in layers:
            weights = layer.weights.astype(np.float64)
            links, sources = weights[:, :-1], halved[-layer.links.shape[1] :]
            links[:, sources] /= 2
            weights[:, -1] += links[:, sources].sum(axis=1)
            as_tanh = layer.activation == LOGISTIC and layer is not layers[-1]
            weights *= layer.gain / 2 if as_tanh else 1
            # Decay leaves denormal weights at dead nodes, and these slow the processor a lot.
            weights[np.abs(weights) < 1e-25] = 0
            if layer is layers[-1]:
                # BLAS is faster with one more row than with an odd number.
                weights = np.pad(weights, ((0, layer.size % 2), (0, 0)))
            activation = TANH if as_tanh else layer.activation
            folded.append(Layer(weights.astype(np.float32), activation, skips=layer.skips))
            halved = np.append(halved, np.full(layer.size, as_tanh))
        return folded


def _forward(
    layers: Sequence[Layer], features: np.ndarray, values: Sequence[np.ndarray], scores: np.ndarray
) -> None:
    """Fill `values`, from `_workspace`, and the output layer's net inputs."""
    values[0][:-1] = features
    for depth, layer in enumerate(layers):
        source = values[depth]
        if layer.skips:
            source = np.concatenate([*(earlier[:-1] for earlier in values[:depth]), source])
        if layer is layers[-1]:
            matmul(layer.weights, source, out=scores)
        else:
            activate(matmul(layer.weights, source, out=values[depth + 1][:-1]), layer.activation)


def _workspace(layers: Sequence[Layer], cells: int) -> list[np.ndarray]:
    """Room for the features and for each hidden layer."""
    sizes = (layers[0].links.shape[1], *(layer.size for layer in layers[:-1]))
    return [with_bias_row(size, cells) for size in sizes]


def with_bias_row(rows: int, cells: int, dtype: np.dtype | type = np.float32) -> np.ndarray:
    """Room for a layer's values above a row of ones, so that one product adds the biases too."""
    values: np.ndarray = np.empty((rows + 1, cells), dtype=dtype)
    values[-1] = 1
    return values
