"""Reading and writing layers in any vector format that GDAL has.

Several of GDAL's drivers say nothing when the disk is full, so the files are made in memory and
then copied out.
"""

from __future__ import annotations

import os
import uuid
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Protocol

import numpy as np
from osgeo import gdal, ogr

from ..base.errors import InputError, OutputError, TerraglassError
from ..base.progress import SILENT, Progress
from ..base.staging import Staging, writing
from ..base.wording import guarded, listed, printable
from ..rasters.access import gdal_errors
from ..rasters.grid import needs_reprojection, reproject, spatial_reference, transformation
from .table import Table

_DATABASES = ("GPKG", "SQLite", "OpenFileGDB")
_SPREADSHEETS = ("XLSX", "ODS")
_FIELD_TYPES = {int: ogr.OFTInteger64, float: ogr.OFTReal, str: ogr.OFTString}
_FILE_OPTIONS = {"GPX": ["GPX_USE_EXTENSIONS=YES"]}
_LAYER_OPTIONS = {
    "CSV": ["CREATE_CSVT=YES", "WRITE_BOM=YES"],
    "ESRI Shapefile": ["ENCODING=UTF-8"],
    "GeoJSONSeq": ["COORDINATE_PRECISION=12"],
    "MapInfo File": ["ENCODING=UTF-8"],
    "SQLite": ["LAUNDER=NO"],
}
_SIDECARS = {
    "CSV": (".csvt", ".prj"),
    "ESRI Shapefile": (".prj", ".qpj", ".cpg", ".qix", ".sbn", ".sbx"),
    "GML": (".gfs", ".xsd"),
    "MapInfo File": (".ind",),
}
_PROJECTED_BY_SIDECAR = (".shp", ".csv", ".asc", ".bil", ".flt", ".sdat")
_COPY_BYTES = 2**22

Features = tuple[list[bytes], list[object], list[list[object]]]


@dataclass(frozen=True)
class VectorFile:
    """A layer in a file that is to be written."""

    path: Path
    driver: str
    layer: str

    @property
    def is_database(self) -> bool:
        """Return whether the format holds other layers too, which must survive."""
        return self.driver in _DATABASES

    def write(self, table: Table, staging: Staging, progress: Progress = SILENT) -> None:
        """Write the table. The layer takes its place when `staging` ends."""
        folder = f"/vsimem/terraglass-{uuid.uuid4().hex}"
        draft = f"{folder}/{self.path.name}"
        staging.at_exit(partial(gdal.RmdirRecursive, folder))
        with gdal_errors(self._failure, OutputError):
            gdal.Mkdir(folder, 0o700)
            self._fill(draft, table, progress)
        if self.is_database and staging.holds(self.path):
            self._merge(draft, staging.reserve(self.path), progress)
        elif self.is_database and self.path.exists() and gdal.IdentifyDriver(str(self.path)):
            staging.at_commit(partial(self._merge, draft, self.path, progress))
        else:
            stale = set(_SIDECARS.get(self.driver, ()))
            if ".prj" in stale and self._borrows_projection(table):
                stale.remove(".prj")
                with suppress(OutputError), gdal_errors(self._failure, OutputError):
                    gdal.Unlink(f"{folder}/{self.path.stem}.prj")
            for suffix in stale:
                staging.remove(self.path.with_suffix(suffix))
            self._copy_out(folder, staging, progress)

    @property
    def _failure(self) -> str:
        return f"“{self.path}” cannot be written"

    def _borrows_projection(self, table: Table) -> bool:
        """Return whether the .prj is another file's too, as areas.shp's is for areas.csv."""
        projection = self.path.with_suffix(".prj")
        others = [self.path.with_suffix(suffix) for suffix in _PROJECTED_BY_SIDECAR]
        owner = next((other for other in others if other != self.path and other.exists()), None)
        if not (owner and projection.exists()):
            return False
        if table.points is not None and table.crs and len(table):
            x, y = table.points[:1].T
            moved = reproject(x, y, table.crs, projection.read_text(errors="replace"))
            if not np.allclose(moved, (x, y), rtol=1e-9):
                raise OutputError(
                    f"{self._failure}: it would change the CRS of “{owner.name}”, with which it "
                    "shares a .prj file. Choose another name."
                )
        return True

    def _fill(self, draft: str, table: Table, progress: Progress) -> None:
        if self.driver in _SPREADSHEETS and table.points is not None:
            x, y = table.points.T
            table = replace(table, columns={"X": x, "Y": y, **table.columns}, points=None)
        driver = ogr.GetDriverByName(self.driver)
        dataset = driver.CreateDataSource(draft, _FILE_OPTIONS.get(self.driver, []))
        layer = self._create_layer(dataset, table)
        definition = layer.GetLayerDefn()
        first = definition.GetFieldCount() - len(table.columns)  # after a format's own fields
        as_text = guarded if self.driver == "CSV" else str
        point = ogr.Geometry(ogr.wkbPoint)
        layer.StartTransaction()
        for place, values in table.rows(progress):
            feature = ogr.Feature(definition)
            for index, value in enumerate(values, first):
                if value is not None:
                    feature.SetField(index, as_text(value) if type(value) is str else value)
            if place:
                point.SetPoint_2D(0, *place)
                feature.SetGeometry(point)
            layer.CreateFeature(feature)
        layer.CommitTransaction()
        # The file is whole only once it is closed, and a traceback may keep this frame alive.
        (getattr(dataset, "Close", None) or dataset.Destroy)()

    def _create_layer(self, dataset: ogr.DataSource, table: Table) -> ogr.Layer:
        placed = table.points is not None
        crs = spatial_reference(table.crs) if placed and table.crs else None
        options = list(_LAYER_OPTIONS.get(self.driver, ()))
        if self.driver == "CSV" and placed:
            options.append("GEOMETRY=AS_XY")
        if self.driver == "GeoJSON" and crs and crs.GetAuthorityName(None) != "EPSG":
            # GeoJSON names a CRS by its code alone; without one, readers assume degrees.
            options += ["RFC7946=YES", "COORDINATE_PRECISION=12"]
        shape = ogr.wkbPoint if placed else ogr.wkbNone
        layer = dataset.CreateLayer(self.layer, crs, shape, options)
        for (name, column), title in zip(table.columns.items(), self._titles(list(table.columns))):
            kind = _FIELD_TYPES[table.kind(name)]
            if kind == ogr.OFTInteger64 and _is_narrow(np.asarray(column, dtype=float)):
                kind = ogr.OFTInteger  # which every format has
            layer.CreateField(ogr.FieldDefn(title, kind))
        return layer

    def _titles(self, names: list[str]) -> list[str]:
        if self.driver != "ESRI Shapefile":
            return list(map(guarded, names)) if self.driver == "CSV" else names
        # GDAL keeps a name's first ten letters, but those of a scene's bands differ in their last.
        starts = Counter(name[:10] for name in names)
        return [name if starts[name[:10]] == 1 else name[-10:].lstrip("_") for name in names]

    def _copy_out(self, folder: str, staging: Staging, progress: Progress) -> None:
        names = [name for name in gdal.ReadDirRecursive(folder) or () if not name.endswith("/")]
        for name in sorted(names, key=lambda name: name != self.path.name):
            source = gdal.VSIFOpenL(f"{folder}/{name}", "rb")
            try:
                target = self.path.parent / name
                with writing(target), staging.reserve(target).open("wb") as file:
                    while piece := gdal.VSIFReadL(1, _COPY_BYTES, source):
                        progress.check()
                        file.write(piece)
            finally:
                gdal.VSIFCloseL(source)

    def _merge(self, draft: str, target: Path, progress: Progress) -> None:
        """Copy the layer into the file in one transaction: QGIS may have its other layers open."""
        with gdal_errors(self._failure, OutputError):
            flags = gdal.OF_VECTOR | gdal.OF_VERBOSE_ERROR
            source = gdal.OpenEx(draft, flags)
            database = gdal.OpenEx(str(target), flags | gdal.OF_UPDATE, [self.driver])
            database.StartTransaction(force=True)
        try:
            with gdal_errors(self._failure, OutputError):
                self._replace_layer(database, source.GetLayer(0), progress)
            with gdal_errors(self._failure, OutputError):
                database.CommitTransaction()
        except TerraglassError:
            with suppress(OutputError), gdal_errors(self._failure, OutputError):
                database.RollbackTransaction()
                del database
            raise

    def _replace_layer(self, database: gdal.Dataset, source: ogr.Layer, progress: Progress) -> None:
        """Replace the layer feature by feature, since `CopyLayer` commits as it goes."""
        for index in reversed(range(database.GetLayerCount())):
            if database.GetLayer(index).GetName().casefold() == self.layer.casefold():
                database.DeleteLayer(index)
        options = _LAYER_OPTIONS.get(self.driver, [])
        layer = database.CreateLayer(
            self.layer, source.GetSpatialRef(), source.GetGeomType(), options
        )
        layer.CreateFields(source.schema)
        for feature in source:
            progress.check()
            copy = ogr.Feature(layer.GetLayerDefn())
            copy.SetFrom(feature)
            if layer.CreateFeature(copy) != ogr.OGRERR_NONE:
                return  # after a failure SQLite may have left the transaction
        layer.SyncToDisk()


def _is_narrow(numbers: np.ndarray) -> bool:
    return not (np.abs(numbers) >= 2**31).any()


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
