"""“Add a scene…” goes from a download to a layer that is ready to draw on."""

import shutil

import numpy as np
import pytest
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QFileDialog, QToolButton

from dock_user import LEFT, wait_until
from made_products import SIDE, areas, hls, landsat, sentinel
from synthetic import WEST
from terraglass.core.base.errors import OutputError
from terraglass.ui.data import scene_button


@pytest.fixture
def add(user, monkeypatch):
    def add(*paths):
        monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: (list(map(str, paths)), ""))
        user.click("add_scene")
        wait_until(lambda: not user.plugin.dock.data.scenes.job.busy)
        user.settle()

    user.open_dock()
    return add


def test_a_zip_becomes_a_ticked_layer_that_trains_and_is_kept(user, add, tmp_path):
    product = sentinel(tmp_path, packed=True)
    add(product.path)
    (layer,) = user.project.mapLayers().values()
    assert layer.name() == "Sentinel-2 T33SVV 2023-06-12"
    assert layer.renderer().usesBands() == [3, 2, 1] and user.project.crs() == layer.crs()
    assert user.canvas.extent().contains(layer.extent().center())
    assert np.array_equal(user.workbench.sampler.stack.read().valid, product.clear)

    user.add_vector(areas(tmp_path / "areas.gpkg"), "areas")
    user.workbench.choice.choose("mlp", {"hidden": "4", "epochs": 12})
    user.choose("areas_layer", "areas")
    user.click("train")
    user.settle()
    add(landsat(tmp_path, 8).metadata)
    assert list(user.workbench.inputs.ids) == [layer.id()]  # the work keeps its inputs

    user.project.write(str(tmp_path / "project.qgz"))
    user.project.clear()
    user.project.read(str(tmp_path / "project.qgz"))
    user.settle()
    assert [band.label for band in user.workbench.runs.current.stack.bands][:3] == [
        "blue",
        "green",
        "red",
    ]


def test_neighbours_are_one_mosaic_and_band_files_one_scene(user, add, tmp_path):
    add(landsat(tmp_path, 8).metadata, landsat(tmp_path, 9, west=WEST + SIDE, row="036").metadata)
    assert user.workbench.sampler.stack.grid.width == 72
    add(*hls(tmp_path / "hls", "L30").files.values())
    assert len(user.project.mapLayers()) == 3 and len(user.workbench.sampler.stack.bands) == 7


def test_no_file_is_replaced_and_a_locked_folder_is_no_obstacle(user, add, tmp_path, monkeypatch):
    product = landsat(tmp_path, 8, packed=True)
    own = tmp_path / "Landsat 8 190-035 2021-05-03.vrt"
    own.write_text("mine")
    add(product.path)
    assert own.read_text() == "mine" and user.workbench.sampler.stack

    def refuse(staging, path):
        raise OutputError("locked")

    monkeypatch.setattr(scene_button.Staging, "check", refuse)
    add(product.path)
    assert "profile" in user.project.mapLayer(user.workbench.inputs.ids[0]).source()


def test_a_damaged_download_is_named(user, add, tmp_path):
    (tmp_path / "S2A.zip").write_bytes(b"PK")
    add(tmp_path / "S2A.zip")
    assert "damaged" in user.widget("add_scene_warnings").text()
    assert not user.project.mapLayers()


def test_the_quality_band_among_band_files_is_ticked_and_masks(user, tmp_path):
    product = landsat(tmp_path, 8)
    for name in ("red", "nir", "swir1", "quality"):
        user.add_raster(product.files[name], product.files[name].stem)
    user.open_dock()
    user.settle()
    assert len(user.workbench.sampler.stack.bands) == 3
    assert np.array_equal(user.workbench.sampler.stack.read().valid, product.clear)


def test_an_unknown_offset_is_asked_with_buttons(user, tmp_path):
    product = sentinel(tmp_path / "download")
    for name in ("red", "nir"):
        user.add_raster(shutil.copy(product.files[name], tmp_path), product.files[name].stem)
    user.open_dock()
    user.settle()
    user.click("index_NDVI")
    user.settle()
    shown = {it.text(): it for it in user.plugin.dock.findChildren(QToolButton, "answer")}
    QTest.mouseClick(shown["Sentinel-2 with 1,000 added"], LEFT)
    user.settle()
    ndvi = user.workbench.sampler.stack.read().values[-1]
    np.testing.assert_allclose(ndvi[product.clear], product.ndvi[product.clear], atol=1e-4)
