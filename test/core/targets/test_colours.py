"""Default colours are distinct, and follow convention where a name suggests one."""

import colorsys

from terraglass.core.targets.colours import colours_for
from terraglass.core.targets.legend import legend_of


def hue(colour):
    return 360 * colorsys.rgb_to_hls(*(byte / 255 for byte in bytes.fromhex(colour[1:])))[0]


def test_water_is_blue_and_forest_green_wherever_they_sort():
    _, forest, other_forest, water = colours_for(["Aa", "dry_forest", "Rainforest", "Open water"])
    assert 200 < hue(water) < 240
    assert all(100 < hue(colour) < 160 for colour in (forest, other_forest))


def test_no_two_classes_share_a_colour():
    assert len(set(colours_for([f"forest {number}" for number in range(500)]))) == 500


def test_a_class_that_joins_a_legend_gets_a_colour_of_its_own():
    legend = legend_of(["forest", "water"], "Old").extended(legend_of(["lake"], "New"))
    assert len(set(legend.colours)) == 3
