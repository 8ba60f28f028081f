import numpy as np
import pytest
from scipy import ndimage

from terraglass.core.inputs.filters import box_mean, box_means, box_sum, box_sums, trim


@pytest.fixture
def planes():
    return np.random.default_rng(0).normal(50, 20, (2, 61, 47)).astype(np.float32)


@pytest.mark.parametrize("radius", [0, 1, 2, 3, 5, 7, 12, 23])
def test_means_agree_with_scipy(planes, radius):
    side = 2 * radius + 1
    expected = trim(ndimage.uniform_filter(planes.astype(float), (1, side, side)), radius)
    np.testing.assert_allclose(box_mean(planes, radius), expected, rtol=1e-5)


@pytest.mark.parametrize("radii", [(0, 1, 3, 7), (2, 6), (15, 31), (4, 15, 50)])
def test_sums_and_extremes_of_any_radii_agree_with_scipy(radii):
    values = np.random.default_rng(radii).integers(0, 2**30, (2, 110, 120))
    peers = {
        np.add: lambda size: np.round(ndimage.uniform_filter(1.0 * values, size) * np.prod(size)),
        np.minimum: lambda size: ndimage.minimum_filter(values, size),
        np.maximum: lambda size: ndimage.maximum_filter(values, size),
    }
    for add, peer in peers.items():
        for radius, found in zip(radii, box_sums(values, radii, add)):
            assert np.array_equal(found, trim(peer((1, *[2 * radius + 1] * 2)), max(radii)))


def test_nodata_has_no_vote(planes):
    valid = np.random.default_rng(1).random(planes.shape[1:]) > 0.4
    valid[10:20, 10:20] = False
    holed = np.where(valid, planes[0], np.nan)

    def mean(cells):
        return np.nanmean(cells) if np.isfinite(cells).any() else 0

    expected = trim(ndimage.generic_filter(holed, mean, 5), 2)
    np.testing.assert_allclose(box_mean(holed, 2, valid), expected, rtol=1e-5)


def test_a_cell_has_the_same_bits_in_any_window(planes):
    valid = np.ones(planes.shape[1:], bool)
    valid[:4] = False  # so that only some of the windows hold nodata
    whole = box_mean(planes, 6, valid)
    for top, left in np.random.default_rng(2).integers(0, 25, (30, 2)):
        rows, columns = slice(top, top + 20), slice(left, left + 17)
        part = box_mean(planes[:, rows, columns], 6, valid[rows, columns])
        assert np.array_equal(part, whole[:, top : top + 8, left : left + 5])


def test_several_radii_give_what_each_gives_alone(planes):
    for radius, means in zip([1, 7, 4], box_means(planes, [1, 7, 4])):
        assert np.array_equal(means, trim(box_mean(planes, radius), 7 - radius))


def test_whole_numbers_keep_their_type_and_inputs_are_left_alone():
    ones = np.ones((9, 9), np.uint8)
    assert box_sum(ones, 4).tolist() == [[81]]
    for sums in box_sums(ones, [0, 1]):
        assert sums.dtype == np.uint8
        sums += 1
    assert (ones == 1).all()
