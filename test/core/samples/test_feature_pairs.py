"""Sampling where two features meet."""

import numpy as np
import pytest

from synthetic import NORTH, WEST, read_raster, write_raster
from terraglass import core as tg


def test_fractions_with_indices_are_right_on_mixed_cells(scene):
    formulas = "ndvi = (band4 - band3) / (band4 + band3), ratio = band1 / band4"
    stack = tg.Stack.open([scene.raster], indices=formulas)
    samples = tg.sample_fractions(stack, tg.read_areas(scene.areas, "class", stack.grid.crs))
    blue, _, red, nir, ndvi, ratio = samples.values.T
    assert ndvi == pytest.approx((nir - red) / (nir + red))
    assert ratio == pytest.approx(blue / nir)

    model = tg.train(tg.MLP(), samples, folds=0).model
    shares = np.random.default_rng(0).dirichlet([1, 1, 1], (30, 30))
    mixed = write_raster(scene.folder / "mixed.tif", (shares @ scene.signatures).transpose(2, 0, 1))
    tg.predict(model, tg.open_inputs(model, mixed, check=False), scene.folder / "shares.tif")
    errors = read_raster(scene.folder / "shares.tif") - shares.transpose(2, 0, 1)
    assert np.sqrt(np.mean(errors**2)) < 0.03


def test_the_hectares_of_validation_points_are_not_weights_in_training(scene):
    fine = (WEST, 0.5, 0, NORTH, 0, -0.5)
    classes = write_raster(scene.folder / "classes.tif", scene.truth.astype(np.uint8), fine)
    stack = tg.Stack.open([write_raster(scene.folder / "fine.tif", scene.values, fine)])
    tg.validation_sample(classes, scene.folder / "points.gpkg", count=150)
    points = tg.read_areas(scene.folder / "points.gpkg", "tg_stratum", stack.grid.crs)
    training = tg.train(tg.Classical(), tg.sample_areas(stack, points))
    assert training.validation.matrix.total == 150
    assert training.accuracy == 1


def test_an_undeclared_fill_in_a_label_raster_is_not_a_class(scene):
    labels = scene.truth.astype(np.int16)
    labels[:10] = -9999
    samples = tg.sample_labels(scene.stack(), write_raster(scene.folder / "labels.tif", labels))
    assert samples.legend.names == ["1", "2", "3"]
    assert len(samples) == 50 * 90


def test_blocks_and_distances_are_metres_on_the_ground_in_web_mercator(scene):
    # At 60° north, a cell of 20 units is 10 m on the ground.
    transform = (1_000_000, 20, 0, 8_400_000, 0, -20)
    stack = tg.Stack.open([write_raster(scene.folder / "web.tif", scene.values, transform, 3857)])
    labels = write_raster(scene.folder / "labels.tif", scene.truth, transform, 3857)
    samples = tg.sample_labels(stack, labels, block_size=200)
    assert np.bincount(samples.groups).max() == pytest.approx(20 * 20, abs=21)
    distances = tg.train(tg.Classical(), samples).validation.held_out.distances
    assert distances.min() == pytest.approx(10, rel=0.01)
