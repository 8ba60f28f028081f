"""Cleaning inside the folds, classes that are hardly mapped, and settings without effect."""

from dataclasses import replace

import numpy as np
import pytest

from real_sets import REAL_SETS
from terraglass.core.base.errors import InputError
from terraglass.core.base.settings import Choice
from terraglass.core.methods import LVQ, METHODS, MLP, REGRESSORS, SOM, Classical, Forest
from terraglass.core.methods.committee.automatic import Automatic
from terraglass.core.rasters.bands import Band
from terraglass.core.samples.samples import Samples
from terraglass.core.targets.classes import Classes
from terraglass.core.targets.legend import legend_of
from terraglass.core.validation import training as training_module
from terraglass.core.validation.cleaning import cleaned_rows
from terraglass.core.validation.training import train

EQUAL = {"balance": "Equal weights"}


def clouds(sizes, centres):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    values = np.random.default_rng(0).normal(size=(len(labels), 2)) + np.array(centres)[labels]
    target, rows = Classes(legend_of(["a", "b", "rare"][: len(sizes)], "")), np.arange(len(labels))
    return Samples((Band("x"), Band("y")), values, labels, target, rows, None, rows, "row")


@pytest.fixture
def mislabelled():
    """Two distant classes, in which every tenth label is wrong."""
    samples = clouds([100, 100], [(0, 0), (30, 30)])
    return replace(samples, labels=samples.labels ^ (np.arange(200) % 10 == 0))


@pytest.fixture
def with_rare_class():
    return clouds([300, 300, 12], [(0, 0), (6, 0), (0.5, 0.5)])


def test_cleaning_helps_the_model_and_all_samples_are_scored(mislabelled):
    nearest = Classical(method="Nearest neighbours", neighbours=1)
    plain, cleaned = (train(nearest, mislabelled, clean=it) for it in (False, True))

    assert cleaned.validation.matrix.total == 200
    assert cleaned.accuracy == pytest.approx(0.9) and plain.accuracy < 0.86
    assert np.array_equal(cleaned.model.predict_samples(mislabelled.values), np.arange(200) // 100)


@pytest.mark.parametrize(
    ("method", "options"),
    [(Classical(), {}), (Classical(), {"search": True}), (Automatic(effort="Quick"), {})],
)
def test_no_fold_is_cleaned_with_its_held_out_samples(mislabelled, monkeypatch, method, options):
    judged = []

    def recording(samples, rows):
        judged.append(tuple(rows))
        return cleaned_rows(samples, rows)

    monkeypatch.setattr(training_module, "cleaned_rows", recording)
    folds = train(method, mislabelled, clean=True, folds=3, **options).validation.held_out.folds
    assert all(tuple(folds != fold) in judged for fold in range(3))


def test_cleaning_never_removes_a_whole_class():
    samples = clouds([30, 30, 1], [(0, 0), (9, 9), (0, 0)])
    samples.values[-1] = samples.values[0]
    assert cleaned_rows(samples, np.ones(61, bool))[-1]


def unmapped(training):
    return [warning for warning in training.warnings if "hardly maps" in warning]


@pytest.mark.parametrize("folds", [0, 3])
@pytest.mark.parametrize(
    "method", [MLP(), Classical(method="Bayes"), Automatic(effort="Quick")], ids=repr
)
def test_a_class_that_is_not_mapped_is_named_with_a_setting_that_helps(
    with_rare_class, method, folds
):
    (warning,) = unmapped(train(method, with_rare_class, folds=folds))
    balanced = train(method.changed(EQUAL), with_rare_class, folds=0)

    assert "“rare”" in warning and "“a”" not in warning and "BALANCE" in warning
    assert not unmapped(balanced)
    assert np.mean(balanced.model.predict_samples(with_rare_class.values[-12:]) == 2) >= 0.5


def test_given_priors_are_the_setting_that_is_named(with_rare_class):
    method = Classical(method="Bayes", priors="a=100, b=100, rare=1")
    (warning,) = unmapped(train(method, with_rare_class))
    assert "PRIORS" in warning and "BALANCE" not in warning


def test_a_rare_class_that_is_mapped_draws_no_warning():
    assert not unmapped(train(MLP(), clouds([300, 300, 12], [(0, 0), (6, 0), (0, 9)])))


def test_a_forest_without_folds_names_north_carolinas_sediment(real_data):
    pytest.importorskip("sklearn")
    samples = REAL_SETS["north_carolina"].samples(real_data, "landsat96_points.shp")
    assert "“sediment”" in unmapped(train(Forest(), samples, folds=0))[0]
    assert not unmapped(train(Forest(**EQUAL), samples, folds=0))


@pytest.mark.parametrize("variant", ["Bayes", "Fisher linear discriminant"])
def test_balance_gives_classical_methods_equal_priors(with_rare_class, variant):
    table = with_rare_class.values, with_rare_class.labels
    found = [Classical(method=variant, **it).fit(*table) for it in (EQUAL, {"priors": "equal"})]
    assert np.array_equal(*(it.predict_proba(table[0]) for it in found))


def test_balance_weighs_the_votes_of_neighbours(with_rare_class):
    neighbours = pytest.importorskip("sklearn.neighbors")
    values, labels = with_rare_class.values, with_rare_class.labels
    method = Classical(method="Nearest neighbours", scaling="None", **EQUAL).fit(values, labels)
    near = labels[neighbours.NearestNeighbors(n_neighbors=5).fit(values).kneighbors(values)[1]]
    votes = [(near == it).sum(axis=1) / np.sum(labels == it) for it in range(3)]
    assert np.mean(method.predict(values) == np.argmax(votes, axis=0)) > 0.99


@pytest.mark.parametrize(
    ("method", "message"),
    [
        (Classical(**EQUAL), "BALANCE.*Bayes"),
        (Classical(method="Bayes", priors="a=1, b=2", **EQUAL), "BALANCE.*no PRIORS"),
        (Classical(neighbours=3), "NEIGHBOURS"),
        (MLP(momentum=0.5), "MOMENTUM.*Backpropagation"),
        (MLP(gain=2), "GAIN.*Logistic"),
        (MLP(optimizer="Quickprop", batch_size=8), "BATCH_SIZE"),
        (LVQ(window=0.2), "WINDOW"),
        (SOM(clusters=3), "CLUSTERS"),
        (METHODS["dataspaces"](prototypes=9), "PROTOTYPES.*Winning units"),
    ],
    ids=repr,
)
def test_a_setting_without_effect_is_refused(mislabelled, method, message):
    with pytest.raises(InputError, match=message):
        train(method, mislabelled)
    method.without_idle_settings().refuse_idle_settings(True)


@pytest.mark.parametrize("family", [*METHODS.values(), *REGRESSORS.values()])
def test_defaults_pass_with_every_choice(family):
    """The dialog, the dock and the modeler pass every parameter."""
    for choice in (it for it in family.settings() if isinstance(it, Choice)):
        for option in choice.options if choice.name not in family().idle_settings() else ():
            method = family(**{choice.name: option})
            assert method.without_idle_settings().get_params() == method.get_params()
