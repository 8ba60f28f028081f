"""What a newcomer does with the dock. It runs inside the desktop, and reports what it saw."""

from pathlib import Path

import qgis.utils
from qgis.core import (
    QgsApplication,
    QgsLayoutExporter,
    QgsLayoutItemLegend,
    QgsLayoutItemMap,
    QgsPluginLayer,
    QgsPrintLayout,
)
from qgis.gui import QgsGui
from qgis.PyQt.QtCore import QPoint, QRectF, Qt
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QAction, QApplication, QDockWidget, QScrollArea, QScrollBar, QStyle

from desk import at, colour_at, zoom_to_scene
from dock_user import CONTROL, LEFT, wait_until
from synthetic import Scene, read_raster


def walk(user, folder):
    scene = Scene(Path(folder))
    user.iface.mainWindow().resize(1366, 768)
    user.add_raster(scene.raster, "bands")
    user.open_dock()
    draw(user, scene)
    seen = {"canvas": stripes(user), "legend": user.workbench.runs.model.legend.colours}
    seen |= measure_dock(user) | beside_the_toolbox(user)
    seen["help"] = read_help(user)
    seen["printed"] = use_as_a_layer(user, folder)
    user.project.write(f"{folder}/project.qgz")
    seen |= hand_off(user, scene)

    user.click("play")
    user.project.setDirty(False)
    user.iface.addProject(f"{folder}/project.qgz")
    seen["reopened"] = stripes(user)

    user.iface.newProject(False)
    user.click("sample_project")
    user.settle()
    seen["sample accuracy"] = user.workbench.runs.current.validation.matrix.overall
    user.open_tab("Network")
    user.click("train")
    user.click("reverse")
    wait_until(lambda: QgsApplication.taskManager().countActiveTasks())
    qgis.utils.unloadPlugin("terraglass")
    wait_until(lambda: not QgsApplication.taskManager().countActiveTasks())
    live = [
        layer for layer in user.project.mapLayers().values() if isinstance(layer, QgsPluginLayer)
    ]
    docks = user.iface.mainWindow().findChildren(QDockWidget, "terraglass_dock")
    return seen | {"left behind": list(map(repr, [*live, *docks]))}


def draw(user, scene):
    zoom_to_scene(user)
    user.type_into("setting_hidden", "5")
    user.choose("setting_activation", "Logistic")
    user.click("add_class")
    for position, name in enumerate(scene.names):
        user.rename_class(position, name)
    user.click("polygon_tool")
    for stripe, key in enumerate("123"):
        user.press(key)
        for row in (15, 40):
            left = 30 * stripe + 5
            user.draw_polygon(at(left, row), at(left + 9, row), at(left + 5, row + 9))
    user.draw_polygon(at(2, 30), at(28, 30), at(15, 38))
    user.press(Qt.Key.Key_Z, CONTROL)
    user.settle()
    user.services.live.layers[0].setOpacity(1)
    user.click("train")
    user.settle()


def stripes(user):
    user.iface.messageBar().clearWidgets()
    zoom_to_scene(user)
    user.settle()
    return [colour_at(user, at(column, 32)) for column in (25, 55, 85)]


def use_as_a_layer(user, folder):
    """QGIS's own handling of the layer: its menu, properties, a duplicate, and a printed legend."""
    (layer,) = user.services.live.layers
    user.iface.setActiveLayer(layer)
    menu = user.iface.layerTreeView().menuProvider().createContextMenu()
    offered = "Save as Raster…" in [action.text() for action in menu.actions()]
    user.iface.showLayerProperties(layer)
    user.iface.actionIdentify().trigger()
    user.click_map(at(45, 30))
    wait_until(lambda: "forest" in user.widget("clicked_values").text())
    user.project.addMapLayer(layer.clone())
    user.project.removeMapLayer(user.services.live.layers[1])

    layout = QgsPrintLayout(user.project)
    layout.initializeDefaults()
    picture, legend = QgsLayoutItemMap(layout), QgsLayoutItemLegend(layout)
    picture.attemptSetSceneRect(QRectF(80, 10, 200, 150))
    picture.setExtent(layer.extent())
    layout.addLayoutItem(picture)
    layout.addLayoutItem(legend)
    exporter = QgsLayoutExporter(layout)
    failed = exporter.exportToPdf(f"{folder}/map.pdf", QgsLayoutExporter.PdfExportSettings())
    return offered and not failed


def measure_dock(user):
    dock, widths, nested = user.plugin.dock, [], []
    scroll_bar = dock.style().pixelMetric(QStyle.PixelMetric.PM_ScrollBarExtent)
    for title in user.page_titles():
        page = user.open_tab(title)
        is_scrolled = isinstance(page, QScrollArea)
        inner = page.widget() if is_scrolled else page
        widths.append(inner.minimumSizeHint().width() + scroll_bar * is_scrolled)
        nested += [title for area in dock.findChildren(QScrollArea) if scrolls_twice(area)]
    classes = user.widget("class_list")
    least, corner = dock.minimumSizeHint(), dock.tabs.cornerWidget()
    widths += [least.width(), dock.tabs.tabBar().sizeHint().width() + corner.sizeHint().width()]
    return {
        "widest tab": max(widths),
        "least height": least.height(),
        "scroll bar in another": nested,
        "classes in view": classes.viewport().height() // classes.sizeHintForRow(0),
    }


def scrolls_twice(area):
    inner = area.widget().findChildren(QScrollBar)
    return area.verticalScrollBar().isVisible() and any(bar.isVisible() for bar in inner)


def beside_the_toolbox(user):
    window = user.iface.mainWindow()
    toolbox = window.findChild(QDockWidget, "ProcessingToolbox")
    window.findChild(QAction, "toolboxAction").trigger()
    wait_until(lambda: not toolbox.visibleRegion().isEmpty())
    user.settle()
    seen = {"height with the toolbox": window.height()}
    user.plugin.dock.setUserVisible(True)
    return seen


def read_help(user):
    """Return the line of the manual at which each tab's help opens."""
    lines = []
    for title in ("Data", "Draw", "Train", "Inside", "Result"):
        user.open_tab(title)
        user.click("help")
        (viewer,) = (
            it
            for it in QApplication.topLevelWidgets()
            if it.objectName() == "terraglass_manual" and it.isVisible()
        )
        user.settle()
        lines.append(viewer.browser.cursorForPosition(QPoint(10, 10)).block().text())
        viewer.close()
    return lines


def hand_off(user, scene):
    names = ("classify", "export_nodes", "animate", "train_in_processing")
    classified, nodes, _, _ = (run_dialog(user, name) for name in names)
    if hasattr(QgsGui, "historyProviderRegistry"):
        entries = QgsGui.historyProviderRegistry().queryEntries()
        commands = [entry.entry["python_command"] for entry in entries]
    else:
        commands = Path(QgsApplication.qgisSettingsDirPath(), "processing/processing.log")
        commands = commands.read_text().splitlines()[1:]
    return {
        "scene right": (read_raster(classified["OUTPUT"]) == scene.truth).mean(),
        "hidden bands": len(read_raster(nodes["HIDDEN_NODES"])),
        "in history": [command.split("terraglass:")[1].split('"')[0] for command in commands],
    }


def run_dialog(user, action):
    handoff = user.services.handoff
    earlier = list(handoff.dialogs)
    user.trigger(action)
    wait_until(lambda: handoff.dialogs and handoff.dialogs[-1] not in earlier)
    dialog = handoff.dialogs[-1]
    QTest.mouseClick(dialog.runButton(), LEFT)
    wait_until(dialog.wasExecuted)
    results = dialog.results()
    dialog.close()
    return results
