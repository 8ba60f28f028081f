"""Dissolved classes, areas that dominate their class, and weights on any scale."""

from dataclasses import replace

import numpy as np
import pytest
from osgeo import gdal, ogr

from drawn_areas import areas
from synthetic import box, point, read_raster, write_raster
from terraglass import core as tg
from terraglass.core.base.errors import InputError
from terraglass.core.samples.folds import groups_by_class

QUIET = tg.Progress().quiet()
SMALL = [(box(70, 10 * n, 3, 3), 2) for n in range(4)]


def group_counts(samples):
    return groups_by_class(samples.labels, samples.groups, len(samples.legend)).tolist()


def test_the_parts_of_dissolved_classes_count_as_areas(stack):
    def dissolved(label):
        parts = (box(3 * label, 10 * part, 1, 2)[7:] for part in range(4))
        return f"MULTIPOLYGON({','.join(parts)})", label

    samples = tg.sample_areas(stack, areas(*map(dissolved, range(22))))
    assert group_counts(samples) == [4] * 22


def test_numbered_features_of_one_part_are_still_identifiers():
    features = areas(*((f"MULTIPOLYGON({box(3 * n, 0, 1, 2)[7:]})", n) for n in range(22)))
    with pytest.raises(InputError, match="identifiers"):
        features.legend()


def test_an_area_that_dominates_its_class_is_held_out_in_blocks(stack):
    samples = tg.sample_areas(stack, areas((box(0, 0, 60, 40), 1), (box(64, 45, 2, 2), 1), *SMALL))
    sizes = np.bincount(samples.groups[samples.labels == 0])
    assert sizes.max() < 0.05 * sizes.sum()
    assert group_counts(samples)[1] == 4


@pytest.mark.parametrize(
    "own",
    [
        [box(0, 0, 60, 40)],
        [box(0, 0, 30, 40), box(34, 0, 20, 40)],
        [box(0, 0, 4, 4), box(20, 40, 2, 1)],
    ],
    ids=["the only area", "two large areas", "a small area beside a tiny one"],
)
def test_other_areas_stay_whole(stack, own):
    others = [(box(20 * x + 10, 44 + y, 3, 1), 3) for x in range(3) for y in (0, 4)]
    samples = tg.sample_areas(stack, areas(*((it, 1) for it in own), *SMALL, *others))
    assert group_counts(samples)[0] == len(own)


def test_a_group_field_keeps_a_dominant_area_whole(stack):
    features = areas((box(0, 0, 60, 40), 1), (box(64, 45, 2, 2), 1), *SMALL)
    assert group_counts(tg.sample_areas(stack, replace(features, groups=range(6)))) == [2, 4]


@pytest.mark.slow
def test_slovenias_polygons_score_as_its_raster_does(real_data, tmp_path):
    path = real_data / "slovenia_series/landuse.tif"
    raster = gdal.Open(str(path))
    file = ogr.GetDriverByName("GPKG").CreateDataSource(str(tmp_path / "use.gpkg"))
    layer = file.CreateLayer("use", raster.GetSpatialRef())
    layer.CreateField(ogr.FieldDefn("use", ogr.OFTInteger))
    gdal.Polygonize(raster.GetRasterBand(1), raster.GetRasterBand(1).GetMaskBand(), layer, 0)
    del layer, file
    stack = tg.Stack.open(real_data / "slovenia_series/ndvi.tif")
    drawn = tg.sample_areas(stack, tg.read_areas(tmp_path / "use.gpkg", "use", stack.grid.crs))
    found, expected = (
        tg.train(tg.LVQ(), samples, progress=QUIET)
        for samples in (drawn, tg.sample_labels(stack, path))
    )
    accuracy = found.validation.scores.overall
    assert accuracy == pytest.approx(expected.validation.scores.overall, abs=0.08)
    tg.classify(found.model, stack, tmp_path / "m.tif", confidence=tmp_path / "c.tif")
    assert read_raster(tmp_path / "c.tif").mean() == pytest.approx(accuracy, abs=0.1)


@pytest.mark.parametrize("ratios", [(1, 1), (1, 2)])
@pytest.mark.parametrize("scale", [1e-9, 0.01, 100])
def test_only_the_ratios_of_weights_count(tmp_path, ratios, scale):
    generator = np.random.default_rng(0)
    labels = generator.integers(2, size=(10, 12))
    values = np.float32(labels + generator.normal(0, 0.6, labels.shape))
    stack = tg.Stack.open(write_raster(tmp_path / "band.tif", values))
    points = areas(*((point(x, y), labels[y, x]) for y, x in np.ndindex(labels.shape)))

    def accuracy(weights):
        samples = tg.sample_areas(stack, replace(points, own={"tg_weight": weights}))
        return tg.train(tg.Classical(), samples, progress=QUIET).validation.scores.overall

    weights = np.tile(ratios, 60)
    assert 0.7 < accuracy(weights) == pytest.approx(accuracy(scale * weights))
