import numpy as np
import pytest
from osgeo import ogr
from scipy import ndimage

from synthetic import CELL, NORTH, WEST, write_raster
from terraglass.core.base.errors import InputError
from terraglass.core.inputs.stack import Stack
from terraglass.core.samples.growing import REACH, grow_region


def cells_grown(stack, column, row, **options):
    wkb = grow_region(stack, WEST + (column + 0.5) * CELL, NORTH - (row + 0.5) * CELL, **options)
    return round(ogr.CreateGeometryFromWkb(wkb).GetArea() / CELL**2)


@pytest.mark.parametrize("seed", range(4))
def test_a_region_of_one_category_is_scipys_connected_component(tmp_path, seed):
    categories = (np.random.default_rng(seed).random((25, 25)) < 0.6).astype(np.uint8)
    stack = Stack.open([write_raster(tmp_path / "a.tif", categories)], bands="1:categorical")
    components = ndimage.label(categories == categories[12, 12])[0]
    assert cells_grown(stack, 12, 12) == np.count_nonzero(components == components[12, 12])


def test_the_tolerance_is_in_standard_deviations_whatever_the_units(tmp_path):
    ramp = np.tile(np.arange(41.0), (5, 1))
    stack = Stack.open([write_raster(tmp_path / "a.tif", [ramp, ramp * 1e4, ramp * 0 + 7])])
    assert cells_grown(stack, 20, 2, tolerance=3.5 / ramp.std()) == 7 * 5


def test_a_region_goes_around_nodata_and_no_further_than_its_reach(tmp_path):
    values = np.ones((100, 100), dtype=np.float32)
    values[40:43, 40:43] = np.nan
    stack = Stack.open([write_raster(tmp_path / "a.tif", values)])
    disc = np.count_nonzero(np.hypot(*np.ogrid[-50:50, -50:50]) <= REACH)
    assert cells_grown(stack, 50, 50) == disc - 9
    with pytest.raises(InputError, match="nodata"):
        cells_grown(stack, 41, 41)
    with pytest.raises(InputError, match="outside"):
        cells_grown(stack, -3, 41)
