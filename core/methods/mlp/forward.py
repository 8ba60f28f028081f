"""The fast forward pass, which makes a network's maps."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ...base.blas import matmul
from ..predictor import Node, Predictor, chunk_for, softmax
from .activations import IDENTITY, SOFTMAX, TANH, QuickForm, activate, quick_form, scratch
from .network import Network


class NetworkPredictor(Predictor):
    """The forward pass of a network.

    Scores are the output nodes' net inputs: every activation keeps their order.
    """

    def __init__(self, network: Network) -> None:
        self.network, self.layers = network, network.layers
        *self._sizes, self.class_count = network.sizes
        rows = sum(layer.weights.shape[1] for layer in network.layers) + self.class_count
        # Above the usual size: a spill from the nearest cache costs less than handing over the GIL.
        self._piece = chunk_for(rows * 4 // 5)
        # Hidden values must stay in the cache, so they are made a piece at a time. The steps before
        # and after are light, and take several pieces in one call.
        self.chunk = self._piece * 6

    def scores(self, features: np.ndarray) -> np.ndarray:
        count = features.shape[1]
        scores = np.empty((len(self._folded[-1]), count), dtype=np.float32)
        ends = np.cumsum(np.add(self._sizes, 1))
        whole = scratch("layers", ends[-1], min(self._piece, count))
        whole[ends - 1] = 1
        values = [whole[end - size - 1 : end] for size, end in zip(self._sizes, ends)]
        for start in range(0, count, self._piece):
            part = slice(start, start + self._piece)
            room = [array[:, : count - start] for array in values]
            self._forward(features[:, part], room, scores[:, part])
        return scores[: self.class_count]

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        output = self.layers[-1]
        if output.activation in (SOFTMAX, IDENTITY):
            return softmax(scores)
        # Outputs trained by squared error estimate the probabilities, but need not sum to one.
        shares = activate(scores.copy(), output.activation, output.gain)
        shares += 1e-12 + (output.activation == TANH)
        return shares / shares.sum(axis=0)

    def hidden_nodes(self) -> Sequence[Node]:
        return [Node(name) for name in self.network.hidden_names()]

    def nodes(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        count = features.shape[1]
        room = [with_bias_row(size, count) for size in self._sizes]
        scores = np.empty((len(self._folded[-1]), count), np.float32)
        self._forward(features, room, scores)
        hidden = [values[:-1] for values in room[1:]]
        for form, values in zip(self._forms, hidden):
            if form.offset:
                values *= form.outer
                values += form.offset
        output = self.layers[-1]
        joined = hidden[0] if len(hidden) == 1 else np.concatenate([features[:0], *hidden])
        return joined, activate(scores[: self.class_count], output.activation, output.gain)

    @cached_property
    def _forms(self) -> list[QuickForm]:
        return [quick_form(layer.activation, layer.gain) for layer in self.layers[:-1]]

    @cached_property
    def _folded(self) -> list[np.ndarray]:
        """Return each layer's float32 weights, with each `QuickForm`'s constants folded in."""
        folded = []
        # For the features and each node so far: its value is outer × what is computed + offset.
        outers = np.ones(self._sizes[0])
        offsets = np.zeros_like(outers)
        for layer, form in zip(self.layers, [*self._forms, QuickForm(np.positive)]):
            links, sources = layer.links.astype(np.float64), slice(-layer.links.shape[1], None)
            biases = layer.biases + links @ offsets[sources]
            weights = form.inner * np.column_stack([links * outers[sources], biases])
            # Decay leaves denormal weights at dead nodes, and these slow the processor a lot.
            weights[np.abs(weights) < 1e-25] = 0
            folded.append(weights.astype(np.float32))
            outers = np.append(outers, np.full(layer.size, form.outer))
            offsets = np.append(offsets, np.full(layer.size, form.offset))
        if self.class_count > 1:
            # BLAS is faster with one more row than with an odd number.
            folded[-1] = np.pad(folded[-1], ((0, self.class_count % 2), (0, 0)))
        return folded

    def _forward(self, features: np.ndarray, room: Sequence[np.ndarray], out: np.ndarray) -> None:
        """Fill `room` with the features and hidden layers, and `out` with the last net inputs."""
        room[0][:-1] = features
        for depth, (layer, weights) in enumerate(zip(self.layers, self._folded)):
            source = room[depth]
            if layer.skips:
                source = np.concatenate([*(earlier[:-1] for earlier in room[:depth]), source])
            if layer is self.layers[-1]:
                matmul(weights, source, out=out)
            else:
                self._forms[depth].function(matmul(weights, source, out=room[depth + 1][:-1]))


def with_bias_row(rows: int, cells: int, dtype: np.dtype | type = np.float32) -> np.ndarray:
    """Return room for a layer's values above a row of ones, by which a product adds the biases."""
    values: np.ndarray = np.empty((rows + 1, cells), dtype=dtype)
    values[-1] = 1
    return values
