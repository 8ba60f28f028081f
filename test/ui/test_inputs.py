"""Single bands, the mask, derived inputs and the pictures to draw on."""

import numpy as np
import pytest
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtTest import QTest

from desk import at, colour_at, draw_stripes, handed_parameters, save_as_raster, zoom_to_scene
from dock_user import wait_until
from synthetic import read_raster, write_raster
from terraglass.core.models.model_file import load_model

ROLES = "blue = 1, green = 2, red = 3, nir = 4"


def rgb_at(user, place):
    return list(bytes.fromhex(colour_at(user, place)[1:]))


def untick_band(user, position):
    tree = user.widget("input_list")
    (raster,) = tree.findItems("bands", Qt.MatchFlag.MatchExactly)
    user.tick("input_list", raster.child(position).text(0))


def add_mask(user, scene):
    covered = np.zeros(scene.truth.shape, "u1")
    covered[25:35] = 9
    layer = user.add_raster(write_raster(scene.folder / "clouds.tif", covered), "clouds")
    user.project.layerTreeRoot().findLayer(layer.id()).setItemVisibilityChecked(False)
    user.choose("mask_layer", "clouds")


def test_band_files_are_listed_by_their_bands(user, scene):
    user.open_dock()
    for number in (1, 2, 3):
        path = write_raster(scene.folder / f"{number}.tif", scene.values[number])
        user.add_raster(path, f"LT52240631988227CUB02_B{number}")
    user.settle()
    tree = user.widget("input_list")
    rows = [tree.topLevelItem(at) for at in range(tree.topLevelItemCount())]
    assert sorted(row.text(0) for row in rows) == ["B1", "B2", "B3"]
    assert all(f"CUB02_{row.text(0)}" in row.toolTip(0) for row in rows)


def test_north_carolinas_labels_are_not_ticked_and_band_7s_loss_shows_whole(user, real_data):
    user.open_dock()
    user.click("retrain")
    for path in sorted((real_data / "nc_landsat").glob("*.tif")):
        user.add_raster(path, path.stem)
    user.settle()
    names = [band.name for band in user.workbench.sampler.stack.bands]
    assert names == [f"lsat7_2000_{number}0" for number in (1, 2, 3, 4, 5, 7)]
    assert all(name in user.widget("inputs_summary").text() for name in ("labelled", "strata"))

    user.add_vector(real_data / "nc_landsat/landsat96_polygons.shp", "polygons")
    user.choose("areas_layer", "polygons")
    user.settle()
    warnings = user.widget("warnings")
    (lost,) = [line for line in warnings.text().splitlines() if "agriculture" in line]
    assert "lsat7_2000_70" in lost
    assert lost.endswith(".")
    assert warnings.height() >= warnings.heightForWidth(warnings.width())

    user.tick("input_list", "lsat7_2000_70")
    user.settle()
    assert "agriculture" not in warnings.text()
    user.tick("input_list", "landsat96_labelled_pixels")
    user.settle()
    user.click("answer")
    user.settle()
    assert "landsat96_labelled_pixels" in warnings.text()


def test_warnings_are_counted_and_unfold_whole_with_the_newest_first(trained):
    run, label = trained.workbench.runs.current, trained.widget("warnings")

    def warn(*numbers):
        run.warnings = tuple(f"Warning {n} of SMOOTH{', which is long' * 26}." for n in numbers)
        trained.workbench.runs.changed.emit()
        trained.catch_up()

    warn(1, 2)
    count = trained.widget("warning_count")
    assert (label.isVisible(), count.text()) == (False, "2")
    trained.click("warning_count")
    assert label.isVisible() and label.height() >= label.heightForWidth(label.width())
    for number, line in zip((1, 2), label.text().splitlines()):
        assert line == f"• Warning {number} of “Smoothing” under Data{', which is long' * 26}."
    warn(2, 3)
    assert label.text().startswith("• Warning 3")
    warn()
    assert not (label.isVisible() or count.isVisible())


def test_labels_are_not_ticked_and_are_named_when_the_user_ticks_them(drawer, scene, tmp_path):
    drawer.add_raster(write_raster(tmp_path / "truth.tif", scene.truth.astype("u1")), "truth")
    drawer.settle()
    assert len(drawer.workbench.inputs.ticked) == 1
    drawer.click("retrain")
    drawer.workbench.areas.use(drawer.add_vector(scene.areas, "areas"), "class")
    drawer.tick("input_list", "truth")
    drawer.settle()
    drawer.click("answer")
    drawer.settle()
    assert "“truth”" in drawer.widget("warnings").text()
    drawer.tick("input_list", "truth")
    drawer.settle()
    assert not drawer.widget("warnings").isVisible()


def test_an_unticked_band_is_no_input_and_a_mask_leaves_its_cells_out(trained, scene):
    bands = trained.workbench.sampler.stack.bands
    untick_band(trained, 1)
    add_mask(trained, scene)
    trained.settle()
    trained.click("train")
    trained.settle()
    model = trained.workbench.runs.model
    assert model.encoding.bands == (bands[0], *bands[2:])
    shown = [colour_at(trained, at(75, row)) in model.legend.colours for row in (20, 30)]
    assert shown == [True, False]
    assert (
        handed_parameters(trained, "classify")["MASK"] == trained.workbench.inputs.options.mask_id
    )


def test_every_option_reaches_processing_and_comes_back_from_the_project(trained, scene, run):
    heights = np.add.outer(np.arange(60.0) ** 1.5, np.sin(np.arange(90.0)))
    trained.add_raster(write_raster(scene.folder / "dem.tif", heights), "dem")
    untick_band(trained, 0)
    add_mask(trained, scene)
    trained.enter("mask_values", "9")
    trained.enter("band_roles", "red = 3, nir = 4")
    trained.settle()
    for name in ("index_NDVI", "use_context", "use_terrain", "use_ratios"):
        trained.click(name)
    for name, radii in (("context", "1,2"), ("gradients", "2"), ("shapes", "1")):
        trained.enter(name, radii)
    trained.enter("formulas", "ratio = nir / red")
    QTest.keyClick(trained.widget("smooth"), Qt.Key.Key_Right)
    trained.type_into("block_size", "200")
    trained.click("train")
    trained.settle()
    workbench, ours = trained.workbench, trained.workbench.runs.model
    assert {it.key for it in ours.recipe.derivations} == {"index", "ratios", "context", "terrain"}
    assert {"gradient 1 5x5", "closing 1 3x3"} < {band.name for band in ours.recipe.bands}
    assert (ours.smooth, workbench.runs.current.samples.group_noun) == (1, "block")

    handed = handed_parameters(trained, "train_in_processing")
    results = run("train_mlp", **handed | {"MODEL": scene.folder / "m.tgmodel", "REPORT": None})
    theirs = load_model(results["MODEL"])
    assert (theirs.encoding.bands, theirs.recipe) == (ours.encoding.bands, ours.recipe)
    assert results["ACCURACY"] == workbench.runs.current.validation.scores.overall
    for name, array in theirs.snapshots[-1].arrays.items():
        assert np.array_equal(ours.snapshots[-1].arrays[name], array)

    before = (
        workbench.inputs.options,
        workbench.inputs.ticked,
        workbench.sampler.stack.bands,
        workbench.runs.current.masking,
    )
    trained.project.write(str(scene.folder / "kept.qgz"))
    trained.project.read(str(scene.folder / "kept.qgz"))
    trained.settle()
    assert (
        workbench.inputs.options,
        workbench.inputs.ticked,
        workbench.sampler.stack.bands,
        workbench.runs.current.masking,
    ) == before
    assert workbench.runs.current.stack.rasters.mask is not None
    assert "changed" not in trained.widget("status").text()


@pytest.mark.parametrize(
    ("field", "text", "cause"),
    [("formulas", "x = B1 +", "B1 +"), ("context", "wide", "Neighbourhood")],
)
def test_a_bad_option_is_named_in_the_docks_words_until_it_is_mended(drawer, field, text, cause):
    drawer.enter(field, text)
    drawer.settle()
    assert cause in drawer.widget("status").text()
    drawer.enter(field, "")
    drawer.settle()
    assert drawer.workbench.sampler.stack is not None


def test_a_derived_band_is_a_live_layer_before_any_training(drawer, scene, run):
    drawer.enter("band_roles", ROLES)
    drawer.settle()
    drawer.click("index_NDVI")
    drawer.settle()
    drawer.tick("map_list", "NDVI")
    drawer.settle()
    red, nir = scene.values[2:].astype(float)
    ndvi, columns = (nir - red) / (nir + red), range(5, 90, 4)
    shades = [rgb_at(drawer, at(column, 30))[0] for column in columns]
    assert np.corrcoef(shades, ndvi[30, columns])[0, 1] > 0.99

    handed = handed_parameters(drawer, lambda: save_as_raster(drawer, "NDVI"))
    written = run("derive_inputs", **handed | {"OUTPUT": scene.folder / "ndvi.tif"})
    assert np.allclose(read_raster(written["OUTPUT"]), ndvi, atol=1e-6)
    drawer.click("index_NDVI")
    drawer.settle()
    assert (drawer.services.live.layers, drawer.iface.messages) == ([], [])


@pytest.mark.parametrize(
    ("name", "bands"), [("true_colour", [2, 1, 0]), ("false_colour", [3, 2, 1])]
)
def test_one_click_shows_a_composite_once_the_bands_are_known(user, scene, name, bands):
    user.add_raster(write_raster(scene.folder / "plain.tif", scene.values), "plain")
    user.open_dock()
    zoom_to_scene(user)
    user.click(name)
    wait_until(lambda: user.iface.messages)
    assert "Band roles" in user.iface.messages[-1]
    assert not user.workbench.maps.shown
    user.enter("band_roles", ROLES)
    user.settle()
    user.click(name)
    user.settle()
    columns = range(5, 90, 4)
    shown = np.array([rgb_at(user, at(column, 30)) for column in columns]).T
    for channel, band in zip(shown, bands):
        assert np.corrcoef(channel, scene.values[band, 30, columns])[0, 1] > 0.99


def test_the_picture_to_draw_on_lies_under_the_map_and_gives_way_to_another(drawer):
    drawer.enter("band_roles", ROLES)
    draw_stripes(drawer)
    for name in ("true_colour", "index"):
        drawer.click(name)
    drawer.settle()
    names = [layer.name() for layer in drawer.canvas.layers()]
    assert names == ["Training areas", "Classification (live)", "NDVI (live)", "bands"]


def test_a_fill_is_named_and_can_be_denied(user, scene):
    padded = np.pad(scene.values, [(0, 0), (0, 20), (0, 20)])
    user.add_raster(write_raster(scene.folder / "padded.tif", padded), "padded")
    user.open_dock()
    assert "fill value 0" in user.widget("inputs_summary").text()
    assert not user.workbench.sampler.stack.read().valid.all()
    user.enter("fill", "none")
    user.settle()
    assert user.workbench.sampler.stack.read().valid.all()
    assert handed_parameters(user, "train_in_processing")["FILL"] == "none"
