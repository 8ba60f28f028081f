"""A feed-forward network: its layers, and how they are kept in a snapshot."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...base import limits
from ...base.errors import require
from ..snapshot import Snapshot
from .activations import ACTIVATIONS, SOFTMAX


@dataclass(frozen=True, eq=False)
class Layer:
    """A layer of nodes. `weights` has a row for each: a column for each source, and the bias last.

    The sources are the previous layer's nodes or, with `skips`, the features and all earlier nodes.
    """

    weights: np.ndarray
    activation: str
    gain: float = 1.0  # of the logistic
    skips: bool = False

    @property
    def size(self) -> int:
        return len(self.weights)

    @property
    def links(self) -> np.ndarray:
        return self.weights[:, :-1]

    @property
    def biases(self) -> np.ndarray:
        return self.weights[:, -1]


@dataclass(frozen=True, eq=False)
class Network:
    """Layers of nodes. The last is the output: a node for each class, or one for a quantity."""

    layers: tuple[Layer, ...]

    @classmethod
    def from_snapshot(cls, snapshot: Snapshot, feature_count: int, class_count: int) -> Network:
        entries = snapshot.info["layers"]
        limits.LAYERS.check(len(entries), "The network")
        flat = snapshot.array("weights", None)
        sizes, layers, start = [feature_count], [], 0
        for entry in entries:
            size, skips, gain = entry["size"], bool(entry["skips"]), float(entry["gain"])
            require(type(size) is int and size > 0, "a layer has no nodes")
            require(entry["activation"] in ACTIVATIONS, "a layer's activation is unknown")
            require(math.isfinite(gain) and gain > 0, "a layer's gain is not positive")
            stop = start + size * ((sum(sizes) if skips else sizes[-1]) + 1)
            require(stop <= len(flat), "it has too few weights for its layers")
            layers.append(
                Layer(flat[start:stop].reshape(size, -1), entry["activation"], gain, skips)
            )
            sizes.append(size)
            start = stop
        require(layers and start == len(flat), "it has too many weights for its layers")
        require(sizes[-1] == class_count, "its output nodes do not match its classes")
        require(
            all(layer.activation != SOFTMAX for layer in layers[:-1]), "a hidden layer is softmax"
        )
        check_size(sum(sizes[1:]), len(flat))
        return cls(tuple(layers))

    def snapshot(self, epoch: float = 0) -> Snapshot:
        return Snapshot(epoch, {"weights": self.flat()}, {"layers": self.structure()})

    def structure(self) -> list[dict[str, Any]]:
        return [
            {"size": it.size, "activation": it.activation, "gain": it.gain, "skips": it.skips}
            for it in self.layers
        ]

    @property
    def sizes(self) -> list[int]:
        """Return the number of features, and then of each layer's nodes."""
        return [self.layers[0].links.shape[1], *(layer.size for layer in self.layers)]

    def flat(self) -> np.ndarray:
        return np.concatenate([layer.weights.ravel() for layer in self.layers])

    def viewing(self, flat: np.ndarray) -> Network:
        """Return the same structure with its weights in `flat`, so one operation updates all."""
        stops = np.cumsum([layer.weights.size for layer in self.layers])
        parts = np.split(flat, stops[:-1])
        return Network(
            tuple(
                replace(layer, weights=part.reshape(layer.weights.shape))
                for layer, part in zip(self.layers, parts)
            )
        )

    def hidden_names(self) -> list[str]:
        """Return H1, H2 …, or H1.1, H1.2 … H2.1 where there are several hidden layers."""
        hidden = self.layers[:-1]
        return [
            f"H{depth}.{node}" if len(hidden) > 1 else f"H{node}"
            for depth, layer in enumerate(hidden, start=1)
            for node in range(1, layer.size + 1)
        ]

    def describe(self) -> str:
        """Return the layers' sizes, such as 6-32-7."""
        return "-".join(map(str, self.sizes))


def check_size(nodes: int, weights: int) -> None:
    limits.NODES.check(nodes, "The network")
    limits.WEIGHTS.check(weights, "The network")
