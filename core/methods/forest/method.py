"""Growing a random forest (Breiman 2001) from scikit-learn's trees."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...base import limits
from ...base.libraries import SCIKIT_LEARN
from ...base.parallel import cancellable, ordered_map
from ...base.progress import Progress
from ...base.rows import rows_by_class
from ...base.settings import AutoInteger, AutoNumber, Integer
from ..base import TrainingData
from ..calibration import CalibratedMethod
from ..snapshot import Snapshot
from ..weighting import WeightedMethod
from .predictor import ForestPredictor
from .trees import Tree, stored

_LEAST_CAP = 20


class Forest(WeightedMethod, CalibratedMethod):
    key = "forest"
    title = "Random forest"
    summary = (
        "Many decision trees, each grown on a random draw of the samples, vote on every cell. It "
        "is accurate on most data without tuning, and copes well with mixed, skewed and useless "
        "inputs, so it is the method to beat. Training needs scikit-learn."
    )
    tags = ("random forest", "rf", "decision trees", "ensemble", "scikit-learn")

    trees = Integer(
        "Trees",
        100,
        "More trees give a steadier map and finer confidence, and take longer in proportion.",
        1,
        2_000,
    )
    leaf_size = Integer(
        "Fewest samples in a leaf",
        1,
        "Larger leaves smooth the map where labels are noisy or classes overlap.",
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
        "Above 0 and up to 1. Left out, the square root of their number is tried. Raise it where "
        "few of many inputs matter.",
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

    def learn(self, data: TrainingData, progress: Progress) -> dict[str, np.ndarray]:
        library = SCIKIT_LEARN.load("sklearn.tree", "Training a random forest")
        pools = self._pools(data)

        def grow(seed: int) -> tuple[Tree, np.ndarray]:
            return cancellable(lambda: self._grow(library, data, pools, seed), progress)

        # The seeds and draws are RandomForestClassifier's, and so is the forest. Growing the
        # trees here gives progress and cancelling, and keeps only their compact form in memory.
        seeds = np.random.RandomState(self.seed).randint(2**31 - 1, size=self.trees)
        trees, importances = [], np.zeros(data.features.shape[1])
        # A tree's samples are copied twice, and its nodes hold a number for each class.
        sample_bytes = 2 * data.features[0].nbytes + 8 * data.class_count + 64
        threads = progress.threads_for(sum(size for _, size in pools) * sample_bytes)
        for tree, importance in ordered_map(grow, seeds.tolist(), threads):
            trees.append(tree)
            importances += importance / self.trees
            megabytes = self.trees * sum(array.nbytes for array in tree) // 10**6
            limits.MODEL_MEGABYTES.check(megabytes, f"A forest of {self.trees:,} such trees")
            progress.advance(len(trees) / self.trees)
        return {**stored(trees), "importances": importances}

    def predictor(
        self, snapshot: Snapshot, feature_count: int, class_count: int
    ) -> ForestPredictor:
        return ForestPredictor(snapshot, feature_count, class_count)

    def candidates(self) -> list[dict[str, Any]]:
        return [
            {"leaf_size": size, "split_share": share} for size in (1, 3, 8) for share in (None, 0.6)
        ]

    def _pools(self, data: TrainingData) -> list[tuple[np.ndarray, int]]:
        """The samples that a tree draws from, and how many it draws from each set."""
        count = len(data.features)
        if not self.is_balanced:
            return [(np.arange(count), min(count, self.tree_samples))]
        # Weights alone do nothing once leaves are pure, so large classes are also drawn less.
        members = rows_by_class(data.targets, data.class_count)
        sizes = [len(rows) for rows in members]
        typical = sorted(sizes)[(len(sizes) - 1) // 2]
        cap = max(min(typical, self.tree_samples // len(sizes)), _LEAST_CAP)
        return [(rows, min(len(rows), cap)) for rows in members]

    def _grow(
        self, library: Any, data: TrainingData, pools: list[tuple[np.ndarray, int]], seed: int
    ) -> tuple[Tree, np.ndarray]:
        generator = np.random.RandomState(seed)
        draws = np.concatenate([generator.choice(pool, size) for pool, size in pools])
        rows, positions = np.unique(draws, return_inverse=True)
        weights = np.bincount(positions, self.sample_weights(data.targets[draws]))
        grower = library.DecisionTreeClassifier(
            max_depth=self.depth,
            min_samples_leaf=self.leaf_size,
            max_features=self.split_share or "sqrt",
            random_state=seed,
        )
        features = np.asfortranarray(data.features[rows])
        grower.fit(features, data.targets[rows], weights, check_input=False)
        tree = Tree.of(grower.tree_)
        leaves = np.zeros((len(tree.leaves), data.class_count))
        leaves[:, grower.classes_] = tree.leaves  # a draw may miss a rare class
        return tree._replace(leaves=leaves), grower.feature_importances_
