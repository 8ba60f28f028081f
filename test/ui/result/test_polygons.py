"""Answers for zones, and the map as polygons, in the dock."""

from finishing import click_and_save_as, draw_sample, learn_quantity
from synthetic import box, write_areas


def test_zones_get_a_class_and_the_saved_map_its_outlines(trained, scene, tmp_path):
    zones = [(box(2, 2, 9, 9), "crop"), (box(70, 2, 9, 9), "crop")]
    trained.add_vector(write_areas(tmp_path / "parcels.gpkg", zones), "parcels")
    trained.choose("zones", "parcels")
    trained.choose("declared_field", "class")
    click_and_save_as(trained, "summarise_zones", tmp_path / "answers.gpkg")
    (layer,) = trained.project.mapLayersByName("answers")
    found = [(it["class_2"], it["disagrees"]) for it in layer.getFeatures()]
    assert found == [("crop", 0), ("water", 1)]
    assert [it.label() for it in layer.renderer().categories()] == list(scene.names)

    assert not trained.widget("map_to_polygons").isEnabled()
    click_and_save_as(trained, "save_map", tmp_path / "map.tif")
    trained.widget("round_outlines").setChecked(True)
    click_and_save_as(trained, "map_to_polygons", tmp_path / "map.gpkg")
    patches = trained.project.layerTreeRoot().findLayers()[0].layer()
    assert sorted(it["class"] for it in patches.getFeatures()) == list(scene.names)


def test_the_polygons_are_hidden_while_points_are_labelled(trained, tmp_path):
    draw_sample(trained, tmp_path, 12)
    click_and_save_as(trained, "map_to_polygons", tmp_path / "patches.gpkg")
    trained.click("label_points")
    assert [it.name() for it in trained.project.layerTreeRoot().checkedLayers()] == ["bands"]


def test_zones_of_a_quantity_are_coloured_by_their_mean(drawer, scene, tmp_path):
    learn_quantity(drawer, scene)
    drawer.add_vector(scene.areas, "farms")
    drawer.choose("zones", "farms")
    click_and_save_as(drawer, "summarise_zones", tmp_path / "answers.gpkg")
    (layer,) = drawer.project.mapLayersByName("answers")
    assert layer.renderer().classAttribute() == "mean"
    assert all(it["mean_lower"] < it["mean"] < it["mean_upper"] for it in layer.getFeatures())
