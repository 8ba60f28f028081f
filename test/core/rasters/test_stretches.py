import numpy as np
import pytest

from terraglass.core.rasters.styles import Categories, Stretch
from terraglass.core.targets.legend import numbered_legend

RANDOM = np.random.default_rng(0)
SAMPLES = {
    "normal": RANDOM.normal(size=40_000),
    "saturated": 1 / (1 + np.exp(-RANDOM.normal(-12, 5, 40_000))),
    "long-tailed": RANDOM.lognormal(0, 4, 40_000),
    "far from zero": RANDOM.normal(4e6, 300, 40_000),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_an_equal_area_stretch_gives_each_value_the_shade_of_its_rank(name):
    values = SAMPLES[name].astype(np.float32)
    shades = Stretch.equal_area(values).indices(values.reshape(200, 200)).ravel()
    ranks = values.argsort().argsort() / len(values)
    assert np.abs(shades / 254 - ranks).max() < 0.03


def test_a_node_that_is_either_off_or_on_gets_both_ends_of_the_ramp():
    values = np.repeat(np.float32([0, 1]), [900, 100])
    assert Stretch.equal_area(values).indices(np.float32([0, 1])).tolist() == [0, 254]


@pytest.mark.parametrize("sample", [[], [np.nan], [0.25] * 9])
def test_a_constant_or_empty_node_gets_the_middle_of_the_ramp(sample):
    value = np.float32([0.25 if 0.25 in sample else 0])
    assert Stretch.equal_area(np.float32(sample)).indices(value).tolist() == [127]


def test_a_linear_stretch_holds_outliers_at_its_ends_and_leaves_nodata_clear():
    stretch = Stretch.linear(0, 1, ("#000000", "#fe0000"))
    colours = stretch.rgba(np.float32([-5, 0.5, np.inf, np.nan]))
    assert colours.tolist() == [[0, 0, 0, 255], [127, 0, 0, 255], [254, 0, 0, 255], [0, 0, 0, 0]]


def test_categories_take_their_legends_colours_and_other_values_none():
    legend = numbered_legend([70_000, -1, 3])
    colours = Categories(legend).rgba(np.float32([70_000, -1, 3, 4, np.nan, 1e9]))
    assert (colours[:3, :3] == legend.rgb).all()
    assert colours[:, 3].tolist() == [255, 255, 255, 0, 0, 0]
