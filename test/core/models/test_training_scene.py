"""Telling the training scene from other rasters by its statistics."""

import pytest

import terraglass.core as tg
from synthetic import read_raster, write_raster
from terraglass.core.base.errors import InputError


def test_tiny_values_in_other_units_are_not_taken_for_the_training_scene(scene, tmp_path):
    values = read_raster(scene.raster) * 1e-15
    stack = tg.Stack.open(write_raster(tmp_path / "gas.tif", values))
    samples = tg.sample_areas(stack, tg.read_areas(scene.areas, "class", stack.grid.crs))
    model = tg.train(tg.MLP(), samples, folds=0).model
    assert not tg.open_inputs(model, tmp_path / "gas.tif").cautions
    with pytest.raises(InputError, match=r"units|another date"):
        tg.open_inputs(model, write_raster(tmp_path / "other.tif", 100 * values))
