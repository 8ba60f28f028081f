"""The slips that are made in scripts and on the command line."""

import pytest
from qgis.core import QgsProcessingException


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        ({"OPTIMISER": "Quickprop"}, "no parameter OPTIMISER. Did you mean OPTIMIZER"),
        ({"CATEGORIAL": "geology.tif"}, "Did you mean CATEGORICAL"),
        ({"hidden": "3"}, "Did you mean HIDDEN"),
        ({"OPTIMIZER": "sgd"}, "OPTIMIZER. The options are .*“Adam”"),
        ({"FOLDS": 1000}, "FOLDS. It takes a number from 0 to 100"),
        ({"RASTERS": "a.tif,b.tif"}, "repeat RASTERS= for each file"),
    ],
)
def test_a_slip_is_refused_with_its_remedy(run, scene, slip, message):
    with pytest.raises(QgsProcessingException, match=message):
        run("train_mlp", **scene.training(**slip))


def test_a_model_saved_without_its_extension_can_be_used(run, scene):
    model = run("train_classical", **scene.training(MODEL=scene.folder / "cover"))["MODEL"]
    run("classify", MODEL=model, RASTERS=[scene.raster], OUTPUT=scene.folder / "map.tif")
    assert "Mapped 5,400 cells" in run.log


def test_a_file_that_is_no_model_is_named(run, scene):
    with pytest.raises(QgsProcessingException, match=r"bands\.tif"):
        run("classify", MODEL=scene.raster, RASTERS=[scene.raster], OUTPUT="TEMPORARY_OUTPUT")
