"""Assessing maps of a quantity, and of the probability of one of two classes."""

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from reference_points import write_points
from synthetic import box, write_areas, write_raster
from terraglass.core.accuracy.api import assess_accuracy, assess_quantity
from terraglass.core.base.errors import InputError
from terraglass.core.reports.assessment import assessment_report
from terraglass.core.reports.quantity_assessment import quantity_assessment_report

ROWS, COLUMNS = np.indices((12, 15)).reshape(2, -1)


@pytest.fixture
def raster(tmp_path):
    def written(name, values, **options):
        return write_raster(tmp_path / f"{name}.tif", values.reshape(-1, 12, 15), **options)

    return written


@pytest.fixture
def points(tmp_path):
    return lambda **fields: write_points(tmp_path / "points.gpkg", COLUMNS, ROWS, **fields)


def test_scores_and_coverage_agree_with_scikit_learn_and_scipy(raster, points):
    generator = np.random.default_rng(0)
    predicted = generator.uniform(10, 50, 180)
    observed = predicted + generator.normal(-1, 4, 180)
    predicted[0] = -9999
    texts = [f"{value!r}".replace(".", ",") for value in observed.tolist()]
    found = assess_quantity(
        raster("map", predicted),
        points(clay=[texts[0], None, *texts[2:]]),
        "clay",
        lower=raster("lower", predicted - 4),
        upper=raster("upper", predicted + 4),
    )

    pair, scores = (observed[2:], predicted[2:]), found.scores
    assert scores.r2 == pytest.approx(metrics.r2_score(*pair))
    assert scores.rmse**2 == pytest.approx(metrics.mean_squared_error(*pair))
    assert scores.mae == pytest.approx(metrics.mean_absolute_error(*pair))
    assert scores.bias == pytest.approx(np.mean(pair[1] - pair[0]))
    inside = np.sum(np.abs(pair[1] - pair[0]) <= 4)
    lowest = stats.beta.ppf(0.025, inside, 179 - inside)
    assert found.coverage[:2] == pytest.approx((inside / 178, lowest))
    assert found.left_out == ("1 feature with no value.", "1 sample on nodata.")
    report = quantity_assessment_report(found)
    assert "intervals are too narrow" in report
    assert report.count("<img") + report.count("<svg") == 4


def test_a_polygon_is_compared_with_the_mean_of_its_cells_outside_training(raster, tmp_path):
    values = np.arange(180.0).reshape(12, 15)
    plots = write_areas(tmp_path / "plots.gpkg", [(box(0, 0, 4, 2), 5), (box(3, 1, 2, 5), 50)])
    training = write_areas(tmp_path / "training.gpkg", [(box(0, 0, 1, 2), 1)])
    found = assess_quantity(raster("map", values), plots, "class", training=training)
    assert found.predicted == pytest.approx([values[:2, 1:4].mean(), values[1:6, 3:5].mean()])


def test_strata_weigh_the_errors(raster, points):
    first = np.arange(180) < 90
    layer = points(value=10.0 + first, tg_stratum=first, tg_weight=np.where(first, 1, 3))
    found = assess_quantity(raster("map", np.full(180, 10.0)), layer, "value")
    assert found.scores.bias == pytest.approx(-0.25)


def test_mistaken_maps_of_a_quantity_are_named(raster, points):
    values = np.linspace(100, 900, 180)
    layer, path = points(zinc=values), raster("map", values)
    assert "logarithm" in assess_quantity(raster("log", np.log(values)), layer, "zinc").cautions[0]
    two = raster("two", np.array([values / 2, values]))
    assert assess_quantity(two, layer, "zinc", band=2).scores.r2 == pytest.approx(1)
    for message, source, options in (
        ("Choose one with BAND", two, {}),
        ("both LOWER and UPPER", path, {"lower": path}),
        ("swapped", path, {"lower": path, "upper": raster("less", values - 1)}),
    ):
        with pytest.raises(InputError, match=message):
            assess_quantity(source, layer, "zinc", **options)


@pytest.fixture
def slides(raster, points):
    """Return a map of two classes, its reference, the truth and the second class's probability."""
    generator = np.random.default_rng(0)
    chances = np.float32(generator.random(180))
    truth = np.int_(generator.random(180) < chances)
    return raster("map", np.uint8(chances > 0.7)), points(slide=truth), truth, chances


@pytest.mark.parametrize("form", ["both", "named", "second", "first", "per cent"])
def test_the_auc_agrees_with_scikit_learn_for_any_form_of_raster(slides, raster, form):
    path, layer, truth, chances = slides
    values, names = {
        "both": ([1 - chances, chances], ()),
        "named": ([chances, 1 - chances], ("1", "0")),
        "second": (chances, ()),
        "first": (1 - chances, ()),
        "per cent": (100 * chances, ()),
    }[form]
    probabilities = raster("chances", np.array(values), names=names)
    ranking = assess_accuracy(path, layer, "slide", probabilities=probabilities).ranking

    assert ranking.roc.area == pytest.approx(metrics.roc_auc_score(truth, chances))
    if form == "per cent":
        assert ranking.calibration is None
    else:
        assert ranking.calibration.observed_share[-1] == pytest.approx(truth[chances >= 0.9].mean())


def test_a_random_samples_weights_count_in_the_auc(slides, raster, tmp_path):
    path, _, truth, chances = slides
    high, kept = chances > 0.7, (chances > 0.7) | (np.arange(180) % 4 == 0)
    layer = write_points(tmp_path / "few.gpkg", COLUMNS[kept], ROWS[kept], slide=truth[kept])
    options = {"probabilities": raster("chances", chances), "probability_sample": True}
    found = assess_accuracy(path, layer, "slide", **options)

    weights = np.where(high, 1, np.sum(~high) / np.sum(kept & ~high))[kept]
    expected = metrics.roc_auc_score(truth[kept], chances[kept], sample_weight=weights)
    assert found.ranking.roc.area == pytest.approx(expected)
    assert f"{expected:.3f}</b>AUC" in assessment_report(found)


def test_confidence_and_three_classes_are_refused(slides, raster):
    _, layer, _, chances = slides
    confidence = raster("confidence", np.maximum(chances, 1 - chances))
    for classes, message in ((chances > 0.5, "not the confidence"), (3 * chances, "two classes")):
        with pytest.raises(InputError, match=message):
            assess_accuracy(
                raster("m", np.uint8(classes)), layer, "slide", probabilities=confidence
            )
