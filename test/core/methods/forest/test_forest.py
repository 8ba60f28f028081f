import sys

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier

from clouds import clouds, encoded, predictor_with, votes
from terraglass.core.base.errors import ModelFileError
from terraglass.core.methods import Forest
from terraglass.core.methods.forest.trees import checked_trees


@pytest.mark.slow
def test_statlog_gives_the_reference_accuracy(statlog):
    assert Forest().fit(*statlog[:2]).score(*statlog[2:]) >= 0.908


@pytest.mark.parametrize(
    ("classes", "settings", "same"),
    [
        (4, {"trees": 40}, {}),
        (2, {"trees": 1}, {}),
        (3, {"trees": 10, "split_share": 0.8}, {"max_features": 0.8}),
        (20, {"trees": 15, "leaf_size": 4}, {"min_samples_leaf": 4}),
        (5, {"trees": 12, "depth": 3}, {"max_depth": 3}),
        (4, {"trees": 12, "tree_samples": 10}, {"max_samples": 10}),
    ],
)
def test_classes_and_votes_are_those_of_scikit_learn(classes, settings, same):
    values, labels, tests, _ = clouds(classes, size=60, apart=0.7)
    # Coarse values make mixed leaves and tied votes.
    values, tests = np.round(values, -1), np.vstack([tests, np.round(tests / 5) * 5])
    ours = Forest(seed=3, **settings).fit(values, labels)
    oracle = RandomForestClassifier(settings["trees"], random_state=3, **same)
    oracle.fit(encoded(ours, values), labels)
    assert np.array_equal(ours.predict(tests), oracle.predict(encoded(ours, tests)))
    expected = oracle.predict_proba(encoded(ours, tests))
    np.testing.assert_allclose(votes(ours, tests), expected, atol=1e-6)


def test_a_trained_forest_classifies_alike_without_scikit_learn(monkeypatch):
    values, labels, tests, _ = clouds()
    forest = Forest(trees=10).fit(values, labels)
    expected = forest.predict(tests), forest.predict_proba(tests)
    monkeypatch.setitem(sys.modules, "sklearn.tree._tree", None)
    forest.predictor_ = predictor_with(forest)
    assert np.array_equal(forest.predict(tests), expected[0])
    assert np.array_equal(forest.predict_proba(tests), expected[1])


def test_a_changed_private_api_falls_back_to_our_own_walk(monkeypatch):
    values, labels, tests, _ = clouds()
    forest = Forest(trees=3).fit(values, labels)
    expected = forest.predict_proba(tests)
    monkeypatch.setattr("sklearn.tree._tree.Tree", lambda a, b, c, d, e: None)
    forest.predictor_ = predictor_with(forest)
    assert np.array_equal(forest.predict_proba(tests), expected)


def test_the_installed_scikit_learn_walks_the_trees():
    snapshot = Forest(trees=1).fit(*clouds()[:2]).snapshots_[0]
    (tree,) = checked_trees(snapshot, 5, 4)
    assert tree.walker() != tree.walk


def test_trees_without_a_split_vote_by_their_samples():
    forest = Forest(trees=30).fit(np.ones((40, 2)), [1] * 30 + [2] * 10)
    np.testing.assert_allclose(votes(forest, [[1, 1]]), [[0.75, 0.25]], atol=0.05)


def _set(array, index, value):
    array = array.copy()
    array[index] = value
    return array


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("children", lambda a: _set(a, (0, 0), 0), "cycle"),
        ("children", lambda a: _set(a, (5, 1), 2), "cycle"),
        ("children", lambda a: _set(a, (0, 0), len(a) - 1), "outside itself"),
        ("children", lambda a: _set(a, (0, 0), -6), "outside itself"),
        ("children", lambda a: _set(a.astype(np.int64), (0, 0), 2**32 + 1), "out of range"),
        ("children", lambda a: a.astype(float), "whole numbers"),
        ("features", lambda a: _set(a, 3, 5), "out of range"),
        ("features", lambda a: _set(a, 3, -1), "out of range"),
        ("thresholds", lambda a: _set(a, 0, np.nan), "NaN"),
        ("leaves", lambda a: a * 2, "not shares"),
        ("sizes", lambda a: _set(a, (0, 0), 0), "out of range"),
        ("sizes", lambda a: a + 1, "wrong shape"),
        ("sizes", lambda a: a[:0], "no trees"),
    ],
)
def test_damaged_trees_are_refused_before_any_is_walked(name, damage, message):
    forest = Forest(trees=3).fit(*clouds()[:2])
    with pytest.raises(ModelFileError, match=message):
        predictor_with(forest, **{name: damage(forest.snapshots_[0].arrays[name])})
