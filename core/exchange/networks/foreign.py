"""An imported network, whatever its file format, and its conversion to a model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...base import limits
from ...base.errors import InputError
from ...base.wording import counted, listed
from ...inputs.encoding import Encoding, Input
from ...methods.mlp.activations import HIDDEN_ACTIVATIONS, LOGISTIC, SOFTMAX, TANH
from ...methods.mlp.gradient import CROSS_ENTROPY, SQUARED_ERROR
from ...methods.mlp.method import MLP
from ...methods.mlp.network import Layer, Network
from ...models.model import Model
from ...rasters.bands import Band
from ...targets.classes import Classes
from ...targets.legend import Legend, label_key, legend_of

_LARGEST = 1e30  # leaves float32 some room for sums
_LONGEST_NAME = 500


@dataclass(frozen=True, eq=False)
class ForeignNetwork:
    """A network from another program.

    The first layer sees `value * scale + shift` of each input.
    """

    layers: Sequence[Layer]
    input_names: Sequence[str] = ()
    labels: Sequence[object] = ()  # by output node
    first_code: int = 0  # of the classes, where they have no labels
    scale: np.ndarray | float = 1.0
    shift: np.ndarray | float = 0.0
    notes: Sequence[str] = ()  # what the reader had to assume


def model_of(
    foreign: ForeignNetwork, classes: Sequence[object] = (), inputs: Sequence[str] = ()
) -> Model:
    """Return the network as a model. `classes` and `inputs` replace its own names."""
    layers = list(foreign.layers)
    if any(layer.activation == SOFTMAX for layer in layers[:-1]):
        raise InputError("It has a softmax before its last layer.")
    encoding, layers[0] = _encoding(foreign, _input_names(foreign, inputs))
    if layers[-1].size == 1:
        layers[-1] = _mirrored(layers[-1])
        foreign = replace(foreign, first_code=0)
    for layer in layers:
        _check_numbers(layer.weights, "weights")
    network = Network(tuple(replace(it, weights=it.weights.astype(np.float32)) for it in layers))
    legend = _legend(foreign, classes, layers[-1].size)
    model = Model(encoding, Classes(legend), _method(layers), (network.snapshot(),))
    model.predictor()  # checks the limits
    return model


def _input_names(foreign: ForeignNetwork, given: Sequence[str]) -> Sequence[str]:
    count = foreign.layers[0].links.shape[1]
    limits.INPUTS.check(count, "It")
    if given:
        _check_names(given, count, "input", "inputs")
    numbered = [f"Input {number}" for number in range(1, count + 1)]
    return given or (foreign.input_names if _tell_apart(foreign.input_names, count) else numbered)


def _legend(foreign: ForeignNetwork, given: Sequence[object], count: int) -> Legend:
    limits.CLASSES.check(count, "It")
    if given:
        _check_names(given, count, "class", "classes")
    numbered = range(foreign.first_code, foreign.first_code + count)
    labels = list(given or (foreign.labels if _tell_apart(foreign.labels, count) else numbered))
    # Twice over, since a long list of labels that never repeat is taken for identifiers.
    legend = legend_of(labels * 2, "The list of classes")
    return legend.subset(legend.positions(labels))


def _tell_apart(names: Sequence[object], count: int) -> bool:
    keys = {label_key(name) for name in names if len(str(name)) <= _LONGEST_NAME}
    return len(names) == len(keys - {None}) == count


def _check_names(names: Sequence[object], count: int, noun: str, plural: str) -> None:
    if not _tell_apart(names, count):
        raise InputError(
            f"It has {counted(count, noun, plural)}, which need a different name each. "
            f"These were given: {listed(names)}."
        )


def _encoding(foreign: ForeignNetwork, names: Sequence[str]) -> tuple[Encoding, Layer]:
    """Return the scaling, and the first layer with the offsets' rounding moved to its biases."""
    scale, shift = (np.broadcast_to(it, len(names)) for it in (foreign.scale, foreign.shift))
    spreads = 1 / np.where(scale == 0, 1.0, scale)
    _check_numbers(np.array([scale, spreads, shift * spreads]), "scaling")
    offsets = (-shift * spreads).astype(np.float32).astype(float)
    first = foreign.layers[0]
    biases = first.biases + first.links @ (shift + offsets * scale)
    # No samples come with a network, so its statistics are those that the scaling implies.
    inputs = tuple(
        Input(Band(name), offset - spread, offset + spread, offset, spread, offset, factor)
        for name, offset, spread, factor in zip(
            names, offsets.tolist(), np.abs(spreads).tolist(), scale.tolist()
        )
    )
    return Encoding(inputs), replace(first, weights=np.column_stack([first.links, biases]))


def _mirrored(output: Layer) -> Layer:
    """Return a binary classifier's single output as two nodes, one for each class."""
    if output.activation == SOFTMAX:
        raise InputError("Its softmax has a single output, which is 1 whatever the inputs are.")
    mirror = -output.weights
    if output.activation not in (LOGISTIC, TANH):
        mirror[:, -1] += 1
    return replace(output, weights=np.concatenate([mirror, output.weights]))


def _method(layers: Sequence[Layer]) -> MLP:
    """Return the settings that come closest to these layers."""
    method = MLP(
        hidden=",".join(str(layer.size) for layer in layers[:-1]) or "0",
        loss=SQUARED_ERROR if layers[-1].activation == LOGISTIC else CROSS_ENTROPY,
    )
    if layers[0].activation in HIDDEN_ACTIVATIONS:
        method.set_params(activation=layers[0].activation)
    return method


def _check_numbers(numbers: np.ndarray, what: str) -> None:
    if not (np.abs(numbers) < _LARGEST).all():
        raise InputError(f"There are NaN, infinite or enormous numbers in its {what}.")
