"""A network's error on some samples, and its gradient by backpropagation."""

from __future__ import annotations

import numpy as np

from ...base.blas import matmul
from .activations import SOFTMAX, activate, pass_back
from .forward import with_bias_row
from .network import Network

CROSS_ENTROPY, SQUARED_ERROR = LOSSES = ("Cross-entropy", "Squared error")


class Backpropagation:
    """The gradient of a network's loss.

    Inputs are (features + a row of ones, samples); targets are (outputs, samples).

    The error is the weighted mean over the samples: cross-entropy for a softmax output layer,
    and otherwise ½ Σ (target − output)².
    """

    def __init__(self, network: Network, flat_spot: float = 0.0) -> None:
        self._layers, self._flat_spot = network.layers, flat_spot
        self._flat = np.zeros_like(network.flat())
        self._gradients = [layer.weights for layer in network.viewing(self._flat).layers]
        self._buffers: dict[int, list[np.ndarray]] = {}

    def outputs(self, inputs: np.ndarray) -> np.ndarray:
        """Return the output nodes' values, which are valid until the next call."""
        count = inputs.shape[1]
        if count not in self._buffers:
            self._buffers[count] = [
                with_bias_row(it.size, count, inputs.dtype) for it in self._layers
            ]
        source = inputs
        for layer, target in zip(self._layers, self._buffers[count]):
            activate(matmul(layer.weights, source, target[:-1]), layer.activation, layer.gain)
            source = target
        return source[:-1]

    def error_sum(self, outputs: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> float:
        """Return the weighted sum of the samples' errors."""
        if self._layers[-1].activation == SOFTMAX:
            errors = -np.einsum("ij,ij->j", np.log(np.maximum(outputs, 1e-26)), targets)
        else:
            errors = 0.5 * np.square(targets - outputs).sum(axis=0)
        return float(errors @ weights)

    def gradient(
        self, inputs: np.ndarray, targets: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the flat gradient of `error_sum`, and the outputs, valid until the next call."""
        outputs = self.outputs(inputs)
        sources = [inputs, *self._buffers[inputs.shape[1]]]
        errors = outputs - targets
        errors *= weights
        for depth in reversed(range(len(self._layers))):
            layer = self._layers[depth]
            # For softmax with cross-entropy, output − target is already the slope by the net input.
            if layer.activation != SOFTMAX:
                values = sources[depth + 1][:-1]
                pass_back(errors, values, layer.activation, layer.gain, self._flat_spot)
            matmul(errors, sources[depth].T, self._gradients[depth])
            if depth:
                errors = matmul(layer.weights.T, errors)[:-1]
        return self._flat, outputs
