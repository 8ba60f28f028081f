"""The search for the fewest distinct hidden nodes that still copy a teacher."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..base.progress import Progress
from ..base.rows import thinned
from ..maps.captions import SIMILAR_CORRELATION
from ..maps.wiring import correlations
from ..methods import MLP, methods_for
from ..methods.mlp.network import Network
from ..models.model import Model
from .distilling import Distillation
from .pruning import COMPARED_CELLS, Pruner, Weights

_MOST_CELLS, _FEWEST_CELLS, _MOST_VALUES = 32_000, 6_000, 1_000_000  # that are fitted
_SPARE_NODES = 20  # a network that starts large and is pruned beats one that starts small
_FIRST_STEPS, _QUICK_STEPS, _FULL_STEPS = 150, 25, 900
_PRUNING_STEPS, _NARROWING_STEPS = (25, 75, 200), (100,)  # of each attempt in turn
_SHARPENING = 12  # the power of the probabilities: it spends the nodes on the boundaries
_MILD = 0.15  # of the usual penalty on broad nodes
_LEAST_SLACK = 0.0005  # agreement that may be given up for fewer nodes, even below the target
_CLASS_SLACK = 0.05


class NetworkSearch:
    """Prunes a network for as long as it still copies the teacher."""

    def __init__(self, distillation: Distillation, seed: int, progress: Progress) -> None:
        self.teacher, self._distillation = distillation.teacher, distillation
        self._generator, self._progress = np.random.default_rng(seed), progress
        data, scene_count = distillation.data, max(distillation.scene_count, 1)
        features, targets = data.features.T, np.atleast_2d(data.targets.T)
        most = int(np.clip(_MOST_VALUES // len(features), _FEWEST_CELLS, _MOST_CELLS))
        scene = self._generator.permutation(scene_count)
        samples = thinned(np.arange(scene_count, len(data)), most // 4)
        # The cells that judge are, as far as there are enough, not those that are fitted.
        self._judges = [
            (np.ascontiguousarray(features[:, rows]), targets[:, rows])
            for rows in (scene[-most // 2 :], samples)
            if len(rows)
        ]
        if self.is_sharpened and len(targets) > 1:
            rest = scene[COMPARED_CELLS:]
            scene = np.append(scene[:COMPARED_CELLS], rest[self._doubtful_first(targets[:, rest])])
        self._rows = rows = np.append(scene[: most - len(samples)], samples)
        self._pruner = Pruner(features[:, rows], self._taught(distillation), len(samples), progress)

    @property
    def is_sharpened(self) -> bool:
        """Whether the probabilities may be sharpened, which would move a threshold."""
        return bool(self.teacher.target.class_count) and self.teacher.threshold is None

    def model(self, network: Network) -> Model:
        method = methods_for(self.teacher.target)[MLP.key](hidden=str(network.layers[0].size))
        return self._distillation.model(method, (network.snapshot(),))

    def smallest(self, most: int, target: float) -> Network:
        """Return the smallest network, of at most `most` nodes, whose agreement is `target`."""
        pruner, weights = self._pruner, self._closest(most, target)
        scores = self._scores(weights)
        slack = max(scores[0] - target, _LEAST_SLACK)
        floors = scores - [slack, slack, max(_CLASS_SLACK, 3 * slack)]
        while weights.size > 1:
            self._progress.advance(1 - 0.5 * weights.size / most)
            smaller = self._passing(pruner.without_a_node(weights), floors, _PRUNING_STEPS)
            if smaller is None:
                break
            weights = smaller
        # What agreement is left to spare buys nodes with fewer inputs and classes.
        for sparsity in (4, 16, 64, 256):
            narrower = self._passing(weights, floors, _NARROWING_STEPS, sparsity)
            if narrower is None:
                break
            weights = narrower
        self._found = self._latest = weights
        return pruner.network(weights)

    def adapted(self, other: Distillation) -> Network:
        """Return the network that was returned last, trained on to copy another teacher.

        It follows `smallest`, and takes a distillation of the same cells. Nodes keep their order.
        """
        self._pruner.aim_at(self._taught(other))
        self._latest = self._pruner.fitted(self._latest, _QUICK_STEPS)
        return self._pruner.network(self._latest, scaled_as=self._found)

    def _taught(self, distillation: Distillation) -> np.ndarray:
        taught = np.atleast_2d(distillation.data.targets.T)[:, self._rows]
        if self.is_sharpened:
            taught = np.maximum(taught / taught.max(axis=0), 0.05) ** _SHARPENING
            taught /= taught.sum(axis=0)
        return taught

    def _closest(self, size: int, target: float) -> Weights:
        """Return `size` distinct nodes. Below the target, agreement comes before plain nodes."""
        pruner, start = self._pruner, size + _SPARE_NODES
        weights = pruner.fitted(pruner.start(start, self._generator), _FIRST_STEPS, 1, _MILD)
        while weights.size > size:
            weights = pruner.fitted(pruner.without_a_node(weights), _QUICK_STEPS, 1, _MILD)
            self._progress.advance(0.5 * (start - weights.size) / _SPARE_NODES)
        is_easy = self._scores(weights)[0] >= target
        steps, sparsity = (_FIRST_STEPS, 1.0) if is_easy else (_FULL_STEPS, _MILD)
        return self._distinct(pruner.fitted(weights, steps, 1, sparsity))

    def _doubtful_first(self, shares: np.ndarray) -> np.ndarray:
        """Return a random order of cells, in which those near a boundary tend to come first."""
        second, first = np.sort(shares, axis=0)[-2:]
        chances = 0.05 + np.sqrt(second / first)
        return np.argsort(self._generator.exponential(size=len(chances)) / chances)

    def _passing(
        self, weights: Weights, floors: np.ndarray, attempts: Sequence[int], sparsity: float = 1
    ) -> Weights | None:
        """Return the weights once they are trained to score above the floors, or else None."""
        for steps in attempts:
            weights = self._pruner.fitted(weights, steps, sparsity=sparsity)
            if (self._scores(weights) >= floors).all() and not self._has_similar_nodes(weights):
                return weights
        return None

    def _distinct(self, weights: Weights) -> Weights:
        """Return the weights with any similar nodes pushed apart or, where that fails, pruned."""
        while self._has_similar_nodes(weights):
            weights = self._pruner.fitted(weights, _FIRST_STEPS, separation=30)
            if self._has_similar_nodes(weights):
                weights = self._pruner.without_a_node(weights)
        return weights

    def _has_similar_nodes(self, weights: Weights) -> bool:
        predictor = self.model(self._pruner.network(weights)).predictor()
        for features, _ in self._judges:
            hidden = predictor.nodes(features)[0]
            if np.abs(np.triu(correlations(hidden, hidden), 1)).max() > SIMILAR_CORRELATION - 0.02:
                return True
        return False

    def _scores(self, weights: Weights) -> np.ndarray:
        """Return the agreement on the scene, on the training samples, and on the worst class."""
        model = self.model(self._pruner.network(weights))
        predictor, target = model.predictor(), model.target
        pairs = [
            (
                model.predict_features(predictor, features).T,
                target.decided(outputs, model.threshold).T,
            )
            for features, outputs in self._judges
        ]
        shares = np.nan_to_num([target.agreement(*pair) for pair in pairs], nan=1)
        if not target.class_count:
            return np.array([shares[0], shares[-1], 1])
        found, taught = map(np.concatenate, zip(*pairs))
        totals = np.bincount(taught)
        # The added cells keep one cell of a tiny class from deciding.
        by_class = (np.bincount(taught, found == taught) + 20) / (totals + 20)
        return np.array([shares[0], shares[-1], by_class.min()])
