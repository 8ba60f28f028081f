import numpy as np
from scipy.special import expit, softmax

from terraglass.core.maps.evaluation import EncodedCells, evaluate
from terraglass.core.maps.nodes import HiddenNodes, OutputNodes, node_colours
from terraglass.core.methods import METHODS


def trained(scene):
    model = scene.model(METHODS["mlp"](hidden="5", activation="Logistic", epochs=20))
    return model, EncodedCells(model.encoding, scene.stack().read())


def test_chosen_nodes_hold_what_the_weights_give_by_hand(scene):
    model, features = trained(scene)
    predictor = model.predictor(10)
    products = [HiddenNodes(predictor, [3, 0]), OutputNodes(predictor, model.target, [2])]
    hidden, outputs = evaluate(products, features)

    first, last = predictor.network.layers
    inner = expit(model.encoding.encode_rows(features.values.T) @ first.links.T + first.biases)
    expected = softmax(inner @ last.links.T + last.biases, axis=1)
    assert [product.layout.band_names for product in products] == [["H4", "H1"], ["water"]]
    np.testing.assert_allclose(hidden.reshape(2, -1), inner.T[[3, 0]], atol=1e-5)
    np.testing.assert_allclose(outputs.ravel(), expected[:, 2], atol=1e-5)


def test_a_stretch_over_all_snapshots_shares_its_colours_equally_among_them_together(scene):
    model, features = trained(scene)
    predictors = [model.predictor(epoch) for epoch in model.epochs]
    colours = node_colours(predictors, features)
    frames = np.array(evaluate([HiddenNodes(each, [1]) for each in predictors], features))
    quarters = np.bincount(colours.hidden[1].indices(frames).ravel() // 64) / frames.size
    np.testing.assert_allclose(quarters, 0.25, atol=0.03)
    assert (colours.output.low, colours.output.high) == (0, 1)
