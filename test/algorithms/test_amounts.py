"""Quantities and fractions through Processing: trainers, Predict, HELD_OUT and the modeler."""

import csv
from pathlib import Path

import numpy as np
import pytest
from qgis.core import QgsProcessingContext, QgsProcessingException
from sklearn.metrics import mean_squared_error, r2_score

from model_building import ModelBuilder, output
from processing_runs import Recorder
from synthetic import point, read_raster, write_areas, write_raster

QUICK = {"mlp": {"EPOCHS": 40}, "forest": {"TREES": 10}, "svm": {}, "classical": {}}
TEMPORARY = "TEMPORARY_OUTPUT"


@pytest.fixture
def truth(scene):
    return 50 + scene.values[0] / 100.0 - scene.values[3] / 200.0


@pytest.fixture
def measured(scene, truth):
    """A trainer's inputs: 300 points whose values have noise of a tenth of their spread."""
    generator = np.random.default_rng(0)
    rows, columns = np.divmod(generator.choice(truth.size, 300, replace=False), truth.shape[1])
    values = generator.normal(truth[rows, columns], truth.std() / 10)
    points = [(point(int(c), int(r)), f"{value:.4f}") for c, r, value in zip(columns, rows, values)]
    areas = write_areas(scene.folder / "measured.gpkg", points)
    return {"RASTERS": [scene.raster], "TRAINING": areas, "VALUE_FIELD": "class", "FOLDS": 3}


def columns_of(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


@pytest.mark.parametrize("method", QUICK)
def test_a_regressor_maps_the_quantity_and_held_out_gives_its_figures(
    run, measured, truth, tmp_path, method
):
    outputs = {"MODEL": TEMPORARY, "OUTPUT": TEMPORARY, "HELD_OUT": tmp_path / "held.csv"}
    results = run(f"regress_{method}", **measured, **QUICK[method], **outputs)

    assert r2_score(truth.ravel(), read_raster(results["OUTPUT"]).ravel()) > 0.95
    held = columns_of(outputs["HELD_OUT"])
    pair = held["observed"].astype(float), held["predicted"].astype(float)
    assert results["R2"] == pytest.approx(r2_score(*pair))
    assert results["RMSE"] == pytest.approx(mean_squared_error(*pair) ** 0.5)
    assert set(held["fold"]) == {"1", "2", "3"}
    assert len(set(zip(held["group"], held["fold"]))) == len(set(held["group"]))


def test_predict_repeats_the_map_and_its_bounds_hold_new_values(run, scene, measured, truth):
    trained = run("regress_classical", **measured, MODEL=TEMPORARY, OUTPUT=TEMPORARY)
    maps = dict.fromkeys(("OUTPUT", "LOWER", "UPPER"), TEMPORARY)
    found = run("predict", MODEL=trained["MODEL"], RASTERS=[scene.raster], LEVEL=0.8, **maps)

    assert np.array_equal(read_raster(found["OUTPUT"]), read_raster(trained["OUTPUT"]))
    new = np.random.default_rng(1).normal(truth, truth.std() / 10)
    inside = (read_raster(found["LOWER"]) <= new) & (new <= read_raster(found["UPPER"]))
    assert inside.mean() == pytest.approx(0.8, abs=0.06)


def test_what_cannot_be_mapped_is_refused_with_the_remedy(run, scene, measured):
    model = run("regress_classical", **measured | {"FOLDS": 0}, MODEL=TEMPORARY)["MODEL"]
    inputs = {"MODEL": model, "RASTERS": [scene.raster]}
    with pytest.raises(QgsProcessingException, match="Map it with Predict"):
        run("classify", **inputs, OUTPUT=TEMPORARY)
    with pytest.raises(QgsProcessingException, match="FOLDS of 2 or more"):
        run("predict", **inputs, LOWER=TEMPORARY)


def test_fractions_are_learned_from_finer_labels(run, scene, tmp_path):
    fine = scene.truth.repeat(2, 0).repeat(2, 1).astype(np.uint8)
    fine[::2][fine[::2] == 1] = 2  # the first class's cells are half the second
    labels = write_raster(tmp_path / "fine.tif", fine, (500_000, 5, 0, 4_000_000, 0, -5))
    outputs = {"MODEL": TEMPORARY, "OUTPUT": TEMPORARY, "HELD_OUT": tmp_path / "held.csv"}
    settings = {"MAX_SAMPLES": 900, "EPOCHS": 30, "FOLDS": 2}
    results = run("train_fractions", RASTERS=[scene.raster], LABELS=labels, **settings, **outputs)

    shares = read_raster(results["OUTPUT"])
    np.testing.assert_allclose(shares.sum(axis=0), 1, atol=1e-5)
    np.testing.assert_allclose(shares[:, scene.truth == 1].mean(axis=1), [0.5, 0.5, 0], atol=0.05)
    assert results["RMSE"] < 0.05 and {"o_1", "p_3"} <= columns_of(outputs["HELD_OUT"]).keys()
    again = run("predict", MODEL=results["MODEL"], RASTERS=[scene.raster], OUTPUT=TEMPORARY)
    assert np.array_equal(read_raster(again["OUTPUT"]), shares)


def test_a_table_is_compared_and_its_best_model_has_intervals(run, scene, measured, tmp_path):
    table = run("extract_samples", **measured, OUTPUT=tmp_path / "table.csv")["OUTPUT"]
    outputs = {"MODEL": TEMPORARY, "REPORT": TEMPORARY, "TABLE": tmp_path / "methods.csv"}
    methods = ["Ridge regression", "Nearest neighbours"]
    results = run("compare_regressors", SAMPLES=table, METHODS=methods, SPLITS=3, **outputs)

    rows = columns_of(outputs["TABLE"])
    assert (results["BEST"], list(rows["method"])) == (methods[0], methods)
    assert results["RMSE"] == pytest.approx(float(rows["rmse"][0]))
    assert "The maps" not in Path(results["REPORT"]).read_text(encoding="utf-8")
    upper = run("predict", MODEL=results["MODEL"], RASTERS=[scene.raster], UPPER=TEMPORARY)
    assert np.isfinite(read_raster(upper["UPPER"])).all()


def test_a_chain_passes_the_model_the_bounds_and_held_out_samples_on(provider, scene, measured):
    chain = ModelBuilder("Amounts")
    chain.step("train", "terraglass:regress_classical", "Train", (0, 0), **measured)
    inputs = {"MODEL": output("train", "MODEL"), "RASTERS": [scene.raster]}
    chain.step("map", "terraglass:predict", "Predict", (0, 1), **inputs)
    chain.step("top", "native:rasterlayerstatistics", "Top", (0, 2), INPUT=output("map", "UPPER"))
    chain.step("mean", "native:rasterlayerstatistics", "Mean", (1, 2), INPUT=output("map"))
    worst = {"INPUT": output("train", "HELD_OUT"), "EXPRESSION": "fold = 1 AND error IS NOT NULL"}
    chain.step("fold", "native:extractbyexpression", "One fold", (1, 1), **worst)
    chain.give("fold", OUTPUT="Fold")
    context = QgsProcessingContext()
    results, succeeded = chain.finished().run({"fold:Fold": "memory:"}, context, Recorder())

    steps = results["CHILD_RESULTS"]
    assert succeeded and steps["train"]["R2"] > 0.95
    assert steps["top"]["MEAN"] > steps["mean"]["MEAN"]
    assert 70 < context.getMapLayer(steps["fold"]["OUTPUT"]).featureCount() < 130
