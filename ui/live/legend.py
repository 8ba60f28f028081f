"""A live layer's legend, in the layer tree and in print layouts."""

from __future__ import annotations

from qgis.core import (
    QgsColorRampLegendNode,
    QgsGradientColorRamp,
    QgsGradientStop,
    QgsLayerTreeLayer,
    QgsLayerTreeModelLegendNode,
    QgsMapLayerLegend,
    QgsRasterSymbolLegendNode,
)
from qgis.PyQt import sip
from qgis.PyQt.QtGui import QColor

from ...core.rasters.styles import Categories, Colouring, Stretch

_MOST_SWATCHES = 60


class LiveLegend(QgsMapLayerLegend):
    def __init__(self) -> None:
        super().__init__()
        self._entries: list[tuple[str, str]] = []  # colours and labels
        self._is_ramp = False

    def describe(self, colouring: Colouring | None) -> None:
        """Show these colours. The layer tree is rebuilt only when they have changed."""
        entries = []
        if isinstance(colouring, Categories):
            entries = [(entry.colour, entry.name) for entry in colouring.legend.classes]
            if len(entries) > _MOST_SWATCHES:
                rest = f"and {len(entries) - _MOST_SWATCHES:,} more"
                entries[_MOST_SWATCHES:] = [("transparent", rest)]
        elif isinstance(colouring, Stretch):
            stops = colouring.stops(len(colouring.ramp))
            entries = [(stop.colour, f"{float(f'{stop.value:.3g}'):g}") for stop in stops]
        if entries != self._entries:
            self._entries, self._is_ramp = entries, isinstance(colouring, Stretch)
            self.itemsChanged.emit()

    def createLayerTreeModelLegendNodes(
        self, node: QgsLayerTreeLayer
    ) -> list[QgsLayerTreeModelLegendNode]:
        made = self._nodes(node)
        for entry in made:
            # QGIS deletes these, but its bindings do not say so for a list.
            sip.transferto(entry, None)
        return made

    def _nodes(self, node: QgsLayerTreeLayer) -> list[QgsLayerTreeModelLegendNode]:
        if not self._is_ramp:
            return [QgsRasterSymbolLegendNode(node, QColor(c), text) for c, text in self._entries]
        colours = [QColor(colour) for colour, _ in self._entries]
        stops = [QgsGradientStop(i / (len(colours) - 1), c) for i, c in enumerate(colours)]
        ramp = QgsGradientColorRamp(colours[0], colours[-1], False, stops[1:-1])
        return [QgsColorRampLegendNode(node, ramp, self._entries[0][1], self._entries[-1][1])]
