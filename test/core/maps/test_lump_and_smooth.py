"""Lumping and smoothing, against plain loops and scipy."""

from collections import Counter

import numpy as np
import pytest
from osgeo import gdal
from scipy import ndimage

from synthetic import CELL, NORTH, WEST, nodata_of, read_raster, write_raster
from terraglass.core.base.errors import CancelledError, InputError
from terraglass.core.base.progress import Progress
from terraglass.core.maps.postprocessing import lumping, smoothing
from terraglass.core.rasters.class_map import ClassMap

NODATA = -9


def speckled(shape, codes, seed=0):
    values = np.random.default_rng(seed).choice([*codes, NODATA], shape).astype(np.int32)
    values[:7, :7] = NODATA
    return values


@pytest.fixture
def apply(tmp_path):
    def applied(operation, values, size, **options):
        source = ClassMap.open(write_raster(tmp_path / "map.tif", values, nodata=NODATA))
        operation(source, tmp_path / "out.tif", size, **options)
        result = read_raster(tmp_path / "out.tif").astype(np.int64)
        return np.where(result == nodata_of(tmp_path / "out.tif"), NODATA, result)

    return applied


def dominant(values, size):
    rows = []
    for top in range(0, values.shape[0], size):
        rows.append([])
        for left in range(0, values.shape[1], size):
            block = values[top : top + size, left : left + size]
            votes = Counter(block[block != NODATA].tolist())
            middle = block[size // 2, size // 2] if min(block.shape) > size // 2 else None
            ranked = sorted(votes, key=lambda code: (-votes[code], code != middle, code))
            rows[-1].append(ranked[0] if ranked else NODATA)
    return np.array(rows)


def elected(values, codes, scores):
    own = np.array([values == code for code in codes])
    winners = np.array(codes)[np.argmax(scores + 1e-7 * own, axis=0)]
    return np.where(values == NODATA, NODATA, winners)


def window_sums(planes, size):
    return ndimage.uniform_filter(planes.astype(float), (1, size, size), mode="constant").round(9)


@pytest.mark.parametrize("codes", [(0, 1, 2), (-1, 1000, 7_000_000), tuple(range(300))])
@pytest.mark.parametrize("size", [1, 2, 5, 100])
def test_lump_gives_each_block_its_dominant_class(apply, codes, size):
    values = speckled((43, 61), codes)
    assert np.array_equal(apply(lumping.lump, values, size), dominant(values, size))


@pytest.mark.parametrize("size", [7, 300])
def test_lump_is_seamless_on_either_grid(apply, size):
    values = speckled((30, 1700), (1, 2, 3))
    coarse = dominant(values, size)
    spread = coarse.repeat(size, axis=0).repeat(size, axis=1)[:30, :1700]

    assert np.array_equal(apply(lumping.lump, values, size), coarse)
    kept = apply(lumping.lump, values, size, keep_grid=True)
    assert np.array_equal(kept, np.where(values == NODATA, NODATA, spread))


def test_the_lumped_grid_keeps_the_origin(apply, tmp_path):
    apply(lumping.lump, speckled((10, 10), (1, 2)), 4)
    transform = gdal.Open(str(tmp_path / "out.tif")).GetGeoTransform()
    assert transform == (WEST, 4 * CELL, 0, NORTH, 0, -4 * CELL)


def test_ties_in_lumping_favour_no_class(apply):
    values = np.random.default_rng(0).integers(1, 3, (200, 200), np.int16)
    assert np.mean(apply(lumping.lump, values, 2) == 1) == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize("size", [1, 3, 5, 7, 21])
def test_smoothing_is_a_seamless_majority_filter(apply, size):
    codes = (-1, 0, 1000)
    values = speckled((530, 40), codes, size)
    scores = window_sums(np.array([values == code for code in codes]), size)
    assert np.array_equal(apply(smoothing.smooth_map, values, size), elected(values, codes, scores))


@pytest.mark.parametrize(("names", "order"), [(("5", "1", "2"), [2, 0, 1]), ((), [0, 1, 2])])
def test_probabilities_are_summed_and_matched_by_name_or_order(apply, tmp_path, names, order):
    codes, values = (1, 2, 5), speckled((20, 530), (1, 2, 5))
    chances = (np.random.default_rng(1).integers(0, 64, (3, 20, 530)) / 64).astype(np.float32)
    path = write_raster(tmp_path / "chances.tif", chances[order], names=names)

    expected = elected(values, codes, window_sums(chances * (values != NODATA), 3))
    assert np.array_equal(apply(smoothing.smooth_map, values, 3, probabilities=path), expected)


def test_probabilities_of_many_classes_all_count(apply, tmp_path):
    codes = tuple(range(30))
    values = np.arange(1200, dtype=np.int16).reshape(30, 40) % 30
    chances = np.random.default_rng(2).integers(0, 4096, (30, 30, 40)).astype(np.float32) / 4096
    path = write_raster(tmp_path / "chances.tif", chances)

    expected = elected(values, codes, window_sums(chances, 5))
    assert np.array_equal(apply(smoothing.smooth_map, values, 5, probabilities=path), expected)


def test_a_confident_cell_outweighs_doubtful_neighbours(apply, tmp_path):
    values, confidence = np.ones((3, 3), np.int16), np.full((3, 3), 0.1, np.float32)
    values[1, 1], confidence[1, 1] = 2, 1
    path = write_raster(tmp_path / "confidence.tif", confidence)

    assert apply(smoothing.smooth_map, values, 3)[1, 1] == 1
    assert apply(smoothing.smooth_map, values, 3, probabilities=path)[1, 1] == 2


def test_cells_beyond_the_probabilities_keep_their_class(apply, tmp_path):
    values = speckled((20, 20), (1, 2))
    path = write_raster(tmp_path / "part.tif", np.ones((2, 5, 20), np.float32))
    assert np.array_equal(apply(smoothing.smooth_map, values, 3, probabilities=path), values)


def test_unusable_smoothing_inputs_are_named(apply, tmp_path):
    values = speckled((9, 9), (1, 2))
    with pytest.raises(InputError, match="odd number"):
        apply(smoothing.smooth_map, values, 4)
    for chances, message in ((np.ones((3, 9, 9)), "has 3 bands"), (-np.ones((9, 9)), "negative")):
        path = write_raster(tmp_path / "chances.tif", chances)
        with pytest.raises(InputError, match=message):
            apply(smoothing.smooth_map, values, 3, probabilities=path)


@pytest.mark.parametrize("operation", [lumping.lump, smoothing.smooth_map])
def test_a_cancel_leaves_the_earlier_result(apply, tmp_path, operation):
    values = speckled((20, 20), (1, 2))
    apply(operation, values, 3)
    before = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(CancelledError):
        apply(operation, values, 5, progress=Progress(is_cancelled=lambda: True))
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == before
