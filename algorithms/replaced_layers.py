"""Layers whose file has just been replaced by a new result."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from qgis.core import QgsDataProvider, QgsProcessingContext, QgsRasterLayer
from qgis.PyQt.QtCore import QThread

from ..core.base.staging import file_identity, writing
from .layers import file_of


def reopen_replaced(context: QgsProcessingContext, outputs: Iterable[str]) -> None:
    """QGIS would go on showing the old cells and legend, and hand them to the next tool."""
    replaced = set(map(file_identity, outputs))
    for store in filter(None, (context.project(), context.temporaryLayerStore())):
        if store.thread() != QThread.currentThread():
            continue  # the modeler may finish a step on its worker, which must not touch these
        for layer in store.mapLayers().values():
            if isinstance(layer, QgsRasterLayer) and file_identity(file_of(layer)) in replaced:
                _reopen(layer)


def _reopen(layer: QgsRasterLayer) -> None:
    # As it closes the old file, GDAL saves that file's statistics and legend over the new ones.
    sidecar = Path(f"{file_of(layer)}.aux.xml")
    with writing(sidecar):
        fresh = sidecar.read_bytes() if sidecar.exists() else b""
        layer.dataProvider().reloadData()
        if fresh:
            sidecar.write_bytes(fresh)
        else:
            sidecar.unlink(missing_ok=True)
    layer.setDataSource(layer.source(), layer.name(), "gdal", QgsDataProvider.ProviderOptions())
    layer.loadDefaultStyle()
    layer.triggerRepaint()
