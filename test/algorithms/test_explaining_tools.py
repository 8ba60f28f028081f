"""Simplifying and explaining a model, as a script runs them."""

import numpy as np
import pytest

from loaded_layers import loaded_result
from synthetic import read_raster
from terraglass.algorithms.parameters.recent_model import RECENT


@pytest.fixture
def forest(run, scene):
    model = run("train_forest", **scene.training(FOLDS=0, TREES=10))["MODEL"]
    return {"MODEL": model, "RASTERS": [scene.raster]}


def test_a_forest_becomes_a_few_captioned_nodes(run, scene, forest, tmp_path):
    paths = {"OUTPUT": tmp_path / "s.tgmodel", "DISAGREEMENT": tmp_path / "d.tif"}
    results = run("simplify_model", **forest, MAX_NODES=3, **paths, REPORT=tmp_path / "r.html")
    assert results["AGREEMENT"] > 0.98 and results["NODE_COUNT"] <= 3
    assert np.mean(read_raster(tmp_path / "d.tif") == 1) > 0.98
    assert "High where" in (tmp_path / "r.html").read_text("utf-8")
    assert RECENT.model() == results["OUTPUT"]
    one = {**forest, "MODEL": results["OUTPUT"], "NODES": "H1"}
    layer = loaded_result("node_layers", one, "HIDDEN_NODES", tmp_path / "h.tif")
    assert layer.name().startswith("H1: High where bands band")


def test_the_deciding_input_opens_with_the_inputs_names(forest, tmp_path):
    inputs = {**forest, "REPORT": str(tmp_path / "r.html")}
    layer = loaded_result("explain_model", inputs, "DOMINANT_INPUT", tmp_path / "d.tif")
    assert [it.label for it in layer.renderer().classes()] == [f"bands band {n}" for n in "1234"]
    assert "Response curves" in (tmp_path / "r.html").read_text("utf-8")


def test_simplifying_names_the_snapshot_that_it_copies(run, scene, tmp_path):
    model = run("train_mlp", **scene.training(FOLDS=0, EPOCHS=3))["MODEL"]
    inputs = {"MODEL": model, "RASTERS": [scene.raster], "OUTPUT": tmp_path / "s.tgmodel"}
    run("simplify_model", **inputs, MAX_NODES=2, SNAPSHOT=0)
    assert "agrees with the model at epoch 0 in" in run.log
