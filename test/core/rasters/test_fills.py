"""Fills that files do not declare are nodata, and real zeros are data."""

import json
from dataclasses import replace

import numpy as np
import pytest
from osgeo import gdal

import real_rasters
import terraglass.core as tg
from synthetic import CELL, NORTH, WEST, read_raster, write_raster
from terraglass.core.base.errors import AmbiguousInputError, InputError
from terraglass.core.rasters.aligned import AlignedRasters, inspect_all
from terraglass.core.rasters.overview import overview
from terraglass.core.rasters.reader import Reader
from terraglass.core.rasters.source import Raster, Source
from terraglass.core.rasters.undeclared import fills_in

INSIDE = np.s_[..., 10:-10, 10:-10]


def measurements(bands=4, dtype=np.int16, shape=(60, 80), low=40, high=240):
    return np.random.default_rng(0).uniform(low, high, (bands, *shape)).astype(dtype)


def bordered(values, fill):
    framed = np.full_like(values, fill)
    framed[INSIDE] = values[INSIDE]
    return framed


def inside(shape=(60, 80)):
    return bordered(np.ones(shape, dtype=bool), False)


def valid(*rasters, **options):
    return AlignedRasters.open(rasters, **options).read().valid


def log_of(stack):
    lines = []
    stack.announce(tg.Progress(log=lines.append, warn=lines.append))
    return "\n".join(lines)


@pytest.mark.parametrize("bands", [1, 3, 6])
@pytest.mark.parametrize(
    ("fill", "dtype"),
    [
        (0, np.uint8),
        (0, np.uint16),
        (0, np.float32),
        (-9999, np.int16),
        (-9999, np.float32),
        (-32768, np.int16),
        (32767, np.int16),
        (65535, np.uint16),
        (-999, np.float64),
        (-(2**31), np.int32),
    ],
)
def test_a_border_is_nodata_and_the_log_says_so(fill, dtype, bands, tmp_path):
    stack = AlignedRasters.open(
        write_raster(tmp_path / "a.tif", bordered(measurements(bands, dtype), fill))
    )
    assert np.array_equal(stack.read().valid, inside())
    assert f"In “a”, the undeclared fill value {fill} " in log_of(stack)


def test_the_corners_of_a_turned_scene_in_a_file_for_each_band_are_nodata(tmp_path):
    rows, columns = np.indices((60, 80))
    scene = abs(rows - 30) / 30 + abs(columns - 40) / 40 < 1
    values = measurements(dtype=np.uint16) * scene
    values[2, 30, 30:40] = 0  # real zeros
    paths = [write_raster(tmp_path / f"B{i}.tif", band) for i, band in enumerate(values)]
    assert np.array_equal(valid(*paths), scene)


def test_zeros_in_some_bands_stay_data_beside_a_border(tmp_path):
    values = bordered(measurements(), 0)
    values[:3, 20:24, 20:24] = 0
    assert np.array_equal(valid(write_raster(tmp_path / "a.tif", values)), inside())


def test_holes_of_zero_in_many_bands_may_be_clouds_or_clearings_so_the_user_is_asked(tmp_path):
    values = measurements(6, np.uint16)
    values[:, 20:30, 20:30] = 0
    path = write_raster(tmp_path / "a.tif", values)
    with pytest.raises(AmbiguousInputError, match=r"“a”.*FILL") as asked:
        valid(path)
    masked, kept = (valid(Raster(path, fill=it["FILL"])) for it in asked.value.answers.values())
    assert np.array_equal(masked, values[0] > 0)
    assert kept.all()


@pytest.mark.parametrize("as_files", [False, True])
def test_a_raster_that_declares_its_nodata_keeps_its_zeros(as_files, tmp_path):
    metrics = bordered(measurements(5, np.float32), 0)
    metrics[:, 0, 0] = -9999
    parts = metrics if as_files else [metrics]
    paths = [write_raster(tmp_path / f"{i}.tif", it, nodata=-9999) for i, it in enumerate(parts)]
    table = AlignedRasters.open(paths).read().table()
    assert np.array_equal(table, metrics.reshape(5, -1).T[1:])


@pytest.mark.parametrize("as_files", [False, True])
def test_tree_cover_and_height_beside_an_image_keep_their_open_land(as_files, tmp_path):
    trees = measurements(2)
    trees[..., :24] = 0
    parts = trees if as_files else [trees]
    paths = [write_raster(tmp_path / f"trees{i}.tif", it) for i, it in enumerate(parts)]
    assert valid(write_raster(tmp_path / "image.tif", measurements()), *paths).all()


def test_band_files_with_a_border_are_an_image_unless_most_bands_have_data_there(tmp_path):
    bands = bordered(measurements(3), 0)
    paths = [write_raster(tmp_path / f"B{i}.tif", band) for i, band in enumerate(bands)]
    heights = write_raster(tmp_path / "dem.tif", measurements(1))
    assert np.array_equal(valid(*paths, heights), inside())
    with pytest.raises(AmbiguousInputError, match="“B0”, “B1”, “B2”"):
        valid(*paths, write_raster(tmp_path / "image.tif", measurements(6)))


def test_one_band_that_is_zero_along_one_edge_is_asked_about(tmp_path):
    snow = measurements(1)
    snow[..., :24] = 0
    with pytest.raises(AmbiguousInputError, match="FILL"):
        valid(write_raster(tmp_path / "snow.tif", snow))


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([3, 80, -999], {-999}),
        ([0.2, np.nan, -32767, -9999], {-32767, -9999}),
        ([*range(40), 65535], {65535}),
        ([-1400, -999, -620], set()),
        ([20_000, 32767, *range(40)], set()),
        ([0, 65535], set()),
    ],
)
def test_one_list_of_fills_serves_any_numbers(values, expected):
    assert fills_in(np.array(values)) == expected


@pytest.mark.parametrize("drawing", ["letters", "graticule", "framed letters"])
def test_black_ink_is_data(drawing, tmp_path):
    scan = measurements(3, np.uint8, low=180, high=255)
    if drawing == "graticule":
        scan[:, ::10], scan[:, :, ::10] = 0, 0
    else:
        scan[:, 20:40:3, 15:60] = 0
    if drawing == "framed letters":
        scan[:, [0, -1]], scan[:, :, [0, -1]] = 0, 0
    assert valid(write_raster(tmp_path / "scan.tif", scan)).all()


def test_a_black_border_around_black_ink_is_asked_about(tmp_path):
    scan = bordered(measurements(3, np.uint8), 0)
    scan[:, 20:40:2, 15:60] = 0
    path = write_raster(tmp_path / "scan.tif", scan)
    with pytest.raises(AmbiguousInputError, match=r"set Fill value \(FILL\) to 0"):
        valid(path)
    assert valid(Raster(path, fill="none")).all()


def test_quantities_that_run_down_to_zero_keep_their_zeros(tmp_path):
    rain = np.random.default_rng(0).exponential(20, (60, 80)) * measurements(12, np.float32) / 100
    rain[..., :30] = 0
    assert valid(write_raster(tmp_path / "rain.tif", rain)).all()


def test_the_sea_of_an_elevation_model_is_data(tmp_path):
    cliffs = write_raster(tmp_path / "dem.tif", bordered(measurements(1), 0))
    assert valid(write_raster(tmp_path / "image.tif", measurements()), cliffs).all()


def test_ordinary_values_that_equal_a_usual_fill_are_data(tmp_path):
    depths = measurements(1, low=-11_000, high=-3_000)
    bright = measurements(1, np.uint16, low=0, high=65_535)
    flags = (measurements(1) > 140).astype(np.uint16) * 65_535
    depths[0, 5, 5], bright[0, :9] = -9999, 65_535
    for name, values in {"depths": depths, "bright": bright, "flags": flags}.items():
        assert valid(write_raster(tmp_path / f"{name}.tif", values)).all()


def test_a_fill_among_near_values_is_known_by_its_count(tmp_path):
    ndvi = bordered(measurements(1, low=-10_000, high=10_000), -9999)
    assert np.array_equal(valid(write_raster(tmp_path / "ndvi.tif", ndvi)), ndvi[0] != -9999)


def test_the_user_can_state_or_deny_a_fill(tmp_path):
    black = write_raster(tmp_path / "black.tif", bordered(measurements(), 0))
    white = write_raster(tmp_path / "white.tif", bordered(measurements(3, np.uint8), 255))
    odd = measurements()
    odd[2, 4, 4] = -5
    assert valid(Raster(black, fill="None")).all()
    assert valid(white).all()
    assert np.array_equal(valid(Raster(white, fill=255)), inside())
    odd_path = write_raster(tmp_path / "odd.tif", odd)
    assert np.array_equal(valid(Raster(odd_path, fill="-5")), odd[2] > 0)
    with pytest.raises(InputError, match="a number or “none”, not “black”"):
        valid(Raster(black, fill="black"))


@pytest.mark.parametrize("fill", [0, -9999])
@pytest.mark.parametrize("cell", [CELL / 2, CELL * 4])
def test_a_fill_is_not_blended_when_resampled(fill, cell, tmp_path):
    values = bordered(measurements(), fill)
    values[0, 30, 30] = 0
    shape = (int(60 * CELL / cell), int(80 * CELL / cell))
    grid = write_raster(tmp_path / "g.tif", np.ones(shape), (WEST, cell, 0, NORTH, 0, -cell))
    declared = np.where(inside(), values, -1).astype(np.int16)
    expected = AlignedRasters.open(
        write_raster(tmp_path / "d.tif", declared, nodata=-1), grid=grid
    ).read()
    found = AlignedRasters.open(write_raster(tmp_path / "a.tif", values), grid=grid).read()
    assert np.array_equal(found.valid, expected.valid)
    assert np.array_equal(found.table(), expected.table())


def test_the_decision_does_not_depend_on_the_extent_and_travels_as_json(tmp_path):
    paths = [
        write_raster(tmp_path / f"{i}.tif", bordered(band, 0))
        for i, band in enumerate(measurements())
    ]
    assert not valid(*paths, bounds=(WEST, NORTH - 5 * CELL, WEST + 5 * CELL, NORTH)).any()
    for source in inspect_all(paths):
        raster = replace(source.raster, gain={1: 2.0})
        arrived = Source.inspect(Raster.from_json(json.loads(json.dumps(raster.as_json()))))
        cells = AlignedRasters([arrived], {0: tg.Kind.CONTINUOUS}).read()
        assert np.array_equal(cells.valid, inside())
        assert np.array_equal(cells.values[0], 2 * read_raster(raster.uri))


def test_a_large_scene_is_judged_by_a_few_patches(tmp_path, monkeypatch):
    values = np.tile(measurements(2, shape=(100, 100)), (1, 15, 15))
    values[:, :200], values[1, 520:530, 520:530] = 0, -9999
    path, read, cells = write_raster(tmp_path / "a.tif", values), Reader.read, []
    monkeypatch.setattr(Reader, "read", lambda *a: cells.append(a[3][0].size) or read(*a))
    stack = AlignedRasters.open(path)
    assert sum(cells) <= 30 * 64**2
    assert np.array_equal(stack.read().valid, values[1] > 0)


@pytest.mark.skipif(not hasattr(gdal, "GDT_Int64"), reason="GDAL 3.5 brought Int64")
@pytest.mark.parametrize("cell", [CELL, CELL / 2])
@pytest.mark.parametrize(
    ("dtype", "fill", "declared"),
    [(np.int64, -(2**63), True), (np.int64, -(2**63), False), (np.uint64, 2**64 - 1, True)],
)
def test_the_nodata_of_64_bit_integers(dtype, fill, declared, cell, tmp_path):
    values = bordered(measurements(1, dtype), fill)
    path = write_raster(tmp_path / "a.tif", values, nodata=fill if declared else None)
    times = int(CELL / cell)
    expected = inside().repeat(times, 0).repeat(times, 1)
    grid = write_raster(tmp_path / "g.tif", expected * 1.0, (WEST, cell, 0, NORTH, 0, -cell))
    assert np.array_equal(valid(Raster(path, fill="none"), grid=grid), expected)


def mapped(scene, path, output):
    stack = tg.Stack.open(path)
    samples = tg.sample_areas(stack, tg.read_areas(scene.areas, scene.class_field, stack.grid.crs))
    training = tg.train(tg.Classical(), stack, samples, folds=3)
    tg.classify(training.model, tg.open_inputs(training.model, path), output)
    return read_raster(output), training.accuracy


@pytest.mark.slow
@pytest.mark.parametrize("fill", [0, -9999, -32768])
def test_sentinel_with_a_border_gives_the_map_that_it_gives_without(fill, real_data, tmp_path):
    scene = real_rasters.sentinel(real_data)
    expected, _ = mapped(scene, scene.write(tmp_path / "plain.tif"), tmp_path / "expected.tif")
    found, _ = mapped(scene, scene.padded(tmp_path / "a.tif", fill, 90), tmp_path / "found.tif")
    assert np.array_equal(found, np.pad(expected, 90))


def test_sentinel_with_scattered_fills_keeps_its_accuracy(real_data, tmp_path):
    scene = real_rasters.sentinel(real_data)
    holes = np.random.default_rng(0).random(scene.values.shape[1:]) < 0.01
    _, expected = mapped(scene, scene.write(tmp_path / "plain.tif"), tmp_path / "expected.tif")
    path = scene.write(tmp_path / "a.tif", np.where(holes, -9999, scene.values / 10_000))
    found, accuracy = mapped(scene, path, tmp_path / "found.tif")
    assert np.array_equal(found == 0, holes)
    assert accuracy == pytest.approx(expected, abs=0.02)


@pytest.mark.slow
def test_no_real_raster_loses_a_cell_to_a_fill(real_data):
    for path in sorted([*real_data.glob("*/*.[tT][iI][fF]"), *real_data.glob("tasks/*/*.tif")]):
        detected, denied = (
            AlignedRasters.open(path),
            AlignedRasters.open(Raster(str(path), fill="none")),
        )
        assert np.array_equal(
            overview(detected, 200).cells.valid, overview(denied, 200).cells.valid
        ), path
