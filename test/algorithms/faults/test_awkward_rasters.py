"""Fills, masks, tiles and containers, through Processing."""

import numpy as np
import pytest
from qgis.core import QgsPalettedRasterRenderer, QgsProcessingException, QgsProject, QgsRasterLayer
from qgis.PyQt.QtGui import QColor

from awkward_files import as_rgba, write_categories, write_climate, write_with_rpcs
from synthetic import CELL, NORTH, WEST, read_raster, write_raster
from terraglass.algorithms.layers.rasters import raster_of
from terraglass.core.inputs.stack import Stack
from terraglass.core.models.model_file import load_model


def train(run, scene, *rasters, **changes):
    settings = {"RASTERS": list(rasters), "FOLDS": 0, "OUTPUT": scene.folder / "map.tif"}
    return read_raster(run("train_classical", **scene.training(**settings | changes))["OUTPUT"])


def classify(run, scene, *rasters, **changes):
    settings = {"MODEL": scene.folder / "model.tgmodel", "OUTPUT": scene.folder / "again.tif"}
    return read_raster(run("classify", RASTERS=list(rasters), **settings | changes)["OUTPUT"])


def test_a_fill_is_found_stated_or_denied_in_training_and_in_classify(run, scene):
    scene.values[:, -3:] = 0
    black = write_raster(scene.folder / "black.tif", scene.values)
    scene.values[:, -3:] = 7
    grey = write_raster(scene.folder / "grey.tif", scene.values)
    scene.truth[-3:] = 0
    for step in (train, classify):
        assert np.array_equal(step(run, scene, black), scene.truth)
        assert "fill value 0 in every band" in run.log
        assert step(run, scene, black, FILL="none").all()
        assert np.array_equal(step(run, scene, grey, FILL=7), scene.truth)


def test_a_mask_by_values_in_training_and_in_classify(run, scene):
    classes = np.full((60, 90), 4, np.uint8)
    classes[:3], classes[-3:] = 9, 11
    scl = write_raster(scene.folder / "T33_SCL.tif", classes)
    for step in (train, classify):
        assert np.array_equal(
            step(run, scene, scene.raster, MASK=scl), scene.truth * (classes != 9)
        )
        found = step(run, scene, scene.raster, MASK=scl, MASK_VALUES=[9, 11])
        assert np.array_equal(found, scene.truth * (classes == 4))
        with pytest.raises(QgsProcessingException, match="but no mask"):
            step(run, scene, scene.raster, MASK_VALUES="SCL")


def test_tiles_are_trained_on_and_classified_as_one_map(run, scene):
    west = write_raster(scene.folder / "west.tif", scene.values[..., :40])
    moved = (WEST + 40 * CELL, CELL, 0, NORTH, 0, -CELL)
    east = write_raster(scene.folder / "east.tif", scene.values[..., 40:], moved)
    assert np.array_equal(train(run, scene, east, west), scene.truth)
    assert "2 tiles are read as one mosaic: “east”, “west”." in run.log
    assert np.array_equal(classify(run, scene, west, east), scene.truth)
    assert np.array_equal(classify(run, scene, scene.raster), scene.truth)


def test_a_model_that_never_saw_the_band_tagged_alpha_still_applies(run, scene):
    values = (scene.values // 20).astype(np.uint8)
    train(run, scene, write_raster(scene.folder / "three.tif", values[:3]))
    tagged = as_rgba(write_raster(scene.folder / "four.tif", values))
    assert np.mean(classify(run, scene, tagged) == scene.truth) > 0.99


def test_a_netcdf_file_of_several_variables_is_taken_whole(run, scene):
    heat = np.tile(np.arange(8.0), (6, 1))
    path = write_climate(scene.folder / "climate.nc", np.ones((2, 6, 8), np.int16), heat)
    classes = write_raster(
        scene.folder / "labels.tif", (heat > 3.5) + np.uint8(1), (-0.5, 1, 0, 45.5, 0, -1), 4326
    )
    found = train(run, scene, path, TRAINING=None, CLASS_FIELD=None, LABELS=classes)
    assert np.array_equal(found, read_raster(classes))
    assert np.array_equal(classify(run, scene, path), found)


def test_an_image_with_rpcs_lies_where_qgis_shows_it(provider, tmp_path):
    layer = QgsRasterLayer(write_with_rpcs(tmp_path / "a.tif", np.ones((2, 50, 50), np.uint8)))
    grid, box = Stack.open(raster_of(layer)).grid, layer.extent()
    assert (grid.width, grid.height) == (layer.width(), layer.height())
    assert grid.bounds == pytest.approx(
        (box.xMinimum(), box.yMinimum(), box.xMaximum(), box.yMaximum())
    )


def test_a_path_keeps_the_dots_in_its_name(run, scene):
    names = [f"wc2.1_30s_bio_{number}" for number in (1, 8, 12, 15)]
    paths = [write_raster(scene.folder / f"{n}.tif", v) for n, v in zip(names, scene.values)]
    train(run, scene, *paths)
    assert [band.name for band in load_model(scene.folder / "model.tgmodel").layer_bands] == names
    assert np.array_equal(classify(run, scene, *paths[::-1], CHECK_INPUTS=False), scene.truth)


def test_a_layer_keeps_the_name_that_the_user_gave_it(qgis_new_project, scene):
    layer = QgsRasterLayer(write_raster(scene.folder / "dem.v2.tif", scene.truth), "dem")
    assert raster_of(QgsProject.instance().addMapLayer(layer)).title == "dem"
    QgsProject.instance().clear()


def test_a_colour_table_is_asked_about_and_a_style_with_names_answers(run, scene):
    rock = write_categories(
        scene.folder / "rock.tif", scene.truth, {1: "", 2: "", 3: ""}, "colours"
    )

    def kind(raster, **changes):
        train(run, scene, scene.raster, raster, **changes)
        return load_model(scene.folder / "model.tgmodel").layer_bands[-1].kind.value

    with pytest.raises(QgsProcessingException, match=r"CATEGORICAL.*MEASURED"):
        kind(rock)
    assert kind(rock, CATEGORICAL=[rock]) == "categorical"
    assert kind(rock, MEASURED=[rock]) == "continuous"
    assert np.array_equal(classify(run, scene, scene.raster, rock), scene.truth)
    layer = QgsRasterLayer(rock, "rock")
    classes = [QgsPalettedRasterRenderer.Class(n, QColor("red"), f"rock {n}") for n in (1, 2, 3)]
    layer.setRenderer(QgsPalettedRasterRenderer(layer.dataProvider(), 1, classes))
    assert kind(layer) == "categorical"


def test_tiles_settles_the_question_of_scenes_that_overlap(run, scene):
    place = (WEST + 30 * CELL, CELL, 0, NORTH, 0, -CELL)
    west = write_raster(scene.folder / "west.tif", scene.values[..., :60])
    east = write_raster(scene.folder / "east.tif", scene.values[..., 30:], place)
    for step in (train, classify):
        with pytest.raises(QgsProcessingException, match="TILES"):
            step(run, scene, west, east)
        assert np.array_equal(step(run, scene, west, east, TILES="mosaic"), scene.truth)
