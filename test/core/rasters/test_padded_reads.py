"""Windows that overhang the grid, against numpy's padding."""

import numpy as np
import pytest

from synthetic import CELL, NORTH, WEST, write_raster
from terraglass.core.rasters.aligned import AlignedRasters
from terraglass.core.rasters.grid import Window


@pytest.fixture
def rasters(tmp_path):
    rng = np.random.default_rng(0)
    fine, coarse = rng.integers(1, 999, (2, 30, 40)), rng.integers(1, 999, (15, 20))
    return [
        write_raster(tmp_path / "fine.tif", fine.astype(np.uint16)),
        write_raster(
            tmp_path / "coarse.tif",
            coarse.astype(np.uint16),
            (WEST, 2 * CELL, 0, NORTH, 0, -2 * CELL),
        ),
    ]


def test_any_window_is_a_slice_of_the_padded_scene(rasters):
    stack, rng = AlignedRasters.open(rasters), np.random.default_rng(1)
    whole = stack.read()
    values, valid = np.pad(whole.values, [(0, 0), (60, 60), (60, 60)]), np.pad(whole.valid, 60)
    for _ in range(100):
        column, row = rng.integers(-30, 50, 2).tolist()
        width, height = rng.integers(1, 40, 2).tolist()
        cells = stack.read(Window(column, row, width, height))
        part = np.s_[..., row + 60 : row + 60 + height, column + 60 : column + 60 + width]
        assert np.array_equal(cells.valid, valid[part])
        assert np.array_equal(cells.values, values[part])


def test_cells_beyond_the_extent_are_read_for_real(rasters):
    bounds = (WEST + 2 * CELL, NORTH - 20 * CELL, WEST + 25 * CELL, NORTH - 9 * CELL)
    cropped = AlignedRasters.open(rasters, bounds=bounds)
    cells = cropped.read(cropped.grid.window.padded(4))
    expected = AlignedRasters.open(rasters).read(Window(-2, 5, 31, 19))
    assert np.array_equal(cells.values, expected.values)
    assert cells.valid[:, 2:].all()
    assert not cells.valid[:, :2].any()


def test_a_thinned_window_may_overhang(rasters):
    stack = AlignedRasters.open(rasters[:1])
    window = Window(-9, -6, 60, 45)
    thinned, full = stack.read(window, (15, 20)), stack.read(window)
    assert np.array_equal(thinned.valid, full.valid[1::3, 1::3])
    assert np.array_equal(thinned.values[:, 2:12, 3:16], full.values[:, 7:36:3, 10:48:3])
