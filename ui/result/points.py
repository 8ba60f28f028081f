"""The points of a validation sample, as a layer whose labels are written straight to its file."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from qgis.core import (
    QgsGeometry,
    QgsMapLayer,
    QgsMarkerSymbol,
    QgsProcessingUtils,
    QgsSingleSymbolRenderer,
    QgsVectorDataProvider,
    QgsVectorLayer,
)

from ...algorithms.layers.features import SourceLayer
from ...algorithms.layers.rasters import file_of
from ...algorithms.resources import tr
from ...core.accuracy.weighting import STRATUM_FIELD, WEIGHT_FIELD, Design
from ...core.base.defaults import LABEL_FIELD
from ...core.base.errors import InputError, OutputError
from ...core.samples.areas import Areas, areas_in
from ...core.targets.legend import label_key


class Points(NamedTuple):
    """What the layer held when it was read, in the map's CRS."""

    areas: Areas
    design: Design | None

    @classmethod
    def read(cls, layer: SourceLayer) -> Points:
        return cls(areas_in(layer, LABEL_FIELD), Design.read(layer))

    @property
    def labels(self) -> list[str]:
        """Each point's label as text, which is empty if it has none."""
        return ["" if label_key(label) is None else str(label) for label in self.areas.labels]

    def geometry(self, position: int) -> QgsGeometry:
        geometry = QgsGeometry()
        geometry.fromWkb(self.areas.geometries[position])
        return geometry


def is_sample(layer: QgsMapLayer | None) -> bool:
    """Return whether a layer has the fields that Validation sample writes."""
    return isinstance(layer, QgsVectorLayer) and all(
        layer.fields().lookupField(name) >= 0 for name in (LABEL_FIELD, STRATUM_FIELD, WEIGHT_FIELD)
    )


def open_points(path: Path) -> QgsVectorLayer:
    """Return the layer of a sample's file. All points look alike, which gives no class away."""
    layer = QgsVectorLayer(str(path), path.stem, "ogr")
    look = {"color": "white", "outline_color": "black", "size": "1.6"}
    layer.setRenderer(QgsSingleSymbolRenderer(QgsMarkerSymbol.createSimple(look)))
    return layer


def is_temporary(path: Path) -> bool:
    """Return whether QGIS deletes this file when it ends."""
    return Path(QgsProcessingUtils.tempFolder()) in path.parents


def require_lasting(layer: QgsVectorLayer) -> None:
    """Refuse a layer in which labels could not be kept."""
    writable = QgsVectorDataProvider.Capability.ChangeAttributeValues
    if layer.providerType() == "memory" or is_temporary(Path(file_of(layer))):
        trouble = "“{}” is a temporary layer, so its labels would be lost. Save it as a file first."
    elif layer.isEditable():
        trouble = "“{}” is being edited. Save the edits and switch editing off first."
    elif layer.readOnly() or not layer.dataProvider().capabilities() & writable:
        trouble = "“{}” is read-only, so it cannot take labels."
    else:
        return
    raise InputError(tr(trouble).format(layer.name()))


def write_label(layer: QgsVectorLayer, feature: object, label: str) -> None:
    """Write a label past QGIS's edit buffer, which a crash would lose. No text clears it."""
    require_lasting(layer)
    provider = layer.dataProvider()
    provider.clearErrors()
    change = {feature: {provider.fields().lookupField(LABEL_FIELD): label or None}}
    if not provider.changeAttributeValues(change) or provider.hasErrors():
        failure = tr("The label cannot be written to “{}”.").format(file_of(layer))
        raise OutputError(" ".join([failure, *provider.errors()[-1:]]))
