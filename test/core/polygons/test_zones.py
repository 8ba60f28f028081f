"""Answers for zones, against the maps of cells."""

import json
from dataclasses import replace

import numpy as np
import pytest
from osgeo import gdal, ogr

import terraglass.core as tg
from synthetic import CELL, NORTH, WEST, box, point, read_raster, write_areas, write_raster
from tasks import split_task
from terraglass.core.base.errors import InputError
from zone_trials import trial

HECTARES = CELL**2 / 10_000


@pytest.fixture
def model(scene):
    return scene.model(tg.MLP())


@pytest.fixture
def amounts(scene, tmp_path):
    noise = np.random.default_rng(0).normal(0, 3, scene.truth.shape)
    labels = write_raster(tmp_path / "amounts.tif", 10.0 * scene.truth + noise)
    return tg.train(tg.ClassicalRegressor(), tg.sample_quantity(scene.stack(), labels, 300)).model


def rows_of(path):
    dataset = ogr.Open(str(path))
    return [feature.items() for feature in dataset.GetLayer(0)]


@pytest.mark.parametrize("epsg", [32633, 4326])
def test_each_zone_gets_the_mean_of_its_cells(scene, model, tmp_path, epsg):
    boxes = [(20, 5, 25, 30), (25, 10, 8, 10), (0, 0, 90, 60)]  # which overlap
    zones = write_areas(tmp_path / "zones.gpkg", [(box(*it), "x") for it in boxes], epsg)
    found = tg.summarise_zones(model, scene.raster, zones).columns
    paths = {key: tmp_path / f"{key}.tif" for key in ("output", "probabilities", "applicability")}
    tg.classify(model, scene.raster, **paths)
    classes, probabilities, unlike = map(read_raster, paths.values())
    for zone, (column, row, width, height) in enumerate(boxes):
        cells = np.s_[..., row : row + height, column : column + width]
        means = probabilities[cells].mean(axis=(1, 2))
        assert found["class"][zone] == scene.names[means.argmax()]
        assert found["runner_up"][zone] == scene.names[means.argsort()[-2]]
        assert found["confidence"][zone] == pytest.approx(means.max(), abs=1e-3)
        assert found["outside"][zone] == pytest.approx(np.mean(unlike[cells] > 1), abs=1e-3)
        areas = [found[f"ha_{name}"][zone] for name in scene.names]
        expected = np.bincount(classes[cells].ravel(), minlength=4)[1:] * HECTARES
        assert areas == pytest.approx(expected, abs=0.01)


def test_cells_on_the_edge_count_less_than_their_area(scene, model, tmp_path):
    # One whole cell of forest, and more than that in parts of crop cells.
    zones = write_areas(
        tmp_path / "zones.gpkg", [(f"MULTI{_parts(box(31, 27, 1, 1), box(10, 5.7, 4, 0.6))}", "x")]
    )
    found = tg.summarise_zones(model, scene.raster, zones).columns
    assert found["ha_crop"][0] == pytest.approx(2.4 * found["ha_forest"][0])
    assert found["class"][0] == "forest"


def _parts(*polygons):
    return f"POLYGON({', '.join(it.removeprefix('POLYGON') for it in polygons)})"


def test_tiny_empty_and_partly_missing_zones_keep_their_rows_and_fields(scene, model, tmp_path):
    values = scene.values.copy()
    values[:, :10] = 0
    raster, warnings = write_raster(tmp_path / "holed.tif", values, nodata=0), []
    shapes = [box(70.1, 30.1, 0.01, 0.01), box(5, 5, 10, 20), box(5, 0, 5, 5), box(900, 0, 5, 5)]
    zones = write_areas(
        tmp_path / "zones.gpkg", list(zip(shapes, ["Water ", "forest", "rice", None]))
    )
    path, progress = tmp_path / "answers.gpkg", tg.Progress(warn=warnings.append)
    tg.summarise_zones(model, raster, zones, path, declared_field="class", progress=progress)
    rows = rows_of(path)
    assert [it["class"] for it in rows] == ["Water ", "forest", "rice", None]
    assert [it["class_2"] for it in rows] == ["water", "crop", None, None]
    assert [it["disagrees"] for it in rows] == [0, 1, None, None]
    assert [it["covered"] for it in rows] == pytest.approx([1, 0.75, 0, 0], abs=1e-3)
    assert all(part in " ".join(warnings) for part in ("“rice”", "2 zones", "“class_2”"))


def test_a_quantity_has_a_mean_and_a_total_per_the_stated_area(scene, amounts, tmp_path):
    zones = write_areas(tmp_path / "zones.gpkg", [(box(10, 5, 60, 50), 1), (box(40, 9, 1, 1), 2)])
    paths = {key: tmp_path / f"{key}.tif" for key in ("output", "lower", "upper")}
    tg.predict(amounts, scene.raster, **paths)
    values, lower, upper = map(read_raster, paths.values())
    found = tg.summarise_zones(amounts, scene.raster, zones).columns
    assert found["mean"] == pytest.approx([values[5:55, 10:70].mean(), values[9, 40]])
    assert found["total"][0] == pytest.approx(values[5:55, 10:70].sum() * HECTARES)
    assert found["mean_lower"][1] == pytest.approx(lower[9, 40], rel=1e-4)
    assert found["mean_upper"][1] == pytest.approx(upper[9, 40], rel=1e-4)
    assert found["total_upper"] / found["total"] == pytest.approx(
        found["mean_upper"] / found["mean"]
    )
    for per, factor in (("Square metre", 10_000), ("Cell", 1 / HECTARES)):
        other = tg.summarise_zones(amounts, scene.raster, zones, per_area=per).columns
        assert other["total"] == pytest.approx(factor * found["total"])


def test_a_model_that_knows_no_correlation_gives_the_bounds_of_a_cell(scene, amounts, tmp_path):
    older, warnings = replace(amounts, samples=amounts.samples._replace(correlation=None)), []
    zones = write_areas(tmp_path / "zones.gpkg", [(box(0, 0, 90, 60), 1)])
    found = tg.summarise_zones(
        older, scene.raster, zones, progress=tg.Progress(warn=warnings.append)
    )
    tg.predict(older, scene.raster, upper=tmp_path / "upper.tif")
    assert found.columns["mean_upper"][0] == pytest.approx(
        read_raster(tmp_path / "upper.tif").mean()
    )
    assert "as wide as a cell's" in warnings[0]


def test_fractions_give_the_hectares_of_each_class(scene, tmp_path):
    model = tg.train(tg.MLP(), tg.mix_samples(scene.samples(), 1500), folds=0).model
    zones = write_areas(tmp_path / "zones.gpkg", [(box(0, 0, 45, 60), 1)])
    found = tg.summarise_zones(model, scene.raster, zones).columns
    tg.predict(model, scene.raster, tmp_path / "shares.tif")
    expected = read_raster(tmp_path / "shares.tif")[..., :45].sum(axis=(1, 2)) * HECTARES
    assert [found[f"ha_{name}"][0] for name in scene.names] == pytest.approx(expected, rel=1e-4)
    assert found["class"][0] == "crop"


def test_zones_that_cannot_be_answered_are_refused(scene, model, tmp_path):
    cases = {"no polygons": point(3, 3), "Check its CRS": box(900, 0, 5, 5)}
    for number, (words, shape) in enumerate(cases.items()):
        zones = write_areas(tmp_path / f"{number}.gpkg", [(shape, "a")])
        with pytest.raises(InputError, match=words):
            tg.summarise_zones(model, scene.raster, zones, tmp_path / "answers.gpkg")
    with pytest.raises(InputError, match="none match"):
        tg.summarise_zones(model, scene.raster, zones, declared_field="class")
    with pytest.raises(InputError, match="also an input"):
        tg.summarise_zones(model, scene.raster, scene.areas, scene.areas)
    assert not (tmp_path / "answers.gpkg").exists()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["short", "long", "long, kriged"])
def test_the_bounds_cover_made_fields_and_narrow_on_large_zones(tmp_path, name):
    coverages, widths = np.mean([trial(name, seed, tmp_path) for seed in range(16)], axis=0)
    assert coverages.min() >= 0.85
    assert name == "long" or widths[-1] <= 0.2


@pytest.mark.slow
def test_the_bounds_cover_pattersons_slope_length(real_data, tmp_path):
    method = tg.ForestRegressor(trees=40)
    trials = [trial("patterson", seed, tmp_path, real_data, method) for seed in range(16)]
    coverages, widths = np.mean(trials, axis=0)
    assert coverages.min() >= 0.85
    assert widths[-1] <= 0.2


def test_one_answer_for_each_of_ferganas_fields_beats_the_map_of_cells(real_data, tmp_path):
    task = split_task("fergana_crops", real_data, tmp_path)
    model = tg.train(tg.MLP(), task.samples(task.stack()), folds=0).model
    tg.map_to_polygons(real_data / "tasks/fergana_crops/test.tif", tmp_path / "fields.gpkg")
    found = tg.summarise_zones(model, task.rasters, tmp_path / "fields.gpkg", declared_field="code")
    wrong = np.average(found.columns["disagrees"].astype(float), weights=found.columns["mapped_ha"])
    assert 1 - wrong >= task.accuracy(model)


def write_geojson(path, *properties):
    shape = json.loads(ogr.CreateGeometryFromWkt(box(5, 5, 5, 5)).ExportToJson())
    features = [{"type": "Feature", "properties": it, "geometry": shape} for it in properties]
    crs = {"type": "name", "properties": {"name": "EPSG:32633"}}
    path.write_text(json.dumps({"type": "FeatureCollection", "crs": crs, "features": features}))
    return path


def test_invalid_polygons_and_collections_count_each_place_once(scene, model, tmp_path):
    def bow_tie(west, side):
        east, south = west + side, NORTH - side
        ring = f"{west} {NORTH},{east} {south},{east} {NORTH},{west} {south},{west} {NORTH}"
        return f"POLYGON(({ring}))"

    shapes = [
        bow_tie(WEST, CELL),
        bow_tie(WEST - 5 * CELL, 10 * CELL),
        f"MULTI{_parts(box(0, 0, 10, 10), box(5, 5, 10, 10))}",
        f"GEOMETRYCOLLECTION({box(0, 0, 10, 10)}, {point(20, 20)})",
        f"POLYGON(({WEST} {NORTH},{WEST + 9} {NORTH - 9},{WEST} {NORTH}))",
    ]
    zones = write_areas(tmp_path / "zones.gpkg", [(it, 1) for it in shapes])
    found = tg.summarise_zones(model, scene.raster, zones).columns
    assert found["mapped_ha"] / HECTARES == pytest.approx([0.5, 25, 175, 100, 0])
    assert found["covered"] == pytest.approx([1, 0.5, 1, 1, 0])


def test_a_long_edge_follows_its_curve_in_the_rasters_crs(scene, model, tmp_path):
    values = scene.values.copy()
    values[:, 43:] = 0
    raster = write_raster(tmp_path / "wide.tif", values, (1e5, 1e4, 0, 6e6, 0, -1e4), nodata=0)
    strip = ogr.CreateGeometryFromWkt("POLYGON((11 50,19 50,19 50.3,11 50.3,11 50))")
    shapes = [(strip.ExportToWkt(), 1)]
    strip.Segmentize(0.01)
    zones = write_areas(tmp_path / "zones.gpkg", [*shapes, (strip.ExportToWkt(), 2)], 4326, 4326)
    plain, dense = tg.summarise_zones(model, raster, zones).columns["mapped_ha"]
    assert plain == pytest.approx(dense, rel=0.02)


@pytest.mark.parametrize("west", [-180, 0, 170])
@pytest.mark.parametrize(("epsg", "left"), [(32660, 7e5), (32631, 1e5)])
def test_a_zone_may_lie_across_the_seam_of_the_world(scene, model, tmp_path, west, epsg, left):
    raster = write_raster(tmp_path / "world.tif", scene.values, (west, 4, 0, 60, 0, -2), 4326)
    right = left + 2e5
    shape = f"POLYGON(({left} 1e5,{right} 1e5,{right} 2e5,{left} 2e5,{left} 1e5))"
    zones = write_areas(tmp_path / "zones.gpkg", [(shape, 1)], epsg, epsg)
    found = tg.summarise_zones(model, raster, zones).columns
    assert found["mapped_ha"][0] == pytest.approx(2e6, rel=0.01)
    assert found["covered"][0] == 1


@pytest.mark.parametrize("suffix", ["gpkg", "shp", "geojson", "csv"])
def test_awkward_fields_keep_their_values(scene, model, tmp_path, suffix):
    own = {
        "Name": "a",
        "name": "b",
        "fid": "c",
        "tg_fid": "d",
        "针叶林和阔叶林": "e",
        "针叶林和草地": "f",
    }
    zones = write_geojson(
        tmp_path / "zones.geojson", *({**own, "id": it, "list": ["x,y", "林"]} for it in (-1, 1))
    )
    tg.summarise_zones(model, scene.raster, zones, tmp_path / f"answers.{suffix}")
    rows = rows_of(tmp_path / f"answers.{suffix}")
    assert [it["id"] for it in rows] == [-1, 1]
    assert [it for it in rows[0].values() if it in own.values()] == list(own.values())
    assert (rows[0]["name_2"], rows[0]["fid"], rows[0]["class"]) == ("b", "c", "crop")
    items = rows[0]["list"]
    assert (json.loads(items) if isinstance(items, str) else items) == ["x,y", "林"]


def test_no_heading_of_a_csv_file_is_a_formula(scene, model, tmp_path):
    zones = write_geojson(tmp_path / "zones.geojson", {"=1+1": 2})
    tg.summarise_zones(model, scene.raster, zones, tmp_path / "answers.csv")
    assert rows_of(tmp_path / "answers.csv")[0]["'=1+1"] == 2


def test_a_shapefile_gets_the_polygons_of_a_layer_of_mixed_shapes(scene, model, tmp_path):
    shapes = [point(1, 1), box(0, 0, 2, 2), f"GEOMETRYCOLLECTION({box(0, 0, 3, 3)}, {point(5, 5)})"]
    zones = write_areas(tmp_path / "zones.gpkg", [(it, 1) for it in shapes])
    tg.summarise_zones(model, scene.raster, zones, tmp_path / "answers.shp")
    dataset = ogr.Open(str(tmp_path / "answers.shp"))
    areas = [(it := row.GetGeometryRef()) and it.GetArea() for row in dataset.GetLayer(0)]
    assert areas == [None, 4 * CELL**2, 9 * CELL**2]


def test_a_field_named_geom_is_written_into_an_existing_geopackage(scene, model, tmp_path):
    areas = write_areas(tmp_path / "areas.gpkg", [(box(2, 2, 9, 9), "a")])
    zones = tmp_path / "zones.shp"
    gdal.VectorTranslate(str(zones), str(areas))
    file = ogr.Open(str(zones), update=True)
    file.GetLayer(0).AlterFieldDefn(0, ogr.FieldDefn("geom"), ogr.ALTER_NAME_FLAG)
    del file
    for _ in range(2):
        tg.summarise_zones(model, scene.stack(), zones, tmp_path / "answers.gpkg")
    written = ogr.Open(str(tmp_path / "answers.gpkg"))
    assert [(it["geom"], it["class"]) for it in written.GetLayer("answers")] == [("a", "crop")]


def test_layers_whose_names_are_not_english_are_read_and_written(scene, model, tmp_path, gdal_mode):
    zones, output = tmp_path / "zones.gpkg", tmp_path / "участки.gpkg"
    gdal.VectorTranslate(str(zones), str(scene.areas), layerName="forêt")
    for _ in range(2):  # the second run replaces the layer within its file
        tg.summarise_zones(model, scene.raster, zones, output)
        assert len(tg.read_areas(output, "class_2", "").labels) == len(scene.features)
