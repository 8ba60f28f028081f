import logging

import numpy as np
import pytest
from scipy import stats
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid

from clouds import clouds, encoded, predictor_with, votes
from terraglass.core.base.errors import InputError, ModelFileError
from terraglass.core.methods import Classical

EQUAL = np.full(4, 0.25)
GIVEN = np.array([0.7, 0.1, 0.15, 0.05])
PRIORS = "0=70; 1 = 10 %, 3=5, 2=15"


def test_the_methods_keep_the_positions_that_scripts_use():
    assert Classical.method.options == (
        "Nearest means",
        "Mahalanobis distance",
        "Nearest neighbours",
        "Fisher linear discriminant",
        "Bayes",
        "Maximum likelihood",
    )
    assert Classical(method="bayes").name == "Bayes"


@pytest.mark.parametrize(
    ("method", "low", "high"),
    [
        ("Fisher linear discriminant", 82.55, 83.15),
        ("Bayes", 84.5, 85.1),
        ("Maximum likelihood", 85.4, 86.0),
        ("Nearest neighbours", 90.0, 100),
    ],
)
def test_statlog_gives_the_reference_accuracy(statlog, method, low, high):
    assert low <= 100 * Classical(method=method).fit(*statlog[:2]).score(*statlog[2:]) <= high


@pytest.mark.parametrize("inputs", [1, 5, 40])
@pytest.mark.parametrize(
    ("settings", "oracle"),
    [
        ({"method": "Nearest means"}, NearestCentroid()),
        ({"method": "Nearest means", "scaling": "None"}, NearestCentroid()),
        ({"method": "Mahalanobis distance"}, LinearDiscriminantAnalysis(priors=EQUAL)),
        ({"method": "Fisher linear discriminant"}, LinearDiscriminantAnalysis()),
        (
            {"method": "Fisher linear discriminant", "priors": PRIORS},
            LinearDiscriminantAnalysis(priors=GIVEN),
        ),
        ({"method": "Bayes"}, QuadraticDiscriminantAnalysis()),
        ({"method": "Bayes", "priors": PRIORS}, QuadraticDiscriminantAnalysis(priors=GIVEN)),
        ({"method": "Bayes", "priors": "Equal"}, QuadraticDiscriminantAnalysis(priors=EQUAL)),
        ({"method": "Maximum likelihood"}, QuadraticDiscriminantAnalysis(priors=EQUAL)),
    ],
)
def test_discriminants_agree_with_scikit_learn(settings, oracle, inputs):
    values, labels, tests, _ = clouds(inputs=inputs, size=420, apart=2 / inputs**0.5)
    ours = Classical(**settings).fit(values, labels)
    expected = oracle.fit(encoded(ours, values), labels).predict(encoded(ours, tests))
    # Some versions of scikit-learn divide a covariance by n and not n - 1.
    assert np.mean(ours.predict(tests) == expected) > 0.998


@pytest.mark.parametrize("inputs", [1, 4, 30])
@pytest.mark.parametrize("neighbours", [1, 2, 5, 25])
def test_nearest_neighbours_agree_with_scikit_learn(inputs, neighbours):
    values, labels, tests, _ = clouds(inputs=inputs, apart=2 / inputs**0.5)
    ours = Classical(method="Nearest neighbours", neighbours=neighbours).fit(values, labels)
    oracle = KNeighborsClassifier(neighbours).fit(encoded(ours, values), labels)
    assert np.array_equal(ours.predict(tests), oracle.predict(encoded(ours, tests)))
    if neighbours > 1:
        expected = oracle.predict_proba(encoded(ours, tests))
        np.testing.assert_allclose(votes(ours, tests), expected, atol=1e-6)


def test_mahalanobis_neighbours_measure_under_the_covariance_of_all_samples():
    values, labels, tests, _ = clouds()
    ours = Classical(method="Nearest neighbours", distance="Mahalanobis").fit(values, labels)
    inverse = {"VI": np.linalg.inv(np.cov(values.T))}
    oracle = KNeighborsClassifier(algorithm="brute", metric="mahalanobis", metric_params=inverse)
    assert np.array_equal(ours.predict(tests), oracle.fit(values, labels).predict(tests))


def test_a_single_neighbour_is_less_confident_where_it_is_wrong():
    values, labels, tests, truth = clouds()
    ours = Classical(method="Nearest neighbours", neighbours=1).fit(values, labels)
    confidence, right = ours.predict_proba(tests).max(axis=1), ours.predict(tests) == truth
    assert confidence[right].mean() > confidence[~right].mean() + 0.1


def test_more_neighbours_than_samples_means_all_of_them():
    ours = Classical(method="Nearest neighbours", neighbours=9).fit([[0], [1], [5]], [7, 7, 8])
    np.testing.assert_allclose(votes(ours, [[5]]), [[2 / 3, 1 / 3]], atol=1e-6)


def test_rejection_follows_the_chi_square_test_on_the_winning_class():
    values, labels, tests, _ = clouds(apart=3)
    winners = Classical().fit(values, labels).predict(tests)
    distances = np.empty(len(tests))
    for label in range(4):
        own = values[labels == label]
        apart = tests[winners == label] - own.mean(axis=0)
        distances[winners == label] = (apart @ np.linalg.inv(np.cov(own.T)) * apart).sum(axis=1)
    # A duplicate band must not add a degree of freedom.
    doubled = [0, 1, 2, 3, 4, 4]
    mapped = Classical(reject=0.05).fit(values[:, doubled], labels).predict(tests[:, doubled])
    assert np.array_equal(mapped.mask, distances > stats.chi2.isf(0.05, 5))
    assert 0.03 < mapped.mask.mean() < 0.1


@pytest.mark.parametrize("classes", [7, 30])
def test_the_quick_classes_are_exact_for_tight_classes_far_from_the_centre(classes):
    values, labels, _, _ = clouds(classes, size=60)
    # As polynomials, the scores of these two classes lose all their digits in float32.
    tight = labels < 2
    values[tight] = 1_000 + values[tight] / 2_000
    ours = Classical(shrinkage=0).fit(values, labels)
    assert np.array_equal(ours.predict(values), ours.predict_proba(values).argmax(axis=1))
    assert ours.score(values[tight], labels[tight]) > 0.8


def test_a_singular_class_is_shrunk_reported_and_still_found(caplog):
    values, labels, tests, truth = clouds(apart=3)
    values[labels == 2, 0] = tests[truth == 2, 0] = 255  # saturated
    with caplog.at_level(logging.INFO):
        ours = Classical().fit(values, labels)
    assert "being singular: “2”." in caplog.text
    assert np.flatnonzero(ours.snapshots_[0].arrays["shrinkage"]).tolist() == [3]
    assert ours.score(tests[truth == 2], truth[truth == 2]) > 0.98


@pytest.mark.parametrize("method", ["Fisher linear discriminant", "Maximum likelihood"])
def test_an_input_that_varies_only_between_classes_is_used(method):
    values, labels, tests, truth = clouds(apart=0)
    values[:, 0], tests[:, 0] = labels, truth
    assert Classical(method=method).fit(values, labels).score(tests, truth) == 1


def test_barely_enough_samples_are_shrunk_to_advantage():
    values, labels, tests, truth = clouds(inputs=60, size=64, apart=0.3)
    accuracies = [
        Classical(shrinkage=amount).fit(values, labels).score(tests, truth) for amount in (0, None)
    ]
    assert accuracies[1] > accuracies[0] + 0.1


def test_full_shrinkage_turns_maximum_likelihood_into_mahalanobis_distance():
    values, labels, tests, _ = clouds()
    pooled = Classical(method="Mahalanobis distance").fit(values, labels).predict(tests)
    assert np.array_equal(Classical(shrinkage=1).fit(values, labels).predict(tests), pooled)


def test_priors_find_classes_whose_names_hold_commas():
    names = ["Forest, wet", "Forest, wet", "Water", "Water"]
    ours = Classical(method="Bayes", priors="water=1, forest, wet=99")
    assert ours.fit([[0], [2], [3], [5]], names).predict([[3]]) == ["Forest, wet"]


@pytest.mark.parametrize(
    ("priors", "message"),
    [
        ("0=1, 1=1, 2=1", "above 0 for “3”"),
        ("0=1, 1=0, 2=1, 3=1", "above 0 for “1”"),
        ("0=1, 1=-2, 2=1, 3=1", "a list such as"),
        ("1, 2, 3, 4", "a list such as “0=0.3"),
    ],
)
def test_bad_priors_are_refused(priors, message):
    with pytest.raises(InputError, match=message):
        Classical(method="Bayes", priors=priors).fit(*clouds()[:2])


def test_a_setting_of_another_method_is_refused():
    with pytest.raises(InputError, match=r"PRIORS.*Bayes"):
        Classical(method="Maximum likelihood", priors=PRIORS).refuse_idle_settings(True)


@pytest.mark.parametrize("distance", ["Euclidean", "Mahalanobis"])
def test_shrinkage_is_idle_where_neighbours_use_no_covariance(distance):
    method = Classical(method="Nearest neighbours", distance=distance, shrinkage=0.5)
    assert ("shrinkage" in method.idle_settings()) == (distance == "Euclidean")


@pytest.mark.parametrize(
    ("method", "arrays"),
    [
        ("Bayes", {"used": np.array([0, 1, 2, 3, 5])}),
        ("Bayes", {"used": np.array([], dtype=int)}),
        ("Nearest means", {"sharpness": np.array([-1.0])}),
        ("Nearest neighbours", {"axes": np.empty((0, 5))}),
    ],
)
def test_damaged_arrays_are_refused(method, arrays):
    with pytest.raises(ModelFileError):
        predictor_with(Classical(method=method).fit(*clouds()[:2]), **arrays)
