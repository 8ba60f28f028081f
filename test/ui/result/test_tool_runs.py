"""The dock writes its files with Processing's tools: in the history, and as tasks."""

import shutil
import threading
import time
from unittest.mock import patch

import numpy as np
import processing
import pytest
from qgis.core import QgsApplication, QgsProcessingUtils, QgsSettings
from qgis.PyQt.QtGui import QDesktopServices
from qgis.PyQt.QtWidgets import QFileDialog

from dock_user import wait_until
from finishing import click_and_save_as, draw_sample, history, label_truly, settle, stored_labels
from made_products import landsat
from synthetic import read_raster
from terraglass.algorithms.jobs.job import Job


def test_each_file_is_in_the_history_and_can_be_made_again(trained, scene, tmp_path):
    earlier = len(history())
    points = draw_sample(trained, tmp_path, 12)
    trained.click("label_points")
    label_truly(trained, scene, 12)
    settle(trained)
    with patch.object(QDesktopServices, "openUrl"):
        trained.click("full_report")
        settle(trained)
    assert trained.widget("check_cautions").text()
    assert not trained.widget("check_warnings").text()
    scenes = trained.plugin.dock.data.scenes
    scenes.add([str(landsat(tmp_path, 8, packed=True).path)])
    wait_until(lambda: not scenes.job.busy)
    QgsSettings().remove("terraglass/unsaved_sample")
    commands = history()[earlier:]
    tools = [command.split("terraglass:")[1].split('"')[0] for command in commands]
    assert tools == ["classify", "validation_sample", "assess_accuracy", "open_scene"]
    assert QgsProcessingUtils.tempFolder() not in "".join(commands)

    trained.project.clear()
    wait_until(lambda: not (tmp_path / "points.gpkg-wal").exists())  # until QGIS has let go of it
    (vrt,) = tmp_path.glob("*.vrt")
    labelled = shutil.move(points, tmp_path / "labelled.gpkg")
    for path in (tmp_path / "map.tif", vrt):
        path.unlink()
    results = [
        eval(
            command.replace("points.gpkg", "labelled.gpkg") if "assess" in command else command,
            {"processing": processing},
        )
        for command in commands
    ]
    assert np.array_equal(read_raster(tmp_path / "map.tif"), scene.truth)
    assert len(stored_labels(points)) == len(stored_labels(labelled)) == results[2]["SAMPLES"]
    assert vrt.exists()


def test_one_model_is_kept_once(trained, tmp_path):
    for name in ("first.tif", "second.tif"):
        click_and_save_as(trained, "save_map", tmp_path / name)
    assert len(list((tmp_path / "profile").rglob("*.tgmodel"))) == 1


@pytest.fixture
def held(trained, tmp_path, monkeypatch):
    """A save over an older map, which waits in the tool until it is cancelled."""
    started, start = threading.Event(), Job.start

    def start_and_wait(job, context, feedback):
        start(job, context, feedback)
        started.set()
        deadline = time.monotonic() + 20
        while not feedback.isCanceled() and time.monotonic() < deadline:
            time.sleep(0.01)

    (tmp_path / "out").mkdir()
    older = tmp_path / "out/map.tif"
    older.write_text("older")
    monkeypatch.setattr(Job, "start", start_and_wait)
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(older), ""))
    trained.click("save_map")
    wait_until(started.is_set)
    return older


@pytest.mark.parametrize("how", ["dock", "task list", "new project", "unload"])
def test_a_cancelled_save_keeps_the_older_file(trained, held, how):
    tasks = QgsApplication.taskManager()
    if how == "dock":
        wait_until(trained.widget("cancel_saving").isVisible)
        trained.click("cancel_saving")
    else:
        ways = {"new project": trained.project.clear, "unload": trained.plugin.unload}
        ways.get(how, tasks.cancelAll)()
    wait_until(lambda: not tasks.count())
    assert list(held.parent.iterdir()) == [held]
    assert held.read_text() == "older"
    assert not trained.project.mapLayersByName("map")
    if how in ("dock", "task list"):
        assert trained.widget("save_map").isEnabled()
        assert not trained.widget("saving_warnings").text()
