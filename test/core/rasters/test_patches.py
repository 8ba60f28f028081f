"""The sampler of a scene."""

import numpy as np
import pytest

from synthetic import write_raster
from terraglass.core.base.errors import InputError
from terraglass.core.rasters.aligned import AlignedRasters
from terraglass.core.rasters.patches import read_patches


def numbered(tmp_path, shape, has_data=True):
    """Each cell holds its own number."""
    values = np.where(has_data, np.arange(np.prod(shape)).reshape(shape), -1).astype(np.int32)
    return AlignedRasters.open(write_raster(tmp_path / "numbers.tif", values, nodata=-1))


def numbers_in(patches):
    return np.concatenate([patch.table()[:, 0] for patch in patches]).astype(int)


def test_a_small_scene_is_covered_whole_and_once(tmp_path):
    found = numbers_in(read_patches(numbered(tmp_path, (70, 90)), 16, 25))
    assert sorted(found) == list(range(70 * 90))


@pytest.mark.parametrize("shape", [(900, 900), (60, 5_000), (5_000, 60)])
def test_patches_are_distinct_and_lie_in_every_quarter(tmp_path, shape):
    found = numbers_in(read_patches(numbered(tmp_path, shape), 10, 40))
    rows, columns = np.divmod(found, shape[1])
    quarters = np.bincount(2 * (rows >= shape[0] / 2) + (columns >= shape[1] / 2))
    assert len(found) == len(set(found)) == 40 * 100
    assert quarters / len(found) == pytest.approx([0.25] * 4, abs=0.08)


def test_an_island_in_a_large_scene_is_found(tmp_path):
    land = np.zeros((1_500, 1_500), bool)
    land[1_201:1_207, 301:307] = True
    assert len(numbers_in(read_patches(numbered(tmp_path, land.shape, land), 4, 25))) == 36


def test_a_scene_without_data_is_refused(tmp_path):
    with pytest.raises(InputError, match="No cell"):
        read_patches(numbered(tmp_path, (300, 300), False), 16, 4)
