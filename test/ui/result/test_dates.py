"""Another date in the dock: applying a model to it, and mapping and measuring the change."""

from types import SimpleNamespace

import numpy as np
import pytest
from osgeo import ogr
from qgis.core import QgsSettings

import terraglass.core as tg
from dock_user import wait_until
from finishing import click_and_save_as, press_class, settle, true_class, type_number
from synthetic import read_raster
from terraglass.ui.state.records import Input
from two_dates import later_truth, spring


def shown(user):
    return {layer.name() for layer in user.project.layerTreeRoot().checkedLayers()}


def compare(user, scene):
    user.add_raster(spring(scene, later_truth(scene)), "spring")
    user.tick("later_rasters", "spring")
    click_and_save_as(user, "compare_dates", scene.folder / "change.tif")
    return scene.folder / "change.tif"


def adapt_to_spring(user, scene):
    layer = user.add_raster(spring(scene), "spring")
    user.settle()
    user.workbench.inputs.tick([Input(layer.id())])
    user.trigger("apply")
    wait_until(lambda: user.iface.offers)
    user.iface.answer("Match them to the training scene")
    wait_until(lambda: len(user.workbench.runs.all) == 2)
    user.settle()


def test_the_dock_asks_whether_to_adapt_and_saves_that_map(trained, scene, tmp_path):
    adapt_to_spring(trained, scene)
    trained.project.write(str(tmp_path / "project.qgz"))
    trained.project.read(str(tmp_path / "project.qgz"))
    trained.settle()
    click_and_save_as(trained, "save_map", tmp_path / "map.tif")
    assert trained.workbench.runs.current.is_adapted
    assert np.mean(read_raster(tmp_path / "map.tif") == scene.truth) > 0.99


def test_a_simple_copy_of_an_adapted_run_saves_an_adapted_map(trained, scene, tmp_path):
    adapt_to_spring(trained, scene)
    trained.open_tab("Network")  # which builds the Simplify button
    trained.settle()
    trained.click("simplify")
    wait_until(lambda: len(trained.workbench.runs.all) == 3)
    trained.settle()
    click_and_save_as(trained, "save_map", tmp_path / "map.tif")
    assert np.mean(read_raster(tmp_path / "map.tif") == scene.truth) > 0.95
    assert trained.workbench.runs.current.is_adapted


def test_a_continued_adapted_run_saves_an_adapted_map(trained, scene, tmp_path):
    adapt_to_spring(trained, scene)
    trained.widget("snapshot_slider").setValue(3)
    trained.click("branch")
    trained.settle()
    assert trained.workbench.runs.current.branched_at is not None, trained.iface.messages
    click_and_save_as(trained, "save_map", tmp_path / "map.tif")
    assert np.mean(read_raster(tmp_path / "map.tif") == scene.truth) > 0.95


def test_without_a_model_the_ticked_rasters_are_compared(drawer, scene):
    path = compare(drawer, scene)
    assert np.array_equal(read_raster(path), later_truth(scene) != scene.truth)
    assert "change" in shown(drawer)
    assert drawer.widget("change_status").text().startswith("change.tif shows ")


def test_both_dates_of_each_point_are_labelled_on_their_own_images(trained, scene, tmp_path):
    path = compare(trained, scene)
    before = shown(trained)
    trained.click("check_change")
    settle(trained)
    type_number(trained, "point_count", 12)
    click_and_save_as(trained, "draw_sample", tmp_path / "points.gpkg")
    QgsSettings().remove("terraglass/unsaved_sample")
    trained.click("label_points")
    assert trained.widget("point_question").text().startswith("Point 1, earlier date")
    assert shown(trained) == {"bands"}
    trained.press("f")
    assert shown(trained) == {"spring"}
    later = SimpleNamespace(truth=later_truth(scene), names=scene.names)
    for _ in range(12):
        press_class(trained, true_class(trained, scene))
        assert shown(trained) == {"spring"}
        press_class(trained, true_class(trained, later))
    settle(trained)
    assert shown(trained) == before

    file = ogr.Open(str(tmp_path / "points.gpkg"))
    assert all((it["before"] != it["after"]) == (it["tg_stratum"] == 1) for it in file.GetLayer(0))
    expected = tg.assess_change(path, tmp_path / "points.gpkg")
    headline = trained.widget("overall_accuracy").text()
    assert float(headline.split()[3]) == pytest.approx(expected.changed.value[0], abs=0.01)
    assert trained.widget("estimates").horizontalHeaderItem(2).text() == "Lost"


def test_the_map_to_outline_is_shown_and_can_be_chosen(trained, scene, tmp_path):
    click_and_save_as(trained, "save_map", tmp_path / "cover.tif")
    compare(trained, scene)
    assert trained.widget("outlined_map").currentLayer().name() == "change"
    trained.choose("outlined_map", "cover")
    click_and_save_as(trained, "map_to_polygons", tmp_path / "patches.gpkg")
    (patches,) = trained.project.mapLayersByName("patches")
    assert sorted(it["class"] for it in patches.getFeatures()) == list(scene.names)
    trained.click("check_change")
    assert trained.widget("checked_map").currentLayer().name() == "change"


def test_the_areas_of_change_can_be_estimated_in_a_reopened_project(trained, scene, tmp_path):
    compare(trained, scene)
    trained.project.write(str(tmp_path / "project.qgz"))
    trained.project.read(str(tmp_path / "project.qgz"))
    trained.open_tab("Another date")
    settle(trained)
    assert trained.widget("check_change").isVisible()
    assert not trained.widget("change_report").isVisible()
