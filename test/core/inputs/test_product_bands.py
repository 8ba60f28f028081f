"""The band files of products, given loose: their masks, their reflectance, and series of them."""

import shutil

import numpy as np
import pytest
from osgeo import gdal

import terraglass.core as tg
from made_products import hls, landsat, sentinel
from synthetic import read_raster, write_raster
from terraglass.core.base.errors import AmbiguousInputError, InputError


def index_of(rasters, name="NDVI", **options):
    cells = tg.Stack.open(rasters, indices=name, **options).read()
    return np.where(cells.valid, cells.values[-1], np.nan)


def assert_ndvi(found, product):
    np.testing.assert_allclose(found[product.clear], product.ndvi[product.clear], atol=1e-4)


def bands_of(product, *names):
    return [product.files[name] for name in names or ("red", "nir")]


def copied_out(files, folder):
    folder.mkdir(exist_ok=True)
    return [shutil.copy(file, folder) for file in files]


def series_of(rasters, tmp_path, **options):
    """Each variable's median over the south of the crop, for each step."""
    series = tg.build_series(rasters, tmp_path / "series.tif", **options)
    values = read_raster(tmp_path / "series.tif")
    crop = values[:, values.shape[1] // 2 :, : values.shape[2] // 3]
    found = {}
    for name, value in zip(series.band_names, np.median(crop, axis=(1, 2))):
        found.setdefault(name.split()[0], []).append(value)
    return found


def test_of_all_the_files_of_a_bundle_the_quality_bands_mask_and_are_no_inputs(tmp_path):
    product = landsat(tmp_path, 8)
    stack = tg.Stack.open(sorted(product.path.glob("*.TIF")))
    assert [band.name[41:] for band in stack.bands] == [
        *(f"SR_B{n}" for n in range(1, 8)),
        "ST_B10",
    ]
    cells = stack.read()
    assert np.array_equal(cells.valid, product.clear)
    assert np.array_equal(cells.values[3], read_raster(product.files["red"]))  # stored numbers


def test_a_quality_band_is_an_input_if_its_kind_is_stated(tmp_path):
    product = landsat(tmp_path, 8)
    stack = tg.Stack.open(bands_of(product, "red", "nir", "quality"), bands="3:categorical")
    assert len(stack.bands) == 3 and np.array_equal(stack.read().valid, product.filled)


def test_bands_that_only_sound_like_a_product_stay_inputs(tmp_path):
    values = np.random.default_rng(0).normal(50, 9, (3, 30, 30))
    stack = tg.Stack.open(
        write_raster(tmp_path / "climate.tif", values, names=["cld", "scl", "tmp"])
    )
    assert len(stack.bands) == 3


def test_fmask_masks_by_its_bits_unless_it_holds_classes(tmp_path):
    product = hls(tmp_path, "S30")
    stack = tg.Stack.open(sorted(tmp_path.glob("*.tif")))
    assert len(stack.bands) == 13 and np.array_equal(stack.read().valid, product.clear)
    classes = np.arange(36, dtype=np.uint8).reshape(6, 6) % 5
    image = write_raster(tmp_path / "image.tif", np.ones((6, 6)))
    mask = write_raster(tmp_path / "fmask.tif", classes)
    assert np.array_equal(tg.Stack.open(image, mask=mask).read().valid, classes == 0)


@pytest.mark.parametrize(
    "make",
    [
        sentinel,
        lambda to: sentinel(to, "20210612"),
        lambda to: sentinel(to, "20210612", "1C", baseline="05.00"),
        lambda to: landsat(to, 8),
        lambda to: landsat(to, 9, level=1),
        lambda to: landsat(to, 5, level=1),
        lambda to: hls(to, "S30"),
    ],
)
def test_indices_take_scale_and_offset_from_the_metadata_beside_the_files(make, tmp_path):
    product = make(tmp_path / "download")
    assert_ndvi(index_of(bands_of(product)), product)
    nir, red = product.reflectance["nir"], product.reflectance["red"]
    savi = 1.5 * (nir - red) / (nir + red + 0.5)
    found = index_of(bands_of(product), "SAVI")
    np.testing.assert_allclose(found[product.clear], savi[product.clear], atol=1e-4)


def test_files_that_were_copied_out_ask_and_each_answer_is_taken(tmp_path):
    made = {
        "Sentinel-2 with 1,000 added": sentinel(tmp_path),
        "Landsat level 1": landsat(tmp_path, 9, level=1),
    }
    for answer, product in made.items():
        files = copied_out(bands_of(product), tmp_path / answer)
        with pytest.raises(AmbiguousInputError, match="BAND_ROLES") as refusal:
            index_of(files)
        assert tg.available_indices(tg.Stack.open(files)) == []
        assert_ndvi(
            index_of(files, band_roles=refusal.value.answers[answer]["BAND_ROLES"]), product
        )
        shutil.copy(product.metadata, tmp_path / answer)
        assert_ndvi(index_of(files), product)


def test_dark_cells_do_not_decide_the_offset(tmp_path):
    product = sentinel(tmp_path)
    values = np.array([read_raster(file) for file in bands_of(product)])
    values[:, 60:80, 60:80] = 40
    named = write_raster(tmp_path / f"{product.path.stem}.tif", values, names=["B4", "B8"])
    assert index_of(named)[100, 10] == pytest.approx(product.ndvi[100, 10], abs=1e-4)
    with pytest.raises(AmbiguousInputError):
        index_of(write_raster(tmp_path / "sentinel2.tif", values, names=["B4", "B8"]))


def test_a_copy_that_an_offset_would_make_negative_has_none(tmp_path):
    product = sentinel(tmp_path, "20210612")
    values = np.array([read_raster(file) for file in bands_of(product)])
    name = "S2A_MSIL2A_20230612T100031_N0509_R122_T33SVV_harmonised.tif"
    assert_ndvi(index_of(write_raster(tmp_path / name, values, names=["B4", "B8"])), product)


@pytest.mark.parametrize("roles", ["Landsat 8", "red = 4, nir = 5"])
def test_merged_landsat_bands_ask(roles, tmp_path):
    product = landsat(tmp_path, 8)
    values = [read_raster(file) for file in sorted(product.path.glob("*SR_B*.TIF"))]
    merged = write_raster(tmp_path / "merged.tif", values)
    with pytest.raises(AmbiguousInputError) as refusal:
        index_of(merged, band_roles=roles)
    answer = refusal.value.answers["Landsat level 2"]["BAND_ROLES"]
    assert_ndvi(index_of(merged, band_roles=answer), product)


def test_raw_files_of_the_copernicus_browser_are_scaled_by_65536(tmp_path):
    reflectance = {"B02": 0.03, "B04": 0.04, "B08": 0.41}
    files = [
        write_raster(
            tmp_path / f"2023-06-12-00_00_2023-06-12-23_59_Sentinel-2_L2A_{code}_(Raw).tiff",
            np.full((8, 8), round(value * 65_536), np.uint16),
        )
        for code, value in reflectance.items()
    ]
    evi = 2.5 * (0.41 - 0.04) / (0.41 + 6 * 0.04 - 7.5 * 0.03 + 1)
    np.testing.assert_allclose(index_of(files, "EVI"), evi, atol=1e-4)


@pytest.mark.parametrize("count", [14, 128])
def test_many_numbered_bands_are_no_sentinel(count, tmp_path):
    values = np.random.default_rng(0).random((count, 8, 8))
    image = write_raster(tmp_path / "a.tif", values, names=[f"B{n + 1:02}" for n in range(count)])
    for bands in ("", "4, 8, 12"):
        with pytest.raises(InputError, match="which band is nir"):
            index_of(image, bands=bands)


def test_a_role_goes_to_the_band_of_its_own_name(tmp_path):
    names = ["coastal_blue", "blue", "green", "red", "nir08", "nir"]
    values = np.float32([0.01, 0.04, 0.08, 0.05, 0.5, 0.4])[:, None, None] * np.ones((8, 8))
    image = write_raster(tmp_path / "image.tif", values, names=names)
    np.testing.assert_allclose(index_of(image, "EVI"), 2.5 * 0.35 / (0.4 + 0.3 - 0.3 + 1), 1e-5)


@pytest.fixture(scope="module")
def new_year(tmp_path_factory):
    folder = tmp_path_factory.mktemp("new_year")
    return [sentinel(folder, day) for day in ("20220110", "20220120", "20220130", "20220209")]


def test_a_series_across_25_january_2022_has_no_jump(new_year, tmp_path):
    loose = [file for it in new_year for file in bands_of(it, "red", "nir", "quality")]
    forms = (
        ([it.path for it in new_year], "red", {}),
        (new_year[0].path.parent, "red", {}),
        (loose, "B4", {}),
        ([new_year[0].path, *loose[3:]], "red", {"bands": "red, nir"}),
        (copied_out(loose, tmp_path / "bare"), "B4", {"units": "Offset since 2022"}),
    )
    for rasters, red, options in forms:
        np.testing.assert_allclose(series_of(rasters, tmp_path, **options)[red], 0.05, atol=0.001)
        assert np.array_equal(~np.isnan(read_raster(tmp_path / "series.tif")[0]), new_year[0].clear)
        stack = tg.Stack.open(tmp_path / "series.tif", indices="NDVI")
        ndvi = stack.read().values[len(stack.rasters.bands) :, 54:, :36]
        np.testing.assert_allclose(np.median(ndvi, axis=(1, 2)), [0.37 / 0.47] * 6, atol=0.01)


def test_a_series_asks_where_its_dates_may_be_in_different_units(new_year, tmp_path):
    bare = copied_out([file for it in new_year for file in bands_of(it)], tmp_path / "bare")
    for rasters in (bare, [*bands_of(new_year[0]), *bare[2:4]]):
        with pytest.raises(AmbiguousInputError, match="UNITS"):
            series_of(rasters, tmp_path)
    assert series_of(bare[:4], tmp_path)["B4"][0] == pytest.approx(500, abs=5)
    assert series_of(bare, tmp_path, units="As stored")["B4"][-1] == pytest.approx(1500, abs=5)


@pytest.mark.parametrize("as_files", [False, True])
def test_a_series_pairs_the_bands_of_two_sensors_by_what_they_measure(as_files, tmp_path):
    hls(tmp_path / "hls", "L30", "2024128"), hls(tmp_path / "hls", "S30", "2024150")
    landsat(tmp_path / "landsat", 7), landsat(tmp_path / "landsat", 8, "20210527")
    for folder in (tmp_path / "hls", tmp_path / "landsat"):
        files = [it for it in sorted(folder.rglob("*")) if it.suffix.lower() == ".tif"]
        found = series_of(files if as_files else folder, tmp_path)
        assert not {"rededge1", "Fmask", "SZA", "EMIS"} & set(found)
        for name, value in {"blue": 0.04, "red": 0.05, "nir": 0.42, "swir2": 0.1}.items():
            np.testing.assert_allclose(found[name], value, rtol=0.03)


@pytest.mark.parametrize("name", ["MOD13Q1.A2020{}.NDVI", "ndvi_2020_{}"])
def test_the_fill_of_modis_is_a_gap(name, tmp_path):
    values = np.random.default_rng(0).integers(5000, 5100, (3, 20, 20)).astype(np.int16)
    values[:, 0], values[1, 5:8, 5:8] = -1900, -3000  # water, and a hole
    days = zip((113, 129, 145), values)
    files = [write_raster(tmp_path / f"{name.format(day)}.tif", plane) for day, plane in days]
    tg.build_series(files, tmp_path / "series.tif")
    series = read_raster(tmp_path / "series.tif")
    assert series[:, 1:].min() >= 5000 and np.all(series[:, 0] == -1900)


def test_a_depth_of_3000_metres_stays_data(tmp_path):
    depths = (-3200 + np.arange(400).reshape(20, 20)).astype(np.int16)
    assert tg.Stack.open(write_raster(tmp_path / "depth.tif", depths)).read().valid.all()


def test_the_sub_layer_of_a_real_product_is_masked_by_its_scl(real_data):
    (metadata,) = (real_data / "products").glob("S2A_MSIL2A*.SAFE/MTD_MSIL2A.xml")
    layers = [uri for uri, _ in gdal.Open(str(metadata)).GetSubDatasets() if ":60m:" in uri]
    assert layers
    stack = tg.Stack.open(layers)
    assert not any(word in band.label for band in stack.bands for word in ("SCL", "AOT", "WVP"))
    assert stack.rasters.masks[0].band.quality == "SCL"


def test_tiles_of_two_baselines_get_no_common_offset(tmp_path):
    east = sentinel(tmp_path, "20210612", baseline="05.00", west=501_080, tile="T33SWV")
    with pytest.raises(InputError, match="do not store their reflectance alike"):
        index_of([*bands_of(sentinel(tmp_path, "20210612")), *bands_of(east)])


def test_ones_own_raster_stays_an_input_beside_a_bundle(tmp_path):
    product, depths = landsat(tmp_path, 8), np.random.default_rng(0).random((36, 36))
    own = write_raster(tmp_path / "snw_depth.tif", depths, (500_000, 30, 0, 4e6, 0, -30))
    stack = tg.Stack.open([*bands_of(product, "red", "nir", "swir1", "quality"), own])
    assert stack.bands[-1].name == "snw_depth"


def test_the_metadata_answers_whether_zeros_are_a_fill(tmp_path):
    product = landsat(tmp_path, 8)
    others = np.random.default_rng(0).random((3, 36, 36))
    climate = write_raster(tmp_path / "climate.tif", others, (500_000, 30, 0, 4e6, 0, -30))
    stack = tg.Stack.open([*bands_of(product, "red", "nir", "swir1"), climate])
    assert np.array_equal(stack.read().valid, product.filled)


def test_a_series_of_downloads_goes_on_without_a_band_that_one_lacks(tmp_path):
    (
        landsat(tmp_path / "in", 8),
        landsat(tmp_path / "in", 8, "20210519").files["swir1"].write_text(""),
    )
    warnings = []
    found = series_of(tmp_path / "in", tmp_path, progress=tg.Progress(warn=warnings.append))
    assert "swir1" not in found and "swir2" in found
    assert "2021-05-19” lacks the bands “swir1”" in warnings[0]
    assert not any("no masks" in warning for warning in warnings)
