"""The warning that much of a scene is unlike the training samples."""

import numpy as np
import pytest

import terraglass.core as tg
from real_sets import REAL_SETS
from synthetic import CELL, NORTH, WEST, write_raster
from tasks import TASKS

UNLIKE = "of the scene is unlike the training samples"


def is_warned(model, rasters, **options):
    warnings = []
    tg.open_inputs(model, rasters, progress=tg.Progress(warn=warnings.append), **options)
    return any(UNLIKE in warning for warning in warnings)


def test_the_part_that_is_mapped_is_judged(scene, tmp_path):
    model, values = scene.model(tg.Classical()), scene.values.copy()
    values[:, :15] += np.array([300, 200, 300, 400], np.uint16)[:, None, None]
    partly = write_raster(tmp_path / "partly.tif", values)
    assert not is_warned(model, scene.raster)
    assert not is_warned(model, partly)
    assert is_warned(model, partly, bounds=(WEST, NORTH - 20 * CELL, WEST + 90 * CELL, NORTH))


@pytest.mark.parametrize("name", REAL_SETS)
def test_the_scene_of_the_training_areas_draws_no_warning(real_data, name):
    model = tg.train(tg.Classical(), REAL_SETS[name].samples(real_data), folds=0).model
    given = REAL_SETS[name].parameters(real_data)
    assert not is_warned(model, given["RASTERS"] + given["CATEGORICAL"])


def test_another_year_of_slovenia_draws_a_warning(real_data, tmp_path):
    task, paths = TASKS["slovenia"](real_data, tmp_path), []
    for year in (2016, 2017):
        paths.append(str(tmp_path / f"{year}.tif"))
        season = {"start": f"{year}-03-01", "end": f"{year}-10-31"}
        masks = [real_data / "slovenia_series/clouds.tif"]
        tg.build_series(task.rasters, paths[-1], masks=masks, **season)
    model = tg.train(tg.Classical(), task.samples(tg.Stack.open(paths[0])), folds=0).model
    assert [is_warned(model, path, check=False) for path in paths] == [False, True]
