"""Reading any classified raster: its legend, and its areas on the ground."""

import math

import numpy as np
import pytest
from osgeo import gdal

from synthetic import write_raster
from terraglass.core.base.errors import InputError
from terraglass.core.rasters.class_map import ClassMap
from terraglass.core.rasters.styles import paletted_style
from terraglass.core.targets.legend import Legend, MapClass

MAJOR, ECCENTRICITY = 6_378_137.0, 0.0818191908426215


def zone_hectares(south, north, degrees_wide):
    """Between two parallels on WGS 84, by the closed formula."""

    def from_equator(latitude):
        sine = ECCENTRICITY * math.sin(math.radians(latitude))
        return (sine / (1 - sine**2) + math.atanh(sine)) * (1 - ECCENTRICITY**2) / ECCENTRICITY

    span = from_equator(north) - from_equator(south)
    return MAJOR**2 / 2 * math.radians(degrees_wide) * span / 1e4


def measured(path, values, transform, epsg):
    return ClassMap.open(write_raster(path, values, transform, epsg), measured=True).hectares


def halves(rows, columns):
    return np.repeat(np.uint8([1, 2]), rows // 2 * columns).reshape(rows, columns)


def test_areas_in_degrees_are_those_on_the_ellipsoid(tmp_path):
    found = measured(tmp_path / "a.tif", halves(160, 40), (170, 0.5, 0, 90, 0, -0.5), 4326)
    assert found == pytest.approx([zone_hectares(50, 90, 20), zone_hectares(10, 50, 20)], rel=1e-4)


def test_areas_in_web_mercator_are_those_on_the_ground(tmp_path):
    found = measured(tmp_path / "a.tif", halves(100, 50), (0, 1e3, 0, 8.5e6, 0, -1e3), 3857)
    north, middle, south = np.degrees(np.arctan(np.sinh(np.array([8.5, 8.45, 8.4]) * 1e6 / MAJOR)))
    wide = math.degrees(5e4 / MAJOR)
    expected = [zone_hectares(middle, north, wide), zone_hectares(south, middle, wide)]
    assert found == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    ("epsg", "west", "north", "metres"),
    [(32633, 5e5, 4e6, 1), (2264, 2e6, 7e5, 1200 / 3937), (None, 0, 0, 1)],
)
def test_cells_of_a_true_projection_count_at_face_value(tmp_path, epsg, west, north, metres):
    found = measured(tmp_path / "a.tif", halves(10, 10), (west, 6, 8, north, 8, -6), epsg)
    # Without a CRS, areas are square map units.
    assert found == pytest.approx([0.5 * metres**2 if epsg else 5000] * 2)


@pytest.mark.parametrize("dtype", [np.int16, np.float32, np.float64])
def test_zero_and_negative_codes_are_classes(tmp_path, dtype):
    values = np.array([[0, 0, -3], [1000, 9, 0]], dtype)
    source = ClassMap.open(write_raster(tmp_path / "a.tif", values, nodata=9))

    assert source.legend.codes.tolist() == [-3, 0, 1000]
    assert source.cells.tolist() == [1, 3, 1]
    assert source.positions(source.grid.window).tolist() == [[1, 1, 0], [2, 3, 1]]


def test_a_table_without_declared_usages_gives_names_and_colours(tmp_path):
    path = write_raster(tmp_path / "a.tif", np.uint8([[4, 7]]), nodata=0)
    table = gdal.RasterAttributeTable()
    table.CreateColumn("VALUE", gdal.GFT_Integer, gdal.GFU_Generic)
    table.CreateColumn("Class_Name", gdal.GFT_String, gdal.GFU_Generic)
    for name in ("Red", "Green", "Blue"):
        table.CreateColumn(name, gdal.GFT_Real, gdal.GFU_Generic)
    rows = [
        (0, "No data", 0, 0, 0),
        (4, "Moor", 1, 0, 0.2),
        (7, "Fen", 0, 1, 0),
        (9, "Ice", 1, 1, 1),
    ]
    for row, values in enumerate(rows):
        for column, value in enumerate(values):
            table.SetValueAsString(row, column, str(value))
    dataset = gdal.Open(path, gdal.GA_Update)
    dataset.GetRasterBand(1).SetDefaultRAT(table)
    del dataset

    legend = ClassMap.open(path, {7: ("7", "#123456"), 200: ("200", "#000000")}).legend
    assert legend.names == ["Moor", "Fen", "Ice"]
    assert legend.colours == ["#ff0033", "#123456", "#ffffff"]


def test_a_style_beside_the_file_names_its_classes(tmp_path):
    path = write_raster(tmp_path / "a.tif", np.uint8([[4, 7]]))
    legend = Legend((MapClass(4, 'Moor > "fen" & é', "#102030"), MapClass(7, "7", "#ffffff")))
    (tmp_path / "a.qml").write_text(paletted_style(legend), encoding="utf-8")
    assert ClassMap.open(path).legend == legend


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (np.float32([[1, 2.5]]), "look like measurements"),
        (np.arange(600, dtype=np.int16)[None], "limit is 500"),
        (np.ones((3, 2, 2), np.uint8), "has 3 bands"),
        (np.float32([[np.nan]]), "all are nodata"),
        (np.int32([[1, 2**31 - 1]]), "too large for a class"),
    ],
)
def test_a_raster_that_is_no_map_of_classes_is_refused(tmp_path, values, message):
    with pytest.raises(InputError, match=message):
        ClassMap.open(write_raster(tmp_path / "a.tif", values))
