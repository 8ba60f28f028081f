"""The dock itself: it makes the workbench, and lays out the panels."""

from __future__ import annotations

from typing import Any

from qgis.gui import QgsDockWidget
from qgis.PyQt.QtWidgets import QTabWidget

from ..algorithms.resources import tr
from .state.workbench import Workbench


class Dock(QgsDockWidget):
    def __init__(self, iface: Any) -> None:
        super().__init__(tr("Terraglass"), iface.mainWindow())
        self.setObjectName("terraglass_dock")
        self.workbench = Workbench(self)
        self.tabs = QTabWidget()
        self.setWidget(self.tabs)
