"""The dock says each thing once, where it holds, and takes what was typed."""

import numpy as np

import finishing
from desk import handed_parameters, zoom_to_scene
from synthetic import write_raster


def test_a_gap_is_told_once_and_lost_samples_not_beside_clusters(user, scene):
    gappy = scene.values[0].astype("f4")
    gappy[:, :30] = np.nan
    user.add_raster(scene.raster, "bands")
    layer = user.add_raster(write_raster(scene.folder / "gappy.tif", gappy), "gappy")
    user.open_dock()
    zoom_to_scene(user)
    assert layer.id() in user.workbench.inputs.ids
    user.workbench.choice.set_retrain(False)
    user.workbench.areas.use(user.add_vector(scene.areas, "areas"), "class")
    user.settle()
    box = user.plugin.dock.footer
    assert any("Left out" in warning for warning in box.warnings)
    finishing.cluster(user, 3)
    finishing.click_and_save_as(user, "save_map", scene.folder / "map.tif")
    (gap,) = box.warnings
    assert "left empty" in gap
    assert not user.widget("saving_warnings").text()


def test_processing_gets_a_setting_that_is_still_being_typed(trained):
    trained.type_into("setting_epochs", "17")
    assert handed_parameters(trained, "train_in_processing")["EPOCHS"] == 17


def test_labelling_offers_the_drawn_classes_under_their_own_keys(trained, scene):
    workbench = trained.workbench
    workbench.sampler.exclude(workbench.sampler.samples.labels == 0)
    trained.click("train")
    trained.settle()
    assert len(workbench.runs.model.legend) == 2
    finishing.draw_sample(trained, scene.folder, 20)
    trained.click("label_points")
    assert trained.plugin.dock.result.labelling.choices == [
        it.name for it in workbench.areas.classes
    ]
