"""The Network view's captions, its pinned cell, and simplifying."""

from itertools import combinations

import pytest
from qgis.core import QgsPointXY
from qgis.gui import QgsMapToolPan
from qgis.PyQt.QtCore import QPoint

import terraglass.core as tg
from dock_user import rgb_of, wait_until
from synthetic import write_raster
from terraglass.ui.inside.network import NetworkView
from view_bench import ViewBench


@pytest.fixture
def bench(qgis_app, scene):
    bench = ViewBench(NetworkView, scene)
    yield bench
    bench.close()


def pixel_of(bench, column, row):
    place = QgsPointXY(*map(float, bench.stack.grid.to_map(column + 0.5, row + 0.5)))
    pixel = bench.canvas.mapSettings().mapToPixel().transform(place)
    return QPoint(round(pixel.x()), round(pixel.y()))


def test_a_clicked_cell_stays_pinned_and_follows_the_timeline(bench):
    bench.train(tg.MLP(hidden="4", epochs=30))
    view, viewport, pan = bench.view, bench.canvas.viewport(), QgsMapToolPan(bench.canvas)
    bench.canvas.setMapTool(pan)
    bench.click(view.why)
    bench.click(viewport, pixel_of(bench, 70, 30))
    bench.move(viewport, pixel_of(bench, 10, 10))
    bench.settle()
    final, runner_up = view.pane.columns
    assert final.output == "water" and final.inputs[0].share > 0 and final.nodes[0].share > 0
    assert sum(row.share for row in runner_up.inputs) < 0
    bench.workbench.runs.go_to(0)
    bench.settle()
    assert view.pane.columns[0].number != final.number and "Pinned" in view.pane.note

    bench.workbench.runs.go_to(999)
    bench.click(view.why)
    bench.move(viewport, pixel_of(bench, 12, 10))
    bench.settle()
    assert view.pane.columns[0].output == "crop" and bench.canvas.mapTool() is pan


def test_simplifying_a_forest_adds_a_run_with_captioned_nodes(bench):
    bench.train(tg.Forest(trees=10))
    told = []
    bench.workbench.told.connect(lambda message, level: told.append(message))
    bench.click(bench.view.simplifier)
    bench.view.hide()
    wait_until(lambda: len(bench.workbench.runs.all) == 2)
    bench.view.show()
    bench.settle()
    assert (
        "Simple copy" in bench.workbench.runs.current.name and "agrees with the model in" in told[0]
    )
    bench.view.page.setCurrentText("Captions")
    bench.view.request()
    bench.settle()
    tiles = bench.view.figure.sheet.tiles
    assert tiles[0].name.startswith("H1") and all("High where" in it.caption for it in tiles)


def test_a_second_click_stops_simplifying(bench):
    bench.train(tg.MLP(hidden="4", epochs=3))
    for _ in range(2):
        bench.view.simplifier.click()
    wait_until(lambda: not bench.view.simplifier.worker.busy)
    assert len(bench.workbench.runs.all) == 1


def test_headings_keep_apart(bench):
    bench.view.full.click()
    bench.train(tg.MLP(hidden="16,12", epochs=3))
    titles = bench.view.figure.sheet.titles
    assert len(titles) == 4
    for (_, left), (_, right) in combinations(titles, 2):
        assert left.right <= right.left


def test_links_bars_and_captions_have_the_colours_of_the_key(bench):
    bench.train(tg.MLP(hidden="4", epochs=30))
    view, key = bench.view, bench.view.key.entries
    colours = {True: key["for"][0], False: key["against"][0]}
    assert view.key.isVisible()
    assert {(it.weight > 0, it.colour) for it, _ in view.figure.sheet.links} == {*colours.items()}
    marks = [line for tile in view.figure.sheet.tiles for line in tile.lines if line.mark]
    assert marks and all(line.colour == colours[line.mark == "▲"] for line in marks)
    bench.click(view.why)
    bench.click(bench.canvas.viewport(), pixel_of(bench, 70, 30))
    pixels, line = rgb_of(view.pane.grab().toImage()).astype(int), view.pane.height() // 7
    for column, left in zip(view.pane.columns, (1, view.pane.width() // 2 + 5)):
        red, _, blue = pixels[line + 2, left]
        assert (red > blue + 20) if column.inputs[0].share > 0 else (blue > red + 20)


@pytest.mark.parametrize("hidden", ["4", "16"])
@pytest.mark.parametrize("kind", ["quantity", "fractions"])
def test_a_quantity_and_fractions_are_drawn_and_read(bench, scene, kind, hidden):
    amounts = write_raster(scene.folder / "amount.tif", 100.0 * scene.truth + scene.values[0] % 2)
    is_quantity = kind == "quantity"
    bench.samples = (
        tg.sample_quantity(bench.stack, amounts, 300)
        if is_quantity
        else tg.mix_samples(bench.samples)
    )
    bench.train((tg.MLPRegressor if is_quantity else tg.MLP)(hidden=hidden, epochs=20))
    assert ("R²" in bench.view.note.text()) == (hidden == "16")
    bench.move(bench.canvas.viewport(), pixel_of(bench, 70, 30))
    bench.settle()
    first = bench.view.pane.columns[0]
    assert bench.view.figure.sheet.tiles[-1].picture.any()
    assert (
        float(first.number) == pytest.approx(300, abs=60)
        if is_quantity
        else first.output == "water"
    )
