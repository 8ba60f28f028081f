"""Files whose tags, placing or layout mislead."""

import os

import numpy as np
import pytest
from osgeo import gdal

import real_rasters
from awkward_files import as_rgba, write_climate, write_with_rpcs
from synthetic import CELL, NORTH, WEST, write_raster
from terraglass.core.base.errors import InputError
from terraglass.core.base.progress import Progress
from terraglass.core.rasters.aligned import AlignedRasters
from terraglass.core.rasters.source import Raster

pytestmark = pytest.mark.usefixtures("gdal_mode")


def noise(*shape, dtype=np.uint8):
    return np.random.default_rng(0).integers(1, 250, shape).astype(dtype)


def test_measurements_that_are_tagged_alpha_are_an_input_and_mask_nothing(tmp_path):
    values = noise(4, 30, 40)
    values[3, :5] = 0
    path = as_rgba(write_raster(tmp_path / "a.tif", values))
    stack = AlignedRasters.open(path, bands="1-4")
    assert np.array_equal(stack.read().values, values)
    assert stack.read().valid.all()
    assert stack.base.has_measured_alpha
    as_before = AlignedRasters.open(Raster(path, alpha_is_mask=True)).read()
    assert np.array_equal(as_before.values, values[:3])
    assert np.array_equal(as_before.valid, values[3] > 0)


def test_an_alpha_band_with_a_soft_edge_is_still_a_mask(tmp_path):
    values = noise(4, 30, 40)
    values[3] = np.clip((np.arange(40) - 15) * 50, 0, 255)
    cells = AlignedRasters.open(as_rgba(write_raster(tmp_path / "a.tif", values))).read()
    assert len(cells.values) == 3
    assert np.array_equal(cells.valid, values[3] > 0)


@pytest.mark.parametrize(
    ("name", "full", "is_input"),
    [("tree cover", 100, True), ("snow", 255, True), ("", 100, True), ("Alpha", 255, False)],
)
def test_a_fourth_band_that_is_mostly_full_masks_only_if_it_can_be_an_opacity(
    name, full, is_input, tmp_path
):
    values = noise(4, 30, 40)
    values[3] = np.where(np.arange(40) < 8, 0, full)
    path = write_raster(tmp_path / "a.tif", values, names=["red", "green", "blue", name])
    stack, lines = AlignedRasters.open(as_rgba(path)), []
    stack.announce(Progress(log=lines.append))
    assert np.array_equal(stack.read().values, values[: 3 + is_input])
    assert np.array_equal(stack.read().valid, is_input | (values[3] > 0))
    assert any("Band 4 of “a”" in line and ("masks" in line) != is_input for line in lines)


def test_north_carolinas_infrared_is_an_input(real_data, tmp_path):
    scene = real_rasters.north_carolina(real_data)
    cells = AlignedRasters.open(as_rgba(scene.write(tmp_path / "nc.tif"))).read()
    assert np.array_equal(cells.values, scene.values)
    assert np.array_equal(cells.valid, scene.values.any(axis=0))


@pytest.mark.parametrize(
    ("sizes", "expected"),
    [
        ([60, 10, 10, 10, 20, 20, 20, 10, 20, 60, 60, 20, 20], 10),  # Sentinel-2
        ([60, 20, 20, 20, 20, 10], 20),
        ([30] * 6 + [1], 30),  # Landsat and a DEM
        ([30, 1], 30),
        ([10, 60, 60], 10),
    ],
)
def test_the_grid_is_the_first_unless_most_bands_are_finer(sizes, expected, tmp_path):
    paths = [
        write_raster(tmp_path / f"{i}.tif", noise(120 // s, 120 // s), (WEST, s, 0, NORTH, 0, -s))
        for i, s in enumerate(sizes)
    ]
    stack = AlignedRasters.open(paths)
    assert stack.grid.cell_size == (expected, expected)
    assert stack.grid_band == sizes.index(expected)
    assert AlignedRasters.open(paths, grid=paths[0]).grid.cell_size[0] == sizes[0]


def test_sentinel_files_in_their_natural_order_keep_the_finest_cells(real_data, tmp_path):
    scene, steps = real_rasters.sentinel(real_data), [6, 1, 1, 1, 2, 2, 2, 1, 2, 6, 2, 2]
    paths = [
        scene.write(tmp_path / f"{i}.tif", band[::step, ::step], cell=step)
        for i, (band, step) in enumerate(zip(scene.values, steps))
    ]
    assert AlignedRasters.open(paths).grid.window.shape == scene.values.shape[1:]


def test_an_image_is_placed_by_its_rpcs_and_is_nodata_around_its_outline(tmp_path):
    path = write_with_rpcs(tmp_path / "a.tif", noise(2, 50, 50))
    shown = gdal.AutoCreateWarpedVRT(gdal.Open(path))
    stack = AlignedRasters.open(Raster(path, fill="none"))
    assert [band.label for band in stack.bands] == ["red", "infrared"]
    assert stack.grid.is_in_degrees
    assert stack.grid.transform == pytest.approx(shown.GetGeoTransform())
    assert np.array_equal(stack.read().values, shown.ReadAsArray())
    assert np.array_equal(stack.read().valid, shown.ReadAsArray()[0] > 0)


@pytest.mark.parametrize(
    ("driver", "suffix", "options"),
    [
        ("PCIDSK", "pix", []),
        ("PCIDSK", "pix", ["INTERLEAVING=PIXEL"]),
        ("PCIDSK", "pix", ["INTERLEAVING=TILED", "TILESIZE=64"]),
        ("PCIDSK", "pix", ["INTERLEAVING=TILED", "COMPRESSION=RLE"]),
        ("PCIDSK", "pix", ["INTERLEAVING=TILED", "TILEVERSION=1", "TILESIZE=64"]),
        ("HFA", "img", []),
        ("EHdr", "bil", []),
        ("ENVI", "dat", []),
        ("RST", "rst", []),
        ("SAGA", "sdat", []),
        ("RRASTER", "grd", []),
        ("ERS", "ers", []),
        ("AAIGrid", "asc", []),
        ("NITF", "ntf", []),
        ("PNG", "png", []),
        ("BMP", "bmp", []),
        ("GPKG", "gpkg", ["TILE_FORMAT=PNG"]),
    ],
)
def test_a_file_is_read_when_whole_and_named_when_cut_short(driver, suffix, options, tmp_path):
    values, path = noise(1, 600, 600), str(tmp_path / f"cut.{suffix}")
    original = write_raster(tmp_path / "original.tif", values)
    gdal.Translate(path, original, format=driver, creationOptions=options)
    assert np.array_equal(AlignedRasters.open(path).read().values[:1], values)
    largest = max(tmp_path.glob("cut*"), key=os.path.getsize)
    os.truncate(largest, largest.stat().st_size // 2)
    with pytest.raises(InputError, match="“cut"):
        AlignedRasters.open(path).read()


def test_bands_of_nothing_but_nodata_are_left_out_by_name(tmp_path):
    values = noise(224, 20, 30, dtype=np.int16)
    values[[0, 1, 107]], values[[108, 223]] = -1, -9999
    stack = AlignedRasters.open(write_raster(tmp_path / "cube.tif", values, nodata=-1))
    assert np.array_equal(stack.read().values, np.delete(values, [0, 1, 107, 108, 223], axis=0))
    assert stack.read().valid.all()
    assert len(stack.offered) == 224
    assert "“cube band 2”, “cube band 108”, “cube band 109”, “cube band 224”" in stack.warnings[0]


def test_a_band_with_a_little_data_between_the_patches_is_kept(tmp_path):
    values = np.ones((2, 1100, 1100), np.uint8)
    values[1], values[1, 130, 130] = 0, 7
    stack = AlignedRasters.open(write_raster(tmp_path / "a.tif", values, nodata=0))
    assert stack.read().table().tolist() == [[1, 7]]


def test_the_bad_bands_of_an_envi_file_are_left_out_unless_picked(tmp_path):
    path = str(tmp_path / "cube.dat")
    gdal.Translate(path, write_raster(tmp_path / "a.tif", noise(4, 20, 30)), format="ENVI")
    (tmp_path / "cube.dat.aux.xml").unlink(missing_ok=True)
    with open(tmp_path / "cube.hdr", "a") as header:
        header.write("bbl = {1, 0,\n 1.000000e+00, 0.000000e+00}\n")
    stack = AlignedRasters.open(path)
    assert stack.chosen == (0, 2)
    assert "the file marks them as bad: “cube Band 2”, “cube Band 4”" in stack.warnings[0]
    assert AlignedRasters.open(path, bands="1-2").chosen == (0, 1)


@pytest.mark.skipif(not gdal.GetDriverByName("netCDF"), reason="GDAL was built without NetCDF")
def test_the_variables_of_a_netcdf_file_are_its_bands(tmp_path):
    rain, heat = noise(2, 6, 8, dtype=np.int16), noise(6, 8, dtype=np.float32)
    rain[1, 2, 3] = -1
    stack = AlignedRasters.open(write_climate(tmp_path / "climate.nc", rain, heat))
    found = dict(zip((band.label for band in stack.bands), stack.read().values))
    assert sorted(found) == ["heat", "rain 2020-01-01", "rain 2020-01-02"]
    assert np.array_equal(found["rain 2020-01-01"], rain[0] / 2)
    assert np.array_equal(found["heat"], heat)
    assert np.array_equal(stack.read().valid, rain[1] > 0)
    assert stack.grid.bounds == (-0.5, 39.5, 7.5, 45.5)


def test_rasters_of_one_file_on_different_grids_are_listed(tmp_path):
    path = str(tmp_path / "both.gpkg")
    for name, cell in (("fine", CELL), ("coarse", 3 * CELL)):
        tif = write_raster(tmp_path / "a.tif", noise(9, 9), (WEST, cell, 0, NORTH, 0, -cell))
        options = [f"RASTER_TABLE={name}", "APPEND_SUBDATASET=YES"]
        gdal.Translate(path, tif, format="GPKG", creationOptions=options)
    with pytest.raises(InputError, match=r"on different grids: .*“coarse”"):
        AlignedRasters.open(path)


def test_one_path_needs_no_list(tmp_path):
    path = write_raster(tmp_path / "a.tif", noise(2, 5, 5))
    for given in (path, tmp_path / "a.tif", Raster(path)):
        assert len(AlignedRasters.open(given).bands) == 2


def test_a_reason_that_gdal_gives_in_another_encoding_is_told(tmp_path):
    source = write_raster(tmp_path / "gone.tif", noise(1, 20, 20))
    gdal.Translate(str(tmp_path / "a.vrt"), str(source), format="VRT")
    text = (tmp_path / "a.vrt").read_text().replace("gone.tif", "forêt.tif")
    (tmp_path / "a.vrt").write_bytes(text.encode("cp1252"))
    with pytest.raises(InputError, match=r"forêt\.tif"):
        AlignedRasters.open(tmp_path / "a.vrt").read()
