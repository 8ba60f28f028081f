"""What must hold for every method that learns a quantity, and each one against scikit-learn."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from osgeo import ogr
from sklearn import neural_network
from sklearn.base import clone, is_regressor
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict, cross_val_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.preprocessing import scale
from sklearn.svm import SVR

from clouds import encoded, table_samples
from real_sets import REAL_SETS
from tasks import BLOCK_METRES, block_folds
from terraglass.core.base.errors import InputError, ModelFileError
from terraglass.core.methods import (
    MLP,
    ClassicalRegressor,
    ForestRegressor,
    MLPRegressor,
    SVMRegressor,
)
from terraglass.core.methods.forest.method import EXTRA_TREES
from terraglass.core.models.fitting import fit, fit_stepwise
from terraglass.core.models.model_file import load_model, save_model
from terraglass.core.models.resuming import Resume
from terraglass.core.targets.classes import Fractions
from terraglass.core.targets.legend import numbered_legend
from terraglass.core.targets.quantity import Quantity

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
NEIGHBOURS = ClassicalRegressor(method="Nearest neighbours")
KINDS = [
    MLPRegressor(hidden=16, epochs=40),
    ForestRegressor(trees=15),
    ForestRegressor(trees=15, kind=EXTRA_TREES),
    SVMRegressor(),
    ClassicalRegressor(),
    NEIGHBOURS,
]


def slope(count=300, seed=0):
    """Inputs, and a quantity that follows one of them straight and another with a bend."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(count, 3))
    return 50 + 7 * x, 10 * x[:, 0] + 4 * abs(x[:, 1]) + random.normal(size=count) - 20


VALUES, AMOUNTS = slope()
TESTS, TRUTH = slope(seed=1)


def samples_of(values, labels, target=Quantity("Clay")):  # noqa: B008
    return replace(table_samples(values, np.zeros(len(values), int)), labels=labels, target=target)


@pytest.fixture(params=KINDS, ids=repr)
def method(request):
    return clone(request.param)


def test_it_is_a_regressor_under_cross_val_score(method):
    assert is_regressor(method)
    assert cross_val_score(method, VALUES, AMOUNTS, cv=2).mean() > 0.8


def test_its_score_is_r_squared_and_it_can_be_pickled(method):
    copy = pickle.loads(pickle.dumps(method.fit(VALUES, AMOUNTS)))
    assert method.score(TESTS, TRUTH) == pytest.approx(r2_score(TRUTH, copy.predict(TESTS)))


def test_a_reloaded_model_predicts_identically(method, tmp_path):
    model = fit(method, samples_of(VALUES, AMOUNTS))
    save_model(model, tmp_path / "clay.tgmodel")
    predicted = load_model(tmp_path / "clay.tgmodel").predict_samples(TESTS)
    assert np.array_equal(predicted, model.predict_samples(TESTS))
    assert r2_score(TRUTH, predicted) > 0.8


def test_arrays_of_the_wrong_size_are_refused_or_harmless(method):
    model = fit(method, samples_of(VALUES, AMOUNTS))
    snapshot, refused = model.snapshot(), 0
    for name, array in snapshot.arrays.items():
        cut = replace(snapshot, arrays={**snapshot.arrays, name: array[:-1]})
        try:
            assert np.isfinite(replace(model, snapshots=(cut,)).predict_samples(TESTS)).all()
        except ModelFileError:
            refused += 1
    assert refused


@pytest.mark.parametrize(
    ("values", "amounts"),
    [([[0.0, 1.0], [5.0, 1.0]], [2, 4]), ([[3.0], [3.0]], [2, 4]), ([[1.0], [2.0]], [3, 3])],
    ids=str,
)
def test_two_samples_are_enough(method, values, amounts):
    assert method.fit(values, amounts).predict(values) == pytest.approx(3, abs=1.2)


def test_weights_count(method):
    weights = np.tile([9, 1], 100)
    method.fit(np.repeat(np.arange(100.0), 2)[:, None], np.tile([0, 10], 100), None, weights)
    assert method.predict(np.arange(100.0)[:, None]).mean() < 2.5


@pytest.mark.parametrize("amounts", [None, [1, np.nan], ["a", "b"], [1, 2, 3]], ids=str)
def test_a_bad_quantity_is_refused(amounts):
    with pytest.raises(InputError, match="y must hold"):
        ClassicalRegressor().fit([[0], [1]], amounts)


@pytest.mark.parametrize(
    ("ours", "oracle"),
    [
        (ClassicalRegressor(penalty=30), Ridge(30)),
        (NEIGHBOURS, KNeighborsRegressor(10)),
        (SVMRegressor(gamma=0.2, cost=3), SVR(gamma=0.2, C=3)),
        (
            ForestRegressor(trees=8),
            RandomForestRegressor(8, min_samples_leaf=3, random_state=0),
        ),
        (
            ForestRegressor(trees=8, kind=EXTRA_TREES),
            ExtraTreesRegressor(8, min_samples_split=6, random_state=0),
        ),
    ],
    ids=lambda method: type(method).__name__,
)
def test_predictions_are_those_of_scikit_learn(ours, oracle):
    ours = clone(ours).fit(VALUES, AMOUNTS)
    oracle.fit(encoded(ours, VALUES), ours.target_.encode(AMOUNTS))
    expected = ours.target_.decode(oracle.predict(encoded(ours, TESTS)))
    np.testing.assert_allclose(ours.predict(TESTS), expected, atol=1e-3)


def test_the_automatic_ridge_penalty_copes_with_more_bands_than_samples():
    random = np.random.default_rng(0)
    signal = random.normal(size=(260, 1))
    values, amounts = signal + random.normal(size=(260, 80)), signal[:, 0]
    amounts = amounts + 0.5 * random.normal(size=260)
    chosen, plain = (
        ClassicalRegressor(penalty=penalty)
        .fit(values[:60], amounts[:60])
        .score(values[60:], amounts[60:])
        for penalty in (None, 0)
    )
    assert chosen > 0.7 > plain


def test_a_network_resumes_to_the_same_weights_and_shows_its_nodes():
    method, samples = MLPRegressor(hidden=5, epochs=12), samples_of(VALUES, AMOUNTS)
    *_, whole = fit_stepwise(method, samples)
    *_, resumed = fit_stepwise(method, samples, resume=Resume(whole, 4))
    np.testing.assert_equal(dict(resumed.snapshot().arrays), dict(whole.snapshot().arrays))

    hidden, output = whole.predictor().nodes(whole.encoding.encode(TESTS.T))
    assert hidden.shape == (5, len(TESTS))
    np.testing.assert_allclose(
        whole.target.decode(output[0]), whole.predict_samples(TESTS), atol=1e-4
    )


def test_a_network_unmixes_fractions():
    random = np.random.default_rng(0)
    shares = random.dirichlet(np.ones(3), 900)
    values = shares @ random.normal(size=(3, 5))
    samples = samples_of(values[:600], shares[:600], Fractions(numbered_legend([1, 2, 3])))
    predicted = fit(MLP(hidden=16, epochs=40), samples).predict_samples(values[600:])
    np.testing.assert_allclose(predicted.sum(axis=1), 1, atol=1e-5)
    assert np.abs(predicted - shares[600:]).mean() < 0.03


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("ours", "peer"),
    [
        (MLPRegressor(), neural_network.MLPRegressor()),
        (ForestRegressor(trees=30), RandomForestRegressor(30)),
    ],
    ids=["mlp", "forest"],
)
def test_the_defaults_keep_up_with_scikit_learn_on_meuses_zinc(ours, peer, real_data):
    stack = REAL_SETS["meuse"].stack(real_data)
    points = ogr.Open(str(real_data / "meuse/meuse.shp"))
    places = np.array([point.geometry().GetPoint_2D() for point in points.GetLayer()])
    zinc = np.log([float(point["zinc"]) for point in points.GetLayer()])
    cells, (columns, rows) = stack.read(), np.array(stack.grid.to_cells(*places.T), int)
    valid = cells.valid[rows, columns]
    values, zinc = scale(cells.values[:, rows, columns].T[valid]), scale(zinc[valid])
    folds = PredefinedSplit(block_folds(places[valid], BLOCK_METRES["meuse"]))
    ours, peer = (
        r2_score(zinc, cross_val_predict(method, values, zinc, cv=folds))
        for method in (ours, clone(peer).set_params(random_state=0))
    )
    assert ours > peer - 0.02
