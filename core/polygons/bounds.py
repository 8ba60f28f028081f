"""The bounds of a zone's mean, from those of its cells and the correlation of their errors.

Cells that are taken as independent give bounds that are far too narrow, and averaged bounds are
far too wide. The variance of a mean is that of a cell times the mean correlation within the zone
(Wadoux and Heuvelink 2023).
"""

from __future__ import annotations

from typing import cast

import numpy as np

from ..base.progress import Progress
from ..maps.evaluation import Chunk
from ..maps.intervals import Coverage, Intervals, held_out_coverage
from ..maps.kriged import Kriged
from ..methods.predictor import Predictor
from ..models.model import KeptSamples, Model
from ..rasters.alignment import coverage
from ..rasters.geotiff import Layout
from ..rasters.grid import Grid

_LEAST_UNEXPLAINED = 0.05  # the share of the correlated variance that kriging leaves at least
_LEAST_KEPT = 0.25  # and that the model's level leaves


class NarrowingByKriging:
    """The factor by which kriging has narrowed each cell's interval."""

    layout = Layout.of_values(["Narrowing"])

    def __init__(self, predictor: Predictor) -> None:
        self.predictor = predictor.spread if isinstance(predictor, Kriged) else predictor
        self._is_kriged = isinstance(predictor, Kriged)

    def compute(self, chunk: Chunk) -> np.ndarray:
        scores = chunk.answers(self.predictor).scores
        return scores if self._is_kriged else np.ones_like(scores)


class ZoneErrors:
    def __init__(self, model: Model, grid: Grid, level: float, progress: Progress) -> None:
        from scipy.special import ndtri

        kept, self._target, self._level = cast(KeptSamples, model.samples), model.target, level
        self._cell_errors = Intervals(model, progress).errors
        self._cell_errors.require(level)
        self._correlation = kept.correlation
        own, between, in_scene = [0.0] * 3 if kept.level is None else kept.level.tolist()
        self._own: float = own
        # The model's level has taken up the errors that the samples share. Among the samples that
        # lowers a zone's error, and elsewhere it adds to it.
        self._taken_up = between - 2 * in_scene * _lies_in_scene(model, grid)
        if self._correlation is None:
            progress.warn(
                "The model does not know how its errors are correlated, since its samples had no "
                "places or it is from before Terraglass 3.0. So a zone's bounds are as wide as a "
                "cell's. Train it again for narrower ones."
            )
        # A mean of many errors is normal, and then rare large errors count in full.
        held_out = held_out_coverage(model, (level,), progress.part(0, 0))
        deviations = _deviations_in_a_half_width(held_out[0]) if held_out else 0
        self._normal_factor = max(ndtri((1 + level) / 2) * deviations, 1)

    def of_cells(
        self, encoded: np.ndarray, distances: np.ndarray, narrowing: np.ndarray
    ) -> list[np.ndarray]:
        """Return what `margins` needs the means of, for cells with these results."""
        bounds = self._cell_errors.bounds(encoded, distances, narrowing, self._level)
        lower, upper, values = self._target.decode(np.vstack([bounds, encoded]))
        return [values - lower, upper - values, np.square((upper - lower) / 2), narrowing**2]

    def margins(self, means: np.ndarray, areas: np.ndarray, cells: np.ndarray) -> np.ndarray:
        """Return how far the bounds lie below and above each zone's mean, as (2, zones).

        `means` are the zones' means of `of_cells`, and `areas` are in square metres.
        """
        sides, (squares, narrowing) = means[:2], means[2:]
        if self._correlation is None:
            return sides
        scales, shares = self._correlation.T
        # Kriging removes the far-reaching part of the errors first, so the rest is more local.
        left = np.clip(1 - (1 - narrowing) / max(shares.sum(), 1e-9), _LEAST_UNEXPLAINED, 1)
        radii = np.sqrt(areas / np.pi) / left
        within = left * sum(it * _within_a_disc(radii / scale) for scale, it in zip(scales, shares))
        within = np.maximum(within + self._taken_up * left**4, within * _LEAST_KEPT)
        shared = np.minimum(within / narrowing + self._own, 1)
        shared += (1 - shared) / np.maximum(cells, 1)
        normal = self._normal_factor * np.sqrt(squares)
        return np.sqrt(shared) * (shared * sides + (1 - shared) * normal)


def _lies_in_scene(model: Model, grid: Grid) -> bool:
    return model.scene is not None and coverage(grid, model.scene.grid) == grid.window


def _deviations_in_a_half_width(held_out: Coverage) -> float:
    """Return the root mean square of the held-out errors, over that of their half-widths."""
    errors, halves = held_out.observed - held_out.predicted, (held_out.upper - held_out.lower) / 2
    return float(np.linalg.norm(errors) / (np.linalg.norm(halves) + 1e-30))


def _within_a_disc(radii: np.ndarray) -> np.ndarray:
    """Return the mean of exp(-distance) between two points of a disc.

    No other shape of that area has more, so a long or scattered zone errs on the safe side.
    """
    halves = np.geomspace(1e-7, 1, 400)  # of distances, in radii
    density = halves**2 * (np.arccos(halves) - halves * np.sqrt(1 - halves**2))
    known = np.geomspace(1e-3, 1e5, 200)
    means = np.exp(-2 * np.outer(known, halves)) @ density / density.sum()
    return np.exp(np.interp(np.log(radii), np.log(known), np.log(means)))
