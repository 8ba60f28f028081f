import numpy as np
import pytest
from sklearn.svm import SVC

from clouds import clouds, encoded, predictor_with
from terraglass.core.base.errors import ModelFileError
from terraglass.core.methods import SVM


def test_statlog_gives_the_reference_accuracy(statlog):
    assert SVM().fit(*statlog[:2]).score(*statlog[2:]) == pytest.approx(0.903, abs=0.003)


@pytest.mark.parametrize(
    ("classes", "settings", "same"),
    [
        (2, {}, {"C": 10}),
        (9, {}, {"C": 10}),
        (20, {}, {"C": 10}),
        (4, {"cost": 0.3, "gamma": 1.5, "gamma_factor": 2}, {"C": 0.3, "gamma": 3}),
        (4, {"balance": "Equal weights"}, {"C": 10, "class_weight": "balanced"}),
    ],
)
def test_classes_are_those_of_scikit_learn(classes, settings, same):
    values, labels, tests, _ = clouds(classes, size=60, apart=0.7)
    tests = np.vstack([tests, 500 + 3 * (tests - 500), 1e6 * tests])
    ours = SVM(**settings).fit(values, labels)
    gamma = ours.snapshots_[0].arrays["gamma"][0]
    assert gamma == pytest.approx(same.get("gamma", 1 / 5))
    oracle = SVC(**{**same, "gamma": gamma}).fit(encoded(ours, values), labels)
    assert np.array_equal(ours.predict(tests), oracle.predict(encoded(ours, tests)))


def test_cells_a_hair_from_a_boundary_fall_on_the_right_side():
    values, labels, tests, _ = clouds(3, apart=0.7)
    ours = SVM(cost=1000, gamma=0.2).fit(values, labels)
    oracle = SVC(C=1000, gamma=0.2).fit(encoded(ours, values), labels)
    near, far = tests[:150], tests[-150:]
    start = oracle.predict(encoded(ours, near))
    for _ in range(24):
        middle = (near + far) / 2
        same = (oracle.predict(encoded(ours, middle)) == start)[:, None]
        near, far = np.where(same, middle, near), np.where(same, far, middle)
    both = np.vstack([near, far])
    assert np.array_equal(ours.predict(both), oracle.predict(encoded(ours, both)))


def test_too_many_samples_are_thinned_but_no_class_is_lost():
    values, labels, _, _ = clouds(size=400)
    labels[:3] = 9
    counts = SVM(most_samples=200).fit(values, labels).snapshots_[0].arrays["sample_counts"]
    assert counts[-1] == 3
    assert counts.sum() == pytest.approx(200, abs=5)


@pytest.mark.parametrize(
    "arrays",
    [{"gamma": np.zeros(1)}, {"vectors": np.empty((0, 5))}, {"biases": np.zeros((4, 3))}],
)
def test_damaged_arrays_are_refused(arrays):
    with pytest.raises(ModelFileError):
        predictor_with(SVM().fit(*clouds()[:2]), **arrays)
