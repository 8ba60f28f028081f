"""From an image without areas to named classes."""

from pathlib import Path

import numpy as np
import pytest
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtTest import QTest

from desk import at, colour_at, handed_parameters
from dock_user import CONTROL, LEFT, PLAIN
from finishing import click_and_save_as, cluster, enter, name_at, pick, settle
from synthetic import box, read_raster, write_areas
from terraglass.core.accuracy.cluster_names import NamedClusters
from terraglass.core.methods.kmeans import KMeans
from terraglass.core.rasters.class_map import ClassMap
from terraglass.core.targets.colours import MARK_COLOUR
from terraglass.core.targets.legend import MapClass, label_key
from terraglass.core.validation.clustering import cluster as cluster_rasters

CROP, FOREST, WATER = at(12, 30), at(45, 30), at(78, 30)
SHIFT = Qt.KeyboardModifier.ShiftModifier


@pytest.fixture
def clustered(drawer):
    """With a cluster for each of the scene's three stripes."""
    cluster(drawer, 3)
    return drawer


def names(user):
    return sorted(user.workbench.runs.model.legend.names)


@pytest.mark.parametrize("method", ["K-means", "Self-organising"])
def test_automatic_finds_the_scenes_three_groups_and_leads_to_naming(drawer, method):
    cluster(drawer, method=method)
    assert drawer.plugin.dock.tabs.currentWidget() is drawer.plugin.dock.result
    assert len(drawer.iface.legend_of(drawer.services.live.layers[0])) == 3
    assert len({colour_at(drawer, place) for place in (CROP, FOREST, WATER)}) == 3
    rows = drawer.widget("cluster_list")
    shares = [float(rows.topLevelItem(row).text(3).split()[0]) for row in range(3)]
    assert shares == pytest.approx([33.3] * 3, abs=4)


def test_clusters_named_by_clicking_are_saved_as_classes(clustered, scene, tmp_path):
    for place, name in zip((CROP, FOREST, WATER), scene.names):
        name_at(clustered, place, name)
    assert clustered.widget("naming_hint").text() == "3 of 3 clusters are named, as 3 classes."
    click_and_save_as(clustered, "save_map", tmp_path / "classes")
    assert np.array_equal(read_raster(tmp_path / "classes.tif"), scene.truth)
    legend = ClassMap.open(tmp_path / "classes.tif").legend
    assert tuple(legend.names) == scene.names
    assert legend.colours == [colour_at(clustered, place) for place in (CROP, FOREST, WATER)]


def test_one_name_merges_clusters_and_no_name_parts_them(clustered):
    name_at(clustered, CROP, "Land")
    name_at(clustered, FOREST, " land ")
    settle(clustered)
    assert len(names(clustered)) == 2
    assert "Land" in names(clustered)
    assert colour_at(clustered, CROP) == colour_at(clustered, FOREST) != colour_at(clustered, WATER)
    name_at(clustered, FOREST, "")
    settle(clustered)
    assert len({colour_at(clustered, place) for place in (CROP, FOREST, WATER)}) == 3


def test_merging_and_recolouring_are_undone_and_redone_by_key(clustered):
    first = clustered.workbench.runs.model.legend
    pick(clustered, CROP)
    pick(clustered, FOREST, SHIFT)
    clustered.click("merge_clusters")
    clustered.widget("cluster_colour").setColor(QColor("#102030"))
    settle(clustered)
    assert colour_at(clustered, CROP) == colour_at(clustered, FOREST) == "#102030"
    clustered.press(Qt.Key.Key_Z, CONTROL)
    QTest.keyClick(clustered.widget("cluster_name"), Qt.Key.Key_Z, CONTROL)
    assert clustered.workbench.runs.model.legend == first
    assert not clustered.widget("undo_naming").isEnabled()
    clustered.press(Qt.Key.Key_Y, CONTROL)
    clustered.click("redo_naming")
    settle(clustered)
    assert colour_at(clustered, FOREST) == "#102030"


@pytest.mark.parametrize("method", ["K-means", "Self-organising"])
def test_a_row_of_the_list_is_lit_on_the_map_and_named(clustered, method):
    cluster(clustered, 3, method)
    pick(clustered, WATER)
    rows = clustered.widget("cluster_list")
    (water,) = rows.selectedItems()
    pick(clustered, CROP)
    QTest.mouseClick(rows.viewport(), LEFT, PLAIN, rows.visualItemRect(water).center())
    clustered.click("light_clusters")
    settle(clustered)
    assert colour_at(clustered, WATER) == MARK_COLOUR != colour_at(clustered, CROP)
    enter(clustered, "cluster_name", "<b>Lake</b>")
    assert water.text(1) == "<b>Lake</b>"
    clustered.click("light_clusters")
    assert len(clustered.services.live.layers) == 1


def test_the_arrow_keys_go_down_the_list_and_a_number_becomes_the_code(clustered):
    rows, field = clustered.widget("cluster_list"), clustered.widget("cluster_name")
    QTest.mouseClick(
        rows.viewport(), LEFT, PLAIN, rows.visualItemRect(rows.topLevelItem(0)).center()
    )
    for name in ("Forest edge", "Forest", "1"):
        enter(clustered, "cluster_name", name)
        QTest.keyClick(field, Qt.Key.Key_Down)
    legend = clustered.workbench.runs.model.legend
    assert legend.names == ["1", "Forest", "Forest edge"]
    assert legend.codes.tolist() == [1, 2, 3]


def test_a_corrected_name_brings_its_usual_colour_unless_one_was_chosen(clustered):
    name_at(clustered, WATER, "Forest")
    enter(clustered, "cluster_name", "Water")
    assert clustered.workbench.runs.model.legend.colours[0] == "#3b7dd8"
    clustered.widget("cluster_colour").setColor(QColor("#102030"))
    enter(clustered, "cluster_name", "Lake")
    assert clustered.workbench.runs.model.legend.classes[0] == MapClass(1, "Lake", "#102030")


def test_all_clusters_cannot_become_one_class(clustered):
    for place in (CROP, FOREST, WATER):
        name_at(clustered, place, "All")
    assert len(names(clustered)) == 2
    assert "at least two" in clustered.iface.messages[-1]


def test_a_click_beside_the_rasters_selects_nothing(clustered):
    pick(clustered, CROP)
    clustered.canvas.zoomByFactor(2)
    pick(clustered, at(-20, 30))
    assert not clustered.widget("cluster_list").selectedItems()
    assert not clustered.widget("cluster_name").isEnabled()


def test_reference_areas_name_many_clusters_at_once(drawer, scene, tmp_path):
    cluster(drawer, 6)
    drawer.add_vector(scene.areas, "drawn")
    drawer.choose("naming_layer", "drawn")
    drawer.click("name_from_areas")
    settle(drawer)
    assert tuple(names(drawer)) == scene.names
    click_and_save_as(drawer, "save_map", tmp_path / "classes.tif")
    assert np.array_equal(read_raster(tmp_path / "classes.tif"), scene.truth)
    drawer.click("undo_naming")
    assert len(names(drawer)) == 6


def test_a_cluster_without_reference_keeps_the_name_it_was_given(clustered, tmp_path):
    name_at(clustered, WATER, "Lake")
    features = [(box(5, 5, 6, 5), "crop"), (box(40, 5, 6, 5), "forest")]
    clustered.add_vector(write_areas(tmp_path / "two.gpkg", features), "two")
    clustered.choose("naming_layer", "two")
    clustered.click("name_from_areas")
    settle(clustered)
    assert names(clustered) == ["Lake", "crop", "forest"]
    assert "No reference lies in" in clustered.widget("naming_warnings").text()


def test_names_come_back_with_the_project_and_can_still_be_changed(clustered, tmp_path):
    name_at(clustered, CROP, "Land")
    name_at(clustered, FOREST, "Land")
    assert clustered.project.isDirty()
    legend, path = clustered.workbench.runs.model.legend, str(Path(tmp_path, "project.qgz"))
    clustered.project.write(path)
    clustered.project.clear()
    clustered.project.read(path)
    settle(clustered)
    assert clustered.workbench.runs.model.legend == legend
    assert sum(clustered.plugin.dock.result.naming.survey.shares) == pytest.approx(1)
    clustered.click("pick_cluster")
    name_at(clustered, FOREST, "Forest")
    assert {"Forest", "Land"} < set(names(clustered))


def test_clustering_ignores_the_areas_and_each_run_has_its_own_undo(trained):
    cluster(trained, 3)
    name_at(trained, CROP, "Fields")
    cluster(trained, 4)
    assert not trained.widget("undo_naming").isEnabled()
    trained.choose("runs", "1. ")
    assert not trained.widget("cluster_list").isVisible()
    trained.choose("runs", "2. ")
    trained.click("undo_naming")
    assert names(trained) == ["Cluster 1", "Cluster 2", "Cluster 3"]


@pytest.mark.parametrize("method", ["K-means", "Self-organising"])
def test_every_tab_shows_merged_clusters(drawer, method):
    cluster(drawer, 3, method)
    for name in ("Land", ""):
        drawer.open_tab("Result")
        name_at(drawer, CROP, name)
        name_at(drawer, FOREST, name)
        for tab in drawer.page_titles():
            drawer.open_tab(tab)
            drawer.wait_for_views()
            drawer.plugin.dock.grab()
    assert len(names(drawer)) == 3
    assert not drawer.iface.messages


def test_any_run_of_changes_leaves_distinct_classes_that_survive_in_the_model(scene):
    model = cluster_rasters(scene.raster, method=KMeans(clusters=8)).model
    generator, first = np.random.default_rng(0), model.predict_samples(model.samples.values)
    texts = ["", "Water", "water", "Forest", "7", "Cluster 2", "Cluster 30", "Crop"]
    for _ in range(300):
        clustering = NamedClusters(model)
        chosen = set(generator.choice(8, generator.integers(1, 3)).tolist())
        text = generator.choice([*texts, "merge"])
        given = clustering.merged(chosen) if text == "merge" else clustering.named(chosen, text)
        if len(set(given)) > 1:
            for other in set(range(8)) - chosen:
                before, after = clustering.names[other], given[other]
                assert before.name != after.name or before.colour == after.colour
            model = clustering.model_with(given)
            legend = model.legend
            assert NamedClusters(model).names == given
            assert len({*legend.codes}) == len({*map(label_key, legend.names)}) == len(legend)
            mapped = legend.codes[model.predict_samples(model.samples.values[:200])]
            assert mapped.tolist() == [given[position].code for position in first[:200]]


def test_a_cluster_takes_the_code_and_the_colour_of_the_drawn_class_of_its_name(trained):
    drawn = {
        it.name: MapClass(it.code, it.name, it.colour) for it in trained.workbench.areas.classes
    }
    cluster(trained, 3)
    name_at(trained, CROP, "Orchard")
    name_at(trained, WATER, "WATER")
    orchard, water = (
        next(it for it in trained.workbench.runs.model.legend.classes if it.name == name)
        for name in ("Orchard", "water")
    )
    assert water == drawn["water"]
    assert all(it.code != orchard.code and it.colour != orchard.colour for it in drawn.values())
    enter(trained, "cluster_name", "Lake")
    assert trained.workbench.runs.model.legend.codes.tolist()[:2] == [4, 5]


def test_a_cluster_keeps_its_colour_while_others_are_named(clustered, tmp_path):
    first = colour_at(clustered, CROP)
    for place, name in ((WATER, "Water"), (FOREST, "Crop"), (FOREST, "Forest")):
        name_at(clustered, place, name)
        settle(clustered)
        assert colour_at(clustered, CROP) == first != colour_at(clustered, place)
    features = [(box(70, 5, 6, 5), "lake"), (box(40, 5, 6, 5), "wood")]
    clustered.add_vector(write_areas(tmp_path / "two.gpkg", features), "two")
    clustered.choose("naming_layer", "two")
    clustered.click("name_from_areas")
    settle(clustered)
    assert {"lake", "wood"} < set(names(clustered))
    assert colour_at(clustered, CROP) == first


@pytest.mark.parametrize("method", ["K-means", "Self-organising"])
def test_the_menu_hands_a_clustering_to_the_cluster_tool(drawer, run, method, tmp_path):
    cluster(drawer, 4, method)
    click_and_save_as(drawer, "save_map", tmp_path / "dock.tif")
    handed = handed_parameters(drawer, "train_in_processing")
    assert "TRAINING" not in handed
    run("cluster", **handed | {"OUTPUT": tmp_path / "tool.tif"})
    assert np.array_equal(read_raster(tmp_path / "tool.tif"), read_raster(tmp_path / "dock.tif"))
