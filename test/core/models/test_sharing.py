"""What a model's file gives away of its samples, and what it says when it is saved."""

import io
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import terraglass.core as tg
from clouds import table_samples
from model_files import file_of, mixed_stack, small_samples, unpacked
from terraglass.core.maps.applicability import Dissimilarity
from terraglass.core.models.disclosure import sharing_warning
from terraglass.core.models.model import KeptSamples
from terraglass.core.models.model_file import read_model
from terraglass.core.rasters.bands import Band, Kind
from terraglass.core.targets.quantity import Quantity
from terraglass.core.validation.folds import assign_folds
from terraglass.core.validation.kept_samples import set_means

STORED = Path(__file__).parents[2] / "fixtures/version2"
NETWORK = tg.MLP(epochs=3)


def sites(counts=(150, 150), inputs=4, seed=0):
    labels = np.repeat(np.arange(len(counts)), counts)
    values = np.random.default_rng(seed).normal(size=(len(labels), inputs)) + labels[:, None]
    return table_samples(values, labels)


def saved_rows(model):
    return unpacked(file_of(model))[1]["samples/values.npy"]


def warnings_of(model, folder):
    found = []
    tg.save_model(model, folder / "model.tgmodel", progress=tg.Progress(warn=found.append))
    return found


def test_no_kept_row_is_a_cell_of_the_scene(scene):
    stack = mixed_stack(scene)
    model = tg.train(NETWORK, small_samples(scene, stack), folds=0).model
    rows, cells = saved_rows(model), stack.read().table()
    assert cdist(rows, cells).min() > 0
    assert set(rows[:, 2]) <= set(cells[:, 2])  # categories stay categories
    assert cdist(saved_rows(tg.distil(model, epochs=1).model), cells).min() > 0


def test_clusters_keep_no_cell_and_give_no_warning(scene):
    model = tg.cluster(scene.stack()).model
    assert cdist(saved_rows(model), scene.stack().read().table()).min() > 0
    assert not sharing_warning(model)


@pytest.mark.parametrize("rare", [1, 2, 3, 4, 7])
def test_each_row_is_the_mean_of_several_samples_however_rare_the_class(rare):
    samples = sites((100, 100, rare))
    kept = tg.train(NETWORK, samples, folds=0).model.samples
    assert np.bincount(kept.owners).min() >= 3
    assert cdist(kept.values, samples.values).min() > 0.05
    assert (2 in kept.labels) == (rare >= 3)
    for row, values in enumerate(kept.values):
        members = samples.values[kept.owners == row]
        assert (np.abs(values - members.mean(axis=0)) <= 0.1 * np.ptp(members, axis=0)).all()


def test_repeated_records_of_one_site_count_as_one():
    samples = sites((30, 30))
    repeated = table_samples(samples.values.repeat(4, axis=0), samples.labels.repeat(4))
    assert cdist(saved_rows(tg.train(NETWORK, repeated).model), samples.values).min() > 0.05


def test_directions_are_averaged_around_the_circle():
    degrees = np.array([[350, 0, 10, 170, 180, 190, -1, -1, 40, -9999, 80, 100]], float).T
    means = set_means((Band("aspect", kind=Kind.ANGLE),), degrees, np.arange(12) // 3, 0)[:, 0]
    assert min(means[0], 360 - means[0]) < 2
    assert means[1:] == pytest.approx([180, -1, 90], abs=2)


def test_the_automatic_method_keeps_only_means():
    samples = sites()
    model = tg.train(tg.Automatic(effort="Quick"), samples, folds=0).model
    assert cdist(saved_rows(model), samples.values).min() > 0.05


def test_no_measured_value_is_kept_but_every_error_is():
    samples = sites()
    labels = samples.values[:, 0] + np.random.default_rng(1).normal(size=len(samples))
    training = tg.train(tg.ClassicalRegressor(), replace(samples, labels=labels, target=Quantity()))
    model = read_model(io.BytesIO(file_of(training.model)), "saved")
    observed, predicted = model.target.decode(model.samples.held_out_pairs()[1].astype(float)).T
    errors = labels - training.validation.held_out.predicted
    assert np.sort(observed - predicted) == pytest.approx(np.sort(errors), abs=1e-4)
    assert np.isclose(observed[:, None], labels, rtol=0, atol=1e-5).sum() < 3  # by chance


@pytest.mark.parametrize("inputs", [2, 6, 40])
def test_as_many_new_cells_are_inside_as_with_the_samples_themselves(inputs):
    samples = sites((400, 400), inputs)
    model = tg.train(tg.Classical(), samples, folds=0).model
    features = model.encoding.encode(sites((2_000, 2_000), inputs, seed=1).values.T)
    exact = replace(
        model, samples=KeptSamples(samples.values, samples.labels, assign_folds(samples, 5, 0))
    )
    inside = [np.mean(Dissimilarity(it).scores(features) <= 1) for it in (model, exact)]
    assert inside[0] == pytest.approx(inside[1], abs=0.025)


@pytest.mark.parametrize(
    ("method", "counts", "holds"),
    [
        (tg.Classical(method="Nearest neighbours"), (150, 150), True),
        (tg.SVM(), (150, 150), True),
        (tg.Committee(members="linear, svm"), (150, 150), True),
        (tg.Committee(members="linear, trees"), (150, 150), False),
        (tg.LVQ(epochs=2, prototypes=4), (150, 150), False),
        (tg.LVQ(epochs=2, prototypes=4), (150, 150, 1), True),
        (tg.Classical(method="Nearest means"), (150, 150), False),
        (tg.Classical(method="Nearest means"), (150, 150, 1), True),
        (tg.Classical(method="Maximum likelihood"), (150, 150, 1), True),
        (tg.Forest(trees=5), (150, 150), False),
        (NETWORK, (150, 150, 1), False),
    ],
)
def test_saving_warns_if_the_method_holds_a_sample(method, counts, holds, tmp_path):
    model = tg.train(method, sites(counts), folds=0).model
    assert len(warnings_of(model, tmp_path)) == holds
    assert len(warnings_of(tg.load_model(tmp_path / "model.tgmodel"), tmp_path)) == holds


def test_the_advice_to_share_a_network_ends_the_warning():
    teacher = tg.train(tg.SVM(), sites(), folds=0).model
    assert not sharing_warning(tg.distil(teacher, epochs=1).model)


def test_coordinates_as_inputs_draw_a_warning(scene):
    stack = tg.Stack.open([scene.raster], coordinates=True)
    model = tg.train(NETWORK, small_samples(scene, stack), folds=0).model
    assert "x and y" in sharing_warning(model)


def test_an_old_model_stays_whole_and_warns_until_it_is_trained_on(tmp_path):
    old = tg.load_model(STORED / "neural-network-mlp.tgmodel")
    assert "earlier release" in warnings_of(old, tmp_path)[0]
    again = tg.load_model(tmp_path / "model.tgmodel")
    assert np.array_equal(again.samples.values, old.samples.values)
    assert "earlier release" in sharing_warning(again)

    samples = replace(
        table_samples(old.samples.values, old.samples.labels),
        bands=old.encoding.bands,
        target=old.target,
    )
    resumed = tg.train(tg.MLP(epochs=32), samples, folds=0, resume=tg.Resume(again)).model
    assert not sharing_warning(resumed)
    assert cdist(saved_rows(resumed), old.samples.values).min() > 0
