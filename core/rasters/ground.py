"""Metres on the ground, whatever the CRS. Without a CRS, lengths stay in map units."""

from __future__ import annotations

import math

import numpy as np

from .grid import reproject, spatial_reference

# A projection that is this true to scale counts at face value, as it does in other tools.
SCALE_TOLERANCE = 0.01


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
