import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler

from foreign_networks import output_nodes, weights
from terraglass.core.base.errors import InputError
from terraglass.core.exchange.networks.importing import import_network

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
SMALL = weights(120, 3)
CLASSES = SMALL.argmax(axis=1)


def network(activation="relu"):
    return MLPClassifier((6, 4), activation=activation, max_iter=20, random_state=0)


@pytest.mark.parametrize("activation", ["relu", "tanh", "logistic", "identity"])
@pytest.mark.parametrize("labels", [["b", "a", "c"], [5, 0, 5], [True, False, True]])
def test_a_network_gives_its_own_probabilities_and_labels(activation, labels):
    fitted = network(activation).fit(SMALL, np.array(labels)[CLASSES])
    model = import_network(fitted)
    np.testing.assert_allclose(output_nodes(model, SMALL), fitted.predict_proba(SMALL), atol=1e-6)
    assert model.legend.labels == fitted.classes_.tolist()


@pytest.mark.parametrize(
    "scalers",
    [
        [StandardScaler()],
        [MinMaxScaler((-1, 1)), "passthrough"],
        [StandardScaler(with_std=False), MaxAbsScaler()],
        [RobustScaler(with_scaling=False), StandardScaler(with_mean=False)],
    ],
)
def test_scalers_keep_the_digits_of_values_far_from_zero(scalers):
    cells = SMALL * [1, 0.01, 500] + [4_000_000.123, 0, 2000]
    fitted = make_pipeline(*scalers, network()).fit(cells, CLASSES)
    outputs = output_nodes(import_network(fitted), cells)
    np.testing.assert_allclose(outputs, fitted.predict_proba(cells), atol=1e-5)


@pytest.mark.parametrize(
    ("estimator", "targets", "reason"),
    [
        (network(), None, "not been fitted"),
        (network(), SMALL > 0, "several labels"),
        (MLPRegressor(max_iter=1), CLASSES, "not MLPRegressor"),
        (make_pipeline(PCA(), network()), CLASSES, "has a PCA"),
        (make_pipeline(MinMaxScaler(clip=True), network()), CLASSES, "clips values"),
    ],
)
def test_other_estimators_are_refused_with_the_reason(estimator, targets, reason):
    with pytest.raises(InputError, match=reason):
        import_network(estimator if targets is None else estimator.fit(SMALL, targets))
