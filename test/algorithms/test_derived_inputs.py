import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsProcessingException

from synthetic import CELL, NORTH, WEST, read_raster, write_raster

EXTENT = f"{WEST + 20 * CELL},{WEST + 50 * CELL},{NORTH - 40 * CELL},{NORTH - 10 * CELL}"


@pytest.fixture
def recipe(tmp_path):
    rows, columns = np.indices((60, 90))
    heights = 100 + 10 * np.sin(rows / 5) * np.cos(columns / 7)
    heights[0, 0] = np.nan
    return {
        "INDICES": "NDVI, ratio = B4 / B3",
        "BAND_ROLES": "red = 3, nir = 4",
        "CONTEXT": "1,2",
        "TERRAIN": write_raster(tmp_path / "dem.tif", heights.astype("f4")),
        "TERRAIN_RADII": "1",
    }


def band_names(path):
    dataset = gdal.Open(str(path))
    return [dataset.GetRasterBand(n + 1).GetDescription() for n in range(dataset.RasterCount)]


def test_derive_inputs_writes_a_named_band_each(run, scene, recipe, tmp_path):
    whole = run("derive_inputs", RASTERS=[scene.raster], OUTPUT=tmp_path / "a.tif", **recipe)
    names, values = band_names(whole["OUTPUT"]), read_raster(whole["OUTPUT"])
    assert names[:3] == ["NDVI", "ratio", "bands band 1 mean 3x3"]
    assert names[-4:] == ["slope 3x3", "aspect 3x3", "curvature 3x3", "relative height 3x3"]
    np.testing.assert_allclose(values[1, 1:], (scene.values[3] / scene.values[2])[1:], 1e-6)
    assert np.isnan(values[:, 0, 0]).all()
    assert np.isnan(values).sum() == len(values)
    assert "nir is “bands band 4”" in run.log

    more = {"EXTENT": EXTENT, "WITH_RASTERS": True, "OUTPUT": tmp_path / "b.tif"}
    part = read_raster(run("derive_inputs", RASTERS=[scene.raster], **more, **recipe)["OUTPUT"])
    assert np.array_equal(part[5:], values[:, 10:40, 20:50])
    assert np.array_equal(part[:4], scene.values[:, 10:40, 20:50])


def test_derive_inputs_needs_something_to_derive(run, scene, tmp_path):
    with pytest.raises(QgsProcessingException, match="INDICES, CONTEXT or TERRAIN"):
        run("derive_inputs", RASTERS=[scene.raster], OUTPUT=tmp_path / "a.tif")


@pytest.mark.parametrize(
    ("tool", "output", "more"),
    [
        ("classify", "CONFIDENCE", {"OUTPUT": "TEMPORARY_OUTPUT"}),
        ("classify", "APPLICABILITY", {"OUTPUT": "TEMPORARY_OUTPUT"}),
        ("node_layers", "HIDDEN_NODES", {}),
        ("input_contributions", "OUTPUT", {"CLASS": "crop", "ROUNDS": 2}),
    ],
)
def test_tools_take_the_original_rasters_and_any_extent(
    run, scene, recipe, tmp_path, tool, output, more
):
    model = run("train_mlp", **scene.training(HIDDEN="3", EPOCHS=5, FOLDS=0, **recipe))["MODEL"]
    given = {"MODEL": model, "RASTERS": [recipe["TERRAIN"], scene.raster], **more}
    run(tool, **given, **{output: tmp_path / "whole.tif"})
    run(tool, **given, **{output: tmp_path / "part.tif"}, EXTENT=EXTENT)
    whole = read_raster(tmp_path / "whole.tif")[..., 10:40, 20:50]
    assert np.array_equal(read_raster(tmp_path / "part.tif"), whole)


def test_a_resumed_model_keeps_its_derived_inputs(run, scene, recipe, tmp_path):
    settings = {"HIDDEN": "3", "EPOCHS": 3, "FOLDS": 0, **recipe}
    first = run("train_mlp", **scene.training(**settings))["MODEL"]
    later = scene.training(**settings, RESUME=first, MODEL=tmp_path / "later.tgmodel")
    run("train_mlp", **later)
    assert "Derived: NDVI" in run.log
    assert "cannot change" not in run.log
