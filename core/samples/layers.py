"""Reading layers in any vector format that GDAL has."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Protocol

from osgeo import gdal, ogr

from ..base.errors import InputError
from ..base.wording import listed, printable
from ..rasters.access import gdal_errors, layer_in
from ..rasters.grid import needs_reprojection, transformation

_BATCH = 1_000
Features = tuple[list[bytes], list[object], list[list[object]]]


class FeatureSource(Protocol):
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
            self.ogr_layer = layer_in(self._dataset, layer)
            if self.ogr_layer is None:
                raise InputError(f"“{path}” has no layer “{layer}”.")
            self.fields = [printable(definition.name) for definition in self.ogr_layer.schema]
            reference = self.ogr_layer.GetSpatialRef()
            self._own_crs = reference.ExportToWkt() if reference else ""
        self.crs = crs or self._own_crs

    def __len__(self) -> int:
        return len(self.ogr_layer)

    def __bool__(self) -> bool:
        return True  # also without features

    def features(self) -> Iterator[ogr.Feature]:
        """Yield the features as they are stored, from the first."""
        self.ogr_layer.ResetReading()
        while True:
            with gdal_errors(self._failure):
                batch = list(islice(iter(self.ogr_layer.GetNextFeature, None), _BATCH))
            if not batch:
                return
            yield from batch

    def read(self, names: Sequence[str]) -> Features:
        """Return the features' WKB, their ids, and a column for each of these fields."""
        moved = needs_reprojection(self._own_crs, self.crs)
        transform = transformation(self._own_crs, self.crs) if moved else None
        indices = [self.fields.index(name) for name in names]
        geometries, ids, rows = [], [], []
        with gdal_errors(self._failure):
            for feature in self.ogr_layer:
                geometry = feature.GetGeometryRef()
                if geometry and transform:
                    geometry.Transform(transform)
                geometries.append(bytes(geometry.ExportToIsoWkb()) if geometry else b"")
                ids.append(feature.GetFID())
                rows.append([feature.GetField(index) for index in indices])
        return geometries, ids, [[row[place] for row in rows] for place in range(len(names))]


def find_field(layer: FeatureSource, name: str) -> str:
    """Return the layer's own spelling of a field's name, which may differ in case and spaces."""
    wanted = name.strip().casefold()
    alike = [field for field in layer.fields if field.strip().casefold() == wanted]
    if not alike:
        hint = "" if layer.crs else " In a table, the first row must hold the fields' names."
        raise InputError(
            f"“{layer.name}” has no field “{name}”. It has {listed(layer.fields)}.{hint}"
        )
    return name if name in alike else alike[0]
