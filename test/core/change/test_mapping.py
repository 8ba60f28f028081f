"""Change between two dates, with and without a model."""

import numpy as np
import pytest
from scipy import ndimage

import terraglass.core as tg
from synthetic import CELL, NORTH, WEST, nodata_of, read_raster, write_raster
from tasks import TASKS
from terraglass.core.base.errors import InputError
from terraglass.core.change.alteration import _two_means
from terraglass.core.inputs.stack import Stack
from terraglass.core.rasters.class_map import ClassMap
from two_dates import CLEARED, halves, kappa, later_truth, slovenian_years, spring, swap_patches


def changed(before, after, folder, **options):
    tg.map_change(before, after, folder / "changed.tif", **options)
    return read_raster(folder / "changed.tif")


@pytest.fixture
def model(scene):
    return scene.model(tg.MLP())


@pytest.fixture(params=[False, True], ids=["images alone", "with a model"])
def options(request):
    return {"model": request.getfixturevalue("model")} if request.param else {}


def test_the_changed_cells_are_found_whatever_the_season(scene, tmp_path, options):
    truth = later_truth(scene)
    change = tg.map_change(scene.raster, spring(scene, truth), tmp_path / "c.tif", **options)
    assert np.array_equal(read_raster(tmp_path / "c.tif"), truth != scene.truth)
    assert change.changed_hectares == pytest.approx(144 * CELL**2 / 10_000)


@pytest.mark.parametrize("gain", [1e-4, 0.2, 10, 1e4])
def test_the_dates_may_have_different_units(scene, tmp_path, gain):
    truth = later_truth(scene)
    after = write_raster(tmp_path / "scaled.tif", gain * read_raster(spring(scene, truth)))
    assert np.array_equal(changed(scene.raster, after, tmp_path), truth != scene.truth)


@pytest.mark.parametrize("gain", [1, 1e-4])
def test_a_bright_cloud_is_no_change_of_units(scene, tmp_path, gain):
    values, cloud = read_raster(spring(scene)), np.indices(scene.truth.shape)[0] < 12
    values[:, cloud] += 20_000
    after = write_raster(tmp_path / "cloudy.tif", gain * values)
    assert not tg.map_change(scene.raster, after, tmp_path / "c.tif").cautions
    assert kappa(read_raster(tmp_path / "c.tif") == 1, cloud) > 0.98


def test_one_wild_value_hides_no_change(scene, tmp_path):
    truth = later_truth(scene)
    values = read_raster(spring(scene, truth)).astype("float32")
    values[:, 40, 40] = 1e8
    found = changed(scene.raster, write_raster(tmp_path / "wild.tif", values), tmp_path)
    assert kappa(found == 1, truth != scene.truth) > 0.95


def test_identical_dates_and_a_mere_season_give_no_change(scene, tmp_path, options):
    assert not changed(scene.raster, scene.raster, tmp_path, **options).any()
    assert not changed(scene.raster, spring(scene), tmp_path, **options).any()


@pytest.mark.parametrize("shift", [(1, 1), (0, -1), (0.5, -0.4)])
def test_a_shift_of_up_to_a_cell_outlines_no_field(tmp_path, shift):
    generator = np.random.default_rng(0)
    fields = np.kron(generator.uniform(500, 3000, (4, 12, 12)), np.ones((10, 10)))
    moved = ndimage.shift(fields, (0, *shift), order=1, mode="nearest")
    before, after = (
        write_raster(tmp_path / f"{name}.tif", it + generator.normal(0, 20, it.shape))
        for name, it in (("a", fields), ("b", moved))
    )
    assert changed(before, after, tmp_path).mean() < 0.005


def test_a_flood_over_two_fifths_is_no_season(scene, tmp_path):
    truth = scene.truth.copy()
    truth[:36] = 3
    found = changed(scene.raster, spring(scene, truth), tmp_path)
    assert kappa(found == 1, truth != scene.truth) > 0.98


def test_the_maps_agree_with_each_other_and_with_compare_maps(scene, model, tmp_path):
    truth = later_truth(scene)
    paths = {key: tmp_path / f"{key}.tif" for key in ("before_map", "after_map", "changes")}
    change = tg.map_change(scene.raster, spring(scene, truth), model=model, **paths)
    assert np.array_equal(read_raster(paths["before_map"]), scene.truth)
    assert np.array_equal(read_raster(paths["after_map"]), truth)
    assert np.array_equal(read_raster(paths["changes"]), 100 * scene.truth + truth)
    names = ClassMap.open(paths["changes"]).legend.names
    assert {"forest → crop", "crop → water", "water (unchanged)"} <= set(names)
    assert "water → crop" not in paths["changes"].with_suffix(".qml").read_text(encoding="utf-8")
    compared = tg.compare_maps(paths["after_map"], paths["before_map"], change=True)
    assert change.areas == pytest.approx(compared.areas)
    assert "Gains and losses" in tg.change_report(change)


def test_small_patches_are_dropped(scene, tmp_path, options):
    found = changed(
        scene.raster, spring(scene, later_truth(scene)), tmp_path, min_cells=60, **options
    )
    assert found.sum() == 96
    assert found[CLEARED].all()


def test_masked_cells_of_either_date_are_nodata(scene, tmp_path, options):
    values, clouds = read_raster(spring(scene)), np.zeros((2, 60, 90), np.uint8)
    clouds[0, :5], clouds[1, 30:, 20:70], values[:, 30:, 20:70] = 1, 1, 9_000
    first, second = (write_raster(tmp_path / f"mask{at}.tif", it) for at, it in enumerate(clouds))
    masks = {"before_mask": first, "after_mask": second, "strength": tmp_path / "strength.tif"}
    found = changed(
        scene.raster, write_raster(tmp_path / "b.tif", values), tmp_path, **masks, **options
    )
    assert np.array_equal(found, clouds.any(axis=0) * nodata_of(tmp_path / "changed.tif"))
    assert np.array_equal(np.isnan(read_raster(masks["strength"])), clouds.any(axis=0))


def test_the_result_does_not_depend_on_the_windows(scene, tmp_path, options, monkeypatch):
    noisy = read_raster(spring(scene, later_truth(scene)))
    noisy += np.random.default_rng(2).standard_t(2, noisy.shape) * 150
    after, results = write_raster(tmp_path / "noisy.tif", noisy), []
    for size in ((96, 64), (32, 16)):
        monkeypatch.setattr(Stack, "window_size", lambda *given, size=size: size)
        results.append(changed(scene.raster, after, tmp_path, min_cells=4, **options))
    assert results[0].any()
    assert np.array_equal(*results)


def test_dates_on_other_grids_are_compared_on_the_coarser_where_both_lie(scene, tmp_path):
    values = read_raster(spring(scene, later_truth(scene)))[:, :, 20:]
    coarse = values.reshape(4, 30, 2, 35, 2).mean(axis=(2, 4))
    after = write_raster(
        tmp_path / "b.tif", coarse, (WEST + 20 * CELL, 2 * CELL, 0, NORTH, 0, -2 * CELL)
    )
    found = changed(scene.raster, after, tmp_path)
    assert found.shape == (30, 35)
    assert found.sum() == found[5:9, 9:15].sum() == 24


def test_bands_are_paired_by_what_they_measure(scene, tmp_path):
    names = ["blue", "green", "red", "nir"]
    before = write_raster(tmp_path / "a.tif", scene.values, names=names)
    after = write_raster(tmp_path / "b.tif", scene.values[::-1], names=names[::-1])
    assert not changed(before, after, tmp_path).any()
    other = write_raster(tmp_path / "c.tif", scene.values, names=[*names[1:], "swir1"])
    with pytest.raises(InputError, match="must have the same bands"):
        changed(before, other, tmp_path)


def test_dates_that_cannot_be_compared_are_refused(scene, tmp_path, options):
    far = spring(scene, transform=(WEST + 90_000, CELL, 0, NORTH, 0, -CELL))
    with pytest.raises(InputError, match="do not overlap"):
        changed(scene.raster, far, tmp_path, **options)
    with pytest.raises(InputError, match="4 bands"):
        changed(
            scene.raster, write_raster(tmp_path / "b.tif", scene.values[:3]), tmp_path, **options
        )
    assert not (tmp_path / "changed.tif").exists()


def test_dates_with_only_a_few_cells_in_common_are_refused(scene, tmp_path):
    corner = write_raster(tmp_path / "corner.tif", scene.values[:, :5, :5])
    with pytest.raises(InputError, match="only 25 cells in common"):
        changed(scene.raster, corner, tmp_path)


@pytest.mark.parametrize("rows", [60, 42])
def test_a_date_that_is_mostly_blank_is_refused(scene, tmp_path, options, rows):
    values = read_raster(spring(scene))
    values[:, :rows] = 4000
    blank = write_raster(tmp_path / "blank.tif", values)
    with pytest.raises(InputError, match="later date have the same value"):
        changed(scene.raster, blank, tmp_path, **options)
    with pytest.raises(InputError, match="earlier date have the same value"):
        changed(blank, scene.raster, tmp_path)


def test_a_flood_on_ground_that_is_dry_on_both_dates_is_found(tmp_path):
    depths = np.zeros((2, 100, 100), "float32")
    depths[1, 20:50, 20:50] = np.random.default_rng(0).uniform(1, 2, (30, 30))
    dry, wet = (write_raster(tmp_path / f"{at}.tif", depths[at], nodata=-1) for at in (0, 1))
    assert np.array_equal(changed(dry, wet, tmp_path), depths[1] > 0)


def test_dates_without_a_common_pattern_get_a_warning(scene, tmp_path):
    cloud = np.random.default_rng(7).normal(4000, 50, scene.values.shape)
    clear, cloudy = spring(scene), write_raster(tmp_path / "cloud.tif", cloud)
    assert not tg.map_change(scene.raster, clear).cautions
    assert "no pattern in common" in tg.map_change(scene.raster, cloudy).cautions[0]


def test_an_island_in_a_noisy_sea_is_a_common_pattern(tmp_path):
    dates = np.random.default_rng(0).normal(100, 5, (2, 3, 100, 100))
    dates[..., :20, :20] += 200
    pair = (write_raster(tmp_path / f"{at}.tif", dates[at]) for at in (0, 1))
    assert not tg.map_change(*pair).cautions


def test_a_band_of_categories_is_named_beside_one_of_measurements(scene, tmp_path):
    before, after = (write_raster(tmp_path / f"{it}.tif", scene.truth) for it in "ab")
    with pytest.raises(InputError, match="“a” is categorical, and “b” is continuous"):
        changed(tg.Raster(before, kind=tg.Kind.CATEGORICAL), after, tmp_path)


def test_outputs_of_classes_need_a_model_of_classes(scene, tmp_path):
    with pytest.raises(InputError, match="AFTER_MAP needs a model"):
        tg.map_change(scene.raster, scene.raster, after_map=tmp_path / "map.tif")
    amounts = tg.sample_quantity(
        scene.stack(), write_raster(tmp_path / "a.tif", scene.values[0] / 7)
    )
    model = tg.train(tg.ClassicalRegressor(), amounts, folds=0).model
    with pytest.raises(InputError, match="needs classes"):
        tg.map_change(scene.raster, scene.raster, model=model)


def test_a_model_of_the_later_date_is_refused(scene, model):
    with pytest.raises(InputError, match="another date"):
        tg.map_change(spring(scene), scene.raster, model=model)


@pytest.mark.parametrize("seed", range(3))
def test_the_split_is_the_best_of_all(seed):
    values = np.random.default_rng(seed).gamma(2, size=200)

    def spread(split):
        return sum(len(it) * it.var() for it in (values[values <= split], values[values > split]))

    assert spread(_two_means(values)) == pytest.approx(min(map(spread, np.sort(values)[:-1])))


@pytest.mark.parametrize(
    ("name", "least"), [("taizhou_change", 0.92), ("hongkong_change_s2", 0.25)]
)
def test_real_change_is_found(real_data, tmp_path, name, least):
    task = real_data / "tasks" / name
    found, truth = changed(*halves(task, tmp_path), tmp_path), read_raster(task / "test.tif")
    assert kappa(found[truth > 0] == 1, truth[truth > 0] == 2) >= least


def test_patches_that_are_swapped_in_slovenia_are_found(real_data, tmp_path):
    task, dates = TASKS["slovenia"](real_data, tmp_path), slovenian_years(real_data, tmp_path)
    model = tg.train(tg.MLP(), task.samples(tg.Stack.open(dates[0])), folds=0).model
    cover = read_raster(real_data / "slovenia_series/landuse.tif")
    truth = (swap_patches(dates[1], cover, 0) != cover)[cover > 0]
    found = changed(*dates, tmp_path, model=model)[cover > 0] == 1
    assert found[~truth].mean() < 0.01
    assert kappa(found, truth) >= 0.7
