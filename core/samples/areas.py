"""Training or reference features, apart from where they are stored."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from osgeo import gdal

from ..errors import InputError
from ..rasters.access import gdal_errors
from ..rasters.grid import needs_reprojection, transformation
from ..wording import listed

# A point layer with this field holds samples that were cut from areas, and is validated by them.
SOURCE_AREA_FIELD = "tg_area"


@dataclass(frozen=True)
class Areas:
    """Points, lines or polygons as WKB in the grid's CRS, each with its label."""

    geometries: Sequence[bytes]  # empty for a feature without one
    labels: Sequence[object]
    subject: str = "The class field"  # what messages call the labels
    styles: Mapping[object, tuple[str, str]] = field(default_factory=dict)  # label: (name, colour)
    source_areas: Sequence[object] | None = None  # the values of `SOURCE_AREA_FIELD`


def read_areas(
    path: str | os.PathLike[str], class_field: str, crs: str, layer: str | int = 0
) -> Areas:
    """Read any vector file that GDAL opens, reprojected to `crs`."""
    with gdal_errors(f"“{path}” cannot be read"):
        dataset = gdal.OpenEx(os.fspath(path), gdal.OF_VECTOR | gdal.OF_VERBOSE_ERROR)
        table = dataset.GetLayer(layer)
        if table is None:
            raise InputError(f"“{path}” has no layer “{layer}”.")
        names = [definition.name for definition in table.schema]
        if class_field not in names:
            raise InputError(f"“{path}” has no field “{class_field}”. It has {listed(names)}.")
        own = table.GetSpatialRef().ExportToWkt() if table.GetSpatialRef() else ""
        transform = transformation(own, crs) if needs_reprojection(own, crs) else None
        geometries, labels, source_areas = [], [], []
        for feature in table:
            geometry = feature.GetGeometryRef()
            if geometry and transform:
                geometry.Transform(transform)
            geometries.append(bytes(geometry.ExportToIsoWkb()) if geometry else b"")
            labels.append(feature.GetField(class_field))
            if SOURCE_AREA_FIELD in names:
                source_areas.append(feature.GetField(SOURCE_AREA_FIELD))
    return Areas(geometries, labels, f"The field “{class_field}”", {}, source_areas or None)
