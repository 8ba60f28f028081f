"""Every report and figure is drawn here without QGIS, so that it meets the oldest libraries too."""

import base64
import io
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from model_files import mixed_stack, small_classifiers, small_samples
from synthetic import Scene, point, write_areas, write_raster
from terraglass.core.accuracy.api import assess_accuracy, assess_quantity, compare_maps
from terraglass.core.advice.exploration import Exploration
from terraglass.core.figures.animation import Animation
from terraglass.core.figures.network import network_png
from terraglass.core.figures.plots import new_figure
from terraglass.core.methods import MLP, REGRESSORS, SOM, ClassicalRegressor
from terraglass.core.reports.assessment import assessment_report
from terraglass.core.reports.clusters import cluster_report
from terraglass.core.reports.comparison import comparison_report
from terraglass.core.reports.explanation import explanation_report
from terraglass.core.reports.exploration import exploration_report
from terraglass.core.reports.map_comparison import map_comparison_report
from terraglass.core.reports.plots import name_rows
from terraglass.core.reports.quantity_assessment import quantity_assessment_report
from terraglass.core.reports.quantity_exploration import QuantityExploration, quantity_report
from terraglass.core.reports.simplification import simplification_report
from terraglass.core.reports.training import training_report
from terraglass.core.samples.areas import read_areas
from terraglass.core.samples.fractions import sample_fractions
from terraglass.core.samples.from_areas import sample_areas
from terraglass.core.samples.from_rasters import sample_scene
from terraglass.core.samples.quantities import sample_quantity
from terraglass.core.validation.comparison import compare_methods
from terraglass.core.validation.simplifying import simplify_model
from terraglass.core.validation.training import train


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    return Scene(tmp_path_factory.mktemp("scene"))


@pytest.fixture(scope="module")
def samples(scene):
    return small_samples(scene, mixed_stack(scene))


@pytest.fixture(scope="module")
def quantities(scene, samples):
    height = write_raster(scene.folder / "height.tif", scene.values[1].astype(np.float32))
    return sample_quantity(samples.stack, height, 300)


def sweep(cases):
    """Return the cases, with all but the first marked as slow."""
    first, *others = cases
    return [first, *(pytest.param(case, marks=pytest.mark.slow) for case in others)]


def assert_is_drawn(png):
    pixels = np.asarray(Image.open(io.BytesIO(png)).convert("L"))
    assert np.mean(pixels < 250) > 0.005


def assert_has_pictures(html):
    pictures = re.findall(r"data:image/(png|svg)\S*;base64,([\w+/=]+)", html)
    assert pictures
    for kind, picture in pictures:
        if kind == "png":
            assert_is_drawn(base64.b64decode(picture))
        else:
            assert len(ElementTree.fromstring(base64.b64decode(picture)).findall(".//{*}path")) > 9


def test_rows_of_bars_carry_their_names():
    with new_figure(3, 2) as figure:
        axes = figure.subplots()
        name_rows(axes, ["red", "infrared"], "Share")
        assert [label.get_text() for label in axes.get_yticklabels()] == ["red", "infrared"]


@pytest.mark.parametrize("method", sweep(small_classifiers()), ids=lambda method: method.name)
def test_a_classifiers_report(method, samples):
    assert_has_pictures(training_report(train(method, samples, folds=2)))


def test_the_report_of_two_classes(scene, samples):
    areas = write_areas(scene.folder / "two.gpkg", scene.features[:8])
    two = sample_areas(samples.stack, read_areas(areas, "class", samples.stack.grid.crs))
    assert_has_pictures(training_report(train(MLP(epochs=2), two, folds=2)))


def test_the_report_of_clusters(samples):
    method = SOM(rows=3, columns=4, clusters=3, epochs=2)
    training = train(method, sample_scene(samples.stack, 90), folds=0)
    assert_has_pictures(training_report(training))
    assert_has_pictures(cluster_report(training))


@pytest.mark.parametrize("key", sweep(REGRESSORS))
def test_a_regressors_report(key, quantities):
    method = REGRESSORS[key]()
    quick = {name: 5 for name in ("epochs", "trees") if name in method.get_params()}
    assert_has_pictures(training_report(train(method.changed(quick), quantities, folds=2)))


def test_the_report_of_fractions(scene, samples):
    fine = (500_000, 5, 0, 4_000_000, 0, -5)
    labels = np.roll(scene.truth.repeat(2, 0).repeat(2, 1), 1, axis=1).astype(np.uint8)
    shares = sample_fractions(
        samples.stack, write_raster(scene.folder / "fine.tif", labels, fine), 300
    )
    assert_has_pictures(training_report(train(MLP(epochs=2), shares, folds=2)))


def test_the_reports_of_samples(samples, quantities):
    assert_has_pictures(exploration_report(Exploration(samples)))
    assert_has_pictures(quantity_report(QuantityExploration(quantities)))


def test_the_comparison_of_methods(samples, quantities):
    for own, methods in ((samples, small_classifiers()[:2]), (quantities, [ClassicalRegressor()])):
        assert_has_pictures(comparison_report(compare_methods(own, methods, splits=2, parts=2)))


def test_the_explanation_and_the_simplified_model(samples):
    model = train(MLP(hidden="4", epochs=2), samples, folds=0).model
    assert_has_pictures(explanation_report(model, samples.stack))
    assert_has_pictures(simplification_report(simplify_model(model, samples.stack, 2)))


@pytest.mark.parametrize(
    "method", [MLP(hidden="3", epochs=2), SOM(rows=3, columns=3, epochs=2)], ids=repr
)
def test_the_figure_and_the_animation(method, samples):
    model = train(method, samples, folds=0).model
    assert_is_drawn(network_png(model, samples.stack))
    animation = Animation.of(model, samples.stack, most_frames=2)
    assert Image.open(io.BytesIO(animation.gif())).n_frames == 2
    assert "base64" in animation.viewer()


@pytest.fixture(scope="module")
def maps(scene):
    """A map with errors along the borders, and the true one."""
    found = {"map": np.flipud(scene.truth), "truth": scene.truth}
    return [write_raster(scene.folder / f"{name}.tif", found[name].astype("u1")) for name in found]


@pytest.fixture(scope="module")
def reference_points(scene):
    cells = np.random.default_rng(0).integers(0, (90, 60), (120, 2))
    points = [(point(column, row), int(scene.truth[row, column])) for column, row in cells]
    return write_areas(scene.folder / "reference.gpkg", points)


def test_the_assessment_of_a_map(maps, reference_points):
    found = assess_accuracy(maps[0], reference_points, "class", probability_sample=True)
    assert_has_pictures(assessment_report(found))


@pytest.mark.parametrize("change", [False, True])
def test_the_comparison_of_maps(maps, change):
    assert_has_pictures(map_comparison_report(compare_maps(*maps, change=change)))


def test_the_assessment_of_a_quantity(scene, reference_points):
    predicted = write_raster(scene.folder / "predicted.tif", np.flipud(scene.truth) + 0.2)
    found = assess_quantity(predicted, reference_points, "class")
    assert_has_pictures(quantity_assessment_report(found))
