"""Metres and areas on the ground, whatever the CRS. Without a CRS, they stay in map units."""

from __future__ import annotations

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..base.errors import InputError
from .grid import Grid, Window, reproject, spatial_reference

# A projection that is this true to scale counts at face value, as it does in other tools.
SCALE_TOLERANCE = 0.01

_HECTARE = 10_000
# UTM zones and national grids stay within this of the true area. Their cells count at face value,
# so that areas agree with those from every other tool.
_FACE_VALUE_TOLERANCE = 0.0025
_NODE_SPACING = 100_000  # metres: between nodes this close, area is linear to 1 part in 30,000
_FEWEST_NODES, _MOST_NODES = 9, 400
_SUMMED_COLUMNS = 2_000


def is_on_earth(crs: str) -> bool:
    """Return whether the CRS has an ellipsoid, which a local one has not."""
    reference = spatial_reference(crs) if crs else None
    return bool(reference and (reference.IsGeographic() or reference.IsProjected()))


def unit_metres(crs: str) -> float:
    """Return the metres in one unit of the CRS, at face value. For degrees, at the equator."""
    if not crs:
        return 1.0
    reference = spatial_reference(crs)
    if reference.IsGeographic():
        return reference.GetAngularUnits() * reference.GetSemiMajor()
    return reference.GetLinearUnits()


def geocentric(x: np.ndarray, y: np.ndarray, crs: str, *, clip: bool = False) -> np.ndarray:
    """Return the points as (3, …) metres from the Earth's centre. The date line needs no care.

    A point beyond a pole is NaN, or with `clip` is the pole.
    """
    geographic = spatial_reference(crs).CloneGeogCS()
    angles = reproject(x, y, crs, geographic.ExportToWkt())
    longitude, latitude = np.array(angles) * geographic.GetAngularUnits()
    beyond = np.copysign(math.pi / 2, latitude) if clip else np.nan
    latitude = np.where(np.abs(latitude) > math.pi / 2 + 1e-9, beyond, latitude)
    major, minor = geographic.GetSemiMajor(), geographic.GetSemiMinor()
    scale = np.hypot(major * np.cos(latitude), minor * np.sin(latitude))
    from_axis, height = major**2 * np.cos(latitude) / scale, minor**2 * np.sin(latitude) / scale
    return np.array([from_axis * np.cos(longitude), from_axis * np.sin(longitude), height])


def local_scale(positions: np.ndarray, crs: str) -> np.ndarray:
    """Return the metres in one unit of x and of y, in the middle of some points (points, 2)."""
    unit = unit_metres(crs)
    if not is_on_earth(crs):
        return np.array([unit, unit])
    step = 100 / unit
    ends = np.median(positions, axis=0) + step * np.array([[0, 0], [1, 0], [0, 1]])
    points = geocentric(ends[:, 0], ends[:, 1], crs)
    scale = np.linalg.norm(points[:, 1:] - points[:, :1], axis=0) / step
    return np.where(np.abs(scale / unit - 1) > SCALE_TOLERANCE, scale, unit)


def ground_area(grid: Grid) -> float:
    """Return roughly the square metres of a grid's extent."""
    corners = np.reshape(grid.bounds, (2, 2))
    return float(np.prod(np.ptp(corners, axis=0) * local_scale(corners, grid.crs)))


def ground_points(positions: np.ndarray, crs: str) -> np.ndarray:
    """Return points whose distances from each other are metres on the ground, over any extent."""
    if not is_on_earth(crs):
        return positions * unit_metres(crs)
    # A place that the CRS lacks goes to the Earth's centre, far from all others.
    return np.nan_to_num(geocentric(positions[:, 0], positions[:, 1], crs, clip=True).T)


def in_metres(positions: np.ndarray, crs: str) -> np.ndarray:
    """Return `ground_points`, but with a projection at its one `local_scale`."""
    if crs and spatial_reference(crs).IsGeographic():
        return ground_points(positions, crs)
    return positions * local_scale(positions, crs)


def nearest_distances(points: np.ndarray, others: np.ndarray, norm: float = 2) -> np.ndarray:
    """Return the distance from each of `points` to the nearest of `others`."""
    from scipy.spatial import cKDTree

    return cKDTree(others, balanced_tree=False).query(points, p=norm)[0]


class AreaUnit(NamedTuple):
    name: str
    symbol: str
    suffix: str  # of the fields that hold such areas


HECTARES = AreaUnit("hectares", "ha", "ha")
MAP_UNITS = AreaUnit("square map units", "map units²", "mu")


class CellAreas:
    """Cells' hectares on the CRS's ellipsoid, or their square map units if there is no CRS."""

    def __init__(self, grid: Grid) -> None:
        (_, a, b, _, d, e), metres = grid.transform, unit_metres(grid.crs)
        self.unit = HECTARES if grid.crs else MAP_UNITS
        face_value = abs(a * e - b * d) * (metres**2 / _HECTARE if grid.crs else 1)
        self.uniform: float | None = face_value  # None where cells differ in area
        if not is_on_earth(grid.crs):
            return
        self._columns = _nodes(grid.width, grid.cell_size[0] * metres)
        self._rows = _nodes(grid.height, grid.cell_size[1] * metres)
        self._lattice = _filled(_measure(grid, *np.meshgrid(self._columns, self._rows)))
        error = np.abs(self._lattice / face_value - 1).max()
        if grid.is_in_degrees or error > _FACE_VALUE_TOLERANCE:
            self.uniform = None

    def of(self, window: Window) -> np.ndarray:
        """Return each cell's area, as (rows, columns)."""
        if self.uniform is not None:
            return np.broadcast_to(self.uniform, window.shape)
        down = _shares(self._rows, window.row, window.height)
        across = _shares(self._columns, window.column, window.width)
        return down.T @ self._lattice @ across

    def left_of(self, columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Return the area in a row of cells, from the grid's left edge to a fractional column."""
        from scipy.ndimage import map_coordinates

        if self.uniform is not None:
            return self.uniform * columns
        sums, step = self._running_sums
        down = np.interp(rows - 0.5, self._rows, np.arange(len(self._rows)))
        return map_coordinates(sums, [down, columns / step + 1], order=1, mode="nearest")

    @cached_property
    def _running_sums(self) -> tuple[np.ndarray, float]:
        """Return those areas in the lattice's rows, from one step before the edge, and the step."""
        step = max((self._columns[-1] + 1) / _SUMMED_COLUMNS, 1)
        middles = np.arange(-0.5, (self._columns[-1] + 1) / step + 1) * step - 0.5
        areas = np.array([np.interp(middles, self._columns, row) for row in self._lattice])
        return np.pad(np.cumsum(areas * step, axis=1), [(0, 0), (1, 0)]), step


def _nodes(cells: int, cell_metres: float) -> np.ndarray:
    count = np.clip(math.ceil(cells * cell_metres / _NODE_SPACING) + 1, _FEWEST_NODES, _MOST_NODES)
    return np.unique(np.linspace(0, cells - 1, count).round())


def _shares(nodes: np.ndarray, start: int, length: int) -> np.ndarray:
    """Return the weights of linear interpolation, as a matrix of (nodes, cells)."""
    places = np.interp(np.arange(start, start + length), nodes, np.arange(len(nodes)))
    return np.maximum(0, 1 - np.abs(places - np.arange(len(nodes))[:, None]))


def _measure(grid: Grid, columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return cells' areas from their corners in 3D, where poles and date line need no care."""
    x, y = grid.to_map(np.add.outer([0, 1, 1, 0], columns), np.add.outer([0, 0, 1, 1], rows))
    corners = np.moveaxis(geocentric(x, y, grid.crs, clip=True), 0, -1)
    normals = np.cross(corners[2] - corners[0], corners[3] - corners[1])
    return np.linalg.norm(normals, axis=-1) / 2 / _HECTARE


def _filled(lattice: np.ndarray) -> np.ndarray:
    """Give nodes off the globe, in a world map's corners, the area of the nearest one on it."""
    missing = ~(lattice > 0)
    if missing.all():
        raise InputError("The map lies outside the world of its CRS. Check that the CRS is right.")
    if not missing.any():
        return lattice
    from scipy.ndimage import distance_transform_edt

    nearest = distance_transform_edt(missing, return_distances=False, return_indices=True)
    return lattice[tuple(nearest)]
