"""Finding a model's inputs by their names: fields of a table, dates, and a stated pairing."""

from types import SimpleNamespace

import numpy as np
import pytest
from osgeo import gdal

from synthetic import write_raster
from terraglass.core.base.errors import InputError
from terraglass.core.methods import METHODS
from terraglass.core.models.matching import open_inputs
from terraglass.core.models.pairing import pair_bands
from terraglass.core.rasters.bands import Band
from terraglass.core.rasters.source import Raster
from terraglass.core.samples.fields import field_names


def layers(*names):
    return [Band(name) for name in names]


def stacked(layer, *labels):
    return [Band(layer, label) for label in labels]


def paired(inputs, given, stated="", from_table=False):
    offered = () if from_table else tuple(inputs)
    model = SimpleNamespace(layer_bands=inputs, offered=offered, chosen=(), grid_band=None)
    return pair_bands(model, given, stated)


SCENE = [*stacked("may", "B2", "B4", "B8A"), *layers("Höhe (m)", "2020 rain", "soil type")]


@pytest.mark.parametrize(
    ("fields", "given", "expected"),
    [
        (field_names(SCENE)[::-1], SCENE, [5, 4, 3, 2, 1, 0]),
        (["SoilType", "hohe_m", "b8a"], SCENE, [5, 3, 2]),
        (["may_B4", "B2"], SCENE, [1, 0]),
        (["band_3", "band_1"], stacked("x", "band 1", "band 2", "band 3"), [2, 0]),
        (["B8", "B4"], layers("T33_20170720_B04_10m", "dem", "T33_20170720_B08_10m"), [2, 0]),
        (["first", "second"], layers("a", "b"), [0, 1]),
    ],
)
def test_fields_of_a_table_find_their_bands_among_others(fields, given, expected):
    assert paired(layers(*fields), given, from_table=True).positions == expected


def test_a_field_without_a_band_is_named():
    with pytest.raises(InputError, match=r"No band has the name of “slope”.*PAIRING"):
        paired(layers("B2", "slope"), SCENE, from_table=True)


def test_a_field_that_two_layers_could_fill_is_not_guessed():
    with pytest.raises(InputError, match="expects 2 bands"):
        given = [*stacked("may", "B2", "B4"), *stacked("june", "B2", "B4")]
        paired(layers("B2", "B4"), given, from_table=True)


@pytest.mark.parametrize(
    ("own", "given", "expected"),
    [
        (("2016-05-06", "2016-08-04"), ("2017-08-24", "2017-05-21"), [1, 0]),
        (("s_20160506", "s_20160526"), ("s_20170501", "s_20170506"), [0, 1]),
        (("red 2016-05", "nir 2016-05"), ("nir 2017-05", "red 2017-05"), [1, 0]),
        (("ndvi 2016-12", "ndvi 2017-01"), ("ndvi 2018-01", "ndvi 2017-12"), [1, 0]),
    ],
)
def test_a_series_of_another_year_is_paired_by_its_dates(own, given, expected):
    for bands in (layers, lambda *labels: stacked(labels[0][::-1], *labels)):
        pairing = paired(bands(*own), bands(*given))
        assert (pairing.positions, pairing.doubtful) == (expected, [False, False])


def test_a_built_series_is_paired_by_its_days_and_refused_if_it_starts_later():
    own = stacked("2016", "B4 Apr 21", "B4 May 01", "B4 p90")
    pairing = paired(own, stacked("2017", "B4 p90", "B4 Apr 21", "B4 May 01"))
    assert (pairing.positions, pairing.doubtful) == ([1, 2, 0], [False] * 3)
    with pytest.raises(InputError, match="names and the order disagree"):
        paired(own[:2], stacked("2017", "B4 May 01", "B4 Jun 10"))


@pytest.mark.parametrize("stated", ["3, 1, 4", "b8a; may B2; Höhe (m)", "B8A, 1, 4-4"])
def test_a_stated_pairing_picks_bands_in_the_models_order(stated):
    assert paired(layers("B2", "B4", "B8A"), SCENE, stated).positions == [2, 0, 3]


@pytest.mark.parametrize("stated", ["1", "1, 1", "1-3"])
def test_a_stated_pairing_needs_one_band_for_each_input(stated):
    with pytest.raises(InputError, match="model's 2 inputs"):
        paired(layers("a", "b"), SCENE, stated)


def test_numbered_bands_that_are_one_place_off_are_refused_in_stacked_files_too():
    with pytest.raises(InputError, match="names and the order disagree"):
        paired(stacked("tm", "SR_B1", "SR_B2"), stacked("oli", "SR_B2", "SR_B3"))


def test_a_model_trained_without_a_band_that_is_tagged_alpha_still_applies(scene):
    values = (scene.values // 20).astype(np.uint8)
    dataset = gdal.Open(write_raster(scene.raster, values), gdal.GA_Update)
    dataset.GetRasterBand(4).SetColorInterpretation(gdal.GCI_AlphaBand)
    del dataset
    with_fourth = scene.model(METHODS["classical"]())
    assert np.array_equal(open_inputs(with_fourth, scene.raster).read().values, values)
    path, scene.raster = scene.raster, Raster(scene.raster, alpha_is_mask=True)
    without = scene.model(METHODS["classical"]())
    assert np.array_equal(open_inputs(without, path).read().values, values[:3])
