"""Samples and areas that the user has left out stay out."""

import numpy as np
import pytest
from qgis.core import QgsGeometry

import finishing
from desk import handed_parameters
from synthetic import CELL, NORTH, WEST, read_raster, write_raster
from terraglass.core.models.model_file import load_model


def train_both(user, run, algorithm, folder):
    """Train in the dock and in Processing, and return Processing's results."""
    user.click("train")
    user.settle()
    handed = handed_parameters(user, "train_in_processing")
    return run(algorithm, **handed | {"MODEL": folder / "m.tgmodel", "REPORT": None})


@pytest.mark.parametrize("block_size", [None, 200])
def test_processing_trains_the_docks_model_without_the_excluded(trained, run, tmp_path, block_size):
    workbench = trained.workbench
    workbench.inputs.set_options(block_size=block_size, context="1")
    trained.services.editor.recode_class(0, "17")
    trained.settle()
    samples = workbench.sampler.samples
    workbench.sampler.exclude((samples.areas == 0) | (np.arange(len(samples)) % 7 == 0))
    results = train_both(trained, run, "train_mlp", tmp_path)
    ours, theirs = workbench.runs.model, load_model(results["MODEL"])
    assert theirs.legend == ours.legend
    assert results["ACCURACY"] == workbench.runs.current.validation.scores.overall
    for name, array in theirs.snapshots[-1].arrays.items():
        assert np.array_equal(ours.snapshots[-1].arrays[name], array)


def test_processing_leaves_out_an_excluded_measurement(drawer, scene, run, tmp_path):
    finishing.learn_quantity(drawer, scene)
    workbench, whole = drawer.workbench, drawer.workbench.runs.current.validation.scores.overall
    workbench.sampler.exclude(np.arange(9))
    results = train_both(drawer, run, "regress_classical", tmp_path)
    assert results["R2"] == workbench.runs.current.validation.scores.overall != whole
    assert load_model(results["MODEL"]).target.name == workbench.runs.model.target.name


def test_an_area_stays_out_on_a_finer_grid(trained, scene):
    workbench = trained.workbench
    workbench.sampler.exclude(workbench.sampler.samples.areas == 2)
    fine = read_raster(scene.raster).repeat(2, axis=1).repeat(2, axis=2)
    path = write_raster(scene.folder / "fine.tif", fine, (WEST, CELL / 2, 0, NORTH, 0, -CELL / 2))
    entry, layer = workbench.inputs.ticked[0], trained.add_raster(path, "fine")
    for inputs in ([], [entry._replace(layer_id=layer.id())]):
        workbench.inputs.tick(inputs)
        trained.settle()
    assert workbench.sampler.excluded.sum() == 4 * 30
    assert np.array_equal(workbench.sampler.excluded, workbench.sampler.samples.areas == 2)


@pytest.mark.parametrize("tool", ["add_area", "paint"])
def test_drawing_on_excluded_cells_takes_them_back_until_it_is_undone(trained, scene, tool):
    workbench, editor = trained.workbench, trained.services.editor
    workbench.sampler.exclude(workbench.sampler.samples.areas < 2)
    shape = QgsGeometry.fromWkt(scene.features[0][0])
    getattr(editor, tool)(shape, workbench.areas.layer.crs())
    for step, excluded in ((editor.undo, 30), (editor.redo, 60), (trained.settle, 30)):
        trained.settle()
        assert workbench.sampler.excluded.sum() == excluded
        step()
