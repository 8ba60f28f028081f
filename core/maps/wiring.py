"""What a network's weights add up to: how inputs move its nodes, and nodes move its outputs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from ..inputs.encoding import Encoding
from ..methods.mlp.network import Layer
from ..methods.predictor import Predictor
from ..models.model import Model
from ..targets.answers import Answers

_ORDERS = 48
_VISIBLE = 0.1  # a correlation


def layer_spans(layers: Sequence[Layer]) -> Iterator[tuple[Layer, slice, slice]]:
    """Yield each layer with the rows of its sources and its own, among the features and nodes."""
    start = layers[0].links.shape[1] if layers else 0
    for layer in layers:
        yield layer, slice(start - layer.links.shape[1], start), slice(start, start + layer.size)
        start += layer.size


class Wiring:
    """A network made linear over some cells: each node is replaced by its line of best fit.

    That is exact from the inputs to the first hidden layer, and from the last to the outputs.
    """

    def __init__(self, model: Model, predictor: Predictor, features: np.ndarray) -> None:
        self._model, self._predictor, self._features = model, predictor, features
        # The last layer of a merged model only adds up the classes that were learned.
        layers = predictor.layers[:-1] if model.merged else predictor.layers
        *self._hidden_spans, output = layer_spans(layers)
        count, total = len(features), output[2].start
        self.hidden = predictor.nodes(features)[0][: total - count]  # (nodes, cells)
        self.outputs = self._outputs(predictor.scores(features))
        self.means = self.hidden.mean(axis=1)
        self.depths = np.repeat(np.arange(len(layers) - 1), [it.size for it in layers[:-1]])
        values = np.concatenate([features, self.hidden])

        # How far each node moves for one standard deviation of each feature.
        drives = np.zeros((total - count, count), np.float32)
        spreads, slopes = features.std(axis=1), []
        for layer, sources, own in self._hidden_spans:
            slopes.append(_slopes(layer.links @ values[sources], values[own])[:, None])
            direct = max(count - sources.start, 0)
            earlier = drives[sources.start + direct - count : own.start - count]
            moved = layer.links[:, direct:] @ earlier
            if direct:
                moved += _centred(model.encoding, layer.links[:, :direct]) * spreads
            drives[own.start - count : own.stop - count] = slopes[-1] * moved
        self.drives = drives  # (nodes, features)

        reach = np.zeros((output[0].size, total), np.float32)
        reach[:, output[1]] = output[0].links
        for (layer, sources, own), slope in zip(self._hidden_spans[::-1], slopes[::-1]):
            reach[:, sources] += reach[:, own] @ (slope * layer.links)
        self._reach = reach[:, count:]  # (scores, nodes): for one unit of each node

    def effects(self) -> tuple[np.ndarray, np.ndarray]:
        """Return how far each node moves each output on average: with a sign, and without.

        Both are (nodes, outputs), and compare the network with one whose node is held at its mean.
        A signed effect counts only if it shows on the map. One that other nodes undo is 0, unless
        they undo all that the node does.
        """
        scores, outputs = self._predictor.scores(self._features), self.outputs
        signed, sizes = np.zeros((2, len(self.hidden), len(outputs)))
        for node, excess in enumerate(self.hidden - self.means[:, None]):
            change = outputs - self._outputs(scores - np.outer(self._reach[:, node], excess))
            signed[node] = (change * np.sign(excess)).mean(axis=1)
            sizes[node] = np.abs(change).mean(axis=1)
        shows = np.sign(signed) * correlations(self.hidden, outputs) > _VISIBLE
        signed *= shows | ~shows.any(axis=1, keepdims=True)
        # This ranks the nodes of an output that is so sure that no one node can move it.
        if len(scores) == len(outputs):
            sizes += 1e-9 * np.abs(self._reach.T) * self.hidden.std(axis=1, keepdims=True)
        return signed, sizes

    def contributions(self, features: np.ndarray) -> np.ndarray:
        """Return each node's share (outputs, nodes) in one cell's outputs, from a typical cell's.

        Only the last hidden layer has shares, since the others act through it. They are
        Shapley values, estimated from random orders in which the nodes leave their means.
        """
        hidden = self._predictor.nodes(features)[0][: len(self.means), 0]
        is_last = self.depths == self.depths.max(initial=0)
        pushes = self._reach * ((hidden - self.means) * is_last)  # (scores, nodes)
        start = self._predictor.scores(features) - pushes.sum(axis=1, keepdims=True)
        generator, shares = np.random.default_rng(0), np.zeros(len(hidden))
        for _ in range(_ORDERS // 2):
            order = generator.permutation(len(hidden))
            for way in (order, order[::-1]):
                steps = np.hstack([start, start + pushes[:, way].cumsum(axis=1)])
                shares = shares + np.diff(self._outputs(steps))[:, np.argsort(way)]
        return shares * is_last / _ORDERS

    def _outputs(self, scores: np.ndarray) -> np.ndarray:
        target = self._model.target
        answers = Answers(self._predictor, scores, scores.astype(np.float32))
        return target.decode(target.outputs(answers))


def correlations(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the correlation of each row of `first` with each of `second`; 0 for a constant one."""
    centred = (rows - rows.mean(axis=1, keepdims=True) for rows in (first, second))
    left, right = (
        it / np.maximum(np.linalg.norm(it, axis=1, keepdims=True), 1e-30) for it in centred
    )
    return left @ right.T


def _centred(encoding: Encoding, links: np.ndarray) -> np.ndarray:
    """Return links from features, with each category's measured from that of a typical cell.

    Every cell is in one category, so what all the categories' weights share is only a bias.
    """
    links = links.copy()
    for position, entry in enumerate(encoding.inputs):
        if entry.categories:
            own = encoding.feature_inputs == position
            links[:, own] -= (links[:, own] @ entry.shares)[:, None]
    return links


def _slopes(nets: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return the slope of each row of `values` against the same row of `nets`."""
    nets = nets - nets.mean(axis=1, keepdims=True)
    values = values - values.mean(axis=1, keepdims=True)
    return (nets * values).sum(axis=1) / np.maximum(np.square(nets).sum(axis=1), 1e-30)
