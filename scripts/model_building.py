"""Putting modeler chains together in code."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsApplication,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelOutput,
    QgsProcessingModelParameter,
    QgsProcessingParameters,
)
from qgis.PyQt.QtCore import QPointF, QSizeF

Link = QgsProcessingModelChildParameterSource
Place = tuple[float, float]  # column, row
_BOX, _COLUMN, _ROW = QSizeF(225, 36), 265, 100


def output(step: str, name: str = "OUTPUT") -> Link:
    return Link.fromChildOutput(step, name)


class ModelBuilder:
    def __init__(self, title: str, summary: str = "") -> None:
        self.model = QgsProcessingModelAlgorithm(title, "Terraglass")
        self._help = {"ALG_DESC": summary, "SHORT_DESCRIPTION": summary.partition(". ")[0] + "."}
        self._order: list[str] = []
        self._places: dict[str, Place] = {}

    def ask(
        self,
        like: str,
        place: Place,
        name: str = "",
        title: str = "",
        help: str = "",
        **changes: Any,
    ) -> Link:
        """Add an input that copies a parameter such as `terraglass:lump:SIZE`.

        `changes` are keys of the parameter's variant map. The dialog keeps the calls' order.
        """
        algorithm, _, original = like.rpartition(":")
        registry = QgsApplication.processingRegistry()
        stored = registry.algorithmById(algorithm).parameterDefinition(original).toVariantMap()
        given = {"name": name, "description": title, "help": help}
        stored |= {key: text for key, text in given.items() if text} | changes
        name, parameter = stored["name"], QgsProcessingParameters.parameterFromVariantMap(stored)
        self._help[name] = stored["help"]
        self._order.append(name)
        component = _placed(QgsProcessingModelParameter(name), name, place)
        self.model.addModelParameter(parameter, component)
        return Link.fromModelParameter(name)

    def step(self, key: str, algorithm: str, title: str, place: Place, **values: Any) -> None:
        """Values are links, lists of links, or constants."""
        child = QgsProcessingModelChildAlgorithm(algorithm)
        child.setChildId(key)
        self._places[key] = place
        # The modeler of QGIS 3.22 calls a step invalid unless its defaults are written out.
        defaults = {
            parameter.name(): parameter.defaultValue()
            for parameter in child.algorithm().parameterDefinitions()
            if not (parameter.isDestination() or parameter.flags() & parameter.Flag.FlagOptional)
        }
        for name, value in (defaults | values).items():
            entries = value if isinstance(value, list) else [value]
            child.addParameterSources(
                name, [e if isinstance(e, Link) else Link.fromStaticValue(e) for e in entries]
            )
        self.model.addChildAlgorithm(_placed(child, title, place))

    def give(self, key: str, needed: str = "", **titles: str) -> None:
        """Make some of a step's outputs the chain's.

        A title's last word names the layer that QGIS loads, and the parameter: `train:Report`.
        `needed` is an optional output that a later step reads, so that it must not be skipped.
        """
        child, outputs = self.model.childAlgorithm(key), {}
        column, row = self._places[key]
        for index, (own, title) in enumerate(titles.items()):
            name = title.split()[-1].title()
            result = QgsProcessingModelOutput(name)
            result.setChildId(key)
            result.setMandatory(own == needed)
            result.setChildOutputName(own)
            outputs[name] = _placed(result, title, (column + 1.2, row + 0.25 + 0.45 * index))
            self._help[f"{key}:{name}"] = child.algorithm().parameterDefinition(own).help()
        child.setModelOutputs(outputs)

    def finished(self) -> QgsProcessingModelAlgorithm:
        self.model.setHelpContent(self._help)
        self.model.setParameterOrder(self._order)
        self.model.updateDestinationParameters()
        return self.model


def _placed(component: Any, title: str, place: Place) -> Any:
    component.setDescription(title)
    component.setSize(_BOX)
    component.setPosition(QPointF(135 + _COLUMN * place[0], 70 + _ROW * place[1]))
    return component
