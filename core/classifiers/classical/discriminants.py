"""Classifying by linear and by quadratic functions of the features."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from ..calibration import CalibratedPredictor
from ..predictor import chunk_for, winner
from ..snapshot import Snapshot, require

_BAND = 32  # rows of a triangular whitening that are multiplied at once


class LinearPredictor(CalibratedPredictor):
    """With one covariance for all classes, the quadratic term cancels out."""

    def __init__(self, snapshot: Snapshot, feature_count: int, class_count: int) -> None:
        super().__init__(snapshot, class_count)
        self._weights = snapshot.array("weights", class_count, feature_count).astype(np.float32)
        self._biases = snapshot.array("biases", class_count).astype(np.float32)[:, None]
        self.chunk = chunk_for(feature_count + 2 * class_count)

    def scores(self, features: np.ndarray) -> np.ndarray:
        scores = self._weights @ features
        scores += self._biases
        return scores


class GaussianPredictor(CalibratedPredictor):
    """A class's score is its `peak` less half the squared Mahalanobis distance to its mean."""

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
        self.chunk = chunk_for(size + class_count * (min(size, _BAND) + 1))

    def scores(self, features: np.ndarray) -> np.ndarray:
        cells = features.shape[1]
        inputs = np.empty((len(self._used) + 1, cells), dtype=np.float32)
        inputs[0] = 1
        np.take(features, self._used, axis=0, out=inputs[1:], mode="clip")
        scores = self._peaks[:, None]
        for band in self._bands:
            whitened = (band @ inputs[: band.shape[1]]).reshape(self.class_count, -1, cells)
            halves = np.einsum("kdn,kdn->kn", whitened, whitened)
            scores = np.subtract(scores, halves, out=halves)
        return scores

    def decide(self, scores: np.ndarray) -> np.ndarray:
        positions = winner(scores)
        if self._reject:
            too_far = scores.max(axis=0) < self._floors.take(positions, mode="clip")
            positions[too_far] = self.class_count
        return positions

    @cached_property
    def _bands(self) -> list[np.ndarray]:
        """All classes' whitenings as a few matrices over (1, features), without their zeros."""
        bands = []
        for start in range(0, len(self._used), _BAND):
            stop = start + _BAND
            rows = self._whitenings[:, start:stop, :stop] * np.sqrt(0.5)
            band = np.concatenate([-rows @ self._means[:, :stop, None], rows], axis=2)
            bands.append(band.reshape(-1, band.shape[2]).astype(np.float32))
        return bands

    @cached_property
    def _floors(self) -> np.ndarray:
        """Each class's score at the distance that the chi-square test rejects."""
        from scipy.special import chdtri

        return self._peaks - np.float32(chdtri(len(self._used), self._reject) / 2)
