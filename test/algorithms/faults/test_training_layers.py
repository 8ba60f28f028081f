"""Training areas are exactly the features that QGIS shows, and their labels stay text."""

import csv
import html
import os

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsFeature,
    QgsFillSymbol,
    QgsGeometry,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsRasterLayer,
    QgsRendererCategory,
    QgsVectorLayer,
)

from quick_runs import APPLY_MODELS, TAKE_AREAS, TAKE_MAPS, contents
from synthetic import UTM, box, point, read_raster, write_areas, write_raster

WRONG = (box(70, 40, 9, 9), "crop")  # lies in the water
HOSTILE = ("<script>alert(1)</script>", "=1+1", '森林 $\\x{ & "_]]>\x01')


def feature_of(layer, wkt, label):
    feature = QgsFeature(layer.fields())
    feature.setGeometry(QgsGeometry.fromWkt(wkt))
    feature["class"] = label
    return feature


def scratch(features, field="string", geometry="Polygon"):
    layer = QgsVectorLayer(f"{geometry}?crs=EPSG:{UTM}&field=class:{field}", "scratch", "memory")
    assert layer.dataProvider().addFeatures([feature_of(layer, *entry) for entry in features])[0]
    return layer


def relabelled(scene, labels):
    return [(wkt, labels[scene.names.index(name)]) for wkt, name in scene.features]


def legend_of(path):
    layer = QgsRasterLayer(path)
    return [(entry.value, entry.label, entry.color.name()) for entry in layer.renderer().classes()]


@pytest.mark.parametrize("key", TAKE_AREAS)
def test_an_edited_selection_in_a_second_layer_and_another_crs(quick, key, tmp_path, project):
    *stored, unsaved = quick.scene.features
    stored = [*stored, (unsaved[0], "typo"), WRONG]
    path = write_areas(tmp_path / "both.gpkg", [WRONG])
    second = write_areas(tmp_path / "second.gpkg", stored, epsg=4326)
    gdal.VectorTranslate(path, second, accessMode="update", layerName="second")
    layer = project.addMapLayer(QgsVectorLayer(f"{path}|layername=second", "areas"))
    layer.startEditing()
    layer.changeAttributeValue(12, layer.fields().indexOf("class"), unsaved[1])
    layer.selectByIds(list(range(1, 13)))

    selection = QgsProcessingFeatureSourceDefinition(layer.id(), selectedFeaturesOnly=True)
    found = quick(key, tmp_path / "found", TRAINING=selection)
    assert "360 samples of 3 classes" in quick.run.log
    assert contents(found) == contents(quick(key, tmp_path / "expected"))


def test_filtered_and_deleted_features_are_left_out(quick, out):
    layer = QgsVectorLayer(write_areas(out / "more.gpkg", [*quick.scene.features, WRONG, WRONG]))
    layer.setSubsetString("fid <> 13")
    layer.startEditing()
    layer.deleteFeature(14)
    found = contents(quick("train_classical", out, TRAINING=layer))
    assert found == contents(quick("train_classical", out))


def test_a_scratch_layer_counts_with_its_unsaved_features(quick, out):
    layer = scratch(quick.scene.features[:8])
    layer.startEditing()
    layer.addFeatures([feature_of(layer, *entry) for entry in quick.scene.features[8:]])
    found = contents(quick("train_classical", out, TRAINING=layer))
    assert found == contents(quick("train_classical", out))


def test_an_empty_selection_is_not_taken_for_all_features(quick, out, project):
    layer = project.addMapLayer(scratch(quick.scene.features))
    selection = QgsProcessingFeatureSourceDefinition(layer.id(), selectedFeaturesOnly=True)
    with pytest.raises(QgsProcessingException, match="there are no features"):
        quick("train_classical", out, TRAINING=selection)


def test_a_table_without_geometry_or_in_another_encoding_is_told_so(quick, out):
    path = out / "points.csv"
    path.write_bytes("x,y,class\n500005,3999995,Forêt\n500805,3999995,Forát\n".encode("cp1252"))
    with pytest.raises(QgsProcessingException, match=r"without geometry.*Delimited Text"):
        quick("train_classical", out, TRAINING=path)
    points = QgsVectorLayer(f"{path.as_uri()}?xField=x&yField=y", "points", "delimitedtext")
    with pytest.raises(QgsProcessingException, match="encoding"):
        quick("train_classical", out, TRAINING=points)


def test_a_crs_set_on_the_layer_is_honoured(quick, out):
    path = str(out / "mislaid.gpkg")
    gdal.VectorTranslate(path, quick.scene.areas, options="-a_srs EPSG:3035")
    layer = QgsVectorLayer(path)
    with pytest.raises(QgsProcessingException, match=r"off the rasters.*CRS"):
        quick("train_classical", out, TRAINING=layer)
    layer.setCrs(QgsRasterLayer(quick.scene.raster).crs())
    result = quick("train_classical", out, TRAINING=layer)
    assert np.array_equal(read_raster(result["OUTPUT"]), quick.scene.truth)


def test_curved_measured_twisted_and_empty_geometries_work(quick, out):
    x, y = 500_150, 3_999_700
    features = [
        (f"CurvePolygon(CircularString({x - 20} {y}, {x + 20} {y}, {x - 20} {y}))", "circle"),
        (f"Polygon(({x} {y + 90}, {x + 60} {y + 130}, {x + 60} {y + 90}, {x} {y + 130}))", "tie"),
        ("", "tie"),
        (box(70, 5, 0.1, 0.1), "speck"),
        (box(80, 5, 2, 2), None),
        (box(500, 5, 2, 2), "lost"),
    ]
    result = quick("extract_samples", out, TRAINING=scratch(features, geometry="CurvePolygonZM"))

    assert np.bincount(read_raster(result["LABEL_RASTER"]).ravel())[1:].tolist() == [12, 0, 1, 12]
    for note in ("1 feature with an empty", "1 feature with a blank", "1 feature off", "“lost”"):
        assert note in quick.run.log


@pytest.mark.parametrize(
    ("field", "labels", "codes"),
    [
        ("int", (0, -1, 70_000), (0, -1, 70_000)),
        ("double", (3.0, 1000.0, 0.0), (3, 1000, 0)),
        ("string", ("3", " 20", "1.0"), (3, 20, 1)),
        ("boolean", (True, False, False), (1, 0, 0)),
        ("string", ("Öl", "森林", "лес"), (1, 3, 2)),
    ],
)
def test_classes_keep_their_values_from_the_field_to_a_smoothed_map(
    quick, out, field, labels, codes
):
    layer = scratch(relabelled(quick.scene, labels), field)
    trained = quick("train_forest", out, TRAINING=layer)
    smoothed = quick("smooth_map", out / "next", INPUT=trained["OUTPUT"])["OUTPUT"]

    assert np.array_equal(read_raster(smoothed), np.take(codes, quick.scene.truth - 1))
    assert sorted(entry[0] for entry in legend_of(smoothed)) == sorted(set(codes))
    assert (
        quick("assess_accuracy", out, MAP=smoothed, REFERENCE=layer, PROBABILITY_SAMPLE=False)[
            "ACCURACY"
        ]
        == 1
    )


def test_the_map_takes_the_names_and_colours_of_the_training_layer(quick, out):
    layer = scratch(relabelled(quick.scene, (10, 20, 30)), "int")
    legend = [(10, "Wheat", "#ffee00"), (20, "Oak", "#007700"), (30, "Lake", "#0000cc")]
    categories = [
        QgsRendererCategory(code, QgsFillSymbol.createSimple({"color": colour}), name)
        for code, name, colour in [*legend, ("", "All other values", "#123456")]
    ]
    layer.setRenderer(QgsCategorizedSymbolRenderer("class", categories))
    assert legend_of(quick("train_classical", out, TRAINING=layer)["OUTPUT"]) == legend


@pytest.mark.parametrize("key", TAKE_AREAS)
def test_every_tool_refuses_a_field_of_identifiers_and_an_ambiguous_zero(quick, key, tmp_path, out):
    points = scratch([(point(column, 9), column) for column in range(90)], "int", "Point")
    with pytest.raises(QgsProcessingException, match="90 distinct values"):
        quick(key, out, TRAINING=points)
    labels = write_raster(tmp_path / "labels.tif", (quick.scene.truth - 1).astype(np.uint8))
    with pytest.raises(QgsProcessingException, match="Set UNLABELLED"):
        quick(key, out, TRAINING=None, LABELS=labels)


@pytest.mark.parametrize("key", TAKE_AREAS[:8])
def test_one_class_is_refused_and_a_class_of_one_cell_is_named(quick, key, out):
    with pytest.raises(QgsProcessingException, match=r"at least two") as raised:
        quick(key, out, TRAINING=scratch(quick.scene.features[:4]))
    assert "Traceback" not in str(raised.value)
    lone = scratch([*quick.scene.features[:8], (box(70, 5, 1, 1), "water")])
    assert quick(key, out, TRAINING=lone)["ACCURACY"] > 0.9
    assert "“water”" in quick.run.log


@pytest.mark.parametrize("name", ["forêt", "участки"])
def test_a_layer_whose_name_is_not_english_is_read(quick, tmp_path, out, name):
    gdal.VectorTranslate(str(tmp_path / "a.gpkg"), str(quick.scene.areas), layerName=name)
    assert quick("train_classical", out, TRAINING=tmp_path / "a.gpkg")["ACCURACY"] > 0.9


@pytest.mark.parametrize("part", ["shp", "dbf"])
def test_a_truncated_training_file_is_named(quick, tmp_path, out, part):
    cells = [(point(c, r), quick.scene.names[c // 30]) for c in range(90) for r in range(0, 60, 2)]
    path = write_areas(tmp_path / "short.gpkg", cells)
    gdal.VectorTranslate(str(tmp_path / "short.shp"), path)
    damaged = tmp_path / f"short.{part}"
    os.truncate(damaged, damaged.stat().st_size // 2)
    with pytest.raises(QgsProcessingException, match=r"“short” cannot be read"):
        quick("train_classical", out, TRAINING=tmp_path / "short.shp")


@pytest.mark.filterwarnings("ignore:Glyph")  # the machine may have no Chinese font
@pytest.mark.parametrize("key", [*TAKE_AREAS, *APPLY_MODELS, *TAKE_MAPS])
def test_names_that_look_like_code_stay_text(quick, key, tmp_path, out):
    layer = QgsRasterLayer(quick.scene.raster, '=cmd "a"@1 <img src=x> $\\y{$')
    areas = scratch(relabelled(quick.scene, HOSTILE))
    given = {"RASTERS": [layer], "TRAINING": areas}
    if key not in TAKE_AREAS:
        trained = quick("train_mlp", tmp_path, **given)
        given = {"RASTERS": [layer], "MODEL": trained["MODEL"]}
    if key == "input_contributions":
        given["CLASS"] = "=1+1"
    if key in TAKE_MAPS:
        given = {"MAP": trained["OUTPUT"], "INPUT": trained["OUTPUT"], "REFERENCE": areas}
        given["PROBABILITY_SAMPLE"] = False
    outputs = quick.outputs(key, out, reports=True)
    quick(key, out, **given, **{name: p.replace(".gpkg", ".csv") for name, p in outputs.items()})

    for page in (path.read_text(encoding="utf-8") for path in out.glob("*.html")):
        assert HOSTILE[0] not in page
        assert "<img src=x>" not in page
        assert key == "animate_training" or html.escape(HOSTILE[0]) in page
    for table in out.glob("*.csv"):
        rows = csv.reader(table.read_text(encoding="utf-8-sig").splitlines())
        assert not [cell for row in rows for cell in row if cell.startswith("=")]
    for style in out.glob("*.qml"):
        assert QgsRasterLayer(str(style.with_suffix(".tif"))).loadNamedStyle(str(style))[1]
    if "OUTPUT" in outputs and key.startswith(("train", "classify", "lump", "smooth")):
        names = [entry[1] for entry in legend_of(outputs["OUTPUT"])]
        assert names == [name.rstrip("\x01") for name in HOSTILE]
