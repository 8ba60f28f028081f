import math

import numpy as np
import pytest
from osgeo import gdal
from scipy import ndimage

import terraglass.core as tg
from synthetic import NORTH, WEST, read_raster, write_raster
from terraglass.core.base.errors import InputError

ROWS, COLUMNS = np.indices((40, 50)).astype(float)


def terrain(path, **options):
    stack = tg.Stack.open([], terrain=path, **options)
    return dict(zip((band.name for band in stack.bands), stack.read().values))


def test_slope_and_aspect_agree_with_gdaldem(landscape, tmp_path):
    found = terrain(landscape.dem)
    for measure in ("slope", "aspect"):
        gdal.DEMProcessing(str(tmp_path / "peer.tif"), landscape.dem, measure)
        difference = (found[f"{measure} 3x3"] - read_raster(tmp_path / "peer.tif"))[1:-1, 1:-1]
        assert np.percentile(np.abs((difference + 180) % 360 - 180), 99) < 0.02


def test_relative_height_is_above_the_local_mean(landscape):
    heights = read_raster(landscape.dem).astype(float)
    expected = (heights - ndimage.uniform_filter(heights, 9))[4:-4, 4:-4]
    found = terrain(landscape.dem)["relative height 9x9"][4:-4, 4:-4]
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_a_plane_is_a_plane_at_every_scale_up_to_its_edges_and_holes(tmp_path):
    heights = 500 + 3 * COLUMNS + 4 * ROWS
    heights[10:15, 20:30] = np.nan
    found = terrain(write_raster(tmp_path / "dem.tif", heights))
    for window in ("3x3", "9x9", "25x25"):
        expected = {"slope": 26.565, "aspect": 323.13, "curvature": 0, "relative height": 0}
        for measure, value in expected.items():
            np.testing.assert_allclose(found[f"{measure} {window}"][heights > 0], value, atol=1e-3)


def test_a_dome_has_its_curvature_and_level_ground_no_aspect(tmp_path):
    dome = -1e-3 * ((10 * COLUMNS) ** 2 + (10 * ROWS) ** 2)
    found = terrain(write_raster(tmp_path / "dome.tif", dome))
    assert [found[f"curvature {w}"][20, 25] for w in ("3x3", "25x25")] == pytest.approx(
        [0.4] * 2, 1e-4
    )
    assert (terrain(write_raster(tmp_path / "level.tif", ROWS * 0 + 7))["aspect 9x9"] == -1).all()


@pytest.mark.parametrize(
    ("epsg", "transform", "width", "height"),
    [
        # On WGS 84 at 60°, a degree of longitude is 55,800 m and one of latitude 111,412 m.
        (4326, (10, 1e-4, 0, 60.002, 0, -1e-4), 5.5800, 11.1412),
        (3857, (0, 20, 0, 8_400_138, 0, -20), 20 * 55_800 / 111_319.5, 10 * 111_412 / 111_319.5),
        (0, (0, 2, 0, 0, 0, -4), 2, 4),
    ],
)
def test_distances_are_metres_on_the_ground(tmp_path, epsg, transform, width, height):
    found = terrain(write_raster(tmp_path / "dem.tif", ROWS - COLUMNS, transform, epsg))
    slope = math.degrees(math.atan(math.hypot(1 / width, 1 / height)))
    assert found["slope 3x3"][20, 25] == pytest.approx(slope, rel=1e-3)
    assert found["aspect 3x3"][20, 25] == pytest.approx(
        math.degrees(math.atan2(height, width)), 1e-3
    )


def test_cells_of_degrees_narrow_towards_the_pole(tmp_path):
    path = write_raster(tmp_path / "dem.tif", 1000 * COLUMNS, (0, 2, 0, 81, 0, -2), 4326)
    gradient = np.tan(np.radians(terrain(path)["slope 3x3"][:, 25]))
    assert gradient[10] == pytest.approx(1000 / (2 * 55_800), rel=2e-3)
    assert gradient[0] == pytest.approx(1000 / (2 * 19_394), rel=2e-3)


def test_heights_are_in_the_unit_of_the_crs_unless_the_band_or_the_user_says(tmp_path):
    path = write_raster(tmp_path / "dem.tif", 10 * COLUMNS, (2e6, 10, 0, 7e5, 0, -10), 2264)
    assert terrain(path)["slope 3x3"][5, 5] == pytest.approx(45)
    in_metres = math.degrees(math.atan(1 / 0.3048006))
    assert terrain(path, height_unit=1)["slope 3x3"][5, 5] == pytest.approx(in_metres)
    dataset = gdal.Open(path, gdal.GA_Update)
    dataset.GetRasterBand(1).SetUnitType("metre")
    del dataset
    assert terrain(path)["slope 3x3"][5, 5] == pytest.approx(in_metres)


@pytest.mark.parametrize("steps", [(10, 0, 0, 10), (8, 6, 6, -8)], ids=["south-up", "rotated"])
def test_aspect_counts_from_north_on_any_grid(tmp_path, steps):
    a, b, d, e = steps
    rising_north = 0.1 * (d * COLUMNS + e * ROWS)
    found = terrain(write_raster(tmp_path / "dem.tif", rising_north, (WEST, a, b, NORTH, d, e)))
    np.testing.assert_allclose(found["aspect 3x3"], 180, atol=1e-3)


def test_the_elevation_is_an_input_once_whatever_bands_says(landscape):
    for rasters in ([landscape.image], [landscape.image, landscape.dem]):
        stack = tg.Stack.open(rasters, bands="2", terrain=landscape.dem, terrain_radii=1)
        assert [band.name for band in stack.bands[:3]] == ["image green", "dem", "slope 3x3"]


def test_an_image_is_not_taken_for_an_elevation(landscape):
    with pytest.raises(InputError, match="must have one band"):
        tg.Stack.open([landscape.dem], terrain=landscape.image)
