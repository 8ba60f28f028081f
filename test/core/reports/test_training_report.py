"""The figures in a training report are the right ones."""

import re
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from clouds import clouds, table_samples
from synthetic import Scene
from terraglass.core import MLP, Classical, ClassicalRegressor, Stack, train, training_report
from terraglass.core.maps.intervals import held_out_coverage
from terraglass.core.maps.preview import Preview
from terraglass.core.rasters.bands import Band
from terraglass.core.reports.importance import group_name
from terraglass.core.reports.plots import plot
from terraglass.core.reports.ranking_plots import mean_curve
from terraglass.core.reports.sample_plots import signatures
from terraglass.core.samples.areas import read_areas
from terraglass.core.samples.from_areas import sample_areas
from terraglass.core.targets.quantity import Quantity
from terraglass.core.targets.ranking import roc_curve

VALUES, LABELS, _, _ = clouds(apart=0.6)


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    return Scene(tmp_path_factory.mktemp("scene"))


def text_of(html):
    return " ".join(re.sub("<[^>]*>", " ", html).split())


def test_the_mean_roc_curve_has_the_folds_mean_area_even_with_ties():
    generator = np.random.default_rng(0)
    folds = [generator.random(size) < 0.3 for size in (25, 60, 400)]
    scores = [(positive + generator.normal(size=len(positive))).round() for positive in folds]
    false, true = mean_curve(list(map(roc_curve, scores, folds)))
    area = np.diff(false) @ (true[1:] + true[:-1]) / 2
    assert area == pytest.approx(np.mean(list(map(roc_auc_score, folds, scores))), abs=5e-4)


def test_intervals_are_checked_on_folds_that_did_not_shape_them():
    generator = np.random.default_rng(0)
    groups = np.arange(len(VALUES)) % 5
    samples = replace(table_samples(VALUES, LABELS), target=Quantity("depth"), groups=groups)
    noise = generator.normal(size=len(VALUES))

    def coverage(errors):
        model = train(ClassicalRegressor(), replace(samples, labels=VALUES[:, 0] + errors)).model
        return held_out_coverage(model, (0.9,))[0]

    even = coverage(noise)
    assert even.share == pytest.approx(0.9, abs=0.03)
    assert even.width == pytest.approx(2 * 1.645, rel=0.15)
    # Intervals from all errors would still cover 90 %; the other folds cannot foresee this one.
    assert coverage(noise * np.where(groups == 0, 50, 1)).share < 0.86


def test_warnings_come_first_and_shares_are_weighted():
    samples = replace(
        table_samples(VALUES[LABELS < 2], LABELS[LABELS < 2]),
        notes=("9 cells on nodata", "1 blank label"),
        warnings=("Left out: 9 cells on nodata.",),
    )
    weights = np.array([3000, 1000]) / samples.class_counts()
    text = text_of(
        training_report(train(Classical(), replace(samples, weights=weights[samples.labels])))
    )
    assert text.count("9 cells on nodata") == 1
    assert text.index("9 cells") < text.index("overall") < text.index("1 blank label")
    assert "3,000 75.0 %" in text and "1,000 25.0 %" in text
    assert "fields of a table" in text and "The map " not in text.replace("The map's", "")


def test_the_recipe_the_buffer_and_the_settings_used_are_recorded(scene):
    stack = Stack.open(scene.raster, context="3")
    samples = sample_areas(stack, read_areas(scene.areas, "class", stack.grid.crs))
    training = train(MLP(epochs=3), samples, folds=2, smooth=2, importance=True)
    text = text_of(training_report(training))
    assert "held-out training areas" in text
    assert "within 4 cells" in text and "SMOOTH 2" in text
    assert training.model.recipe.describe(stack.rasters.bands)[0] in text and "Source band" in text
    assert re.search(r"BATCH_SIZE \d+ \(automatic\)", text)
    least = np.nanmin(training.validation.held_out.distances)
    assert re.search(r"Held-out samples ([\d.]+) m", text)[1] == f"{least:.3g}"


def test_the_small_map_is_the_map(scene):
    model = train(Classical(), scene.samples(), folds=0).model
    assert np.array_equal(Preview.of(scene.stack(), 90).predicted(model)[0] + 1, scene.truth)


def test_a_group_of_inputs_goes_by_its_members_names():
    bands = [Band("scene", f"B{number}") for number in range(1, 30)]
    assert group_name(bands[:3], 30) == "scene B1, B2, B3"
    assert group_name(bands, 30) == "scene B1, B2, B3 and 26 more"
    assert group_name([Band("red"), Band("green")], 30) == "red, green"


def test_a_spectrum_keeps_its_units_beside_inputs_of_other_scales():
    values = np.hstack([VALUES[:, :3] / 100, VALUES[:, :2] * [300, 1]])
    bands = (*(Band("scene", f"B{n}") for n in "123"), Band("height"), Band("slope"))
    spectrum, others = signatures(replace(table_samples(values, LABELS), bands=bands))
    assert "own units" in spectrum.caption and b"scene B3" in spectrum.data
    assert "standardised" in others.caption and b"height" in others.data


@pytest.mark.parametrize(("count", "format"), [(200, "svg"), (5_000, "png")])
def test_plots_are_vectors_while_that_is_small(count, format):
    points = np.random.default_rng(0).random((2, count))
    picture = plot(lambda figure: figure.subplots().scatter(*points), "")
    assert picture.format == format and len(picture.data) < 200_000
