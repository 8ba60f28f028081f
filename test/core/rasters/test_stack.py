"""Alignment and nodata, against GDAL's own warper and values worked out by hand."""

import numpy as np
import pytest
from osgeo import gdal

from synthetic import CELL, NORTH, TRANSFORM, WEST, read_raster, write_raster
from terraglass.core.base.errors import InputError
from terraglass.core.base.progress import Progress
from terraglass.core.inputs.stack import Stack
from terraglass.core.rasters.aligned import AlignedRasters
from terraglass.core.rasters.bands import Kind
from terraglass.core.rasters.grid import Window
from terraglass.core.rasters.overview import overview
from terraglass.core.rasters.source import Raster

pytestmark = pytest.mark.usefixtures("gdal_mode")


def noise(*shape, seed=0):
    return np.random.default_rng(seed).uniform(100, 200, shape).astype(np.float32)


def cells_of(size, column=0.0, row=0.0):
    return (WEST + column * CELL, size, 0, NORTH - row * CELL, 0, -size)


@pytest.fixture
def base(tmp_path):
    return write_raster(tmp_path / "base.tif", noise(40, 60, seed=9))


def test_the_grid_is_the_first_rasters_over_the_common_extent(base, tmp_path):
    other = write_raster(tmp_path / "other.tif", noise(50, 50), cells_of(CELL, 20, -15))
    stack = AlignedRasters.open([base, other])

    assert (stack.grid.width, stack.grid.height) == (40, 35)
    assert stack.grid.transform == cells_of(CELL, 20)
    assert np.array_equal(stack.read().values[0], read_raster(base)[:35, 20:])
    assert np.array_equal(stack.read().values[1], read_raster(other)[15:, :40])


def test_finer_inputs_are_averaged(base, tmp_path):
    fine = noise(160, 240)
    stack = AlignedRasters.open(
        [base, write_raster(tmp_path / "fine.tif", fine, cells_of(CELL / 4))]
    )
    expected = fine.reshape(40, 4, 60, 4).mean(axis=(1, 3))
    np.testing.assert_allclose(stack.read().values[1], expected, rtol=1e-5)


@pytest.mark.parametrize(("kind", "method"), [(Kind.CONTINUOUS, "bilinear"), (Kind.ANGLE, "near")])
def test_coarser_inputs_in_another_crs_match_gdalwarp(kind, method, base, tmp_path):
    coarse = write_raster(tmp_path / "utm.tif", noise(30, 40), cells_of(30, -20, -20))
    degrees = str(tmp_path / "degrees.tif")
    gdal.Warp(degrees, coarse, dstSRS="EPSG:4326")
    stack = AlignedRasters.open([base, Raster(degrees, kind=kind)])
    expected = gdal.Warp(
        "", degrees, format="MEM", dstSRS="EPSG:32633", outputBounds=stack.grid.bounds,
        width=60, height=40, resampleAlg=method, errorThreshold=0,
    ).ReadAsArray()  # fmt: skip

    assert np.mean(np.abs(stack.read().values[1] - expected) < 0.5) > 0.99


def test_a_given_grid_replaces_the_first_rasters(base, tmp_path):
    grid = write_raster(tmp_path / "grid.tif", noise(100, 100), cells_of(20))
    stack = AlignedRasters.open([base], grid=grid)
    expected = read_raster(base).reshape(20, 2, 30, 2).mean(axis=(1, 3))
    np.testing.assert_allclose(stack.read().values[0], expected, rtol=1e-5)


def test_a_whole_globe_covers_a_small_scene(base, tmp_path):
    longitudes = np.tile(np.arange(-179.5, 180, dtype=np.float32), (180, 1))
    globe = write_raster(tmp_path / "globe.tif", longitudes, (-180, 1, 0, 90, 0, -1), 4326)
    cells = AlignedRasters.open([base, globe]).read()
    assert cells.valid.shape == (40, 60)
    np.testing.assert_allclose(cells.values[1], 15, atol=0.01)


def test_rasters_that_do_not_overlap_are_named(base, tmp_path):
    far = write_raster(tmp_path / "far.tif", noise(5, 5), cells_of(CELL, 500, 500))
    with pytest.raises(InputError, match="“base” and “far” do not overlap"):
        AlignedRasters.open([base, far])


@pytest.mark.parametrize("size", [CELL, 2 * CELL], ids=["aligned", "warped"])
@pytest.mark.parametrize("fill", [-9999.9, np.nan, np.inf, -np.inf, -9.22e18, -3.4e38, 77])
def test_every_kind_of_nodata_is_invalid_and_blends_into_nothing(fill, size, base, tmp_path):
    values = noise(2, 40, 60)
    values[1, 5, 7] = fill
    path = write_raster(tmp_path / "holes.tif", values, cells_of(size), nodata=-9999.9)
    cells = AlignedRasters.open([base, Raster(path, nodata={2: [(77, 77)]})]).read()

    step = int(size / CELL)
    expected = np.ones((40, 60), dtype=bool)
    expected[5 * step : 6 * step, 7 * step : 8 * step] = False
    assert np.array_equal(cells.valid, expected)
    assert cells.table().min() >= 100
    assert cells.table().max() <= 200


@pytest.mark.parametrize("size", [CELL, 2 * CELL], ids=["aligned", "warped"])
@pytest.mark.parametrize("way", ["alpha", "mask"])
def test_alpha_and_mask_bands_mark_nodata_and_are_not_inputs(way, size, base, tmp_path):
    values = np.full((5 if way == "alpha" else 4, 40, 60), 255, dtype=np.uint8)
    values[-1, :3] = 0
    path = write_raster(tmp_path / "picture.tif", values, cells_of(size))
    dataset = gdal.Open(path, gdal.GA_Update)
    if way == "alpha":
        dataset.GetRasterBand(5).SetColorInterpretation(gdal.GCI_AlphaBand)
    else:
        dataset.CreateMaskBand(gdal.GMF_PER_DATASET)
        dataset.GetRasterBand(1).GetMaskBand().WriteArray(values[-1])
    del dataset
    cells = AlignedRasters.open([base, path]).read()

    assert len(cells.values) == 5
    assert np.flatnonzero(~cells.valid.all(axis=1)).tolist() == list(range(int(3 * size / CELL)))


def test_scale_and_offset_are_applied_after_nodata(tmp_path):
    stored = np.array([[-1, 0, 1000, 20000]], dtype=np.int16)
    path = write_raster(tmp_path / "packed.tif", stored, nodata=-1)
    dataset = gdal.Open(path, gdal.GA_Update)
    dataset.GetRasterBand(1).SetScale(1e-4)
    dataset.GetRasterBand(1).SetOffset(-0.1)
    del dataset
    np.testing.assert_allclose(AlignedRasters.open([path]).read().table().ravel(), [-0.1, 0, 1.9])


def test_signed_bytes_keep_their_sign(tmp_path):
    values = np.array([[-128, -3, 5]], dtype=np.int8)
    old = int(gdal.VersionInfo()) < 3_070_000
    stored, options = (values.view(np.uint8), ["PIXELTYPE=SIGNEDBYTE"]) if old else (values, [])
    path = write_raster(tmp_path / "signed.tif", stored, nodata=-128, options=options)
    assert AlignedRasters.open([path]).read().table().ravel().tolist() == [-3, 5]


def test_flat_ground_is_not_nodata_in_an_angle(base, tmp_path):
    aspect = np.full((40, 60), 90, dtype=np.float32)
    aspect[0, :3] = -9999, -1, np.nan
    path = write_raster(tmp_path / "aspect.tif", aspect, nodata=-9999)
    valid = AlignedRasters.open([base, Raster(path, kind=Kind.ANGLE)]).read().valid
    assert valid[0, :4].tolist() == [True, True, False, True]


@pytest.mark.parametrize("first", [0, 1])
def test_south_up_and_rotated_grids_line_up_with_others(first, base, tmp_path):
    values = read_raster(base)
    south_up = (WEST, CELL, 0, NORTH - 40 * CELL, 0, CELL)
    turned = (WEST, 0, CELL, NORTH, -CELL, 0)
    others = [
        write_raster(tmp_path / "south_up.tif", values[::-1], south_up),
        write_raster(tmp_path / "turned.tif", values.T, turned),
    ]
    stack = AlignedRasters.open([others[first], base, others[1 - first]])
    assert stack.grid.transform == (south_up, turned)[first]
    np.testing.assert_allclose(np.ptp(stack.read().values, axis=0), 0, atol=1e-3)


@pytest.mark.parametrize(
    ("driver", "name"), [("VRT", "a.vrt"), ("COG", "a.dat"), ("netCDF", "a.nc"), ("GPKG", "a.gpkg")]
)
def test_other_formats_read_the_same(driver, name, base, tmp_path):
    gdal.Translate(str(tmp_path / name), base, format=driver)
    uri = {"netCDF": 'NETCDF:"{}":Band1', "GPKG": "GPKG:{}:a"}.get(driver, "{}")
    stack = AlignedRasters.open([base, uri.format(tmp_path / name)])
    assert np.array_equal(*stack.read().values)
    assert "/" not in stack.bands[1].name


def test_a_raster_without_georeferencing_lies_where_qgis_draws_it(tmp_path):
    stack = AlignedRasters.open([write_raster(tmp_path / "photo.tif", noise(4, 6), None, None)])
    assert stack.grid.bounds == (0, -4, 6, 0)


@pytest.mark.parametrize("driver", ["GTiff", "ENVI", "JPEG", "PNG"])
@pytest.mark.parametrize("warped", [False, True])
def test_a_truncated_raster_is_named(driver, warped, tmp_path):
    whole = write_raster(tmp_path / "whole.tif", noise(300, 300).astype(np.uint8))
    path = tmp_path / "cut.img"
    gdal.Translate(str(path), whole, format=driver)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    grid = write_raster(tmp_path / "grid.tif", noise(150, 150), cells_of(20)) if warped else None
    with pytest.raises(InputError, match="“cut”"):
        AlignedRasters.open([path], grid=grid).read()


@pytest.mark.parametrize("size", [CELL, 7.0, 23.0])
def test_values_do_not_depend_on_the_window(size, tmp_path):
    base = write_raster(tmp_path / "base.tif", noise(300, 400))
    other = write_raster(tmp_path / "utm.tif", noise(600, 600), cells_of(size, -3.3, -2.1))
    gdal.Warp(str(tmp_path / "other.tif"), other, dstSRS="EPSG:3035")
    whole = Stack.open([base, other, tmp_path / "other.tif"], coordinates=True).read().values
    stack = Stack.open([base, other, tmp_path / "other.tif"], coordinates=True)
    for window in stack.grid.window.tiles(173, 91):
        rows = slice(window.row, window.row + window.height)
        columns = slice(window.column, window.column + window.width)
        assert np.array_equal(stack.read(window).values, whole[:, rows, columns], equal_nan=True)


def test_a_thinned_read_takes_the_nearest_cells(base, tmp_path):
    blocks = noise(8, 12)
    coarse = write_raster(tmp_path / "coarse.tif", blocks, cells_of(5 * CELL))
    grid, cells = overview(AlignedRasters.open([base, coarse]), 12)
    assert grid.transform == cells_of(5 * CELL)
    assert np.array_equal(cells.values[0], read_raster(base)[2::5, 2::5])
    assert np.array_equal(cells.values[1], blocks)


def test_coordinates_are_those_of_cell_centres(base):
    values = Stack.open([base], coordinates=True).read(Window(3, 2, 1, 1)).values
    assert values[1:].ravel().tolist() == [WEST + 35, NORTH - 25]


def test_a_mask_leaves_out_only_its_marked_cells(base, tmp_path):
    clouds = np.array([[0, 1, 255]], dtype=np.uint8)
    mask = write_raster(tmp_path / "clouds.tif", clouds, TRANSFORM, nodata=255)
    assert np.argwhere(~AlignedRasters.open([base], mask=mask).read().valid).tolist() == [[0, 1]]


@pytest.mark.parametrize(
    ("column", "bands", "warning"), [(0, 1, ""), (900, 1, "lies off"), (0, 2, "first band")]
)
def test_a_mask_that_cannot_act_in_full_draws_a_warning(column, bands, warning, base, tmp_path):
    clouds = write_raster(tmp_path / "clouds.tif", np.ones((bands, 2, 2)), cells_of(CELL, column))
    warnings = []
    AlignedRasters.open([base], mask=clouds).announce(Progress(warn=warnings.append))
    assert [warning in text for text in warnings] == [True] * bool(warning)


@pytest.mark.parametrize(
    ("selection", "expected"),
    [
        ("", "B2 B3 B8A soil"),
        ("1-2, SOIL:categorical", "B2 B3 soil*"),
        ("b8a; 1", "B2 B8A"),
        ("4:categorical", "B2 B3 B8A soil*"),
    ],
)
def test_bands_are_chosen_by_number_or_name(selection, expected, tmp_path):
    path = write_raster(tmp_path / "s2.tif", noise(4, 3, 3), names=["B2", "B3", "B8A", "soil"])
    bands = AlignedRasters.open([path], bands=selection).bands
    assert " ".join(b.label + "*" * (b.kind is Kind.CATEGORICAL) for b in bands) == expected


def test_an_unknown_band_is_refused_with_those_that_exist(base):
    with pytest.raises(InputError, match=r"no band “7”.*1 to 1.*“base”"):
        AlignedRasters.open([base], bands="7")
