"""As much of the desktop as the dock needs, from QGIS's own widgets."""

from unittest import mock

import numpy as np
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsLayerTreeModel,
    QgsMapRendererParallelJob,
    QgsProject,
    QgsRectangle,
)
from qgis.gui import QgsLayerTreeMapCanvasBridge, QgsLayerTreeView, QgsMapCanvas, QgsMessageBar
from qgis.PyQt.QtCore import QSize
from qgis.PyQt.QtWidgets import QMainWindow, QToolButton

from dock_user import rgb_of, wait_until
from synthetic import CELL, NORTH, UTM, WEST


class Desk:
    """Stands in for `iface`."""

    def __init__(self):
        self.window, self.canvas, self.bar = QMainWindow(), QgsMapCanvas(), QgsMessageBar()
        self.canvas.setCachingEnabled(True)
        self.canvas.setParallelRenderingEnabled(True)
        self.canvas.setFixedSize(542, 362)
        self.window.setCentralWidget(self.canvas)
        root = QgsProject.instance().layerTreeRoot()
        self.bridge = QgsLayerTreeMapCanvasBridge(root, self.canvas, self.window)
        self.canvas.setDestinationCrs(QgsCoordinateReferenceSystem.fromEpsgId(UTM))
        self.tree = QgsLayerTreeView()
        self.tree.setModel(QgsLayerTreeModel(root, self.tree))
        self.messages, self.actions, self.layer_actions = [], [], []
        self.bar.pushMessage = lambda title, text, *rest: self.messages.append(text)
        self.addDockWidget = self.window.addDockWidget
        self.removeDockWidget = self.window.removeDockWidget
        self.addToolBarIcon, self.removeToolBarIcon = self.actions.append, self.actions.remove
        self.removeCustomActionForLayerType = self.layer_actions.remove
        self.activeLayer = self.tree.currentLayer
        self.window.resize(930, 700)
        self.window.show()

    @property
    def offers(self):
        """The questions in the message bar."""
        return self.bar.items()

    def answer(self, choice):
        (offer,) = self.offers
        (button,) = (it for it in offer.findChildren(QToolButton) if it.text() == choice)
        button.click()

    def mainWindow(self):
        return self.window

    def mapCanvas(self):
        return self.canvas

    def messageBar(self):
        return self.bar

    def iconSize(self, docked):
        return QSize(16, 16)

    def rasterMenu(self):
        return self.window.menuBar()

    def addCustomActionForLayerType(self, action, menu, kind, every_layer):
        self.layer_actions.append(action)

    def addCustomActionForLayer(self, action, layer):
        assert action in self.layer_actions

    def legend_of(self, layer):
        node = QgsProject.instance().layerTreeRoot().findLayer(layer.id())
        return self.tree.layerTreeModel().layerLegendNodes(node)


def at(column, row):
    """The place of a cell's centre on the default grid."""
    return WEST + (column + 0.5) * CELL, NORTH - (row + 0.5) * CELL


def zoom_to_scene(user):
    user.canvas.setExtent(QgsRectangle(WEST, NORTH - 60 * CELL, WEST + 90 * CELL, NORTH))
    user.canvas.refresh()


def draw_stripes(user):
    """Two circles in each of the scene's first two stripes, as the first two classes."""
    user.click("circle_tool")
    for key, column in (("1", 15), ("2", 45)):
        user.press(key)
        for row in (12, 45):
            user.drag(at(column, row), at(column + 4, row))
    user.settle()


def colour_at(user, place):
    pixel = user.pixel(place)
    return "#" + np.ascontiguousarray(user.picture()[pixel.y(), pixel.x()]).tobytes().hex()


def handed_parameters(user, action):
    """What an action, by its name or as a function, would fill a Processing dialog with."""
    handed = []
    with mock.patch.object(user.services.handoff, "open", lambda tool, given: handed.append(given)):
        user.trigger(action) if isinstance(action, str) else action()
        wait_until(lambda: handed)
    return handed[0]


def save_as_raster(user, title):
    """Choose “Save as Raster…” in a live layer's own menu."""
    user.iface.tree.setCurrentLayer(user.live_layer(title))
    (action,) = user.iface.layer_actions
    action.trigger()


def show_cells(user, column, row, pixels_a_cell):
    size = user.canvas.mapSettings().outputSize()
    corner = at(column - 0.5, row - 0.5)
    far = at(column - 0.5 + size.width() / pixels_a_cell, row - 0.5 + size.height() / pixels_a_cell)
    user.canvas.setExtent(QgsRectangle(*corner, *far))
    user.canvas.refresh()
    user.settle()


def rendered(settings):
    job = QgsMapRendererParallelJob(settings)
    job.start()
    job.waitForFinished()
    return rgb_of(job.renderedImage())
