"""A model that looks at neighbours is drafted at once, and refined to the map that is written."""

import numpy as np
import pytest
from qgis.core import Qgis

from desk import rendered, show_cells
from dock_user import wait_until
from synthetic import read_raster, write_raster
from terraglass.core.inputs.stack import Stack
from terraglass.core.methods import METHODS
from terraglass.core.models.model_file import save_model
from terraglass.core.rasters.thinning import nearest_cells
from terraglass.core.samples.areas import read_areas
from terraglass.core.samples.from_areas import sample_areas
from terraglass.core.validation.training import train


@pytest.fixture(params=[("1,3", 0), ("", 2), ("2", 1)], ids=["context", "smoothing", "both"])
def written(request, user, scene, run, tmp_path, monkeypatch):
    """The colours of the map that `classify` writes for a patchy scene, whose model is open."""
    context, smooth = request.param
    monkeypatch.setattr("terraglass.core.views.view_cache._QUICK_CELLS", 1000)
    monkeypatch.setattr("terraglass.core.views.view_cache._DRAFT_CELLS", 2000)
    monkeypatch.setattr("terraglass.core.views.scene._REFINING_SECONDS", 0)
    stack = Stack.open([scene.raster], context=context)
    samples = sample_areas(stack, read_areas(scene.areas, "class", stack.grid.crs))
    model = train(METHODS["mlp"](hidden="4", epochs=5), samples, folds=0, smooth=smooth).model
    save_model(model, tmp_path / "model.tgmodel")
    cells = np.random.default_rng(1).permutation(scene.values.reshape(4, -1), axis=1)
    values = cells[:, :2592].reshape(4, 48, 54).repeat(5, axis=1).repeat(5, axis=2)
    values[2, 100:140, 200:260] = 0
    path = write_raster(tmp_path / "noisy.tif", values, nodata=0)
    layer = user.add_raster(path, "bands")
    user.project.layerTreeRoot().findLayer(layer.id()).setItemVisibilityChecked(False)
    user.plugin.open_model(tmp_path / "model.tgmodel")
    monkeypatch.setattr(user.workbench.runs.current.stack, "window_size", lambda *extra: (96, 96))
    output = tmp_path / "classes.tif"
    run("classify", MODEL=tmp_path / "model.tgmodel", RASTERS=[path], OUTPUT=output)
    return np.concatenate([[[255] * 3], model.legend.rgb])[read_raster(output)]


def under_pixels(user, colours):
    """The colours of the cells that the canvas's pixels stand for."""
    stack = user.workbench.runs.current.stack
    placement = user.services.live._viewport(stack).place(stack.grid)
    picked = np.zeros((*placement.shape, 3), int)
    for (column, row, width, height), places in placement.tiles(96, 96, of_source=True).items():
        down, across = map(nearest_cells, (height, width), picked[places].shape[:2])
        picked[places] = colours[np.ix_(row + down, column + across)]
    assert len(np.unique(picked.reshape(-1, 3), axis=0)) == 4
    return np.vstack([picked.reshape(-1, 3), [255] * 3])[placement.lookup]


@pytest.mark.parametrize("step", [1, 3])
def test_the_refined_canvas_shows_the_written_maps_cells(user, written, step):
    refiner, fractions = user.services.live.refiner, []
    user.settle()
    refiner.changed.connect(lambda: fractions.append(refiner.fraction))
    show_cells(user, 0, 0, 1 / step)
    assert np.array_equal(user.picture(), under_pixels(user, written))
    assert any(0 < fraction < 1 for fraction in filter(None, fractions))
    assert "draft" not in user.widget("status").text()


def test_an_export_is_exact_while_the_canvas_still_shows_a_draft(user, written, monkeypatch):
    monkeypatch.setattr(user.services.live.refiner, "follow", lambda scenes: None)
    monkeypatch.setattr(user, "settle", user.catch_up)
    show_cells(user, 0, 0, 1 / 3)
    wait_until(lambda: user.services.live.is_ready() and not user.canvas.isDrawing())
    wait_until(lambda: (user.picture()[:80, :90] != 255).any())
    expected, settings = under_pixels(user, written), user.canvas.mapSettings()
    assert not np.array_equal(user.picture(), expected)
    settings.setFlag(Qgis.MapSettingsFlag.RenderPartialOutput, False)
    assert np.array_equal(rendered(settings), expected)
