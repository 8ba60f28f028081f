import csv
import gc
import os
from dataclasses import replace

import numpy as np
import pytest
from osgeo import gdal, ogr
from qgis.core import (
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
    QgsVectorLayer,
)

from full_disk import disk_full_at
from synthetic import reference
from terraglass.algorithms.base import Algorithm, Group
from terraglass.algorithms.jobs.vector_output import points_output, table_output, write_table
from terraglass.algorithms.parameters import common as shared
from terraglass.core.base.errors import CancelledError
from terraglass.core.samples.table import Table
from terraglass.core.targets.legend import legend_of

NAMES = ["=1+1", "forêt 森", "-5", None]


def points(count=4):
    names = (NAMES * count)[:count]
    columns = {"class": names, "n": np.arange(count), "value": np.resize([0.25, np.nan], count)}
    places = np.column_stack([500_000.5 + np.arange(count), np.full(count, 4e6)])
    return Table(columns, places, reference(32633).ExportToWkt(), legend_of(NAMES, ""))


class Writer(Algorithm):
    key = title = summary = "writer"
    section = Group.SAMPLES
    table, cancelled = None, False

    def declare(self):
        return [
            shared.features("INPUT", "", "", optional=True),
            points_output("OUTPUT", "Points", ""),
            table_output("TABLE", "Table", "", optional=True),
        ]

    def compute(self, job):
        write_table(job, "OUTPUT", self.table)
        write_table(job, "TABLE", Table({"class": ["a"]}))
        if self.cancelled:
            raise CancelledError("Cancelled.")
        return {}


@pytest.fixture
def write(provider, monkeypatch):
    def write(output, table=None, cancelled=False, context=None, **parameters):
        monkeypatch.setattr(Writer, "table", table or points())
        monkeypatch.setattr(Writer, "cancelled", cancelled)
        parameters["OUTPUT"] = str(output) if hasattr(output, "__fspath__") else output
        context, feedback = context or QgsProcessingContext(), QgsProcessingFeedback()
        return Writer().create().run(parameters, context, feedback, {}, False)[0]

    return write


def layer_sizes(path):
    database = ogr.Open(str(path))
    return {layer.GetName(): layer.GetFeatureCount() for layer in database}


def in_database(path, layer):
    return f"ogr:dbname='{path}' table=\"{layer}\" (geom)"


@pytest.mark.parametrize("extension", ["gpkg", "shp", "geojson", "csv", "fgb", "sqlite", "gml"])
def test_points_come_back_from_each_format(write, tmp_path, extension):
    for _ in range(2):
        layer = QgsVectorLayer(write(tmp_path / "é 森" / f"a 100%.{extension}")["OUTPUT"])
        rows = sorted(layer.getFeatures(), key=lambda row: row["n"])
        assert [row.geometry().asPoint().x() for row in rows] == list(points().points[:, 0])
        assert layer.crs().authid() == "EPSG:32633"
        assert (rows[1]["class"], rows[0]["value"]) == ("forêt 森", 0.25)
        del layer
    assert not [name for name in os.listdir(tmp_path / "é 森") if name.startswith(".")]
    assert not [name for name in gdal.ReadDir("/vsimem") or () if name.startswith("terraglass-")]


def test_a_shapefile_cuts_long_names_between_letters_and_keeps_them_apart(write, tmp_path):
    names = ["土壤有机碳", "scene_2020_red", "scene_2020_nir", "scene_2021_red", "SCENE_2021"]
    table = replace(points(), columns={it: np.full(4, at) for at, it in enumerate(names)})
    layer = QgsVectorLayer(write(tmp_path / "a.shp", replace(table, legend=None))["OUTPUT"])
    assert layer.fields().names() == [
        "土壤有",
        "e_2020_red",
        "e_2020_nir",
        "scene_2021",
        "SCENE_20_2",
    ]
    assert next(layer.getFeatures()).attributes() == [0, 1, 2, 3, 4]


def test_text_is_no_formula_in_csv(write, tmp_path):
    write(tmp_path / "a.csv")
    with open(tmp_path / "a.csv", encoding="utf-8-sig") as file:
        assert [row["class"] for row in csv.DictReader(file)] == ["'=1+1", "forêt 森", "-5", ""]


@pytest.mark.parametrize("extension", ["gpkg", "shp", "csv"])
def test_an_earlier_file_survives_a_cancel_and_a_full_disk(write, tmp_path, extension):
    path = tmp_path / f"a.{extension}"
    write(path)
    before = sorted(os.listdir(tmp_path))
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        write(path, points(9), cancelled=True)
    with disk_full_at(150_000), pytest.raises(QgsProcessingException, match="cannot be written"):
        write(path, points(8_000))
    assert layer_sizes(path) == {"a": 4}
    assert sorted(os.listdir(tmp_path)) == before


def test_a_csv_never_changes_the_crs_of_a_shapefile_of_its_name(write, tmp_path):
    write(tmp_path / "a.shp")
    projection = (tmp_path / "a.prj").read_bytes()
    assert QgsVectorLayer(write(tmp_path / "a.csv")["OUTPUT"]).crs().authid() == "EPSG:32633"
    write(tmp_path / "a.csv", Table({"class": ["a"]}))
    with pytest.raises(QgsProcessingException, match="would change the CRS"):
        write(tmp_path / "a.csv", replace(points(), crs=reference(32632).ExportToWkt()))
    assert (tmp_path / "a.prj").read_bytes() == projection


def test_a_geopackage_keeps_its_other_layers(write, tmp_path):
    path = tmp_path / "a.gpkg"
    write(in_database(path, "mine"), TABLE=f"{path}|layername=notes")
    shown = QgsVectorLayer(f"{path}|layername=mine")
    result = write(path, points(7))
    write(in_database(path, "new"), points(2), INPUT=shown)
    assert QgsVectorLayer(result["OUTPUT"]).featureCount() == 7
    assert layer_sizes(path) == {"mine": 4, "notes": 1, "a": 7, "new": 2}
    assert len(list(shown.getFeatures())) == 4


def test_an_output_that_is_an_input_or_another_output_is_refused(write, tmp_path):
    database, shapes = tmp_path / "a.gpkg", tmp_path / "a.shp"
    write(in_database(database, "mine"))
    write(shapes)
    for output, source in [
        (shapes,) * 2,
        (database,) * 2,
        (in_database(database, "Mine"), database),
    ]:
        with pytest.raises(QgsProcessingException, match="also an input"):
            write(output, INPUT=str(source))
    with pytest.raises(QgsProcessingException, match="another output"):
        write(database, TABLE=str(database))


@pytest.mark.parametrize("name", ["", "a.gpkg"])
def test_a_layer_that_is_loaded_takes_the_class_colours(write, tmp_path, name):
    context, project = QgsProcessingContext(), QgsProject()
    target = str(tmp_path / name) if name else "TEMPORARY_OUTPUT"
    result = write(QgsProcessingOutputLayerDefinition(target, project), context=context)["OUTPUT"]
    layer = context.getMapLayer(result) or QgsVectorLayer(result)
    gc.collect()
    styler = context.layerToLoadOnCompletionDetails(result).postProcessor()
    styler.postProcessLayer(layer, context, QgsProcessingFeedback())
    colours = [entry.symbol().color().name() for entry in layer.renderer().categories()]
    assert (layer.featureCount(), colours) == (4, points().legend.colours)
