"""Ways to a finished map. They run inside the desktop, and report what they saw."""

from itertools import permutations
from pathlib import Path

import numpy as np
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QAbstractScrollArea, QApplication, QToolButton, QWidget

import finishing
from desk import at, draw_stripes, zoom_to_scene
from dock_user import CONTROL, LEFT, pause, wait_until
from synthetic import Scene, box, read_raster, write_areas, write_raster


def walk(user, folder, *paths):
    """Take each of the named ways, from an empty project."""
    window, seen = user.iface.mainWindow(), {}
    window.resize(1366, 768)
    user.open_dock()
    for path in paths:
        own = Path(folder, path)
        own.mkdir()
        scene = (CrowdedScene if path == "crowded" else Scene)(own)
        user.project.setDirty(False)
        user.iface.newProject(False)
        finishing.settle(user)
        user.add_raster(scene.raster, "bands")
        finishing.settle(user)
        zoom_to_scene(user)
        seen[path] = globals()[path](user, scene) | {"layout": layout(user, own / "end.png")}
    return seen


class CrowdedScene:
    """Thirteen classes in stripes, with two areas each."""

    names = (
        *("Water", "Wetland", "Mangrove", "Dry forest", "Evergreen broadleaf forest", "Shrubland"),
        *("Pasture", "Irrigated cropland", "Orchard", "Village", "Beach", "Bare rock", "Road"),
    )

    def __init__(self, folder):
        generator, self.folder = np.random.default_rng(0), folder
        self.truth = np.tile(np.arange(90) // 7 + 1, (60, 1))
        values = generator.uniform(300, 4000, (4, 13))[:, self.truth - 1]
        noisy = generator.normal(values, 150).clip(1).astype(np.uint16)
        self.raster = write_raster(folder / "bands.tif", noisy)
        boxes = [
            (box(7 * stripe + 1, row, 4, 6), name)
            for stripe, name in enumerate(self.names)
            for row in (8, 40)
        ]
        self.areas = write_areas(folder / "areas.gpkg", boxes)


def crowded(user, scene):
    """Name 16 clusters with warnings. Then check a map of 13 classes on too few points."""
    user.workbench.choice.set_retrain(False)
    user.add_vector(scene.areas, "drawn")
    user.choose("areas_layer", "drawn")
    finishing.cluster(user, 16)
    user.choose("naming_layer", "drawn")
    user.click("name_from_areas")
    layouts = [layout(user, scene.folder / "naming.png")]
    user.choose("method", "Maximum likelihood")
    user.click("train")
    finishing.settle(user)
    finishing.draw_sample(user, scene.folder, 65)
    user.click("label_points")
    layouts.append(layout(user, scene.folder / "labelling.png"))
    for _ in range(55):
        finishing.enter(user, "other_label", finishing.true_class(user, scene))
    user.click("stop_labelling")
    finishing.settle(user)
    table = user.widget("estimates")
    return {
        "layouts": layouts,
        "classes": len(finishing.table_of(user)),
        "rows on show": table.viewport().height() // table.rowHeight(0),
        "cautions": user.widget("check_cautions").text(),
    }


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
    user.plugin.dock.raise_()  # Processing has brought its list of reports to the front
    return results


def layout(user, picture):
    """Return what is wrong with the Result tab in a dock of 380 pixels, and keep a picture."""
    finishing.settle(user)
    window, dock = user.iface.mainWindow(), user.plugin.dock
    pause(100)
    window.grab().save(str(picture))
    shown = [it for it in dock.result.findChildren(QWidget) if it.isVisible()]
    areas = [it for it in shown if isinstance(it, QAbstractScrollArea)]
    scrolled = [it for it in areas if it.verticalScrollBar().isVisible()]
    buttons = [it for it in shown if type(it) is QToolButton and it.objectName()]
    faults = {
        "the window has grown": window.width() > 1366 or window.height() > 768,
        "the dock is too wide": dock.minimumSizeHint().width() > 380,
        "scroll bars are nested": any(a.isAncestorOf(b) for a, b in permutations(scrolled, 2)),
        **{
            f"{it.objectName()} is squeezed": it.height() < it.sizeHint().height() for it in buttons
        },
    }
    return [fault for fault, is_found in faults.items() if is_found]
