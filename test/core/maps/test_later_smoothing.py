"""Smoothing that the model was not trained with."""

import numpy as np
import pytest

import terraglass.core as tg
from synthetic import read_raster, write_raster
from terraglass.core.base.errors import InputError


@pytest.mark.parametrize("threshold", [0.2, 0.8])
@pytest.mark.parametrize("smooth", [0, 2])
def test_smoothing_a_map_by_its_probabilities_keeps_its_threshold(tmp_path, threshold, smooth):
    columns = np.indices((60, 90))[1]
    stack = tg.Stack.open(write_raster(tmp_path / "ramp.tif", columns.astype(np.float32)))
    labels = 1 + (columns + np.random.default_rng(0).normal(0, 20, columns.shape) > 45)
    samples = tg.sample_labels(stack, write_raster(tmp_path / "labels.tif", np.uint8(labels)))
    model = tg.train(tg.Classical(), samples, folds=0).model
    paths = {name: tmp_path / f"{name}.tif" for name in ("output", "probabilities")}
    tg.classify(model, stack, tmp_path / "likeliest.tif")
    tg.classify(model, stack, **paths, smooth=smooth, threshold=threshold)
    tg.smooth_map(paths["output"], tmp_path / "smooth.tif", 3, probabilities=paths["probabilities"])

    mapped = read_raster(paths["output"])
    assert np.mean(mapped != read_raster(tmp_path / "likeliest.tif")) > 0.1
    assert np.mean(mapped != read_raster(tmp_path / "smooth.tif")) < 0.012  # one column


def test_bounds_are_refused_at_another_radius_than_their_errors_had(scene, tmp_path):
    amounts = write_raster(tmp_path / "amounts.tif", scene.truth * 2.5)
    model = tg.train(tg.ClassicalRegressor(), tg.sample_quantity(scene.stack(), amounts, 300)).model
    with pytest.raises(InputError, match="own smoothing radius, 0"):
        tg.predict(model, scene.raster, upper=tmp_path / "upper.tif", smooth=2)
    tg.predict(model, scene.raster, tmp_path / "amount.tif", smooth=2)
    tg.predict(model, scene.raster, upper=tmp_path / "upper.tif", smooth=0)
