"""Our own network: its gradients, its optimisers, its fast path, and resuming."""

import warnings
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from real_sets import REAL_SETS
from terraglass.core.base.errors import InputError, LimitError
from terraglass.core.base.progress import Progress
from terraglass.core.methods import MLP
from terraglass.core.methods.mlp import activations
from terraglass.core.methods.mlp.forward import NetworkPredictor
from terraglass.core.methods.mlp.gradient import Backpropagation
from terraglass.core.methods.mlp.network import Layer, Network
from terraglass.core.methods.mlp.optimisers import Adam, Momentum, Quickprop
from terraglass.core.models.fitting import fit, training_data
from terraglass.core.models.model_file import load_model, save_model
from terraglass.core.models.resuming import Resume
from terraglass.core.validation.training import train

OPTIMISERS = ("Backpropagation", "Quickprop", "Adam")
ACTIVATIONS = ("Logistic", "Tanh", "ReLU", "Softsign")


def random_network(seed, activation, output, sizes=(4, 5, 3, 3)):
    random = np.random.default_rng(seed)
    kinds = [activation] * (len(sizes) - 2) + [output]
    shapes = zip(sizes[1:], np.add(sizes, 1))
    return Network(tuple(Layer(random.normal(size=s), k, 1.7) for s, k in zip(shapes, kinds)))


def plain_forward(network, values):
    """Every layer's values in float64, straight from the definitions."""
    functions = {
        "Logistic": lambda net: expit(1.7 * net),
        "Tanh": np.tanh,
        "ReLU": lambda net: net.clip(0),
        "Softsign": lambda net: net / (1 + abs(net)),
        "Softmax": lambda net: softmax(net, axis=0),
    }
    layers = [values.astype(float)]
    for layer in network.layers:
        layers.append(functions[layer.activation](layer.links @ layers[-1] + layer.biases[:, None]))
    return layers[1:]


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("output", ["Softmax", "Logistic"])
def test_gradients_match_finite_differences(activation, output):
    network, random = random_network(1, activation, output), np.random.default_rng(2)
    values, weights = random.normal(size=(4, 9)), random.uniform(0.5, 2, 9)
    targets = np.eye(3)[:, random.integers(0, 3, 9)]

    def error(flat):
        outputs = plain_forward(network.viewing(flat), values)[-1]
        if output == "Softmax":
            return -(targets * np.log(outputs)).sum(axis=0) @ weights
        return 0.5 * ((targets - outputs) ** 2).sum(axis=0) @ weights

    flat, propagation = network.flat(), Backpropagation(network)
    numeric = [(error(flat + h) - error(flat - h)) / 2e-6 for h in np.eye(len(flat)) * 1e-6]
    gradient, outputs = propagation.gradient(np.vstack([values, np.ones(9)]), targets, weights)
    np.testing.assert_allclose(gradient, numeric, atol=1e-6)
    assert propagation.error_sum(outputs, targets, weights) == pytest.approx(error(flat))


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("output", ["Softmax", "Logistic"])
@pytest.mark.parametrize("by_exp", [False, True])
def test_the_fast_path_equals_a_plain_float64_pass(activation, output, by_exp, monkeypatch):
    monkeypatch.setattr(activations, "exp_beats_tanh", lambda: by_exp)
    network = random_network(3, activation, output, (6, 32, 9, 7))
    values = np.random.default_rng(4).normal(size=(6, 20_000)).astype(np.float32)
    *hidden, outputs = plain_forward(network, values)
    predictor = NetworkPredictor(network)

    second, best = np.sort(outputs, axis=0)[-2:]
    clear = best - second > 1e-5
    assert np.array_equal(predictor.classes(values)[clear], outputs.argmax(axis=0)[clear])
    fast_hidden, fast_outputs = predictor.nodes(values)
    np.testing.assert_allclose(fast_hidden, np.vstack(hidden), atol=1e-4)
    np.testing.assert_allclose(fast_outputs, outputs, atol=1e-4)


def test_each_optimiser_follows_its_formula_on_a_parabola():
    def path(optimiser, rate, steps):
        for _ in range(steps):
            optimiser.step(2 * optimiser.weights, rate, 0.5)
        return optimiser.weights[0]

    assert path(Momentum(np.ones(1)), 0.1, 2) == pytest.approx(0.8 - 0.16 - 0.5 * 0.2)
    assert path(Adam(np.ones(1)), 0.1, 1) == pytest.approx(0.9)
    # A step past the bottom turns the slope, so the next is the parabola's jump alone.
    assert path(Quickprop(np.ones(1), np.ones(1)), 0.8, 2) == pytest.approx(0)


@pytest.mark.parametrize("optimizer", OPTIMISERS)
@pytest.mark.parametrize("loss", ["Cross-entropy", "Squared error"])
@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_each_optimiser_learns_xor(optimizer, loss, activation):
    values, classes = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    network = MLP(hidden=8, optimizer=optimizer, loss=loss, activation=activation)
    assert network.fit(values, classes).predict(values).tolist() == classes


@pytest.mark.slow
@pytest.mark.parametrize("optimizer", OPTIMISERS)
def test_each_optimiser_learns_the_landsat_scene(optimizer, real_data):
    samples = REAL_SETS["north_carolina"].samples(real_data)
    model = fit(MLP(optimizer=optimizer, activation="Logistic", hidden=10), samples)
    assert np.mean(model.predict_samples(samples.values) == samples.labels) > 0.75


@pytest.mark.slow
def test_defaults_score_ninety_percent_on_statlog(statlog):
    values, classes, *test = statlog
    assert np.mean([MLP(seed=seed).fit(values, classes).score(*test) for seed in range(5)]) >= 0.9


@pytest.mark.slow
@pytest.mark.parametrize("name", ["north_carolina", "ebergoetzen"])
def test_defaults_are_within_a_point_of_scikit_learn(name, real_data):
    samples, scores = REAL_SETS[name].samples(real_data), []
    for seed in range(5):
        if name == "north_carolina":
            known = samples
            test = REAL_SETS[name].samples(real_data, "landsat96_points.shp")
        else:
            held = np.random.default_rng(seed).permutation(len(samples)) % 3 == 0
            known, test = samples.subset(~held), samples.subset(held)
        model = fit(MLP(seed=seed), known)
        peer = make_pipeline(StandardScaler(), MLPClassifier(random_state=seed))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            peer.fit(model.encoding.encode_rows(known.values), known.legend.codes[known.labels])
        truth = test.legend.codes[test.labels]
        ours = model.legend.codes[model.predict_samples(test.values)]
        theirs = peer.predict(model.encoding.encode_rows(test.values))
        scores.append((np.mean(ours == truth), np.mean(theirs == truth)))
    ours, theirs = np.mean(scores, axis=0)
    assert ours > theirs - 0.01


def test_snapshots_start_at_epoch_zero_and_end_with_the_last(scene):
    model = scene.model(MLP(epochs=25, snapshot_every=10))
    assert model.epochs == [0, 10, 20, 25]
    assert model.curve[:, 0].tolist() == list(range(26))
    assert model.curve[-1, 1:].max() < model.curve[0, 1:].min() / 10


def test_noisy_labels_stop_training_early():
    random = np.random.default_rng(0)
    values = random.normal(size=(600, 8))
    classes = (values[:, 0] > 0) ^ (random.random(600) < 0.3)
    assert MLP().fit(values, classes).snapshots_[-1].epoch < 60


def test_equal_weights_find_more_of_a_rare_class():
    random = np.random.default_rng(0)
    classes = np.arange(2000) < 100
    values = random.normal(size=(2000, 2)) + 1.5 * classes[:, None]

    def found(balance):
        return MLP(hidden=4, balance=balance).fit(values, classes).predict(values)[classes].mean()

    assert found("Equal weights") > found("As sampled") + 0.25


@pytest.mark.parametrize("optimizer", OPTIMISERS)
@pytest.mark.parametrize("epochs", [30, None])
def test_resuming_ends_at_the_same_weights_as_the_unbroken_run(optimizer, epochs, scene, tmp_path):
    settings = MLP(hidden="6,4", optimizer=optimizer, epochs=epochs)
    save_model(scene.model(settings), tmp_path / "whole.tgmodel")
    whole = load_model(tmp_path / "whole.tgmodel")
    for epoch in (0, 7, None):
        resume = Resume(whole, epoch)
        resumed = train(settings, scene.stack(), scene.samples(), folds=0, resume=resume).model
        assert resumed.epochs == whole.epochs
        assert np.array_equal(
            resumed.snapshot().arrays["weights"], whole.snapshot().arrays["weights"]
        )
        np.testing.assert_array_equal(resumed.curve, whole.curve)


def test_a_resumed_model_keeps_its_codes_and_learns_a_new_class(scene):
    stack, samples = scene.stack(), scene.samples()
    without_crop = samples.subset(samples.labels > 0)
    first = train(MLP(), stack, without_crop, folds=0).model
    second = train(MLP(), stack, samples, folds=0, resume=Resume(first)).model

    assert list(zip(second.legend.codes, second.legend.names)) == [
        (2, "forest"),
        (3, "water"),
        (4, "crop"),
    ]
    assert np.array_equal(second.predict_samples(samples.values), (samples.labels + 2) % 3)
    earlier = second.predict_samples(samples.values, first.epochs[-1])
    assert np.array_equal(earlier, first.predict_samples(samples.values))


def test_divergence_keeps_the_last_good_state_and_names_the_setting(scene):
    model, warnings = scene.model(MLP(epochs=1)), []
    wild = MLP(optimizer="Backpropagation", activation="ReLU", learning_rate=1e5, epochs=50)
    data = training_data(scene.samples(), model.encoding, model.target)
    snapshots = list(wild.train(data, Progress(warn=warnings.append)))

    assert "LEARNING_RATE" in warnings[0]
    assert snapshots[-1].epoch < 50
    assert np.isfinite(snapshots[-1].arrays["weights"]).all()
    assert replace(model, snapshots=tuple(snapshots)).snapshot().info["diverged"]


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"hidden": "ten"}, InputError, "HIDDEN.*32,16"),
        ({"hidden": "20000"}, LimitError, "nodes; the limit is 10,000"),
        ({"epochs": 50_000, "snapshot_every": 1}, LimitError, "snapshots; the limit is 2,000"),
        ({"optimizer": "sgd"}, InputError, "Backpropagation"),
    ],
)
def test_bad_settings_are_refused_by_name(settings, error, message):
    with pytest.raises(error, match=message):
        MLP(**settings).fit([[0], [1]], [0, 1])
