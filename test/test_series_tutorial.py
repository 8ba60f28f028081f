"""The commands of the tutorial on dates and clouds, run on the real series."""

import re

import numpy as np
import pytest

from make_assessment_figures import code_in, follow
from synthetic import read_raster
from terraglass.core import TerraglassError, classify, compare_maps

PAGE = "dates-and-clouds.md"


@pytest.mark.slow
def test_the_series_maps_its_own_time_well_and_shows_that_another_year_differs(real_data, tmp_path):
    follow(PAGE, real_data / "slovenia_series", tmp_path)

    def accuracy(name):
        return compare_maps(
            tmp_path / name, tmp_path / "landuse.tif", match_codes=True
        ).matrix.overall

    named = re.findall(r"=([\w.]+\.\w+)", code_in(PAGE, "sh"))
    assert all((tmp_path / name).stat().st_size for name in named)
    assert min(accuracy("map.tif"), accuracy("chain_map.tif")) > 0.88
    assert accuracy("map_2017.tif") > 0.83
    assert accuracy("later.tif") > 0.87
    with pytest.raises(TerraglassError, match="ADAPT"):
        classify(tmp_path / "year.tgmodel", tmp_path / "series_2017.tif", tmp_path / "plain.tif")
    forest = read_raster(tmp_path / "landuse.tif") == 2
    first = [
        read_raster(tmp_path / f"series_{year}.tif")[0][forest].mean() for year in (2016, 2017)
    ]
    np.testing.assert_allclose(first, [0.45, 0.24], atol=0.02)
