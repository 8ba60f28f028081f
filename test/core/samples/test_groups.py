"""Which samples validation holds out together, and what they weigh."""

from dataclasses import replace

import numpy as np
import pytest
from osgeo import ogr

from drawn_areas import areas, buffered
from real_sets import REAL_SETS
from synthetic import box, point, read_raster, write_areas, write_raster
from terraglass.core.base.errors import InputError
from terraglass.core.inputs.stack import Stack
from terraglass.core.samples.areas import read_areas
from terraglass.core.samples.from_areas import sample_areas
from terraglass.core.samples.from_rasters import sample_labels


def groups_by_feature(samples):
    return [set(samples.groups[samples.areas == n].tolist()) for n in np.unique(samples.areas)]


def test_areas_that_touch_or_lie_close_are_one_group(stack):
    features = areas(
        (box(0, 0, 4, 4), 1),
        (box(4, 0, 4, 4), 1),
        (box(9, 0, 4, 4), 2),
        (point(13, 1), 2),
        (box(16, 0, 4, 4), 1),
        (point(40, 40), 1),
    )
    assert groups_by_feature(sample_areas(stack, features)) == [{0}] * 4 + [{1}, {2}]


def test_separate_parts_of_one_feature_are_separate_areas(stack):
    parts = ",".join(box(column, 0, 4, 4)[7:] for column in (0, 20, 40))
    samples = sample_areas(stack, areas((f"MULTIPOLYGON({parts})", 1)))
    assert (np.bincount(samples.groups).tolist(), samples.group_noun) == ([16] * 3, "area")


def test_a_map_of_parcels_is_cut_into_blocks_of_whole_parcels(stack):
    parcels = [(box(4 * x, 4 * y, 4, 4), (x + y) % 2) for x in range(20) for y in range(12)]
    groups = groups_by_feature(sample_areas(stack, areas(*parcels)))
    assert {len(own) for own in groups} == {1}
    assert 32 <= len(set.union(*groups)) <= 64


def test_many_small_buffers_are_held_out_in_the_blocks_of_their_points(tmp_path):
    stack = Stack.open([write_raster(tmp_path / "flat.tif", np.ones((170, 170), np.uint8))])
    bare = areas(*((point(x, y), 1) for x in range(4, 170, 8) for y in range(4, 170, 8)))
    wide = sample_areas(stack, replace(bare, geometries=buffered(bare.geometries, 22)), cap=0)
    blocks = [
        frozenset(s.areas[s.groups == g])
        for s in (wide, sample_areas(stack, bare))
        for g in set(s.groups)
    ]
    assert len(blocks) == 2 * len(set(blocks)) == 2 * 64


def test_north_carolinas_buffered_cells_give_what_the_bare_ones_give(real_data):
    cells = REAL_SETS["north_carolina"].samples(real_data)
    bare = areas(
        *((f"POINT({x} {y})", label) for (x, y), label in zip(cells.positions, cells.labels))
    )
    expected = sample_areas(cells.stack, bare)
    found = sample_areas(cells.stack, replace(bare, geometries=buffered(bare.geometries, 10)))
    assert np.array_equal(found.groups, expected.groups)
    assert found.group_noun == "block"


def test_north_carolinas_dissolved_polygons_give_what_the_single_ones_give(real_data):
    expected = REAL_SETS["north_carolina"].samples(real_data)
    path = real_data / "nc_landsat/landsat96_polygons.shp"
    single, dissolved = read_areas(path, "label", expected.crs), {}
    for wkb, label in zip(single.geometries, single.labels):
        polygon = ogr.CreateGeometryFromWkb(wkb)
        dissolved[label] = dissolved.get(label, polygon).Union(polygon)
    features = areas(*((shape.ExportToWkt(), label) for label, shape in dissolved.items()))
    assert np.array_equal(sample_areas(expected.stack, features).groups, expected.groups)


def test_a_group_field_overrules_the_areas_where_it_is_filled(stack):
    features = areas(*((box(10 * n, 0, 2, 2), 1) for n in range(5)))
    samples = sample_areas(stack, replace(features, groups=["a", "b", "A ", None, ""]))
    assert groups_by_feature(samples) == [{0}, {1}, {0}, {2}, {3}]


def test_blocks_of_a_given_size_hold_whole_areas(stack):
    features = areas((box(1, 1, 11, 2), 1), (point(8, 8), 1), (point(10, 8), 2), (point(19, 0), 2))
    samples = sample_areas(stack, features, block_size=100)
    assert groups_by_feature(samples) == [{1}, {1}, {0}, {0}]
    with pytest.raises(InputError, match="all samples lie in one block"):
        sample_areas(stack, features, block_size=5_000)


def test_a_block_size_is_in_metres_also_on_a_grid_in_degrees(tmp_path):
    cells = np.ones((100, 100), np.uint8)
    place = {"transform": (10, 1 / 5560, 0, 60.01, 0, -1 / 11120), "epsg": 4326}  # 10 m cells
    stack = Stack.open([write_raster(tmp_path / "scene.tif", cells, **place)])
    labels = write_raster(tmp_path / "labels.tif", cells, **place)
    sizes = np.bincount(sample_labels(stack, labels, cap=0, block_size=200).groups)
    assert sizes.max() == pytest.approx(400, abs=21)


def test_capped_samples_weigh_as_much_as_all_their_cells(stack, tmp_path):
    path = write_areas(tmp_path / "areas.gpkg", [(box(0, 0, 80, 40), 1), (box(0, 45, 8, 1), 2)])
    samples = sample_areas(stack, read_areas(path, "class", stack.grid.crs), cap=100)
    assert samples.weights.tolist() == [32] * 100 + [1] * 8


def test_north_carolinas_capped_strata_weigh_as_the_whole_raster(real_data):
    stack, path = REAL_SETS["north_carolina"].stack(real_data), real_data / "nc_landsat/strata.tif"
    samples, codes = sample_labels(stack, path), read_raster(path)[stack.read().valid]
    expected = np.bincount(codes[codes > 0].astype(int))[1:]
    assert np.bincount(samples.labels, samples.weights) == pytest.approx(expected, rel=1e-6)
