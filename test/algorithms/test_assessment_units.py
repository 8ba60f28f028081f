"""What the assessing tools call their areas and their figures."""

import re

import numpy as np
import pytest
from qgis.core import QgsVectorLayer

from synthetic import box, point, write_areas, write_raster

CLASSES = np.repeat(np.uint8([1, 2]), [500, 1500]).reshape(40, 50)  # of 100 square units each


def column(path, name):
    return [row[name] for row in QgsVectorLayer(str(path)).getFeatures()]


def words(path):
    html = path.read_text(encoding="utf-8")
    return re.sub(r"<style.*?</style>|<[^>]*>", " ", html, flags=re.DOTALL)


def assert_no_hectares(run, report):
    assert not re.search(r"\bha\b|[iI]n hectares|as metres", words(report))


@pytest.mark.parametrize("epsg", [None, 32633], ids=["drawn without a CRS", "drawn in hectares"])
def test_a_map_without_a_crs_is_assessed_in_cells_and_map_units(run, tmp_path, epsg):
    bare = write_raster(tmp_path / "bare.tif", CLASSES, epsg=None)
    drawn_on = write_raster(tmp_path / "drawn.tif", CLASSES, epsg=epsg)
    points, table, report = (tmp_path / name for name in ("p.gpkg", "t.gpkg", "r.html"))
    run("validation_sample", MAP=drawn_on, COUNT=60, OUTPUT=points)
    field, sizes = ("tg_size_ha", {5, 15}) if epsg else ("tg_size_mu", {50_000, 150_000})
    assert set(column(points, field)) == sizes
    run(
        "assess_accuracy",
        MAP=bare,
        REFERENCE=points,
        CLASS_FIELD="tg_stratum",
        TABLE=table,
        REPORT=report,
    )
    assert column(table, "area_mu") == pytest.approx([50_000, 150_000])
    assert column(table, "area_cells") == pytest.approx(column(table, "mapped_cells"))
    assert column(table, "mapped_cells") == [500, 1500]
    assert not [name for name in QgsVectorLayer(str(table)).fields().names() if "_ha" in name]
    assert_no_hectares(run, report)
    more = run("validation_sample", MAP=bare, COUNT=80, EARLIER=points, OUTPUT=tmp_path / "q.gpkg")
    assert more["POINTS"] == 80


def test_change_without_a_crs_is_in_cells_and_map_units(run, tmp_path):
    later = CLASSES.copy()
    later[:2] = 2
    maps = {
        "REFERENCE": write_raster(tmp_path / "a.tif", CLASSES, epsg=None),
        "MAP": write_raster(tmp_path / "b.tif", later, epsg=None),
    }
    table, report = tmp_path / "t.gpkg", tmp_path / "r.html"
    result = run("compare_maps", **maps, CHANGE=True, TABLE=table, REPORT=report)
    assert (result["CHANGED_HA"], result["CHANGED_CELLS"]) == (None, 100)
    assert column(table, "area_mu") == [40_000, 10_000, 150_000]
    assert_no_hectares(run, report)


@pytest.mark.parametrize("order", [1, -1])
def test_two_whole_maps_of_which_one_has_a_crs_share_all_their_area(run, tmp_path, order):
    paths = [write_raster(tmp_path / f"{it}.tif", CLASSES, epsg=it) for it in (None, 32633)]
    run("compare_maps", **dict(zip(("MAP", "REFERENCE"), paths[::order])))
    assert "is masked" not in run.log


@pytest.mark.parametrize(
    ("tool", "field"), [("assess_accuracy", "CLASS_FIELD"), ("assess_quantity", "VALUE_FIELD")]
)
def test_a_figure_is_named_by_what_it_was_measured_on(run, tmp_path, tool, field):
    given = {"MAP": write_raster(tmp_path / "map.tif", CLASSES), "REPORT": tmp_path / "r.html"}
    chosen = write_areas(tmp_path / "c.gpkg", [(point(n, n), 1 + (n > 9)) for n in range(30)])
    training = write_areas(tmp_path / "t.gpkg", [(box(0, 0, 2, 2), 1)])
    random = run("validation_sample", MAP=given["MAP"], COUNT=60, OUTPUT=tmp_path / "v.gpkg")
    for basis, reference in {
        "may be the training areas": {"REFERENCE": chosen, field: "class"},
        "chosen samples outside": {"REFERENCE": chosen, field: "class", "TRAINING": training},
        "of the map, from a random": {"REFERENCE": random["OUTPUT"], field: "tg_stratum"},
    }.items():
        run(tool, **given, **reference)
        assert basis in run.log
        assert basis in words(given["REPORT"])
