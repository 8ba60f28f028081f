"""QGIS layers as core objects. Functions that take a layer belong on the layer's own thread."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsFeatureRequest,
    QgsFeatureSource,
    QgsMapLayer,
    QgsPalettedRasterRenderer,
    QgsProcessingFeatureSource,
    QgsProviderRegistry,
    QgsRasterLayer,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QDate, QDateTime, Qt, QVariant

from ..core.errors import InputError
from ..core.progress import SILENT, Progress
from ..core.rasters.access import gdal_errors
from ..core.rasters.bands import Kind
from ..core.rasters.source import Raster, with_open_options
from ..core.samples.areas import Areas, own_fields
from ..core.wording import listed

Styles = dict[object, tuple[str, str]]  # label: (name, colour)


def raster_of(layer: QgsMapLayer, kind: Kind = Kind.CONTINUOUS) -> Raster:
    """With the CRS and the nodata values that the layer's properties set."""
    if not isinstance(layer, QgsRasterLayer):
        raise InputError(f"“{layer.name()}” is not a raster layer.")
    if layer.providerType() != "gdal":
        pictures = layer.providerType() in ("wms", "arcgismapserver")
        trouble = "holds pictures, not values" if pictures else "is not a file that GDAL can read"
        raise InputError(
            f"“{layer.name()}” {trouble}. Save a copy first: right-click the layer, choose "
            "Export > Save As…, and use the GeoTIFF."
        )
    if not layer.isValid():
        raise InputError(f"The raster “{layer.name()}” cannot be opened; its file may have moved.")
    provider = layer.dataProvider()
    nodata, ignored = {}, set()
    for band in range(1, layer.bandCount() + 1):
        # QGIS compares these with scaled values, and the core with stored ones.
        scale, offset = provider.bandScale(band), provider.bandOffset(band)
        ranges = [
            _stored_range(r.min(), r.max(), scale, offset) for r in provider.userNoDataValues(band)
        ]
        if ranges:
            nodata[band] = ranges
        if provider.sourceHasNoDataValue(band) and not provider.useSourceNoDataValue(band):
            ignored.add(band)
    crs = _wkt_of(layer.crs()) if layer.crs() != provider.crs() else ""
    return Raster(_gdal_name(layer), layer.name(), kind, crs, nodata, frozenset(ignored))


def _wkt_of(crs: QgsCoordinateReferenceSystem) -> str:
    variant = QgsCoordinateReferenceSystem.WktVariant.WKT_PREFERRED_GDAL
    return crs.toWkt(variant) if crs.isValid() else ""


def crs_of(wkt: str) -> QgsCoordinateReferenceSystem:
    return QgsCoordinateReferenceSystem.fromWkt(wkt) if wkt else QgsCoordinateReferenceSystem()


def keep_crs(wkt: str) -> None:
    """Call it on the main thread, before a worker calls `crs_of`.

    QGIS caches a CRS, and voids it when the thread that first made it ends. Transforms that still
    use it then silently leave points where they are.
    """
    crs_of(wkt)


def file_of(layer: QgsMapLayer) -> str:
    parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    return parts.get("path") or ""


def raster_styles(layer: QgsRasterLayer) -> Styles:
    renderer = layer.renderer()
    if not isinstance(renderer, QgsPalettedRasterRenderer):
        return {}
    return {entry.value: (entry.label, entry.color.name()) for entry in renderer.classes()}


def vector_styles(layer: QgsVectorLayer, class_field: str) -> Styles:
    """Names and colours from a style that is categorised on the class field."""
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


def areas_of(
    source: QgsFeatureSource,
    class_field: str,
    crs: str,
    context: QgsCoordinateTransformContext,
    styles: Styles | None = None,
    progress: Progress = SILENT,
) -> Areas:
    """The features that QGIS shows, in `crs`. Lacking either CRS, they stay as they are."""
    names = source.fields().names()
    if not class_field:
        raise InputError(f"Choose a class field of “{source.sourceName()}”: {listed(names)}.")
    own, ids = own_fields(names), list[object]()
    geometries, (labels, *columns) = read_features(
        source, [class_field, *own], crs, context, progress, ids
    )
    subject = f"The field “{class_field}” of “{source.sourceName()}”"
    return Areas.from_columns(geometries, ids, labels, dict(zip(own, columns)), subject, styles)


def read_features(
    source: QgsFeatureSource,
    names: Sequence[str],
    crs: str,
    context: QgsCoordinateTransformContext,
    progress: Progress = SILENT,
    ids: list[object] | None = None,
) -> tuple[list[bytes], list[list[object]]]:
    """WKB in `crs`, and a column of plain values for each of the fields `names`. Fills `ids`."""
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
            for column, index in zip(columns, indices):
                column.append(plain_value(feature.attribute(index)))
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


def plain_value(value: Any) -> object:
    """An attribute without Qt's types. NULL becomes None."""
    if isinstance(value, QVariant):
        return None if value.isNull() else value.value()
    if isinstance(value, (QDate, QDateTime)):
        return value.toString(Qt.DateFormat.ISODate)
    return str(value) if isinstance(value, (list, dict)) else value


def _gdal_name(layer: QgsRasterLayer) -> str:
    """QGIS appends options after a bar, which GDAL does not read."""
    if "|" not in layer.source():
        return layer.source()
    parts = QgsProviderRegistry.instance().decodeUri("gdal", layer.source())
    options = parts.pop("openOptions", None)
    for key in ("credentialOptions", "authcfg"):
        parts.pop(key, None)
    uri = QgsProviderRegistry.instance().encodeUri("gdal", parts)
    return with_open_options(uri, layer.name(), options) if options else uri


def _stored_range(low: float, high: float, scale: float, offset: float) -> tuple[float, float]:
    ends = (-math.inf if math.isnan(low) else low, math.inf if math.isnan(high) else high)
    if (scale, offset) == (1, 0):
        return ends
    first, last = sorted((end - offset) / scale for end in ends)
    return first - 1e-3, last + 1e-3
