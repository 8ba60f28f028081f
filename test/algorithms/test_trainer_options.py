"""What the trainers do with background points, and with the settings of other trainers."""

import numpy as np
import pytest
from qgis.core import (
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
)

from quick_runs import algorithm_of
from synthetic import box, read_raster, write_areas
from terraglass.core import load_model


@pytest.fixture
def records(scene, tmp_path):
    areas = write_areas(tmp_path / "owls.gpkg", [(box(3, 4 * at, 3, 2), 1) for at in range(7)])
    return {"RASTERS": [scene.raster], "TRAINING": areas, "BACKGROUND": 300}


def test_suitability_is_the_probability_that_the_suitable_area_is_cut_from(run, records, tmp_path):
    paths = {name: str(tmp_path / f"{name}.tif") for name in ("OUTPUT", "SUITABILITY")}
    trained = run("train_classical", **records, **paths, MODEL=tmp_path / "m.tgmodel")
    applied = run(
        "classify",
        MODEL=trained["MODEL"],
        RASTERS=records["RASTERS"],
        OUTPUT=tmp_path / "again.tif",
        PROBABILITIES=tmp_path / "both.tif",
    )

    suitability, classes = read_raster(trained["SUITABILITY"]), read_raster(trained["OUTPUT"])
    assert np.array_equal(classes, suitability >= load_model(trained["MODEL"]).threshold)
    assert np.array_equal(classes, read_raster(applied["OUTPUT"]))
    assert np.array_equal(suitability, read_raster(applied["PROBABILITIES"])[1])
    assert trained["AUC"] > 0.75 and -1 <= trained["BOYCE"] <= 1


def test_the_dialog_opens_the_suitability_unasked(provider, records, tmp_path):
    context, project = QgsProcessingContext(), QgsProject()
    output = QgsProcessingOutputLayerDefinition(str(tmp_path / "map.tif"), project)
    parameters = {**records, "OUTPUT": output, "MODEL": str(tmp_path / "m.tgmodel")}
    results, _ = algorithm_of("train_classical").run(parameters, context, QgsProcessingFeedback())

    assert context.layersToLoadOnCompletion()[results["SUITABILITY"]].name.startswith("Suitability")
    assert 0 <= read_raster(results["SUITABILITY"]).min() < 0.1


def test_extracted_background_points_stay_a_background(run, records, tmp_path):
    table = run("extract_samples", **records, OUTPUT=tmp_path / "t.gpkg")["OUTPUT"]
    trained = run("train_classical", SAMPLES=table, MODEL=tmp_path / "m.tgmodel")
    assert load_model(trained["MODEL"]).target.description == "suitability"


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"MAX_SAMPLES": 50}, "MAX_SAMPLES.*MAX_PER_CLASS"),
        ({"LOG_SCALE": True}, "LOG_SCALE.*regress_"),
        ({"BALANCE": 1}, "BALANCE.*Bayes"),
        ({"SUITABILITY": "TEMPORARY_OUTPUT"}, "BACKGROUND"),
    ],
)
def test_a_parameter_that_cannot_act_is_refused(run, scene, parameters, message):
    with pytest.raises(QgsProcessingException, match=message):
        run("train_classical", **scene.training(**parameters))


def test_another_methods_setting_is_named_and_does_not_stop_a_loop_over_trainers(run, scene):
    assert run("train_classical", **scene.training(TREES=5))["ACCURACY"] > 0.95
    assert "TREES, which belongs to train_forest" in run.log


def test_defaults_and_other_tools_layers_pass(run, scene):
    others = {"TREES": 100, "BALANCE": 0, "EPOCHS": None, "REFERENCE": scene.areas}
    assert run("train_classical", **scene.training(**others))["ACCURACY"] > 0.95
