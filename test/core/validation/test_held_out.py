"""Weights, buffers, thresholds and selection in cross-validation."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn import metrics

import terraglass.core as tg
from clouds import table_samples
from synthetic import CELL, read_raster, write_raster
from terraglass.core.base.errors import InputError
from terraglass.core.rasters.ground import in_metres
from terraglass.core.targets.ranking import BEST_BALANCED, BEST_F1, best_threshold
from terraglass.core.validation.cross_validation import Validation
from terraglass.core.validation.folds import training_mask
from terraglass.core.validation.held_out_table import held_out_table


def rare_class(count=2_000, inputs=2):
    """Only the first two inputs tell the rare class 1 from class 0."""
    random = np.random.default_rng(0)
    labels = (random.random(count) < 0.08).astype(int)
    values = random.normal(size=(count, inputs))
    values[:, :2] += 1.2 * labels[:, None]
    return table_samples(values, labels)


def test_a_buffer_keeps_exactly_the_near_samples_out_of_training(scene, tmp_path):
    labels = write_raster(tmp_path / "truth.tif", scene.truth.astype(np.uint8))
    samples = tg.sample_labels(scene.stack(), labels, cap=200)
    held_out = samples.groups % 5 == 0
    cells = cdist(samples.places, samples.places[held_out], "chebyshev").min(axis=1) / CELL

    assert np.array_equal(training_mask(samples, held_out, smooth=2), cells > 4.5)
    distances = tg.train(tg.Classical(), samples, smooth=2).validation.held_out.distances
    assert distances.min() >= 5 * CELL


def test_distances_in_degrees_are_metres_on_the_ground():
    points = in_metres(np.array([[10, 60], [10.01, 60], [10, 60.01]]), "EPSG:4326")
    np.testing.assert_allclose(cdist(points[:1], points[1:])[0], [558, 1114], rtol=0.005)


def test_figures_are_weighted_back_to_the_labelled_cells():
    samples = rare_class()
    samples = replace(samples, weights=np.where(samples.labels == 0, 7.0, 1.0))
    validation = tg.train(tg.Classical(), samples).validation
    expected = metrics.confusion_matrix(
        validation.held_out.predicted, samples.labels, sample_weight=samples.weights
    )
    assert np.array_equal(validation.matrix.counts, expected)
    assert Validation.from_stored(validation.stored()).scores.overall == validation.scores.overall


@pytest.mark.parametrize(
    ("rule", "merit"),
    [(BEST_BALANCED, metrics.balanced_accuracy_score), (BEST_F1, metrics.f1_score)],
)
def test_no_other_threshold_does_better(rule, merit):
    random = np.random.default_rng(0)
    positive, weights = random.random(80) < 0.3, random.uniform(1, 3, 80)
    scores = (random.random(80) + 0.4 * positive).round(1)
    found = best_threshold(rule, scores, positive, weights)
    best = max(merit(positive, scores >= cut, sample_weight=weights) for cut in set(scores))
    assert merit(positive, scores >= found, sample_weight=weights) == pytest.approx(best)


def test_a_tuned_threshold_finds_a_rare_class_and_is_kept_in_the_model(tmp_path):
    samples, method = rare_class(), tg.Classical(method="Bayes")
    plain, tuned = (
        tg.train(method, samples),
        tg.train(method, samples, threshold_rule=BEST_BALANCED),
    )
    assert tuned.validation.matrix.balanced > plain.validation.matrix.balanced + 0.1
    assert tuned.validation.auc == plain.validation.auc == pytest.approx(0.885, abs=0.03)

    tg.save_model(tuned.model, tmp_path / "model")
    raster = write_raster(tmp_path / "cells.tif", samples.values.T.reshape(2, 40, 50))
    tg.classify(tmp_path / "model", raster, tmp_path / "map.tif", probabilities=tmp_path / "p.tif")
    expected = read_raster(tmp_path / "p.tif")[1] >= tuned.model.threshold
    assert np.array_equal(read_raster(tmp_path / "map.tif"), expected)


def test_a_rejected_sample_has_no_confidence_under_a_tuned_threshold():
    method = tg.Classical(method="Bayes", reject=0.05)
    held_out = tg.train(method, rare_class(), threshold_rule=BEST_BALANCED).validation.held_out
    rejected = held_out.predicted == 2
    assert rejected.any()
    assert not held_out.confidence[rejected].any()


def test_a_threshold_needs_two_classes(scene):
    with pytest.raises(InputError, match="THRESHOLD needs a model of two classes"):
        tg.train(tg.Classical(), scene.samples(), threshold=0.3)


def test_forward_selection_keeps_the_inputs_that_matter():
    random = np.random.default_rng(0)
    values = random.normal(size=(400, 5))
    samples = table_samples(values, (values[:, 1] + values[:, 3] > 0).astype(int))
    training = tg.train(tg.Classical(), samples, select_inputs=True, folds=3)
    assert training.model.encoding.bands == (samples.bands[1], samples.bands[3])
    assert training.accuracy > 0.95


def test_selecting_among_noise_does_not_flatter_the_accuracy():
    random = np.random.default_rng(1)
    samples = table_samples(random.normal(size=(60, 25)), np.arange(60) % 2)
    training = tg.train(tg.Classical(method="Nearest means"), samples, select_inputs=True, folds=4)
    assert training.search.scores[-1] > 0.66
    assert training.accuracy < 0.6


def test_the_held_out_table_gives_the_reported_accuracy():
    training = tg.train(tg.Classical(), rare_class(300))
    columns = held_out_table(training).columns
    assert set(columns["fold"]) == {1, 2, 3, 4, 5}
    assert np.mean(columns["observed"] == columns["predicted"]) == training.accuracy


def test_a_scikit_learn_estimator_is_refused_by_name(scene):
    from sklearn.svm import SVC

    with pytest.raises(InputError, match="“SVC” is not one of Terraglass's methods"):
        tg.train(SVC(), scene.stack(), scene.samples())


def test_a_model_prints_in_a_line(scene):
    assert len(repr(scene.model(tg.MLP(epochs=2)))) < 200


def test_folds_of_one_class_each_still_give_an_auc(scene):
    samples = scene.samples()
    validation = tg.train(
        tg.Classical(), samples.subset(np.isin(samples.areas, [0, 1, 4, 5]))
    ).validation
    assert validation.auc == 1
