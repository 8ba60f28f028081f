"""QGIS vector layers as core objects, and the files that feature sinks name."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsDataSourceUri,
    QgsFeatureRequest,
    QgsFeatureSource,
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingFeatureSource,
    QgsProcessingOutputLayerDefinition,
    QgsProperty,
    QgsProviderRegistry,
    QgsVectorFileWriter,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QUrl, QUrlQuery

from ...core.base.errors import InputError, OutputError
from ...core.base.progress import SILENT, Progress
from ...core.base.wording import listed
from ...core.rasters.access import gdal_errors
from ...core.samples.fields import distinct_names
from ...core.samples.layers import Features
from ...core.samples.numbers import Notation, read_numbers
from ...core.samples.vector_file import VectorFile
from .rasters import Styles, crs_of, plain_value

_PLAIN = (int, float, str)
_GEOMETRY_OPTIONS = ("xField", "yField", "zField", "mField", "wktField", "geomType", "spatialIndex")
_PROVIDER = re.compile(r"\w{2,}:")  # one letter is a drive
# Processing would refuse or drop self-intersecting polygons, which rasterise well enough.
_UNCHECKED = QgsProcessingFeatureSource.Flag.FlagSkipGeometryValidityChecks


def vector_styles(layer: QgsVectorLayer, class_field: str) -> Styles:
    """Return names and colours from a style that is categorised on the class field."""
    renderer = layer.renderer()
    if not isinstance(renderer, QgsCategorizedSymbolRenderer):
        return {}
    if renderer.classAttribute().strip('"').casefold() != class_field.casefold():
        return {}
    styles: Styles = {}
    for category in renderer.categories():
        values = category.value()
        merged = isinstance(values, list)
        for value in values if merged else [values]:
            name = "" if merged else category.label()
            styles[plain_value(value)] = (name, category.symbol().color().name())
    return styles


class DelimitedText(NamedTuple):
    """What QGIS loses when it reads a delimited text file. Other layers have the defaults."""

    unread: int = 0  # the rows that it dropped because of their coordinates
    # Opens the rows as text. It is set if they may have decimal commas: QGIS takes the point in
    # 1.398 for a decimal point, even if it is told that the mark is a comma.
    uri: str = ""

    @classmethod
    def of(cls, layer: QgsVectorLayer | None) -> DelimitedText:
        if layer is None or layer.providerType() != "delimitedtext":
            return cls()
        return cls(_unread_rows(layer), _uri_as_text(layer))


class SourceLayer:
    """The features that QGIS shows, as a `FeatureSource` of the core."""

    def __init__(
        self,
        source: QgsFeatureSource,
        crs: str,
        context: QgsCoordinateTransformContext,
        text: DelimitedText,
        progress: Progress = SILENT,
    ) -> None:
        """Wrap a source. Its features are moved to `crs`, unless either CRS is missing."""
        self.name, self.fields = source.sourceName(), source.fields().names()
        self.crs, (self.unread, self._text_uri) = crs, text
        self._source, self._context, self._progress = source, context, progress

    def read(self, names: Sequence[str]) -> Features:
        """Return the features' WKB, their ids, and a column for each of these fields."""
        geometries, ids, columns = self._read_features(names)
        doubted = [
            place for place, it in enumerate(columns) if self._text_uri and _may_be_thousands(it)
        ]
        if doubted:
            for place, column in zip(doubted, self._as_written([names[p] for p in doubted], ids)):
                columns[place] = column
        return geometries, ids, columns

    def _read_features(self, names: Sequence[str]) -> Features:
        source = self._source
        indices = [source.fields().lookupField(name) for name in names]
        if -1 in indices:
            raise InputError(
                f"“{self.name}” has no field “{names[indices.index(-1)]}”. "
                f"It has {listed(self.fields)}."
            )
        request = _feature_request(source, self.crs, self._context).setSubsetOfAttributes(indices)
        flags = [_UNCHECKED] if isinstance(source, QgsProcessingFeatureSource) else []
        geometries: list[bytes] = []
        ids: list[object] = []
        columns: list[list[object]] = [[] for _ in names]
        expected = source.featureCount()
        with refusing_damage(source.sourceName()):
            for count, feature in enumerate(source.getFeatures(request, *flags)):
                if count % 256 == 0:
                    self._progress.advance(count / max(expected, count + 1))
                geometries.append(bytes(feature.geometry().asWkb()))
                ids.append(feature.id())
                attributes = feature.attributes()
                for column, index in zip(columns, indices):
                    value = attributes[index]
                    column.append(value if type(value) in _PLAIN else plain_value(value))
        return geometries, ids, columns

    def _as_written(self, names: list[str], ids: list[object]) -> list[list[object]]:
        """Return the file's text in these fields, or its numbers under a declared decimal comma."""
        rows = QgsVectorLayer(self._text_uri, self.name, "delimitedtext")
        by_id = {row.id(): [plain_value(row[name]) for name in names] for row in rows.getFeatures()}
        columns = [[by_id[row][place] for row in ids] for place in range(len(names))]
        if _query(self._text_uri).get("decimalPoint") != ",":
            return columns
        return [read_numbers(column, "", True, Notation(",")).tolist() for column in columns]


def refusing_damage(name: str) -> gdal_errors:
    """Return the block in which to read the features of the layer of this name.

    At a damaged record QGIS ends the features, or empties them, and only GDAL tells.
    """
    return gdal_errors(f"“{name}” cannot be read; it may be cut short or damaged")


def _unread_rows(layer: QgsVectorLayer) -> int:
    if not layer.isSpatial():
        return 0
    rows = QgsVectorLayer(_uri_of_rows(layer), "rows", "delimitedtext")
    return max(rows.featureCount() - layer.featureCount(), 0) if rows.isValid() else 0


def _uri_as_text(layer: QgsVectorLayer) -> str:
    query = _query(layer.source())
    if query.get("delimiter", ",") == "," and query.get("decimalPoint") != ",":
        return ""
    return _uri_of_rows(layer, "subset", "field", "detectTypes") + "&detectTypes=no"


def _query(uri: str) -> dict[str, str]:
    query = QUrlQuery(QUrl.fromEncoded(uri.encode()))
    return dict(query.queryItems(QUrl.ComponentFormattingOption.FullyDecoded))


def _uri_of_rows(layer: QgsVectorLayer, *dropped: str) -> str:
    """Return a delimited text layer's URI without its geometry, and without these options."""
    url = QUrl.fromEncoded(layer.source().encode())
    query = QUrlQuery(url)
    for key in (*_GEOMETRY_OPTIONS, *dropped):
        query.removeAllQueryItems(key)
    query.addQueryItem("geomType", "none")
    url.setQuery(query)
    return bytes(url.toEncoded()).decode()


def _may_be_thousands(column: Sequence[object]) -> bool:
    """Return whether a field's numbers could have been written with a point for thousands."""
    sizes = [abs(value) for value in column if type(value) is float]
    return any(size >= 1 for size in sizes) and all(
        size < 1000 and round(size, 3) == size for size in sizes
    )


def _feature_request(
    source: QgsFeatureSource, crs: str, context: QgsCoordinateTransformContext
) -> QgsFeatureRequest:
    request, own, target = QgsFeatureRequest(), source.sourceCrs(), crs_of(crs)
    if own.isValid() and target.isValid():
        if not QgsCoordinateTransform(own, target, context).isValid():
            raise InputError(f"“{source.sourceName()}” cannot be transformed to the rasters' CRS.")
        request.setDestinationCrs(target, context)
    return request


def vector_file_of(value: Any, context: QgsProcessingContext) -> VectorFile | None:
    """Return the sink's file, or None for a temporary layer, a server, or appending."""
    layer = ""
    if isinstance(value, QgsProcessingOutputLayerDefinition):
        if value.useRemapping():
            return None
        value, layer = value.sink, value.createOptions.get("layerName", "")
    if isinstance(value, QgsProperty):
        value = value.valueAsString(context.expressionContext())[0]
    text = str(value)
    if text.startswith("ogr:"):
        address = QgsDataSourceUri(text[4:])
        text, layer = address.database() or text[4:], address.table()
    if text == QgsProcessing.TEMPORARY_OUTPUT or _PROVIDER.match(text):
        return None
    text, _, named = text.partition("|layername=")
    path = Path(text if Path(text).suffix else f"{text}.gpkg")
    driver = QgsVectorFileWriter.driverForExtension(path.suffix)
    if not driver:
        raise InputError(f"“{path}” is of no vector format that can be written. Try .gpkg or .csv.")
    file = VectorFile(path, driver, path.stem)
    return VectorFile(path, driver, named or layer or path.stem) if file.is_database else file


def table_name_of(layer: QgsVectorLayer) -> str:
    """Return the layer's name inside its file, also where its source names the file alone."""
    named = QgsProviderRegistry.instance().decodeUri("ogr", layer.source())
    if named.get("layerName") or layer.providerType() != "ogr":
        return named.get("layerName") or ""
    found = QgsProviderRegistry.instance().providerMetadata("ogr").querySublayers(named["path"])
    number = named.get("layerId") or 0
    return next((entry.name() for entry in found if entry.layerNumber() == number), "")


def copy_features(
    source: QgsFeatureSource, path: str, context: QgsProcessingContext, failure: str
) -> dict[str, str]:
    """Write the features that QGIS shows to a GeoPackage, with their fields and in their CRS.

    Return the new names of any fields that a GeoPackage could not tell apart.
    """
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName = "GPKG"
    options.layerOptions = ["SPATIAL_INDEX=NO", "FID=tg_fid", "GEOMETRY_NAME=tg_geom"]
    fields, shape, crs = source.fields(), source.wkbType(), source.sourceCrs()
    names = list(zip(fields.names(), distinct_names(fields.names())))
    for index, (_, name) in enumerate(names):
        fields.rename(index, name)
    writer = QgsVectorFileWriter.create(
        path, fields, shape, crs, context.transformContext(), options
    )
    try:
        if writer.hasError() == QgsVectorFileWriter.WriterError.ErrAttributeTypeUnsupported:
            name, reason = source.sourceName(), writer.errorMessage()
            raise InputError(f"“{name}” cannot be copied. {reason}. Drop that field.")
        with refusing_damage(source.sourceName()):
            features = source.getFeatures(QgsFeatureRequest(), _UNCHECKED)
            if writer.hasError() or not writer.addFeatures(features):
                raise OutputError(f"{failure}: {writer.errorMessage()}")
    finally:
        del writer  # a traceback would keep the file open, and Windows could not delete it
    return {old: new for old, new in names if new != old}
