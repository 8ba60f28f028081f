"""The parameters that match rasters to a model."""

import numpy as np
import pytest
from qgis.core import QgsProcessingException

from synthetic import read_raster, write_raster


@pytest.fixture
def model(scene, run):
    return run("train_classical", **scene.training())["MODEL"]


def test_classify_refuses_an_offset_and_then_applies_it(scene, run, model, tmp_path):
    later = write_raster(tmp_path / "later.tif", scene.values + 1000)
    parameters = {"MODEL": model, "RASTERS": [later], "OUTPUT": tmp_path / "map.tif"}
    with pytest.raises(QgsProcessingException, match="OFFSET = “-1000”"):
        run("classify", **parameters)
    assert np.array_equal(
        read_raster(run("classify", **parameters, OFFSET=-1000)["OUTPUT"]), scene.truth
    )
    assert "converted with OFFSET = “-1000”" in run.log


def test_classify_takes_a_pairing_a_gain_and_a_fill_together(scene, run, model, tmp_path):
    values = scene.values[::-1] * 4
    values[:, 20:25, 40:50] = 7
    other, output = write_raster(tmp_path / "other.tif", values), tmp_path / "map.tif"
    matching = {"PAIRING": [4, 3, 2, 1], "GAIN": 0.25, "FILL": 7}
    run("classify", MODEL=model, RASTERS=[other], OUTPUT=output, **matching)
    assert np.array_equal(read_raster(output) == scene.truth, values[0] != 7)


def test_every_tool_that_checks_its_inputs_can_also_correct_them(provider):
    tools = [tool for tool in provider.algorithms() if tool.parameterDefinition("CHECK_INPUTS")]
    assert len(tools) > 5
    for tool in tools:
        gain = "RASTER_GAIN" if tool.parameterDefinition("FOLDS") else "GAIN"
        assert all(map(tool.parameterDefinition, ("PAIRING", gain, "OFFSET"))), tool.name()
