"""The classical methods for a quantity: ridge regression and nearest neighbours."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...base.blas import matmul
from ...base.progress import Progress
from ...base.settings import AutoNumber, Choice, Integer
from ..base import scaling_setting
from ..nearest import principal_axes
from ..predictor import Predictor, QuantityPredictor, chunk_for
from ..regressor import Regressor
from ..snapshot import Snapshot
from ..training_data import TrainingData
from .method import NEIGHBOURS
from .neighbours import NeighbourMeanPredictor, stored_samples

RIDGE = "Ridge regression"
_PENALTIES = np.logspace(-8, 2, 41)  # as shares of the features' mean scatter
_BLOCK_VALUES = 2_000_000


class ClassicalRegressor(Regressor):
    key = "classical"
    title = "Classical regression"
    summary = (
        "Two textbook methods: ridge regression and nearest neighbours. "
        "Ridge regression is linear regression that stays steady when "
        "inputs are correlated: use it as a baseline, or with few samples. Nearest neighbours "
        "takes the mean of the most similar samples, and follows a response of any shape."
    )
    tags = ("ridge", "linear regression", "least squares", "knn", "nearest neighbours")

    method = Choice(
        "Method",
        RIDGE,
        "Ridge regression fits a weighted sum of the inputs. Nearest neighbours averages the "
        "closest samples.",
        (RIDGE, NEIGHBOURS),
    )
    neighbours = Integer(
        "Neighbours",
        10,
        "Nearest neighbours: how many of the closest samples are averaged.",
        1,
        200,
    )
    penalty = AutoNumber(
        "Ridge penalty",
        None,
        "Ridge regression: the penalty on the squared weights, often called alpha or lambda. With "
        "0 it is ordinary least squares. Left out, generalised cross-validation chooses it.",
        0,
        1e12,
        advanced=True,
    )
    scaling = scaling_setting()

    @property
    def name(self) -> str:
        return self.method

    def unmet_needs(self, has_labels: bool) -> dict[str, str]:
        return {
            "neighbours": self._unless("method", NEIGHBOURS),
            "penalty": self._unless("method", RIDGE),
        }

    def learn(self, data: TrainingData, progress: Progress) -> dict[str, np.ndarray]:
        if self.method == RIDGE:
            return ridge(data, self.penalty, progress)
        axes = principal_axes(data.features)
        return {**stored_samples(data), "values": data.targets, "axes": axes}

    def predictor(self, snapshot: Snapshot, feature_count: int, class_count: int) -> Predictor:
        if self.method == RIDGE:
            return RidgePredictor(snapshot, feature_count)
        return NeighbourMeanPredictor(snapshot, feature_count, self.neighbours)

    def variations(self) -> list[dict[str, Any]]:
        if self.method == RIDGE:
            return [{"penalty": penalty} for penalty in (0.1, 10.0, 100.0, 1_000.0)]
        return [{"neighbours": count} for count in (3, 5, 20, 40)]


class RidgePredictor(QuantityPredictor):
    def __init__(self, snapshot: Snapshot, feature_count: int) -> None:
        self._weights = snapshot.array("weights", 1, feature_count).astype(np.float32)
        self._bias = float(snapshot.array("biases", 1)[0])
        self.chunk = chunk_for(feature_count + 1)

    def scores(self, features: np.ndarray) -> np.ndarray:
        return matmul(self._weights, features) + self._bias


def ridge(data: TrainingData, penalty: float | None, progress: Progress) -> dict[str, np.ndarray]:
    """Return the weights and the bias that minimise Σ weight × error² + penalty × Σ weights²."""
    means, scatter = _moments(data, progress)
    spreads, axes = np.linalg.eigh(scatter[:-1, :-1])
    # Along the other axes, as between two copies of a band, the features hold only rounding noise.
    real = spreads > 1e-12 * spreads[-1]
    spreads, axes = spreads[real], axes[:, real]
    products = axes.T @ scatter[:-1, -1]
    if penalty is None:
        penalty = _best_penalty(spreads, products, scatter[-1, -1], len(data))
    weights = axes @ (products / (spreads + penalty))
    return {
        "weights": weights[None],
        "biases": np.array([means[-1] - means[:-1] @ weights]),
        "penalty": np.array([penalty]),
    }


def _moments(data: TrainingData, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
    """Return the weighted means and scatter matrix of the features, with the target last."""
    table = np.column_stack([data.features, data.targets])
    means = np.einsum("n,nd->d", data.weights, table) / data.weights.sum()
    scatter, step = np.zeros((len(means), len(means))), _BLOCK_VALUES // len(means)
    for start in range(0, len(table), step):
        rows = slice(start, start + step)
        block = (table[rows] - means) * np.sqrt(data.weights[rows, None])
        scatter += block.T @ block
        progress.advance((start + step) / len(table))
    return means, scatter


def _best_penalty(spreads: np.ndarray, products: np.ndarray, total: float, count: int) -> float:
    """Return the penalty of least generalised cross-validation error (Golub et al. 1979)."""
    penalties = _PENALTIES * spreads.sum() / max(len(spreads), 1)
    kept = spreads / (spreads + penalties[:, None])
    residuals = np.maximum(total - (kept * (2 - kept)) @ (products**2 / spreads), 0)
    freedom = count - 1 - kept.sum(axis=1)
    # With hardly a degree of freedom left, any weights fit, and the measure says nothing.
    errors = np.where(freedom > 0.5, residuals / np.maximum(freedom, 0.5) ** 2, np.inf)
    return float(penalties[errors.argmin()])
