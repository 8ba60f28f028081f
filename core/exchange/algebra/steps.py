"""A network as a list of short expressions, each of which makes one raster.

One expression for the whole network would repeat every hidden node for every pair of classes,
and no calculator would take it.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from ...base.progress import Progress
from ...inputs.encoding import Encoding, Input
from ...inputs.indices import Index
from ...methods.mlp.activations import IDENTITY, SOFTMAX, SOFTSIGN, TANH
from ...methods.mlp.network import Layer, Network
from ...models.model import Model
from ...rasters.bands import Kind
from ...targets.classes import Fractions
from ...targets.legend import Legend
from ...targets.quantity import LARGEST_LOG, Quantity
from .formulas import expression_of
from .operands import Operand, Operands, written_indices
from .syntax import PREFIX, Syntax, number

# gdal_calc has 52 letters for its inputs, and Windows takes commands of 8,191 characters.
_MOST_TERMS = 40


class Expression(NamedTuple):
    """In `expression`, {3} stands for the input at that position and {name} for an earlier step."""

    name: str
    expression: str
    note: str = ""
    is_result: bool = False  # a node, an index or the map, rather than a value on the way

    @property
    def holds_codes(self) -> bool:
        return self.name.startswith(f"{PREFIX}class")


class Program:
    """Collects the steps of one model in one calculator's syntax."""

    def __init__(self, syntax: Syntax, progress: Progress) -> None:
        self.syntax, self.progress = syntax, progress
        self.steps: list[Expression] = []

    def write(self, model: Model, network: Network, operands: Operands) -> list[Expression]:
        """Return the steps from the model's rasters to its map."""
        encoding, target = model.encoding, model.unmerged.target
        values = [f"{{{position}}}" for position in range(len(encoding.inputs))]
        for position, index in written_indices(model).items():
            values[position] = self._index(f"index{position + 1}", index)
        features = [
            feature
            for position, (entry, value) in enumerate(zip(encoding.inputs, values))
            for feature in self._encode(f"x{position + 1}", value, entry, operands.get(position))
        ]
        if tests := self._fill_tests(operands):
            all_hold = self.syntax.one_if.format(self._join("known", tests, "{} * {}"))
            known = self._add("known", all_hold, "Nodata where an input holds a fill value")
            features[0] = f"({features[0]} * {known})"  # every node reads it
        nets = self._forward(encoding, network, features, target.output_names)
        if isinstance(target, Quantity):
            self._quantity(nets[0], target)
            return self.steps
        output, names = network.layers[-1], target.output_names
        top = self._add("top", self._join("top", nets, self.syntax.maximum), "Highest net input")
        nodes = self._outputs(output, nets, top, names)
        if isinstance(target, Fractions):
            shares = self._probabilities(output, nets, top, nodes)
            for place, (share, name) in enumerate(zip(shares, names), start=1):
                share = share if target.whole == 1 else f"({share}) * {target.whole!r}"
                self._add(f"fraction{place}", share, f"The fraction of {name}", is_result=True)
        elif model.threshold is None:
            self._classes(self._winners(nets, top), model.unmerged.legend, top)
        else:
            shares = self._probabilities(output, nets, top, nodes)
            second = [share for share, place in zip(shares, model.merged or (0, 1)) if place]
            total = self._add("second", self._join("second", second), "Second class's probability")
            tests = [f"({total} {sign} {number(model.threshold, True)})" for sign in ("<", ">=")]
            self._classes(tests, model.legend, top)
        return self.steps

    def _fill_tests(self, operands: Operands) -> list[str]:
        """Return expressions that are all 1 where no input holds an undeclared fill."""
        tests, by_layer = [], defaultdict(list)
        for position, operand in operands.items():
            tests += [_outside(position, *fill, operand.offset) for fill in operand.fills]
            if (shared := operand.shared_fill) is not None:
                by_layer[operand.layer].append(_outside(position, shared, shared, operand.offset))
        counts = (
            self._add(f"unfilled{it.number}", self._join("unfilled", own))
            for it, own in by_layer.items()
        )
        return [*tests, *(f"({count} > 0)" for count in counts)]

    def _index(self, name: str, index: Index) -> str:
        def keep(part: str) -> str:
            return self._add(f"{name}_part{len(self.steps)}", part)

        return self._add(name, expression_of(index, self.syntax, keep), index.name, is_result=True)

    def _forward(
        self, encoding: Encoding, network: Network, features: list[str], outputs: Sequence[str]
    ) -> list[str]:
        """Add the hidden nodes, and return the output nodes' net inputs."""
        names = (name.replace(".", "_") for name in network.hidden_names())
        earlier, previous = list(features), features
        shares = _shares(encoding)
        for layer in network.layers:
            sources = earlier if layer.skips else previous
            rows = _weights(layer, shares if layer.skips or previous is features else shares[:0])
            if layer is not network.layers[-1]:
                previous = [self._node(next(names), row, sources, layer) for row in rows]
                earlier = earlier + previous
        return [
            self._add(f"net{i}", self._sum(f"net{i}", row, sources), f"Net input of {name}")
            for i, (row, name) in enumerate(zip(rows, outputs), start=1)
        ]

    def _encode(self, name: str, value: str, entry: Input, operand: Operand | None) -> list[str]:
        """Return an expression for each of the input's features."""
        title = entry.band.name
        if entry.band.kind is Kind.ANGLE:
            sloping = f"({value} != -1) * ({value} >= -360) * ({value} <= 360)"
            return [
                self._add(f"{name}_{part}", f"{wave.format(value)} * {sloping}", f"{title}, {part}")
                for part, wave in (("north", self.syntax.cosine), ("east", self.syntax.sine))
            ]
        if entry.band.kind is Kind.CATEGORICAL:
            equal, places = self.syntax.equal, range(1, len(entry.categories) + 1)
            terms = [
                f"{place} * ({value} {equal} {number(code, exact=True)})"
                for place, category in zip(places, entry.categories)
                for code in (operand.codes_for(category) if operand else [category])
            ]
            note = f"{title}: the category's place among those seen in training, or 0"
            found = self._add(name, self._join(name, terms), note)
            return [f"({found} {equal} {place})" for place in places]
        scaled = f"({value} - {number(entry.offset, exact=True)}) * {number(entry.factor)}"
        return [self._add(name, scaled, f"{title}, scaled")]

    def _node(self, name: str, row: np.ndarray, sources: Sequence[str], layer: Layer) -> str:
        net = self._sum(name, row, sources)
        # The softsign names its net input twice, which would double the longest expressions.
        net = self._add(f"{name}_net", net) if layer.activation == SOFTSIGN else net
        value = self.syntax.activation(net, layer)
        return self._add(name, value, "Hidden node", is_result=True)

    def _outputs(
        self, output: Layer, nets: Sequence[str], top: str, names: Sequence[str]
    ) -> list[str]:
        if output.activation == SOFTMAX:
            values = self._softmax(nets, top)
        else:
            values = [self.syntax.activation(net, output) for net in nets]
        return [
            self._add(f"O{place}", value, f"Output node of {name}", is_result=True)
            for place, (value, name) in enumerate(zip(values, names), start=1)
        ]

    def _probabilities(
        self, output: Layer, nets: Sequence[str], top: str, nodes: Sequence[str]
    ) -> Sequence[str]:
        if output.activation in (SOFTMAX, IDENTITY):
            return nodes if output.activation == SOFTMAX else self._softmax(nets, top)
        shift = number(1e-12 + (output.activation == TANH), exact=True)
        return self._normalised([f"({node} + {shift})" for node in nodes])

    def _softmax(self, nets: Sequence[str], top: str) -> list[str]:
        return self._normalised([self.syntax.exponential.format(f"{net} - {top}") for net in nets])

    def _normalised(self, terms: Sequence[str]) -> list[str]:
        total = self._add("total", self._join("total", terms), "What the outputs are divided by")
        return [f"{term} / {total}" for term in terms]

    def _quantity(self, net: str, target: Quantity) -> None:
        value = f"{net} * {number(target.scale, True)} + {number(target.shift, True)}"
        if target.log:
            capped = self.syntax.minimum.format(value, number(LARGEST_LOG))
            value = self.syntax.exponential.format(capped)
        for limit, hold in zip(target.limits, (self.syntax.maximum, self.syntax.minimum)):
            if math.isfinite(limit):
                value = hold.format(value, number(limit, True))
        self._add("value", value, f"The predicted {target.name}", is_result=True)

    def _winners(self, nets: Sequence[str], top: str) -> list[str]:
        """Return for each output node an expression that is 1 where it wins, and else 0."""
        # The first node has the highest rank, and so wins a tie, as it does in `classify`.
        ranks = range(len(nets), 0, -1)
        terms = [f"{rank} * ({net} >= {top})" for rank, net in zip(ranks, nets)]
        best = self._add("rank", self._join("rank", terms, self.syntax.maximum), "Winning node")
        return [f"({best} {self.syntax.equal} {rank})" for rank in ranks]

    def _classes(self, tests: Sequence[str], legend: Legend, top: str) -> None:
        terms = [f"{entry.code} * {test}" for entry, test in zip(legend.classes, tests)]
        key = "; ".join(dict.fromkeys(f"{entry.code} = {entry.name}" for entry in legend.classes))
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
        self.steps.append(Expression(PREFIX + name, tidy, note, is_result))
        return f"{{{PREFIX}{name}}}"


def _outside(position: int, low: float, high: float, offset: float) -> str:
    """Return a test that an input is outside a range. It allows for single-precision unpacking."""
    tests = [
        f"({{{position}}} {sign} {number(end + side * 5e-7 * max(abs(end), abs(offset)), True)})"
        for end, sign, side in ((low, "<", -1), (high, ">", 1))
        if math.isfinite(end)
    ]
    return f"({' + '.join(tests) or 0})"


def _shares(encoding: Encoding) -> np.ndarray:
    """Return (features, inputs): how each input encodes a category that training never saw."""
    shares = np.zeros((len(encoding.feature_names), len(encoding.inputs)))
    for position, entry in enumerate(encoding.inputs):
        shares[encoding.feature_inputs == position, position] = entry.shares or 0
    return shares


def _weights(layer: Layer, shares: np.ndarray) -> np.ndarray:
    """Return the layer's weights, with the effect of an unseen category moved into the bias.

    Each known category's weight subtracts that effect, so an unseen one needs no term of its own.
    """
    weights = layer.weights.astype(float)
    features = weights[:, : len(shares)]
    effects = features @ shares
    weights[:, -1] += effects.sum(axis=1)
    features -= effects @ (shares > 0).T
    return weights
