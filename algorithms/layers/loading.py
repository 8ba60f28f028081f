"""Running code on a result's layer once Processing has loaded it, as for styles."""

from __future__ import annotations

from typing import Any, Callable

from qgis.core import (
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingLayerPostProcessorInterface,
)
from qgis.PyQt import sip


def when_loaded(
    context: QgsProcessingContext, result: str, finish: Callable[[Any], object]
) -> bool:
    """Have `finish` called on a result's layer, on the main thread. Return whether it is loaded."""
    if not context.willLoadLayerOnCompletion(result):
        return False
    details = context.layerToLoadOnCompletionDetails(result)
    finisher = details.postProcessor()
    if not isinstance(finisher, _Finisher):
        finisher = _Finisher()
        details.setPostProcessor(finisher)
        # The context owns the finisher, but does not keep its Python half alive. As its own
        # parent, that half lasts until the context deletes the other.
        sip.transferto(finisher, finisher)
    finisher.steps.append(finish)
    return True


class _Finisher(QgsProcessingLayerPostProcessorInterface):
    def __init__(self) -> None:
        super().__init__()
        self.steps: list[Callable[[Any], object]] = []

    def postProcessLayer(
        self, layer: QgsMapLayer, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> None:
        for finish in self.steps:
            finish(layer)
