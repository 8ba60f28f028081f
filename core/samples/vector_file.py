"""Writing layers in any vector format that GDAL has.

Several of GDAL's drivers say nothing when the disk is full, so tables are made in memory and
then copied out. Larger layers are drafted on disk, and counted.
"""

from __future__ import annotations

import glob
import os
import re
import shutil
import tempfile
import uuid
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from osgeo import gdal, ogr, osr

from ..base.errors import InputError, OutputError, TerraglassError
from ..base.progress import SILENT, Progress
from ..base.staging import PathLike, Staging, writing
from ..base.wording import guarded
from ..rasters.access import gdal_errors, layer_in
from ..rasters.grid import reproject, spatial_reference
from .fields import distinct_names, shapefile_names
from .table import Table

SHAPEFILE = "ESRI Shapefile"
_DATABASES = ("GPKG", "SQLite", "OpenFileGDB")
_SPREADSHEETS = ("XLSX", "ODS")
FIELD_TYPES = {int: ogr.OFTInteger64, float: ogr.OFTReal, str: ogr.OFTString}
_FILE_OPTIONS = {"GPX": ["GPX_USE_EXTENSIONS=YES"]}
_LAYER_OPTIONS = {
    "CSV": ["CREATE_CSVT=YES", "WRITE_BOM=YES"],
    SHAPEFILE: ["ENCODING=UTF-8"],
    "GeoJSONSeq": ["COORDINATE_PRECISION=12"],
    "MapInfo File": ["ENCODING=UTF-8"],
    "SQLite": ["LAUNDER=NO"],
}
_SIDECARS = {
    "CSV": (".csvt", ".prj"),
    SHAPEFILE: (".prj", ".qpj", ".cpg", ".qix", ".sbn", ".sbx"),
    "GML": (".gfs", ".xsd"),
    "MapInfo File": (".ind",),
}
_PROJECTED_BY_SIDECAR = (".shp", ".csv", ".asc", ".bil", ".flt", ".sdat")
_STYLED_BY_SIDECAR = (".tif", ".tiff", ".vrt", ".jp2", ".img", ".asc", ".shp", ".gpkg", ".geojson")
_STYLES, _STYLE_NAME = "layer_styles", "Terraglass"
_STYLE_TEXTS = (
    *("f_table_catalog", "f_table_schema", "f_table_name", "f_geometry_column", "styleName"),
    *("styleQML", "styleSLD", "description", "owner", "ui"),
)
_DRIVERS = {".gpkg": "GPKG", ".shp": SHAPEFILE, ".csv": "CSV", ".geojson": "GeoJSON"}
_COPY_BYTES = 2**22


@dataclass(frozen=True)
class VectorFile:
    """A layer in a file that is to be written."""

    path: Path
    driver: str
    layer: str

    def __post_init__(self) -> None:
        name = self.layer.casefold()
        if self.driver == "GPKG" and (name == _STYLES or name.startswith(("gpkg", "sqlite_"))):
            raise InputError(f"A GeoPackage keeps the name “{self.layer}” for itself. Use another.")

    @classmethod
    def of(cls, file: PathLike | VectorFile) -> VectorFile:
        """Return the layer that a path stands for, in the format of its extension."""
        if isinstance(file, VectorFile):
            return file
        path = Path(file)
        if path.suffix.lower() not in _DRIVERS:
            raise InputError(f"“{path}” must end in {', '.join(_DRIVERS)}.")
        return cls(path, _DRIVERS[path.suffix.lower()], path.stem)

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
        place = None if table.points is None or not len(table) else table.points[0]
        self._place(folder, place, table.crs, staging, progress)

    def write_copy(self, source: str, style: str, staging: Staging, progress: Progress) -> None:
        """Write a GeoPackage's first layer, which may be larger than the memory, with a QGIS style.

        The source must bear the layer's name, and lie in a temporary folder. It is used up.
        """
        folder = tempfile.mkdtemp(dir=os.path.dirname(source))
        draft = f"{folder}/{self.path.name}"
        with gdal_errors(self._failure, OutputError):
            dataset = gdal.OpenEx(source, gdal.OF_VECTOR | gdal.OF_UPDATE)
            layer = layer_in(dataset)
            count, reference, corner = len(layer), layer.GetSpatialRef(), layer.GetExtent()[::2]
            crs = reference.ExportToWkt() if reference else ""
            if self.driver == "GPKG":
                _store_style(dataset, self.layer, style)
            else:
                self._translate(dataset, draft, count, progress)
            del layer, dataset
        if self.driver == "GPKG":
            os.replace(source, draft)
        elif not self.is_database and not _styles_another_file(self.path):
            staging.write_text(self.path.with_suffix(".qml"), style)
        self._place(folder, np.array(corner), crs, staging, progress, style)

    def as_text(self, text: str) -> str:
        """Return a text as this format needs it, so that no spreadsheet takes it for a formula."""
        return guarded(text) if self.driver == "CSV" else text

    def field_names(self, names: Iterable[str]) -> list[str]:
        """Return names that suit this format, and differ in any letter case."""
        rule = shapefile_names if self.driver == SHAPEFILE else distinct_names
        return rule(map(self.as_text, names))

    def _translate(self, source: gdal.Dataset, draft: str, count: int, progress: Progress) -> None:
        options = self._layer_options(source.GetLayer(0).GetSpatialRef(), "AS_WKT")
        # The result closes at once, which completes the file.
        gdal.VectorTranslate(
            draft,
            source,
            format=self.driver,
            layerCreationOptions=options,
            datasetCreationOptions=_FILE_OPTIONS.get(self.driver, []),
            callback=lambda *state: not progress.is_cancelled(),
        )
        progress.check()
        # GDAL gives a Shapefile's extension in lower case.
        written = gdal.OpenEx(re.sub(r"(?i)\.shp$", ".shp", draft), gdal.OF_VECTOR)
        if sum(1 for _ in layer_in(written)) < count:
            raise OutputError(f"{self.draft_failure}.")

    def _place(
        self,
        folder: str,
        point: np.ndarray | None,
        crs: str,
        staging: Staging,
        progress: Progress,
        style: str = "",
    ) -> None:
        """Stage the draft in `folder` to replace the layer. `point` is any point of the layer."""
        merge = partial(self._merge, f"{folder}/{self.path.name}", style=style, progress=progress)
        if self.is_database and staging.holds(self.path):
            merge(staging.reserve(self.path))
        elif self.is_database and self.path.exists() and gdal.IdentifyDriver(str(self.path)):
            staging.at_commit(partial(merge, self.path))
        else:
            stale = set(_SIDECARS.get(self.driver, ()))
            if ".prj" in stale and self._borrows_projection(point, crs):
                stale.remove(".prj")
                with suppress(OutputError), gdal_errors(self._failure, OutputError):
                    gdal.Unlink(f"{folder}/{self.path.stem}.prj")
            for suffix in stale:
                staging.remove(self.path.with_suffix(suffix))
            self._copy_out(folder, staging, progress)

    @property
    def draft_failure(self) -> str:
        """Return what to say if a temporary file on the way to this one cannot be written."""
        return f"{self._failure}, and the disk of temporary files may be full"

    @property
    def _failure(self) -> str:
        return f"“{self.path}” cannot be written"

    def _borrows_projection(self, point: np.ndarray | None, crs: str) -> bool:
        """Return whether the .prj is another file's too, as areas.shp's is for areas.csv."""
        projection = self.path.with_suffix(".prj")
        others = [self.path.with_suffix(suffix) for suffix in _PROJECTED_BY_SIDECAR]
        owner = next((other for other in others if other != self.path and other.exists()), None)
        if not (owner and projection.exists()):
            return False
        if point is not None and crs:
            x, y = point[:, None]
            moved = reproject(x, y, crs, projection.read_text(errors="replace"))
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
        point = ogr.Geometry(ogr.wkbPoint)
        layer.StartTransaction()
        for place, values in table.rows(progress):
            feature = ogr.Feature(definition)
            for index, value in enumerate(values, first):
                if value is not None:
                    feature.SetField(index, self.as_text(value) if type(value) is str else value)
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
        options = self._layer_options(crs, "AS_XY" if placed else "")
        shape = ogr.wkbPoint if placed else ogr.wkbNone
        layer = dataset.CreateLayer(self.layer, crs, shape, options)
        for (name, column), title in zip(table.columns.items(), self.field_names(table.columns)):
            kind = FIELD_TYPES[table.kind(name)]
            if kind == ogr.OFTInteger64 and _is_narrow(np.asarray(column, dtype=float)):
                kind = ogr.OFTInteger  # which every format has
            layer.CreateField(ogr.FieldDefn(title, kind))
        return layer

    def _layer_options(self, crs: osr.SpatialReference | None, in_text: str) -> list[str]:
        """Return GDAL's options. `in_text` says how a CSV file holds the geometry."""
        options = list(_LAYER_OPTIONS.get(self.driver, ()))
        if self.driver == "CSV" and in_text:
            options.append(f"GEOMETRY={in_text}")
        if self.driver == "GeoJSON" and crs and crs.GetAuthorityName(None) != "EPSG":
            # GeoJSON names a CRS by its code alone; without one, readers assume degrees.
            options += ["RFC7946=YES", "COORDINATE_PRECISION=12"]
        return options

    def _copy_out(self, folder: str, staging: Staging, progress: Progress) -> None:
        names = [name for name in gdal.ReadDirRecursive(folder) or () if not name.endswith("/")]
        for name in sorted(names, key=lambda name: name != self.path.name):
            target = self.path.parent / name
            if os.path.isdir(folder):
                with writing(target):
                    shutil.move(f"{folder}/{name}", staging.reserve(target))
                continue
            source = gdal.VSIFOpenL(f"{folder}/{name}", "rb")
            try:
                with writing(target), staging.reserve(target).open("wb") as file:
                    while piece := gdal.VSIFReadL(1, _COPY_BYTES, source):
                        progress.check()
                        file.write(piece)
            finally:
                gdal.VSIFCloseL(source)

    def _merge(self, draft: str, target: Path, style: str, progress: Progress) -> None:
        """Copy the layer into the file in one transaction: QGIS may have its other layers open."""
        with gdal_errors(self._failure, OutputError):
            flags = gdal.OF_VECTOR | gdal.OF_VERBOSE_ERROR
            source = gdal.OpenEx(draft, flags)
            database = gdal.OpenEx(str(target), flags | gdal.OF_UPDATE, [self.driver])
            database.StartTransaction(force=True)
        try:
            with gdal_errors(self._failure, OutputError):
                self._replace_layer(database, layer_in(source), progress)
                if style and self.driver == "GPKG":
                    _store_style(database, self.layer, style)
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
                layer_in(database, index)  # so that deleting it raises no false alarm
                database.DeleteLayer(index)
        options = [*_LAYER_OPTIONS.get(self.driver, []), f"FID={source.GetFIDColumn()}"]
        if column := source.GetGeometryColumn():
            options.append(f"GEOMETRY_NAME={column}")
        layer = database.CreateLayer(
            self.layer, source.GetSpatialRef(), source.GetGeomType(), options
        )
        layer.CreateFields(source.schema)
        for feature in source:
            progress.check()
            copy = ogr.Feature(layer.GetLayerDefn())
            copy.SetFrom(feature)
            copy.SetFID(feature.GetFID())
            if layer.CreateFeature(copy) != ogr.OGRERR_NONE:
                return  # after a failure SQLite may have left the transaction
        layer.SyncToDisk()


def _store_style(database: gdal.Dataset, name: str, style: str) -> None:
    """Make a style the default of a GeoPackage's layer, in the table where QGIS keeps styles."""
    styles = database.GetLayerByName(_STYLES)
    if styles is None:
        styles = database.CreateLayer(_STYLES, None, ogr.wkbNone, ["FID=id"])
        styles.CreateFields([ogr.FieldDefn(field, ogr.OFTString) for field in _STYLE_TEXTS])
        styles.CreateField(ogr.FieldDefn("useAsDefault", ogr.OFTInteger))
        styles.CreateField(ogr.FieldDefn("update_time", ogr.OFTDateTime))
    for earlier in [it for it in styles if it["f_table_name"] == name]:
        if earlier["styleName"] == _STYLE_NAME:
            styles.DeleteFeature(earlier.GetFID())
        else:
            earlier["useAsDefault"] = 0
            styles.SetFeature(earlier)
    row, column = ogr.Feature(styles.GetLayerDefn()), database.GetLayer(name).GetGeometryColumn()
    for field, text in zip(_STYLE_TEXTS, ("", "", name, column, _STYLE_NAME, style)):
        row[field] = text
    row["useAsDefault"] = 1
    styles.CreateFeature(row)


def _styles_another_file(path: Path) -> bool:
    """Return whether the style beside it would be another layer's too, such as a map's."""
    others = (it for it in path.parent.glob(f"{glob.escape(path.stem)}.*") if it != path)
    return any(it.suffix.lower() in _STYLED_BY_SIDECAR for it in others)


def _is_narrow(numbers: np.ndarray) -> bool:
    return not (np.abs(numbers) >= 2**31).any()
