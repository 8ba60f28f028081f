"""Maps as polygons."""

import numpy as np
import pytest
from osgeo import gdal, ogr
from scipy import ndimage

import terraglass.core as tg
from synthetic import CELL, TRANSFORM, read_raster, write_raster
from terraglass.core.base.errors import CancelledError, InputError
from terraglass.core.rasters.class_map import ClassMap

NAMES = ["=1+1", "007", "it's <b>林"]


def patches(seed, shape=(40, 50), blur=1.0):
    """Return classes 1 to 3, with specks, corners that touch, and a hole of nodata."""
    noise = np.random.default_rng(seed).normal(size=(3, *shape))
    classes = np.uint8(ndimage.gaussian_filter(noise, (0, blur, blur)).argmax(axis=0) + 1)
    classes[5:9, 20:27] = 0
    return classes


def features(path):
    dataset = ogr.Open(str(path))
    return [(it.items(), it.GetGeometryRef().Clone()) for it in dataset.GetLayer(0)]


def hectares_by_code(rows):
    return np.bincount([it["code"] for it, _ in rows], [it["hectares"] for it, _ in rows])[1:]


@pytest.mark.parametrize("is_rounded", [False, True])
@pytest.mark.parametrize(("seed", "blur"), [(0, 0), (1, 0.7), (2, 2)])
def test_the_polygons_tile_the_map_without_gaps_overlaps_or_faults(
    tmp_path, seed, blur, is_rounded
):
    classes = patches(seed, blur=blur)
    source = write_raster(tmp_path / "map.tif", classes, nodata=0)
    found = tg.map_to_polygons(source, tmp_path / "map.gpkg", round_outlines=is_rounded)
    rows, whole = features(tmp_path / "map.gpkg"), ogr.Geometry(ogr.wkbMultiPolygon)
    assert found.polygons == len(rows) == sum(ndimage.label(classes == it)[1] for it in (1, 2, 3))
    for fields, shape in rows:
        assert shape.IsValid()
        assert fields["hectares"] == pytest.approx(shape.GetArea() / 10_000)
        whole.AddGeometry(shape)
    union, area = whole.UnionCascaded(), np.count_nonzero(classes) * CELL**2
    assert (union.GetArea(), whole.GetArea()) == pytest.approx((area, area), rel=1e-9)
    assert union.GetGeometryCount() == 2  # the edge of the map, and the hole
    expected = np.bincount(classes.ravel())[1:] * CELL**2 / 10_000
    assert hectares_by_code(rows) == pytest.approx(expected, rel=0.005 if is_rounded else 1e-9)
    burnt = gdal.Open(write_raster(tmp_path / "burnt.tif", 0 * classes), gdal.GA_Update)
    gdal.Rasterize(burnt, str(tmp_path / "map.gpkg"), attribute="code", layers=["map"])
    assert np.array_equal(burnt.ReadAsArray(), classes)


def test_a_rounded_disc_is_nearly_as_short_as_a_circle(tmp_path):
    disc = np.uint8(np.hypot(*np.indices((41, 41)) - 20) < 15) + 1
    tg.map_to_polygons(
        write_raster(tmp_path / "map.tif", disc), tmp_path / "a.gpkg", round_outlines=True
    )
    (shape,) = (shape for fields, shape in features(tmp_path / "a.gpkg") if fields["code"] == 2)
    assert shape.Boundary().Length() == pytest.approx(2 * np.pi * 15 * CELL, rel=0.03)


@pytest.mark.parametrize(
    ("epsg", "transform"),
    [
        (4326, (10, 0.5, 0, 70, 0, -0.5)),
        (3857, (1e6, 3e4, 0, 9e6, 0, -3e4)),
        (3035, (3e6, 1e4, 0, 4e6, 0, -1e4)),
        (3034, (3e6, 4e4, 0, 4e6, 0, -4e4)),
        (32633, (*TRANSFORM[:2], 3, TRANSFORM[3], 3, TRANSFORM[5])),
    ],
)
def test_hectares_are_those_on_the_ground(tmp_path, epsg, transform):
    source = write_raster(tmp_path / "map.tif", patches(0), transform, epsg, nodata=0)
    tg.map_to_polygons(source, tmp_path / "map.gpkg")
    expected = ClassMap.open(source, measured=True).hectares
    assert hectares_by_code(features(tmp_path / "map.gpkg")) == pytest.approx(expected, rel=1e-6)


def test_small_patches_join_a_neighbour_as_in_smoothing(tmp_path):
    source = write_raster(tmp_path / "map.tif", patches(0), nodata=0)
    tg.map_to_polygons(source, tmp_path / "map.gpkg", min_cells=12)
    tg.smooth_map(source, tmp_path / "smooth.tif", 1, min_cells=12)
    rows, cell = features(tmp_path / "map.gpkg"), CELL**2 / 10_000
    assert min(fields["hectares"] for fields, _ in rows) >= 12 * cell - 1e-9
    expected = np.bincount(read_raster(tmp_path / "smooth.tif").ravel())[1:] * cell
    assert hectares_by_code(rows) == pytest.approx(expected)


@pytest.mark.parametrize("is_rounded", [False, True])
@pytest.mark.parametrize("suffix", ["gpkg", "shp", "geojson", "csv"])
def test_names_stay_text_in_every_format(tmp_path, suffix, is_rounded):
    source = gdal.Open(write_raster(tmp_path / "map.tif", patches(0), nodata=0), gdal.GA_Update)
    source.GetRasterBand(1).SetCategoryNames(["", *NAMES])
    source = None
    path = tmp_path / f'it\'s a "map".{suffix}'
    tg.map_to_polygons(tmp_path / "map.tif", path, round_outlines=is_rounded)
    expected = {f"'{NAMES[0]}" if suffix == "csv" else NAMES[0], *NAMES[1:]}
    assert {fields["class"] for fields, _ in features(path)} == expected


def test_the_style_of_a_map_with_the_same_name_is_kept(scene, tmp_path):
    tg.classify(scene.model(tg.Classical()), scene.raster, tmp_path / "map.tif")
    style = (tmp_path / "map.qml").read_bytes()
    for name in ("map.gpkg", "map.shp", "other.shp"):
        tg.map_to_polygons(tmp_path / "map.tif", tmp_path / name)
    assert (tmp_path / "map.qml").read_bytes() == style
    assert 'label="forest"' in (tmp_path / "other.qml").read_text(encoding="utf-8")


def test_a_cancelled_run_leaves_the_earlier_file(tmp_path):
    source, shown = write_raster(tmp_path / "map.tif", patches(0), nodata=0), [0.0]
    (tmp_path / "a.geojson").write_text("earlier")
    progress = tg.Progress(show=shown.append, is_cancelled=lambda: shown[-1] > 0.5)
    with pytest.raises(CancelledError):
        tg.map_to_polygons(source, tmp_path / "a.geojson", progress=progress)
    assert (tmp_path / "a.geojson").read_text() == "earlier"


@pytest.mark.parametrize("name", ["Patches", "patches", "classes"])
def test_the_layer_bears_the_files_name_which_its_style_refers_to(tmp_path, name):
    source = write_raster(tmp_path / "map.tif", patches(0), nodata=0)
    tg.map_to_polygons(source, tmp_path / f"{name}.gpkg")
    dataset = ogr.Open(str(tmp_path / f"{name}.gpkg"))
    (style,) = dataset.GetLayer("layer_styles")
    assert dataset.GetLayer(0).GetName() == style["f_table_name"] == name


def test_an_extension_in_capitals_works_and_a_reserved_name_is_refused(tmp_path):
    source = write_raster(tmp_path / "map.tif", np.array([[1, 1, 2]], np.uint8))
    assert tg.map_to_polygons(source, tmp_path / "X.SHP").polygons == 2
    written = ogr.Open(str(tmp_path / "X.shp"))
    assert len(written.GetLayer(0)) == 2
    with pytest.raises(InputError, match="for itself"):
        tg.map_to_polygons(source, tmp_path / "layer_styles.gpkg")


def test_a_map_without_a_crs_is_written_under_a_name_that_is_not_english(tmp_path, gdal_mode):
    classes = write_raster(tmp_path / "map.tif", np.eye(2, dtype=np.uint8) + 1, epsg=None)
    for _ in range(2):  # the second run replaces the layer within its file
        tg.map_to_polygons(classes, tmp_path / "forêt.gpkg")
        assert len(tg.read_areas(tmp_path / "forêt.gpkg", "code", "").labels) == 4
