"""The forward pass that classifies."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ..predictor import Node, Predictor, chunk_for, softmax
from .activations import IDENTITY, LOGISTIC, SOFTMAX, TANH, activate
from .network import Layer, Network


class NetworkPredictor(Predictor):
    """Scores are the output nodes' net inputs: every activation keeps their order."""

    def __init__(self, network: Network) -> None:
        self.network = network
        self.class_count = network.layers[-1].size
        self.chunk = chunk_for(sum(sum(layer.weights.shape) for layer in network.layers) // 2 + 16)

    def scores(self, features: np.ndarray) -> np.ndarray:
        return _forward(self._folded, features)[-1]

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
        *hidden, scores = _forward(self._folded, features)
        for layer, values in zip(self.network.layers, hidden):
            if layer.activation == LOGISTIC:
                values += 1
                values *= 0.5
        output = self.network.layers[-1]
        joined = hidden[0] if len(hidden) == 1 else np.concatenate([features[:0], *hidden])
        return joined, activate(scores, output.activation, output.gain)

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
            activation = TANH if as_tanh else layer.activation
            folded.append(Layer(weights.astype(np.float32), activation, skips=layer.skips))
            halved = np.append(halved, np.full(layer.size, as_tanh))
        return folded


def _forward(layers: Sequence[Layer], features: np.ndarray) -> list[np.ndarray]:
    """Each hidden layer's values, then the output layer's net inputs."""
    source = with_bias_row(*features.shape)
    source[:-1] = features
    values: list[np.ndarray] = []
    for layer in layers:
        if layer.skips:
            source = np.concatenate([features, *values, source[-1:]])
        target = with_bias_row(layer.size, features.shape[1])
        values.append(np.matmul(layer.weights, source, out=target[:-1]))
        if layer is not layers[-1]:
            activate(values[-1], layer.activation)
        source = target
    return values


def with_bias_row(rows: int, cells: int, dtype: np.dtype | type = np.float32) -> np.ndarray:
    """Room for a layer's values above a row of ones, so that one product adds the biases too."""
    values: np.ndarray = np.empty((rows + 1, cells), dtype=dtype)
    values[-1] = 1
    return values
