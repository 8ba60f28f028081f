"""Zones and outlines, through Processing."""

import json
import os

import pytest
from osgeo import gdal
from qgis.core import (
    QgsFeature,
    QgsGeometry,
    QgsProcessingException,
    QgsRasterLayer,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QDate

from synthetic import CELL, box


@pytest.fixture
def trained(run, scene):
    return run("train_classical", **scene.training(FOLDS=0, OUTPUT=str(scene.folder / "map.tif")))


def parcels():
    """Return a scratch layer with fields of many kinds, a repeated fid, and a crossed outline."""
    fields = "fid:integer", "owner:string(20)", "sown:date", "organic:boolean", "big:long"
    layer = QgsVectorLayer(
        "MultiPolygon?crs=EPSG:32633&field=" + "&field=".join(fields), "p", "memory"
    )
    crossed = (
        "POLYGON((500700 3999900, 500800 3999800, 500800 3999900, 500700 3999800, 500700 3999900))"
    )
    for shape, owner in ((box(2, 2, 10, 10), "=1+1"), (crossed, None), ("", "none")):
        feature = QgsFeature(layer.fields())
        feature.setGeometry(QgsGeometry.fromWkt(shape))
        feature.setAttributes([7, owner, QDate(2027, 3, 1), True, 2**40])
        layer.dataProvider().addFeature(feature)
    return layer


@pytest.mark.parametrize("output", ["TEMPORARY_OUTPUT", "answers.gpkg", "answers.geojson"])
def test_zones_keep_their_fields_as_they_are(run, scene, trained, tmp_path, output):
    zones, output = parcels(), output if output.isupper() else str(tmp_path / output)
    given = {"MODEL": trained["MODEL"], "RASTERS": [scene.raster], "ZONES": zones}
    result = run("summarise_zones", **given, OUTPUT=output)["OUTPUT"]
    layer = QgsVectorLayer(result) if isinstance(result, str) else result
    features = list(layer.getFeatures())
    for own, feature in zip(zones.getFeatures(), features):
        assert [feature[name] for name in zones.fields().names()] == own.attributes()
    assert [feature["class"] or None for feature in features] == ["crop", "water", None]
    assert features[0]["ha_crop"] == pytest.approx(100 * CELL**2 / 10_000)
    assert features[0].geometry().area() == pytest.approx(100 * CELL**2)


@pytest.mark.parametrize("part", ["shp", "dbf"])
def test_zones_that_are_cut_short_are_refused(run, scene, trained, tmp_path, part):
    gdal.VectorTranslate(str(tmp_path / "short.shp"), str(scene.areas))
    damaged = tmp_path / f"short.{part}"
    os.truncate(damaged, damaged.stat().st_size // 2)
    given = {"MODEL": trained["MODEL"], "RASTERS": [scene.raster], "OUTPUT": "TEMPORARY_OUTPUT"}
    with pytest.raises(QgsProcessingException, match="“short” cannot be read"):
        run("summarise_zones", **given, ZONES=str(tmp_path / "short.shp"))


def test_fields_that_differ_only_in_case_are_both_kept(run, scene, trained, tmp_path):
    shape = json.loads(QgsGeometry.fromWkt(box(2, 2, 10, 10)).asJson())
    zone = {"type": "Feature", "geometry": shape, "properties": {"Sown": "water", "sown": "crop"}}
    crs = {"type": "name", "properties": {"name": "EPSG:32633"}}
    path = tmp_path / "zones.geojson"
    path.write_text(json.dumps({"type": "FeatureCollection", "crs": crs, "features": [zone]}))
    given = {"MODEL": trained["MODEL"], "RASTERS": [scene.raster], "OUTPUT": "TEMPORARY_OUTPUT"}
    layer = run("summarise_zones", **given, ZONES=str(path), DECLARED_FIELD="sown")["OUTPUT"]
    (row,) = (QgsVectorLayer(layer) if isinstance(layer, str) else layer).getFeatures()
    assert [row["Sown"], row["sown_2"], row["disagrees"]] == ["water", "crop", 0]


@pytest.mark.parametrize("name", ["patches.gpkg", "patches.shp", "areas.gpkg|layername=patches"])
def test_a_file_of_polygons_opens_with_the_colours_of_the_map(run, scene, trained, tmp_path, name):
    for _ in range(2):
        result = run("map_to_polygons", MAP=trained["OUTPUT"], OUTPUT=str(tmp_path / name))
    layer, raster = QgsVectorLayer(result["OUTPUT"]), QgsRasterLayer(trained["OUTPUT"])
    shown = [(it.label(), it.symbol().color().name()) for it in layer.renderer().categories()]
    assert shown == [(it.label, it.color.name()) for it in raster.renderer().classes()]
    assert sorted(it["class"] for it in layer.getFeatures()) == list(scene.names)
    assert QgsVectorLayer(f"{scene.areas}").featureCount() == len(scene.features)
