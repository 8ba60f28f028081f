"""A small network that is fitted to a teacher's answers, and that can give up its nodes one by one.

It is trained on all cells at once by L-BFGS, which fits a few nodes much more closely than
minibatches do. Penalties make the nodes easy to read. One is on pairs of nodes with like maps. The
other is on nodes that lean on many inputs or speak of many classes (the ratio of the L1 to the L2
norm; Hoyer 2004), and favours a node that is high where its class is.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..base.progress import Progress
from ..base.rows import PrincipalAxes
from ..methods.mlp.activations import IDENTITY, RELU, SOFTMAX
from ..methods.mlp.network import Layer, Network

_RIDGE = 0.01  # keeps whitening from blowing up directions in which the inputs hardly vary
_ALIKE = 0.9  # the correlation from which two nodes are pushed apart
_SEPARATION = 0.3
_SPARSITY = 2e-4
_SOFTENING = 0.03  # of a node's weights; it rounds off the corner of the L1 norm
_AGAINST = 3.0  # what a link against a class costs, beside one for it
_DECAY = 3e-8
COMPARED_CELLS = 4_000
_STRIDE = 4  # a node's loss is judged on every so many cells


class Weights(NamedTuple):
    """Each has a row for each node, with the bias last."""

    hidden: np.ndarray  # on the whitened features
    output: np.ndarray

    @property
    def size(self) -> int:
        return len(self.hidden)


class Pruner:
    """`features` are (features, cells). `targets` are shares (classes, cells), or (1, cells).

    The first `COMPARED_CELLS` are a random draw, and the last `sample_count` are training samples.
    """

    def __init__(
        self, features: np.ndarray, targets: np.ndarray, sample_count: int, progress: Progress
    ) -> None:
        scene_count = features.shape[1] - sample_count
        # Nodes must differ on the map, and among the samples, on which captions compare them.
        self._compared = [slice(0, min(scene_count, COMPARED_CELLS))]
        if sample_count:
            self._compared.append(slice(scene_count, None, sample_count // COMPARED_CELLS + 1))
        self._progress = progress
        self.aim_at(targets)
        self._is_quantity = len(targets) == 1
        self._means, self._spreads = features.mean(axis=1), features.std(axis=1)
        factors = np.divide(1, self._spreads, where=self._spreads > 0, out=0 * self._spreads)
        standard = (features - self._means[:, None]) * factors[:, None]
        variances, axes = PrincipalAxes.of(
            (standard @ standard.T).astype(float) / standard.shape[1]
        )
        # Bands are so alike that an optimiser would crawl without this.
        self._whitening = (axes / np.sqrt(variances + _RIDGE)) @ axes.T
        self._factors = factors
        # A category has only two values. Its weight could grow without effect, and so hide the
        # other inputs from the penalty.
        ends = features.min(axis=1, keepdims=True), features.max(axis=1, keepdims=True)
        is_measured = ((features > ends[0]) & (features < ends[1])).any(axis=1)
        self._penalised = self._whitening[:, is_measured]
        whitened = self._whitening.astype(np.float32) @ standard
        self._inputs = np.vstack([whitened, np.ones_like(whitened[:1])])

    def aim_at(self, targets: np.ndarray) -> None:
        """Fit these answers from now on. They are for the same cells."""
        self._targets = np.ascontiguousarray(targets, np.float32)

    def start(self, size: int, generator: np.random.Generator) -> Weights:
        """Return random weights, each node of which is off in a part of the cells."""
        count = len(self._means)
        hidden = generator.normal(size=(size, count + 1)) / np.sqrt(count)
        hidden[:, -1] = generator.normal(size=size) / 2
        return Weights(hidden, generator.normal(size=(len(self._targets), size + 1)) / 10)

    def fitted(
        self, weights: Weights, steps: int, separation: float = 1, sparsity: float = 1
    ) -> Weights:
        """Return the weights after so many steps. The other two numbers scale the penalties."""
        from scipy.optimize import minimize

        def shaped(flat: np.ndarray) -> Weights:
            first, second = np.split(flat, [weights.hidden.size])
            return Weights(
                first.reshape(weights.hidden.shape), second.reshape(weights.output.shape)
            )

        def of_flat(flat: np.ndarray) -> tuple[float, np.ndarray]:
            self._progress.check()
            return self.objective(shaped(flat), separation * _SEPARATION, sparsity * _SPARSITY)

        options = {"maxiter": steps, "maxfun": 2 * steps, "maxcor": 20, "ftol": 0, "gtol": 1e-7}
        start = np.concatenate([part.ravel() for part in self._balanced(weights)])
        return shaped(minimize(of_flat, start, jac=True, method="L-BFGS-B", options=options).x)

    def without_a_node(self, weights: Weights) -> Weights:
        """Return the weights less the node that is missed least when others stand in for it."""
        hidden, targets = self._hidden(weights)[:, ::_STRIDE], self._targets[:, ::_STRIDE]
        products = (hidden @ hidden.T).astype(float)
        inverse = np.linalg.inv(products + 1e-6 * hidden.shape[1] * np.eye(len(products)))
        # Row n holds the regression of node n on the others, negated, and 1 for itself.
        residuals = inverse / np.diag(inverse)[:, None]
        trials = [
            weights.output - np.outer(weights.output[:, n], residuals[n])
            for n in range(weights.size)
        ]
        errors = [self._error(trial.astype(np.float32) @ hidden, targets)[0] for trial in trials]
        node = int(np.argmin(errors))
        return Weights(np.delete(weights.hidden, node, 0), np.delete(trials[node], node, 1))

    def network(self, weights: Weights, scaled_as: Weights | None = None) -> Network:
        """Return the network that takes the features as they were given.

        Its nodes are scaled so that they, or those of `scaled_as`, all have one spread. That makes
        the sizes of the links to the outputs comparable.
        """
        values = self._hidden(scaled_as or weights)[:-1, :COMPARED_CELLS]
        spreads = np.maximum(values.std(axis=1), 1e-3)
        hidden, output = weights.hidden / spreads[:, None], weights.output * np.append(spreads, 1)
        links = hidden[:, :-1] @ self._whitening * self._factors
        first = np.column_stack([links, hidden[:, -1] - links @ self._means])
        if not self._is_quantity:
            output = output - np.median(output, axis=0)
        last = Layer(output.astype(np.float32), IDENTITY if self._is_quantity else SOFTMAX)
        return Network((Layer(first.astype(np.float32), RELU), last))

    def _hidden(self, weights: Weights) -> np.ndarray:
        """Return the nodes' values, above a row of ones."""
        values = np.empty((weights.size + 1, self._inputs.shape[1]), np.float32)
        np.matmul(weights.hidden.astype(np.float32), self._inputs, out=values[:-1])
        values[-1] = 0
        np.maximum(values[:-1], values[-1], out=values[:-1])
        values[-1] = 1
        return values

    def _balanced(self, weights: Weights) -> Weights:
        """Return the same function, with each node's weights in as large as its weights out."""
        into, out = np.linalg.norm(weights.hidden, axis=1), np.linalg.norm(weights.output, axis=0)
        scales = np.sqrt((out[:-1] + 1e-3) / (into + 1e-3))
        return Weights(weights.hidden * scales[:, None], weights.output / np.append(scales, 1))

    def _error(self, scores: np.ndarray, targets: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the mean error, and the slope of each cell's error by its scores."""
        if self._is_quantity:
            slopes = scores - targets
            return float(np.square(slopes).mean(dtype=float)) / 2, slopes
        scores -= scores.max(axis=0)
        np.maximum(scores, -60, out=scores)
        shares = np.exp(scores)
        totals = shares.sum(axis=0)
        errors = np.log(totals) - np.einsum("ij,ij->j", scores, targets)
        shares /= totals
        shares -= targets
        return float(errors.mean(dtype=float)), shares

    def objective(
        self, weights: Weights, separation: float, sparsity: float
    ) -> tuple[float, np.ndarray]:
        """Return the error plus the penalties at these strengths, and its flat gradient."""
        hidden, output = self._hidden(weights), weights.output.astype(np.float32)
        error, slopes = self._error(output @ hidden, self._targets)
        count = hidden.shape[1]
        back = output[:, :-1].T @ slopes
        for cells in self._compared:
            likeness, apart = _likeness(hidden[:-1, cells])
            if likeness:
                error += separation * likeness
                back[:, cells] += separation * count * apart
        back *= hidden[:-1] > 0
        by_hidden = (back @ self._inputs.T) / count + _DECAY * weights.hidden
        by_output = (slopes @ hidden.T) / count + _DECAY * weights.output
        breadth, narrower = _breadth(weights.hidden[:, :-1] @ self._penalised)
        by_hidden[:, :-1] += sparsity * narrower @ self._penalised.T
        if not self._is_quantity:
            spread, fewer = _breadth(weights.output[:, :-1].T, _AGAINST)
            breadth += spread
            by_output[:, :-1] += sparsity * fewer.T
        decay = _DECAY / 2 * sum(np.square(part).sum() for part in weights)
        total = error + sparsity * breadth + decay
        return total, np.concatenate([by_hidden.ravel(), by_output.ravel()])


def _likeness(values: np.ndarray) -> tuple[float, np.ndarray]:
    """Return the penalty on pairs of correlated rows, and its slope by the values."""
    unit = values - values.mean(axis=1, keepdims=True)
    lengths = np.sqrt(np.einsum("ij,ij->i", unit, unit))[:, None] + 1e-6
    unit /= lengths
    correlations = unit @ unit.T
    np.fill_diagonal(correlations, 0)
    excess = np.sign(correlations) * np.maximum(np.abs(correlations) - _ALIKE, 0)
    if not excess.any():
        return 0.0, unit
    slopes = 2 * (excess - np.diag((excess * correlations).sum(axis=1))) / lengths
    return float(np.square(excess).sum()) / 2, slopes @ unit


def _breadth(links: np.ndarray, negative_cost: float = 1.0) -> tuple[float, np.ndarray]:
    """Return the sum of the rows' L1 over their L2 norms, and its slope by the links."""
    lengths = np.linalg.norm(links, axis=1, keepdims=True) + 1e-9
    unit = links / lengths
    sizes = np.sqrt(np.square(unit) + _SOFTENING**2)
    # Negative links cost more by a slope that is added to both sides of the corner.
    even, odd = (negative_cost + 1) / 2, (negative_cost - 1) / 2
    slopes = even * unit / sizes - odd
    along = (slopes * unit).sum(axis=1, keepdims=True)
    return float((even * sizes - odd * unit).sum()), (slopes - unit * along) / lengths
