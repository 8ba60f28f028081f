"""Large parts of a map on unseen categories, or left empty, are warnings and reach the report."""

import re

import numpy as np

import terraglass.core as tg
from synthetic import write_raster


def trained_and_mapped(stack, areas, folder):
    """Return the training, and the warnings of mapping its own scene."""
    training, warnings = tg.train(tg.Classical(), tg.sample_areas(stack, areas), folds=0), []
    tg.classify(
        training.model, stack, folder / "map.tif", progress=tg.Progress(warn=warnings.append)
    )
    return training, warnings


def with_layer(scene, values, kind, nodata=None):
    layer = write_raster(scene.folder / "layer.tif", values, nodata=nodata)
    stack = tg.Stack.open([scene.raster, tg.Raster(layer, kind=kind)])
    return trained_and_mapped(stack, tg.read_areas(scene.areas, "class", ""), scene.folder)


def test_a_tenth_of_the_map_on_an_unseen_category_is_a_warning(scene):
    geology = scene.truth.astype(np.uint8)
    geology[24:30] = 9
    training, warnings = with_layer(scene, geology, tg.Kind.CATEGORICAL)

    expected = "In 10\N{NO-BREAK SPACE}% of the map, “layer” holds a category unseen in training"
    assert warnings[0].startswith(expected)
    assert expected in tg.training_report(training)


def test_an_input_that_leaves_a_tenth_of_the_map_empty_is_named(scene):
    height = np.random.default_rng(0).integers(1, 200, scene.truth.shape, np.uint8)
    height[24:30] = 0
    training, warnings = with_layer(scene, height, tg.Kind.CONTINUOUS, nodata=0)

    expected = "“layer” is nodata in 10\N{NO-BREAK SPACE}%"
    assert expected in warnings[0]
    assert expected in tg.training_report(training)


def test_the_share_of_ebergoetzen_on_unseen_categories_is_the_true_one(real_data, tmp_path):
    folder = real_data / "ebergoetzen"
    geology = tg.Raster(str(folder / "PRMGEO6.tif"), kind=tg.Kind.CATEGORICAL)
    stack = tg.Stack.open([folder / "DEMSRT6.tif", geology])
    samples = tg.sample_areas(
        stack, tg.read_areas(folder / "soil_points.gpkg", "soiltype", stack.grid.crs)
    )
    west = samples.subset(samples.places[:, 0] < np.quantile(samples.places[:, 0], 0.2))

    unseen = ~np.isin(stack.read().table()[:, 1], west.values[:, 1])
    warnings = tg.train(tg.Classical(), west, folds=0).warnings
    (share,) = re.findall(r"In (\d+)\s% of the map, “PRMGEO6”", " ".join(warnings))
    assert int(share) == round(100 * unseen.mean()) > 5
