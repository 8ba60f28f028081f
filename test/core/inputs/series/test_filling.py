"""The arithmetic of a series, against numpy."""

import warnings

import numpy as np
import pytest

from terraglass.core.inputs.series import schedule


def cloudy(seed):
    rng = np.random.default_rng(seed)
    days = np.sort(rng.choice(np.arange(-20, 400), rng.integers(1, 30), replace=False))
    values = rng.uniform(-500, 9000, (len(days), 60)).astype(np.float32)
    values[rng.random(values.shape) < np.linspace(0, 1, 60)] = np.nan
    return values, days


@pytest.mark.parametrize("seed", range(20))
def test_interpolation_is_that_of_numpy(seed):
    values, days = cloudy(seed)
    targets = np.union1d(np.arange(-40, 440, 17), days)
    found = schedule.interpolate(values.copy(), days, targets)
    for cell, own in zip(found.T, values.T):
        clear = ~np.isnan(own)
        expected = np.interp(targets, days[clear], own[clear]) if clear.any() else np.nan
        np.testing.assert_allclose(cell, expected, atol=0.005)
        assert np.array_equal(cell[np.isin(targets, days[clear])], own[clear])


@pytest.mark.parametrize("seed", range(10))
def test_percentiles_are_those_of_numpy(seed):
    values, levels = cloudy(seed)[0], [0, 10, 33.3, 50, 100]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of cells that are never clear
        expected = np.nanpercentile(values, levels, axis=0)
    np.testing.assert_allclose(schedule.percentiles(values, levels), expected, atol=0.005)


def test_a_period_without_a_clear_date_lies_between_its_neighbours():
    values = np.array([[1], [2], [90], [np.nan], [8]], np.float32)
    found = schedule.period_medians(values, np.array([0, 4, 9, 10, 30]), np.arange(0, 50, 10))
    assert found.ravel().tolist() == [2, 4, 6, 8]


def test_two_images_of_one_day_give_the_mean_of_what_is_clear():
    values = np.array([[1, 1, 1], [2, np.nan, np.nan], [4, 6, np.nan]], np.float32)
    means, days = schedule.daily_means(values, np.array([0, 5, 5]))
    np.testing.assert_array_equal(means, [[1, 1, 1], [3, 6, np.nan]])
    assert days.tolist() == [0, 5]
