import json
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from qgis.core import QgsApplication, QgsCoordinateReferenceSystem
from qgis.PyQt.QtWidgets import QDockWidget, QFileDialog

from desk import at, colour_at, draw_stripes, zoom_to_scene
from dock_user import deliver_events, wait_until
from synthetic import write_raster
from terraglass.core.base.errors import ModelFileError
from terraglass.core.methods import METHODS
from terraglass.core.models.model_file import save_model
from terraglass.ui import PROJECT_ENTRY
from terraglass.ui.live import LAYER_TYPE
from terraglass.ui.state.trainer import Phase


@pytest.fixture(params=["training", "playing"])
def working(trained, request):
    """In the middle of things, with a node layer on and a polygon half drawn."""
    trained.tick("map_list", "H1")
    trained.click("polygon_tool")
    trained.click_map(at(3, 3))
    trained.click_map(at(9, 3))
    if request.param == "training":
        trained.type_into("setting_epochs", "90000")
        trained.click("train")
        wait_until(lambda: len(trained.workbench.runs.all) == 2)
    else:
        trained.click("play")
    return trained


def is_idle(user):
    services = user.services
    idle = services.trainer.phase is Phase.IDLE and not services.playback.direction
    return idle and not QgsApplication.taskManager().countActiveTasks()


def test_removing_the_raster_stops_the_work_and_bringing_it_back_restores_the_map(working, scene):
    working.project.removeMapLayer(working.project.mapLayersByName("bands")[0])
    wait_until(lambda: is_idle(working))
    working.settle()
    assert colour_at(working, at(45, 30)) == "#ffffff"
    assert "not in the project" in working.widget("status").text()
    working.add_raster(scene.raster, "bands")
    working.settle()
    assert all(run.stack for run in working.workbench.runs.all)


def test_removing_the_areas_or_the_live_layers_and_changing_the_crs_do_no_harm(working):
    working.canvas.setDestinationCrs(QgsCoordinateReferenceSystem("EPSG:4326"))
    for layer in (working.workbench.areas.layer, working.live_layer("H1")):
        working.catch_up(100)
        working.project.removeMapLayer(layer)
    working.catch_up(100)
    working.stop_training()
    working.services.playback.play(0)
    working.settle()
    assert working.workbench.sampler.samples is None
    assert (
        colour_at(working, working.canvas.center()) in working.workbench.runs.model.legend.colours
    )


def test_another_project_starts_empty(working):
    working.project.clear()
    wait_until(lambda: is_idle(working))
    working.settle()
    workbench = working.workbench
    assert (workbench.runs.all, workbench.inputs.ticked, workbench.maps.shown) == ([], (), ())
    assert not working.project.mapLayers()
    assert not working.project.isDirty()
    assert len(working.canvas.scene().items()) == 1


def test_unloading_leaves_nothing_behind(working):
    working.plugin.unload()
    wait_until(lambda: not QgsApplication.taskManager().countActiveTasks())
    deliver_events()
    desk = working.iface
    assert sorted(layer.name() for layer in working.project.mapLayers().values()) == [
        "areas",
        "bands",
    ]
    assert not desk.window.findChildren(QDockWidget)
    assert not desk.rasterMenu().actions()
    assert (desk.actions, desk.layer_actions, working.canvas.mapTool()) == ([], [], None)
    assert len(working.canvas.scene().items()) == 1
    assert QgsApplication.pluginLayerRegistry().pluginLayerType(LAYER_TYPE) is None
    wait_until(lambda: not any(t.name.startswith("terraglass") for t in threading.enumerate()))


@pytest.mark.parametrize("name", ["été 50%.qgz", "plain.qgs"])
def test_a_project_reopens_whole_in_a_fresh_start(drawer, tmp_path, name):
    user = drawer
    draw_stripes(user)
    user.workbench.sampler.exclude(np.arange(7))
    user.settle()
    user.tick("map_list", "H3")
    user.live_layer("H3").setOpacity(0.5)
    user.widget("snapshot_slider").setValue(4)
    user.settle()

    def state():
        workbench = user.workbench
        run = workbench.runs.current
        runs = (
            run.name,
            run.model.epochs,
            run.validation.matrix.counts.tolist(),
            workbench.runs.position,
        )
        layers = [(layer.id(), layer.isValid()) for layer in user.canvas.layers()]
        return (
            runs,
            layers,
            workbench.inputs.ticked,
            workbench.areas.classes,
            workbench.sampler.excluded.sum(),
            workbench.choice.method.get_params(),
        )

    before, picture = state(), user.picture()
    assert user.project.write(str(tmp_path / name))
    assert user.project.write()
    user.plugin.unload()
    user.project.clear()
    user.plugin.initGui()
    assert user.project.read(str(tmp_path / name))
    user.iface.bridge.setCanvasLayers()
    user.settle()
    zoom_to_scene(user)
    user.settle()
    assert state() == before
    assert np.array_equal(user.picture(), picture)
    assert sum(path.endswith(".tgmodel") for path in user.project.attachedFiles()) == 1


@pytest.mark.parametrize(
    ("stored", "cause"), [(json.dumps({"version": 99}), "newer"), ("{oops", "cannot be read")]
)
def test_a_state_that_cannot_be_read_is_reported_and_survives_saving(user, tmp_path, stored, cause):
    user.project.writeEntry(*PROJECT_ENTRY, stored)
    user.project.write(str(tmp_path / "odd.qgz"))
    user.project.read(str(tmp_path / "odd.qgz"))
    assert cause in user.iface.messages[-1]
    user.project.write()
    assert user.project.readEntry(*PROJECT_ENTRY)[0] == stored


@pytest.fixture
def model_file(scene, tmp_path):
    save_model(scene.model(METHODS["mlp"](hidden="4", epochs=12)), tmp_path / "kept.tgmodel")
    return tmp_path / "kept.tgmodel"


def test_open_model_finds_its_inputs_by_name_among_other_rasters(user, scene, model_file, tmp_path):
    user.add_raster(scene.raster, "bands")
    user.add_raster(write_raster(tmp_path / "other.tif", scene.values[::-1]), "other")
    user.plugin.open_model(model_file)
    zoom_to_scene(user)
    user.settle()
    assert [
        colour_at(user, at(x, 30)) for x in (15, 45, 75)
    ] == user.workbench.runs.model.legend.colours
    assert user.iface.window.findChild(QDockWidget, "terraglass_dock").isVisible()
    assert user.widget("snapshot_slider").maximum() == len(user.workbench.runs.model.snapshots) - 1


def test_values_off_the_training_scale_are_refused_unless_overridden(
    user, scene, model_file, tmp_path
):
    user.add_raster(write_raster(tmp_path / "small.tif", scene.values / 1e4), "reflectance")
    user.plugin.open_model(model_file)
    assert user.workbench.runs.current.stack is None
    assert "reflectance" in user.iface.messages[-1]
    user.trigger("apply_unchecked")
    wait_until(lambda: user.workbench.runs.current.stack)
    assert len(user.workbench.runs.all) == 1


def test_a_model_is_saved_and_opened_through_the_toolbar(trained, tmp_path, monkeypatch):
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *asked: (f"{tmp_path}/é 1", ""))
    monkeypatch.setattr(
        QFileDialog, "getOpenFileName", lambda *asked: (f"{tmp_path}/é 1.tgmodel", "")
    )
    trained.trigger("save_model")
    wait_until(lambda: trained.iface.messages)
    trained.trigger("save_model")
    assert "exists" in trained.iface.messages[-1]
    trained.trigger("open_model")
    wait_until(lambda: len(trained.workbench.runs.all) == 2)
    first, opened = trained.workbench.runs.all
    assert (opened.name, opened.layer_ids) == ("2. é 1", first.layer_ids)
    assert opened.model.epochs == first.model.epochs


def test_a_file_that_is_no_model_is_refused(user, scene):
    with pytest.raises(ModelFileError, match="not a Terraglass model"):
        user.plugin.open_model(scene.raster)
    assert not user.workbench.runs.all


def test_loading_the_plugin_imports_none_of_the_dock():
    code = (
        "import conftest, sys, terraglass.plugin;"
        "print(*sorted(name for name in sys.modules if name.startswith('terraglass.ui')))"
    )
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=Path(__file__).parents[1], capture_output=True, text=True
    )
    assert done.stdout.split() == ["terraglass.ui", "terraglass.ui.live"]
