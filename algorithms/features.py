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

from ..core.base.errors import InputError
from ..core.base.progress import SILENT, Progress
from ..core.base.wording import listed
from ..core.rasters.access import gdal_errors
from ..core.samples.areas import Areas, own_fields
from .layers import Styles, crs_of, plain_value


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
