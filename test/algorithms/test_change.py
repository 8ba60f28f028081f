"""Another date and change, through Processing."""

from pathlib import Path

import numpy as np
import pytest
from osgeo import ogr
from qgis.core import QgsProcessingException

from synthetic import CELL, read_raster, write_raster
from two_dates import later_truth, spring


def test_classify_refuses_another_date_unless_it_may_adapt(run, scene, tmp_path):
    model = run("train_mlp", **scene.training(FOLDS=0))["MODEL"]
    given = {"MODEL": model, "RASTERS": [spring(scene)], "OUTPUT": str(tmp_path / "map.tif")}
    with pytest.raises(QgsProcessingException, match="ADAPT"):
        run("classify", **given)
    assert np.array_equal(read_raster(run("classify", ADAPT=True, **given)["OUTPUT"]), scene.truth)


def test_from_two_dates_to_areas_with_bounds(run, scene, tmp_path):
    truth, model = later_truth(scene), run("train_mlp", **scene.training(FOLDS=0))["MODEL"]
    cloud = write_raster(tmp_path / "cloud.tif", np.uint8(np.indices(truth.shape)[0] > 55) * 4 + 1)
    outputs = ("CHANGED", "STRENGTH", "BEFORE_MAP", "AFTER_MAP", "CHANGES")
    found = run(
        "map_change",
        BEFORE=[scene.raster],
        AFTER=[spring(scene, truth)],
        AFTER_MASK=cloud,
        MASK_VALUES="5",
        MODEL=model,
        REPORT=str(tmp_path / "change.html"),
        **{name: str(tmp_path / f"{name}.tif") for name in outputs},
    )
    assert found["CHANGED_HA"] == pytest.approx(144 * CELL**2 / 10_000)
    assert np.array_equal(read_raster(found["AFTER_MAP"])[:56], truth[:56])
    assert not read_raster(found["AFTER_MAP"])[56:].any()
    assert Path(found["REPORT"]).read_text(encoding="utf-8").count("<img") == 3

    points = run(
        "validation_sample", MAP=found["CHANGED"], COUNT=40, OUTPUT=str(tmp_path / "p.gpkg")
    )
    labels = "before = 'forest', after = CASE tg_stratum WHEN 1 THEN 'crop' ELSE 'forest' END"
    ogr.Open(points["OUTPUT"], 1).ExecuteSQL(f"UPDATE p SET {labels}")
    files = {"REPORT": str(tmp_path / "areas.html"), "TABLE": str(tmp_path / "areas.csv")}
    areas = run("assess_change", MAP=found["CHANGES"], REFERENCE=points["OUTPUT"], **files)
    assert areas["CHANGED_HA"] == pytest.approx(found["CHANGED_HA"])
    assert areas["CHANGED_HA_LOWER"] < areas["CHANGED_HA"] < areas["CHANGED_HA_UPPER"]
    assert "gain_upper_ha" in Path(files["TABLE"]).read_text(encoding="utf-8")
