"""QGIS's lists of layers and fields, made to show the workbench's choice and nothing else."""

from __future__ import annotations

from typing import Any, Callable

from qgis.core import QgsProject
from qgis.gui import QgsFieldComboBox, QgsMapLayerComboBox
from qgis.PyQt.QtCore import QEvent, QObject

from ..state.lifetime import Soon
from .basics import narrow


class _NoTips(QObject):
    """Blocks a list's tooltips, into which QGIS writes layer and field names as raw HTML."""

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        return bool(event.type() == QEvent.Type.ToolTip)


class LayerBox(QgsMapLayerComboBox):
    """A layer box that stays on `chosen_id`. QGIS's own jumps as layers come and go.

    Only `activated` is the user's doing.
    """

    def __init__(self, name: str, kinds: Any, empty: str, chosen_id: Callable[[], str]) -> None:
        super().__init__()
        self._chosen_id = chosen_id
        narrow(self).setObjectName(name)
        self.setFilters(kinds)
        self.setAllowEmptyLayer(True, empty)
        self.view().viewport().installEventFilter(_NoTips(self))
        soon = Soon(self, self.refresh)
        self.model().rowsInserted.connect(soon.request)
        self.model().rowsRemoved.connect(soon.request)
        self.refresh()

    @property
    def layer_id(self) -> str:
        return self.currentLayer().id() if self.currentLayer() else ""

    def refresh(self) -> None:
        if layer := QgsProject.instance().mapLayer(self._chosen_id()):
            self.setLayer(layer)
        else:
            self.setCurrentIndex(0)


def field_box(name: str) -> QgsFieldComboBox:
    box = narrow(QgsFieldComboBox(), 6)
    box.setObjectName(name)
    box.view().viewport().installEventFilter(_NoTips(box))
    return box
