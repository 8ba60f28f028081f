"""The distance to the nearest sample, against scipy's table of all distances."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from terraglass.core.maps.distances import NearestDistance


@pytest.mark.parametrize(
    ("count", "features"), [(1, 1), (2, 3), (40, 1), (1500, 2), (1500, 6), (700, 40), (50, 300)]
)
def test_distances_are_exact_near_the_samples_and_far_from_them(count, features):
    random = np.random.default_rng(count + features)
    spreads = 20 / np.arange(1, features + 1) ** 1.5
    samples = (random.normal(size=(count, features)) * spreads + 100).astype(np.float32)
    steps = random.normal(size=(999, features)) * 10 ** random.uniform(-4, 4, (999, 1))
    points = np.vstack([samples, np.resize(samples, steps.shape) + steps]).astype(np.float32)
    found = NearestDistance(samples)(points.T)
    assert found == pytest.approx(cdist(points, samples).min(axis=1), rel=1e-3, abs=1e-4)
    assert not found[:count].any()


def test_samples_that_repeat_leave_boxes_empty_but_not_wrong():
    random = np.random.default_rng(0)
    samples = random.integers(0, 2, (2000, 3)).astype(np.float32)
    points = random.normal(size=(500, 3)).astype(np.float32)
    expected = cdist(points, samples).min(axis=1)
    assert NearestDistance(samples)(points.T) == pytest.approx(expected, rel=1e-4)


def test_a_cells_distance_does_not_depend_on_the_other_cells():
    random = np.random.default_rng(0)
    distance = NearestDistance(random.normal(size=(900, 20)))
    points = random.normal(size=(20, 700)).astype(np.float32)
    parts = [distance(part) for part in np.split(points, [1, 2, 50, 333], axis=1)]
    assert np.array_equal(np.concatenate(parts), distance(points))
