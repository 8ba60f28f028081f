"""Each pixel of a view gets the cell under its centre, whichever way the cells are read."""

import numpy as np
import pytest

from synthetic import write_raster
from terraglass.core.base.progress import SILENT
from terraglass.core.inputs.stack import Stack
from terraglass.core.rasters.grid import Grid
from terraglass.core.views.input_maps import TRUE_COLOUR, input_scene
from terraglass.core.views.view_cache import coarse_view
from terraglass.core.views.viewport import Viewport

GRID = Grid(40, 30, (1000, 10, 0, 5000, 0, -10), "")
UPRIGHT, TURNED = (951, 4, 0, 5021, 0, -4), (1101.3, 3, -2, 5050.1, -2, -3)


@pytest.mark.parametrize("steps", [UPRIGHT, TURNED])
@pytest.mark.parametrize("shift", [0, 70])
def test_each_pixel_looks_up_the_cell_under_its_centre(steps, shift):
    pixels = Grid(100, 70, steps, "another CRS" if shift else "")
    placement = Viewport(pixels, 1, lambda x, y: (x + shift, y)).place(GRID)
    down, across = np.mgrid[:70, :100] + 0.5
    x = steps[0] + steps[1] * across + steps[2] * down + shift
    y = steps[3] + steps[4] * across + steps[5] * down
    columns, rows = (x - 1000) // 10, (5000 - y) // 10
    inside = (columns >= 0) & (columns < 40) & (rows >= 0) & (rows < 30)
    left, top, width, height = placement.window
    numbers = np.arange(1200).reshape(30, 40)[top : top + height, left : left + width]
    assert 0.2 < inside.mean() < 1
    found = np.append(numbers, -1)[placement.lookup]
    assert np.array_equal(found, np.where(inside, 40 * rows + columns, -1))


def test_a_grid_that_is_out_of_sight_has_no_placement():
    assert Viewport(Grid(10, 10, (0, 1, 0, 0, 0, -1), ""), 1, None).place(GRID) is None


def test_a_distant_view_reads_a_cell_for_each_pixel_in_tiles_that_cover_it_once():
    placement = Viewport(Grid(20, 15, (1000, 20, 0, 5000, 0, -20), ""), 1, None).place(GRID)
    covered = np.zeros(placement.shape)
    for places in placement.tiles(16, 8, of_source=True).values():
        covered[places] += 1
    assert np.array_equal(covered, np.ones((15, 20)))


@pytest.mark.parametrize("room", [2**30, 0], ids=["kept", "streamed"])
def test_a_composite_stretches_each_band_between_its_percentiles(tmp_path, monkeypatch, room):
    monkeypatch.setattr("terraglass.core.views.view_cache._KEPT_BYTES", room)
    values = np.random.default_rng(0).integers(100, 4000, (3, 30, 40)).astype(np.uint16)
    stack = Stack.open([write_raster(tmp_path / "image.tif", values)])
    viewport = Viewport(stack.grid.cropped(stack.grid.window, None), 1, lambda x, y: (x, y))
    scene = input_scene(stack, TRUE_COLOUR, "red = 1, green = 2, blue = 3")
    ((_, picture),) = scene.pictures(TRUE_COLOUR, [], viewport, SILENT, on_canvas=True)
    for band, bits in zip(values, (16, 8, 0)):
        expected = np.interp(band, np.percentile(band, [2, 98]), [0, 255])
        assert np.abs((picture >> bits & 255) - expected).max() <= 1.5
    assert coarse_view(stack, viewport).cells.valid.all()
