"""Which file and layer the value of a feature sink parameter names."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsDataSourceUri,
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingOutputLayerDefinition,
    QgsProperty,
    QgsProviderRegistry,
    QgsVectorFileWriter,
    QgsVectorLayer,
)

from ..core.base.errors import InputError
from ..core.samples.vector_file import VectorFile

_PROVIDER = re.compile(r"\w{2,}:")  # one letter is a drive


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
