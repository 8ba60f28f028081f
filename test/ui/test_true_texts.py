"""Each figure, caption and warning is named for what it is, and is of what is on show."""

from unittest.mock import patch

import numpy as np
import pytest
from qgis.core import QgsSettings
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QFileDialog

import finishing
from dock_user import wait_until
from synthetic import write_raster
from terraglass.core.maps.captions import node_captions
from terraglass.ui.state.records import Input


def simplify(user):
    count = len(user.workbench.runs.all)
    user.open_tab("Network")
    wait_until(user.widget("simplify").isVisible)
    user.click("simplify")
    wait_until(lambda: len(user.workbench.runs.all) > count)
    user.open_tab("Train")
    user.settle()
    wait_until(lambda: not user.plugin.dock.train.accuracy.busy)


def test_a_foreign_scene_draws_classifys_warning_when_applied_and_saved(trained, scene):
    noise = np.random.default_rng(0).normal(0, 0.6 * scene.values.std(), scene.values.shape)
    path = write_raster(scene.folder / "far.tif", (scene.values + noise).astype("f4"))
    trained.workbench.inputs.tick([Input(trained.add_raster(path, "far").id())])
    trained.trigger("apply")
    wait_until(lambda: len(trained.workbench.runs.all) == 2)
    assert "unlike the training samples" in trained.widget("warnings").text()
    finishing.click_and_save_as(trained, "save_map", scene.folder / "map.tif")
    assert "unlike the training samples" in trained.widget("saving_warnings").text()
    trained.workbench.runs.select(trained.workbench.runs.all[0])
    finishing.click_and_save_as(trained, "save_map", scene.folder / "own.tif")
    assert not trained.widget("saving_warnings").text()
    assert not any("unlike" in warning for warning in trained.workbench.runs.current.warnings)


def test_the_captions_follow_the_timeline(trained):
    trained.tick("map_list", "H1")
    seen = []
    for position in (999, 0):
        trained.workbench.runs.go_to(position)
        trained.settle()
        captions = node_captions(
            trained.workbench.runs.model, trained.workbench.runs.snapshot.epoch
        )
        seen.append([it.text for it in captions])
        assert list(trained.services.live.captions.texts.values()) == seen[-1]
        assert (
            trained.live_layer("H1")
            .name()
            .endswith(next(it.text for it in captions if it.name == "H1"))
        )
    assert seen[0] != seen[1]


def test_a_copy_of_an_early_snapshot_names_it_and_claims_no_gain(trained):
    trained.workbench.runs.current.choices = ("Smoothing gained 3 points.",)
    trained.workbench.runs.go_to(3)
    epoch = trained.workbench.runs.snapshot.epoch
    simplify(trained)
    assert f"at epoch {epoch} " in trained.widget("runs").currentText()
    assert not trained.widget("choices").text()


def test_a_copy_shows_no_held_out_figure_of_its_source(drawer, scene):
    finishing.learn_quantity(drawer, scene)
    assert "held-out training points: R²" in drawer.widget("status").text()
    simplify(drawer)
    assert "epoch" not in drawer.widget("runs").currentText()
    assert "own samples" in drawer.plugin.dock.train.accuracy.caption.text()


def test_the_validation_sample_leads_once_it_is_assessed_for_the_map_on_show(trained, scene):
    status, runs = trained.widget("status"), trained.widget("runs")
    assert "held-out training areas" in status.text()
    assert runs.currentText().endswith("on held-out training areas")
    finishing.draw_sample(trained, scene.folder, 12)
    trained.click("label_points")
    finishing.press_class(
        trained, next(it for it in scene.names if it != finishing.true_class(trained, scene))
    )
    finishing.label_truly(trained, scene, 11)
    trained.press(Qt.Key.Key_Escape)
    finishing.settle(trained)
    QgsSettings().remove("terraglass/unsaved_sample")
    figure = trained.widget("overall_accuracy").text().partition(": ")[2].partition(" (")[0]
    assert not figure.startswith("100")

    trained.project.write(str(scene.folder / "kept.qgz"))
    trained.open_tab("Train")
    trained.project.read(str(scene.folder / "kept.qgz"))
    caption = trained.plugin.dock.train.accuracy.caption
    for label in (status, caption):
        wait_until(
            lambda label=label: label.text().startswith(f"On the validation sample: {figure}")
        )
    assert "held-out training areas" in caption.text()
    assert runs.currentText().endswith(f"{figure} on the validation sample")
    trained.workbench.runs.go_to(0)
    assert "validation sample" not in status.text() + runs.currentText()
    trained.click("train")
    trained.settle()
    assert "validation sample" not in status.text()


@pytest.mark.parametrize(("method", "warnings"), [("mlp", 0), ("svm", 1)])
def test_saving_a_model_that_holds_its_samples_says_so(trained, tmp_path, method, warnings):
    trained.workbench.choice.choose(method)
    trained.click("train")
    trained.settle()
    with patch.object(QFileDialog, "getSaveFileName", return_value=(f"{tmp_path}/m", "")):
        trained.trigger("save_model")
    wait_until(lambda: trained.iface.messages)
    assert sum("find the samples" in text for text in trained.iface.messages) == warnings
