"""A cap on the samples of a common class changes the cost of training, and not the map."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import clone

from clouds import table_samples
from terraglass.core.methods import LVQ, MLP, SOM, SVM, Classical, Dataspaces, Forest
from terraglass.core.methods.forest.method import EXTRA_TREES
from terraglass.core.models.fitting import fit

METHODS = [
    MLP(hidden=8),
    SOM(epochs=10),
    Dataspaces(epochs=10, map_size=6),
    Classical(method="Bayes"),
    Classical(method="Fisher linear discriminant"),
    Classical(method="Nearest neighbours"),
    Forest(trees=25),
    Forest(trees=25, kind=EXTRA_TREES),
    SVM(),
]


def cells(common, rare, seed):
    labels = np.repeat([0, 1], [common, rare])
    return np.random.default_rng(seed).normal(size=(len(labels), 2)) + 1.5 * labels[:, None], labels


@pytest.mark.parametrize("method", METHODS, ids=repr)
def test_a_rare_class_is_not_mapped_as_if_it_were_common(method):
    values, labels = cells(700, 700, seed=0)
    scene, truth = cells(9_500, 500, seed=1)
    method = clone(method).fit(values, labels, sample_weight=np.where(labels, 1, 19))
    mapped = method.predict(scene)
    # The best rule maps 2.7 % as rare and gets 96.2 % right; one blind to the weights, 18 and 86.
    assert 0.01 < mapped.mean() < 0.06
    assert np.mean(mapped == truth) > 0.94
    confidence = method.predict_proba(scene).max(axis=1).mean()
    assert confidence == pytest.approx(np.mean(mapped == truth), abs=0.025)


@pytest.mark.parametrize("rule", ["GRLVQ", "OLVQ1"])
def test_lvq_maps_as_much_of_a_rare_class_as_it_does_without_the_cap(rule):
    scene, shares = cells(9_500, 500, seed=9)[0], []
    for seed in range(3):
        values, labels = cells(7_600, 400, seed)
        capped = values[-800:], labels[-800:], None, np.where(labels[-800:], 1, 19)
        method = LVQ(rule=rule, epochs=5)
        shares.append([method.fit(*it).predict(scene).mean() for it in ((values, labels), capped)])
    without_cap, with_cap = np.mean(shares, axis=0)
    assert with_cap == pytest.approx(without_cap, abs=0.03)


@pytest.mark.parametrize("name", ["Nearest means", "Fisher linear discriminant", "Bayes"])
def test_a_weight_counts_as_that_many_copies(name):
    values, labels = cells(300, 300, seed=0)
    copies = 1 + 3 * (values[:, 1] > 0.5) + 2 * (labels == 0)
    weighted = replace(table_samples(values, labels), weights=copies.astype(float))
    repeated = table_samples(values.repeat(copies, axis=0), labels.repeat(copies))
    method, scene = Classical(method=name, scaling="None"), cells(1_000, 1_000, seed=1)[0]
    first, second = (fit(method, it).predict_samples(scene) for it in (weighted, repeated))
    assert np.mean(first == second) > 0.997


def test_equal_weights_even_out_the_classes_whatever_the_samples_stand_for():
    values, labels = cells(500, 500, seed=0)
    method = SVM(balance="Equal weights").fit(values, labels, None, np.where(labels, 1, 19))
    assert method.predict(values).mean() == pytest.approx(0.5, abs=0.05)


def test_a_forest_finds_a_few_heavy_samples_class_among_many_light_ones():
    """As with presences among background points."""
    values, labels = cells(5_000, 100, seed=0)
    scene, truth = cells(1_000, 1_000, seed=1)
    method = Forest(trees=25).fit(values, labels, sample_weight=np.where(labels, 50, 1))
    assert np.mean(method.predict(scene) == truth) > 0.8  # the best rule gets 85.6 %
