"""A window of its own for a view that the dock is too narrow for."""

from __future__ import annotations

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QWidget

from ...algorithms.resources import tr
from ..state.lifetime import AtEnd
from ..widgets.basics import column
from ..widgets.lazy_view import LazyView

_SHARE_OF_SCREEN = 0.8


class LargeWindow(QWidget):
    """It stays above QGIS's window without blocking it, and stays open when the tab changes."""

    def __init__(self, owner: QWidget, view: LazyView) -> None:
        super().__init__(owner, Qt.WindowType.Window)
        self.setObjectName("network_window")
        self.setWindowTitle(tr("Terraglass: network"))
        self.view = view
        AtEnd(self, self.close)
        column(self, view, margin=0)
        self.resize(owner.screen().availableSize() * _SHARE_OF_SCREEN)
