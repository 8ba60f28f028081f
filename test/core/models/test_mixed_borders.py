import numpy as np
import pytest

import terraglass.core as tg
from synthetic import box, read_raster, write_areas, write_raster
from terraglass.core.inputs.encoding import Encoding
from terraglass.core.models.fitting import training_data, with_mixed_borders


def stripes(folder):
    """Return samples from the middle of two wide fields, in a scene that also has narrow ones."""
    columns = np.arange(160)
    truth = np.tile(1 + np.where(columns < 80, columns // 40, columns // 3 % 2), (80, 1))
    values = truth + np.random.default_rng(0).normal(0, 0.3, (2, *truth.shape))
    areas = [(box(x, y, 12, 12), 1 + x // 40) for x in (14, 54) for y in (10, 34, 58)]
    stack = tg.Stack.open(write_raster(folder / "bands.tif", values), context="1,3,7")
    path = write_areas(folder / "areas.gpkg", areas)
    return tg.sample_areas(stack, tg.read_areas(path, "class", stack.grid.crs)), truth


@pytest.mark.parametrize("method", [tg.MLP(), tg.Forest(trees=20), tg.Dataspaces()], ids=repr)
def test_context_from_drawn_areas_does_not_erase_narrow_fields(tmp_path, method):
    samples, truth = stripes(tmp_path)
    training = tg.train(method, samples, folds=0)
    tg.classify(training.model, training.stack, tmp_path / "map.tif")

    assert np.mean((read_raster(tmp_path / "map.tif") == truth)[:, 80:]) > 0.9


def test_a_copy_keeps_its_own_bands_label_and_group(tmp_path):
    samples, _ = stripes(tmp_path)
    encoding = Encoding.fit(samples.bands, samples.values, tg.MLP().input_scaling)
    data = training_data(samples, encoding, samples.target)
    before = data.features.copy()
    mixed = with_mixed_borders(data, 0)

    assert np.array_equal(data.features, before)
    assert np.array_equal(mixed.features[:, :2], np.tile(before[:, :2], (3, 1)))
    assert np.array_equal(mixed.labels, np.tile(data.labels, 3))
    assert np.array_equal(mixed.groups, np.tile(data.groups, 3))
    changed = (mixed.features != np.tile(before, (3, 1))).any(axis=1)
    assert changed.mean() == pytest.approx(2 / 3, abs=0.05)


def test_drawn_areas_are_told_from_complete_labels(scene, tmp_path):
    labels = write_raster(tmp_path / "labels.tif", scene.truth.astype(np.uint8), nodata=0)

    assert scene.samples().are_drawn
    assert not tg.sample_labels(scene.stack(), labels).are_drawn
