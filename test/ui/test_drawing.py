import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from osgeo import gdal, ogr
from qgis.core import QgsCoordinateReferenceSystem, QgsCoordinateTransform, QgsPointXY
from qgis.PyQt.QtCore import Qt

from desk import at, colour_at, draw_stripes
from dock_user import CONTROL, wait_until
from synthetic import box, point, write_areas, write_raster
from terraglass.algorithms.layers.rasters import file_of
from terraglass.core.base.errors import InputError
from terraglass.core.samples.areas import read_areas
from terraglass.core.samples.fields import CODE_FIELD
from terraglass.ui.state.project_layers import FrozenAreas


@pytest.fixture
def user_drawing(drawer):
    drawer.click("retrain")
    return drawer


def on_disk(user):
    """The labels, as another program would find them."""
    return sorted(read_areas(file_of(user.workbench.areas.layer), "class", "").labels)


def listed(user):
    user.settle()
    view = user.widget("class_list")
    rows = map(view.topLevelItem, range(view.topLevelItemCount()))
    return [tuple(item.text(column) for column in (1, 2, 3)) for item in rows]


def square(column, row, side):
    corners = ((0, 0), (side, 0), (side, side), (0, side))
    return [at(column + across - 0.5, row + down - 0.5) for across, down in corners]


def test_a_polygon_is_on_disk_from_the_first_stroke_with_its_cells_counted(user_drawing):
    user_drawing.click("polygon_tool")
    user_drawing.draw_polygon(*square(5, 5, 6))
    assert on_disk(user_drawing) == ["Class 1"]
    assert listed(user_drawing) == [("Class 1", "1", "36"), ("Class 2", "0", "0")]


def test_keys_take_back_a_corner_abandon_a_polygon_and_finish_one(user_drawing):
    user = user_drawing
    user.click("polygon_tool")
    for corner in square(40, 40, 9):
        user.click_map(corner)
    user.press(Qt.Key.Key_Escape)
    for corner in [*square(5, 5, 4), at(80, 50)]:
        user.click_map(corner)
    user.press(Qt.Key.Key_Backspace)
    user.press(Qt.Key.Key_Return)
    assert listed(user)[0] == ("Class 1", "1", "16")


def test_dragging_traces_an_outline(user_drawing):
    user_drawing.click("polygon_tool")
    user_drawing.drag(*square(5, 5, 7), at(4.5, 6))
    assert listed(user_drawing)[0] == ("Class 1", "1", "49")


def test_number_keys_pick_the_class_of_points_and_circles(user_drawing):
    user = user_drawing
    user.click("point_tool")
    user.click_map(at(7, 9))
    user.press("2")
    user.click("circle_tool")
    user.drag(at(45, 30), at(47.5, 30))
    assert listed(user) == [("Class 1", "1", "1"), ("Class 2", "1", "21")]
    assert tuple(user.workbench.sampler.samples.positions[0]) == at(7, 9)


def test_a_grown_region_stops_at_the_edge_of_its_stripe(user_drawing, scene):
    user = user_drawing
    user.click("grow_tool")
    user.click_map(at(45, 30))
    wait_until(lambda: user.workbench.sampler.samples is not None)
    x = user.workbench.sampler.samples.positions[:, 0]
    assert (x.min(), x.max()) == (at(28, 0)[0], at(61, 0)[0])


def test_reassigning_and_deleting_can_be_undone_and_redone(user_drawing):
    user = user_drawing
    draw_stripes(user)
    user.click("select_tool")
    user.click_map(at(15, 12))
    user.press("2")
    assert on_disk(user) == ["Class 1"] + ["Class 2"] * 3
    user.drag(at(8, 5), at(55, 20))
    user.press(Qt.Key.Key_Delete)
    assert on_disk(user) == ["Class 1", "Class 2"]
    for _ in range(3):
        user.press(Qt.Key.Key_Z, CONTROL)
    assert on_disk(user) == ["Class 1", "Class 1", "Class 2"]
    user.press(Qt.Key.Key_Y, CONTROL)
    user.click("redo")
    assert on_disk(user) == ["Class 1"] + ["Class 2"] * 3
    user.click("redo")
    assert on_disk(user) == ["Class 1", "Class 2"]


def test_renaming_and_removing_a_class_change_its_areas_reversibly(user_drawing):
    user = user_drawing
    draw_stripes(user)
    user.rename_class(0, "<b>=1+1")
    user.rename_class(1, "<B>=1+1 ")
    assert on_disk(user) == ["<b>=1+1"] * 4
    assert "<b>" not in user.iface.messages[-1]
    user.click("undo")
    user.press(Qt.Key.Key_2)
    user.click("remove_class")
    assert on_disk(user) == ["<b>=1+1"] * 2
    user.click("undo")
    assert [row[:2] for row in listed(user)] == [("<b>=1+1", "2"), ("Class 2", "2")]


def test_a_class_that_takes_anothers_name_joins_it_until_that_is_undone(user_drawing):
    user = user_drawing
    user.click("add_class")
    draw_stripes(user)
    user.settle()
    before = user.workbench.areas.classes
    user.rename_class(0, "class 3")
    user.click("train")
    user.settle()
    assert user.workbench.areas.classes == before[1:]
    assert user.workbench.areas.current_class == before[2]
    codes = sorted(area[CODE_FIELD] for area in user.workbench.areas.layer.getFeatures())
    assert codes == [2, 2, 3, 3]
    assert user.workbench.runs.model.legend.names == ["Class 2", "Class 3"]
    user.click("undo")
    assert user.workbench.areas.classes == before
    assert on_disk(user) == ["Class 1", "Class 1", "Class 2", "Class 2"]


def test_a_new_class_takes_the_colour_that_its_name_suggests(user_drawing):
    user_drawing.rename_class(0, "Forest")
    user_drawing.rename_class(1, "Water")
    forest, water = (
        bytes.fromhex(entry.colour[1:]) for entry in user_drawing.workbench.areas.classes
    )
    assert (forest.index(max(forest)), water.index(max(water))) == (1, 2)


def test_the_file_alone_brings_back_the_classes_and_their_colours(user_drawing):
    user = user_drawing
    draw_stripes(user)
    user.click("add_class")
    user.services.editor.recolour_class(0, "#123456")
    classes, path = user.workbench.areas.classes, file_of(user.workbench.areas.layer)
    user.project.clear()
    user.add_vector(path, "found again")
    user.choose("areas_layer", "found again")
    assert user.workbench.areas.classes == classes
    assert len(classes) == 3


def test_an_existing_layer_is_copied_rather_than_changed(user_drawing, scene):
    user = user_drawing
    before = Path(scene.areas).read_bytes()
    original = user.add_vector(scene.areas, "mine")
    user.choose("areas_layer", "mine")
    assert listed(user) == [(name, "4", "120") for name in scene.names]
    user.click("select_tool")
    user.click_map(at(5, 6))
    user.press(Qt.Key.Key_Delete)
    assert listed(user)[0] == ("crop", "3", "90")
    assert user.workbench.areas.layer is not original
    assert original.featureCount() == 12
    assert Path(scene.areas).read_bytes() == before


def test_pasting_the_style_of_drawn_areas_does_not_make_a_layer_writable(user_drawing, scene):
    user = user_drawing
    draw_stripes(user)
    mine = user.add_vector(scene.areas, "mine")
    mine.loadNamedStyle(str(Path(file_of(user.workbench.areas.layer)).with_suffix(".qml")))
    user.choose("areas_layer", "mine")
    user.drag(at(70, 30), at(73, 30))
    assert len(on_disk(user)) == 13
    assert len(read_areas(scene.areas, "class", "").labels) == 12


@pytest.mark.parametrize("other_field", ["tg_area", "remark"])
def test_a_copy_of_numbered_points_keeps_their_cells_codes_and_blocks(
    user_drawing, tmp_path, other_field
):
    user = user_drawing
    features = [
        (point(column, row), code)
        for code, column in ((0, 5), (70000, 40))
        for row in range(0, 60, 2)
    ]
    path = write_areas(tmp_path / "points.gpkg", features, epsg=4326)
    ogr.Open(path, update=True).ExecuteSQL(f"ALTER TABLE areas ADD COLUMN {other_field} TEXT")
    user.add_vector(path, "points")
    user.choose("areas_layer", "points")
    user.settle()
    before = user.workbench.sampler.samples
    user.rename_class(1, "forest")
    user.settle()
    after = user.workbench.sampler.samples
    assert after.legend.codes.tolist() == [0, 70000]
    assert after.legend.names == ["0", "forest"]
    assert (after.positions == before.positions).all()
    assert len(set(after.groups)) == len(set(before.groups)) < len(features)


def test_filters_and_unsaved_edits_of_a_layer_count(user_drawing, scene):
    user = user_drawing
    layer = user.add_vector(scene.areas, "mine")
    user.choose("areas_layer", "mine")
    layer.setSubsetString("class <> 'water'")
    layer.startEditing()
    layer.deleteFeature(1)
    assert listed(user) == [("crop", "3", "90"), ("forest", "4", "120")]
    layer.rollBack()
    assert listed(user)[0] == ("crop", "4", "120")


@pytest.fixture
def edited_elsewhere(user_drawing, tmp_path):
    """The layer in use, just after another program has begun to edit its GeoPackage."""
    path = write_areas(tmp_path / "both.gpkg", [(box(0, 0, 4, 4), "a"), (box(5, 0, 2, 4), "b")])
    layer = user_drawing.add_vector(path, "both")
    user_drawing.choose("areas_layer", "both")
    user_drawing.settle()
    with closing(sqlite3.connect(path)) as other:
        other.execute("PRAGMA journal_mode = WAL")  # as a second QGIS does
        other.execute("SELECT * FROM gpkg_contents").fetchall()
        yield layer


def test_areas_are_read_while_another_program_edits_them(user_drawing, edited_elsewhere):
    edited_elsewhere.layerModified.emit()
    assert listed(user_drawing) == [("a", "1", "16"), ("b", "1", "8")]
    assert not user_drawing.workbench.sampler.trouble


def test_areas_are_copied_whole_while_another_program_edits_them(user_drawing, edited_elsewhere):
    user_drawing.click("polygon_tool")
    user_drawing.draw_polygon(*square(10, 10, 3))
    assert on_disk(user_drawing) == ["a", "a", "b"]


def test_a_shapefile_that_is_cut_short_is_not_copied_in_part(user_drawing, scene, tmp_path):
    user, path = user_drawing, tmp_path / "cut.shp"
    gdal.VectorTranslate(str(path), str(scene.areas))
    path.write_bytes(path.read_bytes()[:-200])
    layer = user.add_vector(path, "cut")
    user.choose("areas_layer", "cut")
    user.settle()
    told = []
    user.workbench.told.connect(lambda text, *level: told.append(text))
    user.click("polygon_tool")
    user.draw_polygon(*square(10, 10, 3))
    assert user.workbench.areas.layer is layer
    assert "“cut” cannot be read" in told[-1]


def test_unreadable_areas_are_reported_and_keep_their_unsaved_edits(
    user_drawing, tmp_path, monkeypatch
):
    def refuse(*arguments):
        raise InputError("Cannot be read.")

    user = user_drawing
    path = write_areas(tmp_path / "edited.gpkg", [(box(0, 0, 4, 4), "a"), (box(5, 0, 2, 4), "b")])
    layer = user.add_vector(path, "edited")
    user.choose("areas_layer", "edited")
    monkeypatch.setattr(FrozenAreas, "read", refuse)
    layer.startEditing()
    layer.deleteFeature(1)
    user.settle()
    assert user.workbench.sampler.trouble == "Cannot be read."
    assert layer.commitChanges()
    assert read_areas(path, "class", "").labels == ["b"]


def test_cells_that_are_left_out_are_counted(user_drawing, tmp_path):
    features = [(box(0, 0, 4, 4), "a"), (box(2, 0, 4, 4), "b")]
    user_drawing.add_vector(write_areas(tmp_path / "overlap.gpkg", features), "overlap")
    user_drawing.choose("areas_layer", "overlap")
    assert listed(user_drawing) == [("a", "1", "8"), ("b", "1", "8")]
    assert "8 cells where different classes overlap" in user_drawing.widget("warnings").text()


def test_areas_drawn_in_another_crs_land_on_the_right_cells(user_drawing):
    user = user_drawing
    degrees = QgsCoordinateReferenceSystem("EPSG:4326")
    transform = QgsCoordinateTransform(
        user.canvas.mapSettings().destinationCrs(), degrees, user.project
    )
    user.canvas.setDestinationCrs(degrees)
    user.click("polygon_tool")
    user.draw_polygon(*(transform.transform(QgsPointXY(*corner)) for corner in square(20, 20, 8)))
    user.settle()
    positions = user.workbench.sampler.samples.positions
    assert (tuple(positions[0]), tuple(positions[-1])) == (at(20, 20), at(27, 27))


def test_a_folder_that_cannot_be_made_is_reported(user_drawing, tmp_path):
    (tmp_path / "profile").write_text("a file in the folder's place")
    user_drawing.click("point_tool")
    user_drawing.click_map(at(3, 3))
    assert "cannot be written" in user_drawing.iface.messages[-1]
    assert user_drawing.workbench.areas.layer is None


@pytest.mark.parametrize("transform", [None, (100, 8, 6, 900, 6, -8), (0, 5, 0, 0, 0, 5)])
def test_rasters_without_a_crs_on_any_grid_can_be_drawn_on(user, scene, tmp_path, transform):
    user.canvas.setDestinationCrs(QgsCoordinateReferenceSystem())
    user.add_raster(write_raster(tmp_path / "bare.tif", scene.values, transform, None), "bare")
    user.open_dock()
    user.canvas.zoomToFullExtent()
    user.click("circle_tool")
    grid = user.workbench.sampler.stack.grid
    for key, column in (("1", 15), ("2", 45)):
        user.press(key)
        user.drag(grid.to_map(column, 30), grid.to_map(column + 5, 30))
    user.settle()
    user.services.live.layers[0].setOpacity(1)
    user.canvas.refreshAllLayers()
    user.settle()
    shown = [colour_at(user, grid.to_map(column, 5)) for column in (28, 32)]
    assert shown == user.workbench.runs.model.legend.colours
