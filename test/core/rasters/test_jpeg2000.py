"""JPEG 2000 is judged at its coarser levels, so that its slow blocks are decoded only once."""

import numpy as np
import pytest
from osgeo import gdal

import terraglass.core as tg
from synthetic import write_raster
from terraglass.core.base.errors import InputError
from terraglass.core.rasters.reader import Reader

pytestmark = pytest.mark.skipif(not gdal.GetDriverByName("JP2OpenJPEG"), reason="no JPEG 2000")


def write_jp2(path, values):
    lossless = {"format": "JP2OpenJPEG", "creationOptions": ["REVERSIBLE=YES", "QUALITY=100"]}
    gdal.Translate(str(path), write_raster(path.with_suffix(".tif"), values), **lossless)
    return str(path)


def test_the_edge_of_a_swath_is_found(scene, tmp_path):
    rows, columns = np.indices((600, 900))
    swath = columns > 200 + rows // 3
    values = scene.values[:2].repeat(10, 1).repeat(10, 2) * swath
    paths = [write_jp2(tmp_path / f"B{i}.jp2", band) for i, band in enumerate(values)]
    assert np.array_equal(tg.Stack.open(paths).read().valid, swath)


def test_opening_for_a_model_decodes_no_block_whole_and_still_checks(scene, tmp_path, monkeypatch):
    model, values = scene.model(tg.Classical()), scene.values.repeat(15, 1).repeat(15, 2)
    path, read, steps = write_jp2(tmp_path / "large.jp2", values), Reader.read, []

    def noting(reader, window, values, valid):
        steps.append(window.width / values.shape[2])
        read(reader, window, values, valid)

    monkeypatch.setattr(Reader, "read", noting)
    tg.open_inputs(model, path)
    assert min(steps) > 3
    with pytest.raises(InputError, match="scale"):
        tg.open_inputs(model, path, gain=4)
