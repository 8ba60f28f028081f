import copy
import json
from collections import Counter

import numpy as np
import pytest

import terraglass.core as tg
from synthetic import CELL, NORTH, WEST, read_raster, write_raster
from terraglass.core.base.errors import InputError
from terraglass.core.inputs import stack as stack_module
from terraglass.core.inputs import tile_cache
from terraglass.core.inputs.recipe import Recipe
from terraglass.core.inputs.surroundings import ScatteredCells
from terraglass.core.maps.dask.tasks import run_window, write_order
from terraglass.core.rasters.grid import Window
from terraglass.core.rasters.thinning import nearest_cells


@pytest.fixture
def stack(landscape):
    return tg.Stack.open(landscape.rasters, **landscape.recipe)


def assert_same(cells, whole, rows, columns):
    valid = whole.valid[rows, columns]
    assert np.array_equal(cells.valid, valid)
    assert np.array_equal(cells.values[:, valid], whole.values[:, rows, columns][:, valid])


def test_any_window_gives_the_same_bits(stack):
    whole = stack.read()
    assert np.isfinite(whole.table()).all()
    windows = [Window(*box) for box in np.random.default_rng(0).integers(1, 35, (8, 4)).tolist()]
    for window in [*windows, Window(10, 50, 20, 10), Window(89, 69, 1, 1)]:
        column, row, width, height = window
        assert_same(
            stack.read(window), whole, slice(row, row + height), slice(column, column + width)
        )


def test_any_tiling_gives_the_same_bits(stack, monkeypatch):
    whole = stack.read()
    monkeypatch.setattr(stack_module, "_TILE_CELLS", 1)
    assert_same(stack.read(), whole, slice(None), slice(None))


@pytest.mark.parametrize("smoothing", [0, 6])
def test_each_block_is_decoded_at_most_twice(tmp_path, monkeypatch, smoothing):
    values = np.random.default_rng(0).integers(0, 200, (200, 260)).astype("u1")
    path = write_raster(tmp_path / "a.tif", values, nodata=0)
    whole = tg.Stack.open(path, context=3).read(Window(0, 0, 260, 200).padded(smoothing))
    layers, decoded = tg.Stack.open(path).rasters, Counter()
    monkeypatch.setattr(tile_cache, "_TILE_BYTES", 0)
    monkeypatch.setattr(tile_cache, "_FEWEST_CELLS", 0)
    monkeypatch.setattr(layers, "window_size", lambda: (64, 64))
    stack, read = tg.Stack(layers).with_derived(context=3), layers.read
    monkeypatch.setattr(layers, "read", lambda window: decoded.update([window]) or read(window))
    for window in stack.in_reading_order(list(stack.grid.window.tiles(32, 32))):
        padded = window.padded(smoothing)
        rows, columns = (slice(a, a + n) for a, n in zip(window[1::-1], padded.shape))
        assert_same(stack.read(padded), whole, rows, columns)
    assert max(decoded.values()) == 2


def test_an_extent_changes_neither_the_recipe_nor_the_values(stack, landscape):
    bounds = (WEST + 30 * CELL, NORTH - 40 * CELL, WEST + 60 * CELL, NORTH - 10 * CELL)
    part = tg.Stack.open(landscape.rasters, bounds=bounds, **landscape.recipe)
    assert part.recipe == stack.recipe
    assert_same(part.read(), stack.read(), slice(10, 40), slice(30, 60))


@pytest.mark.parametrize("shape", [(3, 4), (31, 40), (1, 1), (100, 100)])
def test_a_thinned_read_has_the_values_of_the_full_resolution(stack, shape, monkeypatch):
    monkeypatch.setattr(stack, "window_size", lambda: (48, 32))
    picks = np.ix_(5 + nearest_cells(60, shape[0]), 3 + nearest_cells(80, shape[1]))
    assert_same(stack.read(Window(3, 5, 80, 60), shape), stack.read(), *picks)


def test_an_estimate_is_near_the_thinned_read(stack):
    window, shape = stack.grid.window, (35, 45)
    rough, exact = stack.estimate(window, shape).table(), stack.read(window, shape).table()
    for band, estimate, truth in zip(stack.bands, rough.T, exact.T):
        if band.name.startswith(("texture", "gradient")):
            assert estimate == pytest.approx(np.median(truth), rel=0.1)
        elif not band.name.startswith("aspect"):
            assert np.corrcoef(estimate, truth)[0, 1] > 0.6, band.name


@pytest.mark.parametrize("count", [1, 9, 2000])
def test_scattered_cells_have_the_values_of_a_whole_read(stack, count):
    rows, columns = np.random.default_rng(count).integers(0, 70, (2, count))
    for own in (stack, tg.Stack(stack.rasters)):
        cells, whole = ScatteredCells(own, columns, rows), own.read()
        assert np.array_equal(cells.valid, whole.valid[rows, columns])
        assert np.array_equal(
            cells.values(cells.valid), whole.values[:, rows, columns].T[cells.valid]
        )


def test_more_bands_can_be_added_to_a_stack(landscape):
    first = tg.Stack.open([landscape.image], indices="NDVI")
    both = tg.Stack.open([landscape.image], indices="NDVI", context=1)
    assert first.with_derived(indices="NDVI", context=1).recipe == both.recipe


@pytest.mark.parametrize("seed", range(5))
def test_a_part_of_a_recipe_gives_the_values_of_the_whole(stack, seed):
    wanted = np.random.default_rng(seed).choice(np.array(stack.recipe.bands), 4, replace=False)
    recipe = Recipe.from_stored(stack.recipe.only(wanted).stored(), stack.rasters.bands)
    part = stack.with_recipe(recipe)
    whole = stack.read().table()[:, list(map(stack.bands.index, part.bands))]

    assert set(wanted) <= set(recipe.bands)
    assert len(recipe.bands) < len(stack.recipe.bands) / 2
    np.testing.assert_allclose(part.read().table(), whole, 1e-4, 1e-5)


def test_a_recipe_survives_json(stack):
    stored = json.loads(json.dumps(stack.recipe.stored()))
    assert Recipe.from_stored(stored, stack.rasters.bands) == stack.recipe
    assert len(stack.recipe.sources) == len(stack.recipe.bands)


def _places(entry, path=()):
    members = entry.items() if isinstance(entry, dict) else list(enumerate(entry))[:6]
    for key, value in members:
        yield (*path, key)
        if isinstance(value, (dict, list)):
            yield from _places(value, (*path, key))


def test_a_damaged_recipe_is_refused_or_still_computes(stack):
    stored, refused = stack.recipe.stored(), 0
    block = stack.read_block(Window(0, 0, 12, 12))
    for *path, key in _places(stored):
        for bad in (None, -1, 10**9, float("nan"), "(", []):
            entry = damaged = copy.deepcopy(stored)
            for step in path:
                entry = entry[step]
            entry[key] = bad
            try:
                recipe = Recipe.from_stored(damaged, stack.rasters.bands)
            except (InputError, TypeError, KeyError):  # the model's reader reports all three
                refused += 1
                continue
            if recipe.bands == stack.recipe.bands:
                assert stack.derive(block, recipe).values.shape[1:] == (2, 2)
    assert refused > 300


def test_a_saved_model_maps_the_original_rasters_alike_on_any_threads(scene, tmp_path, monkeypatch):
    stack = tg.Stack.open(scene.raster, context="1,3", indices="r = B4 / B3")
    samples = tg.sample_areas(stack, tg.read_areas(scene.areas, "class", stack.grid.crs))
    model = tg.train(tg.MLP(hidden=4, epochs=10), stack, samples, folds=0).model
    tg.classify(model, stack, tmp_path / "a.tif", confidence=tmp_path / "first.tif")
    tg.save_model(model, tmp_path / "m.tgmodel")
    model = tg.load_model(tmp_path / "m.tgmodel")
    again = tg.open_inputs(model, [scene.raster])
    monkeypatch.setattr(again, "window_size", lambda *details: (32, 16))
    progress = tg.Progress(threads=3)
    tg.classify(
        model, again, tmp_path / "b.tif", confidence=tmp_path / "again.tif", progress=progress
    )
    assert np.array_equal(read_raster(tmp_path / "first.tif"), read_raster(tmp_path / "again.tif"))


def test_finer_cells_are_resampled_to_those_of_training(scene, tmp_path):
    stack = tg.Stack.open(scene.raster, context=2)
    fine = scene.values.repeat(2, axis=1).repeat(2, axis=2)
    path = write_raster(tmp_path / "fine.tif", fine, (WEST, CELL / 2, 0, NORTH, 0, -CELL / 2))
    applied = tg.Stack.open(path).with_recipe(stack.recipe)
    assert applied.grid == stack.grid
    assert "10 × 10 m" in applied.warnings[-1]
    np.testing.assert_allclose(applied.read().values, stack.read().values, 1e-4)


@pytest.mark.parametrize("fineness", [1, 2])
def test_a_dask_worker_computes_what_this_machine_does(scene, tmp_path, fineness):
    stack = tg.Stack.open(scene.raster, context="1,3", indices="r = B4 / B3")
    samples = tg.sample_areas(stack, tg.read_areas(scene.areas, "class", stack.grid.crs))
    model = tg.train(tg.MLP(hidden=4, epochs=3), stack, samples, folds=0).model
    values, side = scene.values.repeat(fineness, 1).repeat(fineness, 2), CELL / fineness
    path = write_raster(tmp_path / "other.tif", values, (WEST, side, 0, NORTH, 0, -side))
    bounds = (WEST + 20 * CELL, NORTH - 40 * CELL, WEST + 70 * CELL, NORTH - 10 * CELL)
    order = write_order(
        model, None, tg.open_inputs(model, [path], bounds=bounds), ["confidence"], 0.9
    )
    (sent,), _ = run_window(*order, (0, 5, 20, 10))
    tg.classify(
        model, tg.open_inputs(model, [path]), tmp_path / "a.tif", confidence=tmp_path / "b.tif"
    )
    assert sent == read_raster(tmp_path / "b.tif")[15:25, 20:40].tobytes()


def test_cell_sizes_are_compared_on_the_ground(scene, tmp_path):
    recipe = tg.Stack.open(scene.raster, context=2).recipe

    def applied(name, side, x, y, epsg):
        path = write_raster(tmp_path / name, scene.values, (x, side, 0, y, 0, -side), epsg)
        return tg.Stack.open(path).with_recipe(recipe).grid.window.shape

    assert applied("feet.tif", 32.8, 2e6, 7e5, 2264) == (60, 90)
    assert applied("ten feet.tif", 10, 2e6, 7e5, 2264) == (18, 27)
    assert applied("degrees.tif", 9e-5, 10, 60, 4326) == (60, 45)
    with pytest.raises(InputError, match=r"cells of 10 × 10 m.*cells of 30 × 30 m"):
        applied("coarse.tif", 30, WEST, NORTH, 32633)


def test_resampling_to_the_cell_size_of_a_recipe_is_announced(scene, tmp_path):
    recipe, warnings = tg.Stack.open(scene.raster, context=2).recipe, []
    path = write_raster(tmp_path / "fine.tif", scene.values, (WEST, 5, 0, NORTH, 0, -5))
    tg.Stack.open(path).with_recipe(recipe).announce(tg.Progress(warn=warnings.append))
    assert ["resampled to that size" in warning for warning in warnings] == [True]


def test_indices_alone_take_any_cell_size(scene, tmp_path):
    recipe = tg.Stack.open(scene.raster, indices="r = B4 / B3").recipe
    path = write_raster(tmp_path / "coarse.tif", scene.values, (WEST, 90, 0, NORTH, 0, -90))
    assert tg.Stack.open(path).with_recipe(recipe).grid.cell_size == (90, 90)
