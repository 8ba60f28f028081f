"""From a saved map to areas with intervals."""

import json
import re
from pathlib import Path
from unittest.mock import patch

import pytest
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsFeatureRequest,
    QgsGeometry,
    QgsSettings,
)
from qgis.PyQt.QtCore import QEvent, Qt
from qgis.PyQt.QtGui import QDesktopServices, QKeyEvent
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QApplication

from dock_user import LEFT, PLAIN
from finishing import (
    click_and_save_as,
    draw_sample,
    enter,
    label_truly,
    press_class,
    settle,
    stored_labels,
    table_of,
    type_number,
)
from synthetic import CELL, write_areas, write_raster
from terraglass.core.accuracy.api import assess_accuracy

Key = Qt.Key


@pytest.fixture
def points(trained, tmp_path):
    """The file of a sample of 12 points, of which the first is on show."""
    path = draw_sample(trained, tmp_path, 12)
    trained.click("label_points")
    yield path
    QgsSettings().remove("terraglass/unsaved_sample")


def shown(user):
    return {layer.name() for layer in user.project.layerTreeRoot().checkedLayers()}


def question(user):
    return user.widget("point_question").text()


def test_a_map_without_a_crs_gets_its_areas_in_map_units(drawer, scene, tmp_path):
    drawer.add_raster(write_raster(tmp_path / "plain.tif", scene.truth, epsg=None), "plain")
    drawer.choose("checked_map", "plain")
    settle(drawer)
    type_number(drawer, "point_count", 12)
    click_and_save_as(drawer, "draw_sample", tmp_path / "points.gpkg")
    QgsSettings().remove("terraglass/unsaved_sample")
    drawer.click("label_points")
    for _ in range(12):
        drawer.press("1")
    settle(drawer)
    area = re.match(r"[\d,]+", table_of(drawer)["1"][0])[0]
    assert int(area.replace(",", "")) == scene.truth.size * CELL**2


def test_the_estimates_are_those_of_the_toolbox(trained, scene, tmp_path):
    path = draw_sample(trained, tmp_path, 60)
    trained.click("label_points")
    for _ in range(6):
        press_class(trained, "water")
    label_truly(trained, scene, 54)
    settle(trained)

    expected = assess_accuracy(tmp_path / "map.tif", path, "reference", training=scene.areas)
    overall, _, lower, upper = (100 * part[0] for part in expected.inference.overall)
    assert 85 < overall < 100
    text = f"Overall accuracy: {overall:.1f}\N{NO-BREAK SPACE}% ({lower:.1f}–{upper:.1f})"
    assert trained.widget("overall_accuracy").text() == text
    for name, value, _, low, high in zip(scene.names, *expected.inference.hectares):
        numbers = re.findall(r"[\d.]+", table_of(trained)[name][0])
        assert list(map(float, numbers)) == pytest.approx([value, low, high], abs=0.01)

    with patch.object(QDesktopServices, "openUrl") as browser:
        trained.click("full_report")
        settle(trained)
    report = Path(browser.call_args.args[0].toLocalFile()).read_text(encoding="utf-8")
    assert f"({lower:.1f}–{upper:.1f})" in report


def test_points_that_the_map_learned_from_do_not_count(trained, scene, points, tmp_path):
    label_truly(trained, scene, 12)
    trained.choose("areas_layer", "points")
    trained.choose("class_field", "reference")
    trained.click("train")
    trained.widget("overall_accuracy")
    settle(trained)
    assert trained.widget("overall_accuracy").isVisible()
    click_and_save_as(trained, "save_map", tmp_path / "second.tif")
    assert not trained.widget("overall_accuracy").isVisible()
    assert "in the training areas" in trained.widget("check_warnings").text()


def test_every_map_is_hidden_while_labelling_and_comes_back(trained, tmp_path):
    draw_sample(trained, tmp_path, 12)
    for node in trained.project.layerTreeRoot().findLayers():
        node.setItemVisibilityChecked(True)
    before, view = shown(trained), trained.canvas.extent()
    trained.click("label_points")
    trained.press("f")
    assert shown(trained) == {"bands"}
    trained.click("train")
    settle(trained)
    assert shown(trained) == {"bands"}
    trained.press(Key.Key_Escape)
    assert shown(trained) == before
    assert trained.canvas.extent().center().distance(view.center()) < 1e-6


def test_keys_label_skip_go_back_and_clear_and_each_label_is_in_the_file_at_once(trained, points):
    trained.press("1")
    assert stored_labels(points)[:2] == ["crop", None]
    trained.press(Key.Key_Right)
    QTest.keyClick(trained.widget("label_list"), "3")
    assert stored_labels(points)[:4] == ["crop", None, "water", None]
    trained.press(Key.Key_Left)
    assert question(trained) == "Point 3: you gave it “water”."
    trained.press("2")
    trained.press("9")
    assert question(trained).startswith("Point 4: what")
    for _ in range(5):
        trained.press(Key.Key_Backspace)
    trained.press(Key.Key_Delete)
    assert stored_labels(points)[:4] == [None, None, "forest", None]


def test_the_mouse_does_the_same(trained, points):
    classes = trained.widget("label_list")
    QTest.mouseClick(
        classes.viewport(), LEFT, PLAIN, classes.visualItemRect(classes.item(1)).center()
    )
    trained.click("skip_point")
    enter(trained, "other_label", "Sand")
    trained.press("4")
    enter(trained, "other_label", "WATER")
    trained.click("go_back")
    assert stored_labels(points)[:5] == ["forest", None, "Sand", "Sand", "water"]
    trained.click("clear_label")
    trained.click("stop_labelling")
    settle(trained)
    assert trained.widget("check_hint").text() == "3 of 12 points have a label."
    assert "The map has no class “Sand”" in trained.widget("check_cautions").text()


def test_a_held_key_labels_one_point(trained, points):
    for repeated in (False, True, True):
        event = QKeyEvent(QEvent.Type.KeyPress, Key.Key_1, PLAIN, "1", repeated)
        QApplication.sendEvent(trained.canvas, event)
    assert stored_labels(points)[:2] == ["crop", None]


def test_skipped_points_come_round_again(trained, scene, points):
    trained.press(Key.Key_Right)
    label_truly(trained, scene, 11)
    settle(trained)
    assert trained.widget("label_points").text() == "Go on labelling"
    trained.click("label_points")
    assert question(trained).startswith("Point 1: what")
    label_truly(trained, scene, 1)
    settle(trained)
    assert trained.widget("overall_accuracy").text().startswith("Overall accuracy: 100.0")


def test_labelling_goes_on_in_the_reopened_project(trained, scene, points, tmp_path):
    label_truly(trained, scene, 3)
    trained.project.write(str(tmp_path / "project.qgz"))
    label_truly(trained, scene, 2)
    trained.project.clear()
    trained.project.read(str(tmp_path / "project.qgz"))
    trained.widget("label_points")
    settle(trained)
    trained.click("label_points")
    assert question(trained).startswith("Point 6: what")


def test_a_sample_is_recovered_when_the_project_was_never_saved(trained, scene, points):
    label_truly(trained, scene, 4)
    trained.project.clear()
    trained.click("recover_sample")
    settle(trained)
    assert trained.widget("check_hint").text() == "4 of 12 points have a label."
    assert not trained.widget("recover_sample").isVisible()


def test_a_new_sample_never_replaces_labels(trained, points):
    trained.press("1")
    trained.press(Key.Key_Escape)
    trained.choose("validation_points", "A new sample")
    assert not trained.widget("recover_sample").isVisible()
    click_and_save_as(trained, "draw_sample", points)
    assert "may hold labels" in trained.iface.messages[-1]
    assert stored_labels(points)[0] == "crop"


def test_the_point_is_centred_on_a_canvas_in_another_crs(trained, scene, points):
    first = trained.canvas.center()
    trained.press(Key.Key_Escape)
    own, degrees = (
        trained.canvas.mapSettings().destinationCrs(),
        QgsCoordinateReferenceSystem("EPSG:4326"),
    )
    trained.canvas.setDestinationCrs(degrees)
    trained.click("label_points")
    back = QgsCoordinateTransform(degrees, own, trained.project).transform(trained.canvas.center())
    assert back.distance(first) < 0.1


def test_a_label_that_cannot_be_kept_is_refused_and_the_point_stays(trained, points):
    layer = trained.project.mapLayersByName("points")[0]
    layer.startEditing()
    trained.press("1")
    assert "is being edited" in trained.iface.messages[-1]
    assert question(trained).startswith("Point 1: what")
    layer.rollBack()

    scratch = layer.materialize(QgsFeatureRequest())
    scratch.setName("scratch")
    trained.project.addMapLayer(scratch)
    trained.choose("validation_points", "scratch")
    settle(trained)
    trained.click("label_points")
    assert "temporary layer" in trained.iface.messages[-1]


@pytest.mark.parametrize("name", ["map", "points"])
def test_removing_a_layer_or_closing_the_dock_ends_the_labelling(trained, points, name):
    trained.plugin.dock.close()
    assert "Classification (live)" in shown(trained)
    trained.open_dock()
    trained.click("label_points")
    trained.project.removeMapLayer(trained.project.mapLayersByName(name)[0].id())
    settle(trained)
    assert "Classification (live)" in shown(trained)
    assert not trained.widget("label_points").isVisible()


def test_other_layers_are_refused_with_the_reason(trained, scene, tmp_path):
    click_and_save_as(trained, "save_map", tmp_path / "map.tif")
    trained.add_vector(write_areas(tmp_path / "p.gpkg", [("POINT (0 0)", "a")]), "by eye")
    trained.choose("validation_points", "by eye")
    assert "not a validation sample" in trained.iface.messages[-1]
    assert trained.widget("validation_points").currentLayer() is None
    trained.choose("checked_map", "bands")
    settle(trained)
    assert "has 4 bands" in trained.widget("check_warnings").text()
    assert not trained.widget("draw_sample").isEnabled()


def test_no_point_is_drawn_in_the_training_areas_and_cautions_name_classes(
    trained, scene, tmp_path
):
    draw_sample(trained, tmp_path, 1_500)
    check = trained.plugin.dock.result.check
    areas = QgsGeometry.unaryUnion([it.geometry() for it in check.training_layer.getFeatures()])
    places = [point.geometry() for point in check.points_layer.getFeatures()]
    assert len(places) == 1_500
    assert not any(map(areas.intersects, places))
    trained.click("label_points")
    label_truly(trained, scene, 20)
    trained.press(Key.Key_Escape)
    settle(trained)
    QgsSettings().remove("terraglass/unsaved_sample")
    assert "From 20 points" in trained.widget("estimates_basis").text()
    assert "“crop”, “forest”, “water”" in trained.widget("check_cautions").text()


@pytest.mark.parametrize("with_work", [True, False])
def test_a_half_labelled_sample_of_version_2_goes_on(trained, scene, points, tmp_path, with_work):
    """Version 2 kept the map and the points in entries of their own."""
    label_truly(trained, scene, 6)
    trained.press(Key.Key_Escape)
    project, ids, path = trained.project, trained.workbench.results.ids, str(tmp_path / "old.qgz")

    def as_version_2(document):
        state = json.loads(project.readEntry("terraglass", "workbench")[0])
        del state["results"]
        project.removeEntry("terraglass", "workbench")
        if with_work:
            project.writeEntry("terraglass", "workbench", json.dumps(state | {"version": 2}))
        project.writeEntry("terraglass", "map", ids.map)
        project.writeEntry("terraglass", "validation_points", ids.validation_points)

    project.mapLayer(ids.map).setCustomProperty("terraglass/training", ids.training[ids.map])
    project.writeProject.connect(as_version_2)
    project.write(path)
    project.writeProject.disconnect(as_version_2)
    for _ in ("as version 2 saved it", "as it is saved now"):
        project.clear()
        project.read(path)
        trained.widget("label_points")
        settle(trained)
        assert trained.workbench.results.ids == ids
        assert trained.widget("check_hint").text() == "6 of 12 points have a label."
        project.write(path)
        assert project.entryList("terraglass", "") == ["workbench"]
    trained.click("label_points")
    assert question(trained).startswith("Point 7: what")
