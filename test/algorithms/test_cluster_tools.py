"""Cluster and Name classes through Processing, and a merged model in the other tools."""

from pathlib import Path

import numpy as np
import pytest
from qgis.core import QgsProcessingException, QgsRasterLayer

from quick_runs import APPLY_MODELS, QuickRuns
from synthetic import read_raster
from terraglass.algorithms.layers.rasters import raster_styles
from terraglass.algorithms.parameters.recent_model import RECENT
from terraglass.core.models.model_file import load_model


@pytest.mark.parametrize(("method", "count"), [(0, 5), (1, 3)])
def test_from_rasters_to_named_classes(run, scene, tmp_path, method, count):
    outputs = {"OUTPUT": tmp_path / "clusters.tif", "MODEL": tmp_path / "clusters.tgmodel"}
    clusters = run("cluster", RASTERS=[scene.raster], METHOD=method, CLUSTERS=count, **outputs)
    named = run(
        "name_classes",
        MAP=clusters["OUTPUT"],
        MODEL=clusters["MODEL"],
        REFERENCE=scene.areas,
        CLASS_FIELD="class",
        OUTPUT=tmp_path / "named.tif",
        OUTPUT_MODEL=tmp_path / "named.tgmodel",
    )
    assert (clusters["CLUSTER_COUNT"], named["CLASS_COUNT"]) == (count, 3)
    assert RECENT.model() == named["OUTPUT_MODEL"]

    again = run("classify", MODEL=RECENT.model(), RASTERS=[scene.raster], OUTPUT=tmp_path / "a.tif")
    for path in (named["OUTPUT"], again["OUTPUT"]):
        assert np.array_equal(read_raster(path), scene.truth)
        styles = raster_styles(QgsRasterLayer(path))
        assert tuple(styles[code][0] for code in (1, 2, 3)) == scene.names


@pytest.fixture(scope="module")
def quick(provider, tmp_path_factory):
    return QuickRuns(tmp_path_factory.mktemp("inputs"))


@pytest.fixture(scope="module", params=["network", "clusters"])
def merged(request, quick, tmp_path_factory):
    """Return the kind and the file of a model in which two of three classes are merged."""
    folder, model = tmp_path_factory.mktemp("merged"), quick.inputs("classify")["MODEL"]
    if request.param == "clusters":
        model = folder / "clusters.tgmodel"
        quick.run("cluster", RASTERS=[quick.scene.raster], MODEL=model)
    outputs = {"OUTPUT": folder / "none.tif", "OUTPUT_MODEL": folder / "merged.tgmodel"}
    result = quick.run("name_classes", MODEL=model, RULES="1, 3 = crop; 2 = wood", **outputs)
    assert "OUTPUT" not in result
    assert load_model(result["OUTPUT_MODEL"]).legend.names == ["crop", "wood"]
    return request.param, result["OUTPUT_MODEL"]


@pytest.mark.parametrize("key", APPLY_MODELS)
def test_a_merged_model_works_wherever_a_model_does(quick, merged, tmp_path, key):
    kind, model = merged
    if (kind, key) == ("clusters", "export_map_algebra"):
        with pytest.raises(QgsProcessingException, match="network"):
            quick(key, tmp_path, MODEL=model)
        return
    results = quick(key, tmp_path, MODEL=model)
    assert all(Path(results[name]).stat().st_size for name in quick.outputs(key, tmp_path))
