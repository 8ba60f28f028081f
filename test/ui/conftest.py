"""The plugin, loaded into a stand-in desktop, and someone to work it."""

import sys

import pytest
from qgis.core import QgsApplication, QgsProject
from qgis.PyQt.QtCore import QEvent, QThreadPool

from desk import Desk, zoom_to_scene
from dock_user import User, deliver_events, wait_until
from terraglass.plugin import TerraglassPlugin
from terraglass.ui.state import worker


class Log:
    """Stands in for QGIS's message log."""

    def __init__(self, errors):
        self.errors = errors

    def logMessage(self, text, *rest):
        self.errors.append(AssertionError(text))


@pytest.fixture
def user(provider, qgis_iface, tmp_path, monkeypatch):
    """An error in any slot, or an unexpected one in a worker, fails the test."""
    errors = []
    monkeypatch.setattr(sys, "excepthook", lambda kind, error, trace: errors.append(error))
    monkeypatch.setattr(worker, "QgsMessageLog", Log(errors))
    monkeypatch.setattr(QgsApplication, "qgisSettingsDirPath", lambda: str(tmp_path / "profile"))
    # The provider is already loaded, and pytest-qgis's own canvas would draw every layer again.
    monkeypatch.setattr(TerraglassPlugin, "initProcessing", lambda plugin: None)
    qgis_iface.mapCanvas().setRenderFlag(False)
    QgsProject.instance().clear()
    desk = Desk()
    plugin = TerraglassPlugin(desk)
    plugin.initGui()
    yield User(desk, plugin)
    plugin.unload()
    QgsProject.instance().clear()
    desk.canvas.setRenderFlag(False)
    # A cancelled drawing still writes to the canvas's cache when its stages have ended.
    for _ in range(3):
        wait_until(lambda: not QThreadPool.globalInstance().activeThreadCount())
        deliver_events()
    desk.window.deleteLater()
    desk.tree.deleteLater()
    deliver_events()
    QgsApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    qgis_iface.removeAllLayers()
    qgis_iface.mapCanvas().setRenderFlag(True)
    if errors:
        raise errors[0]


@pytest.fixture
def drawer(user, scene):
    """With the scene on the map and the dock open. Training is kept short."""
    user.add_raster(scene.raster, "bands")
    user.open_dock()
    user.workbench.choice.choose("mlp", {"hidden": "4", "epochs": 12})
    zoom_to_scene(user)
    return user


@pytest.fixture
def trained(drawer, scene):
    """With a network trained on the scene's own areas, whose layer is then hidden."""
    drawer.click("retrain")
    areas = drawer.add_vector(scene.areas, "areas")
    drawer.choose("areas_layer", "areas")
    drawer.project.layerTreeRoot().findLayer(areas.id()).setItemVisibilityChecked(False)
    drawer.click("train")
    drawer.settle()
    return drawer
