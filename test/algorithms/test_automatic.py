from pathlib import Path

import numpy as np
import pytest
from osgeo import ogr

import terraglass.core as tg
from synthetic import point, read_raster, write_areas, write_raster

QUICK = {"EFFORT": 0, "FOLDS": 2}


def test_rasters_and_areas_are_all_that_it_needs(run, scene):
    outputs = {"OUTPUT": str(scene.folder / "map.tif"), "REPORT": str(scene.folder / "report.html")}
    results = run("train_auto", **scene.training(**QUICK, **outputs))
    log = str(run.log)
    again = run(
        "classify",
        MODEL=results["MODEL"],
        RASTERS=[scene.raster],
        OUTPUT=str(scene.folder / "again.tif"),
    )

    assert results["ACCURACY"] == 1
    assert np.mean(read_raster(results["OUTPUT"]) == scene.truth) > 0.995
    assert np.array_equal(read_raster(again["OUTPUT"]), read_raster(results["OUTPUT"]))
    assert "Saved: one neural network" in log
    assert "for a plain forest" in log
    assert "Accuracy" in Path(results["REPORT"]).read_text(encoding="utf-8")


def test_band_roles_let_it_add_indices_where_the_bands_give_no_ratios(run, scene):
    raster = write_raster(scene.folder / "many.tif", np.tile(read_raster(scene.raster), (4, 1, 1)))
    parameters = scene.training(EFFORT=0, FOLDS=0, BAND_ROLES="red = 3, nir = 4", RASTERS=[raster])
    model = tg.load_model(run("train_auto", KEEP_COMMITTEE=True, **parameters)["MODEL"])

    assert "NDVI" in [band.name for band in model.encoding.bands]


def test_a_quantity_gets_a_map_and_intervals(run, scene):
    generator = np.random.default_rng(0)
    heights = 100 + np.add.outer(np.arange(60.0), np.arange(90.0))
    raster = write_raster(scene.folder / "heights.tif", heights)
    cells = zip(
        generator.integers(90, size=200).tolist(), generator.integers(60, size=200).tolist()
    )
    points = [(point(x, y), float(2 * heights[y, x] + generator.normal(0, 5))) for x, y in cells]
    trained = run(
        "regress_auto",
        RASTERS=[raster],
        TRAINING=write_areas(scene.folder / "points.gpkg", points),
        VALUE_FIELD="class",
        MODEL=str(scene.folder / "model.tgmodel"),
        HELD_OUT=str(scene.folder / "held_out.gpkg"),
        EFFORT=0,
        FOLDS=3,
    )
    paths = {name: str(scene.folder / f"{name}.tif") for name in ("OUTPUT", "LOWER", "UPPER")}
    run("predict", MODEL=trained["MODEL"], RASTERS=[raster], **paths)
    middle, lower, upper = map(read_raster, paths.values())
    held_out = ogr.Open(str(scene.folder / "held_out.gpkg"))

    assert trained["R2"] > 0.95
    assert np.median(np.abs(middle - 2 * heights)) < 3
    assert np.mean((lower < 2 * heights) & (2 * heights < upper)) > 0.9
    assert held_out.GetLayer().GetFeatureCount() == pytest.approx(200, abs=10)


def test_rasters_that_do_not_suit_a_table_cost_only_the_map(run, scene):
    rows = [f"{'ab'[n % 2]},{n % 2 * 90 + n},{n / 50}" for n in range(40)]
    table = scene.folder / "plots.csv"
    table.write_text("\n".join(["cover,elevation,ndvi", *rows]))
    results = run(
        "train_auto",
        SAMPLES=str(table),
        CLASS_FIELD="cover",
        RASTERS=[scene.raster],
        MODEL=str(scene.folder / "model.tgmodel"),
        OUTPUT=str(scene.folder / "map.tif"),
        EFFORT=0,
        FOLDS=0,
    )

    assert tg.load_model(results["MODEL"]).predict_samples(np.array([[120, 0.5]])).tolist() == [1]
    assert "no map is made" in str(run.log)
    assert not (scene.folder / "map.tif").exists()
