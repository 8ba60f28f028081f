"""Three ways to a finished map, in the real desktop, which starts once for all of them."""

import re

import pytest

from on_screen import needs_desktop, on_screen
from synthetic import CELL

pytestmark = needs_desktop


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    return on_screen("finished_maps.py", "walk", tmp_path_factory.mktemp("desktop"))


@pytest.mark.slow
def test_from_drawn_areas_to_class_areas_with_intervals(seen):
    path, stripe = seen["supervised"], 1_800 * CELL**2 / 10_000
    assert path["shown"] == ["bands"]
    assert path["question"].startswith("Point 21:")
    assert path["labelled"] == 60
    assert list(path["hectares"]) == ["crop", "forest", "water"]
    for text in path["hectares"].values():
        _, lower, upper = map(float, re.findall(r"[\d.]+", text))
        assert lower <= stripe <= upper
    assert f"{100 * path['exported']:.1f}" in path["headline"]
    assert path["overflow"] == 0


@pytest.mark.slow
def test_from_clusters_to_named_classes(seen):
    assert seen["unsupervised"] == {
        "legend": ["crop", "forest", "water"],
        "right": 1,
        "overflow": 0,
    }


def test_from_measured_points_to_a_quantity_with_bounds(seen):
    assert seen["quantity"]["error"] < 1.5
    assert 0.8 < seen["quantity"]["coverage"] < 0.99
    assert seen["quantity"]["overflow"] == 0
