"""What must hold for every registered method."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from clouds import clouds, quick_contestants, table_samples
from terraglass.core.base.errors import ModelFileError
from terraglass.core.base.progress import Progress
from terraglass.core.models.fitting import fit
from terraglass.core.models.model_file import load_model, save_model
from terraglass.core.rasters.bands import Kind

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
VALUES, LABELS, TESTS, TRUTH = clouds(classes=3, size=70, apart=1.5)


@pytest.fixture(scope="module", params=quick_contestants(), ids=lambda classifier: classifier.name)
def fitted(request):
    return clone(request.param).fit(VALUES, LABELS)


@pytest.fixture
def classifier(fitted):
    return clone(fitted)


def probabilities(model, values):
    predictor = model.predictor()
    return predictor.probabilities(predictor.scores(model.encoding.encode(values.T)))


def test_a_reloaded_model_and_a_second_run_predict_identically(classifier, tmp_path):
    samples = table_samples(VALUES, LABELS)
    model = fit(classifier, samples)
    save_model(model, tmp_path / "model.tgmodel")
    for other in (
        load_model(tmp_path / "model.tgmodel"),
        fit(classifier, samples, Progress(threads=1)),
    ):
        assert np.array_equal(other.predict_samples(TESTS), model.predict_samples(TESTS))
        assert np.array_equal(probabilities(other, TESTS), probabilities(model, TESTS))


def test_a_used_predictor_can_be_sent_to_another_process(fitted):
    expected = fitted.predict(TESTS)
    assert np.array_equal(pickle.loads(pickle.dumps(fitted)).predict(TESTS), expected)


def test_arrays_of_the_wrong_size_are_refused_or_harmless(classifier):
    model = fit(classifier, table_samples(VALUES, LABELS))
    snapshot, refused = model.snapshot(), 0
    for name, array in snapshot.arrays.items():
        cut = replace(snapshot, arrays={**snapshot.arrays, name: array[:-1]})
        try:
            assert replace(model, snapshots=(cut,)).predict_samples(TESTS).max() < 3
        except ModelFileError:
            refused += 1
    assert refused


def test_confidence_is_close_to_accuracy_and_lower_for_errors(classifier):
    values, labels, tests, truth = clouds(size=200, apart=0.9)
    shares = classifier.fit(values, labels).predict_proba(tests)
    mapped, confidence = classifier.predict(tests), shares.max(axis=1)
    np.testing.assert_allclose(shares.sum(axis=1), 1, atol=1e-5)
    np.testing.assert_allclose(shares[np.arange(len(tests)), mapped], confidence, atol=1e-6)
    right = mapped == truth
    assert confidence.mean() == pytest.approx(right.mean(), abs=0.08)
    assert confidence[right].mean() > confidence[~right].mean() + 0.1


def test_a_categorical_input_is_learned_and_an_unseen_category_is_harmless(classifier):
    random = np.random.default_rng(0)
    # The codes' order says nothing of the class, and the other inputs are noise.
    rock = random.choice([10, 20, 30, 40, 50], 400)
    values = np.column_stack([random.normal(size=(400, 2)), rock])
    labels = np.isin(rock, [20, 40]).astype(int)
    model = fit(classifier, table_samples(values[:300], labels[:300], {2: Kind.CATEGORICAL}))
    assert np.mean(model.predict_samples(values[300:]) == labels[300:]) > 0.9
    assert np.isfinite(probabilities(model, np.array([[0.0, 0.0, 99.0]]))).all()


@pytest.mark.parametrize(
    "change", ["constant", "duplicate", pytest.param("200 bands", marks=pytest.mark.slow)]
)
def test_bands_that_add_nothing_cost_no_real_accuracy(fitted, classifier, change):
    def widened(values):
        if change == "200 bands":
            noise = np.random.default_rng(int(values.sum())).normal(size=(len(values), 200))
            return np.repeat(values, 40, axis=1) + 0.02 * noise
        extra = np.full(len(values), 7) if change == "constant" else values[:, 0]
        return np.column_stack([extra, values])

    plain = fitted.score(TESTS, TRUTH)
    classifier.fit(widened(VALUES), LABELS)
    assert classifier.score(widened(TESTS), TRUTH) > plain - 0.05
    assert np.isfinite(classifier.predict_proba(widened(TESTS))).all()


def test_classes_with_one_sample_or_fewer_than_bands_are_kept(classifier):
    far = VALUES.mean(axis=0) + 8 * VALUES.std(axis=0) * np.array([[1], [-1], [-1.02], [-0.98]])
    classifier.fit(np.vstack([VALUES, far]), [*LABELS, 7, 8, 8, 8])
    shares = classifier.predict_proba(far)
    assert shares.shape == (4, 5)
    assert np.isfinite(shares).all()
    assert classifier.score(TESTS, TRUTH) > 0.8


@pytest.mark.parametrize("values", [[[0.0, 1.0], [5.0, 1.0]], [[3.0], [3.0]]], ids=str)
def test_two_samples_are_enough_to_train(classifier, values):
    shares = classifier.fit(values, ["a", "b"]).predict_proba(values)
    np.testing.assert_allclose(shares.sum(axis=1), 1, atol=1e-5)


def test_absurd_values_do_not_disturb_other_cells(fitted):
    expected = fitted.predict(TESTS)
    absurd = np.vstack([TESTS, np.full((1, 5), 1e300), np.full((1, 5), -1e30)])
    with np.errstate(all="ignore"):
        assert np.array_equal(fitted.predict(absurd)[:-2], expected)


def test_it_works_in_a_pipeline_under_cross_val_score(classifier):
    names = np.array(["crop", "forest", "water"])[LABELS]
    scores = cross_val_score(make_pipeline(StandardScaler(), classifier), VALUES, names, cv=2)
    assert scores.mean() > 0.85


def test_the_search_has_valid_settings_to_try(classifier):
    tried = [candidate.checked_settings() for candidate in classifier.candidates()]
    assert tried
    assert classifier.checked_settings() not in tried
