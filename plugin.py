"""What QGIS loads: the Processing provider and, on the desktop, the way to the dock."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from qgis.core import QgsApplication, QgsMapLayer, QgsPluginLayerType, QgsProject
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QAction, QDockWidget

from .algorithms.provider import TerraglassProvider
from .algorithms.resources import icon, tr
from .ui import PROJECT_ENTRY
from .ui.live import LAYER_TYPE

if TYPE_CHECKING:
    from .ui.dock import Dock

_DOCK_WIDTH = 380  # at which every tab and button shows


class TerraglassPlugin:
    """The dock is imported and built when it is first needed, so that QGIS starts quickly."""

    def __init__(self, iface: Any) -> None:
        self.iface = iface
        self.provider: TerraglassProvider | None = None
        self.action: QAction | None = None
        self.dock: Dock | None = None

    def initProcessing(self) -> None:
        if self.provider is None:
            self.provider = TerraglassProvider()
            QgsApplication.processingRegistry().addProvider(self.provider)

    def initGui(self) -> None:
        from .ui.chain_action import add_chain_action

        self.initProcessing()
        self._remove_chain_action = add_chain_action()
        self.action = QAction(icon(), tr("Terraglass"), self.iface.mainWindow())
        self.action.setObjectName("terraglass_action")
        self.action.setToolTip(tr("Terraglass: draw areas, train a classifier and watch it learn"))
        self.action.setCheckable(True)
        self.action.triggered.connect(self._toggle_dock)
        self.iface.addToolBarIcon(self.action)
        self.iface.rasterMenu().addAction(self.action)
        QgsApplication.pluginLayerRegistry().addPluginLayerType(_LiveLayerType(self))
        QgsProject.instance().readProject.connect(self._restore)
        self._restore()

    def show_dock(self) -> Dock:
        dock = self._built_dock()
        dock.setUserVisible(True)
        return dock

    def open_model(self, path: str | os.PathLike[str]) -> None:
        """Show a model's classification of the project's layers, which it finds by name."""
        self.show_dock().services.library.open_now(os.fspath(path))

    def unload(self) -> None:
        if self.dock is not None:
            self.dock.services.shut_down()
            self.iface.removeDockWidget(self.dock)
            self.dock.setParent(None)
            self.dock.deleteLater()
            self.dock = None
        if self.action is not None:
            self._remove_chain_action()
            QgsProject.instance().readProject.disconnect(self._restore)
            QgsApplication.pluginLayerRegistry().removePluginLayerType(LAYER_TYPE)
            self.iface.rasterMenu().removeAction(self.action)
            self.iface.removeToolBarIcon(self.action)
            self.action.deleteLater()
            self.action = None
        if self.provider is not None:
            QgsApplication.processingRegistry().removeProvider(self.provider)
            self.provider = None

    def _built_dock(self) -> Dock:
        if self.dock is None:
            from .ui.dock import Dock

            self.dock = Dock(self.iface)
            if self.action is not None:
                self.dock.openedStateChanged.connect(self.action.setChecked)
            self.iface.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self.dock)
            window = self.iface.mainWindow()
            # Stacked with the dock, Processing's panels would push the window off a small screen.
            for name in ("ProcessingToolbox", "ResultsViewer"):
                panel = window.findChild(QDockWidget, name)
                if panel and window.dockWidgetArea(panel) == window.dockWidgetArea(self.dock):
                    window.tabifyDockWidget(self.dock, panel)
            self.dock.raise_()
            window.resizeDocks([self.dock], [_DOCK_WIDTH], Qt.Orientation.Horizontal)
        return self.dock

    def _toggle_dock(self, shown: bool) -> None:
        if self.dock is None:
            from .ui.loading import import_dock

            import_dock()
        self._built_dock().setUserVisible(shown)

    def _restore(self, *document: object) -> None:
        if QgsProject.instance().entryList(PROJECT_ENTRY[0], ""):
            self._built_dock().services.restore()


class _LiveLayerType(QgsPluginLayerType):
    def __init__(self, plugin: TerraglassPlugin) -> None:
        super().__init__(LAYER_TYPE)
        self._plugin = plugin

    def createLayer(self, uri: str = "") -> QgsMapLayer:
        from .ui.live.layer import LiveLayer

        return LiveLayer()

    def showLayerProperties(self, layer: QgsMapLayer) -> bool:
        self._plugin.show_dock().show_layer(layer)
        return True
