"""How far the cells of a scene lie from the samples that a model was trained on."""

from __future__ import annotations

import numpy as np

from ..base.rows import squared_distances, thinned

_SAMPLES, _CELLS = 192, 192
_MOST_AXES = 24  # the noise of hundreds of bands would hide a change that they all share
# What differs between two good scenes of one product, on the logarithmic scale below.
_ALL_BANDS = 0.3  # the light, which changes all bands together
_EACH_BAND = 0.03
_COVER = 0.3  # the land cover, as a share of the samples' own spread


class Likeness:
    """Compares tables (cells, bands) with the training samples.

    Values are compared on a scale that is logarithmic except near zero. There a change of light is
    one small shift of all bands, an offset stands out in the dark bands, and clouds weigh little.
    """

    def __init__(self, samples: np.ndarray) -> None:
        self.samples = samples
        level = np.abs(samples).mean(axis=0)
        self._knee = np.where(level > 0, level / 3, 1)
        pooling = _pooling(len(level))
        logs = self.logarithms(samples)
        light = np.median(samples / np.hypot(samples, self._knee), axis=0) @ pooling
        covariance = (
            _COVER**2 * np.cov(logs @ pooling, rowvar=False, bias=True)
            + _EACH_BAND**2 * np.eye(len(light))
            + _ALL_BANDS**2 * np.outer(light, light)
        )
        self._whitening = pooling @ np.linalg.inv(np.linalg.cholesky(covariance)).T
        self._centre = logs.mean(axis=0)
        self._points = self._placed(thinned(samples, _SAMPLES))

    def logarithms(self, values: np.ndarray) -> np.ndarray:
        return np.arcsinh(values / self._knee)

    def misfit(self, cells: np.ndarray) -> float:
        """Return the typical distance between the cells and the samples: 1 at best.

        It is measured both ways. In a tile of one class every cell is near a sample, and in a
        cloudy scene every sample is near a cell. In a scene in other units neither holds.
        """
        squares = self._squared_distances(cells)
        both = [np.log(squares.min(axis=axis) + 1).mean() / 2 for axis in (0, 1)]
        return float(np.exp(np.mean(both)))

    def calibrated(self, cells: np.ndarray) -> np.ndarray:
        """Return the cells with the gains that fit best, among those that another date brings."""
        gains = np.ones(cells.shape[1])
        for _ in range(3):
            rows, samples = self.mutual_neighbours(cells * gains)
            ratios = (abs(samples).sum(axis=0) + 1e-30) / (abs(cells[rows]).sum(axis=0) + 1e-30)
            light = np.clip(np.median(ratios), 1 - _ALL_BANDS, 1 + _ALL_BANDS)
            gains = light * np.clip(ratios / light, 1 - 3 * _EACH_BAND, 1 + 3 * _EACH_BAND)
        return cells * gains

    def mutual_neighbours(self, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return rows of `cells` and samples, in pairs that are nearest to each other."""
        squares = self._squared_distances(cells)
        nearest = squares.argmin(axis=1)
        mutual = np.flatnonzero(squares.argmin(axis=0)[nearest] == np.arange(len(nearest)))
        rows = thinned(np.arange(len(cells)), _CELLS)
        return rows[mutual], thinned(self.samples, _SAMPLES)[nearest[mutual]]

    def _squared_distances(self, cells: np.ndarray) -> np.ndarray:
        return squared_distances(self._placed(thinned(cells, _CELLS)), self._points)

    def _placed(self, values: np.ndarray) -> np.ndarray:
        return (self.logarithms(values) - self._centre) @ self._whitening


def _pooling(bands: int) -> np.ndarray:
    """Return weights (bands, axes) that average neighbouring bands, if there are many."""
    axes = min(bands, _MOST_AXES)
    weights = np.maximum(1 - abs(np.linspace(0, axes - 1, bands)[:, None] - np.arange(axes)), 0)
    return weights / weights.sum(axis=0)
