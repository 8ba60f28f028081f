"""Training and reference points in CSV files as spreadsheets save them."""

import numpy as np
import pytest
from qgis.core import QgsVectorLayer

from synthetic import CELL, NORTH, WEST, read_raster, true_classes, write_raster

NAMES = ("Crop", "Forêt", "Open water")
TRUTH = true_classes()
PLAIN = "class,x,y\n" + "".join(
    f"{NAMES[TRUTH[row, column] - 1]},"
    f"{WEST + (column + 0.525) * CELL},{NORTH - (row + 0.525) * CELL}\n"
    for column in range(2, 90, 7)
    for row in (3, 30, 55)
)
# The file's bytes, and the options that the user sets in QGIS's dialog.
FORMS = {
    "semicolons and decimal commas": (
        PLAIN.replace(",", ";").replace(".", ",").encode(),
        "delimiter=;&decimalPoint=,",
    ),
    "byte-order mark and Windows line ends": (PLAIN.replace("\n", "\r\n").encode("utf-8-sig"), ""),
    "Windows encoding": (PLAIN.encode("cp1252"), "encoding=windows-1252"),
    "other letter case": (PLAIN.replace("class", "CLASS").replace("Crop", "cROP", 2).encode(), ""),
    "empty rows": (PLAIN.replace("\n", "\n\n,,\n", 5).encode() + b",,\n\n", ""),
    "stray spaces": (PLAIN.replace("Forêt", " Forêt\xa0").replace("n w", "n  w", 1).encode(), ""),
}


def points(path, options):
    place = "xField=x&yField=y&crs=EPSG:32633"
    return QgsVectorLayer(f"{path.as_uri()}?type=csv&{place}&{options}", "points", "delimitedtext")


@pytest.mark.parametrize("form", FORMS)
def test_every_point_trains_and_assesses_under_its_class(run, scene, tmp_path, form):
    content, options = FORMS[form]
    (tmp_path / "points.csv").write_bytes(content)
    layer = points(tmp_path / "points.csv", options)
    trained = run(
        "train_classical", **scene.training(TRAINING=layer, FOLDS=0, OUTPUT=tmp_path / "map.tif")
    )
    assert "Took 39 samples of 3 classes" in run.log
    assert np.array_equal(read_raster(trained["OUTPUT"]), scene.truth)

    table = tmp_path / "table.gpkg"
    result = run(
        "assess_accuracy", MAP=trained["OUTPUT"], REFERENCE=layer, CLASS_FIELD="class", TABLE=table
    )
    assert (result["SAMPLES"], result["ACCURACY"]) == (39, 1)
    assert tuple(row["class"] for row in QgsVectorLayer(result["TABLE"]).getFeatures()) == NAMES


def test_validation_points_can_be_labelled_in_a_spreadsheet(run, tmp_path):
    values = np.repeat(np.uint8([0, 5]), [500, 9500]).reshape(100, 100)
    path, drawn = write_raster(tmp_path / "map.tif", values), tmp_path / "drawn.csv"
    run("validation_sample", MAP=path, COUNT=60, OUTPUT=drawn)
    header, rows = drawn.read_text(encoding="utf-8-sig").lower().split("\n", 1)
    saved = f"{header}\n{rows.replace(',,', ',5,')}".replace(",", ";").replace(".", ",")
    (tmp_path / "saved.csv").write_text(saved)

    layer = points(tmp_path / "saved.csv", "delimiter=;&decimalPoint=,")
    result = run("assess_accuracy", MAP=path, REFERENCE=layer, CLASS_FIELD="reference")
    assert (result["SAMPLES"], result["ACCURACY"]) == (60, pytest.approx(0.95))
