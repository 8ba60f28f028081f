"""Tiles are read as the scene that they were cut from."""

import json
from dataclasses import replace

import numpy as np
import pytest
from osgeo import gdal, ogr

import real_rasters
import terraglass.core as tg
from synthetic import CELL, NORTH, WEST, read_raster, write_raster
from terraglass.core.base.errors import AmbiguousInputError, InputError
from terraglass.core.rasters.aligned import AlignedRasters
from terraglass.core.rasters.grid import Grid, Window
from terraglass.core.rasters.source import Raster, Source

WHOLE = np.random.default_rng(0).integers(100, 999, (3, 40, 60)).astype(np.int16)
QUARTERS = [Window(c, r, 30, 20) for r in (20, 0) for c in (30, 0)]


def cut(path, window, values=WHOLE, **options):
    column, row, width, height = window
    transform = (WEST + column * CELL, CELL, 0, NORTH - row * CELL, 0, -CELL)
    part = values[..., row : row + height, column : column + width]
    return write_raster(path, part, transform, **options)


@pytest.mark.parametrize("overlap", [0, 1])
def test_any_window_of_tiles_is_that_of_the_scene(overlap, tmp_path):
    scene = Window(0, 0, 60, 40)
    windows = [quarter.padded(overlap).intersection(scene) for quarter in QUARTERS]
    stack = AlignedRasters.open(
        [cut(tmp_path / f"{i}.tif", window) for i, window in enumerate(windows)]
    )
    whole = AlignedRasters.open(cut(tmp_path / "whole.tif", scene))
    assert stack.grid == whole.grid
    assert len(set(stack.files)) == 4
    for window in (scene, Window(25, 15, 10, 10), scene.padded(3), Window(70, 0, 5, 5)):
        assert np.array_equal(stack.read(window).valid, whole.read(window).valid)
        assert np.array_equal(stack.read(window).table(), whole.read(window).table())
    assert np.array_equal(stack.read(scene, (8, 12)).values, WHOLE[:, 2::5, 2::5])


def test_files_for_each_band_are_paired_by_name_beside_a_raster_that_covers_all(tmp_path):
    west, east = Window(0, 0, 30, 40), Window(30, 0, 30, 40)
    paths = [cut(tmp_path / f"T32_B{b}_10m.tif", west, WHOLE[b]) for b in (0, 1)]
    paths += [cut(tmp_path / "dem.tif", Window(0, 0, 60, 40), WHOLE[2])]
    paths += [cut(tmp_path / f"T33_B{b}_10m.tif", east, WHOLE[b]) for b in (1, 0)]
    assert np.array_equal(AlignedRasters.open(paths).read().values, WHOLE)
    with pytest.raises(InputError, match=r"side by side.*same bands"):
        AlignedRasters.open(paths[:-1])


def test_a_missing_tile_is_nodata_and_a_later_tile_fills_the_firsts_nodata(tmp_path):
    holed = WHOLE.copy()
    holed[..., 27:] = -1
    first = cut(tmp_path / "a.tif", Window(0, 0, 32, 20), holed, nodata=-1)
    cells = AlignedRasters.open([first, cut(tmp_path / "b.tif", Window(27, 0, 33, 40))]).read()
    expected = np.ones((40, 60), dtype=bool)
    expected[20:, :27] = False
    assert np.array_equal(cells.valid, expected)
    assert np.array_equal(cells.table(), WHOLE[:, expected].T)


def test_each_tile_keeps_its_own_scale_and_a_gain_reaches_all_through_json(tmp_path):
    paths = [cut(tmp_path / "a.tif", QUARTERS[3]), cut(tmp_path / "b.tif", QUARTERS[2], WHOLE * 2)]
    packed = gdal.Open(paths[1], gdal.GA_Update)
    for number in (1, 2, 3):
        packed.GetRasterBand(number).SetScale(0.5)
    del packed
    raster = replace(AlignedRasters.open(paths).base.raster, offset={1: -100.0})
    source = Source.inspect(Raster.from_json(json.loads(json.dumps(raster.as_json()))))
    values = AlignedRasters([source], {0: tg.Kind.CONTINUOUS}).read().values
    assert np.array_equal(values[0], WHOLE[0, :20] - 100)


def test_a_tile_may_lie_in_the_next_utm_zone(tmp_path):
    rows, columns = np.indices((40, 60))
    slope = np.stack([rows + 2.0 * columns] * 2) + 100
    east, moved = cut(tmp_path / "e.tif", Window(28, 0, 32, 40), slope), str(tmp_path / "34.tif")
    gdal.Warp(moved, east, dstSRS="EPSG:32634", dstNodata=-1, resampleAlg="bilinear")
    stack = AlignedRasters.open([cut(tmp_path / "33.tif", Window(0, 0, 32, 40), slope), moved])
    cells = stack.read(stack.grid.window_of((WEST, NORTH - 380, WEST + 580, NORTH - 20)))
    assert cells.valid.all()
    np.testing.assert_allclose(cells.values, slope[:, 2:38, :58], atol=0.5)


def test_different_inputs_that_overlap_a_little_are_still_stacked_with_a_warning(tmp_path):
    height = cut(tmp_path / "elevation.tif", Window(0, 0, 33, 40), WHOLE[0])
    stack = AlignedRasters.open(
        [height, cut(tmp_path / "ndvi.tif", Window(27, 0, 33, 40), WHOLE[1])]
    )
    assert np.array_equal(stack.read().values, WHOLE[:2, :, 27:33])
    assert "overlap in only 18" in stack.warnings[0]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("west", [-120, -20, 30])
def test_a_grid_from_0_to_360_degrees_meets_a_region_anywhere(west, order, tmp_path):
    longitudes = np.tile(np.arange(0.5, 360), (180, 1))
    world = write_raster(tmp_path / "world.tif", longitudes, (0, 1, 0, 90, 0, -1), 4326)
    region = write_raster(tmp_path / "region.tif", WHOLE[0], (west, 1, 0, 50, 0, -1), 4326)
    stack = AlignedRasters.open([region, world][::order])
    values = stack.read().values[::order]
    assert stack.grid.bounds == (west, 10, west + 60, 50)
    assert np.array_equal(values[0], WHOLE[0])
    assert np.array_equal(values[1, 0], (west + np.arange(0.5, 60)) % 360)


def test_a_grid_from_0_to_360_degrees_meets_a_projected_scene(tmp_path):
    longitudes = np.tile(np.arange(0.5, 360), (180, 1))
    world = write_raster(tmp_path / "world.tif", longitudes, (0, 1, 0, 90, 0, -1), 4326)
    cells = AlignedRasters.open(
        [write_raster(tmp_path / "utm.tif", WHOLE, epsg=32614), world]
    ).read()
    np.testing.assert_allclose(cells.values[3], 360 - 99, atol=0.01)


def test_sentinel_in_tiles_gives_the_same_samples_and_map(real_data, tmp_path):
    scene = real_rasters.sentinel(real_data)
    tiles = [
        scene.write(tmp_path / f"{c}_{r}.tif", scene.values[:, r : r + 130, c : c + 130], c, r)
        for r in (0, 125)
        for c in (0, 125)
    ]
    maps = []
    for rasters in ([scene.write(tmp_path / "whole.tif")], tiles):
        stack = tg.Stack.open(rasters)
        samples = tg.sample_areas(stack, tg.read_areas(scene.areas, "class", stack.grid.crs))
        model = tg.train(tg.Classical(), stack, samples, folds=0).model
        tg.classify(model, tg.open_inputs(model, rasters), tmp_path / "map.tif")
        maps.append(read_raster(tmp_path / "map.tif"))
    assert np.array_equal(*maps)


def test_places_are_moved_to_the_longitudes_of_the_grid():
    world = Grid(360, 180, (0, 1, 0, 90, 0, -1), "EPSG:4326")
    line = ogr.CreateGeometryFromWkt("LINESTRING (-100 40,-99 41)")
    world.wrap(line)
    assert line.GetEnvelope() == (260, 261, 40, 41)
    assert world.wrapped(np.array([-100, 20, 260])).tolist() == [260, 20, 260]
    assert replace(world, crs="EPSG:32633").wrapped(np.array([-100])).tolist() == [-100]


def test_areas_west_of_greenwich_are_sampled_on_a_grid_from_0_to_360_degrees(tmp_path):
    longitudes = np.tile(np.arange(0.5, 360), (180, 1))
    stack = tg.Stack.open(write_raster(tmp_path / "w.tif", longitudes, (0, 1, 0, 90, 0, -1), 4326))
    table = tmp_path / "areas.csv"
    table.write_text(
        'WKT,class\n"POINT (-99.5 40.5)",a\n"POLYGON ((-60 0,-58 0,-58 1,-60 1,-60 0))",b\n'
    )
    samples = tg.sample_areas(stack, tg.read_areas(table, "class", stack.grid.crs))
    assert sorted(samples.values.ravel()) == [260.5, 300.5, 301.5]


WEST_HALF, EAST_HALF = Window(0, 0, 30, 40), Window(30, 0, 30, 40)


@pytest.mark.parametrize(
    "names",
    [
        # Sorted by name, the satellites put the east's July first.
        ["S2A_T32_20200103", "S2B_T32_20200701", "S2A_T33_20200704", "S2B_T33_20200106"],
        ["west_jan", "west_jul", "EAST_JUL", "East_Jan"],
        ["a_2020-01_B4", "a_2020-07_b04", "b_2020-07_B04", "b_2020-01_B04"],
    ],
)
def test_tiles_of_two_dates_are_paired_by_date_and_name(names, tmp_path):
    parts = zip(names, [WEST_HALF, WEST_HALF, EAST_HALF, EAST_HALF], WHOLE[[0, 1, 1, 0]])
    paths = [cut(tmp_path / f"{name}.tif", window, values) for name, window, values in parts]
    assert np.array_equal(AlignedRasters.open(paths).read().values, WHOLE[:2])


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["w_20200103", "w_20200701", "e_20200704", "e_20201006"], "different dates"),
        (["w_20200103", "w_20200108", "e_20200108", "e_20200113"], "different dates"),
        (["first", "second", "third", "fourth"], "cannot be paired by name"),
    ],
)
def test_tiles_that_do_not_pair_are_asked_about_and_then_taken_in_order(names, cause, tmp_path):
    parts = zip(names, [WEST_HALF, WEST_HALF, EAST_HALF, EAST_HALF], WHOLE[[0, 1, 0, 1]])
    paths = [cut(tmp_path / f"{name}.tif", window, values) for name, window, values in parts]
    with pytest.raises(AmbiguousInputError, match=f"{cause}.*TILES"):
        AlignedRasters.open(paths)
    stated = AlignedRasters.open([Raster(path, tiling="mosaic") for path in paths])
    assert np.array_equal(stated.read().values, WHOLE[:2])


def overlapping(folder, names, width=40, values=WHOLE):
    windows = Window(0, 0, width, 40), Window(60 - width, 0, width, 40)
    return [cut(folder / f"{name}.tif", window, values) for name, window in zip(names, windows)]


@pytest.mark.parametrize("width", [35, 50])
@pytest.mark.parametrize(
    "names",
    [
        ("LC08_L2SP_190028_20200501_20200820_02_T1", "LC08_L2SP_189028_20200510_20200820_02_T1"),
        ("LT52240631988227CUB02", "LT52230631988220CUB02"),
        ("north_20200501", "south_20200501"),
    ],
)
def test_scenes_that_overlap_widely_are_a_mosaic_where_names_or_dates_show_it(
    names, width, tmp_path
):
    assert np.array_equal(
        AlignedRasters.open(overlapping(tmp_path, names, width)).read().values, WHOLE
    )


def test_other_images_that_overlap_widely_are_asked_about(tmp_path):
    paths = overlapping(tmp_path, ["spring", "summer"])
    with pytest.raises(AmbiguousInputError, match=r"overlap by 50.*TILES") as asked:
        AlignedRasters.open(paths)
    joined, stacked = (
        AlignedRasters.open([Raster(path, tiling=answer["TILES"]) for path in paths]).read().values
        for answer in asked.value.answers.values()
    )
    assert np.array_equal(joined, WHOLE)
    assert np.array_equal(stacked, np.tile(WHOLE[..., 20:40], (2, 1, 1)))


@pytest.mark.parametrize(
    ("names", "width", "bands"),
    [
        (("LC08_L2SP_190028_20200501_02_T1", "LC08_L2SP_190028_20200805_02_T1"), 40, 3),
        (("spring", "summer"), 58, 3),
        (("elevation", "slope"), 40, 1),
        (("rain_20200501", "ndvi_20200501"), 40, 1),
    ],
)
def test_other_dates_or_other_inputs_of_one_place_are_stacked(names, width, bands, tmp_path):
    stack = AlignedRasters.open(overlapping(tmp_path, names, width, WHOLE[:bands]))
    assert len(stack.bands) == 2 * bands
    assert stack.grid.width == 2 * width - 60


@pytest.mark.parametrize("cell", [CELL / 4, CELL * 2.5])
def test_tiles_on_another_grid_have_no_seam(cell, tmp_path):
    heights = WHOLE[:2].copy()
    heights[:, 18:21, 28:31] = -1
    paths = [cut(tmp_path / f"{i}.tif", it, heights, nodata=-1) for i, it in enumerate(QUARTERS)]
    whole = cut(tmp_path / "whole.tif", Window(0, 0, 60, 40), heights, nodata=-1)
    shape = round(40 * CELL / cell), round(60 * CELL / cell)
    grid = write_raster(tmp_path / "grid.tif", np.ones(shape), (WEST, cell, 0, NORTH, 0, -cell))
    found, expected = (AlignedRasters.open(it, grid=grid).read() for it in (paths, whole))
    assert np.array_equal(found.valid, expected.valid)
    np.testing.assert_allclose(found.table(), expected.table(), rtol=1e-6)
