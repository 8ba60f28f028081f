"""A chain's steps each guard their own inputs, but a late step knows nothing of an early one's."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingParameters,
)

from ..core.base.staging import refuse_overwriting
from ..core.rasters.access import files_behind
from .layers import file_of


def refuse_overwriting_inputs(
    chain: QgsProcessingAlgorithm, parameters: Mapping[str, Any], context: QgsProcessingContext
) -> None:
    inputs: list[str] = []
    outputs = []
    for definition in chain.parameterDefinitions():
        value = parameters.get(definition.name())
        if isinstance(value, QgsProcessingFeatureSourceDefinition):
            value = value.source
        given = (definition, {definition.name(): value})
        if value and definition.isDestination():
            # In a context of its own, since reading a destination also books it for loading.
            spare = QgsProcessingContext()
            outputs.append(QgsProcessingParameters.parameterAsFileOutput(*given, spare))
        elif value and definition.type() in ("raster", "multilayer", "source", "vector"):
            inputs += map(file_of, QgsProcessingParameters.parameterAsLayerList(*given, context))
    refuse_overwriting(filter(os.path.isfile, outputs), files_behind(inputs))
