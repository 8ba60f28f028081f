"""Training a support vector machine with scikit-learn's LIBSVM."""

from __future__ import annotations

from itertools import combinations
from typing import Any, ClassVar

import numpy as np

from ...base.libraries import SCIKIT_LEARN
from ...base.parallel import cancellable, ordered_map
from ...base.progress import Progress
from ...base.rows import rows_by_class
from ...base.settings import AutoNumber, Integer, Number, with_default
from ..base import Method, scaling_setting
from ..holdout import CalibratedMethod, CalibratedPredictor
from ..regressor import Regressor
from ..snapshot import Snapshot
from ..training_data import TrainingData
from ..weighting import WeightedMethod
from .predictor import KernelSumPredictor, SupportVectorPredictor

_CACHE_MEGABYTES = 100
_FEWEST_IN_A_CLASS = 10
_SMALL_CLASS, _BUNDLE_SAMPLES = 200, 800


class KernelMachine(Method):
    """What the support vector machines for classes and for a quantity share."""

    key = "svm"
    title = "Support vector machine"
    tags: ClassVar[tuple[str, ...]] = (
        "svm",
        "svc",
        "svr",
        "support vector",
        "rbf",
        "kernel",
        "libsvm",
        "scikit-learn",
    )
    speed_advice = "A lower MOST_SAMPLES takes less time, and so does the neural network."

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
        "part of them is used.",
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
        library = SCIKIT_LEARN.load("sklearn.svm", "Training a support vector machine")
        used = data.capped(self.most_samples, _FEWEST_IN_A_CLASS, self.seed)
        if len(used) < len(data):
            progress.log(
                f"The support vector machine learns from a random {len(used):,} of the "
                f"{len(data):,} samples. Raise MOST_SAMPLES to use more."
            )
        variance = float(used.features.var(axis=0, dtype=np.float64).sum())
        gamma = self.gamma_factor * (self.gamma or 1 / (variance or 1))
        return {**self._solve(library, used, gamma, progress), "gamma": np.array([gamma])}

    def variations(self) -> list[dict[str, Any]]:
        usual = type(self).cost.default
        return [
            {"cost": cost, "gamma_factor": factor}
            for cost in (usual / 10, usual, usual * 10)
            for factor in (0.25, 1.0, 4.0)
        ]

    def _solve(
        self, library: Any, data: TrainingData, gamma: float, progress: Progress
    ) -> dict[str, np.ndarray]:
        """Return the support vectors, their weights and the biases."""
        raise NotImplementedError


class SVM(KernelMachine, WeightedMethod, CalibratedMethod):
    summary = (
        "Draws a smooth boundary, with the widest margin, between every two classes, using the "
        "Gaussian (RBF) kernel. It does well with few samples and many bands, and gains from the "
        "search over its two settings. It slows down with many samples of overlapping classes. "
        "Training needs scikit-learn."
    )

    def predictor(
        self, snapshot: Snapshot, feature_count: int, class_count: int
    ) -> CalibratedPredictor:
        return SupportVectorPredictor(snapshot, feature_count, class_count)

    def _solve(
        self, library: Any, data: TrainingData, gamma: float, progress: Progress
    ) -> dict[str, np.ndarray]:
        """Solve the duels in many small calls to LIBSVM, on threads and with progress."""
        members = rows_by_class(data.targets, data.class_count)
        sample_weights = self.balanced(data).weights
        cache = _CACHE_MEGABYTES / progress.threads

        def solve(classes: list[int]) -> tuple[np.ndarray, Any]:
            rows = np.concatenate([members[position] for position in classes])
            machine = library.SVC(C=self.cost, gamma=gamma, cache_size=cache, random_state=0)
            table = data.features[rows], data.targets[rows], sample_weights[rows]
            cancellable(lambda: machine.fit(*table), progress)
            return rows[machine.support_], machine

        calls = _classes_by_call([len(rows) for rows in members])
        weights = np.zeros((data.class_count, len(data)))
        biases = np.zeros((data.class_count, data.class_count))
        for done, (rows, machine) in enumerate(ordered_map(solve, calls, progress.threads), 1):
            classes = machine.classes_
            # A vector has a coefficient for each class but its own, in order.
            others = np.arange(len(classes) - 1)[:, None]
            opponents = classes[others + (classes[others] >= data.targets[rows])]
            weights[opponents, rows] = np.abs(machine.dual_coef_)
            # An intercept favours the first class, but scikit-learn turns that of a lone duel.
            intercepts = machine.intercept_ * (-1 if len(classes) == 2 else 1)
            first, second = classes[np.array(np.triu_indices(len(classes), 1))]
            biases[first, second], biases[second, first] = intercepts, -intercepts
            progress.advance(done / len(calls))
        support = weights.any(axis=0)
        return {
            "vectors": data.features[support],
            "labels": data.targets[support].astype(np.int16),
            "weights": weights[:, support],
            "biases": biases,
            "sample_counts": np.bincount(data.targets),
        }


class SVMRegressor(KernelMachine, Regressor):
    summary = (
        "Support vector regression with the Gaussian (RBF) kernel: a smooth surface that is not "
        "drawn far by outliers. It does well with few samples and many bands, and gains from the "
        "search over its settings. It slows down with many samples. Training needs scikit-learn."
    )

    cost = Number(
        "Cost (C)",
        1.0,
        "The penalty for an error past the tolerance. Lower it for noisy measurements; raise it to "
        "follow the samples more closely.",
        0.0001,
        100_000,
    )
    epsilon = Number(
        "Tolerance (epsilon)",
        0.1,
        "Errors up to this size cost nothing, in standard deviations of the quantity. A higher "
        "tolerance leaves fewer support vectors, which map faster.",
        0,
        10,
        advanced=True,
    )
    most_samples = with_default(KernelMachine.most_samples, 10_000)

    def predictor(
        self, snapshot: Snapshot, feature_count: int, class_count: int
    ) -> KernelSumPredictor:
        return KernelSumPredictor(snapshot, feature_count)

    def _solve(
        self, library: Any, data: TrainingData, gamma: float, progress: Progress
    ) -> dict[str, np.ndarray]:
        machine = library.SVR(
            C=self.cost, gamma=gamma, epsilon=self.epsilon, cache_size=_CACHE_MEGABYTES
        )
        cancellable(lambda: machine.fit(data.features, data.targets, data.weights), progress)
        return {
            "vectors": data.features[machine.support_],
            "weights": machine.dual_coef_[0],
            "biases": machine.intercept_,
            "sample_counts": np.array([len(data)]),
        }


def _classes_by_call(sizes: list[int]) -> list[list[int]]:
    """Return sets of classes among which every pair meets.

    A call costs more than the duel of two small classes, so those go in bundles, though the duels
    within a bundle are then solved many times.
    """
    bundles: list[list[int]] = []
    for position, size in enumerate(sizes):
        is_small = size <= _SMALL_CLASS
        if is_small and bundles and sum(sizes[at] for at in bundles[-1]) + size <= _BUNDLE_SAMPLES:
            bundles[-1].append(position)
        else:
            bundles.append([position])
    return [first + second for first, second in combinations(bundles, 2)] or bundles
