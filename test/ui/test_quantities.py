"""A quantity and fractions in the dock, and what validation holds out."""

import numpy as np
import pytest
from osgeo import ogr
from qgis.PyQt.QtGui import QColor
from sklearn.metrics import r2_score

from desk import at, colour_at, handed_parameters
from dock_user import wait_until
from soil import Soil
from synthetic import point, read_raster, write_areas
from terraglass.core.maps.outputs import make_products
from terraglass.core.maps.products import output_stretch
from terraglass.core.methods import CLUSTERERS, METHODS, REGRESSORS
from terraglass.core.models.model_file import save_model
from terraglass.core.samples.areas import read_areas
from terraglass.core.samples.fractions import sample_fractions
from terraglass.core.validation.training import train
from terraglass.ui.state.records import Input


@pytest.fixture
def measured(drawer, scene):
    """With a ridge regression of a field that follows the last band."""
    cells = [(column, row) for column in range(2, 90, 5) for row in range(2, 60, 5)]
    noise = np.random.default_rng(0).normal(size=len(cells))
    points = [
        (point(*cell), scene.values[3, cell[1], cell[0]] / 100 + 5.5 + e)
        for cell, e in zip(cells, noise)
    ]
    drawer.workbench.choice.choose("classical")
    drawer.add_vector(
        write_areas(scene.folder / "plots.gpkg", [(p, float(v)) for p, v in points]), "plots"
    )
    drawer.choose("areas_layer", "plots")
    drawer.settle()
    drawer.project.layerTreeRoot().children()[0].setItemVisibilityChecked(False)
    drawer.settle()
    return drawer


def look_into_every_tab(user):
    dock = user.plugin.dock
    for title in user.page_titles():
        user.open_tab(title)
        user.catch_up(100)
        user.wait_for_views()
        dock.grab()
    user.canvas.setMapTool(user.services.readout.tool)
    user.click_map(at(45, 30))
    wait_until(lambda: user.widget("clicked_values").text())
    user.click("next_place")
    wait_until(lambda: "This place" in user.widget("why_here").text())


def test_the_kriged_surface_is_a_live_map_that_processing_gives_too(drawer, run, tmp_path):
    soil, user = Soil(tmp_path), drawer
    user.workbench.inputs.tick([Input(user.add_raster(soil.raster, "relief").id())])
    user.workbench.choice.choose("classical")
    user.add_vector(soil.points, "plots")
    user.choose("areas_layer", "plots")
    user.project.layerTreeRoot().children()[0].setItemVisibilityChecked(False)
    user.settle()
    plain = user.workbench.runs.current.validation.scores.overall
    user.click("kriging")
    user.workbench.inputs.set_options(valid_range="0, 110")
    user.settle()
    kriged, model = user.workbench.runs.current.validation.scores.overall, user.workbench.runs.model
    handed = handed_parameters(user, "train_in_processing") | {"MODEL": soil.model, "REPORT": None}

    assert plain < 0.45 < 0.85 < kriged == run("regress_classical", **handed)["R2"]
    assert model.target.limits == (0, 110)
    paths = {name: tmp_path / f"{name}.tif" for name in ("OUTPUT", "KRIGED")}
    run("predict", **handed_parameters(user, "classify") | paths)
    for product, path in zip(make_products(model, None, ["output", "kriged"]), paths.values()):
        if path.stem == "KRIGED":
            user.tick("map_list", "Added by kriging")
        user.settle()
        expected = product.colouring.rgba(read_raster(path)[30:31, 45])[0]
        assert QColor(colour_at(user, at(45, 30))).getRgb()[:3] == pytest.approx(
            expected[:3], abs=12
        )


def test_measurements_give_a_live_map_with_a_ramp_and_intervals(measured, scene, run):
    user, model = measured, measured.workbench.runs.model
    assert user.widget("target_kind").currentText() == "as a quantity"
    assert not user.widget("polygon_tool").isVisible()
    assert user.widget("method").count() == len(REGRESSORS) + 1 + len(CLUSTERERS)
    paths = {name: scene.folder / f"{name}.tif" for name in ("OUTPUT", "LOWER", "UPPER")}
    run("predict", **handed_parameters(user, "classify") | paths)
    for title, path in zip((None, "Lower bound, 90\xa0%", "Upper bound, 90\xa0%"), paths.values()):
        if title:
            user.tick("map_list", title)
            user.settle()
        colour = output_stretch(model.target).rgba(read_raster(path)[30:31, 45])[0, :3]
        assert colour_at(user, at(45, 30)) == f"#{colour.tobytes().hex()}"
        assert user.iface.legend_of(user.canvas.layers()[0])


def test_the_plot_and_the_figures_are_the_held_out_ones_also_after_reopening(measured, tmp_path):
    user, panel = measured, measured.plugin.dock.train.accuracy
    for _ in range(2):
        user.open_tab("Train")
        wait_until(lambda: len(panel.plot.pairs) and not panel.busy)
        predicted, observed = panel.plot.pairs.T
        assert np.allclose(
            np.sort(observed), np.sort(user.workbench.sampler.samples.labels), atol=1e-3
        )
        for label in (panel.caption, user.widget("status")):
            assert f"R² {r2_score(observed, predicted):.3f}" in label.text()
        user.project.write(str(tmp_path / "kept.qgz"))
        user.project.read(str(tmp_path / "kept.qgz"))
        user.settle()


def test_the_log_scale_reaches_the_model_and_processing(measured, run, tmp_path):
    measured.click("log_scale")
    measured.settle()
    assert measured.workbench.runs.model.target.log
    handed = handed_parameters(measured, "train_in_processing")
    results = run("regress_classical", **handed | {"MODEL": tmp_path / "m.tgmodel", "REPORT": None})
    assert results["R2"] == measured.workbench.runs.current.validation.scores.overall


def test_a_network_of_a_quantity_can_be_looked_into(measured):
    measured.workbench.choice.choose("mlp", {"hidden": "4", "epochs": 4})
    measured.click("train")
    measured.settle()
    measured.tick("map_list", "H2")
    measured.widget("snapshot_slider").setValue(1)
    look_into_every_tab(measured)
    assert "own samples" in measured.plugin.dock.train.accuracy.caption.text()
    assert not measured.iface.messages


@pytest.mark.parametrize("kind", ["quantity", "fractions"])
def test_an_opened_model_can_be_looked_into(measured, scene, tmp_path, kind):
    user, model = measured, measured.workbench.runs.model
    if kind == "fractions":
        stack = scene.stack()
        samples = sample_fractions(stack, read_areas(scene.areas, "class", stack.grid.crs), 500)
        model = train(METHODS["mlp"](hidden="4", epochs=4), samples, folds=0).model
    save_model(model, tmp_path / "opened.tgmodel")
    user.workbench.areas.use(None)
    user.plugin.open_model(tmp_path / "opened.tgmodel")
    user.settle()
    look_into_every_tab(user)
    (layer,) = user.services.live.layers
    assert layer.name() == ("Share of crop (live)" if kind == "fractions" else "class (live)")
    assert not user.iface.messages


def test_whole_numbers_are_classes_until_the_user_says_otherwise(drawer, scene):
    drawer.click("retrain")
    coded = [(shape, len(name)) for shape, name in scene.features]
    drawer.add_vector(write_areas(scene.folder / "coded.gpkg", coded), "coded")
    drawer.choose("areas_layer", "coded")
    drawer.settle()
    assert drawer.workbench.sampler.samples.legend.codes.tolist() == [4, 5, 6]
    drawer.choose("target_kind", "quantity")
    drawer.settle()
    assert set(drawer.workbench.sampler.samples.labels) == {4, 5, 6}
    assert drawer.workbench.sampler.samples.legend is None


def test_a_group_field_holds_its_areas_out_together(drawer, scene):
    dataset = ogr.Open(scene.areas, update=True)
    for statement in (
        "ALTER TABLE areas ADD COLUMN site INTEGER",
        "UPDATE areas SET site = fid % 2",
    ):
        dataset.ExecuteSQL(statement)
    del dataset
    drawer.workbench.areas.use(drawer.add_vector(scene.areas, "areas"), "class")
    drawer.choose("group_field", "site")
    drawer.settle()
    assert len(drawer.workbench.runs.current.validation.fold_scores) == 2
    assert handed_parameters(drawer, "train_in_processing")["GROUP_FIELD"] == "site"


def test_two_classes_have_an_auc_at_the_last_snapshot(drawer, scene):
    pair = drawer.add_vector(write_areas(scene.folder / "pair.gpkg", scene.features[:8]), "pair")
    drawer.workbench.areas.use(pair, "class")
    drawer.settle()
    wait_until(lambda: "(AUC) is 1.000" in drawer.widget("accuracy").text())
    drawer.widget("snapshot_slider").setValue(0)
    wait_until(lambda: "own samples" in drawer.widget("accuracy").text())
    assert "AUC" not in drawer.widget("accuracy").text()
