import numpy as np
import pytest
from scipy.special import softmax

from terraglass.core.methods import Classical
from terraglass.core.methods.holdout import fitted_sharpness


def test_the_factor_that_made_the_labels_is_recovered():
    random = np.random.default_rng(0)
    evidence = 10 * random.normal(size=(4, 20_000))
    chances = softmax(0.2 * evidence, axis=0).cumsum(axis=0)
    labels = (random.random(20_000) > chances).sum(axis=0)
    assert fitted_sharpness(evidence, labels) == pytest.approx(0.2, rel=0.05)


def test_confidence_reflects_new_areas_and_not_the_areas_that_were_learned():
    random = np.random.default_rng(0)
    areas = np.repeat(np.arange(12), 50)
    # Each area is distinct, but its class has nothing to do with its values.
    values = random.normal(size=(12, 3))[areas] + 0.1 * random.normal(size=(600, 3))
    by_cell = Classical().fit(values, areas % 2).predict_proba(values).max(axis=1)
    by_area = Classical().fit(values, areas % 2, areas).predict_proba(values).max(axis=1)
    assert by_area.mean() < by_cell.mean() - 0.2
