import numpy as np
import pytest
from osgeo import gdal
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsLayoutExporter,
    QgsLayoutItemMap,
    QgsPrintLayout,
)
from qgis.gui import QgsMapToolIdentify
from qgis.PyQt.QtCore import QRectF, QSize, Qt

from desk import at, colour_at, rendered, show_cells
from dock_user import rgb_of, wait_until
from synthetic import read_raster, write_raster
from terraglass.core.maps.captions import node_captions
from terraglass.core.methods import METHODS
from terraglass.core.models.model_file import save_model


@pytest.fixture
def noisy(user, scene, run, tmp_path):
    """An opened model whose map changes from cell to cell, and that map as `classify` writes it."""
    model = scene.model(METHODS["mlp"](hidden="4", epochs=5))
    save_model(model, tmp_path / "model.tgmodel")
    values = np.random.default_rng(1).permutation(scene.values.reshape(4, -1), axis=1)
    values = np.tile(values.reshape(4, 60, 90), (1, 8, 7))
    values[2, 100:140, 200:260] = 0
    path = write_raster(tmp_path / "noisy.tif", values, nodata=0)
    layer = user.add_raster(path, "bands")
    user.project.layerTreeRoot().findLayer(layer.id()).setItemVisibilityChecked(False)
    user.plugin.open_model(tmp_path / "model.tgmodel")
    user.settle()
    output = str(tmp_path / "classes.tif")
    run("classify", MODEL=str(tmp_path / "model.tgmodel"), RASTERS=[path], OUTPUT=output)
    return output, np.concatenate([[[255] * 3], model.legend.rgb])


@pytest.mark.parametrize("zoom", [1, 3])
def test_the_canvas_at_full_resolution_equals_what_classify_writes(user, noisy, zoom):
    path, colours = noisy
    show_cells(user, 50, 70, zoom)
    shown = user.picture()
    cells = read_raster(path)[70:, 50:].repeat(zoom, axis=0).repeat(zoom, axis=1)
    assert np.array_equal(shown, colours[cells[: shown.shape[0], : shown.shape[1]]])


def test_a_dense_screen_gets_a_cell_for_each_of_its_own_pixels(user, noisy):
    path, colours = noisy
    show_cells(user, 0, 0, 0.5)
    settings = user.canvas.mapSettings()
    settings.setDevicePixelRatio(2)
    assert np.array_equal(rendered(settings)[:480, :630], colours[read_raster(path)])


@pytest.mark.parametrize(("zoom", "alike"), [(1, 1), (3, 1), (0.5, 0.99)])
@pytest.mark.parametrize(
    ("limit", "size"),
    [
        ("scene._MOST_PIXELS", 50_000),
        ("view_cache._KEPT_BYTES", 50_000),
        ("view_cache._KEPT_BYTES", 2**21),
    ],
)
def test_a_view_too_large_to_keep_is_drawn_in_parts_to_the_same_picture(
    user, noisy, monkeypatch, limit, size, zoom, alike
):
    show_cells(user, -20, -30, zoom)
    whole = user.picture()
    monkeypatch.setattr(f"terraglass.core.views.{limit}", size)
    monkeypatch.setattr(user.workbench.runs.current.stack, "window_size", lambda *extra: (48, 32))
    for column in (0, 1, -20):  # the first two push the view out of memory
        show_cells(user, column, -30, zoom)
    assert (user.picture() == whole).all(axis=2).mean() >= alike


@pytest.mark.parametrize(
    ("crs", "rotation"), [("EPSG:32633", 30), ("EPSG:4326", 0), ("EPSG:3035", 70)]
)
def test_a_rotated_or_reprojected_map_has_each_cell_in_its_place(user, noisy, crs, rotation):
    path, colours = noisy
    show_cells(user, 180, 90, 6)
    user.canvas.setDestinationCrs(QgsCoordinateReferenceSystem(crs))
    user.canvas.setRotation(rotation)
    user.settle()
    settings = user.canvas.mapSettings()
    shown = rendered(settings)
    rows, columns = shown.shape[:2]
    corner, right, below = (
        settings.mapToPixel().toMapCoordinates(*pixel) for pixel in ((0, 0), (1, 0), (0, 1))
    )
    across, down = right - corner, below - corner
    warped = gdal.GetDriverByName("MEM").Create("", columns, rows)
    warped.SetGeoTransform((corner.x(), across.x(), down.x(), corner.y(), across.y(), down.y()))
    warped.SetProjection(settings.destinationCrs().toWkt())
    gdal.Warp(warped, path, errorThreshold=0)
    assert (shown == colours[warped.ReadAsArray()]).all(axis=2).mean() > 0.999


def test_zoomed_out_it_reads_no_more_cells_than_there_are_pixels(user, noisy, monkeypatch):
    stack, shapes = user.workbench.runs.current.stack.rasters, []
    read = stack.read
    monkeypatch.setattr(stack, "read", lambda *given: shapes.append(given[1]) or read(*given))
    show_cells(user, 0, 0, 0.25)
    assert (120, 157) in shapes
    user.workbench.runs.go_to(0)
    user.settle()
    assert shapes.count((120, 157)) == 1


def test_ticked_maps_are_layers_with_legends_and_the_newest_is_on_top(trained):
    for title in ("Confidence", "Runner-up class", "Unlike the training samples", "H2"):
        trained.tick("map_list", title)
        trained.settle()
        assert trained.canvas.layers()[0] is trained.live_layer(title)
        assert trained.iface.legend_of(trained.canvas.layers()[0])
    classes = trained.project.mapLayersByName("Classification (live)")[0]
    labels = [node.data(Qt.ItemDataRole.DisplayRole) for node in trained.iface.legend_of(classes)]
    assert labels == ["crop", "forest", "water"]
    trained.project.removeMapLayer(trained.live_layer("H2"))
    trained.tick("map_list", "Confidence")
    assert [entry.name for entry in trained.workbench.maps.shown] == [
        "output",
        "runner_up",
        "applicability",
    ]


def test_an_output_node_is_bright_on_its_class_and_follows_the_timeline(trained):
    trained.tick("map_list", "Output: water")
    trained.settle()
    water, forest = (sum(bytes.fromhex(colour_at(trained, at(x, 30))[1:])) for x in (75, 45))
    assert water > 500 > 150 > forest
    final = trained.picture()
    trained.widget("snapshot_slider").setValue(0)
    trained.settle()
    assert not np.array_equal(trained.picture(), final)


def test_a_highlight_lights_only_the_cells_of_one_unit(drawer, scene):
    drawer.choose("method", METHODS["som"].title)
    drawer.click("train")
    drawer.settle()
    workbench = drawer.workbench
    units = next(i for i, node in enumerate(workbench.runs.predictor.hidden_nodes()) if node.legend)
    features = workbench.runs.model.encoding.encode(scene.values[:, 30, 75:76].astype(float))
    workbench.maps.highlight(units, workbench.runs.predictor.nodes(features)[0][units])
    drawer.settle()
    assert colour_at(drawer, at(75, 30)) == "#ff2bd6" != colour_at(drawer, at(15, 30))
    drawer.tick("map_list", drawer.canvas.layers()[0].name().removesuffix(" (live)"))
    drawer.settle()
    assert colour_at(drawer, at(75, 30)) in workbench.runs.model.legend.colours


@pytest.mark.parametrize("with_identify", [False, True])
def test_a_click_reads_the_values(trained, with_identify):
    if with_identify:
        tool = QgsMapToolIdentify(trained.canvas)
        trained.canvas.setMapTool(tool)
    else:
        trained.click("identify_tool")
    trained.click_map(at(45, 30))
    wait_until(lambda: "Confidence" in trained.widget("clicked_values").text())
    assert "Classification&nbsp;&nbsp;</td><td><b>forest" in trained.widget("clicked_values").text()


def test_opacity_holds_on_the_canvas_and_in_a_print_layout(trained):
    layer = trained.canvas.layers()[0]
    trained.project.layerTreeRoot().findLayers()[-1].setItemVisibilityChecked(False)
    trained.widget("map_opacity").findChild(type(trained.widget("snapshot_slider"))).setValue(500)
    trained.settle()
    expected = (trained.workbench.runs.model.legend.rgb[1] + 255.0) / 2
    assert np.allclose(list(bytes.fromhex(colour_at(trained, at(45, 30))[1:])), expected, atol=2)

    layout = QgsPrintLayout(trained.project)
    layout.initializeDefaults()
    item = QgsLayoutItemMap(layout)
    item.attemptSetSceneRect(QRectF(0, 0, 297, 198))
    item.setCrs(layer.crs())
    item.setExtent(layer.extent())
    layout.addLayoutItem(item)
    page = rgb_of(QgsLayoutExporter(layout).renderPageToImage(0, QSize(594, 420)))
    assert np.allclose(page[200, 297], expected, atol=2)
    assert not np.allclose(page[200, 590], expected, atol=20)


def test_a_raster_that_is_cut_short_is_named(user, noisy, tmp_path):
    user.workbench.runs.current.stack.close()
    path = tmp_path / "noisy.tif"
    path.write_bytes(path.read_bytes()[:900_000])
    show_cells(user, 10, 200, 1)
    wait_until(lambda: user.iface.messages)
    assert "“bands” cannot be read" in user.iface.messages[-1]


def test_hidden_nodes_are_listed_by_importance_and_named_with_their_captions(trained):
    captions, tree = node_captions(trained.workbench.runs.model), trained.widget("map_list")
    (group,) = tree.findItems("Hidden nodes", Qt.MatchFlag.MatchExactly)
    assert [group.child(row).text(0) for row in range(4)] == list(map(str, captions))
    trained.tick("map_list", captions[0].name)
    assert trained.live_layer(captions[0].name).name().endswith(captions[0].text)
