"""A classifier's nodes as maps, coloured as in Laffan (1998).

Each hidden node has an equal-area stretch of its own, and the output nodes share a linear one.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..classifiers.predictor import Predictor
from ..progress import SILENT, Progress
from ..rasters.geotiff import Layout
from ..samples.legend import Legend
from .evaluation import Chunk, Features
from .stretches import Categories, Colouring, Stretch

_POOLED_VALUES = 16_384  # for each node
_POOLED_IN_ALL = 16_000_000
_POOLED_SNAPSHOTS = 48


class HiddenNodes:
    """A band for each of the `chosen` positions in `predictor.hidden_nodes()`, or for all."""

    def __init__(
        self, predictor: Predictor, chosen: Sequence[int] | None = None, style: str = ""
    ) -> None:
        self.predictor = predictor
        self._rows, names = _picked([node.name for node in predictor.hidden_nodes()], chosen)
        self.layout = Layout.of_values(names, style)

    def compute(self, chunk: Chunk) -> np.ndarray:
        return chunk.nodes(self.predictor)[0][self._rows]


class OutputNodes:
    """A band for each of the `chosen` positions in the legend, or for all."""

    def __init__(
        self,
        predictor: Predictor,
        legend: Legend,
        chosen: Sequence[int] | None = None,
        style: str = "",
    ) -> None:
        self.predictor = predictor
        self._rows, names = _picked(legend.names, chosen)
        self.layout = Layout.of_values(names, style)

    def compute(self, chunk: Chunk) -> np.ndarray:
        return chunk.nodes(self.predictor)[1][self._rows]


class NodeColours(NamedTuple):
    hidden: Sequence[Colouring]  # one for each of `Predictor.hidden_nodes()`
    output: Stretch


def node_colours(
    predictors: Sequence[Predictor], features: Features, progress: Progress = SILENT
) -> NodeColours:
    """Colours that mean the same at each of these snapshots, from a sample of these cells."""
    nodes = predictors[-1].hidden_nodes()
    step = len(predictors) // _POOLED_SNAPSHOTS + 1
    pooled = predictors[::-step]
    budget = min(_POOLED_VALUES, _POOLED_IN_ALL // (len(nodes) + pooled[0].class_count))
    random = np.random.default_rng(0)
    hidden, low, high = [], 0.0, 1.0
    for predictor in pooled:
        progress.check()
        sample = feature_sample(features, budget // len(pooled) + 1, random)
        if sample.size:
            inner, outputs = predictor.nodes(sample)
            hidden.append(inner)
            # Outputs leave 0 to 1 only in imported networks whose last layer is tanh or linear.
            low, high = min(low, float(outputs.min())), max(high, float(outputs.max()))
    values = np.concatenate([np.empty((len(nodes), 0), np.float32), *hidden], axis=1)
    colourings = [
        Categories(node.legend) if node.legend else Stretch.equal_area(row)
        for node, row in zip(nodes, values)
    ]
    return NodeColours(colourings, Stretch.linear(low, high))


def feature_sample(features: Features, most: int, random: np.random.Generator) -> np.ndarray:
    """(features, cells) for at most this many of the valid cells."""
    cells = random.choice(features.count, min(most, features.count), replace=False)
    return features.encoding.encode(features.values[:, cells])


def _picked(
    names: Sequence[str], chosen: Sequence[int] | None
) -> tuple[slice | list[int], list[str]]:
    """The rows to take, as a slice where that saves a copy, and their names."""
    if chosen is None:
        return slice(None), list(names)
    return list(chosen), [names[position] for position in chosen]
