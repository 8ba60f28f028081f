import numpy as np
import pytest
from sklearn import inspection

from clouds import clouds
from terraglass.core.methods import METHODS
from terraglass.core.models.fitting import fit
from terraglass.core.models.importance import inputs_and_groups, permutation_importance
from terraglass.core.rasters.bands import Band
from terraglass.core.samples.samples import Samples
from terraglass.core.targets.classes import Classes
from terraglass.core.targets.legend import numbered_legend
from terraglass.core.validation.candidates import Candidate, fit_folds
from terraglass.core.validation.cross_validation import HeldOutImportance


def samples_of(values, labels):
    bands = tuple(Band(f"x{number}") for number in range(values.shape[1]))
    legend, rows = numbered_legend(np.unique(labels)), np.arange(len(values))
    return Samples(bands, values, labels, Classes(legend), rows, np.zeros((len(rows), 2)), rows)


def classical(method):
    return METHODS["classical"](method=method)


def test_importance_agrees_with_scikit_learn():
    values, labels, unseen, truth = clouds()
    classifier = classical("Maximum likelihood")
    found = permutation_importance(fit(classifier, samples_of(values, labels)), unseen, truth)
    expected = inspection.permutation_importance(
        classifier.fit(values, labels), unseen, truth, n_repeats=20, random_state=0
    )
    np.testing.assert_allclose(found.drops, expected.importances_mean, atol=0.012)
    assert found.weights().mean() == pytest.approx(1)


def test_copies_of_an_input_hide_one_another_and_show_as_a_group():
    random = np.random.default_rng(0)
    labels = np.arange(600) % 2
    copies = 3.0 * labels[:, None] + random.normal(0, 0.3, (600, 6))
    values = np.column_stack([random.normal(size=600), copies])
    model = fit(classical("Nearest means"), samples_of(values, labels))
    sets = inputs_and_groups(model, values)
    drops = permutation_importance(model, values, labels, sets).drops
    assert sets[7:] == [[1, 2, 3, 4, 5, 6]]
    assert drops[:7].max() < 0.01
    assert drops[7] == pytest.approx(0.5, abs=0.03)


def test_noise_that_a_model_has_memorised_has_no_importance_on_held_out_samples():
    random = np.random.default_rng(0)
    samples = samples_of(random.normal(size=(1500, 3)), random.integers(2, size=1500))
    forest = METHODS["forest"](trees=20)
    final = fit(forest, samples)
    gathered = HeldOutImportance(final, samples)
    for fold in fit_folds(Candidate(forest, samples), samples.groups % 3 == np.c_[:3]):
        gathered.add(fold)
    seen = permutation_importance(final, samples.values, samples.labels)
    assert seen.drops.min() > 0.2
    assert np.abs(gathered.result().drops).max() < 0.04


def test_the_loss_falls_on_the_classes_that_need_the_input_and_a_tiny_class_gets_no_figure():
    labels = np.repeat([0, 1, 2, 3], [200, 200, 200, 3])
    centres = np.array([[0, 0], [9, 0], [4.5, 90], [4.5, -90]])
    values = centres[labels] + np.random.default_rng(0).normal(0, 0.1, (603, 2))
    model = fit(classical("Nearest means"), samples_of(values, labels))
    first_input = permutation_importance(model, values, labels).class_drops[0]
    assert first_input[:2].min() > 0.3
    assert first_input[2] == 0
    assert np.isnan(first_input[3])
