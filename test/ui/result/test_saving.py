"""Saving the map on show."""

from unittest.mock import patch

import numpy as np
import pytest
from qgis.core import QgsApplication, QgsPointXY
from qgis.PyQt.QtWidgets import QWidget

from desk import at, draw_stripes
from finishing import click_and_save_as, cluster, learn_quantity, settle, type_number
from synthetic import read_raster
from terraglass.core.maps.classification import predict


def test_saving_needs_a_model_and_a_file(drawer):
    assert not drawer.widget("save_map").isEnabled()
    cluster(drawer, 3)
    layers = len(drawer.project.mapLayers())
    assert click_and_save_as(drawer, "save_map", "").endswith("clusters.tif")
    assert len(drawer.project.mapLayers()) == layers


def test_the_saved_map_joins_the_project_and_opens_the_next_step(trained, scene, tmp_path):
    assert not trained.widget("draw_sample").isVisible()
    click_and_save_as(trained, "save_map", tmp_path / "map.tif")
    assert np.array_equal(read_raster(tmp_path / "map.tif"), scene.truth)
    (layer,) = trained.project.mapLayersByName("map")
    assert tuple(entry.label for entry in layer.renderer().classes()) == scene.names
    assert trained.plugin.dock.findChild(QWidget, "draw_sample").isVisible()
    assert trained.widget("checked_map").currentLayer() is layer
    assert trained.widget("saved_map").text().startswith("Saved as map.tif")
    trained.click("train")
    settle(trained)
    assert trained.widget("saved_map").text() == "The map on show differs from map.tif."


def test_saving_again_refreshes_the_layer_and_its_legend(drawer, tmp_path):
    for count in (2, 3):
        cluster(drawer, count)
        click_and_save_as(drawer, "save_map", tmp_path / "map.tif")
    (layer,) = drawer.project.mapLayersByName("map")
    cells = {layer.dataProvider().sample(QgsPointXY(*at(x, 30)), 1)[0] for x in (12, 45, 78)}
    assert cells == {entry.value for entry in layer.renderer().classes()} == {1, 2, 3}
    assert len(drawer.plugin.dock.result.check.source.legend) == 3


def test_neither_an_input_nor_a_file_that_the_dialog_did_not_ask_about_is_replaced(trained, scene):
    before = read_raster(scene.raster)
    click_and_save_as(trained, "save_map", scene.raster)
    assert "is also an input" in trained.widget("saving_warnings").text()
    click_and_save_as(trained, "save_map", scene.folder / "bands")
    assert "exists" in trained.iface.messages[-1]
    assert np.array_equal(read_raster(scene.raster), before)


def test_closing_the_project_while_saving_adds_no_layer(trained, tmp_path):
    trained.plugin.dock.result.saver.save(tmp_path / "map.tif", 0.9)
    trained.project.clear()
    settle(trained)
    assert not trained.project.mapLayers()


@pytest.fixture
def regressed(drawer, scene):
    learn_quantity(drawer, scene)
    return drawer


def test_a_quantity_is_saved_with_its_bounds(regressed, scene, tmp_path):
    type_number(regressed, "interval_level", 80)
    click_and_save_as(regressed, "save_map", tmp_path / "clay.tif")
    lower, upper = tmp_path / "low.tif", tmp_path / "high.tif"
    predict(regressed.workbench.runs.model, scene.raster, lower=lower, upper=upper, level=0.8)
    assert np.array_equal(read_raster(tmp_path / "clay_lower.tif"), read_raster(lower))
    assert np.array_equal(read_raster(tmp_path / "clay_upper.tif"), read_raster(upper))
    assert np.abs(read_raster(tmp_path / "clay.tif") - 10 * scene.truth).mean() < 2
    assert all(map(regressed.project.mapLayersByName, ("clay", "clay_lower", "clay_upper")))
    assert not regressed.plugin.dock.findChild(QWidget, "checked_map").isVisible()

    with patch.object(regressed.services.handoff, "open") as opened:
        regressed.click("assess_quantity")
    algorithm, parameters = opened.call_args.args
    assert (algorithm, parameters["LEVEL"]) == ("assess_quantity", 0.8)
    tool = QgsApplication.processingRegistry().algorithmById(f"terraglass:{algorithm}")
    assert all(map(tool.parameterDefinition, parameters))
    assert parameters["UPPER"] == str(tmp_path / "clay_upper.tif")


def test_a_bound_does_not_replace_another_file(regressed, tmp_path):
    (tmp_path / "clay_upper.tif").write_text("mine")
    click_and_save_as(regressed, "save_map", tmp_path / "clay.tif")
    assert "clay_upper.tif" in regressed.iface.messages[-1]
    assert (tmp_path / "clay_upper.tif").read_text() == "mine"
    assert not (tmp_path / "clay.tif").exists()


def shown(user):
    return [layer.name() for layer in user.project.layerTreeRoot().checkedLayers()]


def test_the_saved_map_is_on_top_until_the_live_map_changes(trained, tmp_path):
    on_top = ["map", "Classification (live)", "bands"]
    click_and_save_as(trained, "save_map", tmp_path / "map.tif")
    assert shown(trained) == on_top
    trained.services.arranger.toggle_maps()
    assert shown(trained) == ["bands"]
    trained.services.arranger.toggle_maps()
    assert shown(trained) == on_top
    trained.workbench.runs.go_to(0)
    assert shown(trained) == on_top[1:]

    trained.project.layerTreeRoot().findLayers()[1].setItemVisibilityChecked(True)
    trained.click("train")
    settle(trained)
    assert shown(trained) == ["Classification (live)", "map", "bands"]
    click_and_save_as(trained, "save_map", tmp_path / "map.tif")
    assert shown(trained) == on_top


def test_a_quantity_does_not_inherit_the_transparency_for_drawing(drawer, scene):
    draw_stripes(drawer)
    (layer,) = drawer.services.live.layers
    assert layer.opacity() < 1
    learn_quantity(drawer, scene)
    assert [it.opacity() for it in drawer.services.live.layers] == [1]
