"""Removing a layer, choosing other areas, or a slip of the mouse loses none of the work."""

import gc

import numpy as np
import pytest
from qgis.core import QgsApplication, QgsFeature, QgsGeometry, QgsVectorLayer
from qgis.PyQt.QtWidgets import QFileDialog

import finishing
from desk import at, draw_stripes, zoom_to_scene
from dock_user import deliver_events, wait_until
from kept_projects import contents
from synthetic import write_areas
from terraglass.core.maps import classification


def reopen(user, path):
    user.project.clear()
    assert user.project.read(str(path))
    user.iface.bridge.setCanvasLayers()
    zoom_to_scene(user)
    user.settle()


def count(user):
    return user.workbench.areas.layer.featureCount()


@pytest.fixture
def crashed(drawer, tmp_path):
    """With four areas in kept.qgz, which is open again, and an offer of five."""
    draw_stripes(drawer)
    drawer.workbench.sampler.exclude(np.arange(7))
    drawer.project.write(str(tmp_path / "kept.qgz"))
    drawer.drag(at(45, 30), at(48, 30))
    drawer.settle()
    drawer.plugin.unload()  # as in a crash, the plugin never hears that the project is closed
    drawer.project.clear()
    drawer.plugin.initGui()
    reopen(drawer, tmp_path / "kept.qgz")
    return drawer


def test_an_offer_belongs_to_its_project_and_outlasts_saving(crashed, tmp_path):
    crashed.project.write()
    crashed.project.write(str(tmp_path / "other.qgz"))
    assert len(crashed.iface.offers) == 1
    reopen(crashed, tmp_path / "other.qgz")
    assert not crashed.iface.offers
    reopen(crashed, tmp_path / "kept.qgz")
    gc.collect()
    crashed.iface.answer("Recover")
    crashed.settle()
    assert (count(crashed), crashed.workbench.sampler.excluded.sum(), crashed.iface.offers) == (
        5,
        7,
        [],
    )
    assert crashed.project.isDirty()


def test_a_discarded_offer_does_not_come_again(crashed, tmp_path):
    crashed.iface.answer("Discard")
    reopen(crashed, tmp_path / "kept.qgz")
    assert (count(crashed), crashed.iface.offers) == (4, [])


def test_an_offer_that_was_closed_leaves_the_next_question_working(crashed):
    crashed.iface.bar.clearWidgets()
    deliver_events()
    crashed.click("sample_project")
    crashed.iface.answer("Keep mine")
    crashed.project.clear()
    assert not crashed.iface.offers


@pytest.mark.parametrize("reopened", [False, True])
def test_areas_whose_layer_was_removed_are_offered_back_also_after_saving(
    drawer, tmp_path, reopened
):
    draw_stripes(drawer)
    drawer.workbench.sampler.exclude(np.arange(7))
    classes = drawer.workbench.areas.classes
    drawer.project.removeMapLayer(drawer.workbench.areas.layer)
    wait_until(lambda: drawer.iface.offers)
    drawer.project.write(str(tmp_path / "kept.qgz"))
    if reopened:
        reopen(drawer, tmp_path / "kept.qgz")
    drawer.iface.answer("Recover")
    drawer.settle()
    assert (count(drawer), drawer.workbench.areas.classes) == (4, classes)
    assert reopened or drawer.workbench.sampler.excluded.sum() == 7
    drawer.project.write()
    reopen(drawer, tmp_path / "kept.qgz")
    assert (count(drawer), drawer.iface.offers) == (4, [])


def test_a_removal_that_was_not_saved_leaves_no_offer(drawer, tmp_path):
    draw_stripes(drawer)
    drawer.project.write(str(tmp_path / "kept.qgz"))
    drawer.project.removeMapLayer(drawer.workbench.areas.layer)
    wait_until(lambda: drawer.iface.offers)
    reopen(drawer, tmp_path / "kept.qgz")
    assert (count(drawer), drawer.iface.offers) == (4, [])


def test_an_edit_with_qgis_tools_is_noticed_after_garbage_collection(drawer, tmp_path):
    draw_stripes(drawer)
    drawer.project.write(str(tmp_path / "kept.qgz"))
    reopen(drawer, tmp_path / "kept.qgz")
    drawer.workbench.areas.use(None)
    drawer.settle()
    gc.collect()
    (layer,) = drawer.project.mapLayersByName("Training areas")
    layer.startEditing()
    layer.deleteFeature(1)
    assert layer.commitChanges()
    assert len(list(tmp_path.glob("profile/terraglass/*.unsaved"))) == 1


def test_exclusions_belong_to_their_layer_of_areas(trained, scene, tmp_path):
    workbench, first = trained.workbench, trained.workbench.areas.layer_id
    workbench.sampler.exclude(workbench.sampler.samples.labels == 0)
    excluded = workbench.sampler.excluded.sum()
    trained.add_vector(write_areas(tmp_path / "twin.gpkg", scene.features), "twin")
    trained.choose("areas_layer", "twin")
    trained.click("train")
    trained.settle()
    assert (workbench.sampler.excluded.sum(), len(workbench.runs.model.legend)) == (0, 3)

    trained.project.write(str(tmp_path / "kept.qgz"))
    reopen(trained, tmp_path / "kept.qgz")
    assert not workbench.sampler.excluded.any()
    workbench.areas.use(trained.project.mapLayer(first), "class")
    trained.settle()
    assert workbench.sampler.excluded.sum() == excluded > 0


@pytest.mark.parametrize("group", ["site", "class", "fid"])
def test_the_copy_of_a_layer_keeps_the_group_field(drawer, scene, group):
    """The last two names are those of fields that the copy has for itself."""
    fields = f"field=cover:string&field={group}:integer&field=tags:stringlist"
    layer = QgsVectorLayer(f"Polygon?crs=EPSG:32633&{fields}", "plots", "memory")
    layer.setCrs(drawer.canvas.mapSettings().destinationCrs())
    for number, (outline, label, *_) in enumerate(scene.features):
        area = QgsFeature(layer.fields())
        area.setGeometry(QgsGeometry.fromWkt(outline))
        area.setAttributes([label, number // 2, ["a", "b"]])
        layer.dataProvider().addFeatures([area])
    workbench, editor = drawer.workbench, drawer.services.editor
    workbench.areas.use(drawer.project.addMapLayer(layer), "cover")
    workbench.inputs.set_options(group_field=group)
    drawer.settle()
    groups = workbench.sampler.samples.groups
    assert len(set(groups)) < len(scene.features)

    editor.recolour_class(0, "#123456")
    drawer.settle()
    assert workbench.areas.layer is not layer
    assert np.array_equal(workbench.sampler.samples.groups, groups)
    editor.paint(QgsGeometry.fromWkt(scene.features[0][0]).buffer(10, 2), layer.crs())
    drawer.settle()
    assert len(set(workbench.sampler.samples.groups)) == len(set(groups))


def test_drawing_ends_when_its_tab_is_left(drawer):
    draw_stripes(drawer)
    drawer.click("brush_tool")
    drawer.open_tab("Maps")
    drawer.click_map(at(75, 30))
    assert (count(drawer), drawer.canvas.mapTool()) == (4, None)
    assert not drawer.widget("brush_tool").isChecked()


def test_the_sample_project_asks_before_it_takes_the_place_of_work(trained):
    workbench = trained.workbench
    before = workbench.inputs.ticked, workbench.areas.layer_id, len(trained.project.mapLayers())
    for _ in range(2):
        trained.click("sample_project")
    trained.iface.answer("Keep mine")
    assert (
        workbench.inputs.ticked,
        workbench.areas.layer_id,
        len(trained.project.mapLayers()),
    ) == before
    trained.click("sample_project")
    trained.iface.answer("Use the sample")
    trained.settle()
    assert "synthetic" in workbench.areas.layer.name()
    assert len(workbench.runs.all) == 2


def test_any_error_ends_a_job_with_its_message(trained, tmp_path, monkeypatch):
    def fail(*arguments):
        raise RuntimeError("no room")

    def log(text, tag, level):
        logged.append(text)

    logged = []
    QgsApplication.messageLog().messageReceived.connect(log)
    monkeypatch.setattr(classification, "write_maps", fail)
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (f"{tmp_path}/map.tif", ""))
    trained.click("save_map")
    finishing.settle(trained)
    assert trained.widget("save_map").isEnabled()
    assert "RuntimeError: no room" in trained.widget("saving_warnings").text()
    QgsApplication.messageLog().messageReceived.disconnect(log)
    assert any("in fail" in text for text in logged)


@pytest.mark.parametrize("with_runs", [True, False])
def test_a_project_without_its_attachments_names_the_zip(drawer, tmp_path, with_runs):
    drawer.workbench.choice.set_retrain(with_runs)
    draw_stripes(drawer)
    path, archive = tmp_path / "my.map.qgs", tmp_path / "my.map_attachments.zip"
    drawer.project.write(str(path))
    drawer.project.clear()
    archive.rename(tmp_path / "away.zip")
    drawer.project.read(str(path))
    drawer.settle()
    (message,) = drawer.iface.messages
    assert archive.name in message
    (tmp_path / "away.zip").rename(archive)
    reopen(drawer, path)
    assert (count(drawer), len(drawer.workbench.runs.all)) == (4, with_runs)


def test_work_that_was_saved_is_as_it_was_after_unloading_and_is_still_saved(drawer, tmp_path):
    draw_stripes(drawer)
    drawer.project.write(str(tmp_path / "kept.qgs"))
    before = contents(drawer)
    drawer.plugin.unload()
    drawer.plugin.initGui()
    drawer.settle()
    assert (drawer.iface.messages, drawer.iface.offers) == ([], [])
    assert (contents(drawer), drawer.project.isDirty()) == (before, False)
