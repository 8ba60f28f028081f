"""A network as a list of short expressions, each of which makes one raster.

One expression for the whole network would repeat every hidden node for every pair of classes,
and no calculator would take it.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from ...base.progress import Progress
from ...inputs.encoding import Encoding, Input
from ...methods.mlp.activations import SOFTMAX
from ...methods.mlp.network import Layer, Network
from ...rasters.bands import Kind
from ...targets.legend import Legend
from .syntax import PREFIX, Syntax, number

# gdal_calc has 52 letters for its inputs, and Windows takes commands of 8,191 characters.
_MOST_TERMS = 40


class Step(NamedTuple):
    """In `expression`, {3} stands for the input at that position and {name} for an earlier step."""

    name: str
    expression: str
    note: str = ""
    is_result: bool = False  # a node or the class, rather than a value on the way

    @property
    def holds_codes(self) -> bool:
        return self.name.startswith(f"{PREFIX}class")


class Program:
    def __init__(self, syntax: Syntax, progress: Progress) -> None:
        self.syntax, self.progress = syntax, progress
        self.steps: list[Step] = []

    def write(self, encoding: Encoding, network: Network, legend: Legend) -> list[Step]:
        features = [it for i, entry in enumerate(encoding.inputs) for it in self._encode(i, entry)]
        names = (name.replace(".", "_") for name in network.hidden_names())
        earlier, previous = list(features), features
        shares = _shares(encoding)
        for layer in network.layers[:-1]:
            sources = earlier if layer.skips else previous
            rows = _weights(layer, shares if layer.skips or previous is features else shares[:0])
            previous = [self._node(next(names), row, sources, layer) for row in rows]
            earlier = earlier + previous

        output = network.layers[-1]
        rows = _weights(output, shares if output.skips or previous is features else shares[:0])
        sources = earlier if output.skips else previous
        nets = [
            self._add(f"net{i}", self._sum(f"net{i}", row, sources), f"Net input of {name}")
            for i, (row, name) in enumerate(zip(rows, legend.names), start=1)
        ]
        top = self._add("top", self._join("top", nets, self.syntax.maximum), "Highest net input")
        self._outputs(output, nets, top, legend)
        self._classes(nets, top, legend)
        return self.steps

    def _encode(self, position: int, entry: Input) -> list[str]:
        """An expression for each of the input's features."""
        value, name, title = f"{{{position}}}", f"x{position + 1}", entry.band.name
        if entry.band.kind is Kind.ANGLE:
            sloping = f"({value} != -1) * ({value} >= -360) * ({value} <= 360)"
            return [
                self._add(f"{name}_{part}", f"{wave.format(value)} * {sloping}", f"{title}, {part}")
                for part, wave in (("north", self.syntax.cosine), ("east", self.syntax.sine))
            ]
        if entry.band.kind is Kind.CATEGORICAL:
            equal, places = self.syntax.equal, range(1, len(entry.categories) + 1)
            terms = [
                f"{place} * ({value} {equal} {number(category, exact=True)})"
                for place, category in zip(places, entry.categories)
            ]
            note = f"{title}: the category's place among those seen in training, or 0"
            found = self._add(name, self._join(name, terms), note)
            return [f"({found} {equal} {place})" for place in places]
        scaled = f"({value} - {number(entry.offset, exact=True)}) * {number(entry.factor)}"
        return [self._add(name, scaled, f"{title}, scaled")]

    def _node(self, name: str, row: np.ndarray, sources: Sequence[str], layer: Layer) -> str:
        value = self.syntax.activation(self._sum(name, row, sources), layer)
        return self._add(name, value, "Hidden node", is_result=True)

    def _outputs(self, output: Layer, nets: Sequence[str], top: str, legend: Legend) -> None:
        if output.activation == SOFTMAX:
            powers = [self.syntax.exponential.format(f"{net} - {top}") for net in nets]
            total = self._add("total", self._join("total", powers), "What the softmax divides by")
            values = [f"{power} / {total}" for power in powers]
        else:
            values = [self.syntax.activation(net, output) for net in nets]
        for place, (value, name) in enumerate(zip(values, legend.names), start=1):
            self._add(f"O{place}", value, f"Output node of {name}", is_result=True)

    def _classes(self, nets: Sequence[str], top: str, legend: Legend) -> None:
        # The first node has the highest rank, and so wins a tie, as it does in `classify`.
        ranks = range(len(nets), 0, -1)
        terms = [f"{rank} * ({net} >= {top})" for rank, net in zip(ranks, nets)]
        best = self._add("rank", self._join("rank", terms, self.syntax.maximum), "Winning node")
        terms = [
            f"{code} * ({best} {self.syntax.equal} {rank})"
            for code, rank in zip(legend.codes.tolist(), ranks)
        ]
        key = "; ".join(f"{entry.code} = {entry.name}" for entry in legend.classes)
        codes = self.syntax.whole.format(self._join("class", terms), top)
        self._add("class", codes, f"The class: {key}", is_result=True)

    def _sum(self, name: str, row: np.ndarray, sources: Sequence[str]) -> str:
        # Links of weight 0 stay, since they carry their source's nodata.
        terms = [f"{number(weight)} * {source}" for weight, source in zip(row, sources)]
        return f"{self._join(name, terms)} + {number(row[-1])}"

    def _join(self, name: str, terms: Sequence[str], pattern: str = "{} + {}") -> str:
        """Combine terms two at a time, through further steps where they are too many for one."""
        while len(terms) > _MOST_TERMS:
            parts = [terms[at : at + _MOST_TERMS] for at in range(0, len(terms), _MOST_TERMS)]
            terms = [
                self._add(f"{name}_part{len(self.steps)}", reduce(pattern.format, part))
                for part in parts
            ]
        return reduce(pattern.format, terms)

    def _add(self, name: str, expression: str, note: str = "", is_result: bool = False) -> str:
        self.progress.check()
        tidy = expression.replace(" + -", " - ").replace(" - -", " + ")
        self.steps.append(Step(PREFIX + name, tidy, note, is_result))
        return f"{{{PREFIX}{name}}}"


def _shares(encoding: Encoding) -> np.ndarray:
    """(features, inputs): the features that each input has where its category is a new one."""
    shares = np.zeros((len(encoding.feature_names), len(encoding.inputs)))
    for position, entry in enumerate(encoding.inputs):
        shares[encoding.feature_inputs == position, position] = entry.shares or 0
    return shares


def _weights(layer: Layer, shares: np.ndarray) -> np.ndarray:
    """The layer's weights, with the effect of a new category in the bias.

    A known category's weight takes that effect back, so a new one needs no term of its own.
    """
    weights = layer.weights.astype(float)
    features = weights[:, : len(shares)]
    effects = features @ shares
    weights[:, -1] += effects.sum(axis=1)
    features -= effects @ (shares > 0).T
    return weights
