"""What a user does under Result, for the tests in the stand-in desktop and in the real one."""

from pathlib import Path
from unittest.mock import patch

import numpy as np
from osgeo import ogr
from qgis.gui import QgsGui
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QFileDialog

from desk import at
from dock_user import LEFT, PLAIN, deliver_events, wait_until
from synthetic import CELL, NORTH, WEST, write_areas
from terraglass.core.methods.classical.regression import ClassicalRegressor


def settle(user):
    """Wait for the dock, and for the work of its Result tab."""
    for _ in range(2):
        user.settle()
        wait_until(lambda: not user.plugin.dock.result.busy)


def click_and_save_as(user, button, path):
    """Click a button that asks for a file, and return the name that the dialog offered."""
    with patch.object(QFileDialog, "getSaveFileName", return_value=(str(path), "")) as dialog:
        user.click(button)
    settle(user)
    return dialog.call_args.args[2]


def type_number(user, name, number):
    box = user.widget(name)
    box.selectAll()
    QTest.keyClicks(box, str(number))


def cluster(user, count=None, method="K-means"):
    user.choose("method", f"Clustering: {method}")
    user.type_into("setting_clusters", str(count or ""))
    user.click("train")
    settle(user)


def pick(user, place, modifiers=PLAIN):
    QTest.mouseClick(user.canvas.viewport(), LEFT, modifiers, user.pixel(place))
    wait_until(lambda: not user.plugin.dock.result.busy)


def enter(user, name, text):
    user.type_into(name, text)
    QTest.keyClick(user.widget(name), Qt.Key.Key_Return)


def name_at(user, place, name):
    pick(user, place)
    enter(user, "cluster_name", name)


def draw_sample(user, folder, count):
    """Save the map, and draw a sample of it. Return the sample's file."""
    click_and_save_as(user, "save_map", folder / "map.tif")
    type_number(user, "point_count", count)
    click_and_save_as(user, "draw_sample", folder / "points.gpkg")
    return folder / "points.gpkg"


def true_class(user, scene):
    """Return the name of the class in the middle of the canvas."""
    centre = user.canvas.center()
    code = scene.truth[int((NORTH - centre.y()) // CELL), int((centre.x() - WEST) // CELL)]
    return scene.names[code - 1]


def press_class(user, name):
    """Press the key that the list shows for a class."""
    (item,) = user.widget("label_list").findItems(name, Qt.MatchFlag.MatchEndsWith)
    user.press(item.text()[0])


def label_truly(user, scene, count):
    for _ in range(count):
        press_class(user, true_class(user, scene))
    deliver_events()


def stored_labels(path):
    """Return the labels as another program would find them in the file."""
    dataset = ogr.Open(str(path))
    return [feature["reference"] for feature in dataset.GetLayer(0)]


def table_of(user):
    table = user.widget("estimates")
    rows = [[table.item(r, c).text() for c in range(4)] for r in range(table.rowCount())]
    return {name: cells for name, *cells in rows}


def learn_quantity(user, scene):
    """Train on points whose amount is ten times their stripe's number, with some noise."""
    generator = np.random.default_rng(0)
    cells = zip(generator.integers(0, 90, 80).tolist(), generator.integers(0, 60, 80).tolist())
    points = [
        (
            "POINT ({} {})".format(*at(column, row)),
            generator.normal(10 * scene.truth[row, column]),
        )
        for column, row in cells
    ]
    user.click("retrain")
    user.add_vector(write_areas(scene.folder / "clay.gpkg", points), "clay points")
    user.choose("areas_layer", "clay points")
    user.choose("method", ClassicalRegressor.title)
    user.click("train")
    settle(user)


def history():
    """Return the Python commands in Processing's history, the oldest first."""
    if hasattr(QgsGui, "historyProviderRegistry"):
        return [
            it.entry["python_command"] for it in QgsGui.historyProviderRegistry().queryEntries()
        ]
    from processing.core.ProcessingLog import ProcessingLog

    lines = Path(ProcessingLog.logFilename()).read_text(encoding="utf-8").splitlines()
    return [line.rpartition("|~|")[2] for line in lines[1:]]
