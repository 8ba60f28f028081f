"""In Python, a model takes the training stack, another stack, or the rasters themselves."""

import numpy as np
import pytest

import terraglass.core as tg
from synthetic import read_raster, write_raster


def test_the_plain_training_stack_gains_the_models_derived_bands(scene, tmp_path):
    stack = tg.Stack.open(scene.raster, context="1")
    samples = tg.sample_areas(stack, tg.read_areas(scene.areas, "class", stack.grid.crs))
    model = tg.train(tg.MLP(hidden=3, epochs=5), samples, folds=0).model
    others = [stack, scene.stack(), scene.raster, tg.Stack.open(scene.raster, context="1,3")]
    for index, given in enumerate(others):
        tg.node_layers(model, given, tmp_path / f"{index}.tif")
        assert np.array_equal(
            read_raster(tmp_path / f"{index}.tif"), read_raster(tmp_path / "0.tif")
        )


def test_the_training_stack_serves_a_model_of_selected_inputs(scene, tmp_path):
    model = tg.train(tg.Classical(), scene.samples(), select_inputs=True, folds=3).model
    tg.classify(model, scene.stack(), tmp_path / "map.tif")
    assert len(model.layer_bands) < 4
    assert np.array_equal(read_raster(tmp_path / "map.tif"), scene.truth)


def test_another_scenes_stack_is_checked_unless_open_inputs_was_told_not_to(scene, tmp_path):
    model = scene.model(tg.Classical())
    scaled = write_raster(tmp_path / "scaled.tif", scene.values / 10_000)
    with pytest.raises(tg.TerraglassError, match="GAIN"):
        tg.classify(model, tg.Stack.open(scaled), tmp_path / "map.tif")
    tg.classify(model, tg.open_inputs(model, scaled, check=False), tmp_path / "map.tif")
    assert read_raster(tmp_path / "map.tif").shape == scene.truth.shape


def test_a_stack_that_was_opened_for_one_model_is_matched_again_for_another(scene, tmp_path):
    bands = [write_raster(tmp_path / f"{n}.tif", v) for n, v in zip("abcd", scene.values)]
    models = []
    for rasters in (bands, bands[::-1]):
        stack = tg.Stack.open(rasters)
        samples = tg.sample_areas(stack, tg.read_areas(scene.areas, "class", stack.grid.crs))
        models.append(tg.train(tg.Classical(), samples, folds=0).model)
    tg.classify(models[1], tg.open_inputs(models[0], bands), tmp_path / "map.tif")
    assert np.array_equal(read_raster(tmp_path / "map.tif"), scene.truth)
