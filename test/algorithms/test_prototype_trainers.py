"""The SOM, LVQ and dataspaces through Processing."""

import numpy as np
import pytest
from qgis.core import QgsProcessingException, QgsRasterLayer

from synthetic import read_raster, write_raster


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
