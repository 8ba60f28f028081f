"""Going on with a model through Processing."""

import pytest
from qgis.core import QgsProcessingException

from synthetic import write_areas, write_raster
from terraglass.core.models.model_file import load_model

KEPT = "inputs cannot change in a resumed model"


@pytest.fixture
def resuming(run, scene, tmp_path):
    """The parameters that go on with a model of the first three bands."""
    earlier = run("train_mlp", **scene.training(BANDS="1-3", HIDDEN="3", EPOCHS=2, FOLDS=0))
    return scene.training(
        RESUME=earlier["MODEL"], MODEL=tmp_path / "later.tgmodel", EPOCHS=4, FOLDS=0
    )


@pytest.mark.parametrize(
    ("changes", "warns"),
    [
        ({}, False),
        ({"BANDS": "1-3"}, False),
        ({"BANDS": "1-4"}, True),
        ({"BANDS": "1,2,3:angle"}, True),
        ({"COORDINATES": True}, True),
    ],
)
def test_asking_for_other_inputs_draws_a_warning(run, resuming, changes, warns):
    run("train_mlp", **resuming | changes)
    assert (KEPT in run.log) == warns


def test_the_check_that_a_refusal_names_can_be_turned_off(run, resuming, scene, tmp_path):
    resuming["RASTERS"] = [write_raster(tmp_path / "other.tif", scene.values * 1_000.0)]
    with pytest.raises(QgsProcessingException, match="CHECK_INPUTS"):
        run("train_mlp", **resuming)
    assert run("train_mlp", **resuming, CHECK_INPUTS=False)["MODEL"] == str(resuming["MODEL"])


@pytest.mark.parametrize(
    ("changes", "warns"),
    [
        ({}, False),
        ({"CONTEXT": "1", "INDICES": "r = B1 / B2"}, False),
        ({"CONTEXT": "2"}, True),
        ({"INDICES": "r = B1 / B3"}, True),
        ({"INDICES": "NDVI"}, True),
    ],
)
def test_asking_for_other_derived_inputs_draws_a_warning(run, resuming, scene, changes, warns):
    recipe = {"CONTEXT": "1", "INDICES": "r = B1 / B2"}
    run("train_mlp", **scene.training(**recipe, HIDDEN="3", EPOCHS=2, FOLDS=0))
    run("train_mlp", **resuming | changes)
    assert (KEPT in run.log) == warns


def test_the_logistic_gain_does_not_scale_the_rasters(run, resuming, scene, tmp_path):
    run("train_mlp", **resuming, GAIN=2)
    assert "Values are converted" not in run.log
    resuming["RASTERS"] = [write_raster(tmp_path / "other.tif", scene.values * 1_000.0)]
    with pytest.raises(QgsProcessingException, match=r"RASTER_GAIN = “0\.001”"):
        run("train_mlp", **resuming)


def test_smoothing_and_the_threshold_are_kept_unless_others_are_given(run, resuming, scene):
    pair = write_areas(scene.folder / "pair.gpkg", scene.features[:8])
    small = {"HIDDEN": "3", "EPOCHS": 2, "FOLDS": 0}
    run("train_mlp", **scene.training(TRAINING=pair, SMOOTH=2, THRESHOLD=0.3, **small))
    for changes, kept in (({}, (2, 0.3)), ({"SMOOTH": 0, "THRESHOLD": 0.6}, (0, 0.6))):
        model = load_model(run("train_mlp", **resuming | {"TRAINING": pair} | changes)["MODEL"])
        assert (model.smooth, model.threshold) == kept
