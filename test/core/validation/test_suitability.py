"""Presences against background points: the target, its threshold, its figures and its report."""

from dataclasses import replace

import numpy as np
import pytest
from osgeo import ogr
from scipy.ndimage import gaussian_filter
from scipy.stats import spearmanr

from synthetic import point, write_raster
from terraglass.core import add_background, load_model, read_areas, sample_areas, save_model, train
from terraglass.core.inputs.stack import Stack
from terraglass.core.maps.preview import Preview
from terraglass.core.methods import Classical, Forest
from terraglass.core.models.responses import response_curves
from terraglass.core.reports.comparison import comparison_report
from terraglass.core.reports.training import training_report
from terraglass.core.samples.areas import Areas
from terraglass.core.targets.classes import Classes
from terraglass.core.targets.ranking import EQUAL_RATES, best_threshold
from terraglass.core.targets.suitability import Suitability, boyce_index
from terraglass.core.validation.comparison import compare_methods
from terraglass.core.validation.comparison_results import class_table


@pytest.fixture(scope="module")
def land(tmp_path_factory):
    """A raster of warmth and noise, and 150 records that favour the warmth."""
    generator = np.random.default_rng(0)
    bands = gaussian_filter(generator.normal(size=(2, 120, 120)), (0, 2, 2))
    bands = (bands / bands.std()).astype(np.float32)
    path = tmp_path_factory.mktemp("land") / "land.tif"
    chances = np.exp(1.5 * bands[0].ravel().astype(float))
    cells = generator.choice(chances.size, 150, replace=False, p=chances / chances.sum())
    places = [ogr.CreateGeometryFromWkt(point(at % 120, at // 120)) for at in cells]
    records = Areas([bytes(it.ExportToWkb()) for it in places], [1] * 150, name="")
    return write_raster(path, bands, names=["warmth", "noise"]), records


def with_background(land, count, **derived):
    stack = Stack.open([land[0]], **derived)
    return sample_areas(stack, add_background(stack, land[1], count))


def suitable_share(training):
    return Preview.of(training.stack, 512).labels(training.model).mean()


@pytest.mark.parametrize("folds", [0, 5])
def test_a_forest_maps_the_same_area_with_any_number_of_background_points(land, folds):
    pytest.importorskip("sklearn")
    method = Forest(trees=40)
    few, many = (train(method, with_background(land, n), folds=folds) for n in (200, 2000))

    # The records' warmth is N(1.5, 1) and the scene's N(0, 1), so the rates cross at 23 %.
    assert suitable_share(few) == pytest.approx(0.26, abs=0.07)
    assert suitable_share(many) == pytest.approx(suitable_share(few), abs=0.06)
    assert many.validation.scores.found > 0.65 if folds else many.validation is None


def test_the_threshold_is_where_the_two_rates_cross():
    scores = np.r_[np.arange(100), np.arange(50, 150)] / 150
    threshold = best_threshold(EQUAL_RATES, scores, np.arange(200) >= 100, np.ones(200))
    assert threshold == pytest.approx(74.5 / 150)


def test_a_given_threshold_is_kept(land):
    assert train(Classical(), with_background(land, 200), threshold=0.7).model.threshold == 0.7


def test_the_boyce_index_is_the_rank_correlation_of_the_ratios():
    generator = np.random.default_rng(0)
    background, presences = generator.random(2000), generator.random(60) ** 0.7
    values = np.r_[background, presences]
    low, width = values.min(), np.ptp(values) / 10
    starts = np.linspace(low, low + 9 * width, 100)
    shares = [
        [np.mean((own >= it - 1e-12) & (own <= it + width + 1e-12)) for it in starts]
        for own in (presences, background)
    ]
    expected = spearmanr(starts, np.divide(*shares))[0]

    is_presence, weights = np.arange(2060) >= 2000, np.ones(2060)
    assert boyce_index(values, is_presence, weights) == pytest.approx(expected, abs=1e-3)
    assert boyce_index(1 - values, is_presence, weights) == pytest.approx(-expected, abs=1e-3)
    assert np.isnan(boyce_index(weights, is_presence, weights))


def test_only_a_declared_background_makes_a_model_of_suitability(land, tmp_path):
    stack = Stack.open([land[0]])
    areas = add_background(stack, land[1], 200)
    save_model(train(Classical(), sample_areas(stack, areas)).model, tmp_path / "m.tgmodel")
    undeclared = sample_areas(stack, replace(areas, own={}))

    assert type(load_model(tmp_path / "m.tgmodel").target) is Suitability
    assert undeclared.legend.names[0] == "background" and type(undeclared.target) is Classes


def test_the_report_has_true_counts_and_no_users_accuracy(land):
    training = train(Classical(), with_background(land, 2000), importance=True)
    text = training_report(training)

    assert "150 presences and 2,000 background points" in text
    assert training.validation.auc == pytest.approx(0.85, abs=0.05)
    assert training.validation.boyce > 0.8
    for figure in (training.validation.auc, training.validation.boyce):
        assert f"{figure:.3f}" in text
    assert "Response curves" in text and "s accuracy" not in text


def test_curves_are_of_the_given_inputs_and_carry_the_derived_ones_along(land):
    samples = with_background(land, 1000, context="1")
    model = train(Classical(method="Fisher linear discriminant"), samples, folds=2).model
    warmth, noise = response_curves(model, samples.values[samples.labels == 0], 12)

    assert len(model.encoding.bands) > 2 and (warmth.position, noise.position) == (0, 1)
    assert warmth.results[1, 0] < 0.1 and warmth.results[1, -1] > 0.8
    assert np.ptp(noise.results[1]) < 0.4 * np.ptp(warmth.results[1])


def test_a_comparison_ranks_by_auc_and_gives_no_users_accuracy(land):
    comparison = compare_methods(with_background(land, 1000), [Classical()], splits=3)

    assert comparison.rank_by == "AUC"
    assert comparison.best.shares[1] == pytest.approx(0.23, abs=0.05)
    assert np.isnan(class_table(comparison).columns["user_accuracy"]).all()
    assert "s accuracy" not in comparison_report(comparison)


def test_a_comparison_keeps_rejected_samples_rejected_under_its_threshold(land):
    method = Classical(method="Bayes", reject=0.2)
    comparison = compare_methods(with_background(land, 200), [method], splits=1)

    assert comparison.best.matrix.rejected.any()


@pytest.mark.slow
def test_ecuador_landslides(real_data):
    pytest.importorskip("sklearn")
    stack = Stack.open([real_data / "ecuador_landslides" / "ta.tif"])
    areas = read_areas(real_data / "ecuador_landslides" / "lsl.gpkg", "lslpts", stack.grid.crs)
    slides = [it for it, own in zip(areas.geometries, areas.labels) if str(own).lower() == "true"]
    for count in (200, 2000):
        records = add_background(stack, Areas(slides, [1] * 175), count)
        training = train(Forest(), sample_areas(stack, records))
        assert suitable_share(training) == pytest.approx(0.22, abs=0.03)
        assert training.validation.scores.found > 0.72
