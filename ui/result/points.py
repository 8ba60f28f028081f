"""The points of a validation sample, as a layer whose labels are written straight to its file."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, cast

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
from ...core.accuracy.design import label_fields
from ...core.accuracy.weighting import STRATUM_FIELD, WEIGHT_FIELD, Design
from ...core.base.errors import InputError, OutputError
from ...core.samples.areas import Areas, areas_in
from ...core.targets.legend import label_key


class Points(NamedTuple):
    """What the layer held when it was read, in the map's CRS."""

    labelled: Sequence[Areas]  # by field: one, or one for each date
    design: Design | None

    @classmethod
    def read(cls, layer: SourceLayer) -> Points:
        return cls([areas_in(layer, it) for it in label_fields(layer.fields)], Design.read(layer))

    @property
    def dates(self) -> int:
        """The number of labels that each point needs."""
        return len(self.labelled)

    @property
    def labels(self) -> list[str]:
        """The labels as text, point by point and date by date. A missing one is empty."""
        labels = (label for own in zip(*(it.labels for it in self.labelled)) for label in own)
        return ["" if label_key(label) is None else str(label) for label in labels]

    @property
    def finished(self) -> int:
        """The number of points that have all their labels."""
        labels = self.labels
        return sum(all(labels[at : at + self.dates]) for at in range(0, len(labels), self.dates))

    def with_label(self, position: int, label: str, layer: QgsVectorLayer) -> Points:
        """Write one of `labels` to the layer, and return the points with it."""
        (point, date), labelled = divmod(position, self.dates), list(self.labelled)
        areas = labelled[date]
        _write_label(layer, cast(Sequence, areas.ids)[point], areas.name, label)
        labels = [*areas.labels[:point], label or None, *areas.labels[point + 1 :]]
        labelled[date] = replace(areas, labels=labels)
        return self._replace(labelled=labelled)

    def geometry(self, position: int) -> QgsGeometry:
        geometry = QgsGeometry()
        geometry.fromWkb(self.labelled[0].geometries[position // self.dates])
        return geometry


def is_sample(layer: QgsMapLayer | None) -> bool:
    """Return whether a layer has the fields that Validation sample writes."""
    if not isinstance(layer, QgsVectorLayer):
        return False
    needed = (*label_fields(layer.fields().names()), STRATUM_FIELD, WEIGHT_FIELD)
    return all(layer.fields().lookupField(name) >= 0 for name in needed)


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


def _write_label(layer: QgsVectorLayer, feature: object, field: str, label: str) -> None:
    """Write a label past QGIS's edit buffer, which a crash would lose. No text clears it."""
    require_lasting(layer)
    provider = layer.dataProvider()
    provider.clearErrors()
    change = {feature: {provider.fields().lookupField(field): label or None}}
    if not provider.changeAttributeValues(change) or provider.hasErrors():
        failure = tr("The label cannot be written to “{}”.").format(file_of(layer))
        raise OutputError(" ".join([failure, *provider.errors()[-1:]]))
