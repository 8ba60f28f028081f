"""Products give the reflectance that their metadata declares, in every form that they come in."""

import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import numpy as np
import pytest
from osgeo import gdal

import terraglass.core as tg
from made_products import KELVIN, SIDE, hls, landsat, sentinel
from synthetic import NORTH, WEST, write_raster
from terraglass.core.base.errors import InputError
from terraglass.core.rasters import scene_reader
from terraglass.core.rasters.grid import Window
from terraglass.core.rasters.source import Source

SIX = ["blue", "green", "red", "nir", "swir1", "swir2"]
TEN = [*SIX[:3], "rededge1", "rededge2", "rededge3", "nir", "nir08", *SIX[4:]]
S30 = ["coastal", *TEN[:6], "nir_broad", *SIX[3:]]
PRODUCTS = {
    "L2A ZIP": (lambda to: sentinel(to, packed=True), TEN),
    "L2A of 2021": (lambda to: sentinel(to, "20210612"), TEN),
    "L2A of 2021, processed again": (lambda to: sentinel(to, "20210612", baseline="05.00"), TEN),
    "L1C": (lambda to: sentinel(to, level="1C"), TEN),
    "L1C of 2021": (lambda to: sentinel(to, "20210612", "1C"), TEN),
    "Landsat 5": (lambda to: landsat(to, 5), SIX),
    "Landsat 5, level 1": (lambda to: landsat(to, 5, level=1), SIX),
    "Landsat 7, level 1": (lambda to: landsat(to, 7, level=1), SIX),
    "Landsat 8 tar": (lambda to: landsat(to, 8, packed=True), ["coastal", *SIX]),
    "Landsat 9, level 1": (lambda to: landsat(to, 9, level=1), ["coastal", *SIX]),
    "L30": (lambda to: hls(to / "granule", "L30"), ["coastal", *SIX]),
    "S30": (lambda to: hls(to / "granule", "S30"), S30),
}


def read(rasters, **options):
    """The bands by name, with NaN where a cell is not valid."""
    stack = tg.Stack.open(rasters, **options)
    cells = stack.read()
    stack.close()
    values = np.where(cells.valid, cells.values, np.nan)
    return {band.label: plane for band, plane in zip(stack.bands, values)}


def read_by_gdal(path):
    dataset = gdal.Open(str(path))
    bands = map(dataset.GetRasterBand, range(1, dataset.RasterCount + 1))
    return {band.GetDescription(): band.ReadAsArray() for band in bands}


def assert_reflectance(found, product, names, clear=None):
    assert list(found) == names
    for name in names:
        wanted = np.where(
            product.clear if clear is None else clear, product.reflectance[name], np.nan
        )
        np.testing.assert_allclose(found[name], wanted, atol=1e-6, err_msg=name)


@pytest.mark.parametrize("kind", PRODUCTS)
def test_a_product_gives_named_reflectance_without_clouds(kind, tmp_path, gdal_mode):
    make, names = PRODUCTS[kind]
    product = make(tmp_path)
    before = sorted(tmp_path.rglob("*"))
    found = read(product.path, indices="NDVI")
    assert sorted(tmp_path.rglob("*")) == before
    np.testing.assert_allclose(
        found.pop("NDVI")[product.clear], product.ndvi[product.clear], atol=1e-4
    )
    assert_reflectance(found, product, names)

    for suffix in ("vrt", "tif"):
        written = tmp_path / suffix / f"scene.{suffix}"
        tg.open_scene(product.path, written)
        assert_reflectance(read_by_gdal(written), product, names)
        assert_reflectance(read(written), product, names)


def test_every_path_to_a_product_opens_it(tmp_path):
    made = sentinel(tmp_path / "extracted"), landsat(tmp_path, 8), hls(tmp_path / "hls", "L30")
    (made[0].path / "manifest.safe").touch()
    forms = [
        [made[0].metadata, made[0].path / "manifest.safe", made[0].path.parent, f"{made[0].path}/"],
        [made[1].metadata.with_suffix(suffix) for suffix in (".txt", ".xml", ".json")],
        [],
    ]
    for product, paths in zip(made, forms):
        wanted = read(product.path)
        for path in paths:
            np.testing.assert_array_equal(read(path)["red"], wanted["red"])
        tg.open_scene(product.files["red"], tmp_path / "scene.vrt")
        np.testing.assert_array_equal(read(tmp_path / "scene.vrt")["nir"], wanted["nir"])


def test_a_scene_has_its_place_and_time(tmp_path):
    made = sentinel(tmp_path), landsat(tmp_path, 8), hls(tmp_path / "hls", "S30")
    sources = [Source.inspect(tg.Raster.of(product.path)) for product in made]
    assert [(it.name, it.scene.time) for it in sources] == [
        ("Sentinel-2 T33SVV 2023-06-12", datetime(2023, 6, 12, 10, 0, 31)),
        ("Landsat 8 190-035 2021-05-03", datetime(2021, 5, 3, 9, 39, 15)),
        ("HLS S30 T33SVV 2024-05-07", datetime(2024, 5, 7, 10, 0, 31)),
    ]


def test_thermal_and_other_bands_come_on_request(tmp_path):
    for product in (landsat(tmp_path, 5), hls(tmp_path / "hls", "L30")):
        found = read(product.path, bands="red, thermal")
        assert list(found) == ["red", "thermal"]
        np.testing.assert_allclose(found["thermal"][product.clear], KELVIN, atol=0.01)
    level_1 = read(landsat(tmp_path, 7, level=1).path, bands="*")
    assert list(level_1) == [*SIX, "thermal_radiance", "pan"]
    assert np.nanmedian(level_1["pan"]) == pytest.approx(0.07, abs=0.01)
    product = sentinel(tmp_path)
    tg.open_scene(product.path, tmp_path / "scene.vrt", bands="nir, coastal")
    assert_reflectance(read_by_gdal(tmp_path / "scene.vrt"), product, ["nir", "coastal"])


def test_a_formula_counts_bands_as_the_sensor_does(tmp_path):
    product = sentinel(tmp_path)
    tg.open_scene(product.path, tmp_path / "scene.vrt")
    for raster in (product.path, tmp_path / "scene.vrt"):
        found = read(raster, indices="ratio = B8 / B4")
        np.testing.assert_allclose(found["ratio"], found["nir"] / found["red"], rtol=1e-5)


def test_mask_values_choose_what_the_quality_band_leaves_out(tmp_path):
    product = sentinel(tmp_path)
    shadow = np.kron(gdal.Open(str(product.files["quality"])).ReadAsArray() == 3, np.ones((2, 2)))
    for values, clear in (("none", product.filled), ("8-10", product.clear | (shadow > 0))):
        assert_reflectance(
            read(tg.Raster(str(product.path), mask_values=values)), product, TEN, clear
        )
        tg.open_scene(product.path, tmp_path / "scene.vrt", mask_values=values)
        for reader in (read, read_by_gdal):
            assert_reflectance(reader(tmp_path / "scene.vrt"), product, TEN, clear)


def test_any_window_on_any_thread_gives_the_cells_of_the_whole(tmp_path):
    stack, random = tg.Stack.open(sentinel(tmp_path).path), np.random.default_rng(0)
    whole = stack.read(stack.grid.window.padded(10))
    places = [random.integers([-10, -10, 1, 1], [70, 70, 48, 48]).tolist() for _ in range(60)]
    windows = [Window(*place) for place in places]
    with ThreadPoolExecutor(4) as pool:
        for window, cells in zip(windows, pool.map(stack.read, windows)):
            rows, columns = window.shifted(10, 10).slices
            assert np.array_equal(cells.valid, whole.valid[rows, columns])
            assert np.array_equal(cells.table().T, whole.values[:, rows, columns][:, cells.valid])
    thinned = stack.read(stack.grid.window, (18, 18))
    assert np.mean(thinned.valid == whole.valid[13:-10:6, 13:-10:6]) > 0.95


def test_streaming_decodes_each_block_once(tmp_path, monkeypatch):
    stack, decoded = tg.Stack.open(sentinel(tmp_path).path), []
    stored = scene_reader._Cells._stored

    def counting(cells, box, shape):
        decoded.append((cells._file.path, box))
        return stored(cells, box, shape)

    monkeypatch.setattr(scene_reader._Cells, "_stored", counting)
    for window in stack.grid.window.tiles(48, 32):
        stack.read(window)
    assert len(decoded) == len(set(decoded)) == 4 * 4 + 7 * 4


def test_a_scene_is_resampled_to_another_grid(tmp_path):
    product = sentinel(tmp_path)
    grid = write_raster(tmp_path / "grid.tif", np.ones((18, 18)), (WEST, 60, 0, NORTH, 0, -60))
    found = read(product.path, grid=grid)
    for name in ("red", "swir1"):
        means = product.reflectance[name].reshape(18, 6, 18, 6).mean(axis=(1, 3))
        wanted = np.where(product.clear[::6, ::6], means, np.nan)
        np.testing.assert_allclose(found[name], wanted, atol=1e-5)


def test_neighbours_are_a_mosaic_of_the_bands_that_they_share(tmp_path):
    west = landsat(tmp_path / "both", 8)
    east = landsat(tmp_path / "both", 7, "20210511", west=WEST + SIDE - 360, row="036")
    vrts = [tmp_path / "west.vrt", tmp_path / "east.vrt"]
    for product, vrt in zip((west, east), vrts):
        tg.open_scene(product.path, vrt)
    for given in ([west.path, east.path], tmp_path / "both", vrts):
        found = read(given)
        assert list(found) == SIX
        np.testing.assert_allclose(
            found["nir"][10:, :24], west.reflectance["nir"][10:, :24], atol=1e-6
        )
        np.testing.assert_allclose(
            found["nir"][10:, 36:], east.reflectance["nir"][10:, 12:], atol=1e-6
        )
        assert not np.isnan(found["nir"][:, 24:36]).any()  # each fills the other's gaps


def test_a_folder_of_downloads_stands_for_them_all(tmp_path):
    landsat(tmp_path, 8, packed=True), landsat(tmp_path, 9, "20210511", packed=True)
    (tmp_path / "holiday.zip").write_text("cut short")
    assert len(tg.Stack.open(tmp_path).bands) == 14


def test_a_vrt_moves_with_its_product(tmp_path):
    product = landsat(tmp_path / "old", 8)
    tg.open_scene(product.path, tmp_path / "old/scene.vrt")
    (tmp_path / "old").rename(tmp_path / "new ü")
    for reader in (read, read_by_gdal):
        assert_reflectance(reader(tmp_path / "new ü/scene.vrt"), product, ["coastal", *SIX])
    shutil.rmtree(tmp_path / "new ü" / product.path.name)
    with pytest.raises(InputError, match=r"_02_T1_\w+\.TIF” has moved"):
        read(tmp_path / "new ü/scene.vrt")


def test_a_vrt_is_read_as_other_programs_leave_it(tmp_path):
    product, vrt = landsat(tmp_path, 5), tmp_path / "scene.vrt"
    tg.open_scene(product.path, vrt)
    dataset = gdal.Open(str(vrt))
    dataset.GetRasterBand(1).ComputeStatistics(False)  # which rewrites the file, as QGIS does
    dataset = None
    assert "STATISTICS" in vrt.read_text() and Source.inspect(tg.Raster.of(vrt)).scene
    assert_reflectance(read(vrt), product, SIX)
    gdal.Translate(str(tmp_path / "part.vrt"), str(vrt), srcWin=[3, 6, 20, 20], bandList=[4, 3])
    for name, values in read(tmp_path / "part.vrt").items():
        np.testing.assert_allclose(values, read(vrt)[name][6:26, 3:23], atol=1e-6)


def test_a_partial_download_has_the_bands_that_came(tmp_path):
    product = sentinel(tmp_path)
    for name in ("nir", "blue", "quality"):
        product.files[name].unlink()
    next(product.path.rglob("*B08_60m.jp2")).unlink()
    stack = tg.Stack.open(product.path, indices="NDVI")
    assert [band.label for band in stack.rasters.bands] == [it for it in TEN if it != "nir"]
    assert "“nir08”" in stack.recipe.describe(stack.bands)[0].replace(
        f"{stack.bands[0].layer} ", ""
    )
    assert ["“nir”" in stack.warnings[0], "clouds" in stack.warnings[1]] == [True, True]
    assert np.array_equal(stack.read().valid, product.filled)


@pytest.mark.parametrize("make", [sentinel, lambda to, **rest: landsat(to, 8, **rest)])
def test_an_archive_that_is_cut_short_is_refused(make, tmp_path, gdal_mode):
    path = make(tmp_path, packed=True).path
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2 + 100])
    with pytest.raises(InputError, match="damaged, or its download is not complete"):
        read(path)


@pytest.mark.parametrize(
    "target", ["../../secret", "/etc/secret", "/vsimem/a", "C:\\a", "a/../../b"]
)
def test_metadata_may_not_point_outside_its_product(target, tmp_path):
    products = sentinel(tmp_path), landsat(tmp_path, 8)
    listed = products[0].files["red"].relative_to(products[0].path).with_suffix("").as_posix()
    for product, name in zip(products, (listed, products[1].files["red"].name)):
        product.metadata.write_text(product.metadata.read_text().replace(name, target))
        with pytest.raises(InputError, match="outside its product"):
            read(product.metadata)


def test_a_band_file_may_not_be_a_vrt(tmp_path, gdal_mode):
    product = landsat(tmp_path, 8)
    outside = shutil.copy(product.files["red"], tmp_path / "outside.tif")
    gdal.Translate(str(product.files["red"]), str(outside), format="VRT")
    with pytest.raises(InputError, match=r"SR_B4\.TIF” cannot be opened"):
        read(product.path)


@pytest.mark.parametrize(
    ("old", "new"),
    [("</n1:General_Info>", ""), (">10000<", ">0<"), (">10000<", ">nan<"), ("START_TIME", "X")],
)
def test_damaged_metadata_is_named(old, new, tmp_path, gdal_mode):
    product = sentinel(tmp_path)
    product.metadata.write_text(product.metadata.read_text().replace(old, new))
    with pytest.raises(InputError, match=r"MTD_MSIL2A\.xml” is damaged"):
        read(product.path)


def test_what_is_no_product_says_so_and_other_archives_still_open(tmp_path):
    plain = write_raster(tmp_path / "dem.tif", np.arange(12.0).reshape(3, 4))
    with zipfile.ZipFile(tmp_path / "dem.zip", "w") as archive:
        archive.write(plain, "dem.tif")
    assert read(f"/vsizip/{tmp_path}/dem.zip/dem.tif")[""][2, 3] == 11
    landsat(tmp_path / "two", 8), landsat(tmp_path / "two", 5)
    for path, cause in (("dem.zip", "no product"), ("two", "2 products"), ("x", "does not exist")):
        with pytest.raises(InputError, match=cause):
            tg.open_scene(tmp_path / path, tmp_path / "scene.vrt")


def test_a_scene_may_not_replace_one_of_its_own_files(tmp_path):
    product = hls(tmp_path, "L30")
    with pytest.raises(InputError, match="also an input"):
        tg.open_scene(product.path, product.files["red"])
