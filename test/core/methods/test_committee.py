from dataclasses import replace

import numpy as np
import pytest

import terraglass.core as tg
from clouds import clouds, table_samples
from task_scores import without_scikit_learn
from terraglass.core.base.errors import ModelFileError
from terraglass.core.methods.committee.automatic import Automatic, AutomaticRegressor
from terraglass.core.methods.committee.method import Committee, CommitteeRegressor
from terraglass.core.models.manifest import describe_model, rebuild_model
from terraglass.core.rasters.bands import Band

VALUES, LABELS, TEST_VALUES, TEST_LABELS = clouds(classes=3, inputs=4, size=60)


def with_context(*columns):
    """The samples, with these columns named as the means of windows."""
    samples = table_samples(VALUES, LABELS)
    bands = [
        Band("", f"band {at} mean 3x3") if at in columns else it
        for at, it in enumerate(samples.bands)
    ]
    return replace(samples, bands=tuple(bands))


def test_tempering_divides_each_probability_by_a_power_of_its_classs_share():
    plain, tempered = (
        Committee(members="linear", tempering=it).fit(VALUES, LABELS).predict_proba(TEST_VALUES)
        for it in (0, 0.5)
    )
    expected = plain / np.sqrt(np.bincount(LABELS))

    assert tempered == pytest.approx(expected / expected.sum(axis=1, keepdims=True), abs=1e-5)


def test_its_probabilities_are_the_weighted_mean_of_scikit_learns():
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    committee = Committee(members="linear = 3, linear without context")
    model = tg.train(committee, with_context(1, 2), folds=0).model
    own = model.decoded_outputs(model.predictor(), model.encoding.encode(TEST_VALUES.T)).T
    seeing, blind = (
        LinearDiscriminantAnalysis()
        .fit(VALUES[:, seen], LABELS)
        .predict_proba(TEST_VALUES[:, seen])
        for seen in ([0, 1, 2, 3], [0, 3])
    )

    assert own == pytest.approx(0.75 * seeing + 0.25 * blind, abs=0.01)


def test_a_committee_for_a_quantity_follows_a_curve():
    values = np.random.default_rng(0).uniform(-2, 2, (400, 2))
    amounts = 50 + np.sin(values[:, 0]) * 10 + values[:, 1]
    committee = CommitteeRegressor(members="trees, svm, network", trees=10)

    assert committee.fit(values[:300], amounts[:300]).score(values[300:], amounts[300:]) > 0.95


@pytest.fixture(scope="module")
def model():
    committee = Committee(members="network, trees, lvq, svm, linear without context", trees=5)
    return tg.train(committee, with_context(3), folds=0).model


def test_its_file_gives_the_same_classes_without_scikit_learn(model, tmp_path):
    tg.save_model(model, tmp_path / "committee.tgmodel")
    with without_scikit_learn():
        predicted = tg.load_model(tmp_path / "committee.tgmodel").predict_samples(TEST_VALUES)

    assert np.array_equal(predicted, model.predict_samples(TEST_VALUES))
    assert np.mean(predicted == TEST_LABELS) > 0.8


@pytest.mark.parametrize(
    "name, array",
    [
        ("0.features", np.array([0, 1, 2, 4])),
        ("0.features", np.array([0, 1])),
        ("4.features", np.empty(0, int)),
        ("1/children", np.zeros((3, 2), int)),
        ("4/biases", np.full(3, np.nan)),
    ],
)
def test_a_damaged_member_is_refused(model, name, array):
    manifest, arrays = describe_model(model)
    assert f"epoch0/{name}" in arrays
    with pytest.raises(ModelFileError, match="damaged"):
        rebuild_model({**manifest, "version": 2}, {**arrays, f"epoch0/{name}": array})


@pytest.mark.parametrize("members", ["linear", "committee", "linear = 0", "linear," * 40, ""])
def test_a_file_with_another_list_of_members_is_refused(model, tmp_path, members):
    manifest, arrays = describe_model(model)
    manifest["settings"]["members"] = members
    with pytest.raises(tg.TerraglassError, match=r"(?i)members"):
        rebuild_model({**manifest, "version": 2}, arrays)


def test_members_without_context_take_all_inputs_if_all_are_context():
    blind, seeing = (
        tg.train(Committee(members=it), with_context(0, 1, 2, 3), folds=0).model
        for it in ("linear without context", "linear")
    )

    assert np.array_equal(*(it.predict_samples(TEST_VALUES) for it in (blind, seeing)))


def test_without_scikit_learn_the_automatic_committees_have_our_own_methods():
    with without_scikit_learn():
        estimator = Automatic(effort="Quick").fit(VALUES, LABELS)
        names = {it.name for it in AutomaticRegressor().committee(has_context=True).member_list}

    assert estimator.score(TEST_VALUES, TEST_LABELS) > 0.75
    assert names == {"network", "deep network", "linear"}


def test_a_weight_of_zero_silences_a_member(model):
    text = "network = 0, trees = 0, lvq = 0, svm = 0, linear without context"
    alone = replace(model, method=model.method.changed({"members": text}))
    linear = tg.Classical(method="Fisher linear discriminant").fit(VALUES[:, :3], LABELS)

    assert np.array_equal(alone.predict_samples(TEST_VALUES), linear.predict(TEST_VALUES[:, :3]))
