import numpy as np
import pytest
from osgeo import gdal

from synthetic import TRANSFORM, write_raster
from terraglass.core.base.progress import Progress
from terraglass.core.rasters.aligned import AlignedRasters
from terraglass.core.rasters.overview import overview


@pytest.mark.parametrize("options", [(), ("TILED=YES", "BLOCKXSIZE=32", "BLOCKYSIZE=32")])
@pytest.mark.parametrize(("side", "shape"), [(1000, (403, 290)), (50, (50, 36))])
def test_each_cell_of_a_sketch_comes_from_its_own_place(tmp_path, options, side, shape):
    places = np.indices((403, 290), dtype=np.int16)
    cells = overview(
        AlignedRasters.open([write_raster(tmp_path / "a.tif", places, options=options)]), side
    ).cells
    steps = np.divide((403, 290), shape)[:, None, None]
    assert cells.valid.shape == shape
    assert np.abs(cells.values + 0.5 - (np.indices(shape) + 0.5) * steps).max() <= 1


def test_a_scene_too_large_for_the_time_is_drawn_coarsely_with_a_warning(tmp_path):
    path, options = str(tmp_path / "huge.tif"), ["TILED=YES", "SPARSE_OK=YES"]
    dataset = gdal.GetDriverByName("GTiff").Create(path, 40_000, 20_000, 1, options=options)
    dataset.SetGeoTransform(TRANSFORM)
    del dataset
    warnings = []
    cells = overview(
        AlignedRasters.open([path]), 400, seconds=1e-9, progress=Progress(warn=warnings.append)
    ).cells
    assert cells.valid.shape == (16, 32)
    assert "build overviews" in warnings[0]
