import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from clouds import table_samples
from terraglass.core.advice.exploration import Exploration, jeffries_matusita
from terraglass.core.base.rows import PrincipalAxes
from terraglass.core.reports.exploration import separability_sentence


def test_separability_equals_the_integral_that_defines_it():
    generator = np.random.default_rng(0)
    clouds = [
        generator.normal(size=(500, 2)) @ generator.uniform(0.5, 1.5, (2, 2)) * [1, -1]
        for _ in "abc"
    ]
    clouds = [cloud + generator.normal(size=(500, 2)) + shift for shift, cloud in enumerate(clouds)]
    plane = np.stack(np.mgrid[-15:15:0.1, -15:15:0.1], axis=-1)
    roots = [multivariate_normal(c.mean(axis=0), np.cov(c.T)).pdf(plane) ** 0.5 for c in clouds]
    expected = [[((first - second) ** 2).sum() * 0.01 for second in roots] for first in roots]
    found = jeffries_matusita(np.vstack(clouds), np.repeat([0, 1, 2], 500))
    assert found == pytest.approx(np.array(expected), abs=1e-6)


def test_components_and_correlations_agree_with_scikit_learn_and_numpy(scene):
    samples = scene.samples()
    found, oracle = Exploration(samples), PCA().fit(samples.values)
    components = PrincipalAxes.of(found.covariance)
    assert components.eigenvalues == pytest.approx(oracle.explained_variance_, rel=1e-4)
    assert np.abs(components.loadings.T) == pytest.approx(np.abs(oracle.components_), abs=1e-3)
    assert found.correlation == pytest.approx(np.corrcoef(samples.values.T), abs=1e-6)
    assert found.in_units(found.means) == pytest.approx(scene.signatures, abs=8)


def test_few_samples_in_many_bands_do_not_make_one_class_look_like_two():
    features = np.random.default_rng(0).normal(size=(60, 40))
    assert jeffries_matusita(features, np.arange(60) % 2)[0, 1] < 1.9


@pytest.mark.parametrize("gap", [0.13, 0.6])
def test_the_verdict_on_200_bands_agrees_with_the_accuracy_on_new_samples(gap):
    generator = np.random.default_rng(0)
    means, labels = generator.normal(0, gap, (6, 200)), np.arange(6 * 40) % 6
    values, fresh = (means[labels] + generator.normal(size=(240, 200)) for _ in "ab")
    oracle = LinearDiscriminantAnalysis("lsqr", "auto").fit(values, labels).score(fresh, labels)
    found = Exploration(table_samples(values, labels))
    assert found.accuracy == pytest.approx(oracle, abs=0.15)
    assert ("well apart" in separability_sentence(found)) == (oracle > 0.95) == (gap > 0.5)
