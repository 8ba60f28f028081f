from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from clouds import table_samples
from model_files import predictions
from synthetic import read_raster, write_raster
from terraglass.core.base.errors import InputError
from terraglass.core.inputs.stack import Stack
from terraglass.core.maps.applicability import Applicability, Dissimilarity
from terraglass.core.maps.evaluation import EncodedCells, evaluate
from terraglass.core.methods import METHODS
from terraglass.core.models.novelty import share_outside
from terraglass.core.rasters.bands import Kind
from terraglass.core.validation.training import train


def mapped(model, stack):
    return evaluate([Applicability(model)], EncodedCells(model.encoding, stack.read()))[0][0]


@pytest.mark.parametrize("scaling", ["Standard", "Min-max", "None"])
def test_it_follows_the_published_definition_under_any_scaling(scene, scaling):
    model = scene.model(METHODS["mlp"](scaling=scaling, epochs=5))
    values, folds = model.samples.values, model.samples.folds
    scales = Dissimilarity(model).weights / values.std(axis=0)
    between = cdist(values * scales, values * scales)
    own = np.where(folds != folds[:, None], between, np.inf).min(axis=1)
    low, high = np.percentile(own, [25, 75])
    threshold = min(high + 1.5 * (high - low), own.max())
    assert Dissimilarity(model).held_out == pytest.approx(own / threshold, abs=1e-3)
    threshold *= model.samples.widening
    nearest = cdist(scene.values.reshape(4, -1).T * scales, values * scales).min(axis=1)
    assert mapped(model, scene.stack()).ravel() == pytest.approx(nearest / threshold, abs=1e-3)


def test_classify_maps_a_cloud_as_outside_and_the_rest_as_inside(scene, run, tmp_path):
    model = run("train_classical", **scene.training())["MODEL"]
    scene.values[:, 25:30, 40:50] = 6000
    cloudy = write_raster(tmp_path / "cloudy.tif", scene.values)
    paths = {name: tmp_path / f"{name}.tif" for name in ("OUTPUT", "APPLICABILITY")}
    run("classify", MODEL=model, RASTERS=[cloudy], **paths)
    outside = read_raster(paths["APPLICABILITY"]) > 1
    assert outside[25:30, 40:50].all()
    assert outside.mean() < 0.08
    assert f"applicability: {outside.sum()} cells" in run.log


def test_an_input_that_does_not_matter_counts_for_little(scene):
    noise = np.random.default_rng(0).normal(size=(60, 90))
    write_raster(scene.raster, [*scene.values, noise])
    weights = Dissimilarity(scene.model(METHODS["classical"]())).weights
    assert weights[4] < 0.2 * weights[:4].max()


def test_an_unseen_category_is_outside(scene, monkeypatch):
    geology = np.tile(np.arange(60)[:, None] // 30, (1, 90))
    geology[26:29] = 7
    write_raster(scene.raster, [*scene.values, geology])
    stack = Stack.open([scene.raster], bands="5:categorical")
    monkeypatch.setattr(scene, "stack", lambda: stack)
    outside = mapped(scene.model(METHODS["classical"]()), stack) > 1
    assert outside[26:29].all()
    assert outside[:26].mean() < 0.1


def test_samples_that_repeat_or_have_no_folds_still_give_a_threshold(scene):
    write_raster(scene.raster, scene.signatures.T[:, scene.truth - 1].astype(np.uint16))
    model = scene.model(METHODS["classical"]())
    unsplit = model.samples._replace(folds=np.full(len(model.samples.folds), -1))
    assert (mapped(replace(model, samples=unsplit), scene.stack()) == 0).all()


def test_a_model_without_samples_is_refused(scene):
    with pytest.raises(InputError, match="no training samples"):
        Applicability(replace(scene.model(METHODS["classical"]()), samples=None))


def test_a_new_category_is_outside_where_training_saw_only_one():
    random = np.random.default_rng(0)
    values = np.column_stack([random.normal(size=(200, 2)), np.ones(200)])
    kinds = {2: Kind.CATEGORICAL}
    model = train(
        METHODS["classical"](), table_samples(values, 1 * (values[:, 0] > 0), kinds)
    ).model
    changed = values * [1, 1, 2]
    known, new = (predictions(model, it.T, ["applicability"])[0] for it in (values, changed))
    assert np.mean(known <= 1) > 0.85  # the threshold leaves out the outliers among the samples
    assert (new > 1).all()
    assert share_outside(model.encoding, model.samples, changed) == 1
    assert np.array_equal(model.predict_samples(changed), model.predict_samples(values))
