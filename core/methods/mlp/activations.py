"""What a node does with its net input. Arrays are (nodes, cells) and are changed in place."""

from __future__ import annotations

import numpy as np

from ..predictor import softmax

LOGISTIC, TANH, RELU, SOFTSIGN = HIDDEN_ACTIVATIONS = ("Logistic", "Tanh", "ReLU", "Softsign")
IDENTITY, SOFTMAX = "Identity", "Softmax"
ACTIVATIONS = (*HIDDEN_ACTIVATIONS, IDENTITY, SOFTMAX)


def activate(net: np.ndarray, activation: str, gain: float = 1.0) -> np.ndarray:
    """Turn net inputs into the nodes' values, and return them."""
    if activation == LOGISTIC:
        # 1 / (1 + exp(-x)) = (1 + tanh(x / 2)) / 2, which is faster and cannot overflow.
        net *= gain / 2
        np.tanh(net, out=net)
        net += 1
        net *= 0.5
    elif activation == TANH:
        np.tanh(net, out=net)
    elif activation == RELU:
        # Against a row of zeros numpy uses its vector loop, which it does not for a scalar.
        np.maximum(net, np.zeros(net.shape[-1], net.dtype), out=net)
    elif activation == SOFTSIGN:
        divisors = np.abs(net)
        divisors += 1
        net /= divisors
    elif activation == SOFTMAX:
        net[...] = softmax(net)
    return net


def pass_back(
    errors: np.ndarray, outputs: np.ndarray, activation: str, gain: float, flat_spot: float = 0.0
) -> None:
    """Turn the error's slope by a layer's outputs into its slope by the net inputs.

    `flat_spot` is Fahlman's addition to the logistic's derivative, which frees saturated nodes.
    """
    if activation == LOGISTIC:
        errors *= gain * outputs * (1 - outputs) + flat_spot
    elif activation == TANH:
        errors *= 1 - outputs * outputs
    elif activation == RELU:
        errors *= outputs > 0
    elif activation == SOFTSIGN:
        errors *= np.square(1 - np.abs(outputs))
