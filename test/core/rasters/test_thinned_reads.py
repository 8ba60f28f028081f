import numpy as np
import pytest
from osgeo import gdal

from terraglass.core.rasters import reader
from terraglass.core.rasters.aligned import AlignedRasters
from terraglass.core.rasters.grid import Window


@pytest.mark.parametrize("options", [[], ["TILED=YES", "BLOCKXSIZE=16", "BLOCKYSIZE=32"]])
@pytest.mark.parametrize("shape", [(31, 17), (3, 2), (90, 200)])
def test_thinning_block_by_block_gives_the_cells_that_gdal_picks(
    tmp_path, monkeypatch, options, shape
):
    path, window = str(tmp_path / "scene.tif"), Window(7, 11, 101, 83)
    dataset = gdal.GetDriverByName("GTiff").Create(path, 120, 100, 3, gdal.GDT_Int16, options)
    dataset.WriteArray(np.random.default_rng(0).integers(0, 9999, (3, 100, 120), np.int16))
    dataset.FlushCache()
    expected = dataset.ReadAsArray(*window, buf_ysize=shape[0], buf_xsize=shape[1])

    monkeypatch.setattr(reader, "_CACHED_BYTES", 0)
    assert np.array_equal(AlignedRasters.open([path]).read(window, shape).values, expected)
