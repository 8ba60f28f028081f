"""Applying models of a table, of a quantity, with derived inputs, and of the first version."""

from pathlib import Path

import numpy as np
import pytest

import terraglass.core as tg
from synthetic import NORTH, WEST, read_raster, write_raster
from terraglass.core.base.errors import InputError

NAMES = ("B2", "B3", "B4", "B8")
VERSION_1 = Path(__file__).parents[2] / "fixtures/version1"


def test_a_model_of_a_table_finds_its_fields_among_the_rasters(scene, tmp_path):
    rows = np.column_stack([scene.values[[3, 0, 2]].reshape(3, -1).T, scene.truth.ravel()])[::13]
    table, output = tmp_path / "plots.csv", tmp_path / "map.tif"
    np.savetxt(table, rows, "%d", ",", header="b8,Blue_light,b4,class", comments="")
    model = tg.train(tg.Classical(), tg.read_samples(table, "class"), folds=0).model
    tg.save_model(model, tmp_path / "plots.tgmodel")
    rasters = [
        write_raster(tmp_path / "blue light.tif", scene.values[0]),
        write_raster(tmp_path / "scene.tif", scene.values, names=NAMES),
    ]
    tg.classify(tmp_path / "plots.tgmodel", rasters, output)
    assert np.array_equal(read_raster(output), scene.truth)


def test_a_model_of_a_quantity_checks_its_inputs_and_maps_its_applicability(scene, tmp_path):
    biomass = write_raster(tmp_path / "biomass.tif", scene.values[3] / 100)
    model = tg.train(tg.ClassicalRegressor(), tg.sample_quantity(scene.stack(), biomass, 600)).model
    with pytest.raises(InputError, match="OFFSET = “-1000”"):
        tg.open_inputs(model, write_raster(tmp_path / "later.tif", scene.values + 1000))
    scene.values[:, 25:30, 40:50] = 6000
    cloudy, output = write_raster(tmp_path / "cloudy.tif", scene.values), tmp_path / "unlike.tif"
    tg.predict(model, cloudy, applicability=output)
    outside = read_raster(output) > 1
    assert outside[25:30, 40:50].all() and outside.mean() < 0.1


def test_a_model_of_fractions_maps_its_applicability(scene, tmp_path):
    model = tg.train(tg.MLP(epochs=3), tg.mix_samples(scene.samples(), 300), folds=0).model
    scene.values[:, 25:30, 40:50] = 6000
    cloudy, output = write_raster(tmp_path / "cloudy.tif", scene.values), tmp_path / "unlike.tif"
    tg.predict(model, cloudy, applicability=output)
    outside = read_raster(output) > 1
    assert outside[25:30, 40:50].all() and outside.mean() < 0.1


def test_derived_inputs_are_computed_after_the_gain_and_at_the_cell_size_of_training(
    scene, tmp_path
):
    stack = tg.Stack.open(scene.raster, context="1")
    samples = tg.sample_areas(stack, tg.read_areas(scene.areas, "class", stack.grid.crs))
    model = tg.train(tg.Classical(), samples, folds=0).model
    finer = (4 * scene.values).repeat(2, axis=1).repeat(2, axis=2)
    path = write_raster(tmp_path / "finer.tif", finer, (WEST, 5, 0, NORTH, 0, -5))
    with pytest.raises(InputError, match=r"GAIN = “0\.25”"):
        tg.open_inputs(model, path)
    found = tg.open_inputs(model, path, gain=0.25).read().values
    assert found == pytest.approx(stack.read().values, rel=1e-3)


def test_a_model_of_version_1_is_checked_against_its_kept_samples(tmp_path):
    model = tg.load_model(VERSION_1 / "bayes.tgmodel")
    planes = model.samples.values.T[:, None, :]

    def rasters(gain):
        names = ("mixed", "geology", "aspect")
        parts = (planes[:2] * gain, planes[2], planes[3])
        return [write_raster(tmp_path / f"{name}.tif", part) for name, part in zip(names, parts)]

    assert len(tg.open_inputs(model, rasters(1.06)).bands) == 4
    with pytest.raises(InputError, match="GAIN = “10000”"):
        tg.open_inputs(model, rasters(1e-4))
