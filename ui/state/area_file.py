"""The GeoPackage that holds drawn areas, and its style."""

from __future__ import annotations

import json
import time
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from osgeo import gdal
from qgis.core import (
    QgsApplication,
    QgsCategorizedSymbolRenderer,
    QgsCoordinateReferenceSystem,
    QgsDataProvider,
    QgsFeature,
    QgsFeatureRequest,
    QgsField,
    QgsFillSymbol,
    QgsGeometry,
    QgsMapLayer,
    QgsProject,
    QgsRendererCategory,
    QgsVectorFileWriter,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtXml import QDomDocument

from ...algorithms.layers.rasters import file_of, plain_value
from ...algorithms.resources import tr
from ...core.base.errors import OutputError
from ...core.base.staging import Staging, writing
from ...core.rasters.access import gdal_errors
from ...core.samples.fields import CODE_FIELD, SOURCE_AREA_FIELD
from ...core.targets.legend import label_key
from .class_list import CODES_PROPERTY, classes_of
from .records import AreaClass

CLASS_FIELD = "class"
FILE_PREFIX = "training-areas-"
_OWN = "terraglass/own"


def is_own(layer: QgsMapLayer) -> bool:
    """Return whether the dock made this layer, and so may write to it.

    The mark names the file, since pasting a style carries custom properties to other layers. In a
    saved project QGIS puts a prefix before that name.
    """
    name = own_name(layer)
    is_areas = isinstance(layer, QgsVectorLayer) and layer.isValid()
    return is_areas and bool(name) and file_of(layer).endswith(name)


def own_name(layer: QgsMapLayer) -> str:
    return str(layer.customProperty(_OWN) or "")


def mark_own(layer: QgsVectorLayer) -> None:
    layer.setCustomProperty(_OWN, Path(file_of(layer)).name)


def working_folder() -> Path:
    """Return the plugin's folder in the user's profile."""
    return Path(QgsApplication.qgisSettingsDirPath(), "terraglass")


def new_areas_layer(
    project: QgsProject, crs: QgsCoordinateReferenceSystem, others: Sequence[QgsField] = ()
) -> QgsVectorLayer:
    """Return an empty layer on a new working file, with other fields after the dock's own."""
    path, template = _new_path(), _template()
    template.dataProvider().addAttributes(others)
    template.updateFields()
    template.setCrs(crs)
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName, options.layerName = "GPKG", "training_areas"
    failed, reason, *_ = QgsVectorFileWriter.writeAsVectorFormatV3(
        template, str(path), project.transformContext(), options
    )
    if failed:
        path.unlink(missing_ok=True)
        raise OutputError(f"“{path}” cannot be written: {reason}")
    layer = QgsVectorLayer(str(path), tr("Training areas"), "ogr")
    layer.setCrs(crs)
    mark_own(layer)
    return layer


def copy_file(source: str, target: str) -> None:
    """Copy a GeoPackage through GDAL, since its latest edits may still be in a journal."""
    with writing(Path(target)):
        Path(target).unlink(missing_ok=True)
    with gdal_errors(f"“{target}” cannot be written", OutputError):
        gdal.VectorTranslate(target, source, options=["-f", "GPKG", "-preserve_fid"])


def move_to_copy(layer: QgsVectorLayer) -> None:
    """Copy a layer's file to a new working file, and make the layer read that."""
    old, path, crs, selected = file_of(layer), _new_path(), layer.crs(), layer.selectedFeatureIds()
    copy_file(old, str(path))
    source = layer.source().replace(old, str(path), 1)
    layer.setDataSource(source, layer.name(), "ogr", QgsDataProvider.ProviderOptions())
    layer.setCrs(crs)
    layer.selectByIds(selected)
    mark_own(layer)
    if layer.fields().lookupField(CODE_FIELD) < 0:  # release 1.0 kept no codes
        layer.dataProvider().addAttributes([_template().fields().field(CODE_FIELD)])
        layer.updateFields()
    classes = classes_of(layer, CLASS_FIELD)
    write_codes(layer, classes)
    _write_style_file(layer, classes)


def write_codes(layer: QgsVectorLayer, classes: Sequence[AreaClass]) -> bool:
    """Give each area its class's code, which Processing reads. Return whether that worked."""
    codes = {label_key(entry.label): entry.code for entry in classes}
    column = layer.fields().lookupField(CODE_FIELD)
    changes = {}
    for area in layer.getFeatures(QgsFeatureRequest().setFlags(QgsFeatureRequest.Flag.NoGeometry)):
        code = codes.get(label_key(plain_value(area[CLASS_FIELD])))
        if code != plain_value(area[column]):
            changes[area.id()] = {column: code}
    return not changes or bool(layer.dataProvider().changeAttributeValues(changes))


def _new_path() -> Path:
    folder = working_folder()
    names = (f"{FILE_PREFIX}{time.strftime('%Y-%m-%d')}-{number}.gpkg" for number in count(1))
    path = next(folder / name for name in names if not (folder / name).exists())
    with writing(path):
        folder.mkdir(parents=True, exist_ok=True)
    return path


def _template() -> QgsVectorLayer:
    fields = (f"{CODE_FIELD}:integer", f"{CLASS_FIELD}:string(0)", f"{SOURCE_AREA_FIELD}:string(0)")
    return QgsVectorLayer(f"MultiPolygon?field={'&field='.join(fields)}", "", "memory")


def area_features(
    layer: QgsVectorLayer, geometry: QgsGeometry, entry: AreaClass, like: QgsFeature | None = None
) -> list[QgsFeature]:
    """Return one feature, unless the layer's type makes several of a geometry with parts.

    Its other attributes, such as its group, are those of the area `like`.
    """
    features = []
    for part in geometry.coerceToType(layer.wkbType()):
        feature = QgsFeature(layer.fields())
        if like is not None:
            feature.setAttributes([None, *like.attributes()[1:]])  # the first is the file's id
        feature.setGeometry(part)
        feature[CLASS_FIELD], feature[CODE_FIELD] = str(entry.label), entry.code
        features.append(feature)
    return features


def add_features(layer: QgsVectorLayer, features: Sequence[QgsFeature]) -> list[QgsFeature]:
    if not features:
        return []
    written, added = layer.dataProvider().addFeatures(features)
    require_written(layer, written)
    return added


def require_written(layer: QgsVectorLayer, written: bool) -> None:
    if not written:
        reason = " ".join(layer.dataProvider().errors()[-1:])
        raise OutputError(f"“{file_of(layer)}” cannot be written. {reason}")


def style_areas(layer: QgsVectorLayer, field: str, classes: Sequence[AreaClass]) -> None:
    """Colour the areas by class."""
    categories = []
    for entry in classes:
        symbol = QgsFillSymbol.createSimple({"outline_color": "white", "outline_width": "0.35"})
        fill = QColor(entry.colour)
        fill.setAlpha(190)
        symbol.setColor(fill)
        categories.append(QgsRendererCategory(str(entry.label), symbol, entry.name))
    layer.setRenderer(QgsCategorizedSymbolRenderer(field, categories))
    layer.triggerRepaint()
    _write_style_file(layer, classes)


def _write_style_file(layer: QgsVectorLayer, classes: Sequence[AreaClass]) -> None:
    """Write the style beside the file, so that the classes survive a crash."""
    layer.setCustomProperty(
        CODES_PROPERTY, json.dumps([(entry.label, entry.code) for entry in classes])
    )
    style = QDomDocument()
    layer.exportNamedStyle(style)
    with Staging() as files:
        files.write_text(Path(file_of(layer)).with_suffix(".qml"), style.toString(2))
