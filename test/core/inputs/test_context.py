import numpy as np
import pytest
from scipy import ndimage
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

import terraglass.core as tg
from synthetic import write_raster
from terraglass.core.base.errors import InputError


def planes(stack):
    return dict(zip((band.name for band in stack.bands), stack.read().values))


def local_mean(values, valid, side):
    def mean(plane):
        return ndimage.uniform_filter(plane.astype(float), side, mode="constant")

    return mean(values * valid)[valid] / mean(valid)[valid]


def components(values, valid, count):
    table = StandardScaler().fit_transform(values[:, valid].T.astype(float))
    result = np.zeros((count, *valid.shape))
    result[:, valid] = PCA(count, svd_solver="full").fit_transform(table).T
    return result


def test_means_agree_with_scipy_and_the_map_loses_no_rim(landscape):
    stack, valid = tg.Stack.open([landscape.image], context="1,3,7"), landscape.valid
    assert np.array_equal(stack.read().valid, valid)
    found = planes(stack)
    for side in (3, 7, 15):
        expected = local_mean(landscape.values[2], valid, side)
        np.testing.assert_allclose(found[f"image red mean {side}x{side}"][valid], expected, 1e-6)


def test_texture_is_the_local_deviation_of_the_first_components(landscape):
    found, valid = planes(tg.Stack.open([landscape.image], context=2)), landscape.valid
    for number, plane in enumerate(components(landscape.values, valid, 2), start=1):
        variance = local_mean(plane**2, valid, 5) - local_mean(plane, valid, 5) ** 2
        np.testing.assert_allclose(found[f"texture {number} 5x5"][valid], variance**0.5, 1e-3)


def test_smooth_ground_far_from_the_mean_keeps_its_texture(tmp_path):
    heights = np.tile(np.arange(200) * 0.01 + 3000 * (np.arange(200) >= 100), (9, 1))
    texture = planes(tg.Stack.open(write_raster(tmp_path / "a.tif", heights * 10), context=1))
    expected = np.std([0, 0.01, 0.02]) / heights.std()
    np.testing.assert_allclose(texture["texture 1 3x3"][4, 5:95].mean(), expected, 0.02)


def test_many_bands_are_averaged_as_twelve_components(tmp_path):
    random = np.random.default_rng(0)
    values = np.cumsum(random.normal(size=(30, 20, 25)), axis=0).astype("f4")
    stack, valid = (
        tg.Stack.open(write_raster(tmp_path / "a.tif", values), context=1),
        values[0] < 99,
    )
    assert len(stack.bands) == 30 + 12 + 2
    found = planes(stack)["component 3 mean 3x3"][valid]
    expected = local_mean(components(values, valid, 3)[2], valid, 3)
    np.testing.assert_allclose(found * np.sign(found @ expected), expected, atol=1e-4)


def test_a_categorical_input_gives_local_shares(landscape):
    found = planes(tg.Stack.open([landscape.image, landscape.geology], context=9))
    expected = local_mean(landscape.codes == 2, landscape.valid, 19)
    np.testing.assert_allclose(found["rock 2 share 19x19"][landscape.valid], expected, atol=1e-6)
    assert not any(name.startswith("rock mean") for name in found)


def test_constant_and_duplicate_bands_give_finite_values(tmp_path):
    varied = np.random.default_rng(0).random((12, 12))
    for index, values in enumerate([[varied, varied, varied * 0 + 5], [varied * 0 + 5]]):
        stack = tg.Stack.open(write_raster(tmp_path / f"{index}.tif", values), context=1)
        assert np.isfinite(stack.read().values).all()
        assert stack.bands[-1].name == "texture 1 3x3"


def test_a_scene_that_is_mostly_nodata_is_fitted_where_it_has_values(tmp_path):
    values = np.full((1000, 1000), np.nan, "f4")
    values[:30, :30] = np.random.default_rng(0).normal(size=(30, 30))
    texture = planes(tg.Stack.open(write_raster(tmp_path / "a.tif", values), context=3))
    assert np.median(texture["texture 1 7x7"][:30, :30]) == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize(
    ("radii", "message"),
    [
        ("1.5", "whole cells"),
        ("-1", "whole cells"),
        ("51", "limit is 50"),
        ("1 2 3 4 5 6 7", "7 radii"),
    ],
)
def test_bad_radii_are_refused(landscape, radii, message):
    with pytest.raises(InputError, match=message):
        tg.Stack.open([landscape.image], context=radii)


def test_radii_may_be_text_or_numbers_in_any_order(landscape):
    recipes = {tg.Stack.open([landscape.image], context=r).recipe for r in ("3, 1;1", [1, 3, 0])}
    assert len(recipes) == 1
