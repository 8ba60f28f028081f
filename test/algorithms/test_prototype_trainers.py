"""The SOM, LVQ and dataspaces through Processing."""

import numpy as np
import pytest
from qgis.core import QgsProcessingException, QgsRasterLayer

from synthetic import read_raster, write_raster
from terraglass.core.models.model_file import load_model


def clustered(run, scene, **settings):
    outputs = {"MODEL": scene.folder / "som.tgmodel", "OUTPUT": scene.folder / "units.tif"}
    return run("train_som", RASTERS=[scene.raster], **outputs, **settings)


def test_without_labels_the_som_maps_its_units_in_the_colours_of_the_grid(run, scene):
    result = clustered(run, scene, ROWS=20, COLUMNS=15)
    layer = QgsRasterLayer(result["OUTPUT"])
    classes = layer.renderer().classes()

    assert result["ACCURACY"] is None
    assert (len(classes), classes[-1].label) == (300, "Unit 300 (row 20, column 15)")
    units = read_raster(result["OUTPUT"]).ravel()
    assert len(set(zip(units, scene.truth.ravel()))) == len(set(units)) > 100


@pytest.mark.parametrize(
    "settings", [{}, {"CLUSTERS": 30}, {"CLUSTERS": 4, "SEED": 3, "SCALING": 1, "SMOOTH": 1}]
)
def test_without_labels_the_som_gives_the_map_of_cluster(run, scene, settings):
    trained = clustered(run, scene, **settings)
    outputs = {"MODEL": scene.folder / "c.tgmodel", "OUTPUT": scene.folder / "c.tif"}
    found = run("cluster", RASTERS=[scene.raster], METHOD=1, **outputs, **settings)

    assert np.array_equal(read_raster(trained["OUTPUT"]), read_raster(found["OUTPUT"]))
    assert load_model(trained["MODEL"]).legend == load_model(found["MODEL"]).legend
    assert found["CLUSTER_COUNT"] == settings.get("CLUSTERS", 3)


@pytest.mark.parametrize(("settings", "count"), [({}, 3), ({"ROWS": 4}, 16)])
def test_a_resumed_som_keeps_its_clusters(run, scene, settings, count):
    first = clustered(run, scene, EPOCHS=2, **settings)["MODEL"]
    second = run("train_som", RASTERS=[scene.raster], RESUME=first, MODEL=f"{first}2.tgmodel")
    assert len(load_model(second["MODEL"]).legend) == count


def test_merged_clusters_are_the_scenes_stripes(run, scene):
    clusters = read_raster(clustered(run, scene, CLUSTERS=3)["OUTPUT"])
    assert len(set(zip(clusters.ravel(), scene.truth.ravel()))) == len(np.unique(clusters)) == 3


@pytest.mark.parametrize("form", ["Probabilistic", "Winning units"])
def test_a_dataspace_of_categories_is_named_by_its_layer(run, scene, form):
    geology = write_raster(scene.folder / "geology.tif", (scene.truth * 10).astype(np.uint8))
    settings = {"DATASPACES": "rock=geology", "FORM": form, "EPOCHS": 3, "FOLDS": 2}
    result = run("train_dataspaces", **scene.training(CATEGORICAL=[geology], **settings))

    assert result["ACCURACY"] == 1
    assert "“rock” holds “geology”." in run.log


def test_an_unknown_input_in_a_dataspace_is_named(run, scene):
    with pytest.raises(QgsProcessingException, match="no band “slope”"):
        run("train_dataspaces", **scene.training(DATASPACES="terrain=slope"))


def test_node_layers_of_a_map_without_labels_hold_the_units_of_its_raster(run, scene):
    result = clustered(run, scene, ROWS=10)
    path = scene.folder / "hidden.tif"
    run("node_layers", MODEL=result["MODEL"], RASTERS=[scene.raster], HIDDEN_NODES=path)
    units, distances = read_raster(path)

    assert np.array_equal(units, read_raster(result["OUTPUT"]))
    assert 0 < distances.mean() < 0.1


def test_node_layers_of_dataspaces_are_named_after_them(run, scene):
    settings = {"DATASPACES": "visible=1-3; infrared=4", "EPOCHS": 2, "FOLDS": 0}
    model = run("train_dataspaces", **scene.training(**settings))["MODEL"]
    path = scene.folder / "hidden.tif"
    run("node_layers", MODEL=model, RASTERS=[scene.raster], HIDDEN_NODES=path)

    layer = QgsRasterLayer(str(path))
    assert layer.bandCount() == 4
    assert layer.bandName(3).endswith("infrared: winning unit: The one that is most like the cell.")
