"""From cloudy dates to a map, and a model of one year on the next."""

import numpy as np
import pytest
from qgis.core import QgsProcessingException, QgsRasterLayer

from synthetic import CELL, NORTH, WEST, read_raster, write_raster


def write_year(scene, year, days):
    """Write an image and a mask for each day of May and June. The scene greens day by day."""
    rng, images, masks = np.random.default_rng(year), [], []
    for index, day in enumerate(days):
        clouds = rng.random((60, 90)) < (0.4 if index != 2 else 0)
        values = np.where(clouds, 9000, scene.values + 2 * day).astype(np.uint16)
        name = f"{year}{5 + day // 31:02}{day % 31 + 1:02}"
        images.append(write_raster(scene.folder / f"S2A_{name}.tif", values))
        masks.append(
            write_raster(scene.folder / f"SCL_{name}.tif", np.uint8(4) + clouds * np.uint8(5))
        )
    return {"RASTERS": images, "MASKS": masks, "OUTPUT": scene.folder / f"series_{year}.tif"}


def test_a_model_of_one_year_maps_every_cell_of_the_next(run, scene):
    first = run("build_series", **write_year(scene, 2019, [2, 12, 30, 50]))
    assert "There are 4 dates from 2019-05-03 to 2019-06-20" in run.log
    assert first["CLEAR_SHARE"] == pytest.approx(0.7, abs=0.01)
    run("train_classical", **scene.training(RASTERS=[first["OUTPUT"]], FOLDS=0))
    second = run("build_series", **write_year(scene, 2020, [5, 9, 22, 40, 56]))
    model, output = scene.folder / "model.tgmodel", scene.folder / "map.tif"
    run("classify", MODEL=model, RASTERS=[second["OUTPUT"]], OUTPUT=output)
    assert np.array_equal(read_raster(output), scene.truth)


def test_the_parameters_reach_the_series_and_its_results_are_styled(run, scene):
    extent = f"{WEST},{WEST + 20 * CELL},{NORTH - 10 * CELL},{NORTH}"
    given = write_year(scene, 2019, [2, 12, 30, 50]) | {"COUNT": scene.folder / "count.tif"}
    result = run("build_series", **given, METHOD="Percentiles", BANDS="2-3", EXTENT=extent)
    assert read_raster(result["OUTPUT"]).shape == (10, 10, 20)
    assert set(np.unique(read_raster(result["COUNT"]))) == {1, 2, 3, 4}
    renderers = [
        (layer := QgsRasterLayer(result[key]), layer.renderer()) for key in ("OUTPUT", "COUNT")
    ]
    assert [renderer.type() for _, renderer in renderers] == ["singlebandpseudocolor"] * 2
    with pytest.raises(QgsProcessingException, match="3 dates for 4 rasters"):
        run("build_series", **given, DATES="2020-01-01,2020-02-01,2020-03-01")
