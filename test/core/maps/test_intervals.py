"""Maps of a quantity, and the coverage of their intervals."""

from dataclasses import replace

import numpy as np
import pytest

import terraglass.core as tg
from clouds import table_samples
from synthetic import read_raster, write_raster
from terraglass.core.base.errors import InputError
from terraglass.core.maps.evaluation import EncodedCells, evaluate
from terraglass.core.maps.outputs import make_products
from terraglass.core.rasters.windows import Cells
from terraglass.core.targets.quantity import Quantity


def amounts(count, seed=0, log=False):
    """A straight line in the first input, with noise that grows along it."""
    random = np.random.default_rng(seed)
    values = random.uniform(0, 1, (count, 2))
    labels = 50 + 40 * values[:, 0] + random.normal(0, 1 + 6 * values[:, 0])
    samples = table_samples(values, np.arange(count) % 2)
    return replace(samples, labels=labels, target=Quantity("clay", log))


def bounds(model, values, level=0.9):
    cells = Cells(values.T[:, None], np.ones((1, len(values)), bool))
    products = make_products(model, None, ["lower", "output", "upper"], level=level)
    return [result[0, 0] for result in evaluate(products, EncodedCells(model.encoding, cells))]


def coverage(model, samples, level=0.9):
    lower, _, upper = bounds(model, samples.values, level)
    return (lower <= samples.labels) & (samples.labels <= upper)


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("level", [0.5, 0.9])
def test_intervals_cover_their_level_where_noise_is_low_and_where_it_is_high(level, log):
    model, unseen = (
        tg.train(tg.ClassicalRegressor(), amounts(1_500, 0, log)).model,
        amounts(8_000, 1),
    )
    covered, is_noisy = coverage(model, unseen, level), unseen.values[:, 0] > 0.5
    assert covered.mean() == pytest.approx(level, abs=0.035)  # 2.5 standard errors at 0.5
    for half in (is_noisy, ~is_noisy):
        assert covered[half].mean() == pytest.approx(level, abs=0.06)


def test_intervals_widen_away_from_the_samples():
    model = tg.train(tg.ForestRegressor(trees=10), amounts(400)).model
    lower, value, upper = bounds(model, np.array([[0.99, 0.5], [1.5, 0.5], [3, 0.5]]))
    assert (lower < value).all()
    assert (value < upper).all()
    assert (np.diff(upper - lower) > 0).all()


def test_predict_writes_the_quantity_and_its_bounds_from_a_saved_model(tmp_path):
    samples = amounts(300)
    model = tg.train(tg.ClassicalRegressor(), samples).model
    tg.save_model(model, tmp_path / "model")
    raster = write_raster(tmp_path / "cells.tif", samples.values.T.reshape(2, 15, 20))
    paths = {name: tmp_path / f"{name}.tif" for name in ("lower", "output", "upper")}
    tg.predict(tmp_path / "model", raster, **paths, level=0.8)

    found = [read_raster(path).ravel() for path in paths.values()]
    np.testing.assert_allclose(found, bounds(model, samples.values, 0.8), rtol=1e-5)
    np.testing.assert_allclose(found[1], 50 + 40 * samples.values[:, 0], atol=2)


def test_each_tool_names_the_other_for_its_models(scene, tmp_path):
    quantity = tg.train(tg.ClassicalRegressor(), amounts(30), folds=0).model
    with pytest.raises(InputError, match=r"predicts a quantity\. Map it with Predict"):
        tg.classify(quantity, scene.raster, tmp_path / "map.tif")
    with pytest.raises(InputError, match=r"predicts classes\. Map it with Classify"):
        tg.predict(scene.model(tg.Classical()), scene.raster, tmp_path / "map.tif")


@pytest.mark.parametrize(("folds", "message"), [(0, "FOLDS of 2 or more"), (5, "That needs 19")])
def test_intervals_are_refused_without_enough_held_out_samples(folds, message):
    model = tg.train(tg.ClassicalRegressor(), amounts(15), folds=folds).model
    with pytest.raises(InputError, match=message):
        bounds(model, np.zeros((1, 2)))


@pytest.mark.slow
@pytest.mark.parametrize("field", ["SNDMHT_A", "CLYMHT_A"])
def test_intervals_cover_blocks_of_soil_that_had_no_part_in_them(real_data, field):
    from tasks import ebergoetzen_splits

    covered = [
        coverage(tg.train(tg.ForestRegressor(trees=20), seen).model, unseen)
        for seen, unseen in ebergoetzen_splits(real_data, field=field)
    ]
    assert 0.87 <= np.concatenate(covered).mean() <= 0.93
