"""QGIS vector layers as core objects."""

from __future__ import annotations

from collections.abc import Sequence

from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsFeatureRequest,
    QgsFeatureSource,
    QgsProcessingFeatureSource,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QUrl, QUrlQuery

from ..core.base.errors import InputError
from ..core.base.progress import SILENT, Progress
from ..core.base.wording import listed
from ..core.rasters.access import gdal_errors
from ..core.samples.areas import Areas, areas_in
from ..core.samples.layers import Features
from .layers import Styles, crs_of, plain_value

_PLAIN = (int, float, str)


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


class SourceLayer:
    """The features that QGIS shows, as the core's `Layer`."""

    def __init__(
        self,
        source: QgsFeatureSource,
        crs: str,
        context: QgsCoordinateTransformContext,
        progress: Progress = SILENT,
        unread: int = 0,
    ) -> None:
        """Wrap a source. Its features are moved to `crs`, unless either CRS is missing."""
        self.name, self.fields = source.sourceName(), source.fields().names()
        self.crs, self.unread = crs, unread
        self._source, self._context, self._progress = source, context, progress

    def read(self, names: Sequence[str]) -> Features:
        """Return the features' WKB, their ids, and a column for each of these fields."""
        ids: list[object] = []
        geometries, columns = read_features(
            self._source, names, self.crs, self._context, self._progress, ids
        )
        return geometries, ids, columns


def areas_of(
    source: QgsFeatureSource,
    class_field: str,
    crs: str,
    context: QgsCoordinateTransformContext,
    styles: Styles | None = None,
    progress: Progress = SILENT,
    unread: int = 0,
) -> Areas:
    """Return the features that QGIS shows, in `crs`. Without either CRS, they stay as they are."""
    layer = SourceLayer(source, crs, context, progress, unread)
    if not class_field:
        raise InputError(f"Choose a class field of “{layer.name}”: {listed(layer.fields)}.")
    return areas_in(layer, class_field, styles=styles)


def unread_rows(layer: QgsVectorLayer) -> int:
    """Return how many rows a delimited text layer dropped because of their coordinates."""
    if layer.providerType() != "delimitedtext" or not layer.isSpatial():
        return 0
    url = QUrl.fromEncoded(layer.source().encode())
    query = QUrlQuery(url)
    for key in ("xField", "yField", "zField", "mField", "wktField", "geomType", "spatialIndex"):
        query.removeAllQueryItems(key)
    query.addQueryItem("geomType", "none")
    url.setQuery(query)
    rows = QgsVectorLayer(bytes(url.toEncoded()).decode(), "rows", "delimitedtext")
    return max(rows.featureCount() - layer.featureCount(), 0) if rows.isValid() else 0


def read_features(
    source: QgsFeatureSource,
    names: Sequence[str],
    crs: str,
    context: QgsCoordinateTransformContext,
    progress: Progress = SILENT,
    ids: list[object] | None = None,
) -> tuple[list[bytes], list[list[object]]]:
    """Return WKB in `crs`, and a column of plain values for each field in `names`. Fill `ids`."""
    indices = [source.fields().lookupField(name) for name in names]
    if -1 in indices:
        raise InputError(
            f"“{source.sourceName()}” has no field “{names[indices.index(-1)]}”. "
            f"It has {listed(source.fields().names())}."
        )
    request = _feature_request(source, crs, context).setSubsetOfAttributes(indices)
    # Processing would refuse or drop self-intersecting polygons, which rasterise well enough.
    unchecked = QgsProcessingFeatureSource.Flag.FlagSkipGeometryValidityChecks
    flags = [unchecked] if isinstance(source, QgsProcessingFeatureSource) else []
    geometries: list[bytes] = []
    columns: list[list[object]] = [[] for _ in names]
    expected = source.featureCount()
    # At a damaged record QGIS ends the features, or empties them, and only GDAL tells.
    with gdal_errors(f"“{source.sourceName()}” cannot be read; it may be cut short or damaged"):
        for count, feature in enumerate(source.getFeatures(request, *flags)):
            if count % 256 == 0:
                progress.advance(count / max(expected, count + 1))
            geometries.append(bytes(feature.geometry().asWkb()))
            if ids is not None:
                ids.append(feature.id())
            attributes = feature.attributes()
            for column, index in zip(columns, indices):
                value = attributes[index]
                column.append(value if type(value) in _PLAIN else plain_value(value))
    return geometries, columns


def _feature_request(
    source: QgsFeatureSource, crs: str, context: QgsCoordinateTransformContext
) -> QgsFeatureRequest:
    request, own, target = QgsFeatureRequest(), source.sourceCrs(), crs_of(crs)
    if own.isValid() and target.isValid():
        if not QgsCoordinateTransform(own, target, context).isValid():
            raise InputError(f"“{source.sourceName()}” cannot be transformed to the rasters' CRS.")
        request.setDestinationCrs(target, context)
    return request
