"""A kriged surface: what the place adds to a model's result, kept as a coarse grid."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..base.errors import require
from ..base.progress import Progress
from ..methods.kriging import Variogram, diameter, fit_variogram, krige, sample_variogram
from ..methods.snapshot import Snapshot
from ..rasters.grid import Grid, needs_reprojection, spatial_reference
from ..rasters.ground import in_metres, local_scale, nearest_distances
from ..rasters.windows import Places
from ..samples.samples import Samples

GAIN, OFFSET, SPREAD = range(3)
_NODES_A_SCALE, _LEAST_CELLS = 8, 2
_MOST_NODES = 1_024  # a side
_KRIGED_NODES = (20_000, 250_000)  # the budget lies between these, by the number of samples
_PROBED_SIDE = 64
_LATTICE = 16  # cells between those that are reprojected


@dataclass(frozen=True, eq=False)
class Surface:
    """An encoded result r becomes r × (1 + gain) + offset, and its interval grows by 1 + spread.

    The three planes are 0 beyond the variogram's range from the samples, and off the grid.
    """

    grid: Grid
    planes: np.ndarray  # (3, rows, columns)
    variogram: Variogram
    slope: float  # the weight that the model's own result keeps near the samples
    lags: np.ndarray  # the residuals' sample variogram, as rows of (distance, semivariance)

    def at(self, places: Places, planes: slice) -> np.ndarray:
        """Return some planes as (planes, rows, columns), interpolated between the nodes."""
        from scipy.ndimage import map_coordinates

        columns, rows = _on_grid(places, self.grid)
        if columns.shape[0] == rows.shape[1] == 1:
            return _between_nodes(self.planes[planes], columns[0] - 0.5, rows[:, 0] - 0.5)
        where = np.nan_to_num([rows - 0.5, columns - 0.5], nan=-1)
        return np.array([map_coordinates(it, where, order=1) for it in self.planes[planes]])

    def stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        where = {"transform": list(self.grid.transform), "crs": self.grid.crs}
        entry = {**where, **self.variogram._asdict(), "slope": self.slope}
        return entry, {"planes": self.planes, "lags": self.lags}

    @classmethod
    def from_stored(cls, entry: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Surface:
        stored = Snapshot(0, arrays)
        planes, lags = stored.array("planes", 3, None, None), stored.array("lags", None, 2)
        fits = min(planes.shape) > 1 and np.abs(planes).max() < 1e18 and planes[SPREAD].min() > -1
        transform, crs = tuple(map(float, entry["transform"])), entry["crs"]
        variogram = Variogram(*(float(entry[name]) for name in Variogram._fields))
        numbers = (*transform, *variogram, slope := float(entry["slope"]))
        fits = fits and len(transform) == 6 and all(map(math.isfinite, numbers))
        require(fits and transform[1] * transform[5] and variogram.scale > 0, "its surface is bad")
        # Only WKT, because GDAL would take other text for a file or an address.
        require(re.fullmatch(r"|[A-Z_]+\[.*\]", crs, re.DOTALL), "its surface's CRS is bad")
        if crs:
            spatial_reference(crs)
        grid = Grid(planes.shape[2], planes.shape[1], transform, crs)
        return cls(grid, planes.astype(np.float32), variogram, slope, lags)


class Residuals:
    """The errors of results at samples that had no part in them, and their variogram.

    Kriging takes the results as an external drift. So where the place explains more than the
    rasters do, the results count for less, and at worst it becomes ordinary kriging.
    """

    def __init__(
        self, samples: Samples, observed: np.ndarray, results: np.ndarray, progress: Progress
    ) -> None:
        """`observed` and `results` are encoded."""
        self._samples, self._points = samples, in_metres(samples.places, samples.crs)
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
        grid, variogram = self._grid(), self._variogram
        needed = np.full(grid.window.shape, needed_at is None)
        if needed_at is not None:
            corners = np.floor(np.array(grid.to_cells(*needed_at.T)) - 0.5).astype(np.intp)
            for columns, rows in corners + np.indices((2, 2)).reshape(2, 4).T[..., None]:
                inside = grid.holds(columns, rows)
                needed[rows[inside], columns[inside]] = True
        # Samples move to their nearest nodes, so that the planes do not tell their cells.
        points = _metres(grid, *np.floor(grid.to_cells(*self._samples.places.T)))
        rows, columns = np.nonzero(needed)
        nodes = _metres(grid, columns, rows)
        fades = np.clip(2 - 2 * nearest_distances(nodes, points) / variogram.range, 0, 1)
        near = fades > 0
        estimates, variances = krige(variogram, points, self._values, nodes[near], progress)
        gains, spreads = (
            np.full(len(estimates), self._slope),
            np.sqrt(variances / self._plain_error),
        )
        planes = np.zeros((3, *needed.shape), np.float32)
        planes[:, rows[near], columns[near]] = np.sin(fades[near] * np.pi / 2) ** 2 * [
            gains - 1,
            self._level + estimates,
            np.clip(spreads, 0.05, 1) - 1,
        ]
        planes[:, [0, -1]] = planes[:, :, [0, -1]] = 0
        reach = min(1.5 * variogram.range, diameter(self._points) / 2)
        lags = sample_variogram(self._points, self._values, reach)
        return Surface(grid, planes, variogram, self._slope, lags)

    def _grid(self) -> Grid:
        """Return a grid that covers the range around the samples, as fine as the budget allows."""
        samples, variogram = self._samples, self._variogram
        metres = local_scale(samples.places, samples.crs)
        low = samples.places.min(axis=0) - variogram.range / metres
        sides = np.ptp(samples.places, axis=0) * metres + 2 * variogram.range

        def spaced(step: float) -> Grid:
            (across, down), (width, height) = step / metres, np.ceil(sides / step).astype(int) + 2
            transform = (low[0] - across, across, 0, low[1] - down, 0, down)
            return Grid(int(width), int(height), tuple(map(float, transform)), samples.crs)

        probe = spaced(sides.max() / _PROBED_SIDE)
        nodes = _metres(probe, *np.indices((probe.width, probe.height)).reshape(2, -1))
        area = np.mean(nearest_distances(nodes, self._points) < variogram.range) * sides.prod()
        budget = np.clip(10 * len(samples), *_KRIGED_NODES)
        cell = samples.stack.grid.cell_size if samples.stack else samples.cell_size
        least = 0 if cell is None else _LEAST_CELLS * max(cell * metres)
        wanted = min(variogram.scale / _NODES_A_SCALE, _usual_gap(self._points))
        return spaced(max(wanted, least, math.sqrt(area / budget), sides.max() / _MOST_NODES))


def _usual_gap(points: np.ndarray) -> float:
    """Return about half of the median distance from a point to its nearest neighbour."""
    return float(np.median(nearest_distances(points[::2], points[1::2]))) / 3


def _metres(grid: Grid, columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return a grid's nodes as points in metres."""
    positions = np.column_stack(grid.to_map(columns + 0.5, rows + 0.5))
    middle = np.array([grid.to_map(np.array(grid.width / 2), np.array(grid.height / 2))])
    return in_metres(positions, grid.crs, middle)


def _on_grid(places: Places, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """Return the places' columns and rows on an upright grid, as one line each if they can be."""
    own, columns, rows = places
    is_window = columns.shape[0] == rows.shape[1] == 1
    is_moved = needs_reprojection(own.crs, grid.crs)
    is_moved = is_moved and not spatial_reference(own.crs).IsSame(spatial_reference(grid.crs))
    if not is_moved and not (own.transform[2] or own.transform[4]):
        x, y = own.to_map(columns, 0 * columns)[0], own.to_map(0 * rows, rows)[1]
        return grid.to_cells(grid.wrapped(x), 0 * x)[0], grid.to_cells(0 * y, y)[1]
    if not is_window:
        return own.cells_in(grid, *np.broadcast_arrays(columns, rows))
    # Reprojecting is slow, and so is done on a lattice that is fixed to the whole grid.
    lines = [it.ravel() / _LATTICE for it in (columns, rows)]
    steps = [np.union1d(np.floor(it), np.floor(it) + 1) for it in lines]
    lattice = np.array(own.cells_in(grid, *np.meshgrid(*(_LATTICE * it for it in steps))))
    among = (np.searchsorted(known, np.floor(it)) + it % 1 for known, it in zip(steps, lines))
    across, down = _between_nodes(lattice, *among)
    return across, down


def _between_nodes(planes: np.ndarray, columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return planes (planes, rows, columns) interpolated to all pairs of these columns and rows."""
    # Rows that are not asked for are cut off first. Whole numbers keep the weights exact.
    top = int(np.clip(rows.min(), 0, planes.shape[1] - 2))
    planes, rows = planes[:, top : int(max(rows.max(), top)) + 2], rows - top
    for axis, where in ((2, columns), (1, rows[:, None])):
        where = np.clip(where, 0, planes.shape[axis] - 1)
        first = np.minimum(where.astype(np.intp), planes.shape[axis] - 2)
        rises = np.diff(planes, axis=axis).take(first.ravel(), axis)
        rises *= (where - first).astype(planes.dtype)
        rises += planes.take(first.ravel(), axis)
        planes = rises
    return planes
