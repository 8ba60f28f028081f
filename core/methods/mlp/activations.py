"""What a node does with its net input. Arrays are (nodes, cells) and are changed in place."""

from __future__ import annotations

import sys
import threading
from collections.abc import Hashable
from functools import cache, partial
from typing import Callable, NamedTuple

import numpy as np

from ..predictor import softmax

LOGISTIC, TANH, RELU, SOFTSIGN = HIDDEN_ACTIVATIONS = ("Logistic", "Tanh", "ReLU", "Softsign")
IDENTITY, SOFTMAX = "Identity", "Softmax"
ACTIVATIONS = (*HIDDEN_ACTIVATIONS, IDENTITY, SOFTMAX)

_MOST_KEPT_BYTES = 4 * 2**20  # for one purpose
_KEPT = threading.local()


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
        net /= 1 + np.abs(net)
    elif activation == SOFTMAX:
        net[...] = softmax(net)
    return net


class QuickForm(NamedTuple):
    """An activation as `outer × function(inner × net) + offset`.

    The three numbers can be folded into the weights, which leaves only the function to compute.
    """

    function: Callable[[np.ndarray], object]  # works in place
    inner: float = 1.0
    outer: float = 1.0
    offset: float = 0.0


def quick_form(activation: str, gain: float) -> QuickForm:
    """Return the form of a hidden activation that this processor computes fastest."""
    if activation == SOFTSIGN:
        return QuickForm(_softsign)
    if activation not in (LOGISTIC, TANH):
        return QuickForm(partial(activate, activation=activation))
    if not exp_beats_tanh():
        tanh = partial(activate, activation=TANH)
        return QuickForm(tanh) if activation == TANH else QuickForm(tanh, gain / 2, 0.5, 0.5)
    if activation == TANH:
        return QuickForm(_falling_logistic, -2, 2, -1)
    return QuickForm(_falling_logistic, -gain)


@cache
def exp_beats_tanh() -> bool:
    """Return whether numpy's exp is the faster here, as it is with AVX2 but without AVX-512."""
    # The list of the processor's features is private, in a module that numpy 2 renamed.
    modules = (sys.modules.get(f"numpy.{core}._multiarray_umath") for core in ("_core", "core"))
    features = getattr(next(filter(None, modules), None), "__cpu_features__", {})
    has_fast_tanh = features.get("AVX512_SKX") and np.lib.NumpyVersion(np.__version__) >= "1.22.0"
    return bool(features.get("AVX2")) and not has_fast_tanh


def _softsign(net: np.ndarray) -> None:
    divisors = np.abs(net, out=scratch("divisors", *net.shape))
    divisors += 1
    net /= divisors


def _falling_logistic(net: np.ndarray) -> None:
    """Replace x by 1 / (1 + exp(x)). Where exp overflows, that rightly gives 0."""
    with np.errstate(over="ignore", under="ignore"):
        np.exp(net, out=net)
        net += 1
        np.divide(1, net, out=net)


def pass_back(
    errors: np.ndarray, outputs: np.ndarray, activation: str, gain: float, flat_spot: float = 0.0
) -> None:
    """Turn the gradient by a layer's outputs into the gradient by its net inputs, in place.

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


def scratch(purpose: Hashable, rows: int, cells: int) -> np.ndarray:
    """Return an uninitialised float32 buffer, valid until this thread reuses `purpose`.

    The system gives out large arrays as fresh pages, and touching those for every chunk of cells
    can take longer than the arithmetic that is done in them.
    """
    kept = vars(_KEPT).setdefault("arrays", {})
    room = kept.get(purpose)
    if room is None or len(room) < rows * cells:
        room = np.empty(rows * cells, np.float32)
        if room.nbytes <= _MOST_KEPT_BYTES:
            kept[purpose] = room
    return room[: rows * cells].reshape(rows, cells)
