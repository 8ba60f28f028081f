"""The smallest network that copies a model."""

from dataclasses import replace

import numpy as np
import pytest

import terraglass.core as tg
from known_rules import KnownRules
from real_sets import REAL_SETS
from synthetic import read_raster, write_raster
from tasks import TASKS
from terraglass.core.base.errors import CancelledError
from terraglass.core.maps.intervals import has_intervals
from terraglass.core.reports.simplification import simplification_report
from terraglass.core.validation.pruning import Pruner, Weights
from terraglass.core.validation.simplifying import simplify_model


@pytest.fixture(scope="module")
def rules(tmp_path_factory):
    return KnownRules(tmp_path_factory.mktemp("rules"))


@pytest.fixture(scope="module")
def model(rules):
    return rules.model(tg.MLP(hidden="8", epochs=30))


def largest_correlation(model, table):
    hidden = model.predictor().nodes(model.encoding.encode(table.T))[0]
    return np.abs(np.triu(np.corrcoef(hidden), 1)).max()


@pytest.mark.parametrize("outputs", [1, 3])
def test_the_gradient_matches_finite_differences(outputs):
    random = np.random.default_rng(0)
    targets = random.dirichlet(np.ones(3), 400).T[:outputs]
    pruner = Pruner(random.normal(size=(3, 400)).astype("f4"), targets, 100, tg.Progress())
    hidden, output = pruner.start(3, random)
    hidden[1] = hidden[0] + 0.1  # twins

    def objective(flat):
        return pruner.objective(Weights(flat[:12].reshape(3, 4), flat[12:].reshape(-1, 4)), 3, 0.05)

    flat = np.append(hidden, output)
    steps = 3e-4 * np.eye(len(flat))
    expected = [(objective(flat + step)[0] - objective(flat - step)[0]) / 6e-4 for step in steps]
    np.testing.assert_allclose(objective(flat)[1], expected, atol=5e-3)


def test_the_copy_is_a_model_like_any_other_and_says_where_it_differs(model, rules, tmp_path):
    original = model.deciding(smooth=1)
    result = simplify_model(original, rules.stack, 3)
    tg.save_model(result.model, tmp_path / "copy.tgmodel")
    copy = tg.load_model(tmp_path / "copy.tgmodel")
    for name, each in (("a", original), ("b", copy)):
        tg.classify(each, tg.open_inputs(each, rules.rasters), tmp_path / f"{name}.tif")
    result.write_disagreement(rules.stack, tmp_path / "d.tif")
    differs = read_raster(tmp_path / "a.tif") != read_raster(tmp_path / "b.tif")
    assert (read_raster(tmp_path / "d.tif") == 1 + differs).all()
    table = rules.stack.read().table()
    same = np.mean(copy.predict_samples(table) == model.predict_samples(table))
    assert same > 0.98
    assert result.agreement == pytest.approx(1 - differs.mean(), abs=0.005)
    assert "Where the copy differs" in simplification_report(result)


def test_an_early_snapshot_is_copied_and_named(model, rules):
    epoch, lines, table = model.epochs[1], [], rules.stack.read().table()
    progress = tg.Progress(log=lines.append)
    result = simplify_model(model, rules.stack, 4, snapshot=epoch, progress=progress)
    copied = result.model.predict_samples(table)
    assert np.mean(copied == model.predict_samples(table, epoch)) > 0.97
    assert np.mean(copied == model.predict_samples(table)) < 0.9
    assert f"at epoch {epoch:g} " in result.summary
    assert any(result.summary in line for line in lines)
    assert f"A copy of the model at epoch {epoch:g}" in simplification_report(result)


def test_a_copy_of_an_early_snapshot_has_no_intervals(scene, tmp_path):
    amounts = write_raster(tmp_path / "amounts.tif", scene.truth * 2.5)
    samples = tg.sample_quantity(scene.stack(), amounts, 300)
    model = tg.train(tg.MLPRegressor(hidden="4", epochs=5), samples, folds=2).model
    early, final = (simplify_model(model, None, 1, snapshot=it) for it in (0, model.epochs[-1]))
    tg.save_model(early.model, tmp_path / "early.tgmodel")
    assert not has_intervals(tg.load_model(tmp_path / "early.tgmodel"))
    assert has_intervals(final.model) and "epoch" not in final.summary


def test_too_few_nodes_give_a_warning_that_names_the_class_that_is_lost(model, rules):
    warnings = []
    result = simplify_model(model, rules.stack, 1, progress=tg.Progress(warn=warnings.append))
    assert "Read it as a sketch" in warnings[0]
    assert f"“{result.classes()[0].name}”" in warnings[1]


def test_the_copy_is_as_sure_as_the_original_and_needs_no_rasters(model):
    copy = simplify_model(model, None, 3).model
    sure = []
    for each in (model, copy):
        outputs = each.predictor().nodes(each.encoding.encode(model.samples.values.T))[1]
        sure.append(outputs.max(axis=0).mean())
    assert sure[1] == pytest.approx(sure[0], abs=0.02)


def test_merged_classes_and_a_threshold_are_copied(model, rules):
    kept = model.samples._replace(labels=np.minimum(model.samples.labels, 1))
    merged = replace(model.with_legend(model.legend.subset([0, 1])), merged=(0, 1, 1), samples=kept)
    result = simplify_model(merged.deciding(threshold=0.9), rules.stack, 3)
    assert result.agreement > 0.98 and result.model.threshold == 0.9


def test_a_quantity_is_copied(rules, tmp_path):
    result = simplify_model(rules.model(tg.ForestRegressor(trees=20)), rules.stack, 4)
    result.write_disagreement(rules.stack, tmp_path / "d.tif")
    assert result.agreement > 0.98
    assert np.abs(read_raster(tmp_path / "d.tif")).mean() < 6
    assert "R² against the original" in simplification_report(result)


def test_bad_settings_and_a_cancel_stop_it(model, rules):
    with pytest.raises(tg.TerraglassError, match="MAX_NODES"):
        simplify_model(model, rules.stack, 0)
    shown = [0]
    with pytest.raises(CancelledError):
        progress = tg.Progress(show=shown.append, is_cancelled=lambda: shown[-1] > 0.3)
        simplify_model(model, rules.stack, progress=progress)


def real_split(name, data, folder):
    """Return a stack, its training samples, and a function that gives a model's accuracy."""
    if name in TASKS:
        task = TASKS[name](data, folder)
        return task.stack(), task.samples(task.stack()), task.accuracy
    samples = REAL_SETS[name].samples(data)
    held = samples.subset(samples.groups % 3 == 0)

    def accuracy(model):
        return np.mean(model.predict_samples(held.values) == held.labels)

    return samples.stack, samples.subset(samples.groups % 3 > 0), accuracy


REAL = ("nc_polygons", "landsat", "sentinel", "patterson")


@pytest.mark.slow
@pytest.mark.parametrize("name", REAL)
def test_twelve_distinct_nodes_draw_the_default_networks_map(name, real_data, tmp_path):
    stack, samples, _ = real_split(name, real_data, tmp_path)
    model = tg.train(tg.MLP(), samples, folds=0).model
    result, table = simplify_model(model, stack), stack.read().table()[::3]
    assert result.node_count <= 12
    assert np.mean(result.model.predict_samples(table) == model.predict_samples(table)) >= 0.98
    assert largest_correlation(result.model, table) <= 0.95


@pytest.mark.slow
@pytest.mark.parametrize("name", REAL)
def test_a_forests_copy_loses_at_most_a_point_of_accuracy(name, real_data, tmp_path):
    stack, samples, accuracy = real_split(name, real_data, tmp_path)
    forest = tg.train(tg.Forest(), samples, folds=0).model
    assert accuracy(simplify_model(forest, stack).model) >= accuracy(forest) - 0.01
