"""Three ways to a finished map. They run inside the desktop, and report what they saw."""

from pathlib import Path

import numpy as np
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QApplication, QScrollArea

import finishing
from desk import at, draw_stripes, zoom_to_scene
from dock_user import CONTROL, LEFT, wait_until
from synthetic import Scene, read_raster


def walk(user, folder):
    user.iface.mainWindow().resize(1366, 768)
    user.open_dock()
    seen = {}
    for path in (supervised, unsupervised, quantity):
        own = Path(folder, path.__name__)
        own.mkdir()
        scene = Scene(own)
        user.project.setDirty(False)
        user.iface.newProject(False)
        finishing.settle(user)
        user.add_raster(scene.raster, "bands")
        finishing.settle(user)
        zoom_to_scene(user)
        seen[path.__name__] = path(user, scene) | {"overflow": overflow(user)}
    return seen


def supervised(user, scene):
    """Draw only two of the three classes, so that the sample has an error to find."""
    for position, name in enumerate(scene.names[:2]):
        user.rename_class(position, name)
    draw_stripes(user)
    points = finishing.draw_sample(user, scene.folder, 60)
    user.click("label_points")
    shown = [layer.name() for layer in user.project.layerTreeRoot().checkedLayers()]
    label(user, scene, 20)
    reopen(user, scene)
    user.click("label_points")
    question = user.widget("point_question").text()
    label(user, scene, 40)
    finishing.settle(user)
    return {
        "shown": shown,
        "question": question,
        "labelled": sum(map(bool, finishing.stored_labels(points))),
        "hectares": {name: cells[0] for name, cells in finishing.table_of(user).items()},
        "exported": run_dialog(user, "export_accuracy")["ACCURACY"],
        "headline": user.widget("overall_accuracy").text(),
    }


def unsupervised(user, scene):
    finishing.cluster(user)
    for column, name in zip((12, 45, 78), scene.names):
        finishing.pick(user, at(column, 30))
        type_at_focus(user, f"{name}\r")
    type_at_focus(user, "mistake\r")
    user.press(Qt.Key.Key_Z, CONTROL)
    reopen(user, scene)
    finishing.click_and_save_as(user, "save_map", scene.folder / "classes.tif")
    (layer,) = user.project.mapLayersByName("classes")
    return {
        "legend": [entry.label for entry in layer.renderer().classes()],
        "right": (read_raster(scene.folder / "classes.tif") == scene.truth).mean(),
    }


def quantity(user, scene):
    finishing.learn_quantity(user, scene)
    finishing.click_and_save_as(user, "save_map", scene.folder / "clay.tif")
    value, lower, upper = (
        read_raster(scene.folder / f"clay{part}.tif") for part in ("", "_lower", "_upper")
    )
    truth = np.random.default_rng(1).normal(10 * scene.truth)
    return {
        "error": float(np.abs(value - truth).mean()),
        "coverage": ((lower <= truth) & (truth <= upper)).mean(),
    }


def label(user, scene, count):
    for _ in range(count):
        name = finishing.true_class(user, scene)
        if user.widget("label_list").findItems(name, Qt.MatchFlag.MatchEndsWith):
            finishing.press_class(user, name)
        else:
            finishing.enter(user, "other_label", name)


def type_at_focus(user, text):
    """Type where the dock has put the focus."""
    QTest.keyClicks(QApplication.focusWidget() or user.iface.mainWindow().focusWidget(), text)


def reopen(user, scene):
    # Called from Python, addProject keeps the interpreter from a live layer that it waits for.
    finishing.settle(user)
    path = str(scene.folder / "project.qgz")
    user.project.write(path)
    user.project.setDirty(False)
    user.iface.addProject(path)
    finishing.settle(user)


def run_dialog(user, button):
    user.click(button)
    dialog = user.services.handoff.dialogs[-1]
    QTest.mouseClick(dialog.runButton(), LEFT)
    wait_until(dialog.wasExecuted)
    results = dialog.results()
    dialog.close()
    return results


def overflow(user):
    """Return the pixels by which the Finish tab is wider than a dock of 380."""
    steps = user.plugin.dock.result.findChild(QScrollArea)
    needed = steps.widget().minimumSizeHint().width() + steps.verticalScrollBar().sizeHint().width()
    return max(needed, user.plugin.dock.minimumSizeHint().width(), 380) - 380
