"""A quantity on a log scale: its map is the mean, and stays near the range of the samples."""

import io
from dataclasses import replace

import numpy as np
import pytest

import terraglass.core as tg
from clouds import table_samples
from model_files import file_of, predictions
from synthetic import read_raster, write_raster
from terraglass.core.methods.forest.method import EXTRA_TREES
from terraglass.core.models.model_file import read_model
from terraglass.core.targets.quantity import Quantity

NOISE = 0.7  # of the logarithm. The median is then 22 % below the mean.


def skewed(count, seed=0):
    random = np.random.default_rng(seed)
    values = random.uniform(0, 1, (count, 2))
    labels = np.exp(1 + 2 * values[:, 0] + random.normal(0, NOISE, count))
    samples = table_samples(values, np.arange(count) % 2)
    return replace(samples, labels=labels, target=Quantity("zinc", log=True))


def mapped_over_true(model, samples):
    """Return the mapped total of new cells over the true one, allowing for the samples' luck."""
    values = skewed(5_000, 1).values
    luck = samples.labels.sum() / true_means(samples.values).sum()
    return model.predict_samples(values).sum() / true_means(values).sum() / luck


def true_means(values):
    return np.exp(1 + 2 * values[:, 0] + NOISE**2 / 2)


@pytest.mark.parametrize("folds", [0, 3])
@pytest.mark.parametrize(
    "method",
    [
        tg.ClassicalRegressor(),
        tg.MLPRegressor(epochs=20),
        tg.ForestRegressor(trees=10),
        # These have no error on their own samples, so only held-out ones can correct them.
        tg.ForestRegressor(trees=20, leaf_size=1, kind=EXTRA_TREES),
        tg.AutomaticRegressor(effort="Quick"),
    ],
    ids=lambda method: type(method).__name__,
)
def test_the_saved_model_maps_the_true_total(method, folds):
    samples = skewed(1_500)
    model = tg.train(method, samples, folds=folds).model
    saved = read_model(io.BytesIO(file_of(model)), "saved")
    assert saved.target == model.target
    assert mapped_over_true(saved, samples) == pytest.approx(1, abs=0.04)


def test_the_held_out_figures_are_those_of_the_corrected_results():
    samples = skewed(600)
    validation = tg.train(tg.ForestRegressor(trees=10, leaf_size=1), samples).validation
    errors = validation.held_out.predicted - samples.labels
    assert validation.scores.rmse == pytest.approx(np.sqrt(np.mean(errors**2)))
    assert abs(validation.scores.bias) < 0.005 * samples.labels.mean()


def test_a_smoothed_map_has_the_total_of_its_labels(tmp_path):
    random = np.random.default_rng(0)
    bands = random.uniform(0, 1, (2, 60, 60)).astype(np.float32)
    amounts = np.exp(2 * bands[0] + random.normal(0, 0.3, (60, 60))).astype(np.float32)
    stack = tg.Stack.open([write_raster(tmp_path / "bands.tif", bands)])
    samples = tg.sample_quantity(stack, write_raster(tmp_path / "zinc.tif", amounts), log=True)
    model = tg.train(tg.ClassicalRegressor(), samples, smooth=2).model
    tg.predict(model, stack, tmp_path / "map.tif")
    assert read_raster(tmp_path / "map.tif").mean() == pytest.approx(amounts.mean(), rel=0.02)


def test_a_resumed_model_is_corrected_once_and_makes_room_for_larger_samples():
    samples, method = skewed(1_500), tg.MLPRegressor(epochs=20)
    first = tg.train(method, samples, folds=0).model
    samples.labels[0] = 2 * first.target.limits[1]
    second = tg.train(tg.MLPRegressor(epochs=40), samples, folds=0, resume=tg.Resume(first)).model
    assert mapped_over_true(second, samples) == pytest.approx(1, abs=0.04)
    assert second.target.limits[1] > samples.labels[0]


def test_clouds_are_held_near_the_samples_and_counted(tmp_path):
    samples, lines = skewed(400), []
    model = tg.train(tg.ClassicalRegressor(), samples).model
    cells = samples.values.T.reshape(2, 20, 20).copy()
    cells[0, 0, :4], cells[0, 1, :2] = 20, -20
    stack = tg.open_inputs(model, write_raster(tmp_path / "cloudy.tif", cells), check=False)
    paths = {name: tmp_path / f"{name}.tif" for name in ("lower", "output", "upper")}
    tg.predict(model, stack, **paths, progress=tg.Progress(log=lines.append))

    lower, output, upper = map(read_raster, paths.values())
    assert output.max() == upper.max() == pytest.approx(1.5 * samples.labels.max())
    assert output.min() == lower.min() == pytest.approx(samples.labels.min() / 1.5)
    assert ((lower <= output) & (output <= upper)).all()
    held = [line for line in lines if "is held between" in line]
    assert len(held) == 3
    assert any(line.startswith("“zinc” is") and "6 cells" in line for line in held)


def test_a_plain_scale_may_go_beyond_the_samples():
    samples = skewed(100)
    straight = replace(samples, labels=10 + samples.values[:, 0], target=Quantity("warmth"))
    model = tg.train(tg.ClassicalRegressor(), straight, folds=0).model
    assert model.predict_samples(np.array([[20, 0.5]])) == pytest.approx(30, rel=0.01)


def test_cadmium_and_zinc_along_the_meuse(real_data):
    folder = real_data / "meuse"
    stack = tg.Stack.open([folder / "dem.tif", folder / "dist.tif"])
    for field in ("cadmium", "zinc"):
        areas = tg.read_areas(folder / "meuse.shp", field, stack.grid.crs)
        samples = tg.sample_quantity(stack, areas, log=True)
        model = tg.train(tg.MLPRegressor(), samples).model
        mean = model.predict_samples(samples.values).mean()
        assert mean == pytest.approx(samples.labels.mean(), rel=0.05)
        (upper,) = predictions(model, stack.read().table().T, ["upper"])
        assert upper.max() <= 1.501 * samples.labels.max()
