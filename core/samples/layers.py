"""What sampling needs of a vector layer or a table, and such a layer in a file."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from osgeo import gdal

from ..base.errors import InputError
from ..base.wording import listed, printable
from ..rasters.access import gdal_errors
from ..rasters.grid import needs_reprojection, transformation

Features = tuple[list[bytes], list[object], list[list[object]]]


class Layer(Protocol):
    """A file, or a layer of QGIS."""

    name: str
    fields: list[str]
    crs: str  # of the geometries that `read` gives
    unread: int  # rows that were dropped because their coordinates cannot be read

    def read(self, names: Sequence[str]) -> Features:
        """Return the features' WKB, their ids, and a column for each of these fields."""


class LayerFile:
    """One layer of any vector file, spreadsheet or CSV file that GDAL opens."""

    unread = 0

    def __init__(self, path: str | os.PathLike[str], layer: str | int = 0, crs: str = "") -> None:
        """Open the layer. Its features are reprojected to `crs`, if that is given."""
        self.name, self._failure = Path(path).stem, f"“{path}” cannot be read"
        with gdal_errors(self._failure):
            self._dataset = gdal.OpenEx(os.fspath(path), gdal.OF_VECTOR | gdal.OF_VERBOSE_ERROR)
            self._layer = self._dataset.GetLayer(layer)
            if self._layer is None:
                raise InputError(f"“{path}” has no layer “{layer}”.")
            self.fields = [printable(definition.name) for definition in self._layer.schema]
            reference = self._layer.GetSpatialRef()
            self._own_crs = reference.ExportToWkt() if reference else ""
        self.crs = crs or self._own_crs

    def read(self, names: Sequence[str]) -> Features:
        """Return the features' WKB, their ids, and a column for each of these fields."""
        moved = needs_reprojection(self._own_crs, self.crs)
        transform = transformation(self._own_crs, self.crs) if moved else None
        indices = [self.fields.index(name) for name in names]
        geometries, ids, rows = [], [], []
        with gdal_errors(self._failure):
            for feature in self._layer:
                geometry = feature.GetGeometryRef()
                if geometry and transform:
                    geometry.Transform(transform)
                geometries.append(bytes(geometry.ExportToIsoWkb()) if geometry else b"")
                ids.append(feature.GetFID())
                rows.append([feature.GetField(index) for index in indices])
        return geometries, ids, [[row[place] for row in rows] for place in range(len(names))]


def find_field(layer: Layer, name: str) -> str:
    """Return the layer's own spelling of a field's name, which may differ in case and spaces."""
    wanted = name.strip().casefold()
    alike = [field for field in layer.fields if field.strip().casefold() == wanted]
    if not alike:
        hint = "" if layer.crs else " In a table, the first row must hold the fields' names."
        raise InputError(
            f"“{layer.name}” has no field “{name}”. It has {listed(layer.fields)}.{hint}"
        )
    return name if name in alike else alike[0]
