"""The extents and the middles of features."""

from __future__ import annotations

import struct
from collections.abc import Sequence

import numpy as np
from osgeo import ogr

from ..rasters.access import gdal_errors
from .footprint import POINT_HEADER


def extents_of(geometries: Sequence[bytes]) -> np.ndarray:
    """Return rows of (west, east, south, north); NaN for an empty feature."""
    with gdal_errors("A geometry cannot be read"):
        return np.reshape([_extent(wkb) for wkb in geometries], (-1, 4))


def centres(geometries: Sequence[bytes]) -> np.ndarray:
    """Return rows of (x, y) for the middle of each feature's extent; NaN for an empty one."""
    return extents_of(geometries).reshape(-1, 2, 2).mean(axis=2)


def _extent(wkb: bytes) -> tuple[float, ...]:
    if wkb[:5] == POINT_HEADER:  # there may be a million, and GDAL takes far longer over each
        x, y = struct.unpack_from("<dd", wkb, len(POINT_HEADER))
        return x, x, y, y
    geometry = ogr.CreateGeometryFromWkb(wkb) if wkb else None
    return (np.nan,) * 4 if geometry is None or geometry.IsEmpty() else geometry.GetEnvelope()
