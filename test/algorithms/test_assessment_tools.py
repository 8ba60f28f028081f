"""Lump, Smooth, Validation sample and Assess accuracy, through Processing."""

import csv
import html
import re
from pathlib import Path

import numpy as np
import pytest
from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsFeature,
    QgsGeometry,
    QgsMarkerSymbol,
    QgsPalettedRasterRenderer,
    QgsProcessingException,
    QgsRasterLayer,
    QgsRendererCategory,
    QgsVectorLayer,
    edit,
)
from qgis.PyQt.QtGui import QColor
from sklearn import metrics

from real_sets import REAL_SETS
from synthetic import CELL, NORTH, WEST, box, point, read_raster, write_areas, write_raster
from terraglass.algorithms.layers.rasters import plain_value, raster_styles


@pytest.fixture
def assess(run, tmp_path):
    """Takes arrays and (WKT, label) pairs as well as layers."""

    def assessed(classes, reference, **options):
        if isinstance(classes, np.ndarray):
            classes = write_raster(tmp_path / "map.tif", classes, nodata=255)
        if isinstance(reference, list):
            reference = write_areas(
                tmp_path / "reference.gpkg", reference, options.pop("epsg", 32633)
            )
        outputs = {"TABLE": tmp_path / "table.gpkg", "MATRIX": tmp_path / "matrix.csv"}
        parameters = {"MAP": classes, "REFERENCE": reference, "CLASS_FIELD": "class"}
        return run("assess_accuracy", **{**parameters, **outputs, **options})

    return assessed


def column(result, name):
    return [plain_value(row[name]) for row in QgsVectorLayer(result["TABLE"]).getFeatures()]


def matrix_of(result):
    with open(result["MATRIX"], encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    assert [row[0] for row in rows] == header[1:]
    return header[1:], [[int(count) for count in row[1:]] for row in rows]


def named_map(folder, values, names):
    layer = QgsRasterLayer(write_raster(folder / "named.tif", np.uint8(values)), "named")
    classes = [QgsPalettedRasterRenderer.Class(c, QColor("teal"), n) for c, n in names.items()]
    layer.setRenderer(QgsPalettedRasterRenderer(layer.dataProvider(), 1, classes))
    return layer


def along_the_top(*labels):
    return [(point(place, 0), label) for place, label in enumerate(labels)]


def test_olofssons_example_is_reproduced_from_a_raster_and_points(assess, tmp_path):
    values = np.repeat(np.uint8([1, 2, 3, 4]), [200_000, 150_000, 3_200_000, 6_450_000])
    path = write_raster(
        tmp_path / "change.tif", values.reshape(-1, 2500), (WEST, 30, 0, NORTH, 0, -30)
    )
    counts = [[66, 0, 5, 4], [0, 55, 8, 12], [1, 0, 153, 11], [2, 1, 9, 313]]
    points = [
        (point(3 * place + 1, 3 * row + 1), int(label))
        for row, found in zip((0, 100, 200, 2000), counts)
        for place, label in enumerate(np.repeat([1, 2, 3, 4], found))
    ]
    result = assess(path, points, PROBABILITY_SAMPLE=True, REPORT=tmp_path / "report.html")

    assert matrix_of(result)[1] == counts
    assert (result["ACCURACY"], result["ACCURACY_CI"]) == pytest.approx((0.9465, 0.0185), abs=5e-5)
    for name, published, precision in (
        ("area_ha", [21_158, 11_686, 285_770, 581_386], 0.5),
        ("area_ci_ha", [6_158, 3_756, 15_510, 16_282], 0.5),
        ("user_accuracy", [0.880, 0.733, 0.927, 0.963], 5e-4),
        ("user_ci", [0.074, 0.101, 0.040, 0.021], 5e-4),
        ("producer_accuracy", [0.749, 0.847, 0.935, 0.962], 5e-4),
        ("producer_ci", [0.213, 0.254, 0.034, 0.018], 5e-4),
    ):
        assert column(result, name) == pytest.approx(published, abs=precision)
    report = Path(result["REPORT"]).read_text(encoding="utf-8")
    assert "0.4\xa0%</b>quantity" in report
    assert "4.9\xa0%</b>allocation" in report


def test_the_figures_agree_with_scikit_learn_and_both_matrices_lie_alike(assess, tmp_path):
    generator = np.random.default_rng(0)
    values = generator.choice(np.uint8([0, 3, 200]), (12, 12))
    columns, rows = generator.integers(0, 12, (2, 300))  # so that many points share a cell
    mapped = values[rows, columns]
    truth = np.where(generator.random(300) < 0.4, generator.choice([0, 0, 3, 77], 300), mapped)
    points = list(zip(map(point, columns, rows), truth.tolist()))
    result = assess(values, points, epsg=4326, REPORT=tmp_path / "report.html")

    names, counts = matrix_of(result)
    labels = [int(name) for name in names]
    assert counts == metrics.confusion_matrix(truth, mapped, labels=labels).T.tolist()
    assert result["ACCURACY"] == pytest.approx(metrics.accuracy_score(truth, mapped))
    assert result["KAPPA"] == pytest.approx(metrics.cohen_kappa_score(truth, mapped))
    scores = metrics.precision_recall_fscore_support(truth, mapped, labels=labels, zero_division=0)
    for name, expected in zip(("user_accuracy", "producer_accuracy", "f1", "samples"), scores):
        assert [value or 0 for value in column(result, name)] == pytest.approx(expected)
    assert column(result, "area_ha") == [None] * 4
    assert column(result, "mapped_ha") == pytest.approx([np.sum(values == c) / 100 for c in labels])

    table = Path(result["REPORT"]).read_text(encoding="utf-8").partition("Mapped as")[2]
    cells = re.findall(r"<td(?! class)[^>]*>([^<]*)<", table.replace("·", "0"))
    assert np.array(cells, int).reshape(5, 5)[:4, :4].tolist() == counts


def test_what_is_left_out_is_counted(assess, run, tmp_path):
    values = np.ones((10, 10), np.uint8)
    values[9, 9] = 255
    edge = f"POINT({WEST + 8.1 * CELL} {NORTH - 0.5 * CELL})"  # its cell's centre lies outside
    training = write_areas(tmp_path / "t.gpkg", [(box(7, 0, 1.2, 1), 1), (box(0, 0, 1, 1), 1)])
    reference = [(box(0, 0, 3, 2), 1), (box(2, 1, 2, 1), 2), (edge, 1), (point(5, 5), 1)]
    reference += [(point(9, 9), 1), (point(50, 0), 1), (point(4, 4), None), (None, 1)]
    result = assess(values, reference, TRAINING=training)

    assert matrix_of(result) == (["1", "2"], [[5, 1], [0, 0]])
    for note in ("1 feature with a blank", "1 feature with an empty", "1 feature off the map"):
        assert note in run.log
    for note in ("1 sample on nodata", "1 cell where different", "2 samples in the training"):
        assert note in run.log


def test_names_outrank_codes(assess, run, tmp_path):
    layer = named_map(tmp_path, [[1, 2, 3]], {1: "Water", 2: "Forêt", 3: "Water"})
    result = assess(layer, along_the_top("water ", "FORÊT", "Water"))
    assert matrix_of(result) == (["Water", "Forêt"], [[2, 0], [0, 1]])
    assert column(result, "mapped_ha") == pytest.approx([0.02, 0.01])

    coded = QgsVectorLayer(write_areas(tmp_path / "coded.gpkg", along_the_top(2, 1, 3)))
    assert assess(layer, coded)["ACCURACY"] == pytest.approx(1 / 3)
    names = {1: "forêt", 2: "water", 3: "rock"}
    categories = [QgsRendererCategory(c, QgsMarkerSymbol(), name) for c, name in names.items()]
    coded.setRenderer(QgsCategorizedSymbolRenderer("class", categories))
    assert matrix_of(assess(layer, coded))[1] == [[1, 0, 1], [0, 1, 0], [0, 0, 0]]
    assert "The map has no class “rock”" in run.log


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        (along_the_top("crop", "water"), "none match. Name the classes"),
        ([(point(99, 99), 1)], "1 feature off the map. Check their CRS"),
    ],
)
def test_a_reference_that_cannot_be_compared_is_refused(assess, tmp_path, reference, message):
    with pytest.raises(QgsProcessingException, match=message):
        assess(np.uint8([[1, 2]]), reference)
    assert {path.name for path in tmp_path.iterdir()} == {"map.tif", "reference.gpkg"}


def test_class_names_stay_text(assess, tmp_path):
    names = ["=1+1", "<script>", '$a^{$, "b"']
    layer = named_map(tmp_path, [[1, 2, 3]], dict(enumerate(names, 1)))
    result = assess(layer, along_the_top(*names), PROBABILITY_SAMPLE=1, REPORT=tmp_path / "r.html")

    assert matrix_of(result)[0] == ["'=1+1", *names[1:]]
    report = Path(result["REPORT"]).read_text(encoding="utf-8")
    assert names[1] not in report
    assert html.escape(names[1]) in report


@pytest.mark.parametrize("algorithm", ["lump", "smooth_map"])
def test_a_tidied_map_opens_with_its_legend(run, tmp_path, algorithm):
    values = np.zeros((6, 6))
    values[2, 2] = 9
    layer = named_map(tmp_path, values, {0: "Bare", 9: "Pond"})
    path = run(algorithm, INPUT=layer, SIZE=3, OUTPUT=tmp_path / "tidy é.tif")["OUTPUT"]

    assert not read_raster(path).any()
    assert raster_styles(QgsRasterLayer(path)) == {0: ("Bare", "#008080"), 9: ("Pond", "#008080")}


@pytest.mark.parametrize("extension", ["gpkg", "shp"])
def test_labelled_validation_points_are_weighted_by_themselves(run, assess, tmp_path, extension):
    values = np.repeat(np.uint8([0, 5]), [500, 9500]).reshape(100, 100)
    path = write_raster(tmp_path / "first.tif", values)
    drawn = run("validation_sample", MAP=path, COUNT=60, OUTPUT=tmp_path / f"points.{extension}")
    points = QgsVectorLayer(drawn["OUTPUT"])
    with edit(points):
        for feature in points.getFeatures():
            feature["reference"] = str(feature["tg_stratum"])
            points.updateFeature(feature)
    result = assess(np.full_like(values, 5), points, CLASS_FIELD="reference")

    assert drawn["POINTS"] == result["SAMPLES"] == 60
    assert result["ACCURACY"] == pytest.approx(0.95)
    assert column(result, "area_ha") == pytest.approx([95, 5])


def test_another_programs_strata_and_weights_can_be_named(assess):
    fields = "field=class:int&field=zone:string&field=w:string"
    points = QgsVectorLayer(f"Point?crs=EPSG:32633&{fields}", "", "memory")
    for place, values in enumerate(
        [(1, "a", "1,5"), (2, "a", "1,5"), (1, "b", "6"), (1, "b", "6")]
    ):
        feature = QgsFeature(points.fields())
        feature.setAttributes(list(values))
        feature.setGeometry(QgsGeometry.fromWkt(point(place, 0)))
        points.dataProvider().addFeature(feature)
    result = assess(np.ones((1, 4), np.uint8), points, STRATUM_FIELD="zone", WEIGHT_FIELD="w")
    assert result["ACCURACY"] == pytest.approx(0.9)
    assert column(result, "area_ha") == pytest.approx([0.036, 0.004])


def test_smoothing_improves_the_north_carolina_map(run, assess, real_data, tmp_path):
    scene = REAL_SETS["north_carolina"].parameters(real_data)
    model = run("train_classical", **scene, FOLDS=0, MODEL=tmp_path / "m.tgmodel")["MODEL"]
    outputs = {"OUTPUT": tmp_path / "raw.tif", "PROBABILITIES": tmp_path / "chances.tif"}
    raw = run("classify", MODEL=model, RASTERS=scene["RASTERS"], **outputs)
    smoothed = run(
        "smooth_map",
        INPUT=raw["OUTPUT"],
        PROBABILITIES=raw["PROBABILITIES"],
        OUTPUT=tmp_path / "s.tif",
    )
    points = real_data / "nc_landsat" / "landsat96_points.shp"
    before, after = (
        assess(result["OUTPUT"], str(points), CLASS_FIELD="label", TRAINING=scene["TRAINING"])
        for result in (raw, smoothed)
    )
    assert before["SAMPLES"] == after["SAMPLES"] > 700
    assert after["ACCURACY"] > before["ACCURACY"] + 0.02
