"""The brush, the eraser, hiding maps, single areas, signatures and the confusion matrix."""

import numpy as np
import pytest
from qgis.PyQt.QtCore import QPoint, Qt
from qgis.PyQt.QtTest import QTest
from sklearn.metrics import precision_score, recall_score

from desk import at, colour_at, draw_stripes
from dock_user import CONTROL, LEFT, PLAIN, rgb_of, wait_until
from synthetic import write_areas
from terraglass.core.rasters.bands import Band, band_groups
from terraglass.core.targets.colours import hex_colour
from terraglass.ui.draw.signatures import SignatureView


def classes_along(user, row, columns):
    """The code of the sample in each of these cells, or 0."""
    user.settle()
    samples = user.workbench.sampler.samples
    codes = dict(zip(map(tuple, samples.positions), samples.legend.codes[samples.labels]))
    return [codes.get(at(column, row), 0) for column in columns]


def cell_texts(model, row):
    return [model.data(model.index(row, column)) for column in range(model.columnCount())]


@pytest.fixture
def mislabelled(drawer, scene):
    """Trained on areas of which the first, a crop, is called water."""
    features = [(scene.features[0][0], "water"), *scene.features[1:]]
    drawer.workbench.choice.choose("classical")
    drawer.add_vector(write_areas(scene.folder / "wrong.gpkg", features), "wrong")
    drawer.choose("areas_layer", "wrong")
    drawer.settle()
    return drawer


def test_the_brush_joins_its_own_class_paints_over_others_and_the_eraser_cuts(drawer):
    drawer.click("retrain")
    drawer.click("brush_tool")
    drawer.drag(at(5, 30), at(10, 30), at(15, 30))
    drawer.drag(at(15, 30), at(25, 30))
    assert drawer.workbench.areas.layer.featureCount() == 1
    drawer.press("2")
    drawer.drag(at(20, 25), at(20, 35))
    columns = (2, 5, 10, 15, 20, 25, 28)
    assert classes_along(drawer, 30, columns) == [0, 1, 1, 1, 2, 1, 0]
    assert not drawer.workbench.sampler.samples.notes  # nothing overlaps
    drawer.click("eraser_tool")
    drawer.drag(at(10, 30), at(20, 30))
    assert classes_along(drawer, 30, columns) == [0, 1, 0, 0, 0, 1, 0]
    for _ in range(2):
        drawer.press(Qt.Key.Key_Z, CONTROL)
    assert classes_along(drawer, 30, columns) == [0, 1, 1, 1, 1, 1, 0]


def test_a_wide_eraser_removes_a_whole_area_with_one_click(drawer):
    drawer.click("retrain")
    drawer.click("brush_tool")
    drawer.click_map(at(9, 9))
    drawer.click("eraser_tool")
    QTest.keyClick(drawer.widget("brush_width"), Qt.Key.Key_End)
    drawer.click_map(at(10, 10))
    assert drawer.workbench.areas.layer.featureCount() == 0


def test_f_toggles_the_maps_that_were_on_and_retraining_leaves_them_off(drawer):
    draw_stripes(drawer)
    drawer.tick("map_list", "Confidence")
    confidence = drawer.project.mapLayersByName("Confidence (live)")[0]
    drawer.project.layerTreeRoot().findLayer(confidence.id()).setItemVisibilityChecked(False)
    drawer.settle()
    mapped = colour_at(drawer, at(25, 30))
    drawer.press("f")
    drawer.drag(at(45, 30), at(48, 30))
    drawer.settle()
    assert colour_at(drawer, at(25, 30)) != mapped
    drawer.press("f")
    drawer.settle()
    assert colour_at(drawer, at(25, 30)) == mapped


def test_a_mislabelled_area_is_found_zoomed_to_and_left_out(mislabelled):
    user, view = mislabelled, mislabelled.widget("area_list")
    rows = view.model()
    wait_until(lambda: rows.rowCount() == 12 and "%" in cell_texts(rows, 0)[3])
    view.sortByColumn(3, Qt.SortOrder.AscendingOrder)
    assert cell_texts(rows, 0) == ["1", "water", "30", "0\xa0%, else crop"]
    QTest.mouseClick(view.viewport(), LEFT, PLAIN, view.visualRect(rows.index(0, 1)).center())
    area = user.workbench.areas.layer.getFeature(1).geometry().boundingBox()
    assert user.canvas.center().distance(area.center()) < 1e-6

    box = view.visualRect(rows.index(0, 0))
    QTest.mouseClick(view.viewport(), LEFT, PLAIN, QPoint(box.left() + 9, box.center().y()))
    user.settle()
    assert (
        len(user.workbench.runs.current.samples),
        user.workbench.runs.current.validation.scores.overall,
    ) == (
        330,
        1,
    )
    wait_until(lambda: [cell_texts(rows, row)[3] for row in (0, 1)] == ["–", "100\xa0%"])


def test_the_matrix_has_totals_and_both_accuracies(mislabelled):
    mislabelled.open_tab("Train")
    run, table = mislabelled.workbench.runs.current, mislabelled.plugin.dock.train.accuracy.table
    wait_until(lambda: table.matrix is run.validation.scores)
    drawn, mapped = run.samples.labels, run.validation.held_out.predicted
    cells = np.array([cell_texts(table, row) for row in range(5)])
    assert cells[:3, 3].tolist() == list(map(str, np.bincount(mapped)))
    assert cells[3, :4].tolist() == ["90", "120", "150", "360"]
    for shown, score in ((cells[:3, 4], precision_score), (cells[4, :3], recall_score)):
        assert shown.tolist() == [f"{share:.0%}" for share in score(drawn, mapped, average=None)]


def test_the_matrix_tells_apart_classes_whose_names_start_alike(drawer):
    draw_stripes(drawer)
    drawer.open_tab("Train")
    table = drawer.plugin.dock.train.accuracy.table
    wait_until(lambda: table.matrix)
    titles = [
        table.headerData(1, side, Qt.ItemDataRole.DisplayRole)
        for side in (Qt.Orientation.Horizontal, Qt.Orientation.Vertical)
    ]
    assert titles == ["2", "2  Class 2"]


def test_signatures_are_in_the_bands_units_and_name_the_confused_pair(mislabelled):
    user, samples = mislabelled, mislabelled.workbench.sampler.samples
    user.open_tab("Scatter plot")
    view = user.open_tab("Signatures").findChild(SignatureView)
    wait_until(lambda: view.figure.signatures)
    for label, signature in enumerate(view.figure.signatures):
        own = samples.values[samples.labels == label]
        assert np.allclose([signature.means, signature.deviations], [own.mean(0), own.std(0)], 1e-4)
    pair = view.pairs.item(1)
    assert pair.text().startswith("crop and water")
    QTest.mouseClick(view.pairs.viewport(), LEFT, PLAIN, view.pairs.visualItemRect(pair).center())
    assert [it.entry.name for it in view.figure.signatures] == ["crop", "water"]
    user.wait_for_views()
    colours = {hex_colour(it) for it in rgb_of(view.figure.grab().toImage()).reshape(-1, 3)}
    assert [it.colour in colours for it in samples.legend.classes] == [
        name in ("crop", "water") for name in samples.legend.names
    ]


def test_numbered_rasters_share_an_axis_and_other_units_do_not():
    bands = [Band("B04"), Band("B8A"), Band("dem"), Band("image", "red"), Band("image", "nir")]
    assert list(band_groups(bands).values()) == [bands[:2], bands[2:3], bands[3:]]


def test_runs_are_named_by_what_tells_them_apart(trained):
    trained.type_into("setting_hidden", "3")
    trained.click("train")
    trained.settle()
    titles = [trained.widget("runs").itemText(position).partition(":")[0] for position in (0, 1)]
    assert titles == ["1. MLP, hidden nodes 4", "2. MLP, hidden nodes 3"]


def test_areas_in_offers_a_new_layer_beside_existing_ones(user, scene):
    user.add_vector(scene.areas, "first")
    user.open_dock()
    user.add_vector(scene.areas, "second")
    user.catch_up()
    assert user.widget("areas_layer").currentText() == "A new layer"


def test_the_toolbar_button_follows_a_dock_that_a_project_opened(trained, tmp_path):
    trained.project.write(str(tmp_path / "kept.qgz"))
    trained.plugin.unload()
    trained.project.clear()
    trained.plugin.initGui()
    trained.project.read(str(tmp_path / "kept.qgz"))
    trained.settle()
    assert trained.plugin.action.isChecked() == trained.plugin.dock.isVisible()
