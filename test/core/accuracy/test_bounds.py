"""The confidence bounds of accuracies and areas."""

import numpy as np
import pytest
from scipy import stats

from reference_points import north_carolina_map
from synthetic import read_raster
from terraglass.core.accuracy import design
from terraglass.core.accuracy.estimation import WeightedSample
from terraglass.core.rasters.class_map import ClassMap


def lowest_coverage(strata, mapped, truth, sizes):
    """Return the lowest share of 200 samples in which any figure's bounds hold its true value."""
    classes, generator = len(sizes), np.random.default_rng(0)
    table = np.bincount(mapped * classes + truth, minlength=classes**2).reshape(classes, -1)
    table = table / table.sum()
    right, members = np.diag(table), [np.flatnonzero(strata == own) for own in range(classes)]
    true = np.hstack([right.sum(), table.sum(0), right / table.sum(1), right / table.sum(0)])
    covered = []
    for _ in range(200):
        cells = np.hstack(
            [generator.choice(*drawn, replace=False) for drawn in zip(members, sizes)]
        )
        weights = (np.bincount(strata) / sizes)[strata[cells]]
        sample = WeightedSample(strata[cells], weights, mapped[cells], truth[cells], table.sum(1))
        by_class = (figure(classes) for figure in (sample.shares, sample.users, sample.producers))
        value, _, lower, upper = np.hstack([sample.overall(), *by_class])
        assert np.all((lower >= 0) & (upper <= 1) & ~(value < lower) & ~(value > upper))
        covered.append((lower <= true) & (true <= upper))
    return np.mean(covered, axis=0).min()


@pytest.mark.parametrize("right", [0, 1, 17, 29, 30])
def test_a_simple_random_sample_gets_clopper_and_pearsons_interval(right):
    zeros = np.zeros(30, int)
    found = WeightedSample(
        zeros, np.full(30, 2.5), zeros, np.int_(np.arange(30) >= right)
    ).overall()

    lower = stats.beta.ppf(0.025, right, 31 - right) if right else 0
    upper = stats.beta.ppf(0.975, right + 1, 30 - right) if right < 30 else 1
    assert (found.lower[0], found.upper[0]) == pytest.approx((lower, upper))


def test_in_olofssons_example_the_bounds_are_close_to_his_interval():
    counts = np.array([[66, 0, 5, 4], [0, 55, 8, 12], [1, 0, 153, 11], [2, 1, 9, 313]])
    mapped, truth = np.divmod(np.repeat(np.arange(16), counts.ravel()), 4)
    weights = np.array([0.2, 0.15, 3.2, 6.45]) / counts.sum(axis=1)
    value, margin, lower, upper = WeightedSample(mapped, weights[mapped], mapped, truth).shares(4)

    assert (upper - lower)[2:] == pytest.approx(2 * margin[2:], rel=0.08)
    assert np.all((upper - lower) < 3 * margin)
    assert np.all(upper[:2] - value[:2] > value[:2] - lower[:2])


@pytest.mark.parametrize("changed", [False, True])
def test_a_rare_class_that_hides_in_a_large_stratum_is_covered(changed):
    generator = np.random.default_rng(1)
    truth = generator.choice(3, 50_000, p=[0.004, 0.3, 0.696])
    first, second = (
        np.where(generator.random(50_000) < 0.4, generator.permutation(truth), truth) for _ in "ab"
    )
    assert lowest_coverage(first, second if changed else first, truth, [30, 100, 200]) >= 0.9


def test_every_class_of_north_carolina_is_covered(real_data, tmp_path):
    path = north_carolina_map(real_data, tmp_path / "map.tif", "id")
    mapped, truth = read_raster(path), read_raster(real_data / "nc_landsat" / "strata.tif")
    known = (mapped > 0) & (truth > 0)
    mapped, truth = (np.int_(values[known]) - 1 for values in (mapped, truth))
    sizes = design.sizes_for_error(ClassMap.open(path), 0.02, 0.8, 30)
    assert lowest_coverage(mapped, mapped, truth, sizes) >= 0.9
