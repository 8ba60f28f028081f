"""A wide network opens on a copy in a few nodes, which never takes the model's place."""

import pytest
from qgis.PyQt.QtCore import QPoint
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QSlider

import terraglass.core as tg
from dock_user import LEFT, PLAIN, wait_until
from terraglass.core.base.errors import InputError
from terraglass.core.base.wording import percent
from terraglass.core.figures.diagram import NodeRole
from terraglass.core.views.live_maps import LiveMap, MapKind
from terraglass.ui.inside import network
from terraglass.ui.inside.network import NetworkView
from terraglass.ui.state.lifetime import is_busy
from view_bench import ViewBench


@pytest.fixture
def bench(qgis_app, scene):
    bench = ViewBench(NetworkView, scene)
    yield bench
    bench.close()


def hidden_tiles(view):
    return [it for it in view.figure.sheet.tiles if it.place.role is NodeRole.HIDDEN]


def open_network(user):
    view = user.open_tab("Network").findChild(NetworkView)
    wait_until(lambda: view.figure.sheet and not view.busy)
    user.settle()
    return view


def test_a_few_captioned_nodes_come_first_and_the_full_network_is_one_click_away(bench):
    model, view, runs = bench.train(tg.MLP(epochs=20)), bench.view, bench.workbench.runs
    tiles = hidden_tiles(view)
    assert 1 <= len(tiles) <= 3 and all(it.lines and "High where" in it.caption for it in tiles)
    assert view.note.isVisible() and "copy" in view.note.text()
    assert percent(runs.copy.agreements[20]) in view.note.text()
    assert len(runs.all) == 1 and runs.model is model
    assert view.figure.visibleRegion().boundingRect() == view.figure.rect()

    runs.go_to(0)
    bench.settle()
    assert (hidden_tiles(view)[0].picture != tiles[0].picture).any()
    assert percent(runs.copy.agreements[0]) in view.note.text()
    bench.click(view.full)
    assert len(hidden_tiles(view)) == 8 and "copy" not in view.note.text()


@pytest.mark.parametrize("method", [tg.MLP(hidden="5", epochs=3), tg.Forest(trees=3)])
def test_a_small_network_and_other_methods_are_shown_as_they_are(bench, method):
    bench.train(method)
    is_network = method.key == "mlp"
    assert bench.workbench.runs.copy is None and not bench.view.full.isVisible()
    assert len(hidden_tiles(bench.view)) == 5 * is_network
    assert bench.view.note.isVisible() != is_network


def test_no_copy_is_made_out_of_sight(bench):
    bench.view.hide()
    bench.train(tg.MLP(epochs=3))
    assert bench.workbench.runs.copy is None
    bench.view.show()
    wait_until(lambda: "Copying" in bench.view.figure.advice)
    bench.view.hide()
    bench.settle()
    assert bench.workbench.runs.copy is None
    bench.view.show()
    bench.settle()
    assert hidden_tiles(bench.view) and bench.workbench.runs.copy


def test_a_copy_that_fails_says_why_and_leaves_the_full_network(bench, monkeypatch):
    def refuse(*arguments):
        raise InputError("The raster cannot be read.")

    monkeypatch.setattr(network, "simple_copy", refuse)
    bench.train(tg.MLP(epochs=3))
    assert bench.view.figure.advice == "The raster cannot be read."
    bench.click(bench.view.full)
    assert len(hidden_tiles(bench.view)) == 8


def test_the_slider_moves_an_opened_model_and_its_copy_on_the_canvas(drawer, scene):
    model, path = scene.model(tg.MLP(epochs=20)), scene.folder / "wide.tgmodel"
    tg.save_model(model, path)
    drawer.plugin.open_model(str(path))
    view, runs = open_network(drawer), drawer.workbench.runs
    slider = drawer.plugin.dock.findChild(QSlider, "snapshot_slider")
    assert slider.maximum() == len(model.snapshots) - 1

    def changes_on_the_canvas():
        pictures = []
        for position in (0, slider.maximum()):
            slider.setValue(position)
            drawer.settle()
            pictures.append(drawer.picture().copy())
        return (pictures[0] != pictures[1]).any(axis=2).mean() > 0.2

    drawer.workbench.maps.set_shown([LiveMap(MapKind.HIDDEN, tg.node_captions(model)[0].position)])
    assert changes_on_the_canvas()
    drawer.workbench.maps.set_shown([])
    tile = hidden_tiles(view)[0]
    QTest.mouseClick(view.figure, LEFT, PLAIN, QPoint(*map(int, tile.box.centre)))
    assert changes_on_the_canvas()
    assert drawer.live_layer("H1 of the simple copy").name().endswith(tile.caption)

    drawer.services.handoff.save_as_raster(LiveMap(MapKind.COPIED))
    assert "Press Simplify" in drawer.iface.messages[-1]
    drawer.open_tab("Train")
    drawer.project.write(str(scene.folder / "kept.qgz"))
    drawer.project.read(str(scene.folder / "kept.qgz"))
    drawer.settle()
    assert [it.model.predictor().layers[0].size for it in runs.all] == [64]
    assert not any(it.live_map.kind is MapKind.COPIED for it in drawer.services.live.layers)


def test_the_copy_waits_for_the_training_and_leaves_its_figures(trained):
    view, runs = open_network(trained), trained.workbench.runs
    trained.workbench.choice.choose("mlp", {"hidden": "16", "epochs": 10**5})
    trained.click("train")
    wait_until(lambda: "after training" in view.figure.advice)
    trained.stop_training()
    trained.workbench.choice.choose("mlp", {"hidden": "16", "epochs": 8})
    trained.click("train")
    trained.settle()
    status, model, count = trained.widget("status").text(), runs.model, len(runs.all)
    wait_until(lambda: runs.copy and not is_busy(view))
    assert "held-out" in status
    assert (trained.widget("status").text(), runs.model, len(runs.all)) == (status, model, count)
    assert trained.services.live.scene.maps.model is model
