from itertools import permutations

import numpy as np
import pytest

from made_networks import model_of, random_layers
from terraglass.core.maps.contributions import Contributions
from terraglass.core.maps.evaluation import EncodedCells, evaluate
from terraglass.core.maps.products import Probabilities
from terraglass.core.methods import METHODS
from terraglass.core.rasters.grid import Window


def test_many_rounds_approach_the_shapley_values_of_every_order():
    random = np.random.default_rng(1)
    samples, cell = random.normal(size=(6, 4)), 2 * random.normal(size=4)
    model = model_of(random_layers(4, 6, 3), values=samples)
    predictor = model.predictor()

    def worth(known):
        mixed = np.where(np.isin(np.arange(4), known), cell, samples).T.astype(np.float32)
        return predictor.probabilities(predictor.scores(mixed))[1].mean()

    exact = np.zeros(4)
    for order in permutations(range(4)):
        exact[list(order)] += np.diff([worth(order[:count]) for count in range(5)]) / 24
    found = Contributions(model, predictor, 1, rounds=4000).at(cell)
    np.testing.assert_allclose(found, exact, atol=0.03 * np.abs(exact).max())


def test_an_input_that_the_network_ignores_contributes_nothing():
    layers = random_layers(3, 4, 2)
    layers[0].weights[:, 1] = 0
    model = model_of(layers)
    found = Contributions(model, model.predictor(), 0).at(np.array([1.0, 5.0, -2.0]))
    assert found[1] == pytest.approx(0, abs=1e-6)
    assert np.abs(found[[0, 2]]).min() > 1e-3


@pytest.mark.parametrize("method", METHODS)
def test_contributions_sum_to_the_probability_and_a_map_agrees_with_one_cell(scene, method):
    model = scene.model(METHODS[method]())
    predictor, cells = model.predictor(), scene.stack().read(Window(20, 0, 50, 4))
    product = Contributions(model, predictor, 1)
    products = [product, Probabilities(predictor, model.target)]
    shares, probabilities = evaluate(products, EncodedCells(model.encoding, cells))
    np.testing.assert_allclose(product.baseline + shares.sum(axis=0), probabilities[1], atol=1e-4)
    np.testing.assert_allclose(product.at(cells.values[:, 2, 20]), shares[:, 2, 20], atol=1e-3)
