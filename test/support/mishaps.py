"""Runs in the desktop: QGIS is killed, or the plugin is reloaded, in the middle of the work."""

import gc
import os
import signal
import sys
from pathlib import Path

import qgis.utils
from qgis.core import QgsApplication
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QObject
from qgis.PyQt.QtWidgets import QToolButton

from desk import at, colour_at, draw_stripes, zoom_to_scene
from dock_user import deliver_events, wait_until
from kept_projects import contents
from synthetic import Scene


def draw_and_be_killed(user, folder):
    """Save the project with four areas, and draw a fifth."""
    _start_work(user, folder)
    user.project.write(f"{folder}/project.qgz")
    user.drag(at(45, 30), at(48, 30))
    user.settle()
    os.kill(os.getpid(), signal.SIGKILL)


def recover(user, folder):
    user.iface.mainWindow().setGeometry(0, 0, 1366, 768)
    user.iface.addProject(f"{folder}/project.qgz")
    user.settle()
    seen = {"saved": user.workbench.areas.layer.featureCount()}
    for tab in user.page_titles():
        user.open_tab(tab)
    seen["collected alive"] = _collect_garbage()
    wait_until(lambda: _offers(user))
    user.click_on_screen(_offers(user)[0])
    user.settle()
    wait_until(lambda: not _offers(user))
    return seen | {"recovered": user.workbench.areas.layer.featureCount()}


def reload(user, folder):
    """Reload with work that was never saved, and then go on drawing and training."""
    _start_work(user, folder)
    user.workbench.sampler.exclude(slice(7))
    user.settle()
    user.tick("map_list", "H2")
    user.settle()
    hidden = user.project.layerTreeRoot().findLayer(user.live_layer("H2").id())
    hidden.setItemVisibilityChecked(False)
    user.open_tab("Network")
    user.widget("snapshot_slider").setValue(4)
    before, modules = _state(user), _modules()

    assert qgis.utils.reloadPlugin("terraglass")
    user.plugin = qgis.utils.plugins["terraglass"]
    after = _state(user)
    stale = [name for name, module in _modules().items() if modules.get(name) is module]
    del modules
    gc.collect()
    user.open_tab("Network")
    user.click_on_screen(user.widget("circle_tool"))
    user.drag(at(45, 30), at(48, 30))
    user.settle()
    user.click_on_screen(user.widget("train"))
    user.settle()
    return {
        "before": before,
        "after": after,
        "stale modules": stale,
        "offers": len(_offers(user)),
        "areas": user.workbench.areas.layer.featureCount(),
        "accuracy": user.workbench.runs.current.validation.scores.overall,
    }


def _start_work(user, folder):
    user.iface.mainWindow().setGeometry(0, 0, 1366, 768)
    user.add_raster(Scene(Path(folder)).raster, "bands")
    user.open_dock()
    user.workbench.choice.choose("mlp", {"hidden": "4", "epochs": 12})
    zoom_to_scene(user)
    draw_stripes(user)


def _state(user):
    zoom_to_scene(user)
    user.settle()
    provider = QgsApplication.processingRegistry().providerById("terraglass")
    return {
        "tools": sorted(algorithm.id() for algorithm in provider.algorithms()),
        "work": contents(user),
        "canvas": [colour_at(user, at(column, 28)) for column in (5, 55)],
        "unsaved": user.project.isDirty(),
    }


def _modules():
    return {name: it for name, it in sys.modules.items() if name.split(".")[0] == "terraglass"}


def _offers(user):
    buttons = user.iface.messageBar().findChildren(QToolButton)
    return [button for button in buttons if button.text() == "Recover" and button.isVisible()]


def _collect_garbage():
    """Collect, and return the Qt objects that live on in C++ although Python has dropped them.

    PyQt empties the lambdas that are connected to such an object, and calling one then crashes.
    """
    deliver_events()
    gc.set_debug(gc.DEBUG_SAVEALL)
    gc.collect()
    gc.set_debug(0)
    objects = [it for it in gc.garbage if isinstance(it, QObject)]
    alive = [repr(it) for it in objects if not (sip.isdeleted(it) or sip.ispyowned(it))]
    del objects
    gc.garbage.clear()
    gc.collect()
    return alive
