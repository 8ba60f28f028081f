"""Snapshots within the first epochs, input noise, and many bands."""

import warnings

import numpy as np
import pytest
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from clouds import clouds, table_samples
from sample_coast import sample_coast
from terraglass.core.methods import MLP
from terraglass.core.models.fitting import fit, fit_stepwise
from terraglass.core.models.model_file import load_model, save_model
from terraglass.core.models.resuming import Resume


def final(method, samples, resume=None):
    return list(fit_stepwise(method, samples, resume=resume))[-1]


@pytest.mark.slow
def test_the_sample_projects_map_forms_in_many_small_steps():
    samples, cells = sample_coast()
    model = final(MLP(), samples)
    maps = np.array([model.predict_samples(cells, epoch) for epoch in model.epochs])
    changes = (maps[1:] != maps[:-1]).mean(axis=1)
    assert np.count_nonzero(changes > 0.01) >= 20
    assert changes[3:].max() <= 0.15


def test_whole_epochs_keep_their_meaning_among_the_others():
    samples = table_samples(*clouds()[:2])
    paced, plain = (final(MLP(epochs=4, snapshot_every=every), samples) for every in (None, 1))
    assert plain.epochs == [epoch for epoch in paced.epochs if type(epoch) is int] == [*range(5)]
    assert len(paced.epochs) > 10
    assert paced.curve[:, 0].tolist() == paced.epochs
    assert np.isfinite(paced.curve).all()
    for epoch in plain.epochs:
        np.testing.assert_equal(paced.snapshot(epoch).arrays, plain.snapshot(epoch).arrays)


@pytest.mark.parametrize("method", [MLP(hidden=8), MLP(epochs=3, noise=0.3)], ids=repr)
def test_a_run_resumed_within_an_epoch_is_the_unbroken_one(method, tmp_path):
    samples = table_samples(*clouds(size=60)[:2])
    save_model(final(method, samples), tmp_path / "whole.tgmodel")
    whole = load_model(tmp_path / "whole.tgmodel")
    epoch = [epoch for epoch in whole.epochs if epoch % 1][2]
    resumed = final(method, samples, Resume(whole, epoch))
    assert resumed.epochs == whole.epochs
    np.testing.assert_equal(resumed.snapshot().arrays, whole.snapshot().arrays)
    np.testing.assert_equal(resumed.curve, whole.curve)


def test_a_fold_learns_the_same_weights_without_the_snapshots():
    samples = table_samples(*clouds(size=60)[:2])
    method = MLP(hidden=8)
    np.testing.assert_equal(
        fit(method, samples).snapshot().arrays, final(method, samples).snapshot().arrays
    )


def test_a_batch_of_several_slabs_gives_the_gradient_of_all_its_samples(monkeypatch):
    values, labels, _, _ = clouds()
    method = MLP(hidden=4, optimizer="Quickprop", epochs=3)
    whole = method.fit(values, labels).snapshots_[-1].arrays["weights"]
    monkeypatch.setattr("terraglass.core.methods.mlp.learner._SLAB", 100)
    in_slabs = method.fit(values, labels).snapshots_[-1].arrays["weights"]
    np.testing.assert_allclose(in_slabs, whole, atol=1e-3)


def test_input_noise_blurs_a_sharp_boundary_as_a_gaussian_would():
    values = np.linspace(-3, 3, 600)[:, None]
    method = MLP(hidden=8, noise=0.5, epochs=40).fit(values, values[:, 0] > 0)
    # One deviation of the noise from the boundary, 84 % of the noisy samples are of that side.
    assert method.predict_proba([[0.5 * values.std()]])[0, 1] == pytest.approx(0.84, abs=0.05)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_two_hundred_bands_and_few_samples_are_learned_as_well_as_by_scikit_learn(seed):
    random = np.random.default_rng(seed)
    shapes = np.cumsum(random.normal(size=(12, 200)), axis=1)  # smooth, as spectra are
    labels = np.arange(4_000) % 20
    amounts = 0.9 * random.normal(size=(20, 12))[labels] + random.normal(size=(4_000, 12))
    values = amounts @ shapes + random.normal(size=(4_000, 200))
    training, test = (values[:1_000], labels[:1_000]), (values[1_000:], labels[1_000:])
    peer = make_pipeline(StandardScaler(), MLPClassifier(random_state=seed))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        peer.fit(*training)
    assert MLP(seed=seed).fit(*training).score(*test) > peer.score(*test) - 0.01
