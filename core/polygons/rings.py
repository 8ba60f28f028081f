"""Many polygons as flat arrays, so that numpy can work on all of their vertices at once."""

from __future__ import annotations

import struct
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from osgeo import ogr

_HEADER, _COUNT, _POINT_BYTES = struct.Struct("<BII"), struct.Struct("<I"), 16


class Rings(NamedTuple):
    """The rings of some features, in order. A ring's first point is not repeated at its end."""

    points: np.ndarray  # (2, points)
    sizes: np.ndarray  # by ring
    owners: np.ndarray  # each ring's feature
    is_hole: np.ndarray

    @classmethod
    def of(cls, features: Sequence[bytes]) -> Rings:
        """Read what `polygon_wkb` gives. A feature without a polygon has no rings."""
        pieces, rings = [], []
        for owner, wkb in enumerate(features):
            is_multiple = bool(wkb) and wkb[1] == ogr.wkbMultiPolygon
            at = _HEADER.size * is_multiple
            while at < len(wkb):
                count, at = _HEADER.unpack_from(wkb, at)[2], at + _HEADER.size
                for ring in range(count):
                    (size,), start = _COUNT.unpack_from(wkb, at), at + _COUNT.size
                    at = start + size * _POINT_BYTES
                    size -= wkb[start : start + _POINT_BYTES] == wkb[at - _POINT_BYTES : at]
                    if size > 2:
                        pieces.append(wkb[start : start + size * _POINT_BYTES])
                        rings.append((size, owner, ring))
        sizes, owners, places = np.array(rings, np.intp).reshape(-1, 3).T
        return cls(
            np.frombuffer(b"".join(pieces), "<f8").reshape(-1, 2).T, sizes, owners, places > 0
        )

    @property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.sizes) - self.sizes

    @property
    def following(self) -> np.ndarray:
        """Return the position of each point's next one along its ring."""
        following = np.arange(1, self.points.shape[1] + 1)
        following[self.starts + self.sizes - 1] = self.starts
        return following

    def by_ring(self, values: np.ndarray) -> np.ndarray:
        """Return the sums of values (…, points) over each ring."""
        return np.add.reduceat(values, self.starts, axis=-1)

    def by_point(self, values: np.ndarray) -> np.ndarray:
        """Return values (…, rings) repeated for each point."""
        return values.repeat(self.sizes, axis=-1)

    def by_feature(self, areas: np.ndarray, count: int = 0) -> np.ndarray:
        """Return each feature's area without its holes, from its rings' areas of either sign."""
        return np.bincount(self.owners, np.where(self.is_hole, -1, 1) * np.abs(areas), count)

    def signed_areas(self) -> np.ndarray:
        """Return each ring's area, which is positive if it turns from x towards y."""
        x, y = self.points - self.by_point(self.points[:, self.starts])
        following = self.following
        return self.by_ring(x * y[following] - y * x[following]) / 2

    def subset(self, kept: np.ndarray) -> Rings:
        """Return the rings with only the points of a mask."""
        return self._replace(points=self.points[:, kept], sizes=self.by_ring(kept.astype(np.intp)))

    def divided(self, counts: np.ndarray) -> Rings:
        """Return the rings with the edge after each point cut into this many equal pieces."""
        edges, steps = runs(counts)
        moves = (self.points[:, self.following] - self.points) / counts
        points = self.points[:, edges] + steps * moves[:, edges]
        return self._replace(points=points, sizes=self.by_ring(counts))

    def taken(self, rings: np.ndarray) -> Rings:
        """Return the rings at these positions, which may repeat."""
        ring, place = runs(self.sizes[rings])
        points = self.points[:, self.starts[rings][ring] + place]
        return Rings(points, self.sizes[rings], self.owners[rings], self.is_hole[rings])

    def as_wkb(self) -> Iterator[bytes]:
        """Yield each feature as one polygon."""
        content, parts = self.points.T.astype("<f8").tobytes(), list[bytes]()
        ends = np.diff(self.owners, append=-1) != 0
        for start, size, is_last in zip(self.starts.tolist(), self.sizes.tolist(), ends.tolist()):
            ring = content[start * _POINT_BYTES : (start + size) * _POINT_BYTES]
            parts.append(_COUNT.pack(size + 1) + ring + ring[:_POINT_BYTES])
            if is_last:
                yield _HEADER.pack(1, ogr.wkbPolygon, len(parts)) + b"".join(parts)
                parts = []


def polygon_wkb(geometry: ogr.Geometry | None) -> bytes:
    """Return the polygons of any geometry, flat and without curves, or nothing if it has none."""
    if geometry is None:
        return b""
    if geometry.GetGeometryType() not in (ogr.wkbPolygon, ogr.wkbMultiPolygon):
        parts, geometry = _polygons(geometry), ogr.Geometry(ogr.wkbMultiPolygon)
        for part in parts:
            geometry.AddGeometry(part)
    return bytes(geometry.ExportToWkb(ogr.wkbNDR))


def _polygons(geometry: ogr.Geometry) -> list[ogr.Geometry]:
    """Return flat copies of the polygons in a geometry, also of those among points and lines."""
    kind = ogr.GT_Flatten(geometry.GetGeometryType())
    if ogr.GT_IsSubClassOf(kind, ogr.wkbCurvePolygon):
        polygon = ogr.ForceToPolygon(geometry.GetLinearGeometry())
        polygon.FlattenTo2D()
        return [polygon]
    parts = map(geometry.GetGeometryRef, range(geometry.GetGeometryCount()))
    return [polygon for part in parts for polygon in _polygons(part)]


def valid_wkb(geometry: ogr.Geometry | None) -> bytes:
    """Return `polygon_wkb`, without rings that cross themselves or parts that overlap.

    The lobes of a bow tie would cancel each other's area, and an overlap would count twice.
    GEOS complains of each invalid geometry, so the caller should silence GDAL's warnings.
    """
    wkb = polygon_wkb(geometry)
    if geometry is None:
        return wkb
    with suppress(RuntimeError):  # GEOS cannot even read some, such as a ring of two points
        if not ogr.CreateGeometryFromWkb(wkb).IsValid():
            # Part by part, because `MakeValid` would turn an overlap into a hole.
            whole = ogr.Geometry(ogr.wkbMultiPolygon)
            for part in _polygons(geometry):
                part.CloseRings()
                for piece in _polygons(part.MakeValid() or part):
                    whole.AddGeometry(piece)
            return polygon_wkb(whole if whole.IsEmpty() else whole.UnionCascaded() or whole)
    return wkb


def runs(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return, for runs of these lengths end to end, each item's run and its place in the run."""
    owners = np.arange(len(counts)).repeat(counts)
    return owners, np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]
