from dataclasses import replace

import numpy as np
import pytest

from terraglass.core.figures.feature_plane import Axis, Cloud, Plane, Regions
from terraglass.core.inputs.stack import Stack
from terraglass.core.methods.classical.method import Classical
from terraglass.core.rasters.bands import Band, Kind
from terraglass.core.validation.training import train


def plane_of(samples, inputs):
    cloud = Cloud(samples.bands, samples.values, samples.labels, samples.legend)
    return Plane(cloud, inputs, (200, 150))


def colours_at(picture, points):
    columns, rows = (points * picture.shape[1::-1]).astype(int).T
    return picture[::-1][rows, columns, :3]


@pytest.mark.parametrize(
    ("kind", "values", "ticks"),
    [
        (Kind.CONTINUOUS, [0.11, 0.58], ["0.2", "0.4"]),
        (Kind.CONTINUOUS, [7, 7], ["6", "6.5", "7", "7.5", "8"]),
        (Kind.CATEGORICAL, [70, 3, 70, -2], ["-2", "3", "70"]),
        (Kind.ANGLE, [-1, 10, 350], ["flat", "N", "E", "S", "W", "N"]),
    ],
)
def test_an_axis_gives_back_its_values_and_has_round_ticks(kind, values, ticks):
    axis = Axis.spanning(Band("a", kind=kind), np.array(values))
    assert axis.values(axis.positions(np.array(values), seed=0)) == pytest.approx(values)
    assert [text for _, text in axis.ticks()] == ticks


def test_each_sample_is_a_dot_of_its_class_in_the_region_of_its_class(scene):
    samples, model = scene.samples(), scene.model(Classical())
    plane, none = plane_of(samples, (2, 3)), np.zeros(len(samples), dtype=bool)
    for picture in (plane.dots(none, none), Regions(plane, model).at(model.predictor())):
        assert (colours_at(picture, plane.points) == model.legend.rgb[samples.labels]).all()


@pytest.mark.parametrize("at_means", [False, True])
def test_with_two_inputs_the_regions_are_the_models_own_classes(scene, at_means):
    stack, whole = Stack.open([scene.raster], bands="1-2"), scene.samples()
    samples = replace(whole, bands=stack.bands, values=whole.values[:, :2])
    model, plane = train(Classical(), stack, samples, folds=0).model, plane_of(samples, (1, 0))
    picture = Regions(plane, model, at_means).at(model.predictor())
    points = (np.random.default_rng(0).integers(len(picture), size=(300, 2)) + 0.5) / len(picture)
    values = np.column_stack(
        [plane.axes[1].values(points[:, 1]), plane.axes[0].values(points[:, 0])]
    )
    assert (colours_at(picture, points) == model.legend.rgb[model.predict_samples(values)]).all()


def test_histograms_are_numpys(scene):
    samples = scene.samples()
    plane = plane_of(samples, (0, 1))
    crop, axis = plane.histograms(np.zeros(len(samples), dtype=bool))[0], plane.axes[1]
    values = samples.values[samples.labels == 0, 1]
    counts = np.histogram(values, len(crop.upward), (axis.low, axis.high))[0]
    assert crop.upward == pytest.approx(counts / counts.max())
