"""The GeoPackage that holds drawn areas, and the class list that a layer's style stands for."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Sequence
from itertools import count
from pathlib import Path

from qgis.core import (
    QgsApplication,
    QgsCategorizedSymbolRenderer,
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsField,
    QgsFillSymbol,
    QgsGeometry,
    QgsProject,
    QgsRendererCategory,
    QgsVectorFileWriter,
    QgsVectorLayer,
    QgsWkbTypes,
)
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtXml import QDomDocument

from ...algorithms.features import vector_styles
from ...algorithms.layers import file_of, plain_value
from ...algorithms.resources import tr
from ...core.base import limits
from ...core.base.errors import OutputError
from ...core.base.staging import Staging, writing
from ...core.samples.areas import SOURCE_AREA_FIELD
from ...core.samples.samples import Samples
from ...core.targets.colours import colour_for
from ...core.targets.legend import Label, label_key
from .records import AreaClass

CLASS_FIELD = "class"
_OWN = "terraglass/own"


def is_own(layer: QgsVectorLayer) -> bool:
    """The mark names the file, since pasting a style carries custom properties to other layers."""
    return bool(layer.customProperty(_OWN) == Path(file_of(layer)).name)


def new_areas_layer(project: QgsProject, crs: QgsCoordinateReferenceSystem) -> QgsVectorLayer:
    """Beside the project, or in the user's profile while the project has no folder to write in."""
    home = project.homePath()
    profile = Path(QgsApplication.qgisSettingsDirPath(), "terraglass")
    folder = Path(home) if home and os.access(home, os.W_OK) else profile
    names = (f"training-areas-{time.strftime('%Y-%m-%d')}-{number}.gpkg" for number in count(1))
    path = next(folder / name for name in names if not (folder / name).exists())
    with writing(path):
        folder.mkdir(parents=True, exist_ok=True)

    fields = f"field={CLASS_FIELD}:string(0)&field={SOURCE_AREA_FIELD}:string(0)"
    template = QgsVectorLayer(f"MultiPolygon?{fields}", "", "memory")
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
    layer.setCustomProperty(_OWN, path.name)
    return layer


def area_features(
    layer: QgsVectorLayer, field: str, geometry: QgsGeometry, label: object
) -> list[QgsFeature]:
    """One feature, unless the layer's type makes several of a geometry with parts."""
    features = []
    for part in geometry.coerceToType(layer.wkbType()):
        feature = QgsFeature(layer.fields())
        feature.setGeometry(part)
        feature[field] = None if label is None else str(label)
        features.append(feature)
    return features


def copied_features(
    source: QgsVectorLayer, field: str, target: QgsVectorLayer, samples: Samples | None, cell: float
) -> dict[int, QgsFeature]:
    """By their originals' ids, as polygons over the same cells. Points keep their blocks."""
    kind, kinds = source.geometryType(), QgsWkbTypes.GeometryType
    reach = {kinds.PointGeometry: cell / 1000, kinds.LineGeometry: cell / 2}.get(kind)
    blocks = {}
    if samples is not None and kind == kinds.PointGeometry:
        blocks = dict(zip(samples.areas.tolist(), samples.groups.tolist()))
    known_at = source.fields().lookupField(SOURCE_AREA_FIELD)
    label_at, fields, copies = source.fields().lookupField(field), target.fields(), {}
    blank = [None] * (fields.count() - 2)  # the file's own id comes before the class and the area
    for position, original in enumerate(source.getFeatures()):
        geometry = original.geometry()
        if kind == kinds.PointGeometry and not geometry.isMultipart() and not geometry.isNull():
            box = geometry.boundingBox()
            box.grow(reach)
            parts = [QgsGeometry.fromRect(box)]  # far quicker than a buffer
            parts[0].convertToMultiType()
        else:
            parts = (geometry.buffer(reach, 2) if reach else geometry).coerceToType(
                target.wkbType()
            )
        label = plain_value(original[label_at])
        key = label_key(label)
        area = plain_value(original[known_at]) if known_at >= 0 else None
        if area in (None, "") and position in blocks:
            area = f"block {blocks[position]}"
        texts = (label if isinstance(key, str) else key, area)
        for part in parts:
            copies[original.id()] = copy = QgsFeature(fields)
            copy.setGeometry(part)
            copy.setAttributes([*blank, *(None if text is None else str(text) for text in texts)])
    return copies


def likely_class_field(layer: QgsVectorLayer) -> str:
    """The field that the style is categorised on, or one named like a class, or one of text."""

    def rank(field: QgsField) -> tuple[bool, ...]:
        name = field.name().casefold()
        named = any(word in name for word in ("class", "label", "cover", "type"))
        return bool(vector_styles(layer, name)), named, not field.isNumeric(), name != "fid"

    return max(layer.fields(), key=rank).name() if layer.fields().count() else ""


def classes_of(layer: QgsVectorLayer, field: str) -> list[AreaClass]:
    """Those in the layer's style, in its order, and then any others that the field holds."""
    index = layer.fields().lookupField(field)
    if index < 0:
        return []
    held = [plain_value(value) for value in layer.uniqueValues(index, limits.CLASSES.most + 1)]
    styles = vector_styles(layer, field)
    found: dict[Label, AreaClass] = {}
    for label in [*styles, *sorted(held, key=_reading_order)][: limits.CLASSES.most]:
        key = label_key(label)
        if key is not None and key not in found:
            name, colour = styles.get(label) or ("", unused_colour(found.values(), str(label)))
            own = " ".join(str(label).split()) if isinstance(key, str) else key
            found[key] = AreaClass(own, name.strip() or str(own), colour)
    classes = list(found.values())
    # Text labels are their own names, whatever the style calls them.
    return classes if is_numbered(classes) else [c._replace(name=str(c.label)) for c in classes]


def style_areas(layer: QgsVectorLayer, field: str, classes: Sequence[AreaClass]) -> None:
    """The style also goes beside the file, so the classes survive a project that was not saved."""
    categories = []
    for entry in classes:
        symbol = QgsFillSymbol.createSimple({"outline_color": "white", "outline_width": "0.35"})
        fill = QColor(entry.colour)
        fill.setAlpha(190)
        symbol.setColor(fill)
        categories.append(QgsRendererCategory(str(entry.label), symbol, entry.name))
    layer.setRenderer(QgsCategorizedSymbolRenderer(field, categories))
    layer.triggerRepaint()
    if file_of(layer):
        style = QDomDocument()
        layer.exportNamedStyle(style)
        with Staging() as files:
            files.write_text(Path(file_of(layer)).with_suffix(".qml"), style.toString(2))


def is_numbered(classes: Sequence[AreaClass]) -> bool:
    return bool(classes) and all(isinstance(label_key(entry.label), int) for entry in classes)


def unused_colour(classes: Iterable[AreaClass], name: str = "") -> str:
    return colour_for(name, {entry.colour for entry in classes})


def is_unnamed(entry: AreaClass) -> bool:
    return entry.name == tr("Class {}").format(entry.name.rpartition(" ")[2])


def next_class(classes: Sequence[AreaClass]) -> AreaClass:
    """A class to add. Where the labels are numbers, it gets the next one."""
    if is_numbered(classes):
        code = max(int(entry.label) for entry in classes) + 1
        return AreaClass(code, str(code), unused_colour(classes))
    taken = {label_key(entry.label) for entry in classes}
    names = (tr("Class {}").format(number) for number in count(len(classes) + 1))
    name = next(name for name in names if label_key(name) not in taken)
    return AreaClass(name, name, unused_colour(classes))


def _reading_order(label: object) -> tuple[float, str]:
    key = label_key(label)
    return (key, "") if isinstance(key, (int, float)) else (float("inf"), f"{key} {label}")
