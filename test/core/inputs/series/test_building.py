"""A series from files in the layouts that users have, against `numpy.interp`."""

import tracemalloc
from datetime import date, timedelta

import numpy as np
import pytest
from osgeo import gdal

import terraglass.core as tg
from awkward_files import write_climate
from synthetic import CELL, NORTH, WEST, read_raster, write_raster
from tasks import TASKS
from terraglass.core.base.errors import CancelledError, InputError, LimitError
from terraglass.core.inputs.series import reading
from terraglass.core.inputs.series.building import build_series

DAYS = [date(2020, 4, 3) + timedelta(days) for days in (0, 5, 20, 33, 41, 57)]
RNG = np.random.default_rng(0)
VALUES = RNG.integers(500, 5000, (6, 2, 40, 50)).astype(np.uint16)  # dates, bands, rows, columns
CLOUDS = RNG.random((6, 40, 50)) < 0.4
CLOUDS[:, 3, 4] = True


def interpolated(values, clear, days, targets):
    """Return (targets, rows, columns) for one band's (dates, rows, columns)."""
    times, wanted = (np.array([day.toordinal() for day in own]) for own in (days, targets))
    result = np.full((len(targets), *values.shape[1:]), np.nan)
    for row, column in zip(*np.nonzero(clear.any(axis=0))):
        seen = clear[:, row, column]
        result[:, row, column] = np.interp(wanted, times[seen], values[seen, row, column])
    return result


def dates_of(path):
    dataset = gdal.Open(str(path))
    bands = [dataset.GetRasterBand(number + 1) for number in range(dataset.RasterCount)]
    return sorted({date.fromisoformat(band.GetMetadataItem("DATE")) for band in bands})


def check(path, clouds=CLOUDS, bands=(0, 1)):
    expected = [interpolated(VALUES[:, band], ~clouds, DAYS, dates_of(path)) for band in bands]
    np.testing.assert_allclose(read_raster(path), np.concatenate(expected), rtol=1e-5)


def images(folder, pattern="scene_{:%Y%m%d}", **options):
    return [
        write_raster(folder / f"{pattern.format(day)}.tif", values, **options)
        for day, values in zip(DAYS, VALUES)
    ]


def masks(folder, pattern="cloud_{:%Y-%m-%d}", clear=0, cloud=1):
    return [
        write_raster(
            folder / f"{pattern.format(day, i)}.tif", np.where(own, cloud, clear).astype(np.uint16)
        )
        for i, (day, own) in enumerate(zip(DAYS, CLOUDS))
    ]


@pytest.fixture
def out(tmp_path):
    return tmp_path / "series.tif"


def test_a_raster_for_each_date_in_any_order(tmp_path, out):
    rasters, count = images(tmp_path, names=["red", "nir"]), tmp_path / "count.tif"
    series = build_series(rasters[::-1], out, masks=masks(tmp_path), count=count)
    check(out)
    assert series.band_names[:2] == ["red Apr 01", "red Apr 11"]
    assert series.band_names[-1] == "nir May 31"
    assert series.clear_share == pytest.approx(1 - CLOUDS.mean())
    assert np.array_equal(read_raster(count), (~CLOUDS).sum(axis=0))
    assert not tg.Stack.open(out).read().valid[3, 4]


@pytest.mark.parametrize(
    ("image", "mask", "flags"),
    [
        ("T33TVL_{:%Y%m%d}T100031_B0{}_10m", "T33TVL_{:%Y%m%d}T100031_SCL_20m", (4, 9)),
        (
            "LC08_L2SP_190028_{:%Y%m%d}_20200820_02_T1_SR_B{}",
            "LC08_L2SP_190028_{:%Y%m%d}_20200820_02_T1_QA_PIXEL",
            (21824, 22280),
        ),
    ],
)
def test_a_file_for_each_band_with_the_products_mask_among_them(image, mask, flags, tmp_path, out):
    rasters = [
        write_raster(tmp_path / f"{image.format(day, 4 + band)}.tif", VALUES[i, band])
        for band in (0, 1)
        for i, day in enumerate(DAYS)
    ]
    rasters += masks(tmp_path, mask, *flags)
    assert build_series(rasters, out).band_names[0] == "B4 Apr 01"
    check(out)
    build_series(rasters, out, bands="B05")
    check(out, bands=[1])


def test_one_raster_for_each_variable_with_a_band_for_each_date(tmp_path, out):
    names = [day.isoformat() for day in DAYS]
    rasters = [
        write_raster(tmp_path / f"{name}_2020.tif", VALUES[:, band], names=names)
        for band, name in enumerate(["ndvi", "ndwi"])
    ]
    clouds = write_raster(tmp_path / "clouds.tif", CLOUDS.astype(np.uint8))
    assert build_series(rasters, out, masks=clouds).band_names[-1] == "ndwi May 31"
    check(out)


def test_one_raster_of_all_dates_and_bands(tmp_path, out):
    cube = np.where(CLOUDS[:, None], 0, VALUES).reshape(12, 40, 50)
    names = [f"{day:%Y%m%d}_{band}" for day in DAYS for band in ("B4", "B8")]
    build_series(write_raster(tmp_path / "named.tif", cube, nodata=0, names=names), out)
    check(out)
    build_series(tg.Raster(write_raster(tmp_path / "bare.tif", cube), fill=0), out, dates=DAYS)
    check(out)


def test_stated_dates_and_masks_in_order(tmp_path, out):
    rasters = [write_raster(tmp_path / f"{i}.tif", values) for i, values in enumerate(VALUES)]
    clouds = masks(tmp_path, "mask{1}", clear=7, cloud=3)
    build_series(rasters, out, masks=clouds, mask_values="3", dates=", ".join(map(str, DAYS)))
    check(out)


def test_dates_from_metadata_and_from_folders(tmp_path, out):
    rasters = []
    for i, (day, values) in enumerate(zip(DAYS, VALUES)):
        folder = tmp_path / (str(day) if i % 2 else "abcdef"[i])
        folder.mkdir()
        rasters.append(write_raster(folder / "image.tif", values))
        items = {"TIFFTAG_DATETIME": "2024-01-01"} | ({} if i % 2 else {"DATE_ACQUIRED": str(day)})
        gdal.Open(rasters[-1], gdal.GA_Update).SetMetadata(items)
    build_series(rasters, out, masks=masks(tmp_path))
    check(out)


@pytest.mark.skipif(not gdal.GetDriverByName("netCDF"), reason="GDAL was built without NetCDF")
def test_dates_from_a_netcdf_time_axis(tmp_path, out):
    rain = VALUES[:2, 0, :6, :8].astype(np.int16)
    path = write_climate(tmp_path / "climate.nc", rain, rain[0])
    series = build_series(f'NETCDF:"{path}":rain', out, step=1, end="2020-01-02")
    assert series.dates == [date(2020, 1, 1), date(2020, 1, 2)]
    assert np.array_equal(read_raster(out), rain / 2)


def test_a_date_may_come_in_tiles_cover_a_part_or_have_an_undeclared_border(tmp_path, out):
    rasters, clouds = images(tmp_path), CLOUDS.copy()
    east = (WEST + 20 * CELL, CELL, 0, NORTH, 0, -CELL)
    write_raster(rasters[0], VALUES[0, ..., 20:], east)
    write_raster(rasters[1], VALUES[1, ..., :20])
    rasters.append(write_raster(tmp_path / "east_20200408.tif", VALUES[1, ..., 20:], east))
    write_raster(rasters[2], VALUES[2] * (np.arange(50) < 30))
    clouds[0, :, :20], clouds[2, :, 30:] = True, True
    build_series(rasters, out, masks=masks(tmp_path))
    check(out, clouds)


def test_a_coarser_date_and_mask_are_resampled(tmp_path, out):
    coarse = (WEST, 2 * CELL, 0, NORTH, 0, -2 * CELL)
    first = write_raster(tmp_path / "a_2020-04-01.tif", np.full((4, 4), 10.0))
    second = write_raster(tmp_path / "a_2020-04-21.tif", np.full((2, 2), 30.0), coarse)
    flags = [np.zeros((2, 2), np.uint8), np.eye(2, dtype=np.uint8)]
    clouds = [write_raster(tmp_path / f"m{i}.tif", own, coarse) for i, own in enumerate(flags)]
    build_series([first, second], out, masks=clouds)
    assert np.array_equal(read_raster(out)[1], np.kron([[10, 20], [20, 10]], np.ones((2, 2))))


@pytest.mark.parametrize("method", ["Interpolation", "Medians", "Percentiles"])
def test_the_result_depends_on_neither_the_windows_nor_the_extent(
    method, tmp_path, out, monkeypatch
):
    rasters, options = images(tmp_path), {"masks": masks(tmp_path), "method": method}
    build_series(rasters, out, **options)
    expected = read_raster(out)
    monkeypatch.setattr(reading, "_CUBE_BYTES", 10_000)
    build_series(rasters, out, **options)
    np.testing.assert_array_equal(read_raster(out), expected)
    build_series(rasters, out, bounds=(WEST + 70, NORTH - 300, WEST + 400, NORTH - 10), **options)
    np.testing.assert_array_equal(read_raster(out), expected[:, 1:30, 7:40])


def test_medians_and_percentiles_use_only_the_time_that_is_asked_for(tmp_path, out):
    rasters, span = images(tmp_path), {"start": "2020-04-05", "end": "2020-05-20", "bands": "1"}
    build_series(rasters, out, method="Medians", step=30, **span)
    expected = [np.median(VALUES[1:3, 0], axis=0), np.median(VALUES[3:5, 0], axis=0)]
    np.testing.assert_allclose(read_raster(out), expected)
    series = build_series(rasters, out, method="Percentiles", percentiles=[10, 50], **span)
    assert series.band_names == ["p10", "p50"]
    np.testing.assert_allclose(read_raster(out), np.percentile(VALUES[1:5, 0], [10, 50], 0), 1e-6)


@pytest.mark.parametrize("month", [1, 9])
def test_the_next_year_has_the_same_names_though_its_dates_differ(month, tmp_path, out):
    rasters, names = images(tmp_path), []
    for first in (date(2019, month, 4), date(2020, month, 17)):
        days = [first + timedelta(days) for days in (0, 20, 70, 100, 150, 186)]
        names.append(build_series(rasters, out, dates=days).band_names)
    assert names[0] == names[1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dates": "2020-01-01, 2020-01-05, 2020-01-09, 2020-02-01"}, "4 dates for 6 rasters"),
        ({"dates": "1/5/2020"}, "“1/5/2020” in DATES is not a date"),
        ({"dates": ["2020-01-01"] * 6}, "a series needs several"),
        ({"start": "2021-01-01"}, "holds none of the rasters' time"),
        ({"step": 0}, "STEP"),
        ({"percentiles": "10, 200"}, "PERCENTILES"),
        ({"bands": "B9"}, "There is no band “B9”"),
        ({"mask_values": "SCL"}, "but no masks"),
    ],
)
def test_bad_settings_are_named(options, message, tmp_path, out):
    with pytest.raises(InputError, match=message):
        build_series(images(tmp_path), out, **options)


def test_bad_inputs_are_named_and_leave_no_file(tmp_path, out):
    rasters = images(tmp_path)
    undated = write_raster(tmp_path / "dem.tif", VALUES[0])
    lone = write_raster(tmp_path / "x_20200701_B8.tif", VALUES[0, 0])
    far = write_raster(tmp_path / "far_20200701.tif", VALUES[0], epsg=32634)
    old = write_raster(tmp_path / "LE07_L2SP_190028_20200401_SR_B4.tif", VALUES[0, 0])
    new = write_raster(tmp_path / "LC08_L2SP_190028_20200409_SR_B4.tif", VALUES[1, 0])
    cases = {
        "No date was found for “dem”": ([*rasters, undated], []),
        "“B8” are on at most half": ([*rasters, lone], []),
        "“far_20200701” lie far apart": ([*rasters, far], []),
        "“nir”, “red” are on at most half": ([old, new], []),
        "no mask for “2020-05-30”": (rasters, masks(tmp_path)[:-1]),
        "No cell is clear": (rasters, masks(tmp_path, "q{:%Y%m%d}", clear=4)),
    }
    for message, (given, clouds) in cases.items():
        with pytest.raises(InputError, match=message):
            build_series(given, out, masks=clouds)
    with pytest.raises(LimitError, match="STEP"):
        build_series(rasters, out, step=1, end="2024-01-01")
    with pytest.raises(CancelledError):
        build_series(rasters, out, progress=tg.Progress(is_cancelled=lambda: True))
    with pytest.raises(InputError, match="an input"):
        build_series(rasters, rasters[0])
    assert not list(tmp_path.glob("*series*"))


def test_a_long_time_without_a_clear_image_is_a_warning(tmp_path, out):
    dates = ["2020-01-05", "2020-01-25", "2020-02-10", "2020-05-02", "2020-05-20", "2020-06-09"]
    rasters, clouds, warnings = images(tmp_path), masks(tmp_path, "mask{1}"), []
    options = {"masks": clouds, "dates": dates, "progress": tg.Progress(warn=warnings.append)}
    build_series(rasters, out, start="2020-05-01", count=tmp_path / "count.tif", **options)
    assert np.array_equal(read_raster(tmp_path / "count.tif"), (~CLOUDS[3:]).sum(axis=0))
    assert not warnings
    build_series(rasters, out, **options)
    assert warnings[0].startswith("From 2020-02-10 to 2020-05-02 no image is clear")


def test_memory_does_not_grow_with_the_scene(tmp_path, out, monkeypatch):
    monkeypatch.setattr(reading, "_CUBE_BYTES", 2**20)
    peaks, tiled = [], ["TILED=YES", "BLOCKXSIZE=128", "BLOCKYSIZE=128"]
    for side in (256, 768):
        values = np.resize(VALUES, (2, side, side))
        rasters = [write_raster(tmp_path / f"{day}.tif", values, options=tiled) for day in DAYS]
        tracemalloc.start()
        build_series([tg.Raster(path, fill="none") for path in rasters], out)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < peaks[0] + 768**2 * 6 * 2  # a quarter of the scene in Float32


def test_slovenia_agrees_with_numpy_and_maps_every_cell(real_data, tmp_path, out):
    folder = real_data / "slovenia_series"
    build_series(folder / "ndvi.tif", out, masks=folder / "clouds.tif")
    file, clear = gdal.Open(str(folder / "ndvi.tif")), read_raster(folder / "clouds.tif") == 0
    days = [date.fromisoformat(file.GetRasterBand(n + 1).GetDescription()[:10]) for n in range(68)]
    assert not clear[7:9].any()  # the two images of one day, which numpy could not take
    expected = interpolated(file.ReadAsArray()[:, ::5], clear[:, ::5], days, dates_of(out))
    np.testing.assert_allclose(read_raster(out)[:, ::5], expected, atol=1e-6)
    assert tg.Stack.open(out).read().valid.all()


@pytest.mark.slow
@pytest.mark.parametrize("method", ["MLP", "Forest"])
def test_slovenia_is_mapped_well_from_its_raw_dates(method, real_data, tmp_path, out):
    if method == "Forest":
        pytest.importorskip("sklearn")
    task = TASKS["slovenia"](real_data, tmp_path)
    build_series(task.rasters, out, masks=real_data / "slovenia_series/clouds.tif")
    task.rasters = [str(out)]
    stack = task.stack()
    model = tg.train(getattr(tg, method)(), stack, task.samples(stack), folds=0).model
    assert task.accuracy(model) >= 0.915


def band_files(folder, pattern, names, values=VALUES, **options):
    return [
        write_raster(folder / f"{pattern.format(day, name)}.tif", plane, **options)
        for day, planes in zip(DAYS, values)
        for name, plane in zip(names, planes)
    ]


@pytest.mark.parametrize(
    ("pattern", "names"),
    [("HLS.S30.T33TVL.{:%Y%j}T100031.v2.0.{}", ["B04", "B8A"]), ("{:%Y%m%d}_{}_b1", ["VV", "VH"])],
)
def test_different_bands_are_never_averaged(pattern, names, tmp_path, out):
    files = band_files(tmp_path, pattern, names)
    build_series(files, out, masks=masks(tmp_path), units="As stored")
    check(out)


def test_bands_that_nothing_tells_apart_are_refused(tmp_path, out):
    rasters = [tg.Raster(path, "OUTPUT") for path in band_files(tmp_path, "{}_{}", "ab")]
    with pytest.raises(InputError, match="both called “OUTPUT”"):
        build_series(rasters, out)


@pytest.mark.parametrize("product", ["SCL", "QA_PIXEL"])
def test_images_that_are_named_after_their_mask_are_images(product, tmp_path, out):
    values = np.where(CLOUDS[:, None], 0, VALUES)
    build_series(band_files(tmp_path, "{}_{}", [f"NDVI_{product}_masked"], values, nodata=0), out)
    check(out, bands=[0])


def test_an_empty_scl_is_a_mask_like_those_of_the_other_dates(tmp_path, out):
    clouds = CLOUDS.copy()
    clouds[2] = True
    codes = np.where(clouds, 9, 4).astype(np.uint8)
    codes[2] = 0
    scl, lines = band_files(tmp_path, "{}_{}", ["SCL"], codes[:, None]), []
    build_series([*images(tmp_path), *scl], out, progress=tg.Progress(log=lines.append))
    check(out, clouds)
    assert any("“2020-04-03_SCL”" in line and "cloud" in line for line in lines)


def test_a_snow_depth_of_zero_is_no_gap(tmp_path, out):
    snow = VALUES[:, :1].astype(np.int16)
    snow[2:, :, :, :20] = 0
    build_series(band_files(tmp_path, "{}_{}", ["snow"], snow, nodata=-9999), out)
    expected = interpolated(snow[:, 0], np.ones_like(CLOUDS), DAYS, dates_of(out))
    np.testing.assert_allclose(read_raster(out), expected, rtol=1e-5)
