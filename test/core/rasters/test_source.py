"""What a file says of its bands."""

import numpy as np
import pytest

from synthetic import write_raster
from terraglass.core.rasters.source import Raster, Source


@pytest.mark.parametrize(
    ("descriptions", "labels"),
    [
        (["NIR/Red", "SWIR/Red"], ["NIR/Red", "SWIR/Red"]),
        (["0.48", "0.56"], ["0.48", "0.56"]),
        (["/data/may/b1.tif", r"C:\data\b2.tif"], ["b1", "b2"]),
        (["/data/may/b1.tif", "/data/june/b1.tif"], ["band 1", "band 2"]),
    ],
)
def test_band_labels_lose_their_paths_and_nothing_else_and_never_repeat(
    descriptions, labels, tmp_path
):
    path = write_raster(tmp_path / "bands.tif", np.ones((2, 3, 3)), names=descriptions)
    assert [band.label for band in Source.inspect(Raster(path)).bands] == labels


def test_a_band_without_names_can_be_recoded_to_a_single_category(tmp_path):
    path = write_raster(tmp_path / "tile.tif", np.ones((1, 3, 3)))
    (band,) = Source.inspect(Raster(path, codes={1: ((1, "forest"),)})).bands
    assert (band.categories, band.recoding) == (((1, "forest"),), ((1, 2),))
