"""Ways to a finished map, in the real desktop at 1366 by 768, which starts once for each theme."""

import re

import pytest

from on_screen import needs_desktop, on_screen
from synthetic import CELL

pytestmark = needs_desktop


@pytest.fixture(scope="module", params=["default", "Night Mapping"])
def seen(request, tmp_path_factory):
    ways, folder = (
        ("supervised", "unsupervised", "quantity", "crowded"),
        tmp_path_factory.mktemp("d"),
    )
    return on_screen("finished_maps.py", "walk", folder, *ways, theme=request.param)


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
    assert path["layout"] == []


@pytest.mark.slow
def test_from_clusters_to_named_classes(seen):
    assert seen["unsupervised"] == {
        "legend": ["crop", "forest", "water"],
        "right": 1,
        "layout": [],
    }


def test_from_measured_points_to_a_quantity_with_bounds(seen):
    assert seen["quantity"]["error"] < 1.5
    assert 0.8 < seen["quantity"]["coverage"] < 0.99
    assert seen["quantity"]["layout"] == []


@pytest.mark.slow
def test_thirteen_classes_and_their_warnings_fit_the_window(seen):
    path = seen["crowded"]
    assert [*path["layouts"], path["layout"]] == [[], [], []]
    assert path["classes"] == 13
    assert path["rows on show"] >= 13
    assert "Fewer than 20 points lie in the stratum “Bare rock”" in path["cautions"]
