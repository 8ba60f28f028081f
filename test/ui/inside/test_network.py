from dataclasses import replace

import numpy as np
import pytest
from qgis.core import QgsCoordinateReferenceSystem, QgsPointXY, QgsReferencedRectangle
from qgis.PyQt.QtCore import QPoint, Qt

from terraglass.core.figures.diagram import NodeRole, Place
from terraglass.core.methods import METHODS
from terraglass.core.methods.mlp.method import MLP
from terraglass.core.methods.prototypes.som import SOM
from terraglass.core.rasters.grid import Window, reproject
from terraglass.core.rasters.overview import Overview
from terraglass.core.views.live_maps import LiveMap, MapKind
from terraglass.ui.inside.network import NetworkView
from terraglass.ui.inside.sheet_widget import MARGIN
from terraglass.ui.state.records import Run
from view_bench import ViewBench

WATER = Place(NodeRole.OUTPUT, 2)


@pytest.fixture
def bench(qgis_app, scene):
    bench = ViewBench(NetworkView, scene)
    yield bench
    bench.close()


@pytest.fixture
def model(bench):
    return bench.train(MLP(hidden="4", epochs=30))


def tile(bench, place):
    return next(it for it in bench.view.figure.sheet.tiles if place in (it.place, it.name))


def spot(bench, place, across=0.5, down=0.5):
    box = tile(bench, place).box
    return QPoint(
        int(box.left + across * box.width) + MARGIN, int(box.top + down * box.height) + MARGIN
    )


def point_at(bench, column, row):
    grid, settings = bench.stack.grid, bench.canvas.mapSettings()
    place = grid.to_map(np.array([column + 0.5]), np.array([row + 0.5]))
    x, y = reproject(*place, grid.crs, settings.destinationCrs().toWkt())
    pixel = settings.mapToPixel().transform(QgsPointXY(x[0], y[0]))
    bench.move(bench.canvas.viewport(), QPoint(round(pixel.x()), round(pixel.y())))
    bench.settle()


def test_without_a_model_it_says_what_to_do_and_fits_a_narrow_dock(bench):
    assert "Train or open a model" in bench.view.figure.advice
    bench.train(SOM())
    assert bench.view.minimumSizeHint().width() < 340
    bench.workbench.clear()
    bench.settle()
    assert bench.view.figure.sheet is None


def test_the_maps_follow_the_timeline_and_the_canvas(bench, model):
    final = tile(bench, WATER).picture[..., :3].mean(axis=(0, 2))
    assert final[-1] > 180 > 60 > final[0]  # water is the right-hand stripe
    bench.workbench.runs.go_to(0)
    bench.settle()
    assert (tile(bench, WATER).picture[..., :3].mean(axis=(0, 2)) != final).any()
    window = Window(65, 0, 20, 20)
    bench.workbench.runs.go_to(len(model.snapshots))
    bench.workbench.maps.set_view(
        Overview(bench.stack.grid.cropped(window), bench.stack.read(window))
    )
    bench.settle()
    assert tile(bench, WATER).picture[..., :3].mean(axis=2).min() > 150


def test_nothing_is_computed_while_it_is_hidden(bench, model):
    before = bench.view.figure.sheet
    bench.view.hide()
    bench.workbench.runs.go_to(0)
    point_at(bench, 70, 30)
    assert bench.view.figure.sheet is before
    assert not bench.view.pane.columns
    bench.view.show()
    bench.settle()
    assert bench.view.figure.sheet is not before


def test_a_click_puts_a_node_on_the_canvas_and_another_takes_it_off(bench, model):
    node = Place(NodeRole.HIDDEN, 1)
    bench.click(bench.view.figure, spot(bench, node))
    bench.click(bench.view.figure, spot(bench, WATER))
    assert bench.workbench.maps.shown == (LiveMap(MapKind.HIDDEN, 1), LiveMap(MapKind.OUTPUT, 2))
    bench.click(bench.view.figure, spot(bench, node))
    assert bench.view.figure.on_canvas == {WATER}


def test_a_right_click_on_an_output_leaves_only_its_links(bench, model):
    def outputs():
        links = bench.view.figure.sheet.links
        return {link.target for link, _ in links if link.target.role is NodeRole.OUTPUT}

    bench.click(bench.view.figure, spot(bench, WATER), Qt.MouseButton.RightButton)
    assert (outputs(), bench.view.output.currentText()) == ({WATER}, "water")
    bench.press(bench.view.output, Qt.Key.Key_Home)
    assert len(outputs()) == 3


def test_the_keyboard_reaches_the_nodes(bench, model):
    bench.press(bench.view.figure, Qt.Key.Key_Up, Qt.Key.Key_Space)
    assert bench.workbench.maps.shown == (LiveMap(MapKind.OUTPUT, 2),)


@pytest.mark.parametrize("crs", ["EPSG:32633", "EPSG:4326"])
def test_pointing_at_the_map_shows_that_cell(bench, model, crs):
    whole = QgsReferencedRectangle(
        bench.canvas.extent(), bench.canvas.mapSettings().destinationCrs()
    )
    bench.canvas.setDestinationCrs(QgsCoordinateReferenceSystem(crs))
    bench.canvas.setReferencedExtent(whole)
    point_at(bench, 70, 30)
    badges, (winner, runner_up) = bench.view.figure.badges, bench.view.pane.columns
    values = [int(badges[Place(NodeRole.INPUT, row)]) for row in range(4)]
    assert values == bench.scene.values[:, 30, 70].tolist()
    assert winner.output == "water" != runner_up.output
    assert bench.view.figure.spot == pytest.approx((70.5 / 90, 30.5 / 60))
    point_at(bench, -3, 30)
    assert not bench.view.figure.badges


def test_a_model_without_rasters_or_samples_still_shows_its_links(bench, model):
    bench.workbench.runs.add(Run("bare", replace(model, samples=None)))
    point_at(bench, 70, 30)
    assert len(bench.view.figure.sheet.links) == 4 * 4 + 4 * 3
    assert not tile(bench, WATER).picture.any()


def test_a_cell_is_explained_for_a_model_that_keeps_no_samples(bench, model):
    bench.workbench.runs.add(Run("imported", replace(model, samples=None), stack=bench.stack))
    point_at(bench, 70, 30)
    assert bench.view.pane.columns[0].inputs[0].number.startswith("+")
    assert tile(bench, WATER).picture.any()


def test_clicking_units_lights_up_their_cells(bench):
    units = len(bench.train(SOM()).predictor().unit_maps[0].lattice)
    names = [it.name for it in bench.view.figure.sheet.tiles]
    assert {"U-matrix", "bands band 1", "bands band 4"} <= set(names)
    lattice = bench.workbench.runs.predictor.unit_maps[0].lattice
    edge = 0.6 / (np.ptp(lattice.positions, axis=0) + 1.2)
    last = edge + lattice.positions[-1] * edge / 0.6
    bench.click(bench.view.figure, spot(bench, "U-matrix", *edge))
    shift = Qt.KeyboardModifier.ShiftModifier
    bench.click(bench.view.figure, spot(bench, "Classes", *last), modifier=shift)
    assert bench.workbench.maps.shown == (LiveMap(MapKind.HIGHLIGHT, 0, (1, units)),)
    for _ in range(2):
        bench.click(bench.view.figure, spot(bench, "Units", *edge))
    assert not bench.workbench.maps.shown


@pytest.mark.parametrize("key", METHODS)
def test_every_method_is_drawn_and_read(bench, key):
    bench.train(METHODS[key]())
    bench.view.page.setCurrentText("Nodes")
    bench.view.request()
    point_at(bench, 10, 10)
    assert tile(bench, WATER).picture.any()
    assert bench.view.pane.columns[0].output == "crop"
