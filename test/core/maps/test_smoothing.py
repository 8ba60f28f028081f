"""Edge-aware smoothing: the filter, the map, and the held-out figures that include it."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import uniform_filter

import terraglass.core as tg
from synthetic import read_raster, write_raster
from terraglass.core.base.errors import InputError
from terraglass.core.inputs.filters import trim
from terraglass.core.maps.evaluation import evaluate_window
from terraglass.core.maps.outputs import make_products
from terraglass.core.maps.smoothing import FLATNESS, guided_filter
from terraglass.core.validation.held_out import predict_at


@pytest.fixture
def noisy(scene):
    """The scene with so much noise that its map is speckled, and with a hole."""
    values = scene.values + np.random.default_rng(1).normal(0, 700, scene.values.shape)
    values[:, 20:24, 40:47] = np.nan
    scene.raster = write_raster(scene.folder / "noisy.tif", values.astype(np.float32))
    return scene


@pytest.mark.parametrize("radius", [1, 2, 5])
def test_the_filter_is_the_published_one(radius):
    plane, guide = np.random.default_rng(radius).random((2, 40, 50)) * [[[1]], [[3]]]

    def mean(values):
        return uniform_filter(values, 2 * radius + 1)

    slope = (mean(plane * guide) - mean(plane) * mean(guide)) / (
        mean(guide**2) - mean(guide) ** 2 + FLATNESS
    )
    expected = mean(slope) * guide + mean(mean(plane) - slope * mean(guide))
    (found,) = guided_filter([plane.astype("f4")], guide, np.ones(plane.shape, bool), radius)
    np.testing.assert_allclose(found, trim(expected, 2 * radius), atol=1e-4)


def test_nodata_has_no_vote_and_a_thin_line_survives():
    valid = np.random.default_rng(0).random((30, 30)) > 0.3
    line = np.zeros((30, 30), np.float32)
    line[:, 15] = 1
    guide = np.where(valid, 4 * line, np.nan)
    constant, kept = guided_filter([valid * np.float32(0.7), line * valid], guide, valid, 2)
    inside = trim(valid, 4)
    np.testing.assert_allclose(constant[inside], 0.7, atol=1e-5)
    assert np.array_equal(kept[inside] > 0.5, trim(line, 4)[inside] == 1)


def test_smoothing_removes_speckle_and_is_kept_in_the_model(noisy, tmp_path):
    tg.save_model(tg.train(tg.Classical(), noisy.samples(), smooth=2).model, tmp_path / "m")
    paths = {name: tmp_path / f"{name}.tif" for name in ("output", "probabilities", "confidence")}
    tg.classify(tmp_path / "m", noisy.raster, **paths)
    tg.classify(tmp_path / "m", noisy.raster, tmp_path / "plain.tif", smooth=0)
    classes, shares, confidence = map(read_raster, paths.values())
    plain, valid = read_raster(tmp_path / "plain.tif"), classes > 0

    assert np.array_equal(valid, plain > 0)
    assert (plain == noisy.truth)[valid].mean() < 0.93
    assert (classes == noisy.truth)[valid].mean() > 0.98
    np.testing.assert_allclose(shares.sum(axis=0)[valid], 1, atol=1e-5)
    assert np.array_equal(shares.argmax(axis=0)[valid] + 1, classes[valid])
    assert np.array_equal(confidence[valid], shares.max(axis=0)[valid])


@pytest.mark.parametrize("size", [(7, 60), (90, 3), (32, 16)])
def test_the_smoothed_map_is_the_same_in_any_window(noisy, size):
    model, stack = replace(noisy.model(tg.MLP(epochs=5)), smooth=3), noisy.stack()
    products = make_products(model, None, ["output", "probabilities"])
    whole = evaluate_window(products, model.encoding, stack, stack.grid.window)[0]
    for window in stack.grid.window.tiles(*size):
        column, row, width, height = window
        classes, probabilities = evaluate_window(products, model.encoding, stack, window)[0]
        place = np.s_[:, row : row + height, column : column + width]
        np.testing.assert_array_equal(classes, whole[0][place])
        # BLAS rounds the last bit of a float32 by the cell's place in the matrix.
        np.testing.assert_allclose(probabilities, whole[1][place], rtol=0, atol=5e-7)


def test_predictions_at_samples_are_those_of_the_smoothed_map(noisy, tmp_path):
    model, stack = replace(noisy.model(tg.Classical()), smooth=2), noisy.stack()
    labels = write_raster(tmp_path / "truth.tif", noisy.truth.astype(np.uint8))
    samples = tg.sample_labels(stack, labels, cap=40)
    samples = replace(samples, target=model.target)
    tg.classify(model, stack, tmp_path / "map.tif", confidence=tmp_path / "sure.tif")

    columns, rows = np.array(stack.grid.to_cells(*samples.places.T), int)
    found = predict_at(model, samples)
    assert np.array_equal(found.predicted + 1, read_raster(tmp_path / "map.tif")[rows, columns])
    assert np.array_equal(found.confidence, read_raster(tmp_path / "sure.tif")[rows, columns])


def test_the_held_out_accuracy_includes_smoothing(noisy):
    plain, smoothed = (tg.train(tg.Classical(), noisy.samples(), smooth=r) for r in (0, 2))
    assert plain.accuracy < 0.93
    assert smoothed.accuracy > 0.98


def test_a_table_cannot_be_validated_with_smoothing(scene):
    with pytest.raises(InputError, match="SMOOTH needs samples from rasters"):
        tg.train(tg.Classical(), replace(scene.samples(), stack=None), smooth=1)


@pytest.mark.parametrize(("name", "least_gain"), [("nc_polygons", 0.08), ("patterson", -0.005)])
def test_smoothing_gains_on_real_scenes(real_data, tmp_path, name, least_gain):
    from tasks import TASKS

    task = TASKS[name](real_data, tmp_path)
    model = tg.train(tg.Forest(), task.samples(task.stack(), 0), folds=0).model
    assert task.accuracy(model, smooth=2) - task.accuracy(model) >= least_gain
