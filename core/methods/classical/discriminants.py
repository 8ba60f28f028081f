"""Classifying by linear and by quadratic functions of the features."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from ...base.blas import matmul
from ...base.errors import require
from ...targets.answers import winner
from ..holdout import CalibratedPredictor
from ..predictor import chunk_for
from ..snapshot import Snapshot

_BAND = 32  # rows of a triangular whitening that are multiplied at once
_ROUNDING = 8 * float(np.finfo(np.float32).eps)


class LinearPredictor(CalibratedPredictor):
    """Linear discriminant analysis.

    With one covariance for all classes, the quadratic term cancels out.
    """

    def __init__(self, snapshot: Snapshot, feature_count: int, class_count: int) -> None:
        super().__init__(snapshot, class_count)
        self._weights = snapshot.array("weights", class_count, feature_count).astype(np.float32)
        self._biases = snapshot.array("biases", class_count).astype(np.float32)[:, None]
        self.chunk = chunk_for(feature_count + 2 * class_count)

    def scores(self, features: np.ndarray) -> np.ndarray:
        scores = matmul(self._weights, features)
        scores += self._biases
        return scores


class GaussianPredictor(CalibratedPredictor):
    """Gaussian maximum likelihood.

    A class's score is its `peak` less half the squared Mahalanobis distance to its mean.
    """

    def __init__(
        self, snapshot: Snapshot, feature_count: int, class_count: int, reject: float
    ) -> None:
        super().__init__(snapshot, class_count)
        self._used = snapshot.indices("used", None, below=feature_count).astype(np.intp)
        size = len(self._used)
        require(0 < size <= feature_count, "“used” has the wrong length")
        self._means = snapshot.array("means", class_count, size)
        self._whitenings = snapshot.array("whitenings", class_count, size, size)
        self._peaks = snapshot.array("peaks", class_count).astype(np.float32)
        self._reject = reject
        # With few features, their products are fewer than the classes' whitened values.
        self._expand = not reject and size <= min(_BAND, 1.5 * class_count - 2)
        rows = size * (size + 3) // 2 if self._expand else class_count * min(size, _BAND)
        self.chunk = chunk_for((rows + class_count) // 2 + 1)

    def scores(self, features: np.ndarray) -> np.ndarray:
        cells = features.shape[1]
        inputs = self._inputs(features, len(self._used) + 1)
        scores = self._peaks[:, None]
        for band in self._bands:
            whitened = matmul(band, inputs[: band.shape[1]]).reshape(self.class_count, -1, cells)
            halves = np.einsum("kdn,kdn->kn", whitened, whitened)
            scores = np.subtract(scores, halves, out=halves)
        return scores

    def decide(self, scores: np.ndarray) -> np.ndarray:
        positions = winner(scores)
        if self._reject:
            too_far = scores.max(axis=0) < self._floors.take(positions, mode="clip")
            positions[too_far] = self.class_count
        return positions

    def classes(self, features: np.ndarray) -> np.ndarray:
        """Return the classes from quick polynomials, with close calls done again exactly."""
        if not self._expand:
            return super().classes(features)
        size = len(self._used)
        terms = self._inputs(features, self._polynomials.shape[1])
        start = size + 1
        for row in range(1, size + 1):
            np.multiply(terms[row], terms[1 : row + 1], out=terms[start : start + row])
            start += row
        values = matmul(self._polynomials, terms)
        scores, allowance = values[:-1], values[-1]
        near = (scores >= scores.max(axis=0) - allowance).view(np.uint8)
        # A single near class gives count + its position; several give more.
        codes = np.einsum("k,kn->n", self._codes, near)
        positions = codes - self._codes[0]
        close = np.flatnonzero(positions >= self.class_count)
        if len(close):
            positions[close] = super().classes(features[:, close])
        return positions

    def _inputs(self, features: np.ndarray, rows: int) -> np.ndarray:
        """Return a row of ones, the features in use, and room for more."""
        inputs = np.empty((rows, features.shape[1]), dtype=np.float32)
        inputs[0] = 1
        np.take(features, self._used, axis=0, out=inputs[1 : len(self._used) + 1], mode="clip")
        return inputs

    @cached_property
    def _codes(self) -> np.ndarray:
        count = self.class_count
        return np.arange(count, 2 * count).astype(np.min_scalar_type(2 * count**2))

    @cached_property
    def _polynomials(self) -> np.ndarray:
        """Return the factors of 1, xᵢ and xᵢxⱼ: a row for each class, then a bound on rounding."""
        whitenings = self._whitenings.astype(np.float64)
        affine = np.concatenate([-whitenings @ self._means[:, :, None], whitenings], axis=2)
        forms = -affine.transpose(0, 2, 1) @ affine / 2
        # |xᵢxⱼ| is at most (xᵢ² + xⱼ²) / 2, so the squares alone bound the size of all terms.
        sizes = np.abs(forms).sum(axis=2)
        sizes[:, 0] += np.abs(self._peaks)
        forms[:, 0, 0] += self._peaks
        forms = np.concatenate([forms, [_ROUNDING * np.diag(sizes.max(axis=0))]])
        rows, columns = np.tril_indices(len(self._used))
        products = forms[:, rows + 1, columns + 1] * np.where(rows == columns, 1, 2)
        return np.hstack([forms[:, 0, :1], 2 * forms[:, 0, 1:], products]).astype(np.float32)

    @cached_property
    def _bands(self) -> list[np.ndarray]:
        """Return all classes' whitenings as a few matrices over (1, features), without zeros."""
        bands = []
        for start in range(0, len(self._used), _BAND):
            stop = start + _BAND
            rows = self._whitenings[:, start:stop, :stop] * np.sqrt(0.5)
            band = np.concatenate([-rows @ self._means[:, :stop, None], rows], axis=2)
            bands.append(band.reshape(-1, band.shape[2]).astype(np.float32))
        return bands

    @cached_property
    def _floors(self) -> np.ndarray:
        """Return each class's score at the distance that the chi-square test rejects."""
        from scipy.special import chdtri

        return self._peaks - np.float32(chdtri(len(self._used), self._reject) / 2)
