"""Random forests (Breiman 2001) and extremely randomised trees (Geurts et al. 2006)."""

from __future__ import annotations

import math
from typing import Any, ClassVar

import numpy as np

from ...base import limits
from ...base.libraries import SCIKIT_LEARN
from ...base.parallel import cancellable, ordered_map
from ...base.progress import Progress
from ...base.rows import rows_by_class
from ...base.settings import AutoInteger, AutoNumber, Choice, Integer, with_default
from ..base import Method
from ..holdout import CalibratedMethod
from ..regressor import Regressor
from ..snapshot import Snapshot
from ..training_data import TrainingData
from ..weighting import WeightedMethod
from .predictor import ForestMeanPredictor, ForestPredictor
from .trees import Tree, stored

RANDOM_FOREST, EXTRA_TREES = KINDS = ("Random forest", "Extremely randomised trees")
_LEAST_CAP = 20


class TreeEnsemble(Method):
    """What the forests for classes and for a quantity share."""

    key = "forest"
    title = "Random forest"
    tags: ClassVar[tuple[str, ...]] = (
        "random forest",
        "rf",
        "extra trees",
        "decision trees",
        "ensemble",
        "scikit-learn",
    )
    speed_advice = "Fewer TREES, or a lower TREE_SAMPLES, take less time."

    trees = Integer(
        "Trees",
        100,
        "More trees give a steadier map and finer confidence, and take longer in proportion.",
        1,
        2_000,
    )
    kind = Choice(
        "Kind of forest",
        RANDOM_FOREST,
        "A random forest looks for the best threshold at each split. Extremely randomised trees "
        "choose among random thresholds: they train faster, and give a smoother map.",
        KINDS,
    )
    leaf_size = Integer(
        "Fewest samples in a leaf",
        1,
        "Larger leaves smooth the map where labels are noisy or classes overlap. Extremely "
        "randomised trees split only nodes of twice this size, but may leave smaller leaves.",
        1,
        100_000,
        advanced=True,
    )
    depth = AutoInteger(
        "Greatest depth",
        None,
        "The most splits from a tree's root to a leaf. Left out, trees grow fully.",
        1,
        1_000,
        advanced=True,
    )
    split_share = AutoNumber(
        "Share of inputs tried at a split",
        None,
        "Above 0 and up to 1. Left out, the square root of their number is tried for classes, and "
        "a third, but at least five, for a quantity. Raise it where few of many inputs matter.",
        0.0001,
        1,
        advanced=True,
    )
    tree_samples = Integer(
        "Most samples a tree",
        30_000,
        "Each tree draws as many samples as there are, up to this number, which bounds the time "
        "and the model's size. Every tree makes its own draw, so the forest sees many more.",
        10,
        10_000_000,
        advanced=True,
    )

    @property
    def name(self) -> str:
        return self.kind

    def learn(self, data: TrainingData, progress: Progress) -> dict[str, np.ndarray]:
        library = SCIKIT_LEARN.load("sklearn.tree", "Training a random forest")

        def grow(seed: int) -> tuple[Tree, np.ndarray]:
            return cancellable(lambda: self._grow(library, data, seed), progress)

        # The seeds and draws are RandomForestClassifier's, and so is the forest. Growing the
        # trees here gives progress and cancelling, and keeps only their compact form in memory.
        seeds = np.random.RandomState(self.seed).randint(2**31 - 1, size=self.trees)
        trees, importances = [], np.zeros(data.features.shape[1])
        # A tree's samples are copied twice, and its nodes hold a number for each class.
        sample_bytes = 2 * data.features[0].nbytes + 8 * data.class_count + 64
        threads = progress.threads_for(min(len(data), self.tree_samples) * sample_bytes)
        for tree, importance in ordered_map(grow, seeds.tolist(), threads):
            trees.append(tree)
            importances += importance / self.trees
            megabytes = self.trees * sum(array.nbytes for array in tree) // 10**6
            limits.MODEL_MEGABYTES.check(megabytes, f"A forest of {self.trees:,} such trees")
            progress.advance(len(trees) / self.trees)
        return {**stored(trees), "importances": importances}

    def variations(self) -> list[dict[str, Any]]:
        return [
            {"leaf_size": size, "split_share": share} for size in (1, 3, 8) for share in (None, 0.6)
        ]

    def _grow(self, library: Any, data: TrainingData, seed: int) -> tuple[Tree, np.ndarray]:
        """Return one tree, and how much each feature mattered to it."""
        rows, weights = self._draw(data, np.random.RandomState(seed))
        grower = self._tree_class(library)(
            max_depth=self.depth,
            min_samples_split=2 * self.leaf_size,
            # A random threshold that left too small a leaf would end the branch, however large.
            min_samples_leaf=1 if self.kind == EXTRA_TREES else self.leaf_size,
            max_features=self.split_share or self._usual_tries(data.features.shape[1]),
            random_state=seed,
        )
        features = np.asfortranarray(data.features[rows])
        grower.fit(features, data.targets[rows], weights, check_input=False)
        return self._compact(grower, data.class_count), grower.feature_importances_

    def _draw(
        self, data: TrainingData, generator: np.random.RandomState
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the samples that one tree learns from, and their weights."""
        if self.kind == EXTRA_TREES and len(data) <= self.tree_samples and not data.is_weighted:
            return np.arange(len(data)), np.ones(len(data))
        # Weights do nothing once leaves are pure, so they set each sample's chance instead.
        chances = data.weights / data.weights.sum() if data.is_weighted else None
        # More draws than Kish's effective sample size would only repeat the heavy samples.
        count = len(data) if chances is None else round(1 / float(np.square(chances).sum()))
        draws = generator.choice(len(data), min(count, self.tree_samples), p=chances)
        return np.unique(draws, return_counts=True)

    def _usual_tries(self, feature_count: int) -> int:
        """Return how many features are tried at a split, unless a share is given."""
        return math.isqrt(feature_count)

    def _tree_class(self, library: Any) -> Any:
        raise NotImplementedError

    def _compact(self, grower: Any, class_count: int) -> Tree:
        raise NotImplementedError


class Forest(TreeEnsemble, WeightedMethod, CalibratedMethod):
    summary = (
        "Many decision trees, each grown on a random draw of the samples, vote on every cell. It "
        "is accurate on most data without tuning, and copes well with mixed, skewed and useless "
        "inputs, so it is the method to beat. Training needs scikit-learn."
    )

    def predictor(
        self, snapshot: Snapshot, feature_count: int, class_count: int
    ) -> ForestPredictor:
        return ForestPredictor(snapshot, feature_count, class_count)

    def _draw(
        self, data: TrainingData, generator: np.random.RandomState
    ) -> tuple[np.ndarray, np.ndarray]:
        if not self.is_balanced:
            return super()._draw(data, generator)
        # No class is drawn more often than the median one, and weights even out the rest.
        members = rows_by_class(data.targets, data.class_count)
        typical = sorted(map(len, members))[(len(members) - 1) // 2]
        cap = max(min(typical, self.tree_samples // len(members)), _LEAST_CAP)
        draws = [generator.choice(rows, min(len(rows), cap)) for rows in members]
        totals = data.class_totals ** (1 - self.balance_power)
        totals /= totals.mean()
        shares = [np.full(len(own), total / len(own)) for total, own in zip(totals, draws)]
        rows, positions = np.unique(np.concatenate(draws), return_inverse=True)
        return rows, np.bincount(positions, np.concatenate(shares)) * len(positions) / len(draws)

    def _tree_class(self, library: Any) -> Any:
        is_extra = self.kind == EXTRA_TREES
        return library.ExtraTreeClassifier if is_extra else library.DecisionTreeClassifier

    def _compact(self, grower: Any, class_count: int) -> Tree:
        tree = Tree.of(grower.tree_, has_votes=True)
        leaves = np.zeros((len(tree.leaves), class_count))
        leaves[:, grower.classes_] = tree.leaves  # a draw may miss a rare class
        return tree._replace(leaves=leaves)


class ForestRegressor(TreeEnsemble, Regressor):
    summary = (
        "The mean of many decision trees, each grown on a random draw of the samples. It is "
        "accurate on most data without tuning, and copes well with mixed, skewed and useless "
        "inputs, but never predicts beyond the training values. Training needs scikit-learn."
    )

    leaf_size = with_default(TreeEnsemble.leaf_size, 3)

    def predictor(
        self, snapshot: Snapshot, feature_count: int, class_count: int
    ) -> ForestMeanPredictor:
        return ForestMeanPredictor(snapshot, feature_count, class_count)

    def _usual_tries(self, feature_count: int) -> int:
        return max(feature_count // 3, min(feature_count, 5))

    def _tree_class(self, library: Any) -> Any:
        is_extra = self.kind == EXTRA_TREES
        return library.ExtraTreeRegressor if is_extra else library.DecisionTreeRegressor

    def _compact(self, grower: Any, class_count: int) -> Tree:
        return Tree.of(grower.tree_, has_votes=False)
