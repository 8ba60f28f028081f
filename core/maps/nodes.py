"""A model's nodes as maps, coloured as in Laffan (1998).

Each hidden node has a stretch of its own, and the output nodes share a linear one.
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
from ..inputs.stack import Stack
from ..methods.predictor import Predictor
from ..rasters.bands import Band, find_bands
from ..rasters.geotiff import Layout
from ..rasters.overview import is_large, overview
from ..rasters.styles import HIDDEN_RAMP, Categories, Colouring, Stretch
from ..targets.legend import label_key
from ..targets.target import Target
from .evaluation import Chunk, EncodedCells
from .products import output_stretch

_POOLED_VALUES = 16_384  # for each node
_POOLED_IN_ALL = 16_000_000
_POOLED_SNAPSHOTS = 48
_OFF_SHARE = 0.02  # of a node's values; more zeros than this would distort equal areas


class HiddenNodes:
    """A band for each of the `chosen` positions in `predictor.hidden_nodes()`, or for all."""

    def __init__(self, predictor: Predictor, chosen: Sequence[int] | None = None) -> None:
        self.predictor = predictor
        self._rows, names = _picked([node.name for node in predictor.hidden_nodes()], chosen)
        self.layout = Layout.of_values(names)

    def compute(self, chunk: Chunk) -> np.ndarray:
        return chunk.nodes(self.predictor)[0][self._rows]


class OutputNodes:
    """A band for each of the `chosen` outputs, or for all. A quantity is in its own units."""

    def __init__(
        self, predictor: Predictor, target: Target, chosen: Sequence[int] | None = None
    ) -> None:
        self.predictor, self._target = predictor, target
        self._rows, names = _picked(target.output_names, chosen)
        self.layout = Layout.of_values(names)

    def compute(self, chunk: Chunk) -> np.ndarray:
        return self._target.decode(chunk.nodes(self.predictor)[1][self._rows])


class NodeColours(NamedTuple):
    hidden: Sequence[Colouring]  # one for each of `Predictor.hidden_nodes()`
    output: Stretch


def node_colours(
    predictors: Sequence[Predictor],
    features: EncodedCells,
    progress: Progress = SILENT,
    target: Target | None = None,
) -> NodeColours:
    """Return colours that mean the same at each of these snapshots, from a sample of the cells."""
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
        Categories(node.legend) if node.legend else _hidden_stretch(row)
        for node, row in zip(nodes, values)
    ]
    output = output_stretch(target) if target and not target.legend else Stretch.linear(low, high)
    return NodeColours(colourings, output)


def _hidden_stretch(values: np.ndarray) -> Stretch:
    """Return an equal-area stretch, or a linear one for a node that is off in part of the scene.

    A ReLU node is exactly 0 where it is off. Equal areas would spend many colours on that one
    value, and then jump to a middle colour where the node has barely begun to respond.
    """
    active = values[values > 0]
    if len(active) and values.min() >= 0 and len(active) < (1 - _OFF_SHARE) * len(values):
        return Stretch.linear(0, float(np.quantile(active, 0.98)), HIDDEN_RAMP)
    return Stretch.equal_area(values)


def scene_sample(stack: Stack, encoding: Encoding, progress: Progress = SILENT) -> EncodedCells:
    """Return cells spread evenly over the scene, enough to set a stretch by."""
    # With no time limit, the sample is the same on every machine.
    return EncodedCells(
        encoding, overview(stack, 40 if is_large(stack) else 160, math.inf, progress).cells
    )


def feature_sample(features: EncodedCells, most: int, generator: np.random.Generator) -> np.ndarray:
    """Return (features, cells) for at most this many of the valid cells."""
    cells = generator.choice(features.count, min(most, features.count), replace=False)
    return features.encoding.encode(features.values[:, cells])


def find_hidden(text: str, predictor: Predictor) -> list[int] | None:
    """Return the positions that text such as `1-4, H9` names, in order. None if it is empty."""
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


def find_outputs(text: str, target: Target) -> list[int] | None:
    """Return the positions of the outputs that text names, or gives the codes of. None if empty."""
    names = target.output_names
    codes = target.legend.codes.tolist() if target.legend else [1]
    known = {label_key(it): at for labels in (codes, names) for at, it in enumerate(labels)}
    # A name may itself hold a comma.
    items = [text] if label_key(text) in known else _items(text)
    unknown = [item for item in items if label_key(item) not in known]
    if unknown:
        noun = "class" if target.legend else "output"
        raise InputError(f"The model has no {noun} {listed(unknown)}. It has {listed(names)}.")
    return list(dict.fromkeys(known[label_key(item)] for item in items)) or None


def _items(text: str) -> list[str]:
    """Split text at semicolons if it has any, and otherwise at commas."""
    return [item.strip() for item in text.split(";" if ";" in text else ",") if item.strip()]


def _picked(
    names: Sequence[str], chosen: Sequence[int] | None
) -> tuple[slice | list[int], list[str]]:
    """Return the rows to take, as a slice where that saves a copy, and their names."""
    if chosen is None:
        return slice(None), list(names)
    return list(chosen), [names[position] for position in chosen]
