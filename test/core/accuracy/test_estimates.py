"""Drawing a probability sample, and estimating from it."""

from dataclasses import replace

import numpy as np
import pytest
from osgeo import ogr

from synthetic import box, point, write_raster
from terraglass.core.accuracy import design
from terraglass.core.accuracy.assessment import assess
from terraglass.core.accuracy.estimation import Z_95, WeightedSample
from terraglass.core.accuracy.reference import Reference
from terraglass.core.accuracy.weighting import Design
from terraglass.core.base.errors import InputError
from terraglass.core.base.map_options import AssessmentOptions, ValidationSampleOptions
from terraglass.core.base.progress import SILENT
from terraglass.core.rasters.class_map import ClassMap
from terraglass.core.samples.areas import Areas

RANDOM = AssessmentOptions(probability_sample=True)


def wkb(wkt):
    return bytes(ogr.CreateGeometryFromWkt(wkt).ExportToWkb(ogr.wkbNDR))


@pytest.fixture
def open_map(tmp_path):
    def opened(values, name="map", **options):
        path = write_raster(tmp_path / f"{name}.tif", np.uint8(values), nodata=255, **options)
        return ClassMap.open(path, measured=True)

    return opened


@pytest.fixture
def landscape():
    """The truth, with class 0 rare, and a map of it that is wrong in a fifth of its cells."""
    generator = np.random.default_rng(0)
    truth = generator.choice(3, (100, 100), p=[0.05, 0.25, 0.7])
    return truth, np.where(
        generator.random(truth.shape) < 0.3, generator.choice(3, truth.shape), truth
    )


def labelled(source, truth, sizes, seed=0):
    """A validation sample as reference features and their design."""
    table = design.draw_points(source, np.array(sizes), seed)
    columns, rows = np.array(source.grid.to_cells(*table.points.T), dtype=int)
    areas = Areas([wkb(f"POINT({x} {y})") for x, y in table.points], truth[rows, columns].tolist())
    fields = (design.STRATUM_FIELD, design.WEIGHT_FIELD, "tg_size_ha")
    return areas, Design(*(table.columns[name].tolist() for name in fields))


def test_stehmans_example_is_reproduced():
    """Stehman (2014), whose standard errors are a little smaller for the finite population."""
    mapped, reference = (
        np.array(["ABCD".index(letter) for letter in letters.replace(" ", "")])
        for letters in (
            "AAAAAAABBB ABBBBBBBBB BBCCCCCCBB DDDDDDDDDD",
            "AAAAACBABC ABBBBBAABB CCCCCDDBBA DDDDDDDCCB",
        )
    )
    strata = np.arange(40) // 10
    sample = WeightedSample(strata, 1000.0 * (4 - strata), mapped, reference)

    for estimate, position, value, error in (
        (sample.overall(), 0, 0.63, 0.085),
        (sample.shares(4), 0, 0.35, 0.082),
        (sample.shares(4), 2, 0.20, 0.064),
        (sample.users(4), 1, 0.574, 0.125),
    ):
        found = estimate.value[position], estimate.margin[position] / Z_95
        assert found == pytest.approx((value, error), abs=6e-4)
    assert sample.producers(4).value[1] == pytest.approx(0.794, abs=6e-4)


def test_estimates_stay_unbiased_and_intervals_honest_after_the_map_changes(open_map, landscape):
    truth, first = landscape
    changed = np.where(np.arange(100)[:, None] < 50, truth, first)
    changed[:, 80:] = 255
    drawn_on, assessed = open_map(first), open_map(changed, "changed")
    expected = np.array([np.mean((changed == truth)[:, :80]), np.sum(truth[:, :80] == 0) / 100])

    values, margins = [], []
    for seed in range(100):
        areas, plan = labelled(drawn_on, truth, [100, 60, 80], seed)
        found = assess(assessed, Reference(areas, plan)).inference
        values.append([found.overall.value[0], found.hectares.value[0]])
        margins.append([found.overall.margin[0], found.hectares.margin[0]])
    errors = np.array(values) - expected
    assert np.all(np.abs(errors.mean(axis=0)) < 3 * errors.std(axis=0) / 10)
    assert np.all(np.mean(np.abs(errors) < margins, axis=0) >= 0.88)
    assert np.mean(margins, axis=0) / Z_95 == pytest.approx(errors.std(axis=0), rel=0.2)


def test_on_an_unchanged_map_both_estimators_agree(open_map, landscape):
    source = open_map(landscape[1])
    areas, plan = labelled(source, landscape[0], [40, 40, 60])
    recorded = assess(source, Reference(areas, plan)).inference
    by_class = assess(source, Reference(areas), RANDOM).inference

    for figure in ("overall", "users", "producers", "hectares"):
        assert np.allclose(getattr(recorded, figure), getattr(by_class, figure))
    assert recorded.cautions == by_class.cautions == ()


def test_unlabelled_and_deleted_points_leave_the_strata_their_weight(open_map, landscape):
    source = open_map(landscape[1])
    areas, plan = labelled(source, landscape[0], [60, 40, 60])
    kept = [i for i, stratum in enumerate(plan.strata) if stratum != 2 or i % 2]
    fewer = Areas([areas.geometries[i] for i in kept], [areas.labels[i] for i in kept])
    shorter = plan.subset(kept)
    blanked = [label if i in kept else None for i, label in enumerate(areas.labels)]

    expected = assess(source, Reference(fewer), RANDOM).inference.hectares
    for reference, how in (
        (fewer, shorter),
        (replace(areas, labels=blanked), plan),
        (replace(areas, labels=blanked), Design(plan.strata, plan.weights)),
    ):
        assert np.allclose(assess(source, Reference(reference, how)).inference.hectares, expected)


def test_an_empty_stratum_is_named_and_left_out(open_map):
    source = open_map(np.tile([0, 1, 1, 2], (25, 1)))
    cells = [(column, row) for column in (0, 1) for row in range(25)]
    labels = [1 if row < 5 else column for column, row in cells]
    found = assess(source, Reference(Areas([wkb(point(*cell)) for cell in cells], labels)), RANDOM)

    assert found.inference.hectares.value == pytest.approx([0.2, 0.55, np.nan], nan_ok=True)
    assert found.matrix.overall == pytest.approx(0.7 / 0.75)
    assert "No usable point lies in the stratum “2”" in found.cautions[0]
    assert "only 75.0 % of the map" in found.cautions[1]


def test_a_stratum_of_one_point_widens_the_interval(open_map):
    areas = Areas([wkb(point(column, 0)) for column in range(4)], [1, 1, 1, 2])
    found = assess(open_map([[1, 1, 1, 2]]), Reference(areas), RANDOM).inference

    assert found.overall.margin == pytest.approx(Z_95 * 0.25 * 0.5)
    assert found.users.margin == pytest.approx([0, Z_95 * 0.5])


def test_a_sample_is_not_stretched_over_ground_that_the_map_gained(open_map, landscape):
    truth, mapped = landscape
    areas, plan = labelled(open_map(mapped[:60], "part"), truth, [30, 30, 30])
    found = assess(open_map(mapped), Reference(areas, plan))

    assert found.inference.hectares.value.sum() == pytest.approx(60)
    assert "only 60.0 % of the map" in found.cautions[0]


def test_what_is_no_probability_sample_is_refused(open_map):
    source = open_map([[1, 1, 2, 2]])
    with pytest.raises(InputError, match="points or single cells"):
        assess(source, Reference(Areas([wkb(box(0, 0, 2, 1))], [1])), RANDOM)
    areas = Areas([wkb(point(0, 0)), wkb(point(1, 0))], [1, 2])
    for plan, message in (
        (Design([1, None], [1, 1]), "no stratum"),
        (Design([1, 1], [1, "many"]), "weight of point 2 is “many”"),
        (Design([1, 1], [1, 1], [5, 6]), "different maps"),
    ):
        with pytest.raises(InputError, match=message):
            assess(source, Reference(areas, plan))


def test_the_sample_size_follows_cochrans_formula_and_reaches_the_target(open_map):
    source = open_map(np.repeat([0, 1, 2, 3], [3, 197, 2300, 7500]).reshape(100, 100))
    even = open_map(np.repeat([1, 2], [2500, 7500]).reshape(100, 100), "even")
    assert design.sizes_for_error(even, 0.02, 0.8, 30).tolist() == [100, 300]

    sizes = design.sizes_for_error(source, 0.02, 0.8, 30)
    assert sizes[:2].tolist() == [3, 30]
    assert 0.0199 < design.expected_error(source, sizes, 0.8) <= 0.02
    for total in (8, 50, 333, 10_000, 20_000):
        sizes = design.sizes_for_total(source, total, 30)
        assert sizes.sum() == min(total, 10_000)
        assert np.all((sizes >= 2) & (sizes <= source.cells))


def test_points_are_distinct_cells_of_their_stratum_whatever_the_file_layout(open_map):
    values = np.random.default_rng(0).choice([0, 7, 255], (700, 900), p=[0.001, 0.6, 0.399])
    source, sizes = open_map(values), np.array([200, 50])
    table = design.draw_points(source, sizes, 5)
    columns, rows = np.array(source.grid.to_cells(*table.points.T), dtype=int)

    assert np.array_equal(values[rows, columns], table.columns[design.STRATUM_FIELD])
    assert len(set(zip(rows, columns))) == 250
    assert table.columns[design.WEIGHT_FIELD].sum() == pytest.approx(np.sum(values != 255) / 100)
    tiled = open_map(values, "tiled", options=["TILED=YES"])
    assert np.array_equal(design.draw_points(tiled, sizes, 5).points, table.points)
    assert not np.array_equal(design.draw_points(source, sizes, 6).points, table.points)


def test_points_are_spread_by_ground_area_not_by_cell(open_map):
    source = open_map(np.ones((900, 100)), transform=(0, 0.1, 0, 90, 0, -0.1), epsg=4326)
    latitudes = design.draw_points(source, np.array([3000])).points[:, 1]
    assert np.mean(latitudes < 30) == pytest.approx(0.5, abs=0.03)


def test_no_point_is_drawn_in_training_areas_and_weights_still_cover_the_map(open_map):
    source, warnings = open_map(np.tile([0, 1, 1, 2], (25, 1))), []
    training = [wkb(box(0, 0, 2, 25)), wkb(box(2, 0, 1, 20)), wkb(point(3, 0))]
    options, progress = ValidationSampleOptions(count=90), SILENT.recording(warnings)
    table = design.draw_sample(source, options, None, progress, training)

    cells = np.array(source.grid.to_cells(*table.points.T), dtype=int).T.tolist()
    assert sorted(cells) == [[2, row] for row in range(20, 25)] + [[3, row] for row in range(1, 25)]
    assert table.columns[design.WEIGHT_FIELD].sum() == pytest.approx(source.hectares[1:].sum())
    assert warnings == [
        "The training areas cover all of “0” on the map, so no point is drawn there."
    ]
    with pytest.raises(InputError, match="no point is left"):
        design.draw_sample(source, options, training=[wkb(box(0, 0, 4, 25))])


def test_a_stratum_has_its_class_name_unless_its_code_now_means_another_class(open_map, tmp_path):
    truth = np.tile([0, 1], (25, 1))
    areas, plan = labelled(open_map(truth), truth, [5, 5])
    open_map(1 - truth, "swapped")
    styles = {0: ("sand", "#ffff00"), 1: ("water", "#0000ff")}
    for name, expected in (("map", "“sand”, “water”"), ("swapped", "“0”, “1”")):
        source = ClassMap.open(tmp_path / f"{name}.tif", styles, measured=True)
        found = assess(source, Reference(areas, plan), AssessmentOptions(match_codes=True))
        assert f"in the stratum {expected}" in found.cautions[-1]
