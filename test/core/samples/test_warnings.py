"""Losses and doubts that users must not miss."""

import re
from dataclasses import replace

import numpy as np
import pytest

from drawn_areas import areas
from real_sets import REAL_SETS
from synthetic import box, point, write_raster
from terraglass.core.base.errors import InputError
from terraglass.core.base.progress import Progress
from terraglass.core.inputs.stack import Stack
from terraglass.core.samples.from_areas import sample_areas
from terraglass.core.samples.notes import revealing_inputs, similar_names
from terraglass.core.targets.legend import legend_of

NORTH_CAROLINA = REAL_SETS["north_carolina"]


def with_raster(name):
    return NORTH_CAROLINA._replace(rasters=(*NORTH_CAROLINA.rasters, name))


def test_a_large_loss_comes_first_and_names_the_input_or_the_mask(stack, tmp_path):
    holed, clouds = np.ones((50, 80), np.uint8), np.zeros((50, 80), np.uint8)
    holed[:, :2], clouds[:, 20:] = 0, 1
    rasters = [stack.rasters.base.uri, write_raster(tmp_path / "holed.tif", holed, nodata=0)]
    stack = Stack.open(rasters, mask=write_raster(tmp_path / "clouds.tif", clouds))
    features = [(box(0, row, 10, 1), "a") for row in range(30)] + [(point(9, 9), None)]
    lines = []
    progress = Progress(log=lines.append, warn=lambda text: lines.append(f"! {text}"))
    samples = sample_areas(stack, areas(*features, (point(30, 0), "b")), progress=progress)
    assert re.match("! .*Every sample of “b”.*mask “clouds”", lines[0])
    assert re.match("! .*61 labelled cells.*nodata in “holed”.*mask “clouds”.*20\xa0%", lines[1])
    assert lines[2].startswith("Left out: 1 feature with a blank")
    assert samples.warnings == tuple(line[2:] for line in lines[:2])


def test_a_small_class_that_loses_most_of_its_cells_is_named(stack):
    features = areas((box(0, 0, 40, 40), "a"), (box(0, 49, 3, 1), "b"), (point(60, 0), "b"))
    (warning,) = sample_areas(stack, features).warnings
    assert re.search("75\xa0%.*“b”.*nodata in “numbers”", warning)


def test_north_carolinas_band_7_is_named_for_the_loss_of_agriculture(real_data):
    first = with_raster("lsat7_2000_70.tif").samples(real_data).warnings[0]
    assert "“agriculture”" in first
    assert first.endswith("on nodata in “lsat7_2000_70”.")


@pytest.mark.parametrize(
    "pair",
    [
        ("Forest", "Forest."),
        ("Forêt", "Foret"),
        ("Forest", "Forrest"),
        ("Forest", "Forests"),
        ("Water", "Watre"),
        ("built-up", "built up"),
        ("grass land", "grassland"),
    ],
)
def test_misspelt_classes_are_remarked(pair, stack):
    samples = sample_areas(stack, areas((point(0, 0), pair[0]), (point(9, 9), pair[1])))
    (warning,) = samples.warnings
    assert all(f"“{name}”" in warning for name in pair)


def test_names_that_are_meant_to_differ_are_not_remarked():
    names = (
        "Forest 1,Forest 2,type A,type B,1.1,11,1-1,<5,>5,oak,oat,水,水田,dense,sparse,sand,land"
    )
    assert similar_names(names.split(",")) == []


def test_a_recoded_copy_of_the_labels_is_named_and_a_good_band_is_not(scene):
    samples = scene.samples()
    assert revealing_inputs(samples) == []
    values = samples.values.copy()
    values[:, 2] = np.array([70, 10, 30])[samples.labels]
    values[::10, 2] += np.linspace(1, 9, 36)  # edges that resampling has blurred
    assert revealing_inputs(replace(samples, values=values)) == [samples.bands[2].name]


@pytest.mark.parametrize("name", ["landsat96_labelled_pixels", "strata"])
def test_north_carolinas_label_rasters_are_named_among_the_inputs(real_data, name):
    warnings = with_raster(f"{name}.tif").samples(real_data).warnings
    assert sum(f"“{name}” alone gives" in warning for warning in warnings) == 1


@pytest.mark.parametrize("name", REAL_SETS)
def test_honest_real_inputs_are_not_named(real_data, name):
    assert revealing_inputs(REAL_SETS[name].samples(real_data)) == []


@pytest.mark.parametrize("labels", [[0.5, 1.25] * 9, [f"{n},5" for n in range(60)] * 3, range(40)])
def test_a_measurement_as_a_class_field_points_to_regression(labels):
    with pytest.raises(InputError, match="regress_forest"):
        legend_of(list(labels), "The field")
