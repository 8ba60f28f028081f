"""The minimum mapping unit and the edge-aware filter of Smooth a map."""

import numpy as np
import pytest
from osgeo import gdal
from scipy import ndimage

import terraglass.core as tg
from synthetic import CELL, NORTH, WEST, read_raster, write_raster
from terraglass.core.base.errors import AmbiguousInputError, InputError
from terraglass.core.maps.postprocessing import smoothing


@pytest.fixture
def smooth(tmp_path):
    def smoothed(values, size, **options):
        path = write_raster(tmp_path / "map.tif", np.uint8(values), nodata=0)
        smoothing.smooth_map(path, tmp_path / "out.tif", size, **options)
        return read_raster(tmp_path / "out.tif")

    return smoothed


def patch_sizes(values):
    """Return the size of each cell's patch."""
    sizes = np.zeros(values.shape, int)
    for code in np.unique(values[values > 0]):
        labels, _ = ndimage.label(values == code)
        sizes += np.where(labels, np.bincount(labels.ravel())[labels], 0)
    return sizes


def patchy(seed, shape=(90, 130)):
    generator = np.random.default_rng(seed)
    fields = ndimage.gaussian_filter(generator.random((5, *shape)), (0, 1.5, 1.5))
    values = (fields + 0.1 * generator.random(fields.shape)).argmax(axis=0) + 1
    values[20:30, 40:] = 0
    return values


@pytest.mark.parametrize(("seed", "min_cells"), [(0, 2), (1, 9), (2, 60)])
def test_no_small_patch_is_left_whatever_the_windows(smooth, monkeypatch, seed, min_cells):
    values = patchy(seed)
    whole = smooth(values, 1, min_cells=min_cells)

    assert patch_sizes(whole)[values > 0].min() >= min_cells
    kept = (patch_sizes(values) >= min_cells) | (values == 0)
    assert np.array_equal(whole[kept], values[kept])
    monkeypatch.setattr(smoothing, "_WINDOW_SIZE", (32, 16))
    assert np.array_equal(smooth(values, 1, min_cells=min_cells), whole)


def test_a_patch_joins_the_longest_border_and_an_island_stays(smooth):
    values = np.array([[1, 1, 1, 1, 1, 0, 0], [1, 3, 3, 2, 2, 0, 4], [1, 1, 2, 2, 2, 0, 0]])
    assert np.array_equal(smooth(values, 1, min_cells=3), np.where(values == 3, 1, values))


def test_a_thin_patch_is_measured_beyond_the_first_margin(smooth, monkeypatch):
    values = np.ones((20, 320), int)
    values[5, 10:210], values[12, 10:209] = 2, 3
    monkeypatch.setattr(smoothing, "_WINDOW_SIZE", (32, 32))
    assert np.array_equal(smooth(values, 1, min_cells=200), np.where(values == 3, 1, values))


def test_the_guide_keeps_a_road_that_the_majority_filter_removes(smooth, tmp_path, monkeypatch):
    generator = np.random.default_rng(0)
    truth = np.ones((60, 70), int)
    truth[17, :], truth[:, 41] = 2, 2
    speckled = np.where(generator.random(truth.shape) < 0.03, 2, truth)
    # The image starts five cells further east than the map.
    image = (10 * truth + generator.normal(0, 0.3, (2, *truth.shape)))[:, :, 5:]
    guide = write_raster(tmp_path / "image.tif", image, (WEST + 5 * CELL, CELL, 0, NORTH, 0, -CELL))

    assert np.mean(smooth(speckled, 5)[truth == 2] == 2) < 0.1
    guided = smooth(speckled, 5, guide=guide)
    assert np.array_equal(guided[:, 5:], truth[:, 5:])
    both = smooth(speckled, 5, guide=[guide], min_cells=10)
    monkeypatch.setattr(smoothing, "_WINDOW_SIZE", (32, 16))
    assert np.array_equal(smooth(speckled, 5, guide=[guide]), guided)
    assert np.array_equal(smooth(speckled, 5, guide=[guide], min_cells=10), both)


def test_the_guide_is_not_overwritten(smooth, tmp_path):
    guide = write_raster(tmp_path / "out.tif", np.ones((3, 3)))
    with pytest.raises(InputError, match="input"):
        smooth(np.ones((3, 3)), 3, guide=guide)


def test_a_guide_with_a_colour_table_and_doubtful_zeros_asks_nothing(tmp_path):
    values = np.random.default_rng(0).integers(60, 200, (40, 50)).astype(np.uint8)
    values[8::4, 8:40:4] = 0
    guide = write_raster(tmp_path / "guide.tif", values)
    image = write_raster(tmp_path / "image.tif", np.uint16([values] * 3))
    classes = write_raster(tmp_path / "classes.tif", np.uint8(1 + (values > 100)))
    tg.smooth_map(classes, tmp_path / "a.tif", 3, guide=[guide, tg.Raster(image, fill="none")])
    dataset, colours = gdal.Open(guide, gdal.GA_Update), gdal.ColorTable()
    colours.CreateColorRamp(0, (255, 0, 0), 255, (0, 0, 255))
    dataset.GetRasterBand(1).SetColorTable(colours)
    dataset = None
    with pytest.raises(AmbiguousInputError, match="FILL"):
        tg.Stack.open(image)
    tg.smooth_map(classes, tmp_path / "b.tif", 3, guide=[guide, image])
    np.testing.assert_array_equal(read_raster(tmp_path / "b.tif"), read_raster(tmp_path / "a.tif"))
