from dataclasses import replace

import numpy as np
import pytest

import terraglass.core as tg
from soil import Soil
from synthetic import read_raster
from terraglass.core.base.errors import InputError


@pytest.fixture(scope="module")
def soil(tmp_path_factory):
    return Soil(tmp_path_factory.mktemp("soil"))


def capped(soil, **options):
    samples = soil.samples(**options)
    return replace(samples, labels=samples.labels.clip(50, 70))


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("kriging", [False, True])
def test_results_and_bounds_stay_within_the_range(soil, tmp_path, log, kriging):
    options = {"valid_range": "50, 70", "kriging": kriging, "folds": 3}
    training = tg.train(tg.ClassicalRegressor(), capped(soil, log=log), **options)
    tg.save_model(training.model, tmp_path / "soil.tgmodel")
    paths = {name: tmp_path / f"{name}.tif" for name in ("output", "lower", "upper")}
    tg.predict(tmp_path / "soil.tgmodel", soil.raster, **paths)

    for values in (*map(read_raster, paths.values()), training.validation.held_out.predicted):
        assert 50 <= values.min() < values.max() <= 70
    assert (read_raster(paths["upper"]) == 70).any()


@pytest.mark.parametrize(
    "given, limits",
    [((None, 100), (0, 100)), ("-5,", (-5, np.inf)), (" −5 , 1e2", (-5, 100)), ("", (0, np.inf))],
)
def test_an_end_may_be_open(soil, given, limits):
    model = tg.train(tg.ClassicalRegressor(), capped(soil), folds=0, valid_range=given).model

    assert model.target.limits == limits


@pytest.mark.parametrize("text", ["100", "100, 0", "0,5, 100", "low, high", "0, nan", "0-100"])
def test_other_text_is_refused(soil, text):
    with pytest.raises(InputError, match=r"VALID_RANGE.*a lower and a higher number"):
        tg.train(tg.ClassicalRegressor(), capped(soil), valid_range=text)


def test_samples_outside_the_range_are_refused(soil):
    with pytest.raises(InputError, match="from 50 to 70, which is outside VALID_RANGE"):
        tg.train(tg.ClassicalRegressor(), capped(soil), valid_range="0, 1")


def test_a_continued_model_keeps_its_range_unless_another_is_given(soil):
    def trained(epochs, **options):
        return tg.train(tg.MLPRegressor(epochs=epochs), capped(soil), folds=0, **options).model

    resume = tg.Resume(trained(2, valid_range="0, 100"))

    assert trained(4, resume=resume).target.limits == (0, 100)
    assert trained(4, resume=resume, valid_range="10, 90").target.limits == (10, 90)
