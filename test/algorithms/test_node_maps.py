"""Node layers, the epoch of last change and input contributions, run as a script runs them."""

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import (
    QgsProcessingException,
)

from loaded_layers import loaded_result
from synthetic import read_raster, write_raster
from terraglass.core.maps.captions import node_captions
from terraglass.core.methods import METHODS
from terraglass.core.models.model_file import load_model

NETWORK = {"HIDDEN": "4,3", "EPOCHS": 12, "SNAPSHOT_EVERY": 2}


def trained(run, scene, method="mlp", **settings):
    """The parameters that apply a new model to the scene."""
    model = run(f"train_{method}", **scene.training(FOLDS=0, **settings))["MODEL"]
    return {"MODEL": model, "RASTERS": [scene.raster]}


def node_names(path):
    return [name.rpartition(": ")[0] for name in band_names(path)]


def band_names(path):
    dataset = gdal.Open(str(path))
    return [dataset.GetRasterBand(n + 1).GetDescription() for n in range(dataset.RasterCount)]


@pytest.mark.parametrize("method", METHODS)
def test_the_highest_output_node_is_the_class_for_every_method(run, scene, tmp_path, method):
    inputs = trained(run, scene, method)
    hidden, outputs, classes = (tmp_path / f"{name}.tif" for name in "hoc")
    results = run("node_layers", **inputs, HIDDEN_NODES=hidden, OUTPUT_NODES=outputs)
    run("classify", **inputs, OUTPUT=classes)
    assert band_names(outputs) == list(scene.names)
    assert (read_raster(outputs).argmax(axis=0) + 1 == read_raster(classes)).all()
    names = [node.name for node in load_model(inputs["MODEL"]).predictor().hidden_nodes()]
    assert hidden.exists() == ("HIDDEN_NODES" in results) == bool(names)
    assert not names or node_names(hidden) == names


def test_chosen_nodes_at_a_snapshot_are_those_bands_of_all_nodes(run, scene, tmp_path):
    inputs = trained(run, scene, **NETWORK)
    paths = {name: tmp_path / f"{name}.tif" for name in ("all", "final", "some", "water")}
    run("node_layers", **inputs, SNAPSHOT=2, HIDDEN_NODES=paths["all"])
    run("node_layers", **inputs, HIDDEN_NODES=paths["final"])
    run("node_layers", **inputs, SNAPSHOT=2, NODES="h2.3, 1-2", HIDDEN_NODES=paths["some"])
    run("node_layers", **inputs, CLASSES="Water, 1", OUTPUT_NODES=paths["water"])
    assert node_names(paths["some"]) == ["H2.3", "H1.1", "H1.2"]
    assert band_names(paths["water"]) == ["water", "crop"]
    assert (read_raster(paths["some"]) == read_raster(paths["all"])[[6, 0, 1]]).all()
    assert not np.allclose(read_raster(paths["all"]), read_raster(paths["final"]))


def test_nodata_in_an_input_is_nodata_in_every_node(run, scene, tmp_path):
    inputs = trained(run, scene, **NETWORK)
    values = scene.values.copy()
    values[2, :7, :9] = 0
    holed = write_raster(tmp_path / "holed.tif", values, nodata=0)
    run("node_layers", **{**inputs, "RASTERS": [holed]}, HIDDEN_NODES=tmp_path / "h.tif")
    assert (np.isnan(read_raster(tmp_path / "h.tif")) == (values[2] == 0)).all()


def test_a_loaded_layer_has_an_equal_area_style_for_each_hidden_node(run, scene, tmp_path):
    path = tmp_path / "h.tif"
    inputs = trained(run, scene, ACTIVATION=0, **NETWORK)
    layer = loaded_result("node_layers", inputs, "HIDDEN_NODES", path)
    names, captions = layer.styleManager().styles(), node_captions(load_model(inputs["MODEL"]))
    assert [name.split(maxsplit=1)[1] for name in names] == [str(it) for it in captions]
    assert layer.renderer().usesBands() == [captions[0].position + 1]
    for name, caption in zip(names, captions):
        band, values = caption.position + 1, read_raster(path)[caption.position]
        assert band_names(path)[caption.position] == str(caption)
        layer.styleManager().setCurrentStyle(name)
        stops = layer.renderer().shader().rasterShaderFunction().colorRampItemList()
        below = [np.mean(values <= stop.value) for stop in stops]
        assert layer.renderer().usesBands() == [band]
        np.testing.assert_allclose(below, np.linspace(0, 1, len(stops)), atol=0.02)


@pytest.mark.parametrize(
    ("tool", "method", "wrong", "message"),
    [
        ("node_layers", "mlp", {"NODES": "H999"}, "no hidden node “H999”. Give numbers from 1 to"),
        ("node_layers", "mlp", {"CLASSES": "lava"}, "no class “lava”. It has “crop”"),
        ("node_layers", "mlp", {"SNAPSHOT": 9999}, "no snapshot at epoch 9999"),
        ("node_layers", "classical", {}, "has no hidden nodes. Ask for OUTPUT_NODES"),
        ("last_change", "classical", {}, "fitted in one step"),
        ("input_contributions", "mlp", {"CLASS": "crop, water"}, "must name one class"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused_and_keeps_the_earlier_file(
    run, scene, tmp_path, tool, method, wrong, message
):
    inputs, path = trained(run, scene, method), tmp_path / "result.tif"
    path.write_bytes(b"earlier")
    with pytest.raises(QgsProcessingException, match=message):
        run(
            tool, **inputs, **wrong, **{"HIDDEN_NODES" if tool == "node_layers" else "OUTPUT": path}
        )
    assert path.read_bytes() == b"earlier"


def test_the_last_change_is_where_classifying_each_snapshot_last_differs(run, scene, tmp_path):
    inputs = trained(run, scene, **NETWORK)
    expected, before = np.zeros(scene.truth.shape), None
    for epoch in range(0, 13, 2):
        now = read_raster(
            run("classify", **inputs, SNAPSHOT=epoch, OUTPUT=tmp_path / "c.tif")["OUTPUT"]
        )
        expected[now != (now if before is None else before)] = epoch
        before = now
    run("last_change", **inputs, OUTPUT=tmp_path / "last.tif")
    assert len(np.unique(expected)) > 1
    assert (read_raster(tmp_path / "last.tif") == expected).all()


def test_contributions_credit_the_input_that_tells_the_class(run, scene, tmp_path):
    noise = np.random.default_rng(0).normal(size=(2, *scene.truth.shape)).astype(np.float32)
    noise[1] += 12 * scene.truth
    scene.raster = write_raster(tmp_path / "two.tif", noise, names=["noise", "signal"])
    inputs = trained(run, scene, "classical")
    results = run("input_contributions", **inputs, CLASS="water", OUTPUT=tmp_path / "why.tif")
    run("classify", **inputs, OUTPUT=tmp_path / "c.tif", PROBABILITIES=tmp_path / "p.tif")
    shares, water = read_raster(tmp_path / "why.tif"), read_raster(tmp_path / "p.tif")[2]
    assert band_names(tmp_path / "why.tif") == ["two noise", "two signal"]
    assert np.abs(shares[0]).mean() < 0.01
    assert ((shares[1] > 0) == (scene.truth == 3)).all()
    np.testing.assert_allclose(results["BASELINE"] + shares.sum(axis=0), water, atol=1e-4)
