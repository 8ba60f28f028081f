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


def test_a_gradient_is_the_mean_difference_between_valid_neighbours(landscape):
    found, valid = planes(tg.Stack.open([landscape.image], gradients="1,4")), landscape.valid
    plane = np.where(valid, components(landscape.values, valid, 1)[0], np.nan)
    padded = np.pad(plane, 1, constant_values=np.nan)
    steps = np.abs([np.roll(padded, by, axis) - padded for by in (1, -1) for axis in (0, 1)])
    steps = steps[:, 1:-1, 1:-1]
    for side in (3, 9):
        total = local_mean(np.nansum(steps, axis=0), valid, side)
        count = local_mean(np.isfinite(steps).sum(axis=0), valid, side)
        np.testing.assert_allclose(found[f"gradient 1 {side}x{side}"][valid], total / count, 1e-3)


def test_openings_and_closings_agree_with_scipy(tmp_path):
    values = np.random.default_rng(0).normal(size=(30, 40)).astype("f4")
    found = planes(tg.Stack.open(write_raster(tmp_path / "a.tif", values), shapes="1,3"))
    plane = (values - values.mean()) / values.std()
    for name, function in (("opening", ndimage.grey_opening), ("closing", ndimage.grey_closing)):
        for side in (3, 7):
            expected = function(plane, side, mode="nearest")
            np.testing.assert_allclose(found[f"{name} 1 {side}x{side}"], expected, atol=1e-5)


def test_nodata_is_neither_a_peak_nor_a_pit(tmp_path):
    values = np.ones((20, 20), "f4")
    values[:, 10:], values[4:7, 3:6], values[12, 14] = 5, np.nan, np.nan
    stack = tg.Stack.open(write_raster(tmp_path / "a.tif", values), shapes=2)
    _, opened, closed = stack.read().table().T

    assert np.array_equal(opened, closed)
    assert len(np.unique(opened)) == 2


def test_ratios_are_the_logarithms_less_their_mean_and_ignore_shade(tmp_path):
    generator = np.random.default_rng(0)
    colour = np.array([400.0, 800, 600, 3000])[:, None, None]
    values = colour * generator.uniform(0.5, 1.5, (20, 20))
    signed = write_raster(tmp_path / "signed.tif", generator.normal(size=(20, 20)))
    stack = tg.Stack.open([write_raster(tmp_path / "a.tif", values), signed], ratios=True)
    expected = np.log(colour) - np.log(colour).mean()

    assert len(stack.recipe.bands) == 4
    np.testing.assert_allclose(stack.read().values[5:], expected * np.ones((20, 20)), atol=1e-5)
    with pytest.raises(InputError, match="RATIOS needs 2 to 12 bands"):
        tg.Stack.open(signed, ratios=True)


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
