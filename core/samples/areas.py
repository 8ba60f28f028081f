"""Training or reference features, apart from where they are stored."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from osgeo import gdal

from ..base.errors import InputError
from ..base.spreadsheet import unguarded
from ..base.wording import listed
from ..rasters.access import gdal_errors
from ..rasters.grid import needs_reprojection, transformation
from ..targets.legend import label_key

# A point layer with this field holds samples that were cut from areas, and is validated by them.
SOURCE_AREA_FIELD = "tg_area"
# These carry the legend through any format. A shapefile allows names of ten letters.
COLOUR_FIELD = "tg_colour"
NAME_FIELD = "tg_name"  # for classes that are numbers
CODE_FIELD = "tg_code"  # for classes that are text
OWN_FIELDS = (SOURCE_AREA_FIELD, COLOUR_FIELD, NAME_FIELD, CODE_FIELD)


@dataclass(frozen=True)
class Areas:
    """Points, lines or polygons as WKB in the grid's CRS, each with its label."""

    geometries: Sequence[bytes]  # empty for a feature without one
    labels: Sequence[object]
    subject: str = "The class field"  # what messages call the labels
    styles: Mapping[object, tuple[str, str]] = field(default_factory=dict)  # label: (name, colour)
    source_areas: Sequence[object] | None = None  # the values of `SOURCE_AREA_FIELD`
    codes: Mapping[object, int] = field(default_factory=dict)  # by label, from `CODE_FIELD`
    ids: Sequence[object] | None = None  # the features' own, by which a user can find them

    @classmethod
    def from_columns(
        cls,
        geometries: Sequence[bytes],
        ids: Sequence[object],
        labels: Sequence[object],
        own: Mapping[str, Sequence[object]],
        subject: str,
        styles: Mapping[object, tuple[str, str]] | None = None,
    ) -> Areas:
        """`own` has those of `OWN_FIELDS` that the layer has. `styles` overrules what they say."""
        own = {name.lower(): column for name, column in own.items()}
        names, colours, codes = (
            _commonest(labels, own.get(name, ())) for name in (NAME_FIELD, COLOUR_FIELD, CODE_FIELD)
        )
        carried = {
            key: (unguarded(names.get(key, "")), colour.lower())
            for key, colour in colours.items()
            if re.fullmatch("#[0-9a-fA-F]{6}", colour)
        }
        whole = {
            key: code for key, text in codes.items() if isinstance(code := label_key(text), int)
        }
        styles = {**carried, **(styles or {})}
        return cls(geometries, labels, subject, styles, own.get(SOURCE_AREA_FIELD), whole, ids)


def own_fields(names: Sequence[str]) -> list[str]:
    return [name for name in names if name.lower() in OWN_FIELDS]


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
        geometries, ids, labels = [], [], []
        columns: dict[str, list[object]] = {name: [] for name in own_fields(names)}
        for feature in table:
            geometry = feature.GetGeometryRef()
            if geometry and transform:
                geometry.Transform(transform)
            geometries.append(bytes(geometry.ExportToIsoWkb()) if geometry else b"")
            labels.append(feature.GetField(class_field))
            ids.append(feature.GetFID())
            for name, column in columns.items():
                column.append(feature.GetField(name))
    return Areas.from_columns(geometries, ids, labels, columns, f"The field “{class_field}”")


def _commonest(labels: Sequence[object], column: Sequence[object]) -> dict[object, str]:
    """By class, since a point that was relabelled by hand still holds its old class's value."""
    found: dict[object, str] = {}
    for (label, value), _ in Counter(zip(labels, column)).most_common():
        if value not in (None, ""):
            found.setdefault(label_key(label), str(value))
    return found
