"""The commands of the tutorials on publishing accuracy and on clusters, run on the real scene."""

import csv
import re
from collections import Counter

import pytest

from make_assessment_figures import code_in, follow
from terraglass.core.accuracy.api import assess_accuracy, compare_maps
from terraglass.core.rasters.class_map import ClassMap


def rows(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def assert_all_written(page, folder):
    named = set(re.findall(r"out/[\w.-]+", code_in(page, "sh|python")))
    assert len(named) > 8
    assert all((folder / name).stat().st_size for name in named)


@pytest.mark.slow
def test_the_published_bounds_hold_the_areas_of_the_complete_reference(real_data, tmp_path):
    follow("publishing-accuracy.md", real_data / "nc_landsat", tmp_path)
    assert_all_written("publishing-accuracy.md", tmp_path)

    true = Counter()
    for pair in rows(tmp_path / "out" / "pairs.csv"):
        true[pair["from_class"]] += float(pair["area_ha"])
    classes = {row["class"]: row for row in rows(tmp_path / "out" / "classes.csv")}
    held = [
        float(row["area_lower_ha"]) <= true[name] <= float(row["area_upper_ha"])
        for name, row in classes.items()
    ]
    assert sum(held) >= 6
    assert float(classes["herbaceous"]["mapped_ha"]) > 1.2 * true["herbaceous"]
    assert float(classes["developed"]["mapped_ha"]) < 0.8 * true["developed"]


@pytest.mark.slow
def test_the_clusters_are_what_the_tutorial_names_them(real_data, tmp_path, monkeypatch):
    follow("clusters.md", real_data / "nc_landsat", tmp_path)
    monkeypatch.chdir(tmp_path)
    exec(code_in("clusters.md", "python"), {})
    assert_all_written("clusters.md", tmp_path)

    assert len(ClassMap.open("out/clusters.tif").legend) == 15
    table = compare_maps("out/named.tif", "strata.tif", match_codes=True).cells
    assert (table.argmax(axis=1) + 1).tolist() == [
        6,
        5,
        3,
        1,
    ]  # water, forest, herbaceous, developed
    assessed = assess_accuracy("out/from-areas.tif", "landsat96_points.shp", "label")
    assert assessed.matrix.overall == pytest.approx(0.58, abs=0.05)
