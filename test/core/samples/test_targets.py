"""Samples of quantities, of fractions, and of presences against a background."""

import re

import numpy as np
import pytest
from osgeo import gdal

from drawn_areas import areas
from synthetic import CELL, NORTH, WEST, box, point, read_raster, write_raster
from terraglass.core.base.errors import InputError
from terraglass.core.inputs.stack import Stack
from terraglass.core.samples.areas import read_areas
from terraglass.core.samples.background import add_background
from terraglass.core.samples.folds import grouped_folds
from terraglass.core.samples.fractions import mix_samples, sample_fractions
from terraglass.core.samples.from_areas import sample_areas
from terraglass.core.samples.numbers import read_numbers
from terraglass.core.samples.quantities import sample_quantity


def by_cell(samples):
    return dict(zip(samples.values[:, 0].astype(int).tolist(), samples.labels.tolist()))


def finer(times):
    return (WEST, CELL / times, 0, NORTH, 0, -CELL / times)


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (
            ["1.5", 2, " 3e2 ", None, "", "NA", "#N/A", "inf", "#DIV/0!"],
            [1.5, 2, 300, *[np.nan] * 6],
        ),
        (["1,5", "1,234", "1.234", "−0,25", "1 000,5"], [1.5, 1.234, 1234, -0.25, 1000.5]),
        (["1,234", "1,234.5", "1.234"], [1234, 1234.5, 1.234]),
        (["1.234", "", "'-2.5", "45 %"], [1.234, np.nan, -2.5, 45]),
    ],
)
def test_numbers_are_read_as_people_type_them(column, expected):
    assert read_numbers(column, "").tolist() == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(("text", "cause"), [("<0.5", "not a number"), ("1,234", "or thousands")])
def test_unclear_numbers_are_refused_with_their_row(text, cause):
    with pytest.raises(InputError, match=f"“{text}” in row 2.*{cause}"):
        read_numbers(["7", text], "The field")


def test_a_cell_takes_the_mean_of_its_points_and_blanks_are_counted(stack):
    points = [(point(0, 0), value) for value in (1, 1, "7")]
    blanks = [(point(5, 5), value) for value in (None, float("nan"), "NA", -9999)]
    samples = sample_quantity(stack, areas(*points, *blanks, (box(1, 9, 2, 1), "2,5")))
    assert by_cell(samples) == {0: 3, 901: 2.5, 902: 2.5}
    assert samples.notes == ("4 features without a value (50\xa0%).",)
    assert samples.groups.tolist() == [0, 1, 1]


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ([4, 4], "is 4 in every sample"),
        ([None, "NaN"], "all are blank"),
        (["oak", "ash"], "train_mlp"),
        ([0, 5], "0 or less in 1 of 2"),
    ],
)
def test_values_that_cannot_be_learned_are_refused(stack, values, cause):
    with pytest.raises(InputError, match=cause):
        sample_quantity(stack, areas(*zip([point(0, 0), point(5, 5)], values)), log=True)


def test_a_finer_raster_of_a_quantity_is_averaged_without_its_fill(stack, tmp_path):
    fine = np.random.default_rng(0).uniform(1, 9, (100, 160)).astype(np.float32)
    fine[0, 0] = fine[2:4, :2] = -9999
    path = write_raster(tmp_path / "depth.tif", fine, finer(2))
    samples = sample_quantity(stack, path, unlabelled=-9999)
    found = by_cell(samples)
    assert (samples.target.name, len(found), 100 in found) == ("depth", 49 * 80 - 1, False)
    assert found[0] == pytest.approx(fine[:2, :2].ravel()[1:].mean())
    assert found[305] == pytest.approx(fine[6:8, 10:12].mean())
    assert by_cell(sample_quantity(stack, path)) == found


def test_meuses_numbers_stored_as_text_are_a_quantity(real_data):
    stack = Stack.open([real_data / "meuse/dist.tif"])
    samples = sample_quantity(stack, read_areas(real_data / "meuse/meuse.shp", "zinc", ""))
    assert (samples.target.name, samples.labels.min(), samples.labels.max()) == ("zinc", 113, 1839)


@pytest.mark.parametrize(("times", "tolerance"), [(4, 1e-9), (2.5, 0.11)])
def test_fractions_equal_gdals_average_of_each_class(stack, tmp_path, times, tolerance):
    codes = np.random.default_rng(0).choice(np.uint8([3, 5, 9]), (int(50 * times), int(80 * times)))
    path = write_raster(tmp_path / "fine.tif", codes, finer(times))
    samples = sample_fractions(stack, path)
    planes = write_raster(
        tmp_path / "planes.tif", [1.0 * (codes == c) for c in (3, 5, 9)], finer(times)
    )
    gdal.Warp(str(tmp_path / "mean.tif"), planes, width=80, height=50, resampleAlg="average")
    expected = read_raster(tmp_path / "mean.tif")[:, :49].reshape(3, -1).T
    assert samples.legend.codes.tolist() == [3, 5, 9]
    assert np.abs(samples.labels - expected).max() < tolerance


def test_cells_that_finer_labels_cover_in_part_are_left_out(stack, tmp_path):
    codes = np.zeros((100, 160), np.uint8)
    codes[:2, :3] = [[1, 2, 2], [2, 2, 2]]
    samples = sample_fractions(stack, write_raster(tmp_path / "f.tif", codes, finer(2), nodata=0))
    assert by_cell(samples) == {0: [0.25, 0.75]}
    assert re.match("1 cell .*in part.*50\xa0%", samples.notes[0])


def test_mixtures_are_linear_and_no_area_is_on_both_sides_of_a_fold(tmp_path):
    """Each area has a band of its own, so a mixture's values show where its cells came from."""
    classes = np.array([*[0, 1, 2] * 6, 3])
    bands = np.zeros((len(classes), 4, 8 * len(classes)), np.uint8)
    for area, plane in enumerate(bands):
        plane[:, 8 * area : 8 * area + 4] = 1
    stack = Stack.open([write_raster(tmp_path / "areas.tif", bands)])
    features = areas(*((box(8 * area, 0, 4, 4), int(own)) for area, own in enumerate(classes)))
    samples = mix_samples(sample_areas(stack, features), noise=0)
    assert samples.labels == pytest.approx(samples.values @ np.eye(4)[classes])
    assert samples.labels.sum(axis=1) == pytest.approx(1)
    assert np.mean(samples.labels.max(axis=1) < 0.9) > 0.5
    folds = grouped_folds(samples.strata(), samples.groups, 5, 0)
    assert [len(set(folds[area > 0])) for area in samples.values.T] == [1] * len(classes)


@pytest.mark.parametrize(
    ("label", "names"), [("owl", ["background", "owl"]), (7, ["background", "7"])]
)
def test_background_points_are_valid_cells_without_a_presence(stack, label, names):
    presences = areas((box(0, 0, 80, 25), label))
    samples = sample_areas(stack, add_background(stack, presences, 500))
    assert (samples.legend.names, samples.class_counts().tolist()) == (names, [500, 2000])
    assert np.bincount(samples.labels, samples.weights).tolist() == [2000, 2000]
    rows = samples.values[samples.labels == 0, 0] // 100
    assert set(rows) == set(range(25, 49))


def test_a_background_is_refused_beside_absences(stack):
    with pytest.raises(InputError, match="already has the class “0”"):
        add_background(stack, areas((point(0, 0), 0), (point(5, 5), 1)), 10)


def test_few_presences_weigh_as_much_as_a_large_background(stack):
    presences = areas((point(0, 0), 1), (point(5, 5), 1))
    samples = sample_areas(stack, add_background(stack, presences, 500))
    assert np.bincount(samples.labels, samples.weights).tolist() == [500, 500]
