import csv
from html import escape

import numpy as np
import pytest
from osgeo import gdal, ogr
from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsFillSymbol,
    QgsProcessingException,
    QgsRendererCategory,
    QgsVectorLayer,
)

from real_sets import REAL_SETS
from synthetic import box, point, read_raster, write_areas, write_raster
from terraglass.core.models.model_file import load_model

FORMATS = ["gpkg", "shp", "geojson", "geojsonl", "csv", "fgb", "sqlite", "gml", "kml", "tab", "gdb"]


def inputs(scene, **changes):
    return {"RASTERS": [scene.raster], "TRAINING": scene.areas, "CLASS_FIELD": "class", **changes}


def rows_of(layer):
    layer = QgsVectorLayer(layer) if isinstance(layer, str) else layer
    return [dict(zip(layer.fields().names(), row.attributes())) for row in layer.getFeatures()]


def trained(run, scene, **changes):
    """Everything that would show a difference between two models."""
    result = run("train_classical", **scene.training(**changes))
    model = load_model(result["MODEL"])
    return model.legend, result["ACCURACY"], [np.asarray(array).tolist() for array in model.samples]


def coloured(path, categories):
    layer = QgsVectorLayer(path)
    entries = [
        QgsRendererCategory(value, QgsFillSymbol.createSimple({"color": colour}), name)
        for value, name, colour in categories
    ]
    layer.setRenderer(QgsCategorizedSymbolRenderer("class", entries))
    return layer


@pytest.mark.parametrize("extension", [*FORMATS, "temporary"])
def test_extracted_points_train_the_same_model_as_their_areas(run, scene, extension):
    names = {"crop": "=1+1", "forest": "forêt <b>", "water": "water"}
    features = [(wkt, names[name]) for wkt, name in scene.features]
    features.append((box(500, 0, 2, 2), "a class off the raster"))
    path = write_areas(scene.folder / "odd.gpkg", features)
    areas = coloured(path, [("=1+1", "", "#102030")])
    output = "TEMPORARY_OUTPUT" if extension == "temporary" else scene.folder / f"p.{extension}"
    points = run("extract_samples", **inputs(scene, TRAINING=areas), OUTPUT=output)["OUTPUT"]
    expected = trained(run, scene, TRAINING=areas)
    assert (expected[0].colours[0], list(expected[0].codes)) == ("#102030", [1, 3, 4])
    assert trained(run, scene, TRAINING=points) == expected
    assert "from 12 areas" in run.log


def test_a_trainer_draws_the_same_cells_from_points_under_its_cap(run, scene):
    points = run("extract_samples", **inputs(scene), OUTPUT="TEMPORARY_OUTPUT")["OUTPUT"]
    capped = {"MAX_PER_CLASS": 40, "SEED": 3}
    assert trained(run, scene, TRAINING=points, **capped) == trained(run, scene, **capped)


@pytest.mark.parametrize("polygons", [0, 6])
def test_points_that_stand_alone_are_still_held_out_by_blocks(run, scene, polygons):
    cells = np.random.default_rng(0).integers((0, 25), (90, 32), (150, 2))
    lone = [(point(column, row), scene.names[column // 30]) for column, row in cells]
    areas = write_areas(scene.folder / "mixed.gpkg", lone + scene.features[::2][:polygons])
    areas += "|geometrytype=Point" * (not polygons)
    output = scene.folder / "p.csv"
    run("extract_samples", **inputs(scene, TRAINING=areas), OUTPUT=output)
    assert trained(run, scene, TRAINING=output) == trained(run, scene, TRAINING=areas)


def test_points_hold_each_cells_values_and_its_areas_id(run, scene):
    run("extract_samples", **inputs(scene), OUTPUT=scene.folder / "p.csv")
    with open(scene.folder / "p.csv", encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 12 * 30
    for row in rows:
        column, line = int((float(row["X"]) - 500_000) // 10), int((4e6 - float(row["Y"])) // 10)
        assert [int(row[f"band_{n}"]) for n in range(1, 5)] == list(scene.values[:, line, column])
        wkt, name = scene.features[int(row["tg_area"]) - 1]
        assert row["class"] == name
        assert ogr.CreateGeometryFromWkt(wkt).Contains(
            ogr.CreateGeometryFromWkt(point(column, line))
        )


def test_inputs_named_like_other_fields_keep_their_values(run, scene):
    write_raster(scene.raster, scene.values, names=["class", "fid", "X", "tg_area"])
    rows = rows_of(
        run("extract_samples", **inputs(scene), OUTPUT=scene.folder / "p.gpkg")["OUTPUT"]
    )
    first = [rows[0][f"{name}_2"] for name in ("class", "fid", "X", "tg_area")]
    assert first == list(scene.values[:, 4, 3])


def test_geojson_keeps_its_place_in_a_crs_without_a_code(run, scene):
    crs = "+proj=tmerc +lon_0=15.00001 +k=0.9996 +x_0=500000 +datum=WGS84"
    gdal.Translate(str(scene.folder / "own.tif"), scene.raster, outputSRS=crs)
    scene.raster = str(scene.folder / "own.tif")
    points = run("extract_samples", **inputs(scene), OUTPUT=scene.folder / "p.geojson")["OUTPUT"]
    assert trained(run, scene, TRAINING=points) == trained(run, scene)


def test_names_and_colours_of_numbered_classes_survive_a_chain(run, scene):
    features = [(wkt, 1000 * scene.names.index(name)) for wkt, name in scene.features]
    styles = [(0, "+wheat", "#aabb00"), (1000, "Oak", "#005500"), (2000, "Lake", "#0000aa")]
    step = coloured(write_areas(scene.folder / "coded.gpkg", features), styles)
    for tool, name in (("extract_samples", "a.csv"), ("clean_samples", "b.shp")):
        step = run(tool, **inputs(scene, TRAINING=step), OUTPUT=scene.folder / name)["OUTPUT"]
    legend = trained(run, scene, TRAINING=step)[0]
    assert list(zip(legend.codes, legend.names, legend.colours)) == styles


def test_a_label_raster_holds_the_samples_and_gives_them_back(run, scene):
    labels = run("extract_samples", **inputs(scene), LABEL_RASTER=scene.folder / "l.tif")
    codes = read_raster(labels["LABEL_RASTER"])
    assert np.count_nonzero(codes) == 360
    assert (codes == scene.truth)[codes > 0].all()
    given = inputs(scene, TRAINING=None, LABELS=labels["LABEL_RASTER"])
    rows = rows_of(run("extract_samples", **given, OUTPUT="TEMPORARY_OUTPUT")["OUTPUT"])
    assert (len(rows), {row["tg_name"] for row in rows}) == (360, set(scene.names))
    with pytest.raises(QgsProcessingException, match="Ask for points"):
        run("extract_samples", **inputs(scene))


def test_sampled_values_equal_those_that_the_landslide_points_carry(run, real_data):
    parameters = REAL_SETS["ecuador"].parameters(real_data)
    points = run("extract_samples", **parameters, OUTPUT="TEMPORARY_OUTPUT")["OUTPUT"]
    names = ["slope", "cplan", "cprof", "elev", "log10_carea"]
    ours, theirs = (
        np.unique([[row[name] for name in names] for row in rows_of(layer)], axis=0)
        for layer in (points, parameters["TRAINING"])
    )
    assert ours == pytest.approx(theirs, rel=1e-6)


def test_cleaning_parts_the_samples_and_gives_each_reason(run, scene):
    scene.values[:, 5, 5] = 5000
    scene.values[:, 18, 49] = scene.values[:, 34, 6]
    write_raster(scene.raster, scene.values)
    extra = [(box(70, 25, 4, 4), "crop"), (point(80, 50), "forest")]
    areas = write_areas(scene.folder / "noisy.gpkg", scene.features + extra)
    database = scene.folder / "clean.gpkg"
    outputs = {name: f"{database}|layername={name}" for name in ("OUTPUT", "REJECTED")}
    result = run("clean_samples", **inputs(scene, TRAINING=areas), **outputs)
    kept, rejected = rows_of(result["OUTPUT"]), rows_of(result["REJECTED"])
    reasons = sorted(row["reason"] for row in rejected)
    assert reasons == ["conflict"] * 2 + ["mislabelled"] * 16 + ["outlier", "overlap"]
    wrong = {(row["tg_area"], row["looks_like"]) for row in rejected if row["reason"][0] == "m"}
    assert wrong == {(13, "water")}
    assert len(kept) + len(rejected) == 360 + 16
    assert "Area 13 is labelled “crop”" in run.log


def test_clean_samples_give_an_empty_layer_of_rejects(run, scene):
    outputs = {"OUTPUT": "TEMPORARY_OUTPUT", "REJECTED": scene.folder / "r.gpkg"}
    result = run("clean_samples", **inputs(scene), **outputs)
    assert result["OUTPUT"].featureCount() == 360
    assert "reason" in QgsVectorLayer(result["REJECTED"]).fields().names()


def test_exploring_names_the_classes_that_are_alike_and_keeps_names_as_text(run, scene):
    twin = "<script>$^$"
    areas = write_areas(scene.folder / "twins.gpkg", [*scene.features, (box(40, 40, 9, 8), twin)])
    outputs = {"REPORT": scene.folder / "r.html", "TABLE": "TEMPORARY_OUTPUT"}
    result = run("explore_samples", **inputs(scene, TRAINING=areas), **outputs)
    report = outputs["REPORT"].read_text(encoding="utf-8")
    assert f"Likely to be confused: “{escape(twin)}” and “forest”" in report
    assert twin not in report
    assert [row["distance"] < 1 for row in rows_of(result["TABLE"])] == [True] + [False] * 5


@pytest.mark.parametrize("bands", ["5", "1,7:angle,5,6:categorical", "6:categorical,6"])
def test_odd_inputs_are_explored_and_cleaned_without_nan(run, scene, bands):
    flat = np.ones((60, 90))
    write_raster(scene.raster, [*scene.values, flat, scene.truth, scene.truth * 100])
    areas = write_areas(scene.folder / "few.gpkg", [*scene.features, (box(0, 0, 1, 1), "lone")])
    given = inputs(scene, TRAINING=areas, BANDS=bands)
    run("explore_samples", **given, REPORT=scene.folder / "r.html")
    assert ">nan" not in (scene.folder / "r.html").read_text(encoding="utf-8")
    run("clean_samples", **given, OUTPUT="TEMPORARY_OUTPUT")
    assert "of 361 samples" in run.log


def test_suggested_places_are_ranked_and_ready_to_label(run, scene):
    model = run("train_classical", **scene.training())["MODEL"]
    scene.values[:, 25:32, 40:50] = 6000
    cloudy = write_raster(scene.folder / "cloudy.tif", scene.values)
    result = run(
        "suggest_samples", MODEL=model, RASTERS=[cloudy], COUNT=6, OUTPUT="TEMPORARY_OUTPUT"
    )
    rows = rows_of(result["OUTPUT"])
    assert [row["rank"] for row in rows] == [1, 2, 3, 4, 5, 6]
    assert rows[0]["reason"] == "unlike the training samples"
    assert not any(row["class"] for row in rows)


@pytest.mark.parametrize("tool", ["extract_samples", "train_classical"])
def test_an_unlabelled_value_beside_areas_draws_a_warning(run, scene, tmp_path, tool):
    points = {"OUTPUT": tmp_path / "points.gpkg"} if tool == "extract_samples" else {}
    run(tool, **scene.training(UNLABELLED=0), **points)
    assert "UNLABELLED applies only to a label raster" in run.log
