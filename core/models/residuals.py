"""A model's residuals: kriging them onto a surface, and how far they are correlated."""

from __future__ import annotations

import math
from itertools import product

import numpy as np

from ..base.progress import Progress
from ..base.rows import thinned
from ..methods.kriging import diameter, fit_variogram, krige, mean_correlation, sample_variogram
from ..rasters.grid import Grid
from ..rasters.ground import ground_points, local_scale, nearest_distances
from ..samples.samples import Samples
from .surface import Surface, among_lines
from .training_scene import TrainingScene

_NODES_A_SCALE, _LEAST_CELLS = 8, 2
_PAIRED_POINTS = 400
_LEVEL_FREEDOM = 2  # a zone's inputs are seldom the samples' mean, so the model's slopes count too
_MOST_NODES = 1_024  # a side
_KRIGED_NODES = (20_000, 250_000)  # the budget lies between these, by the number of samples


class Residuals:
    """The errors of held-out predictions at the samples, and their variogram.

    Kriging takes the results as an external drift. So where the place explains more than the
    rasters do, the results count for less, and at worst it becomes ordinary kriging.
    """

    def __init__(
        self, samples: Samples, observed: np.ndarray, results: np.ndarray, progress: Progress
    ) -> None:
        """`observed` and `results` are encoded."""
        self._samples, self._points = samples, ground_points(samples.places, samples.crs)
        drift = np.column_stack([np.ones(len(results)), results])
        self._variogram, (level, slope) = fit_variogram(self._points, observed, drift, progress)
        self._slope = float(np.clip(slope, 0, 1))
        self._level = level + (slope - self._slope) * results.mean()
        self._values = observed - self._level - self._slope * results
        self._plain_error = max(float(np.mean(np.square(observed - results))), 1e-12)

    def gain(self, progress: Progress) -> float:
        """Return the share of the squared error that kriging each sample from the rest removes."""
        estimates = krige(self._variogram, self._points, self._values, None, progress)[0]
        return 1 - float(np.mean(np.square(self._values - estimates))) / self._plain_error

    def surface(self, progress: Progress, needed_at: np.ndarray | None = None) -> Surface:
        """Return the surface, or only its nodes around the positions where it is `needed_at`."""
        (grid, columns, rows), variogram = self._nodes(), self._variogram
        needed = np.full((len(rows), len(columns)), needed_at is None)
        if needed_at is not None:
            left, top = map(among_lines, grid.to_cells(*needed_at.T), (columns, rows))
            for one, other in product((np.floor, np.ceil), repeat=2):
                needed[one(top).astype(np.intp), other(left).astype(np.intp)] = True
        # Samples move to their nearest nodes, so that the planes do not tell their cells.
        points = _metres(grid, *np.floor(grid.to_cells(*self._samples.places.T)))
        down, across = np.nonzero(needed)
        nodes = _metres(grid, columns[across], rows[down])
        nearness = np.clip(2 - 2 * nearest_distances(nodes, points) / variogram.range, 0, 1)
        near = nearness > 0
        estimates, variances = krige(variogram, points, self._values, nodes[near], progress)
        spreads, ones = np.sqrt(variances / self._plain_error).clip(0.05, 1), np.ones(near.sum())
        planes = np.zeros((4, *needed.shape), np.float32)
        whole = [ones * (self._slope - 1), self._level + estimates, spreads - 1, ones]
        planes[:, down[near], across[near]] = np.sin(nearness[near] * np.pi / 2) ** 2 * whole
        planes[:, _are_ends(rows)] = planes[:, :, _are_ends(columns)] = 0
        reach = min(1.5 * variogram.range, diameter(self._points) / 2)
        lags = sample_variogram(self._points, self._values, reach)
        return Surface(grid, columns, rows, planes, variogram, self._slope, lags)

    def _nodes(self) -> tuple[Grid, np.ndarray, np.ndarray]:
        """Return a grid as fine as the budget allows, and its columns and rows within range."""
        samples, reach = self._samples, self._variogram.range
        places, metres = samples.places, local_scale(samples.places, samples.crs)
        # Towards a pole the range takes more units of the CRS.
        polar = local_scale(places[[np.abs(places[:, 1]).argmax()]], samples.crs)
        reaches = reach * np.clip(metres / polar, 1, 3)
        offsets = (places - places.min(axis=0)) * metres

        squares = np.floor(offsets / reach)
        sides = [reach * len(_lines_near(it, 1)) for it in squares.T]
        area = min(math.prod(sides), 9 * reach**2 * len(np.unique(squares, axis=0)))
        budget = np.clip(10 * len(samples), *_KRIGED_NODES)
        cell = samples.stack.grid.cell_size if samples.stack else samples.cell_size
        least = 0 if cell is None else _LEAST_CELLS * max(cell * metres)
        wanted = min(self._variogram.scale / _NODES_A_SCALE, _usual_gap(self._points))
        step = max(wanted, least, math.sqrt(area / budget), max(sides) / _MOST_NODES)

        margins = np.ceil(reaches / step) + 1
        columns, rows = map(_lines_near, (np.floor(offsets / step) + margins).T, margins)
        (left, top), (across, down) = places.min(axis=0) - margins * step / metres, step / metres
        transform = tuple(map(float, (left, across, 0, top, 0, down)))
        return Grid(int(columns[-1]) + 1, int(rows[-1]) + 1, transform, samples.crs), columns, rows


def error_correlation(
    points: np.ndarray, errors: np.ndarray, scene: TrainingScene | None
) -> tuple[np.ndarray, np.ndarray]:
    """Return the `correlation` and the `level` of `KeptSamples`, from held-out errors."""
    from scipy.spatial.distance import cdist
    from scipy.special import ndtri

    # By their ranks, since a few large errors would hide the correlation of all others.
    count, some = len(points), thinned(points, _PAIRED_POINTS)
    rows = mean_correlation(points, ndtri((errors.argsort().argsort() + 0.5) / count))

    def with_samples(others: np.ndarray) -> float:
        distances = cdist(some, others)
        return sum(share * np.exp(-distances / scale).mean() for scale, share in rows)

    own = _LEVEL_FREEDOM / count + errors.mean() ** 2 / (np.mean(errors**2) + 1e-30)
    cells = thinned(scene.cells.T, _PAIRED_POINTS).T if scene else ()
    in_scene = with_samples(_metres(scene.grid, *cells)) if scene else 0
    return rows, np.array([min(own, 1), with_samples(some), in_scene])


def _lines_near(lines: np.ndarray, margin: float) -> np.ndarray:
    """Return the whole numbers that lie within a margin of any of these."""
    near = np.add.outer(np.unique(lines), np.arange(-margin, margin + 1))
    return np.unique(near.astype(np.int64))


def _are_ends(lines: np.ndarray) -> np.ndarray:
    """Return which of the kept lines lack a neighbour."""
    return ~(np.isin(lines - 1, lines) & np.isin(lines + 1, lines))


def _usual_gap(points: np.ndarray) -> float:
    """Return about half of the median distance from a point to its nearest neighbour."""
    # Among half of the points, neighbours lie about √2 times as far apart.
    return float(np.median(nearest_distances(points[::2], points[1::2]))) / 3


def _metres(grid: Grid, columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return a grid's nodes as points in metres."""
    return ground_points(np.column_stack(grid.to_map(columns + 0.5, rows + 0.5)), grid.crs)
