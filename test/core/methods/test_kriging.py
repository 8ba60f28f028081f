import numpy as np
import pytest
from scipy.spatial.distance import cdist

from terraglass.core.methods.kriging import (
    NEIGHBOURS,
    Variogram,
    fit_variogram,
    krige,
    ordinary_kriging,
    sample_variogram,
)

VARIOGRAM = Variogram(nugget=0.3, sill=1.2, scale=80)


def field(count, seed=0):
    """Return points in a square of 1 km, and values that follow `VARIOGRAM`."""
    generator = np.random.default_rng(seed)
    points = generator.uniform(0, 1_000, (count, 2))
    covariance = 1.2 * np.exp(-cdist(points, points) / 80) + 0.3 * np.eye(count)
    return points, np.linalg.cholesky(covariance) @ generator.normal(size=count)


def pykrige_estimates(variogram, points, values, targets):
    pykrige = pytest.importorskip("pykrige")
    parameters = {"psill": variogram.sill, "range": variogram.range, "nugget": variogram.nugget}
    peer = pykrige.OrdinaryKriging(*points.T, values, "exponential", parameters)
    return np.asarray(peer.execute("points", *targets.T)[0])


@pytest.mark.parametrize("seed", range(3))
def test_around_the_best_mean_it_is_pykriges_ordinary_kriging(seed):
    (points, values), targets = field(NEIGHBOURS, seed), field(25, 9)[0]
    covariance = 1.2 * np.exp(-cdist(points, points) / 80) + 0.3 * np.eye(NEIGHBOURS)
    mean = np.average(values, weights=np.linalg.solve(covariance, np.ones(NEIGHBOURS)))
    estimates = mean + krige(VARIOGRAM, points, values - mean, targets)[0]

    assert estimates == pytest.approx(pykrige_estimates(VARIOGRAM, points, values, targets))


def test_the_nearest_points_give_nearly_what_all_give_in_pykrige():
    points, values = field(600)
    expected = pykrige_estimates(VARIOGRAM, points[:500], values[:500] + 7, points[500:])
    estimates = ordinary_kriging(points[:500], values[:500] + 7, points[500:])

    assert np.sqrt(np.mean(np.square(estimates - expected))) < 0.1 * values.std()


def test_estimates_and_variances_are_those_of_scikit_learns_gaussian_process():
    from sklearn.gaussian_process import GaussianProcessRegressor, kernels

    (points, values), targets = field(30), field(25, 9)[0]
    kernel = 1.2 * kernels.Matern(80, nu=0.5) + kernels.WhiteKernel(0.3)
    process = GaussianProcessRegressor(kernel, optimizer=None).fit(points, values)
    means, deviations = process.predict(targets, return_std=True)
    estimates, variances = krige(VARIOGRAM, points, values, targets)

    assert estimates == pytest.approx(means, abs=1e-6)
    assert variances == pytest.approx(deviations**2)


def test_a_point_is_estimated_without_itself_also_among_its_twins():
    points, values = field(12)
    points[1:4] = points[0]
    others = ~np.eye(12, dtype=bool)
    expected = [krige(VARIOGRAM, points[it], values[it], points[~it])[0][0] for it in others]

    assert krige(VARIOGRAM, points, values)[0] == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(3))
def test_the_variogram_and_the_drift_are_recovered(seed):
    points, values = field(1_200, seed)
    covariate = np.random.default_rng(seed + 10).normal(size=1_200)
    drift = np.column_stack([np.ones(1_200), covariate])
    variogram, (_, slope) = fit_variogram(points, 5 + 0.7 * covariate + values, drift)
    distances = np.array([10, 30, 80])

    assert variogram.at(distances) == pytest.approx(VARIOGRAM.at(distances), rel=0.25)
    assert slope == pytest.approx(0.7, abs=0.12)


def test_noise_has_a_flat_variogram():
    points, values = field(800)[0], np.random.default_rng(1).normal(0, 2, 800)
    variogram = fit_variogram(points, values, np.ones(800)).variogram

    assert variogram.at(np.array([30, 300])) == pytest.approx([4, 4], rel=0.15)
    assert sample_variogram(points, values, 500)[:, 1] == pytest.approx(4, rel=0.15)


def test_points_in_one_place_and_constant_values_do_no_harm():
    estimates = ordinary_kriging(np.zeros((50, 2)), np.full(50, 3.0), np.ones((2, 2)))

    assert estimates == pytest.approx([3, 3])
