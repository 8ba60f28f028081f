"""Tiles are read as the scene that they were cut from."""

import json
from dataclasses import replace

import numpy as np
import pytest
from osgeo import gdal, ogr

import real_rasters
import terraglass.core as tg
from synthetic import CELL, NORTH, WEST, read_raster, write_raster
from terraglass.core.base.errors import InputError
from terraglass.core.rasters.grid import Grid, Window
from terraglass.core.rasters.source import Raster, Source
from terraglass.core.rasters.stack import Stack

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
    stack = Stack.open([cut(tmp_path / f"{i}.tif", window) for i, window in enumerate(windows)])
    whole = Stack.open(cut(tmp_path / "whole.tif", scene))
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
    assert np.array_equal(Stack.open(paths).read().values, WHOLE)
    with pytest.raises(InputError, match=r"side by side.*same bands"):
        Stack.open(paths[:-1])


def test_a_missing_tile_is_nodata_and_a_later_tile_fills_the_firsts_nodata(tmp_path):
    holed = WHOLE.copy()
    holed[..., 27:] = -1
    first = cut(tmp_path / "a.tif", Window(0, 0, 32, 20), holed, nodata=-1)
    cells = Stack.open([first, cut(tmp_path / "b.tif", Window(27, 0, 33, 40))]).read()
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
    raster = replace(Stack.open(paths).base.raster, offset={1: -100.0})
    source = Source.inspect(Raster.from_json(json.loads(json.dumps(raster.as_json()))))
    values = Stack([source], {0: tg.Kind.CONTINUOUS}).read().values
    assert np.array_equal(values[0], WHOLE[0, :20] - 100)


def test_a_tile_may_lie_in_the_next_utm_zone(tmp_path):
    rows, columns = np.indices((40, 60))
    slope = np.stack([rows + 2.0 * columns] * 2) + 100
    east, moved = cut(tmp_path / "e.tif", Window(28, 0, 32, 40), slope), str(tmp_path / "34.tif")
    gdal.Warp(moved, east, dstSRS="EPSG:32634", dstNodata=-1, resampleAlg="bilinear")
    stack = Stack.open([cut(tmp_path / "33.tif", Window(0, 0, 32, 40), slope), moved])
    cells = stack.read(stack.grid.window_of((WEST, NORTH - 380, WEST + 580, NORTH - 20)))
    assert cells.valid.all()
    np.testing.assert_allclose(cells.values, slope[:, 2:38, :58], atol=0.5)


def test_different_inputs_that_overlap_a_little_are_still_stacked_with_a_warning(tmp_path):
    height = cut(tmp_path / "elevation.tif", Window(0, 0, 33, 40), WHOLE[0])
    stack = Stack.open([height, cut(tmp_path / "ndvi.tif", Window(27, 0, 33, 40), WHOLE[1])])
    assert np.array_equal(stack.read().values, WHOLE[:2, :, 27:33])
    assert "overlap in only 18" in stack.warnings[0]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("west", [-120, -20, 30])
def test_a_grid_from_0_to_360_degrees_meets_a_region_anywhere(west, order, tmp_path):
    longitudes = np.tile(np.arange(0.5, 360), (180, 1))
    world = write_raster(tmp_path / "world.tif", longitudes, (0, 1, 0, 90, 0, -1), 4326)
    region = write_raster(tmp_path / "region.tif", WHOLE[0], (west, 1, 0, 50, 0, -1), 4326)
    stack = Stack.open([region, world][::order])
    values = stack.read().values[::order]
    assert stack.grid.bounds == (west, 10, west + 60, 50)
    assert np.array_equal(values[0], WHOLE[0])
    assert np.array_equal(values[1, 0], (west + np.arange(0.5, 60)) % 360)


def test_a_grid_from_0_to_360_degrees_meets_a_projected_scene(tmp_path):
    longitudes = np.tile(np.arange(0.5, 360), (180, 1))
    world = write_raster(tmp_path / "world.tif", longitudes, (0, 1, 0, 90, 0, -1), 4326)
    cells = Stack.open([write_raster(tmp_path / "utm.tif", WHOLE, epsg=32614), world]).read()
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
