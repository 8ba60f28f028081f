"""A tensor of a computation graph, described by the layers that lead to it from the inputs."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...base import limits
from ...base.errors import InputError
from ...methods.mlp.activations import IDENTITY
from ...methods.mlp.network import Layer, check_size


@dataclass(frozen=True, eq=False)
class Flow:
    """The network read so far from a graph, with a pending linear step.

    Its values are `scale * (links @ last) + shift`; `last` is the last layer, or the inputs.

    Exporters spell one dense layer in many ways. All of them only change `links`, `scale` and
    `shift`, until an activation closes the layer.
    """

    names: tuple[str, ...]  # of the inputs
    scale: np.ndarray
    shift: np.ndarray
    rank: int = 2  # of the tensor; 0 while its values lie along several axes
    links: np.ndarray | None = None  # (nodes, sources); None passes the sources on one to one
    layers: tuple[Layer, ...] = ()
    input_scaling: tuple[Any, Any] = (1.0, 0.0)
    origin: Flow | None = None

    @classmethod
    def of_inputs(cls, names: tuple[str, ...], rank: int) -> Flow:
        return cls(names, np.ones(len(names)), np.zeros(len(names)), rank)

    @property
    def width(self) -> int:
        return len(self.scale)

    @property
    def is_input(self) -> bool:
        return self.links is None and not self.layers

    @property
    def is_closed(self) -> bool:
        """Return whether these are just the last layer's values."""
        return self.links is None and not self.shift.any() and bool((self.scale == 1).all())

    def then(self, **changes: Any) -> Flow:
        return replace(self, origin=self, **changes)

    def follows(self, other: Flow) -> bool:
        step: Flow | None = self
        while step and step is not other:
            step = step.origin
        return step is other

    def scaled(self, factor: Any = 1.0, added: Any = 0.0) -> Flow:
        factor, added = self.per_node(factor), self.per_node(added)
        return self.then(scale=self.scale * factor, shift=self.shift * factor + added)

    def per_node(self, numbers: Any) -> np.ndarray:
        numbers = np.asarray(numbers)
        along_nodes = self.rank and numbers.shape[-1:] == (numbers.size,) == (self.width,)
        if numbers.size != 1 and not along_nodes:
            raise InputError(f"numbers of shape {numbers.shape} do not fit {self.width} values")
        return numbers.astype(float).ravel()

    def multiplied(self, matrix: np.ndarray) -> Flow:
        """Return the flow after a product with `matrix`, which is (sources, nodes)."""
        if not self.rank or matrix.ndim != 2 or len(matrix) != self.width or not matrix.size:
            raise InputError(f"weights of shape {matrix.shape} do not fit {self.width} values")
        check_size(matrix.shape[1], matrix.size)
        flow = self if self.links is None else self.activated(IDENTITY)
        links, ones = matrix.T.astype(float), np.ones(matrix.shape[1])
        if flow.is_input:
            scaling = (flow.scale, flow.shift)
            return flow.then(links=links, scale=ones, shift=0 * ones, input_scaling=scaling)
        return flow.then(links=links * flow.scale, scale=ones, shift=links @ flow.shift)

    def activated(self, activation: str) -> Flow:
        limits.LAYERS.check(len(self.layers) + 1, "it")
        if self.links is None:
            check_size(self.width, self.width**2)
            return self.multiplied(np.eye(self.width)).activated(activation)
        layer = Layer(np.column_stack([self.links * self.scale[:, None], self.shift]), activation)
        return self.then(
            layers=(*self.layers, layer),
            links=None,
            scale=np.ones(self.width),
            shift=np.zeros(self.width),
        )
