"""Overwriting a loaded result where, as on Windows, a file that is open cannot be replaced."""

import os
import time
from contextlib import suppress
from pathlib import Path

import pytest
from qgis.core import (
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsMapRendererParallelJob,
    QgsMapSettings,
    QgsPointXY,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsRasterLayer,
    QgsRasterRange,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QEventLoop, QSize

from model_building import ModelBuilder
from quick_runs import algorithm_of, files_in
from synthetic import CELL, NORTH, WEST, write_areas
from terraglass.algorithms.layers import replaced

CORNER = QgsPointXY(WEST + CELL / 2, NORTH - CELL / 2)
pytestmark = pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="needs /proc")


def is_open(path):
    for descriptor in Path("/proc/self/fd").iterdir():
        with suppress(OSError):
            if descriptor.samefile(path):
                return True
    return False


@pytest.fixture(autouse=True)
def windows_locks(monkeypatch):
    """Any file that this process really has open can be neither replaced nor deleted."""

    def refusing(function, count):
        def call(*arguments, **options):
            if any(map(is_open, arguments[:count])):
                raise PermissionError(13, "Access is denied")
            return function(*arguments, **options)

        return call

    monkeypatch.setattr(os, "replace", refusing(os.replace, 2))
    monkeypatch.setattr(Path, "unlink", refusing(Path.unlink, 1))
    monkeypatch.setattr(replaced, "_LONGEST_DRAWING", 0.2)


@pytest.fixture
def layer(quick, out, project):
    """An earlier map, which the user has loaded and changed."""
    layer = project.addMapLayer(QgsRasterLayer(quick("train_classical", out)["OUTPUT"], "map"))
    layer.renderer().setOpacity(0.4)
    layer.dataProvider().setUserNoDataValue(1, [QgsRasterRange(2, 2)])
    layer.setCrs(QgsCoordinateReferenceSystem("EPSG:25833"))
    assert is_open(layer.source())
    return layer


@pytest.fixture
def retraining(quick, layer, tmp_path):
    """Parameters that write a map of other classes, in the opposite order, over the layer's."""
    names = dict(zip(quick.scene.names, "zyx"))
    features = [(wkt, names[name]) for wkt, name in quick.scene.features]
    areas = write_areas(tmp_path / "other.gpkg", features)
    model = str(Path(layer.source()).with_name("other.tgmodel"))
    return quick.scene.training(TRAINING=areas, MODEL=model, FOLDS=0, OUTPUT=layer.source())


def shown(layer):
    labels = [entry.label for entry in layer.renderer().classes()]
    return layer.name(), layer.dataProvider().sample(CORNER, 1)[0], labels


def assert_is_as_the_user_left_it(layer):
    assert shown(layer) == ("map", 1, ["crop", "forest", "water"])
    assert (layer.renderer().opacity(), layer.crs().authid()) == (0.4, "EPSG:25833")
    assert [values.min() for values in layer.dataProvider().userNoDataValues(1)] == [2]


def start_task(algorithm, parameters, project):
    context, feedback = QgsProcessingContext(), QgsProcessingFeedback()
    context.setProject(project)
    task = QgsProcessingAlgRunnerTask(algorithm, parameters, context, feedback)
    QgsApplication.taskManager().addTask(task)
    return task, context, feedback


def finish(task, context, feedback):
    loop = QEventLoop()
    task.executed.connect(loop.quit)
    loop.exec()
    return feedback.textLog()


NEW_MAP = ("map", 3, ["x", "y", "z"])


def test_a_script_overwrites_a_loaded_map(run, layer, retraining):
    run("train_classical", **retraining)
    assert shown(layer) == NEW_MAP


def test_the_dialogs_task_overwrites_a_loaded_map(layer, retraining, project):
    log = finish(*start_task(algorithm_of("train_classical"), retraining, project))
    assert shown(layer) == NEW_MAP, log


@pytest.mark.parametrize("locks", [True, False])
def test_a_step_of_a_model_overwrites_a_loaded_map(layer, retraining, project, monkeypatch, locks):
    if not locks:
        monkeypatch.undo()
    chain = ModelBuilder("Test")
    chain.step("train", "terraglass:train_classical", "Train", (0, 0), **retraining)
    log = finish(*start_task(chain.finished(), {}, project))
    assert shown(layer) == NEW_MAP, log


def test_a_map_that_is_being_drawn_is_overwritten_afterwards(run, layer, retraining, monkeypatch):
    monkeypatch.setattr(replaced, "_LONGEST_DRAWING", 60)
    settings = QgsMapSettings()
    settings.setLayers([layer])
    settings.setExtent(layer.extent())
    settings.setOutputSize(QSize(1500, 1000))
    drawing = QgsMapRendererParallelJob(settings)
    drawing.start()
    run("train_classical", **retraining)
    assert shown(layer) == NEW_MAP


def test_a_failed_run_leaves_the_file_and_the_layer(run, layer, retraining, out, tmp_path):
    before = Path(layer.source()).read_bytes()
    one_class = write_areas(tmp_path / "one.gpkg", [("POINT(0 0)", "far")])
    with pytest.raises(QgsProcessingException):
        run("train_classical", **{**retraining, "TRAINING": one_class})
    assert Path(layer.source()).read_bytes() == before
    assert_is_as_the_user_left_it(layer)


def test_a_lock_taken_during_the_run_leaves_every_file_and_the_layer(layer, retraining, project):
    report = Path(layer.source()).with_name("held.html")
    report.write_text("earlier")
    before, held = Path(layer.source()).read_bytes(), []
    context, feedback = QgsProcessingContext(), QgsProcessingFeedback()
    context.setProject(project)
    feedback.progressChanged.connect(lambda done: held or held.append(report.open()))
    parameters = {**retraining, "REPORT": str(report)}
    with pytest.raises(QgsProcessingException, match=r"held\.html.*close it first"):
        algorithm_of("train_classical").run(parameters, context, feedback, catchExceptions=False)
    held[0].close()
    assert (Path(layer.source()).read_bytes(), report.read_text()) == (before, "earlier")
    assert not Path(retraining["MODEL"]).exists()
    assert_is_as_the_user_left_it(layer)


def test_a_map_that_another_program_holds_too_is_refused_at_once(run, layer, retraining):
    with open(layer.source(), "rb"), pytest.raises(QgsProcessingException, match="close it first"):
        run("train_classical", **retraining)
    assert run.log == ""
    assert_is_as_the_user_left_it(layer)


def test_a_script_that_blocks_the_main_thread_gets_an_error(
    layer, retraining, project, monkeypatch
):
    monkeypatch.setattr(replaced, "_LONGEST_WAIT", 0.05)
    started = start_task(algorithm_of("train_classical"), retraining, project)
    feedback, deadline = started[-1], time.monotonic() + 60
    while not feedback.textLog() and time.monotonic() < deadline:
        time.sleep(0.01)
    assert "close it first" in finish(*started)
    assert_is_as_the_user_left_it(layer)


@pytest.mark.parametrize("extension", ["shp", "csv", "geojson", "gpkg"])
@pytest.mark.parametrize("locks", [True, False])
def test_a_loaded_vector_result_is_overwritten(quick, out, project, monkeypatch, locks, extension):
    if not locks:
        monkeypatch.undo()
    path = str(out / f"points.{extension}")
    quick("validation_sample", out, OUTPUT=path, COUNT=90)
    layer = project.addMapLayer(QgsVectorLayer(path, "points"))
    layer.setOpacity(0.4)
    assert len(list(layer.getFeatures())) == 90
    quick("validation_sample", out, OUTPUT=path, COUNT=120)
    assert (len(list(layer.getFeatures())), layer.opacity()) == (120, 0.4)


def test_a_layer_with_unsaved_edits_is_not_closed(quick, out, project):
    path = str(out / "points.shp")
    quick("validation_sample", out, OUTPUT=path, COUNT=90)
    layer = project.addMapLayer(QgsVectorLayer(path, "points"))
    layer.startEditing()
    layer.deleteFeature(0)
    before = files_in(out)
    with pytest.raises(QgsProcessingException, match="close it first"):
        quick("validation_sample", out, OUTPUT=path, COUNT=120)
    assert (layer.featureCount(), files_in(out)) == (89, before)
    layer.rollBack()
