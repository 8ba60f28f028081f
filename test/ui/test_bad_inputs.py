"""What users bring to the dock by mistake gets a clear message, and loses nothing."""

import html
from pathlib import Path

import pytest
from qgis.core import QgsRasterLayer
from qgis.PyQt.QtCore import QEvent, Qt
from qgis.PyQt.QtGui import QHelpEvent
from qgis.PyQt.QtWidgets import (
    QApplication,
    QFileDialog,
    QLabel,
    QListView,
    QTableView,
    QToolTip,
    QTreeView,
    QWidget,
)

from desk import at, zoom_to_scene
from dock_user import wait_until
from full_disk import disk_full_at
from synthetic import write_areas
from terraglass.algorithms.layers.rasters import file_of
from terraglass.core.models.model_file import save_model

MARKUP = "<s>\"a\" & 'b' {0} %1</s>"


def tiles(user, scene):
    source = f"type=xyz&url={scene.folder.as_uri()}/{{z}}/{{x}}/{{y}}.png"
    user.project.addMapLayer(QgsRasterLayer(source, "street map", "wms"), False)
    user.tick("input_list", "street map")


def truncated(user, scene):
    path = scene.folder / "short.tif"
    path.write_bytes(Path(scene.raster).read_bytes()[:20_000])
    user.add_raster(path, "short")
    user.tick("input_list", "short")


def one_class(user, scene):
    path = write_areas(scene.folder / "one.gpkg", scene.features[:4])
    user.workbench.areas.use(user.add_vector(path, "one"), "class")


@pytest.mark.parametrize(
    ("bring", "words"),
    [
        (tiles, ["street map", "pictures", "Export"]),
        (truncated, ["short", "cut short"]),
        (one_class, ["crop", "two"]),
    ],
)
def test_training_is_refused_with_the_cause_and_the_earlier_run_stays(trained, scene, bring, words):
    runs = list(trained.workbench.runs.all)
    bring(trained, scene)
    trained.settle()
    trained.click("train")
    trained.settle()
    assert all(word.lower() in trained.iface.messages[-1].lower() for word in words)
    assert trained.workbench.runs.all == runs


def test_a_damaged_model_is_named(trained, tmp_path, monkeypatch):
    path = tmp_path / "torn.tgmodel"
    save_model(trained.workbench.runs.model, path)
    path.write_bytes(path.read_bytes()[:3000])
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *asked: (str(path), ""))
    trained.trigger("open_model")
    wait_until(lambda: trained.iface.messages)
    assert "“torn.tgmodel” cannot be used. It is cut short" in trained.iface.messages[-1]
    assert len(trained.workbench.runs.all) == 1


def test_a_damaged_model_in_a_project_costs_only_its_own_run(trained):
    trained.click("train")
    trained.settle()
    trained.services._save()
    models = [path for path in trained.project.attachedFiles() if path.endswith(".tgmodel")]
    Path(models[0]).write_bytes(b"PK")
    trained.workbench.clear()
    trained.services.restore()
    assert "is lost" in trained.iface.messages[-1]
    assert len(trained.workbench.runs.all) == 1


@pytest.mark.parametrize("earlier", [0, 2])
def test_a_stroke_on_a_full_disk_is_reported_and_drawing_goes_on_afterwards(drawer, earlier):
    drawer.click("retrain")
    drawer.click("point_tool")
    for column in range(earlier):
        drawer.click_map(at(column, 3))
    drawer.settle()
    with disk_full_at(100):
        drawer.click_map(at(9, 9))
    assert "cannot be written" in drawer.iface.messages[-1]
    assert len(drawer.services.editor.done) == earlier
    drawer.click_map(at(20, 20))
    drawer.settle()
    assert len(drawer.workbench.sampler.samples) == earlier + 1
    path = Path(file_of(drawer.workbench.areas.layer))
    assert list(path.parent.glob("*.gpkg")) == [path]


def test_a_full_disk_leaves_the_class_list_beside_the_areas_whole(drawer):
    drawer.click("point_tool")
    drawer.click_map(at(3, 3))
    drawer.settle()
    style = Path(file_of(drawer.workbench.areas.layer)).with_suffix(".qml")
    before = style.read_bytes()
    with disk_full_at(100):
        drawer.services.editor.add_class()
    assert "cannot be written" in drawer.iface.messages[-1]
    assert style.read_bytes() == before


def test_a_full_disk_while_saving_keeps_the_runs_that_the_project_held(trained, tmp_path):
    trained.project.write(str(tmp_path / "kept.qgz"))
    before = trained.project.attachedFiles()
    with disk_full_at(100):
        trained.services._save()
    assert "cannot be written" in trained.iface.messages[-1]
    assert set(before) <= set(trained.project.attachedFiles())


def marked_up(dock):
    """Every text that Qt may take for HTML."""
    for widget in dock.findChildren(QWidget):
        yield widget.toolTip()
        if isinstance(widget, QLabel) and widget.textFormat() != Qt.TextFormat.PlainText:
            yield widget.text()
    for view in dock.findChildren((QListView, QTreeView, QTableView)):
        model, role = view.model(), Qt.ItemDataRole.ToolTipRole
        for row in range(model.rowCount()):
            yield model.headerData(row, Qt.Orientation.Vertical, role)
            point = view.visualRect(model.index(row, 0)).center()
            QApplication.sendEvent(view.viewport(), QHelpEvent(QEvent.Type.ToolTip, point, point))
            yield QToolTip.text()


def test_names_that_look_like_markup_stay_text_in_every_label_and_tooltip(user, scene):
    user.add_raster(scene.raster, MARKUP)
    named = [(shape, f"{MARKUP}{name}") for shape, name in scene.features[:9]]
    areas = user.add_vector(write_areas(scene.folder / "named.gpkg", named), f"{MARKUP} areas")
    user.open_dock()
    zoom_to_scene(user)
    user.workbench.choice.choose("mlp", {"hidden": "4", "epochs": 3})
    user.workbench.areas.use(areas, "class")
    user.settle()
    user.services.editor.rename_class(0, f"{MARKUP}field")
    user.settle()
    assert f"{MARKUP}field" in user.workbench.runs.model.legend.names
    user.tick("map_list", f"Output: {MARKUP}field")
    user.canvas.setMapTool(user.services.readout.tool)
    user.click_map(at(3, 3))

    dock, texts = user.plugin.dock, []
    for title in user.page_titles():
        user.open_tab(title)
        user.catch_up(100)
        user.wait_for_views()
        texts += filter(None, marked_up(dock))
    texts += user.iface.messages
    assert len({text for text in texts if html.escape(MARKUP) in text}) > 5
    assert [text for text in texts if "<s>" in text] == []
