"""The copy in a few nodes follows a network through its training."""

from dataclasses import replace

import numpy as np
import pytest

import terraglass.core as tg
from terraglass.core.validation.simple_copy import FEW_NODES, is_wide, simple_copy


@pytest.mark.parametrize("scaling", tg.MLP.scaling.options[:2])
def test_each_snapshot_agrees_with_that_of_the_model_as_it_claims(scene, scaling):
    model, stack = scene.model(tg.MLP(epochs=10, scaling=scaling)), scene.stack()
    copy, values = simple_copy(model, stack), stack.read().table()
    assert is_wide(model.predictor()) and not is_wide(copy.model.predictor())
    assert copy.model.encoding is model.encoding and copy.model.epochs == model.epochs
    assert copy.agreements[10] > 0.96
    for epoch in model.epochs[::5]:
        same = copy.model.predict_samples(values, epoch) == model.predict_samples(values, epoch)
        assert same.mean() > 0.7 and same.mean() == pytest.approx(copy.agreements[epoch], abs=0.1)


def test_a_long_run_is_thinned_and_the_summary_names_the_epoch_that_was_copied(scene):
    model = scene.model(tg.MLP(hidden="8", epochs=150, snapshot_every=1))
    copy = simple_copy(model, None)
    assert copy.model.predictor().layers[0].size <= FEW_NODES and len(copy.agreements) <= 60
    assert copy.epoch_for(0) == 0 and copy.epoch_for(149) < 149
    assert f"at epoch {copy.epoch_for(149)} " in copy.summary(149)
    assert "epoch" not in copy.summary(150) and "simple copy" in copy.summary(150)
    assert "rough copy" in replace(copy, agreements={150: 0.6}).summary(150)
    assert np.isfinite(list(copy.agreements.values())).all()
