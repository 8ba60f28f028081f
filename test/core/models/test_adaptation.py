"""Another date: refused, told of, or matched to the training scene."""

from dataclasses import replace

import numpy as np
import pytest

import terraglass.core as tg
from synthetic import CELL, NORTH, WEST, read_raster, write_raster
from tasks import TASKS, split_task
from terraglass.core.base.errors import InputError
from terraglass.core.reports.map_comparison import map_comparison_report
from two_dates import later_truth, slovenian_years, spring

ELSEWHERE = (WEST + 50_000, CELL, 0, NORTH, 0, -CELL)


@pytest.fixture
def model(scene):
    tg.save_model(scene.model(tg.MLP()), scene.folder / "model.tgmodel")
    return tg.load_model(scene.folder / "model.tgmodel")


def mapped(model, rasters, path, **options):
    """Return the map, the warnings and the log."""
    warnings, log = [], []
    progress = tg.Progress(log.append, warnings.append)
    tg.classify(model, tg.open_inputs(model, rasters, progress=progress, **options), path)
    return read_raster(path), " ".join(warnings), " ".join(log)


def test_another_season_of_the_same_place_is_refused(model, scene):
    with pytest.raises(InputError, match=r"another date.*ADAPT.*map_change") as refusal:
        tg.open_inputs(model, spring(scene))
    assert "sensor" not in str(refusal.value)


def test_a_stack_of_a_file_with_the_training_name_is_checked_too(model, scene, tmp_path):
    (tmp_path / "2027").mkdir()
    stack = tg.Stack.open(spring(scene, name="2027/bands.tif"))
    with pytest.raises(InputError, match="another date"):
        tg.classify(model, stack, tmp_path / "map.tif")


def test_adapting_maps_the_season_and_keeps_real_change(model, scene, tmp_path):
    truth = later_truth(scene)
    classes, warnings, log = mapped(model, spring(scene, truth), tmp_path / "map.tif", adapt=True)
    assert np.array_equal(classes, truth)
    assert not warnings
    assert "ADAPT gave “spring band 1”" in log


def test_clouds_do_not_count_in_adapting_whether_masked_or_not(model, scene, tmp_path):
    values, cloud = read_raster(spring(scene)), np.zeros((60, 90), np.uint8)
    cloud[:14], values[:, :14] = 1, 9_000
    cloudy = write_raster(tmp_path / "cloudy.tif", values)
    for mask in (None, write_raster(tmp_path / "cloud.tif", cloud)):
        classes = mapped(model, cloudy, tmp_path / "map.tif", adapt=True, mask=mask)[0]
        assert np.array_equal(classes[14:], scene.truth[14:])


def test_a_part_of_the_place_is_matched_with_the_same_part(model, scene, tmp_path):
    west = write_raster(tmp_path / "west.tif", read_raster(spring(scene))[..., :45])
    classes = mapped(model, west, tmp_path / "map.tif", adapt=True)[0]
    assert np.array_equal(classes, scene.truth[:, :45])


@pytest.mark.parametrize("west", [WEST + 80 * CELL, ELSEWHERE[0]], ids=["within", "elsewhere"])
def test_a_small_clip_is_not_matched_with_the_whole_scene(model, scene, tmp_path, west):
    lake = read_raster(spring(scene))[:, :9, 80:89]
    clip = write_raster(tmp_path / "lake.tif", lake, (west, *ELSEWHERE[1:]))
    with pytest.raises(InputError, match=r"too small.*EXTENT"):
        tg.open_inputs(model, clip, adapt=True)
    assert "like mix" in mapped(model, clip, tmp_path / "map.tif", adapt=True, check=False)[2]


@pytest.mark.parametrize("rows", [6, 18, 27])
@pytest.mark.parametrize(
    "cover", [(700, 600, 350, 150), (300, 350, 400, 900)], ids=["flood", "fire"]
)
def test_a_flood_or_a_fire_in_a_part_passes(model, scene, tmp_path, rows, cover):
    values = scene.values.copy()
    values[:, :rows] = np.reshape(cover, (4, 1, 1)) + values[:, :rows] % 20
    classes = mapped(model, write_raster(tmp_path / "event.tif", values), tmp_path / "map.tif")[0]
    assert np.array_equal(classes[rows:], scene.truth[rows:])


def test_elsewhere_the_user_is_told_and_so_is_whoever_assesses_the_map(model, scene, tmp_path):
    water = write_raster(tmp_path / "lake.tif", scene.values[..., 65:], ELSEWHERE)
    _, warnings, _ = mapped(model, water, tmp_path / "lake_map.tif")
    assert "Other cover can explain that" in warnings
    assert "ADAPT" in warnings
    tg.smooth_map(tmp_path / "lake_map.tif", tmp_path / "smooth.tif")
    comparison = tg.compare_maps(tmp_path / "smooth.tif", tmp_path / "lake_map.tif")
    assert sum("differ much from the training scene" in it for it in comparison.cautions) == 2


def test_a_refusal_that_is_overridden_travels_with_the_map(model, scene, tmp_path):
    assert "another date" in mapped(model, spring(scene), tmp_path / "new.tif", check=False)[1]
    assert not mapped(model, scene.raster, tmp_path / "old.tif")[1]
    comparison = tg.compare_maps(tmp_path / "new.tif", tmp_path / "old.tif", change=True)
    assert "When “new” was made" in map_comparison_report(comparison)
    assert (
        "another date" in tg.assess_accuracy(tmp_path / "new.tif", scene.areas, "class").cautions[0]
    )


def test_elsewhere_only_the_image_is_adapted_and_not_the_elevation(scene, tmp_path):
    heights = np.random.default_rng(0).normal(100, 10, (60, 90))
    stack = tg.Stack.open([scene.raster, write_raster(tmp_path / "dem.tif", heights)])
    samples = tg.sample_areas(stack, tg.read_areas(scene.areas, "class", stack.grid.crs))
    model = tg.train(tg.Classical(), samples, folds=0).model
    hills = write_raster(tmp_path / "hills.tif", heights + 15, ELSEWHERE)
    values = (
        tg.open_inputs(model, [spring(scene, transform=ELSEWHERE), hills], adapt=True).read().values
    )
    assert values[:4].mean(axis=(1, 2)) == pytest.approx(scene.values.mean(axis=(1, 2)), rel=0.02)
    assert np.array_equal(values[4], heights + 15)


def test_merged_classes_keep_their_map_of_the_scene(model, scene):
    merged = tg.name_classes(model=model, rules="1, 3 = open").model
    copy = tg.distil(merged, scene.stack()).model
    assert set(copy.scene.labels.tolist()) == {0, 1}
    with pytest.raises(InputError, match="another date"):
        tg.open_inputs(merged, spring(scene))


def test_a_quantity_is_refused_and_adapted_too(scene, tmp_path):
    amounts = write_raster(tmp_path / "amounts.tif", scene.values[2] / 10)
    samples = tg.sample_quantity(scene.stack(), amounts)
    model = tg.train(tg.ClassicalRegressor(), samples, folds=0).model
    with pytest.raises(InputError, match="ADAPT"):
        tg.predict(model, spring(scene), tmp_path / "map.tif")
    tg.predict(model, spring(scene), tmp_path / "map.tif", adapt=True)
    assert abs(read_raster(tmp_path / "map.tif") - scene.values[2] / 10).mean() < 4


def test_a_model_without_its_scene_cannot_adapt(model, scene):
    with pytest.raises(InputError, match="ADAPT needs the statistics"):
        tg.open_inputs(replace(model, scene=None), scene.raster, adapt=True)


def test_slovenia_of_2017_is_refused_and_then_mapped(real_data, tmp_path):
    task, (first, second) = (
        TASKS["slovenia"](real_data, tmp_path),
        slovenian_years(real_data, tmp_path),
    )
    model = tg.train(tg.Automatic(), task.samples(tg.Stack.open(first)), folds=0).model
    with pytest.raises(InputError, match="ADAPT"):
        tg.open_inputs(model, second)
    cover = read_raster(real_data / "slovenia_series/landuse.tif")
    classes = mapped(model, second, tmp_path / "map.tif", adapt=True)[0]
    assert np.mean((classes == cover)[cover > 0]) >= 0.83


@pytest.mark.parametrize(
    ("name", "least"), [("costarica_forest", 0.84), ("matogrosso_modis", 0.97)]
)
@pytest.mark.parametrize("adapt", [False, True])
def test_real_dates_that_a_model_fits_pass(real_data, tmp_path, name, least, adapt):
    task, own = split_task(name, real_data, tmp_path), real_data / "tasks" / name
    model = tg.train(tg.MLP(), task.samples(task.stack()), folds=0).model
    classes = mapped(model, own / "other_image.tif", tmp_path / "map.tif", adapt=adapt)[0]
    truth = read_raster(own / "other_test.tif")
    assert np.mean((classes == truth)[truth > 0]) >= least
