import numpy as np
import pytest
from qgis.core import QgsRasterLayer, QgsRasterRange
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtTest import QTest

from desk import at, colour_at, draw_stripes, handed_parameters, save_as_raster
from dock_user import pause, wait_until
from synthetic import write_raster
from terraglass.core.methods import METHODS
from terraglass.core.models.model_file import load_model
from terraglass.core.rasters.bands import Kind
from terraglass.ui.state.trainer import Phase
from terraglass.ui.train.curves import Curves


def test_the_map_answers_each_new_area_and_keeps_one_run(drawer):
    draw_stripes(drawer)
    assert drawer.workbench.runs.model.legend.names == ["Class 1", "Class 2"]
    before = colour_at(drawer, at(75, 55))
    drawer.services.editor.add_class()
    drawer.drag(at(75, 20), at(79, 20))
    drawer.settle()
    assert len(drawer.workbench.runs.model.legend) == 3
    assert colour_at(drawer, at(75, 55)) != before
    assert len(drawer.workbench.runs.all) == 1


def test_the_dock_trains_the_model_that_processing_does(trained, scene, run):
    results = run("train_mlp", **scene.training(HIDDEN="4", EPOCHS=12))
    theirs, ours = load_model(results["MODEL"]), trained.workbench.runs.model
    assert ours.epochs == theirs.epochs
    for name, array in theirs.snapshots[-1].arrays.items():
        assert np.array_equal(ours.snapshots[-1].arrays[name], array)
    assert trained.workbench.runs.current.validation.matrix.overall == results["ACCURACY"]


@pytest.mark.slow
def test_every_method_has_a_form_of_its_settings_and_trains(trained):
    for key, method in METHODS.items():
        trained.choose("method", method.title)
        assert all(trained.widget(f"setting_{setting.name}") for setting in method.settings())
        trained.click("step")
        trained.settle()
        assert trained.workbench.runs.model.method.key == key
        assert colour_at(trained, at(75, 30)) in trained.workbench.runs.model.legend.colours
        trained.stop_training()
    assert not trained.iface.messages


def test_what_is_typed_is_trained_and_a_bad_value_is_refused_by_name(trained):
    trained.type_into("setting_hidden", "3,2")
    trained.type_into("setting_epochs", "-5")
    trained.choose("setting_activation", "Logistic")
    trained.click("train")
    trained.settle()
    classifier = trained.workbench.runs.model.method
    assert (classifier.hidden, classifier.activation, classifier.epochs) == ("3,2", "Logistic", 12)
    assert trained.widget("setting_epochs").text() == "12"
    assert "Epochs must be" in trained.widget("refusal").text()


def test_step_pause_and_stop(trained):
    trainer = trained.services.trainer
    trained.type_into("setting_epochs", "90000")
    for count in (1, 2, 3):
        trained.click("step")
        trained.settle()
        assert len(trained.workbench.runs.model.epochs) == count
    trained.click("pause")
    wait_until(lambda: trained.workbench.runs.snapshot.epoch > 5)
    trained.click("pause")
    wait_until(lambda: trainer.phase is Phase.PAUSED)
    paused_at = trained.workbench.runs.snapshot.epoch
    pause(80)  # time in which nothing may be learned
    trained.stop_training()
    assert (trainer.phase, trained.workbench.runs.model.epochs[-1]) == (Phase.IDLE, paused_at)


def test_the_matrix_follows_the_timeline_and_says_what_it_counts(trained):
    panel, slider = trained.plugin.dock.train.accuracy, trained.widget("snapshot_slider")
    trained.open_tab("Train")
    wait_until(lambda: "held-out training areas" in panel.caption.text())
    QTest.keyClick(slider, Qt.Key.Key_Home)
    wait_until(lambda: "own samples" in panel.caption.text())
    model, samples = trained.workbench.runs.model, trained.workbench.sampler.samples
    right = np.mean(model.predict_samples(samples.values, 0) == samples.labels)
    assert panel.table.matrix.overall == right < 1


def test_opening_the_learning_curves_flashes_up_no_window(trained, monkeypatch):
    windows = []
    monkeypatch.setattr(Curves, "showEvent", lambda self, event: windows.append(self.isWindow()))
    trained.open_tab("Learning curves")
    assert windows and not any(windows)


def test_arrow_keys_curves_and_playing_move_the_timeline(trained):
    workbench, seen = trained.workbench, []
    last = workbench.runs.position
    QTest.keyClick(trained.widget("snapshot_slider"), Qt.Key.Key_Left)
    assert workbench.runs.position == last - 1
    trained.open_tab("Learning curves")
    trained.click("error_curves")
    assert workbench.runs.position == 0
    workbench.runs.snapshot_changed.connect(lambda: seen.append(workbench.runs.position))
    trained.choose("speed", "60")
    for direction in ("play", "reverse"):
        trained.click(direction)
        wait_until(lambda: not trained.services.playback.direction)
    assert seen == [*range(1, last + 1), *range(last - 1, -1, -1)]


def test_continuing_from_a_snapshot_branches_and_keeps_the_earlier_run(trained):
    workbench, first = trained.workbench, trained.workbench.runs.model
    trained.widget("snapshot_slider").setValue(3)
    trained.type_into("setting_epochs", "20")
    trained.choose("setting_optimizer", "Quickprop")
    trained.click("branch")
    trained.settle()
    assert workbench.runs.model.snapshots[:4] == first.snapshots[:4]
    assert workbench.runs.model.snapshots[4] is not first.snapshots[4]
    assert (workbench.runs.current.branched_at, workbench.runs.snapshot.epoch) == (
        first.epochs[3],
        20,
    )
    trained.choose("runs", "1. ")
    assert workbench.runs.model is first
    trained.click("remove_run")
    assert [run.branched_at for run in workbench.runs.all] == [first.epochs[3]]


def test_a_continued_run_gets_no_accuracy_that_only_fresh_ones_reach(trained):
    samples, workbench = trained.workbench.sampler.samples, trained.workbench
    settings = {"form": "Winning units", "map_size": 4}
    workbench.sampler.exclude(samples.labels == 0)
    workbench.choice.choose("dataspaces", {**settings, "epochs": 2})
    trained.click("train")
    trained.settle()
    workbench.areas.set_excluded_cells([])
    workbench.choice.choose("dataspaces", {**settings, "epochs": 4})
    trained.click("branch")
    trained.settle()
    assert (workbench.runs.current.branched_at, workbench.runs.current.validation) == (2, None)


def test_excluded_samples_are_left_out_of_training(trained):
    trained.workbench.sampler.exclude(np.arange(25))
    trained.click("train")
    trained.settle()
    assert len(trained.workbench.runs.current.samples) == 360 - 25


def test_a_som_clusters_without_areas_and_other_methods_say_what_is_missing(drawer):
    drawer.click("train")
    assert "at least two classes" in drawer.widget("status").text()
    drawer.choose("method", METHODS["som"].title)
    drawer.click("train")
    drawer.settle()
    assert colour_at(drawer, at(15, 30)) != colour_at(drawer, at(75, 30))


def test_kinds_and_dataspaces_reach_the_stack_and_the_setting(drawer, scene, tmp_path):
    drawer.add_raster(write_raster(tmp_path / "rock.tif", scene.truth.astype("u1")), "rock, type")
    drawer.tick("input_list", "rock, type")
    tree = drawer.widget("input_list")
    rock, bands = tree.topLevelItem(0), tree.topLevelItem(1)
    drawer.choose(tree.itemWidget(rock, 1), "Categories")
    assert tree.isColumnHidden(2)
    drawer.choose("method", METHODS["dataspaces"].title)
    assert not tree.isColumnHidden(2)
    bands.setText(2, "spectral")
    rock.setText(2, "ground;")
    drawer.settle()
    assert [band.kind for band in drawer.workbench.sampler.stack.bands][3:] == [
        Kind.CONTINUOUS,
        Kind.CATEGORICAL,
    ]
    assert drawer.widget("setting_dataspaces").text() == "spectral=1-4; ground=5"


def test_nodata_set_in_a_layers_properties_reaches_the_samples_and_the_map(trained, scene):
    (layer,) = trained.project.mapLayersByName("bands")
    layer.dataProvider().setUserNoDataValue(4, [QgsRasterRange(0, 1000)])
    layer.triggerRepaint()
    trained.settle()
    assert trained.workbench.sampler.samples.legend.names == ["crop", "forest"]
    assert colour_at(trained, at(75, 30)) not in trained.workbench.runs.model.legend.colours


@pytest.mark.parametrize(("name", "cause"), [("far", "overlap"), ("not a file", "GDAL can read")])
def test_a_raster_that_cannot_be_used_is_named(drawer, scene, tmp_path, name, cause):
    far = write_raster(tmp_path / "far.tif", scene.values, transform=(0, 10, 0, 0, 0, -10))
    drawer.add_raster(far, "far")
    drawer.project.addMapLayer(QgsRasterLayer("", "not a file", "virtualraster"))
    drawer.tick("input_list", name)
    drawer.settle()
    assert name in drawer.workbench.sampler.trouble
    assert cause in drawer.widget("status").text()


def test_the_next_place_is_where_no_area_is_like_it(drawer):
    draw_stripes(drawer)
    drawer.click("next_place")
    wait_until(lambda: "unlike" in drawer.widget("why_here").text())
    first = drawer.canvas.center()
    assert first.x() >= at(59.5, 0)[0]
    drawer.click("next_place")
    assert drawer.canvas.center().distance(first) > 100


@pytest.mark.slow
def test_the_automatic_method_maps_with_the_inputs_that_it_adds(trained, tmp_path):
    trained.choose("method", "Automatic")
    trained.choose("setting_effort", "Quick")
    trained.click("train")
    trained.settle()
    run = trained.workbench.runs.current
    assert run.name.startswith("2. Automatic")
    assert run.stack.bands == run.model.encoding.bands != trained.workbench.sampler.stack.bands
    assert [colour_at(trained, at(x, 30)) for x in (15, 45, 75)] == run.model.legend.colours
    wait_until(lambda: run.choices[0][:12] in trained.widget("choices").text())
    assert handed_parameters(trained, "train_in_processing")["EFFORT"] == 0

    added = run.model.recipe.bands[0].name
    trained.tick("map_list", added)
    trained.settle()
    assert trained.live_layer(added).scene is not None
    assert "MODEL" in handed_parameters(trained, lambda: save_as_raster(trained, added))
    trained.project.write(str(tmp_path / "kept.qgz"))
    trained.project.read(str(tmp_path / "kept.qgz"))
    trained.settle()
    assert (trained.workbench.choice.method.effort, trained.workbench.runs.current.choices) == (
        "Quick",
        run.choices,
    )
    assert trained.live_layer(added).scene is not None
    assert not trained.iface.messages


def test_a_snapshots_own_figures_count_every_sample_though_the_model_keeps_few(
    trained, monkeypatch
):
    monkeypatch.setattr("terraglass.core.validation.kept_samples.KEPT_SAMPLES", 30)
    trained.workbench.sampler.exclude(
        np.flatnonzero(trained.workbench.sampler.samples.labels == 0)[::2]
    )
    trained.click("train")
    trained.settle()
    panel = trained.plugin.dock.train.accuracy
    trained.widget("snapshot_slider").setValue(0)
    trained.open_tab("Confusion matrix")
    wait_until(lambda: "own samples" in panel.caption.text())
    assert panel.table.matrix.reference_totals.tolist() == [60, 120, 120]


def test_maximum_likelihood_is_chosen_by_name_and_has_no_neighbours(trained):
    trained.choose("method", "Maximum likelihood")
    assert not trained.widget("setting_neighbours").isEnabled()
    trained.click("train")
    trained.settle()
    assert trained.workbench.runs.model.method.method == "Maximum likelihood"
    trained.choose("setting_method", "earest neighbours")
    assert trained.widget("setting_neighbours").isEnabled()
    assert trained.widget("method").currentText() == METHODS["classical"].title
    trained.enter("setting_neighbours", "9")
    trained.choose("method", "Maximum likelihood")
    assert trained.widget("setting_neighbours").isEnabled()
