"""A classifier's nodes as maps, coloured as in Laffan (1998).

Each hidden node has an equal-area stretch of its own, and the output nodes share a linear one.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..base.errors import InputError
from ..base.progress import SILENT, Progress
from ..base.wording import listed
from ..inputs.encoding import Encoding
from ..methods.predictor import Predictor
from ..rasters.bands import Band, find_bands
from ..rasters.geotiff import Layout
from ..rasters.sketch import is_large, sketch
from ..rasters.stack import Stack
from ..rasters.stretches import Categories, Colouring, Stretch
from ..targets.legend import Legend, label_key
from .evaluation import Chunk, EncodedCells

_POOLED_VALUES = 16_384  # for each node
_POOLED_IN_ALL = 16_000_000
_POOLED_SNAPSHOTS = 48


class HiddenNodes:
    """A band for each of the `chosen` positions in `predictor.hidden_nodes()`, or for all."""

    def __init__(self, predictor: Predictor, chosen: Sequence[int] | None = None) -> None:
        self.predictor = predictor
        self._rows, names = _picked([node.name for node in predictor.hidden_nodes()], chosen)
        self.layout = Layout.of_values(names)

    def compute(self, chunk: Chunk) -> np.ndarray:
        return chunk.nodes(self.predictor)[0][self._rows]


class OutputNodes:
    """A band for each of the `chosen` positions in the legend, or for all."""

    def __init__(
        self, predictor: Predictor, legend: Legend, chosen: Sequence[int] | None = None
    ) -> None:
        self.predictor = predictor
        self._rows, names = _picked(legend.names, chosen)
        self.layout = Layout.of_values(names)

    def compute(self, chunk: Chunk) -> np.ndarray:
        return chunk.nodes(self.predictor)[1][self._rows]


class NodeColours(NamedTuple):
    hidden: Sequence[Colouring]  # one for each of `Predictor.hidden_nodes()`
    output: Stretch


def node_colours(
    predictors: Sequence[Predictor], features: EncodedCells, progress: Progress = SILENT
) -> NodeColours:
    """Colours that mean the same at each of these snapshots, from a sample of these cells."""
    nodes = predictors[-1].hidden_nodes()
    step = len(predictors) // _POOLED_SNAPSHOTS + 1
    pooled = predictors[::-step]
    budget = min(_POOLED_VALUES, _POOLED_IN_ALL // (len(nodes) + pooled[0].class_count))
    generator = np.random.default_rng(0)
    hidden, low, high = [], 0.0, 1.0
    for predictor in pooled:
        sample = feature_sample(features, budget // len(pooled) + 1, generator)
        for start in range(0, sample.shape[1], predictor.chunk):
            progress.check()
            inner, outputs = predictor.nodes(sample[:, start : start + predictor.chunk].copy())
            hidden.append(inner)
            # Outputs leave 0 to 1 only in imported networks whose last layer is tanh or linear.
            low, high = min(low, float(outputs.min())), max(high, float(outputs.max()))
    values = np.concatenate([np.empty((len(nodes), 0), np.float32), *hidden], axis=1)
    colourings = [
        Categories(node.legend) if node.legend else Stretch.equal_area(row)
        for node, row in zip(nodes, values)
    ]
    return NodeColours(colourings, Stretch.linear(low, high))


def scene_sample(stack: Stack, encoding: Encoding, progress: Progress = SILENT) -> EncodedCells:
    """Cells spread evenly over the scene, enough to set a stretch by."""
    # With no time limit, the sample is the same on every machine.
    return EncodedCells(encoding, sketch(stack, 40 if is_large(stack) else 160, math.inf, progress))


def feature_sample(features: EncodedCells, most: int, generator: np.random.Generator) -> np.ndarray:
    """(features, cells) for at most this many of the valid cells."""
    cells = generator.choice(features.count, min(most, features.count), replace=False)
    return features.encoding.encode(features.values[:, cells])


def find_hidden(text: str, predictor: Predictor) -> list[int] | None:
    """The positions that text such as `1-4, H9` names, in its order. None if it is empty."""
    nodes = [Band(node.name) for node in predictor.hidden_nodes()]
    positions: list[int] = []
    for item in _items(text):
        try:
            positions += find_bands(item, nodes)
        except InputError:
            choice = (
                f"Give numbers from 1 to {len(nodes):,}, or names: " if nodes else "It has none"
            )
            names = listed((node.name for node in nodes), 12)
            raise InputError(f"The model has no hidden node “{item}”. {choice}{names}.") from None
    return list(dict.fromkeys(positions)) or None


def find_classes(text: str, legend: Legend) -> list[int] | None:
    """The positions of the classes that text names or gives the codes of. None if it is empty."""
    known = {label_key(entry.code): position for position, entry in enumerate(legend.classes)}
    known |= {label_key(name): position for position, name in enumerate(legend.names)}
    # A name may itself hold a comma.
    items = [text] if label_key(text) in known else _items(text)
    unknown = [item for item in items if label_key(item) not in known]
    if unknown:
        raise InputError(
            f"The model has no class {listed(unknown)}. It has {listed(legend.names)}."
        )
    return list(dict.fromkeys(known[label_key(item)] for item in items)) or None


def _items(text: str) -> list[str]:
    """Semicolons part the items where there are any, and otherwise commas."""
    return [item.strip() for item in text.split(";" if ";" in text else ",") if item.strip()]


def _picked(
    names: Sequence[str], chosen: Sequence[int] | None
) -> tuple[slice | list[int], list[str]]:
    """The rows to take, as a slice where that saves a copy, and their names."""
    if chosen is None:
        return slice(None), list(names)
    return list(chosen), [names[position] for position in chosen]
