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
_BOX, _COLUMN, _ROW = QSizeF(215, 30), 250, 100


class ModelBuilder:
    def __init__(self, title: str, summary: str = "") -> None:
        self.model = QgsProcessingModelAlgorithm(title, "Terraglass")
        self._help = {"ALG_DESC": summary, "SHORT_DESCRIPTION": summary.partition(". ")[0] + "."}
        self._order: list[str] = []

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
        for name, value in values.items():
            entries = value if isinstance(value, list) else [value]
            child.addParameterSources(
                name, [e if isinstance(e, Link) else Link.fromStaticValue(e) for e in entries]
            )
        self.model.addChildAlgorithm(_placed(child, title, place))

    def give(self, key: str, name: str, title: str, place: Place) -> None:
        """Make a step's output one of the chain's, under the name `key:name`."""
        child, output = self.model.childAlgorithm(key), QgsProcessingModelOutput(name)
        output.setChildId(key)
        output.setChildOutputName(name)
        child.setModelOutputs({**child.modelOutputs(), name: _placed(output, title, place)})
        self._help[f"{key}:{name}"] = child.algorithm().parameterDefinition(name).help()

    def finished(self) -> QgsProcessingModelAlgorithm:
        self.model.setHelpContent(self._help)
        self.model.setParameterOrder(self._order)
        self.model.updateDestinationParameters()
        return self.model


def _placed(component: Any, title: str, place: Place) -> Any:
    component.setDescription(title)
    component.setSize(_BOX)
    component.setPosition(QPointF(135 + _COLUMN * place[0], 45 + _ROW * place[1]))
    return component
