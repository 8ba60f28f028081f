"""Training a support vector machine with scikit-learn's LIBSVM."""

from __future__ import annotations

from itertools import combinations
from typing import Any

import numpy as np

from ...base.libraries import SCIKIT_LEARN
from ...base.parallel import cancellable, ordered_map
from ...base.progress import Progress
from ...base.rows import rows_by_class
from ...base.settings import AutoNumber, Integer, Number
from ..base import TrainingData, scaling_setting
from ..calibration import CalibratedMethod, CalibratedPredictor
from ..snapshot import Snapshot
from ..weighting import WeightedMethod
from .predictor import SupportVectorPredictor

_CACHE_MEGABYTES = 100


class SVM(WeightedMethod, CalibratedMethod):
    key = "svm"
    title = "Support vector machine"
    summary = (
        "Draws a smooth boundary, with the widest margin, between every two classes, using the "
        "Gaussian (RBF) kernel. It does well with few samples and many bands, and gains from the "
        "search over its two settings. It slows down with many samples of overlapping classes. "
        "Training needs scikit-learn."
    )
    tags = ("svm", "svc", "support vector", "rbf", "kernel", "libsvm", "scikit-learn")

    cost = Number(
        "Cost (C)",
        10.0,
        "The penalty for a sample on the wrong side of the margin. Lower it for noisy labels; "
        "raise it to follow the samples more closely.",
        0.0001,
        100_000,
    )
    gamma = AutoNumber(
        "Kernel sharpness (gamma)",
        None,
        "Higher values let boundaries bend more tightly. Left out, it is one over the summed "
        "variance of the scaled inputs.",
        1e-12,
        10_000,
    )
    most_samples = Integer(
        "Most samples",
        20_000,
        "Training time grows with the square of the samples or faster. Past this number a random "
        "part of each class is used.",
        100,
        1_000_000,
        advanced=True,
    )
    scaling = scaling_setting()
    gamma_factor = Number(
        "Factor on gamma",
        1.0,
        "Multiplies gamma, so that the automatic value can be varied, as the search does.",
        0.001,
        1_000,
        advanced=True,
    )

    def learn(self, data: TrainingData, progress: Progress) -> dict[str, np.ndarray]:
        used = _capped(data, self.most_samples, self.seed)
        if used is not data:
            progress.log(
                f"The support vector machine learns from a random {len(used.features):,} of the "
                f"{len(data.features):,} samples. Raise MOST_SAMPLES to use more."
            )
        return self._duels(used, progress)

    def predictor(
        self, snapshot: Snapshot, feature_count: int, class_count: int
    ) -> CalibratedPredictor:
        return SupportVectorPredictor(snapshot, feature_count, class_count)

    def candidates(self) -> list[dict[str, Any]]:
        return [
            {"cost": cost, "gamma_factor": factor}
            for cost in (1.0, 10.0, 100.0)
            for factor in (0.25, 1.0, 4.0)
        ]

    def _duels(self, data: TrainingData, progress: Progress) -> dict[str, np.ndarray]:
        """The duels are solved one by one, as LIBSVM would, but on threads and with progress."""
        library = SCIKIT_LEARN.load("sklearn.svm", "Training a support vector machine")
        variance = float(data.features.var(axis=0, dtype=np.float64).sum())
        gamma = self.gamma_factor * (self.gamma or 1 / (variance or 1))
        members = rows_by_class(data.targets, data.class_count)
        sample_weights = self.sample_weights(data.targets)
        cache = _CACHE_MEGABYTES / progress.threads

        def solve(pair: tuple[int, int]) -> tuple[np.ndarray, Any]:
            rows = np.concatenate([members[position] for position in pair])
            machine = library.SVC(C=self.cost, gamma=gamma, cache_size=cache, random_state=0)
            table = data.features[rows], data.targets[rows], sample_weights[rows]
            cancellable(lambda: machine.fit(*table), progress)
            return rows[machine.support_], machine

        pairs = list(combinations(range(data.class_count), 2))
        weights = np.zeros((data.class_count, len(data.features)))
        biases = np.zeros((data.class_count, data.class_count))
        for done, (rows, machine) in enumerate(ordered_map(solve, pairs, progress.threads)):
            first, second = pairs[done]
            weights[first + second - data.targets[rows], rows] = np.abs(machine.dual_coef_[0])
            biases[second, first], biases[first, second] = machine.intercept_[0] * np.array([1, -1])
            progress.advance((done + 1) / len(pairs))
        support = weights.any(axis=0)
        return {
            "vectors": data.features[support],
            "labels": data.targets[support].astype(np.int16),
            "weights": weights[:, support],
            "biases": biases,
            "gamma": np.array([gamma]),
            "sample_counts": np.bincount(data.targets),
        }


def _capped(data: TrainingData, most: int, seed: int) -> TrainingData:
    """About `most` of the samples, with the classes in their proportions and none lost."""
    share = most / len(data.features)
    if share >= 1:
        return data
    generator = np.random.default_rng(seed)
    kept = [
        generator.choice(rows, max(round(share * len(rows)), min(len(rows), 10)), replace=False)
        for rows in rows_by_class(data.targets, data.class_count)
    ]
    return data.subset(np.sort(np.concatenate(kept)))
