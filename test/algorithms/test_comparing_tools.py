"""Compare maps, Assess a regression, and the newer parameters of the other assessment tools."""

from pathlib import Path

import numpy as np
import pytest
from qgis.core import QgsProcessingException, QgsVectorLayer

from reference_points import write_points
from synthetic import box, read_raster, write_areas, write_raster
from terraglass.algorithms.layers.rasters import plain_value


def rows(path, *names):
    return [tuple(plain_value(row[n]) for n in names) for row in QgsVectorLayer(path).getFeatures()]


def test_compare_maps_writes_the_change(run, tmp_path):
    result = run(
        "compare_maps",
        MAP=write_raster(tmp_path / "new.tif", np.uint8([[1, 2, 2, 2, 1]])),
        REFERENCE=write_raster(tmp_path / "old.tif", np.uint8([[1, 1, 2, 2, 2]])),
        TRAINING=write_areas(tmp_path / "t.gpkg", [(box(4, 0, 1, 1), 1)], 4326),
        CHANGE=True,
        CHANGES=tmp_path / "changes.tif",
        TABLE=tmp_path / "table.gpkg",
        MATRIX=tmp_path / "matrix.csv",
        REPORT=tmp_path / "report.html",
    )
    figures = [result[name] for name in ("ACCURACY", "KAPPA", "CHANGED_HA", "CELLS")]
    assert figures == pytest.approx([0.75, 0.5, 0.01, 4])
    assert read_raster(result["CHANGES"]).tolist() == [[101, 102, 202, 202, 0]]
    assert rows(result["TABLE"], "code", "cells") == [(101, 1), (102, 1), (202, 2)]
    assert Path(result["MATRIX"]).read_text("utf-8").splitlines()[1:] == ["1,1,0", "2,1,2"]
    assert "Gained, ha" in Path(result["REPORT"]).read_text("utf-8")


def test_assess_quantity_gives_scores_coverage_and_residuals(run, tmp_path):
    values = np.float32([[1, 2, 3, 4]])
    maps = {"MAP": values, "LOWER": values - 1, "UPPER": values + 1}
    result = run(
        "assess_quantity",
        **{name: write_raster(tmp_path / f"{name}.tif", own) for name, own in maps.items()},
        REFERENCE=write_points(tmp_path / "p.gpkg", range(4), [0] * 4, depth=["1", "2", "4", "6"]),
        VALUE_FIELD="depth",
        RESIDUALS=tmp_path / "residuals.gpkg",
    )
    figures = [result[name] for name in ("RMSE", "MAE", "BIAS", "COVERAGE", "SAMPLES")]
    assert figures == pytest.approx([1.25**0.5, 0.75, -0.75, 0.75, 4])
    assert rows(result["RESIDUALS"], "residual", "covered") == [(0, 1), (0, 1), (-1, 1), (-2, 0)]
    with pytest.raises(QgsProcessingException, match="assess_quantity"):
        halves = write_raster(tmp_path / "halves.tif", values / 2)
        run("assess_accuracy", MAP=halves, REFERENCE=tmp_path / "p.gpkg", CLASS_FIELD="depth")


def test_assess_accuracy_gives_the_auc_and_bounds(run, tmp_path):
    chances = np.float32([[0.1, 0.4, 0.35, 0.8]])
    result = run(
        "assess_accuracy",
        MAP=write_raster(tmp_path / "map.tif", np.uint8(chances > 0.5)),
        PROBABILITIES=write_raster(tmp_path / "chances.tif", chances),
        REFERENCE=write_points(tmp_path / "p.gpkg", range(4), [0] * 4, slide=[0, 0, 1, 1]),
        CLASS_FIELD="slide",
        PROBABILITY_SAMPLE=True,
        TABLE=tmp_path / "table.gpkg",
    )
    assert result["AUC"] == pytest.approx(0.75)
    assert 0 < result["ACCURACY_LOWER"] < result["ACCURACY"] < result["ACCURACY_UPPER"] < 1
    assert rows(result["TABLE"], "user_lower", "user_upper")[1] == pytest.approx((0.025, 1))


@pytest.mark.parametrize("name", ["points.gpkg", "points.shp", "points.csv"])
def test_a_new_validation_sample_replaces_no_labels(run, tmp_path, name):
    path = write_raster(tmp_path / "map.tif", np.uint8(np.indices((20, 20))[0] % 3))
    given = {"MAP": path, "COUNT": 30, "OUTPUT": tmp_path / name}
    run("validation_sample", **given)
    layer = QgsVectorLayer(run("validation_sample", **given)["OUTPUT"])
    first, field = next(layer.getFeatures()), layer.fields().lookupField("reference")
    assert layer.dataProvider().changeAttributeValues({first.id(): {field: "2"}})
    del layer

    with pytest.raises(QgsProcessingException, match="holds 1 labelled point,"):
        run("validation_sample", **given)
    assert str(next(QgsVectorLayer(str(tmp_path / name)).getFeatures())["reference"]) == "2"


def test_validation_sample_adds_to_an_earlier_one(run, tmp_path):
    path = write_raster(tmp_path / "map.tif", np.uint8(np.indices((20, 20))[0] % 3))
    first = run("validation_sample", MAP=path, COUNT=30, OUTPUT=tmp_path / "a.shp")["OUTPUT"]
    both = run("validation_sample", MAP=path, COUNT=90, EARLIER=first, OUTPUT=tmp_path / "b.gpkg")

    earlier, places = (
        [feature.geometry().asWkt() for feature in QgsVectorLayer(layer).getFeatures()]
        for layer in (first, both["OUTPUT"])
    )
    assert places[:30] == earlier
    assert len(set(places)) == both["POINTS"] == 90
