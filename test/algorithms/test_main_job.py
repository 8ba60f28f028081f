"""Training a network and classifying with it, through Processing."""

import gc
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsProcessingException, QgsRasterLayer

from real_sets import REAL_SETS
from synthetic import CELL, NORTH, WEST, read_raster, write_raster


@pytest.fixture
def model(run, scene):
    return run("train_mlp", **scene.training(FOLDS=0))["MODEL"]


def test_training_maps_the_scene_and_reports_held_out_accuracy(run, scene, tmp_path):
    outputs = {"OUTPUT": tmp_path / "map.tif", "REPORT": tmp_path / "report.html"}
    result = run("train_mlp", **scene.training(**outputs))

    assert result["ACCURACY"] == 1
    assert np.array_equal(read_raster(result["OUTPUT"]), scene.truth)
    report = Path(result["REPORT"]).read_text(encoding="utf-8")
    for part in ("Reference class", "Mapped as", "data:image/png", "Nothing was left out"):
        assert part in report


def test_outputs_that_were_not_asked_for_are_not_made(run, scene):
    result = run("train_mlp", **scene.training(FOLDS=0, MODEL=scene.folder / "out" / "m.tgmodel"))

    assert result["ACCURACY"] is None
    assert set(result) == {"MODEL", "ACCURACY", "AUC", "BOYCE"}
    assert [path.name for path in (scene.folder / "out").iterdir()] == ["m.tgmodel"]


def test_the_same_seed_gives_the_same_model_file(run, scene, tmp_path):
    def trained(**changes):
        return Path(run("train_mlp", **scene.training(**changes))["MODEL"]).read_bytes()

    assert trained(SEED=3) == trained(SEED=3, FOLDS=0) != trained(SEED=4)


def test_options_are_taken_by_name_or_position(run, scene):
    def trained(option):
        parameters = scene.training(OPTIMIZER=option, EPOCHS=3, FOLDS=0)
        return Path(run("train_mlp", **parameters)["MODEL"]).read_bytes()

    assert trained("quickprop") == trained(1) != trained(0)


def test_the_map_is_tiled_compressed_and_opens_with_its_legend(run, scene, model):
    path = run("classify", MODEL=model, RASTERS=[scene.raster], OUTPUT="TEMPORARY_OUTPUT")["OUTPUT"]

    dataset = gdal.Open(path)
    assert dataset.GetMetadata("IMAGE_STRUCTURE")["COMPRESSION"] == "DEFLATE"
    assert dataset.GetRasterBand(1).GetBlockSize() == [96, 64]
    assert dataset.GetRasterBand(1).GetDefaultRAT().GetValueAsString(1, 1) == "forest"
    layer = QgsRasterLayer(path)
    legend = [(entry.value, entry.label) for entry in layer.renderer().classes()]
    assert legend == [(1, "crop"), (2, "forest"), (3, "water")]


def test_confidence_and_runner_up_agree_with_the_probabilities(run, scene, model):
    wanted = dict.fromkeys(
        ("OUTPUT", "CONFIDENCE", "PROBABILITIES", "RUNNER_UP"), "TEMPORARY_OUTPUT"
    )
    result = run("classify", MODEL=model, RASTERS=[scene.raster], SNAPSHOT=1, **wanted)

    probabilities = read_raster(result["PROBABILITIES"])
    ranking = np.argsort(-probabilities, axis=0) + 1
    np.testing.assert_allclose(probabilities.sum(axis=0), 1, atol=1e-5)
    assert np.array_equal(read_raster(result["OUTPUT"]), ranking[0])
    assert np.array_equal(read_raster(result["RUNNER_UP"]), ranking[1])
    assert np.array_equal(read_raster(result["CONFIDENCE"]), probabilities.max(axis=0))


def test_mask_and_extent_limit_the_map(run, scene, model, tmp_path):
    clouds = np.zeros((60, 90), dtype=np.uint8)
    clouds[10:15, 25:35] = 1
    extent = f"{WEST + 20 * CELL},{WEST + 70 * CELL},{NORTH - 30 * CELL},{NORTH - 5 * CELL}"
    result = run(
        "classify",
        MODEL=model,
        RASTERS=[scene.raster],
        MASK=write_raster(tmp_path / "clouds.tif", clouds),
        EXTENT=f"{extent} [EPSG:32633]",
        OUTPUT="TEMPORARY_OUTPUT",
    )

    assert np.array_equal(read_raster(result["OUTPUT"]), (scene.truth * (1 - clouds))[5:30, 20:70])
    assert gdal.Open(result["OUTPUT"]).GetGeoTransform()[::3] == (WEST + 200, NORTH - 50)


def test_a_missing_snapshot_is_refused_with_those_nearest(run, scene, model):
    with pytest.raises(QgsProcessingException, match=r"no snapshot at epoch 11\..*10, 15"):
        run("classify", MODEL=model, RASTERS=[scene.raster], SNAPSHOT=11, OUTPUT="TEMPORARY_OUTPUT")


def test_north_carolina_gives_its_known_number_of_cells(run, real_data, tmp_path):
    parameters = REAL_SETS["north_carolina"].parameters(real_data)
    result = run("train_mlp", **parameters, MODEL=tmp_path / "m.tgmodel")

    assert "2,121 samples of 7 classes" in run.log
    assert "143 labelled cells on nodata" in run.log
    assert 0.7 < result["ACCURACY"] < 0.9


@pytest.mark.usefixtures("gdal_mode")
def test_a_run_leaves_no_file_open(run, scene, model):
    """Windows would keep it locked, and closing it after QGIS has ended crashes the process."""

    def datasets():
        return sum(type(entry) is gdal.Dataset for entry in gc.get_objects())

    gc.collect()
    gc.disable()
    try:
        before = datasets()
        run("classify", MODEL=model, RASTERS=[scene.raster], OUTPUT="TEMPORARY_OUTPUT")
        assert datasets() == before
    finally:
        gc.enable()
