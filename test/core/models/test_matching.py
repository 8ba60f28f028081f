"""Which band fills which input, and what is refused."""

from contextlib import nullcontext

import numpy as np
import pytest

from real_sets import REAL_SETS
from synthetic import CELL, NORTH, WEST, read_raster, write_raster
from terraglass.core.base.errors import InputError
from terraglass.core.base.progress import Progress
from terraglass.core.inputs.stack import Stack
from terraglass.core.maps.classification import classify
from terraglass.core.methods import MLP
from terraglass.core.models.diagnosis import find_mistake
from terraglass.core.models.matching import open_inputs
from terraglass.core.rasters.source import Raster
from terraglass.core.samples.areas import read_areas
from terraglass.core.samples.from_areas import sample_areas
from terraglass.core.validation.training import train

NAMES = ("blue", "green", "red", "infrared")


def trained_on(scene, rasters, **options):
    stack = Stack.open(rasters, **options)
    samples = sample_areas(stack, read_areas(scene.areas, "class", stack.grid.crs))
    return train(MLP(epochs=1), stack, samples, folds=0).model


@pytest.fixture
def bands(scene):
    return [write_raster(scene.folder / f"{n}.tif", v) for n, v in zip(NAMES, scene.values)]


def mistake_in(cells, samples):
    every = np.ones(samples.shape[1], dtype=bool)
    return find_mistake(samples, cells, every, every)


def renamed(paths):
    return [Raster(path, "OUTPUT") for path in paths]


def test_inputs_in_another_order_are_matched_by_name(scene, bands):
    stack = open_inputs(trained_on(scene, bands), bands[::-1])
    assert np.array_equal(stack.read().values, scene.values)


def test_another_files_bands_are_matched_by_their_descriptions(scene, tmp_path):
    model = trained_on(scene, [write_raster(tmp_path / "may.tif", scene.values, names=NAMES)])
    june = write_raster(tmp_path / "june.tif", scene.values[::-1], names=NAMES[::-1])
    assert np.array_equal(open_inputs(model, [june]).read().values, scene.values)


def test_repeated_names_go_by_position_and_a_wrong_order_is_refused(scene, bands):
    model = trained_on(scene, renamed(bands))
    assert np.array_equal(open_inputs(model, renamed(bands)).read().values, scene.values)
    swapped = renamed([bands[1], bands[0], *bands[2:]])
    with pytest.raises(InputError, match=r"another order.*no\. 2.*no\. 1.*CHECK_INPUTS"):
        open_inputs(model, swapped)
    assert np.array_equal(
        open_inputs(model, swapped, check=False).read().values[0], scene.values[1]
    )


def test_a_subset_of_bands_is_found_again_with_or_without_the_rest(scene, bands):
    model = trained_on(scene, bands, bands="2,4")
    for given in (bands, renamed(bands), bands[1::2], renamed(bands[1::2]), bands[1:]):
        assert np.array_equal(open_inputs(model, given).read().values, scene.values[1::2])


@pytest.mark.parametrize("count", [3, 5])
def test_too_few_or_too_many_bands_are_listed(count, scene, bands):
    given = [*bands, Raster(bands[0], "extra")][:count]
    with pytest.raises(InputError, match=f"expects 4 bands: “blue”.*got {count}: “blue”"):
        open_inputs(trained_on(scene, bands), given)


@pytest.mark.parametrize(("factor", "shift"), [(1e-4, 0), (100, 0), (1, 20_000)])
def test_values_off_the_training_scale_are_refused_with_both_ranges(factor, shift, scene, tmp_path):
    model = trained_on(scene, [scene.raster])
    other = write_raster(tmp_path / "other.tif", scene.values * float(factor) + shift)
    with pytest.raises(
        InputError, match=r"“other band 1” holds values from .* trained on 3\d\d to"
    ):
        open_inputs(model, [other])


@pytest.mark.parametrize("name", ["north_carolina", "landsat", "sentinel"])
def test_real_bands_pass_on_another_date_and_fail_when_shuffled(name, real_data):
    trained = REAL_SETS[name].samples(real_data).values
    scene = REAL_SETS[name].stack(real_data).read().table()[::20]
    count, random = scene.shape[1], np.random.default_rng(0)
    for _ in range(30):
        gains, haze = (
            random.uniform(0.8, 1.25) * random.uniform(0.93, 1.07, count),
            random.uniform(-0.3, 0.5),
        )
        assert mistake_in(scene * gains + haze * scene.std(axis=0), trained) is None
    for order in (np.arange(count)[::-1], np.roll(np.arange(count), 1)):
        found = mistake_in(scene[:, order], trained).order
        assert np.mean(order[found] == np.arange(count)) > 0.7


@pytest.mark.parametrize("name", REAL_SETS)
def test_real_crops_clouds_and_fills_pass_and_swapped_neighbours_are_caught(name, real_data):
    trained, cells = REAL_SETS[name].samples(real_data), REAL_SETS[name].stack(real_data).read()
    scene, random = cells.table()[::20], np.random.default_rng(0)
    crops = [trained.values[trained.labels == label] for label in set(trained.labels)]
    for side in (4, 10, 25, 60) * 5:
        top, left = random.integers(0, np.array(cells.valid.shape) - side)
        place = np.s_[..., top : top + side, left : left + side]
        crops.append(cells.values[place][:, cells.valid[place]].T)
    for share in (0.1, 0.5, 0.9):
        covered = random.random((len(scene), 1)) < share
        clouds = scene.max(axis=0) * random.uniform(0.7, 1.3, covered.shape)
        crops += [np.where(covered, 0, scene), np.where(covered, clouds, scene)]
    assert all(mistake_in(crop, trained.values) is None for crop in crops)

    bands = list(range(scene.shape[1]))
    swaps = [[*bands[:i], i + 1, i, *bands[i + 2 :]] for i in bands[:-1]]
    caught = [mistake_in(scene[:, order], trained.values) is not None for order in swaps]
    assert np.mean(caught) >= 0.75


def test_bands_known_only_by_number_are_checked_though_the_layers_name_is_the_same(scene, tmp_path):
    model = trained_on(scene, [scene.raster])
    reversed_bands = Raster(write_raster(tmp_path / "other.tif", scene.values[::-1]), "bands")
    with pytest.raises(InputError, match="another order"):
        open_inputs(model, [reversed_bands])


def test_a_series_moved_on_by_a_year_is_not_scrambled_by_its_names(scene, bands):
    def years(first):
        return [Raster(path, f"ndvi {year}") for year, path in enumerate(bands, first)]

    model = trained_on(scene, years(2020))
    with pytest.raises(InputError, match=r"“ndvi 2024” to stand for “ndvi 2020”.*PAIRING"):
        open_inputs(model, years(2021))
    moved_on = open_inputs(model, years(2021), pairing="order")
    assert np.array_equal(moved_on.read().values, scene.values)
    assert np.array_equal(open_inputs(model, years(2030)).read().values, scene.values)


def test_a_crop_of_the_darkest_class_is_not_taken_for_another_scale(scene, tmp_path):
    values = np.where(scene.truth == 3, scene.values // 20, scene.values)
    model = trained_on(scene, [write_raster(tmp_path / "lake.tif", values)])
    water = write_raster(tmp_path / "water.tif", values[:, :, 62:])
    assert open_inputs(model, [water]).grid.width == 28


@pytest.mark.parametrize(
    ("shift", "cause"), [(-35, "another date"), (-273.15, "units or the scale")]
)
def test_a_thermal_band_in_winter_is_told_from_one_in_other_units(shift, cause, scene, tmp_path):
    kelvin = 295.0 + scene.truth
    model = trained_on(scene, [write_raster(tmp_path / "summer.tif", kelvin)])
    with pytest.raises(InputError, match=cause):
        open_inputs(model, [write_raster(tmp_path / "other.tif", kelvin + shift)])


def test_the_grid_is_that_of_training_whatever_the_order(scene, bands, tmp_path):
    coarse = (500_000, 30, 0, 4_000_000, 0, -30)
    height = write_raster(tmp_path / "height.tif", read_raster(bands[0])[::3, ::3], coarse)
    assert open_inputs(trained_on(scene, [*bands, height]), [height, *bands]).grid.width == 90
    on_height = trained_on(scene, [*bands, height], grid=height)
    assert open_inputs(on_height, [*bands, height]).grid.width == 30


def quarters(scene, offsets):
    paths = []
    for (row, column), offset in zip([(0, 0), (0, 45), (30, 0), (30, 45)], offsets):
        values = scene.values[:, row : row + 30, column : column + 45] + offset
        place = (WEST + column * CELL, CELL, 0, NORTH - row * CELL, 0, -CELL)
        paths.append(write_raster(scene.folder / f"tile_{row}_{column}.tif", values, place))
    return paths


def test_one_tile_with_an_offset_is_refused_by_name(scene):
    model = trained_on(scene, scene.raster)
    assert np.array_equal(open_inputs(model, quarters(scene, [0] * 4)).read().values, scene.values)
    with pytest.raises(InputError, match=r"own: “tile_30_0”\. .*OFFSET = “-1000”"):
        open_inputs(model, quarters(scene, [0, 0, 1000, 0]))
    with pytest.raises(InputError, match=r"^The units.*OFFSET = “-1000”"):
        open_inputs(model, quarters(scene, [1000] * 4))


@pytest.mark.parametrize("offset", [0, 1000])
def test_a_tile_without_samples_is_checked_when_the_training_rasters_are_mapped(scene, offset):
    stack = Stack.open(quarters(scene, [0, 0, 0, offset]))
    samples = sample_areas(stack, read_areas(scene.areas, "class", stack.grid.crs))
    x, y = samples.positions.T
    elsewhere = samples.subset((x < WEST + 45 * CELL) | (y > NORTH - 30 * CELL))
    model = train(MLP(epochs=1), elsewhere, folds=0).model
    with pytest.raises(InputError, match="“tile_30_45”") if offset else nullcontext():
        classify(model, stack, scene.folder / "map.tif")


@pytest.mark.parametrize(("gain", "offset"), [(1, 1000), (40, 0)])
def test_no_correction_is_advised_for_a_plateau(gain, offset, scene):
    lowland = np.random.default_rng(0).uniform(20, 90, scene.truth.shape)
    model = trained_on(scene, [scene.raster, write_raster(scene.folder / "dem.tif", lowland)])
    plateau = write_raster(scene.folder / "plateau.tif", lowland * gain + offset)
    with pytest.raises(InputError, match=r"“plateau”.*place really differs.*CHECK_INPUTS") as asked:
        open_inputs(model, [scene.raster, plateau])
    assert " = " not in str(asked.value)


def test_an_index_that_is_stored_as_whole_numbers_gets_its_gain(scene):
    index = np.random.default_rng(0).uniform(0.1, 0.9, scene.truth.shape)
    model = trained_on(scene, [scene.raster, write_raster(scene.folder / "ndvi.tif", index * 1e4)])
    with pytest.raises(InputError, match="GAIN = “5: 10000”"):
        open_inputs(model, [scene.raster, write_raster(scene.folder / "plain.tif", index)])


def test_equal_names_are_no_match(scene, bands):
    lines, model = [], trained_on(scene, renamed(bands))
    open_inputs(model, renamed(bands), progress=Progress(log=lines.append))
    assert any("paired by their order" in line for line in lines)
    assert not any("own name" in line for line in lines)


def test_a_stored_model_finds_names_that_were_cut_at_a_dot(scene, bands):
    model = trained_on(scene, bands)
    whole = [Raster(path, f"{name}.v2") for path, name in zip(bands, NAMES)]
    assert np.array_equal(open_inputs(model, whole[::-1]).read().values, scene.values)
