"""Tables as QGIS reads them, and class maps that are given as a quantity."""

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import (
    QgsPalettedRasterRenderer,
    QgsProcessingException,
    QgsRasterLayer,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QColor

from synthetic import write_raster

HEIGHTS = [1398, 987, 1020, 2500, 640, 1111]
COMMAS = "class;height;ndvi\n" + "".join(
    f"{'ab'[n % 2]};{height:,};0.{n + 1}\n".translate(str.maketrans(",.", ".,"))
    for n, height in enumerate(HEIGHTS)
)


@pytest.fixture
def column(run):
    def column(name, **given):
        kept = run("clean_samples", **given, OUTLIERS=0, MISLABELLED=0, OUTPUT="TEMPORARY_OUTPUT")
        return [row[name] for row in kept["OUTPUT"].getFeatures()]

    return column


def delimited(path, options=""):
    uri = f"{path.as_uri()}?type=csv&delimiter=;&geomType=none{options}"
    return QgsVectorLayer(uri, "plots", "delimitedtext")


@pytest.mark.parametrize("opened", [str, delimited])
def test_a_point_beside_decimal_commas_is_asked_about(column, tmp_path, opened):
    (tmp_path / "plots.csv").write_text(COMMAS)
    table = opened(tmp_path / "plots.csv")
    with pytest.raises(QgsProcessingException, match="DECIMAL_MARK"):
        column("height", SAMPLES=table)
    assert column("height", SAMPLES=table, DECIMAL_MARK=2) == HEIGHTS


def test_a_layers_own_decimal_comma_is_believed(column, tmp_path):
    (tmp_path / "plots.csv").write_text(COMMAS)
    table = delimited(tmp_path / "plots.csv", "&decimalPoint=,")
    table.setSubsetString("ndvi > 0.15")
    assert column("height", SAMPLES=table) == HEIGHTS[1:]
    (tmp_path / "small.csv").write_text(COMMAS.replace(".", ","))
    assert (
        column("height", SAMPLES=delimited(tmp_path / "small.csv", "&decimalPoint=,"))[0] == 1.398
    )


@pytest.mark.parametrize("extension", ["csv", "xlsx", "ods"])
def test_a_spreadsheet_of_spectra_with_totals_gives_its_samples(column, tmp_path, extension):
    rows = ["class,450,550,650", "a,1,2,3", "a,3,2,1", "b,2,4,3", "b,1,4,5", "Summe,7,12,12"]
    source, path = tmp_path / "raw.csv", tmp_path / f"spectra.{extension}"
    source.write_text("\n".join(rows))
    if extension == "csv":
        path = source
    else:
        typed = gdal.OpenEx(str(source), open_options=["AUTODETECT_TYPE=YES"])
        gdal.VectorTranslate(str(path), typed, format=extension.upper())
    assert column("band_550", SAMPLES=path, TARGET_FIELD="class") == [2, 2, 4, 4]


def test_a_layer_styled_as_classes_is_a_quantity_only_if_that_is_stated(run, scene):
    layer = QgsRasterLayer(write_raster(scene.folder / "cover.tif", np.uint8(scene.truth)))
    classes = [QgsPalettedRasterRenderer.Class(n, QColor("red"), str(n)) for n in (1, 2, 3)]
    layer.setRenderer(QgsPalettedRasterRenderer(layer.dataProvider(), 1, classes))
    given = {"RASTERS": [scene.raster], "LABELS": layer, "MODEL": scene.folder / "m.tgmodel"}
    with pytest.raises(QgsProcessingException, match="QUANTITY"):
        run("regress_classical", **given)
    assert run("regress_classical", **given, QUANTITY=True)["R2"] > 0.5
