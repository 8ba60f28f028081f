"""Parameters as scripts give them: options by name, and slips that QGIS passes or leaves vague."""

from __future__ import annotations

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterEnum,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterNumber,
)

from ...core.base.wording import listed


def options_by_position(
    algorithm: QgsProcessingAlgorithm, parameters: Mapping[str, Any]
) -> dict[str, Any]:
    """Return the parameters with options' names turned into positions, which Processing needs."""
    converted = dict(parameters)
    for name, value in parameters.items():
        definition = algorithm.parameterDefinition(name)
        if isinstance(definition, QgsProcessingParameterEnum) and value is not None:
            known = {option.casefold(): i for i, option in enumerate(definition.options())}
            several = definition.allowMultiple() and isinstance(value, (str, list))
            if several:
                chosen = value.split(",") if isinstance(value, str) else value
                converted[name] = [known.get(str(v).strip().casefold(), v) for v in chosen]
            elif isinstance(value, str):
                converted[name] = known.get(value.casefold(), value)
    return converted


def misspelling(algorithm: QgsProcessingAlgorithm, parameters: Mapping[str, Any]) -> str:
    """Return a message on a misspelt parameter, which QGIS would ignore, or an empty text.

    Other unknown names pass, since scripts hand one dictionary to several tools.
    """
    names = {definition.name() for definition in algorithm.parameterDefinitions()}
    for name in sorted(parameters.keys() - names):
        if meant := get_close_matches(name.upper(), names - parameters.keys(), 1, cutoff=0.8):
            return f"There is no parameter {name}. Did you mean {meant[0]}?"
    return ""


def advice(
    algorithm: QgsProcessingAlgorithm, parameters: Mapping[str, Any], context: QgsProcessingContext
) -> str:
    """Return what the first refused parameter would take, which QGIS's own message leaves out."""
    for definition in algorithm.parameterDefinitions():
        if not definition.checkValueIsAcceptable(parameters.get(definition.name()), context):
            return _takes(definition)
    return ""


def _takes(definition: QgsProcessingParameterDefinition) -> str:
    if isinstance(definition, QgsProcessingParameterEnum):
        return f"The options are {listed(definition.options())}."
    if isinstance(definition, QgsProcessingParameterNumber):
        return f"It takes a number from {definition.minimum():g} to {definition.maximum():g}."
    if isinstance(definition, QgsProcessingParameterMultipleLayers):
        return (
            "Each must be a raster or a satellite product that can be opened. In qgis_process, "
            f"repeat {definition.name()}= for each file, without commas or wildcards."
        )
    return ""
