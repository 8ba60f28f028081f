"""Saving, discarding, crashing, renaming and retraining lose nothing that the user made."""

import shutil
import zlib
from pathlib import Path

import numpy as np
import pytest
from qgis.core import QgsApplication, QgsVector

from desk import at, colour_at, draw_stripes, zoom_to_scene
from dock_user import wait_until
from synthetic import read_raster, write_raster
from terraglass.algorithms.layers.rasters import file_of
from terraglass.core.methods import METHODS
from terraglass.core.models.model_file import load_model
from terraglass.core.views.live_maps import MAIN_MAP
from terraglass.ui.state.trainer import Phase


def labels(user):
    return sorted(area["class"] for area in user.workbench.areas.layer.getFeatures())


def reopen(user, path):
    user.project.clear()
    assert user.project.read(str(path))
    user.iface.bridge.setCanvasLayers()
    zoom_to_scene(user)
    user.settle()


def handed_model(user):
    """The model that Processing would be given."""
    paths = []
    user.services.library.with_file(paths.append)
    wait_until(lambda: paths)
    return paths[0]


@pytest.mark.parametrize("suffix", ["qgz", "qgs"])
def test_areas_and_runs_travel_with_the_project_also_after_save_as(drawer, tmp_path, suffix):
    draw_stripes(drawer)
    first, second = tmp_path / f"first.{suffix}", tmp_path / f"second.{suffix}"
    drawer.project.write(str(first))
    drawer.drag(at(45, 30), at(48, 30))
    drawer.settle()
    drawer.project.write(str(second))
    drawer.project.write()
    classes = drawer.workbench.areas.classes
    for path, count in ((second, 5), (first, 4)):
        drawer.project.clear()
        shutil.rmtree(tmp_path / "profile")
        reopen(drawer, path)
        assert (len(labels(drawer)), drawer.workbench.areas.classes) == (count, classes)
        assert drawer.workbench.runs.current.stack is not None
        assert "changed" not in drawer.widget("status").text()
        assert sum(name.endswith(".gpkg") for name in drawer.project.attachedFiles()) == 1


def test_discarding_gives_back_what_was_saved(drawer, tmp_path):
    draw_stripes(drawer)
    drawer.project.write(str(tmp_path / "kept.qgz"))
    reopen(drawer, tmp_path / "kept.qgz")
    assert not drawer.project.isDirty()
    drawer.click("remove_class")
    assert (labels(drawer), drawer.project.isDirty()) == (["Class 2"] * 2, True)
    reopen(drawer, tmp_path / "kept.qgz")
    assert labels(drawer) == ["Class 1"] * 2 + ["Class 2"] * 2
    assert not drawer.iface.offers


def test_editing_a_version_1_project_leaves_its_files_alone(user, tmp_path):
    folder = shutil.copytree(
        Path(__file__).parents[1] / "fixtures/version1/project", tmp_path / "v1"
    )
    before = {path.name: zlib.crc32(path.read_bytes()) for path in folder.glob("training*")}
    reopen(user, folder / "project.qgz")
    user.plugin.show_dock()
    assert [entry.code for entry in user.workbench.areas.classes] == [2, 3, 1]  # as in its runs
    user.click("remove_class")
    reopen(user, folder / "project.qgz")
    assert len(labels(user)) == 6
    assert {name: zlib.crc32((folder / name).read_bytes()) for name in before} == before


def test_areas_drawn_before_a_crash_are_offered_when_the_project_opens(drawer, tmp_path):
    draw_stripes(drawer)
    drawer.project.write(str(tmp_path / "kept.qgz"))
    drawer.drag(at(45, 30), at(48, 30))
    drawer.settle()
    drawer.plugin.unload()  # as in a crash, the plugin never hears that the project is closed
    drawer.project.clear()
    drawer.plugin.initGui()
    reopen(drawer, tmp_path / "kept.qgz")
    assert len(labels(drawer)) == 4
    drawer.iface.answer("Recover")
    assert len(labels(drawer)) == 5


def test_removing_a_class_can_be_undone_before_any_area_is_drawn(drawer):
    drawer.rename_class(0, "Forest")
    drawer.click("remove_class")
    drawer.click("undo")
    assert [entry.name for entry in drawer.workbench.areas.classes] == ["Forest", "Class 2"]


def test_a_run_from_drawing_stays_when_another_method_is_trained_or_drawn_with(drawer):
    draw_stripes(drawer)
    drawer.choose("method", METHODS["classical"].title)
    drawer.click("train")
    drawer.settle()
    assert [run.model.method.key for run in drawer.workbench.runs.all] == ["mlp", "classical"]
    drawer.click("circle_tool")
    for key in ("classical", "classical", "lvq"):
        drawer.workbench.choice.choose(key, {"epochs": 2} if key == "lvq" else None)
        drawer.drag(at(45, 30), at(48, 30))
        drawer.settle()
    assert [run.name[0] for run in drawer.workbench.runs.all] == ["1", "2", "3", "4"]


def test_removing_a_run_can_be_undone(trained):
    run = trained.workbench.runs.current
    trained.click("remove_run")
    assert not trained.services.live.layers
    trained.click("restore_run")
    trained.settle()
    assert trained.workbench.runs.all == [run]
    assert colour_at(trained, at(75, 30)) == run.model.legend.colours[2]


def test_a_new_name_and_colour_reach_a_finished_run_and_its_map(trained):
    trained.rename_class(0, "wheat")
    trained.services.editor.recolour_class(0, "#123456")
    trained.project.layerTreeRoot().children()[0].setItemVisibilityChecked(False)
    trained.settle()
    run, saved = trained.workbench.runs.current, load_model(handed_model(trained))
    assert saved.legend.names == run.validation.matrix.legend.names == ["wheat", "forest", "water"]
    assert colour_at(trained, at(15, 30)) == "#123456"
    assert "changed" not in trained.widget("status").text()
    trained.click("undo")
    trained.click("undo")
    assert trained.workbench.runs.model.legend.names[0] == "crop"


def test_a_class_keeps_its_code_when_renamed_and_the_code_can_be_set(drawer, scene, run):
    draw_stripes(drawer)
    drawer.rename_class(0, "Wheat")
    drawer.rename_class(1, "Forest")
    drawer.recode_class(1, "40")
    drawer.recode_class(0, "40")
    assert "already has the code 40" in drawer.iface.messages[-1]
    drawer.settle()
    assert [drawer.widget("class_list").topLevelItem(row).text(4) for row in (0, 1)] == ["1", "40"]
    areas = file_of(drawer.workbench.areas.layer)
    in_processing = run("train_classical", **scene.training(TRAINING=areas))
    for model in (handed_model(drawer), in_processing["MODEL"]):
        run("classify", MODEL=model, RASTERS=[scene.raster], OUTPUT=scene.folder / "map.tif")
        assert np.squeeze(read_raster(scene.folder / "map.tif"))[30, [15, 45]].tolist() == [1, 40]


def test_a_new_map_and_the_areas_rise_above_an_image_that_was_added_later(drawer, scene, tmp_path):
    draw_stripes(drawer)
    image = drawer.add_raster(write_raster(tmp_path / "mine.tif", scene.values), "mine")
    assert drawer.project.layerTreeRoot().layerOrder()[0] is image
    drawer.drag(at(45, 30), at(48, 30))
    drawer.settle()
    names = [layer.name() for layer in drawer.project.layerTreeRoot().layerOrder()]
    assert names == ["Training areas", "Classification (live)", "mine", "bands"]


def test_train_shows_a_map_that_was_hidden_or_off_the_screen(trained):
    (layer,) = trained.services.live.layers
    trained.project.layerTreeRoot().findLayer(layer.id()).setItemVisibilityChecked(False)
    trained.canvas.setExtent(layer.extent() + QgsVector(1e5, 0))
    trained.click("train")
    trained.settle()
    assert colour_at(trained, at(75, 30)) == trained.workbench.runs.model.legend.colours[2]


def test_a_selection_of_units_and_the_nodes_that_a_model_lacks_end_with_their_model(trained):
    trained.tick("map_list", "H3")
    trained.workbench.maps.highlight(0, [1])
    trained.choose("method", METHODS["classical"].title)
    trained.click("train")
    trained.settle()
    assert trained.workbench.maps.shown == (MAIN_MAP,)
    assert [layer.name() for layer in trained.services.live.layers] == ["Classification (live)"]


def test_training_goes_on_when_quitting_is_cancelled(trained):
    trained.type_into("setting_epochs", "90000")
    trained.click("train")
    wait_until(lambda: len(trained.workbench.runs.all) == 2)
    QgsApplication.taskManager().cancelAll()  # what QGIS does before it asks about saving
    epoch = trained.workbench.runs.snapshot.epoch
    wait_until(lambda: trained.workbench.runs.snapshot.epoch > epoch + 20, 20)
    assert trained.services.trainer.phase is Phase.TRAINING


def test_figures_belong_to_the_snapshot_on_show(trained):
    status, runs = trained.widget("status"), trained.widget("runs")
    assert "%" in status.text()
    assert "%" in runs.currentText()
    trained.widget("snapshot_slider").setValue(0)
    assert "%" not in status.text() + runs.currentText()


def test_figures_are_marked_while_the_areas_or_inputs_differ_from_the_runs(
    trained, scene, tmp_path
):
    status, caption = trained.widget("status"), trained.plugin.dock.train.accuracy.caption
    trained.click("circle_tool")
    trained.drag(at(15, 30), at(18, 30))
    trained.open_tab("Train")
    wait_until(lambda: all("areas have changed" in label.text() for label in (status, caption)))
    trained.click("undo")
    trained.open_tab("Train")
    wait_until(lambda: "changed" not in status.text() + caption.text())
    trained.enter("block_size", "200")
    wait_until(lambda: "settings have changed" in status.text())
    trained.workbench.sampler.exclude(np.arange(3))
    wait_until(lambda: "areas have changed" in status.text())
    trained.add_raster(write_raster(tmp_path / "more.tif", scene.values[:1]), "more")
    trained.tick("input_list", "more")
    wait_until(lambda: "inputs have changed" in status.text())
