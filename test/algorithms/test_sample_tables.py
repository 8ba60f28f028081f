"""Tables, quantities and groups in the tools that take samples."""

import csv

import numpy as np
import pytest
from qgis.core import QgsProcessingException, QgsVectorLayer

from synthetic import CELL, NORTH, WEST, box, point, read_raster, write_areas, write_raster
from terraglass.core.inputs.stack import Stack
from terraglass.core.models.model_file import load_model
from terraglass.core.rasters.bands import Kind
from terraglass.core.rasters.source import Raster
from terraglass.core.samples.areas import read_areas
from terraglass.core.samples.from_areas import sample_areas
from terraglass.core.samples.from_tables import read_samples
from terraglass.core.samples.quantities import sample_quantity

PER_SAMPLE = ("values", "labels", "groups", "weights")


def extract(run, scene, name, **changes):
    given = {"RASTERS": [scene.raster], "TRAINING": scene.areas, "CLASS_FIELD": "class", **changes}
    return run("extract_samples", **given, OUTPUT=scene.folder / name)["OUTPUT"]


def assert_same(found, expected):
    for name in PER_SAMPLE:
        assert getattr(found, name) == pytest.approx(getattr(expected, name), rel=1e-12), name
    assert found.target == expected.target
    assert [band.kind for band in found.bands] == [band.kind for band in expected.bands]


def rows_of(layer):
    layer = QgsVectorLayer(layer) if isinstance(layer, str) else layer
    return [dict(zip(layer.fields().names(), row.attributes())) for row in layer.getFeatures()]


def merged(*paths):
    import processing

    output = paths[0].replace(".gpkg", "_merged.gpkg")
    processing.run("native:mergevectorlayers", {"LAYERS": list(paths), "OUTPUT": output})
    return output


@pytest.mark.parametrize("extension", ["gpkg", "csv", "shp", "fgb", "xlsx", "ods", "geojson"])
def test_a_table_gives_the_samples_of_its_rasters_under_a_second_cap(run, scene, extension):
    lone = [(point(x, 28), scene.names[scene.truth[28, x] - 1]) for x in range(0, 90, 2)]
    areas = write_areas(scene.folder / "mixed.gpkg", [*scene.features, *lone])
    rock = np.indices((60, 90), np.uint8).sum(axis=0, dtype=np.uint8) % 3
    rock = write_raster(scene.folder / "bedrock_geology.tif", rock)
    table = extract(
        run, scene, f"t.{extension}", TRAINING=areas, CATEGORICAL=[rock], MAX_PER_CLASS=100, SEED=3
    )
    stack = Stack.open([scene.raster, Raster(rock, kind=Kind.CATEGORICAL)])
    expected = sample_areas(stack, read_areas(areas, "class", stack.grid.crs), 70, 3)
    assert_same(read_samples(table, cap=70, seed=3), expected)
    if extension not in ("xlsx", "ods"):
        points = read_areas(table, "class", stack.grid.crs)
        assert_same(sample_areas(stack, points, 70, 3), expected)


@pytest.mark.parametrize("name", ["Höhenstufen", "土壤类型图"])
def test_a_shapefile_keeps_the_kind_of_an_input_whose_name_it_cuts(run, scene, name):
    codes = np.indices((60, 90), np.uint8).sum(axis=0, dtype=np.uint8) % 3
    layer = write_raster(scene.folder / f"{name}.tif", codes)
    samples = read_samples(extract(run, scene, "t.shp", CATEGORICAL=[layer]))
    assert samples.bands[-1].kind is Kind.CATEGORICAL


def test_merged_tiles_keep_their_groups_apart_and_a_scene_can_be_held_out(run, scene):
    first = extract(run, scene, "west.gpkg")
    east = (WEST + 100 * CELL, CELL, 0, NORTH, 0, -CELL)
    (scene.folder / "east").mkdir()
    tile = write_raster(scene.folder / "east/scene.tif", scene.values, east)
    features = [
        (box(100 + 30 * n, 9 * m, 6, 5), scene.names[n]) for n in range(3) for m in range(4)
    ]
    areas = write_areas(scene.folder / "east/areas.gpkg", features)
    table = merged(first, extract(run, scene, "east.gpkg", RASTERS=[tile], TRAINING=areas))
    samples = read_samples(table)
    assert (len(samples.bands), np.bincount(samples.groups).tolist()) == (4, [30] * 24)
    assert np.bincount(read_samples(table, group_field="tg_scene").groups).tolist() == [360, 360]


def test_an_area_on_two_dates_is_held_out_on_both(run, scene):
    later = write_raster(scene.folder / "later.tif", scene.values + 9)
    table = merged(extract(run, scene, "a.gpkg"), extract(run, scene, "b.gpkg", RASTERS=[later]))
    assert np.bincount(read_samples(table).groups).tolist() == [60] * 12


def test_a_group_field_travels_with_the_extracted_table(run, scene):
    table = extract(run, scene, "t.csv", GROUP_FIELD="class")
    assert "from 3 groups" in run.log
    assert np.bincount(read_samples(table).groups).tolist() == [120] * 3


@pytest.fixture
def plots(scene):
    """Points whose value follows the first band, and one with a slipped decimal point."""
    cells = [(x, y) for x in range(1, 90, 5) for y in range(1, 60, 6)]
    values = [float(scene.values[0, y, x]) / 10 + (x + y) % 3 for x, y in cells]
    values[50] *= 10
    return write_areas(scene.folder / "plots.gpkg", [(point(*c), v) for c, v in zip(cells, values)])


def test_a_quantity_is_extracted_explored_and_cleaned(run, scene, plots):
    given = {"TRAINING": plots, "CLASS_FIELD": None, "VALUE_FIELD": "class"}
    table = extract(run, scene, "t.csv", **given, LABEL_RASTER=scene.folder / "values.tif")
    stack = Stack.open([scene.raster])
    expected = sample_quantity(stack, read_areas(plots, "class", stack.grid.crs))
    assert_same(read_samples(table, kind="quantity"), expected)
    assert read_raster(scene.folder / "values.tif")[1, 1] == pytest.approx(expected.labels[0])

    outputs = {"OUTPUT": scene.folder / "kept.gpkg", "REJECTED": "TEMPORARY_OUTPUT"}
    rejected = rows_of(run("clean_samples", SAMPLES=table, QUANTITY=True, **outputs)["REJECTED"])
    assert [(row["reason"], row["value"]) for row in rejected] == [
        ("mislabelled", pytest.approx(expected.labels.max()))
    ]
    result = run(
        "explore_samples",
        SAMPLES=outputs["OUTPUT"],
        VALUE_FIELD="value",
        REPORT=scene.folder / "r.html",
        TABLE="TEMPORARY_OUTPUT",
    )
    best = rows_of(result["TABLE"])[0]
    assert (best["input"], best["spearman"] > 0.95) == ("band_1", True)


def test_a_table_without_geometry_is_cleaned_and_explored(run, scene):
    samples, path = scene.samples(), scene.folder / "plain.csv"
    with open(path, "w", newline="") as file:
        rows = np.column_stack([samples.labels, samples.values]).astype(int).tolist()
        csv.writer(file).writerows([["cover", *"abcd"], *rows])
    given = {"SAMPLES": path, "CLASS_FIELD": "cover", "INPUT_FIELDS": ["a,b", "d"]}
    kept = rows_of(run("clean_samples", **given, OUTPUT="TEMPORARY_OUTPUT")["OUTPUT"])
    assert ("c" in kept[0], kept[0]["d"]) == (False, rows[0][4])
    run("explore_samples", **given, REPORT=scene.folder / "r.html")
    assert "Took 360 samples of 3 classes from 360 rows" in run.log


def test_presences_without_a_class_field_get_a_background(run, scene):
    rows = rows_of(extract(run, scene, "t.gpkg", CLASS_FIELD=None, BACKGROUND=200))
    names, counts = np.unique([row["tg_name"] for row in rows], return_counts=True)
    assert (names.tolist(), counts.tolist()) == (["background", "presence"], [200, 360])


def test_csv_rows_with_unreadable_coordinates_are_counted(run, scene):
    rows = [f"{1 + n % 2},{WEST + 15 + n * 40},{NORTH - 55}" for n in range(20)]
    path = scene.folder / "my points.csv"
    path.write_text("\n".join(["class,x,y", *rows, "1,5OO015,3999945", "", "2,n/a,n/a", ",,"]))
    uri = f"{path.as_uri()}?type=csv&xField=x&yField=y&crs=EPSG:32633"
    extract(run, scene, "t.gpkg", TRAINING=QgsVectorLayer(uri, "points", "delimitedtext"))
    assert "2 rows whose coordinates cannot be read (9\xa0%)" in run.log


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"SAMPLES": "areas"}, "not both"),
        ({"RASTERS": None}, "RASTERS. is required"),
        ({"VALUE_FIELD": "class"}, "not both"),
        ({"INPUT_FIELDS": ["a"]}, "Give that table as SAMPLES"),
        ({"GROUP_FIELD": "site"}, "no field “site”"),
        ({"TRAINING": None, "SAMPLES": "areas"}, "no numeric field.*TRAINING"),
        ({"TRAINING": None, "SAMPLES": "areas", "COORDINATES": True}, "not on a table"),
    ],
)
def test_parameters_that_do_not_go_together_are_refused(run, scene, changes, cause):
    given = {"RASTERS": [scene.raster], "TRAINING": scene.areas, "CLASS_FIELD": "class"}
    given |= {name: scene.areas if value == "areas" else value for name, value in changes.items()}
    with pytest.raises(QgsProcessingException, match=cause):
        run("explore_samples", **given, REPORT=scene.folder / "r.html")


@pytest.mark.parametrize(
    ("tool", "field", "figure"),
    [("train_mlp", "CLASS_FIELD", "ACCURACY"), ("regress_classical", "VALUE_FIELD", "RMSE")],
)
def test_a_table_trains_the_model_and_the_map_of_its_rasters(
    run, scene, plots, tool, field, figure
):
    areas = plots if field == "VALUE_FIELD" else scene.areas
    labels = {"TRAINING": areas, "CLASS_FIELD": None, field: "class"}
    table = extract(run, scene, "t.csv", **labels)
    results = [
        run(
            tool,
            **given,
            RASTERS=[scene.raster],
            MODEL=scene.folder / f"{name}.tgmodel",
            OUTPUT=scene.folder / f"{name}.tif",
        )
        for name, given in (("areas", labels), ("table", {"SAMPLES": table}))
    ]
    assert results[0][figure] == pytest.approx(results[1][figure])
    assert np.array_equal(*(read_raster(result["OUTPUT"]) for result in results))


def test_statlog_trains_from_a_csv_file_without_rasters(run, statlog, tmp_path):
    header = ",".join([*(f"b{n}" for n in range(36)), "cover"])
    np.savetxt(
        tmp_path / "s.csv", np.column_stack(statlog[:2]), "%d", ",", header=header, comments=""
    )
    given = {"SAMPLES": tmp_path / "s.csv", "CLASS_FIELD": "cover", "FOLDS": 0}
    model = load_model(run("train_classical", **given, MODEL=tmp_path / "m.tgmodel")["MODEL"])
    right = model.legend.codes[model.predict_samples(statlog[2])] == statlog[3]
    assert right.mean() == pytest.approx(0.857, abs=0.001)  # as scikit-learn's, with equal priors


def test_locations_are_suggested_for_a_quantity(run, scene, plots):
    given = {"RASTERS": [scene.raster], "TRAINING": plots, "VALUE_FIELD": "class"}
    model = run("regress_classical", **given, MODEL=scene.folder / "m.tgmodel")["MODEL"]
    scene.values[:, 25:32, 40:50] = 6000
    cloudy = write_raster(scene.folder / "cloudy.tif", scene.values)
    result = run("suggest_samples", MODEL=model, RASTERS=[cloudy], OUTPUT="TEMPORARY_OUTPUT")
    first = rows_of(result["OUTPUT"])[0]
    assert list(first) == ["rank", "value", "reason", "dissimilar"]
    assert first["reason"] == "unlike the training samples"


def test_derived_inputs_are_extracted_as_fields(run, scene):
    row = rows_of(extract(run, scene, "t.gpkg", INDICES="ratio = B4 / B3"))[0]
    assert row["ratio"] == pytest.approx(row["band_4"] / row["band_3"])


def test_a_model_of_landsat_fields_maps_the_files_of_another_scene(run, scene):
    def files(date):
        names = [scene.folder / f"LC08_190027_{date}_SR_B{n}.tif" for n in range(2, 6)]
        return list(map(write_raster, names, scene.values))

    table = extract(run, scene, "t.gpkg", RASTERS=files(20210704))
    given = {"SAMPLES": table, "RASTERS": files(20220809)[::-1], "OUTPUT": scene.folder / "map.tif"}
    run("train_classical", **given, MODEL=scene.folder / "m.tgmodel")
    assert np.array_equal(read_raster(given["OUTPUT"]), scene.truth)


@pytest.mark.parametrize("source", ["TRAINING", "SAMPLES"])
def test_fractions_of_half_mixed_cells_are_learned_from_pure_ones(run, scene, source):
    labels = scene.areas if source == "TRAINING" else extract(run, scene, "t.gpkg")
    scene.values[:, 27:31, 5:10] = scene.signatures[:2].mean(axis=0)[:, None, None]
    given = {source: labels, "CLASS_FIELD": "class", "FOLDS": 0}
    outputs = {"MODEL": scene.folder / "m.tgmodel", "OUTPUT": scene.folder / "shares.tif"}
    run("train_fractions", RASTERS=[write_raster(scene.raster, scene.values)], **given, **outputs)
    assert read_raster(outputs["OUTPUT"])[:, 28, 7] == pytest.approx([0.5, 0.5, 0], abs=0.1)
