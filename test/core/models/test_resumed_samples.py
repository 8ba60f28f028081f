"""Going on with a model from a table, or on another scale."""

import numpy as np
import pytest

from terraglass import core as tg
from terraglass.core.base.errors import InputError
from terraglass.core.models.resuming import Resume

RAIN, HEAT = np.random.default_rng(0).normal(size=(2, 200))
CLASSES, VALUES = 1 + (RAIN > 0), np.exp(2 * RAIN + 0.1 * HEAT)


@pytest.fixture
def table(tmp_path):
    def read(kind="classes", log=False, **columns):
        rows = np.column_stack(list(columns.values()))
        np.savetxt(tmp_path / "table.csv", rows, "%g", ",", header=",".join(columns), comments="")
        return tg.read_samples(tmp_path / "table.csv", "answer", kind=kind, log=log)

    return read


def test_a_table_is_paired_with_the_model_by_the_names_of_its_fields(table):
    first = tg.train(tg.MLP(epochs=30), table(rain=RAIN, heat=HEAT, answer=CLASSES), folds=0)
    other = table(heat=HEAT, extra=HEAT**2, rain=RAIN, answer=CLASSES)
    model = tg.train(tg.MLP(epochs=31), other, folds=0, resume=Resume(first.model)).model
    assert [band.name for band in model.encoding.bands] == ["rain", "heat"]
    assert np.mean(model.predict_samples(np.column_stack([RAIN, HEAT])) + 1 == CLASSES) > 0.95
    with pytest.raises(InputError, match="No band has the name of “heat”"):
        tg.train(tg.MLP(), table(rain=RAIN, answer=CLASSES), resume=Resume(first.model))


def test_a_model_with_derived_inputs_refuses_a_table(scene, table):
    stack = tg.Stack.open([scene.raster], context=1)
    areas = tg.read_areas(scene.areas, "class", stack.grid.crs)
    model = tg.train(tg.MLP(epochs=2), tg.sample_areas(stack, areas), folds=0).model
    with pytest.raises(InputError, match="cannot go on with a table"):
        tg.train(tg.MLP(), table(rain=RAIN, answer=CLASSES), resume=Resume(model))


def test_a_model_keeps_its_log_scale_and_can_be_loaded(table, tmp_path):
    logged = table("quantity", log=True, rain=RAIN, heat=HEAT, answer=VALUES)
    resume = Resume(tg.train(tg.MLPRegressor(epochs=40), logged, folds=0).model)
    plain = table("quantity", rain=RAIN, heat=HEAT, answer=VALUES)
    training = tg.train(tg.MLPRegressor(epochs=50), plain, folds=2, resume=resume)
    assert training.validation.held_out.predicted.min() > 0
    tg.save_model(training.model, tmp_path / "model.tgmodel")
    assert tg.load_model(tmp_path / "model.tgmodel").target.log
    with pytest.raises(InputError, match=r"log scale.* value 0"):
        zeros = table("quantity", rain=RAIN, heat=HEAT, answer=VALUES.round())
        tg.train(tg.MLPRegressor(), zeros, resume=resume)


def test_mixtures_refuse_smoothing_which_their_validation_cannot_include(scene):
    stack = scene.stack()
    samples = tg.sample_fractions(stack, tg.read_areas(scene.areas, "class", stack.grid.crs))
    with pytest.raises(InputError, match="SMOOTH needs"):
        tg.train(tg.MLP(), samples, smooth=1)
