"""The scores of a quantity, against scikit-learn and Lin's formula."""

import numpy as np
import pytest
from sklearn import metrics

from terraglass.core.targets.legend import numbered_legend
from terraglass.core.targets.matrix import ErrorMatrix
from terraglass.core.targets.quantity import Quantity
from terraglass.core.targets.scores import QuantityScores


@pytest.mark.parametrize("seed", range(3))
def test_scores_agree_with_scikit_learn(seed):
    random = np.random.default_rng(seed)
    observed, weights = random.gamma(2, 5, 200), random.integers(1, 4, 200)
    predicted = 0.8 * observed + random.normal(3, 2, 200)
    scores, weighted = QuantityScores.of(predicted, observed, weights), {"sample_weight": weights}

    assert scores.r2 == pytest.approx(metrics.r2_score(observed, predicted, **weighted))
    assert scores.rmse**2 == pytest.approx(
        metrics.mean_squared_error(observed, predicted, **weighted)
    )
    assert scores.mae == pytest.approx(metrics.mean_absolute_error(observed, predicted, **weighted))
    x, y = observed.repeat(weights), predicted.repeat(weights)
    assert scores.bias == pytest.approx(y.mean() - x.mean())
    lin = 2 * np.cov(x, y, bias=True)[0, 1] / (x.var() + y.var() + (x.mean() - y.mean()) ** 2)
    assert scores.concordance == pytest.approx(lin)


@pytest.mark.parametrize("log", [False, True])
def test_a_quantity_comes_back_in_its_own_units_and_never_below_zero(log):
    values = np.random.default_rng(0).lognormal(5, 1, 50)
    quantity = Quantity("zinc", log).fitted(values)
    encoded = quantity.encode(values)

    assert (encoded.mean(), encoded.std()) == pytest.approx((0, 1), abs=1e-5)
    np.testing.assert_allclose(quantity.decode(encoded), values, rtol=1e-4)
    assert quantity.decode(np.array([-50.0])) >= 0


def test_the_matrix_has_rejected_samples_totals_and_accuracies_in_its_margins():
    legend = numbered_legend(np.array([1, 2]))
    matrix = ErrorMatrix(legend, np.array([[6, 2], [1, 3]]), np.array([3, 0]))
    expected = [
        [6, 2, 8, 0.75],
        [1, 3, 4, 0.75],
        [3, 0, 3, np.nan],
        [10, 5, 15, np.nan],
        [0.6, 0.6, np.nan, 0.6],
    ]
    assert np.allclose(matrix.with_accuracies(), expected, equal_nan=True)


def test_a_quantity_with_only_an_upper_limit_is_held_below_it():
    target = Quantity(valid_range=(None, 0)).fitted(np.array([-30.0, -2.0]))
    assert target.describe_held("Depth", 2) == "“Depth” is held at 0 or below. At a limit: 2 cells."
