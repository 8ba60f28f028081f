"""Predicting from support vectors, with the Gaussian kernel as a matrix product."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...base.blas import matmul
from ...base.errors import require
from ...targets.answers import winner
from ..holdout import CalibratedPredictor
from ..predictor import QuantityPredictor
from ..snapshot import Snapshot

_BLOCK_VALUES = 130_000  # of the kernel at a time: they stay in the CPU's cache
_LEAST_EXPONENT = -60  # below it the kernel is nothing, and its denormal numbers are slow
_ROUNDING = 4 * float(np.finfo(np.float32).eps)


class _Block(NamedTuple):
    """Some support vectors of one class."""

    position: int
    exponents: np.ndarray  # times (x, |x|², 1) gives -γ·|x - vector|²
    weights: np.ndarray  # a row for each opponent, and last each vector's largest weight


class SupportVectorPredictor(CalibratedPredictor):
    """A one-against-one support vector classifier.

    A class's score is its margin in its worst pair. As in LIBSVM, most pairs won decides.

    `weights[j, v]` is what vector v adds to its own class's side in the duel with class j, and
    `biases[i, j]` what is added to i's side.
    """

    def __init__(self, snapshot: Snapshot, feature_count: int, class_count: int) -> None:
        super().__init__(snapshot, class_count)
        self._vectors = snapshot.array("vectors", None, feature_count)
        count = len(self._vectors)
        require(count > 0, "it has no support vectors")
        self._labels = snapshot.indices("labels", count, below=class_count)
        self._weights = snapshot.array("weights", class_count, count)
        self._biases = snapshot.array("biases", class_count, class_count)
        self._gamma = _checked_gamma(snapshot)
        self._step = int(np.clip(2_000_000 // class_count**2, 8, 2_048))
        work = count * (feature_count + class_count + 30) + 100 * class_count**2
        self.chunk = int(np.clip(4 * 10**9 // work, 64, 16_384))

    def scores(self, features: np.ndarray) -> np.ndarray:
        scores = np.empty((self.class_count, features.shape[1]), dtype=np.float32)
        close = np.zeros(features.shape[1], dtype=bool)
        for start in range(0, len(close), self._step):
            part = slice(start, start + self._step)
            margins, error = self._duels(features[:, part], self._quick_blocks)
            margins.min(axis=1, out=scores[:, part])
            # Mostly one class clearly wins all its duels. Elsewhere the wins must be counted.
            contested = np.flatnonzero(~(scores[:, part].max(axis=0) > error))
            margins = margins.take(contested, axis=2)
            scores[:, start + contested] = _elected(margins)
            close[start + contested] = ~(np.abs(margins).min(axis=(0, 1)) > error[contested])
        cells = np.flatnonzero(close)
        for start in range(0, len(cells), self._step):
            some = cells[start : start + self._step]
            scores[:, some] = _elected(self._duels(features[:, some], self._exact_blocks)[0])
        return scores

    def _duels(self, features: np.ndarray, blocks: list[_Block]) -> tuple[np.ndarray, np.ndarray]:
        """Return the margins (class, opponent, cells), and each cell's allowance for rounding."""
        count, dtype = self.class_count, blocks[0].weights.dtype
        inputs = _with_norms(features, dtype)
        sides = np.zeros((count, count + 1, features.shape[1]), dtype=dtype)
        for block in blocks:
            sides[block.position] += matmul(block.weights, _kernel(block.exponents, inputs))
        margins = sides[:, :count] - sides[:, :count].transpose(1, 0, 2)
        margins += self._offsets.astype(dtype)
        # Only vectors near x count, and the terms of their exponents add up to about 4γ·|x|².
        terms = 4 + 4 * self._gamma * inputs[-2]
        return margins, _ROUNDING * terms * (1 + 2 * sides[:, count].max(axis=0))

    @cached_property
    def _offsets(self) -> np.ndarray:
        """Return the biases, with each class's duel against itself out of the way."""
        return np.where(np.eye(self.class_count), np.inf, self._biases)[:, :, None]

    @cached_property
    def _exact_blocks(self) -> list[_Block]:
        exponents = _exponents(self._vectors, self._gamma)
        weights = np.vstack([self._weights, np.abs(self._weights).max(axis=0)]).astype(np.float64)
        blocks = []
        for position in np.unique(self._labels):
            own = np.flatnonzero(self._labels == position)
            for rows in np.array_split(own, -(-len(own) * self._step // _BLOCK_VALUES)):
                blocks.append(_Block(position, exponents[rows], weights.take(rows, axis=1)))
        return blocks

    @cached_property
    def _quick_blocks(self) -> list[_Block]:
        return [
            _Block(position, exponents.astype(np.float32), weights.astype(np.float32))
            for position, exponents, weights in self._exact_blocks
        ]


class KernelSumPredictor(QuantityPredictor):
    """A quantity is the weighted sum of a Gaussian around each support vector, and a bias."""

    def __init__(self, snapshot: Snapshot, feature_count: int) -> None:
        vectors = snapshot.array("vectors", None, feature_count)
        self._exponents = _exponents(vectors, _checked_gamma(snapshot)).astype(np.float32)
        self._weights = snapshot.array("weights", len(vectors)).astype(np.float32)[None]
        self._bias = float(snapshot.array("biases", 1)[0])
        work = (len(vectors) + 1) * (feature_count + 30)
        self.chunk = int(np.clip(4 * 10**9 // work, 64, 2_048))

    def scores(self, features: np.ndarray) -> np.ndarray:
        inputs, step = _with_norms(features, np.float32), _BLOCK_VALUES // self.chunk
        scores = np.full((1, features.shape[1]), self._bias, dtype=np.float32)
        for start in range(0, len(self._exponents), step):
            block = slice(start, start + step)
            scores += matmul(self._weights[:, block], _kernel(self._exponents[block], inputs))
        return scores


def _checked_gamma(snapshot: Snapshot) -> float:
    gamma = float(snapshot.array("gamma", 1)[0])
    require(gamma > 0, "“gamma” is not positive")
    return gamma


def _exponents(vectors: np.ndarray, gamma: float) -> np.ndarray:
    """Return the matrix that turns (x, |x|², 1) into -γ·|x - vector|² for each vector."""
    exact = vectors.astype(np.float64)
    return gamma * np.column_stack([2 * exact, -np.ones(len(exact)), -(exact**2).sum(axis=1)])


def _with_norms(features: np.ndarray, dtype: np.dtype | type) -> np.ndarray:
    """Return the rows (x, |x|², 1) for each cell x."""
    inputs: np.ndarray = np.ones((len(features) + 2, features.shape[1]), dtype=dtype)
    np.clip(features, -1e15, 1e15, out=inputs[:-2])
    np.einsum("dn,dn->n", inputs[:-2], inputs[:-2], out=inputs[-2])
    return inputs


def _kernel(exponents: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    """Return the Gaussian kernel, (vectors, cells)."""
    kernel = matmul(exponents, inputs)
    if kernel.min() < _LEAST_EXPONENT:
        np.clip(kernel, _LEAST_EXPONENT, 0, out=kernel)
    return np.exp(kernel, out=kernel)


def _elected(margins: np.ndarray) -> np.ndarray:
    """Return scores in which the class with most wins is highest, even if wins go in a circle."""
    scores = margins.min(axis=1).astype(np.float32)
    winners = winner((margins > 0).sum(axis=1))
    scores[winners, np.arange(len(winners))] = scores.max(axis=0) + 1e-3
    return scores
