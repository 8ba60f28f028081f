"""Where the core asks about an input, the dock shows buttons, and keeps the answer."""

import numpy as np
import pytest
from osgeo import gdal
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QToolButton

from desk import handed_parameters
from dock_user import LEFT, wait_until
from synthetic import CELL, NORTH, WEST, write_raster
from terraglass.core.methods import METHODS
from terraglass.core.models.model_file import load_model, save_model
from terraglass.core.rasters.bands import Kind


def buttons(user):
    found = user.plugin.dock.findChildren(QToolButton, "answer")
    return {button.text(): button for button in found if button.isVisible()}


def answer(user, choice):
    QTest.mouseClick(buttons(user)[choice], LEFT)
    user.settle()
    assert not buttons(user)


def tick(user, path, name):
    user.add_raster(path, name)
    user.settle()
    user.tick("input_list", name)
    user.settle()


def reopen(user, path):
    user.project.write(str(path))
    user.project.clear()
    user.project.read(str(path))
    user.settle()
    assert not buttons(user)


def geology(scene, has_colours=False, names=()):
    path = write_raster(scene.folder / "geology.tif", scene.truth.astype("u1"))
    dataset = gdal.Open(path, gdal.GA_Update)
    if has_colours:
        colours = gdal.ColorTable()
        colours.CreateColorRamp(0, (0, 0, 0, 255), 3, (255, 0, 0, 255))
        dataset.GetRasterBand(1).SetColorTable(colours)
    if names:
        dataset.GetRasterBand(1).SetCategoryNames(list(names))
    return path


def with_holes(scene):
    values = scene.values.copy()
    values[:, 20:26, 40:50] = 0
    return write_raster(scene.folder / "holes.tif", values)


def train_in_processing(user, run, scene):
    handed = handed_parameters(user, "train_in_processing")
    given = {"MODEL": scene.folder / "m.tgmodel", "REPORT": None}
    return load_model(run("train_mlp", **handed | given)["MODEL"])


@pytest.mark.parametrize("has_colours", [True, False])
@pytest.mark.parametrize(
    ("choice", "kind"), [("Categories", Kind.CATEGORICAL), ("Measurements", Kind.CONTINUOUS)]
)
def test_a_raster_that_may_hold_categories(trained, scene, run, has_colours, choice, kind):
    tick(trained, geology(scene, has_colours), "geology")
    assert trained.workbench.sampler.stack is None
    assert trained.widget("status").text().endswith("categories or measurements.")
    answer(trained, choice)
    reopen(trained, scene.folder / "kept.qgz")
    assert trained.workbench.sampler.stack.bands[-1].kind is kind
    assert train_in_processing(trained, run, scene).layer_bands[-1].kind is kind


def test_a_raster_that_names_its_categories_needs_no_question(drawer, scene):
    tick(drawer, geology(scene, True, ["", "shale", "chalk", "sand"]), "geology")
    assert drawer.workbench.sampler.stack.bands[-1].kind is Kind.CATEGORICAL
    assert "named categories" in drawer.widget("inputs_summary").text()


def test_a_thermal_band_of_few_values_is_ticked_and_measured(drawer, scene):
    warmth = (130 + np.arange(scene.truth.size) % 12).reshape(scene.truth.shape).astype("u1")
    drawer.add_raster(write_raster(scene.folder / "B6.tif", warmth), "thermal")
    drawer.settle()
    assert len(drawer.workbench.inputs.ticked) == 2
    assert {band.kind for band in drawer.workbench.sampler.stack.bands} == {Kind.CONTINUOUS}


@pytest.mark.parametrize(("choice", "lost"), [("0 means no data", 60), ("0 is a real value", 0)])
def test_zeros_that_may_be_a_fill(user, scene, choice, lost):
    user.add_raster(with_holes(scene), "bands")
    user.open_dock()
    answer(user, choice)
    reopen(user, scene.folder / "kept.qgz")
    assert np.count_nonzero(~user.workbench.sampler.stack.read().valid) == lost
    assert handed_parameters(user, "train_in_processing")["FILL"] == ("0" if lost else "none")


@pytest.mark.parametrize(
    ("choice", "bands", "width"), [("Join as a mosaic", 4, 90), ("Use as different inputs", 8, 30)]
)
def test_rasters_that_may_be_tiles(user, scene, run, choice, bands, width):
    user.add_raster(write_raster(scene.folder / "one.tif", scene.values[..., :60]), "one")
    user.open_dock()
    east = (WEST + 30 * CELL, CELL, 0, NORTH, 0, -CELL)
    tick(user, write_raster(scene.folder / "other.tif", scene.values[..., 30:] + 7, east), "other")
    answer(user, choice)
    reopen(user, scene.folder / "kept.qgz")
    stack = user.workbench.sampler.stack
    assert (len(stack.bands), stack.grid.width) == (bands, width)
    handed = user.services.handoff.stack_parameters() | {"CONTEXT": "1"}
    derived = gdal.Open(run("derive_inputs", **handed, OUTPUT=scene.folder / "d.tif")["OUTPUT"])
    assert derived.RasterXSize == width


def test_opening_a_model_asks_too(user, scene):
    save_model(scene.model(METHODS["classical"]()), scene.folder / "m.tgmodel")
    layer = user.add_raster(with_holes(scene), "bands")
    user.project.layerTreeRoot().findLayer(layer.id()).setItemVisibilityChecked(False)
    user.plugin.open_model(scene.folder / "m.tgmodel")
    user.iface.answer("0 means no data")
    wait_until(lambda: user.workbench.runs.current and user.workbench.runs.current.stack)
    (run,) = user.workbench.runs.all
    assert np.count_nonzero(~run.stack.read().valid) == 60
