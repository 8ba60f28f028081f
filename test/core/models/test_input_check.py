"""Scenes in other units or of another sensor are refused, with advice that gives the right map."""

import re
from collections import Counter

import numpy as np
import pytest
from osgeo import gdal

import scene_pairs
from synthetic import read_raster, write_raster
from terraglass.core.base.errors import InputError
from terraglass.core.inputs.stack import Stack
from terraglass.core.methods import METHODS
from terraglass.core.models.matching import open_inputs
from terraglass.core.rasters.source import Raster
from terraglass.core.samples.areas import read_areas
from terraglass.core.samples.from_areas import sample_areas
from terraglass.core.validation.training import train

LANDSAT_5 = dict(zip((1, 2, 3, 4, 5, 7), scene_pairs.LANDSAT_5))
LANDSAT_8 = dict(zip(range(1, 8), (0, 1, 2, 3, 7, 10, 11)))


class Sentinel:
    """The real Sentinel-2 scene as whole numbers. Tables are (cells, bands)."""

    def __init__(self, data, folder):
        dataset = gdal.Open(str(data / "rstoolbox_sen2/sen2.tif"))
        self.folder, self.transform = folder, dataset.GetGeoTransform()
        self.areas = data / "rstoolbox_sen2/training_polygons.gpkg"
        values = np.round(dataset.ReadAsArray().astype(float) * 10_000) - 1000
        self.shape, self.table = values.shape[1:], values.reshape(12, -1).T
        self.model = self.train([self.write("sen2", self.table)])

    def write(self, name, table):
        values = table.T.reshape(-1, *self.shape).astype(np.float32)
        return write_raster(self.folder / f"{name}.tif", values, self.transform, 4326)

    def as_landsat(self, sensor, bands, numbers):
        paths = {n: self.write(f"{sensor}_{n}", self.table[:, [bands[n]]]) for n in numbers}
        return [Raster(path, f"SR_B{number}") for number, path in paths.items()]

    def train(self, rasters):
        stack = Stack.open(rasters)
        samples = sample_areas(stack, read_areas(self.areas, "class", stack.grid.crs))
        return train(METHODS["mlp"](epochs=20), stack, samples, folds=0).model


@pytest.fixture(scope="module")
def sen2(real_data, tmp_path_factory):
    return Sentinel(real_data, tmp_path_factory.mktemp("sen2"))


def advice(model, rasters, **options):
    """Return the keywords that a refusal advises."""
    with pytest.raises(InputError) as refusal:
        open_inputs(model, rasters, **options)
    found = re.findall(r"(GAIN|OFFSET|PAIRING) = “(.*?)”", str(refusal.value))
    return {name.lower(): text for name, text in found}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda v: v + 1000, {"offset": "-1000"}),
        (lambda v: v * 4, {"gain": "0.25"}),
        (lambda v: v / 10_000, {"gain": "10000"}),
        (lambda v: np.round((v / 1e4 + 0.2) / 2.75e-5), {"gain": "0.275", "offset": "-2000"}),
    ],
)
def test_other_units_are_refused_with_the_gain_and_offset_that_undo_them(sen2, change, expected):
    path = sen2.write("other", change(sen2.table))
    assert advice(sen2.model, path) == expected
    corrected = open_inputs(sen2.model, path, **expected).read().table()
    assert corrected == pytest.approx(sen2.table, abs=0.2)


def test_an_eight_bit_stretch_is_refused_and_the_advice_restores_the_map(sen2):
    path = sen2.write("picture", scene_pairs.stretched(sen2.table))
    corrected = open_inputs(sen2.model, path, **advice(sen2.model, path)).read().table()
    classes = [sen2.model.predict_samples(table) for table in (corrected, sen2.table)]
    assert np.mean(classes[0] == classes[1]) > 0.95


def test_advice_takes_in_the_gain_and_offset_already_given(sen2):
    path = sen2.write("other", (sen2.table + 1000) / 2)
    assert advice(sen2.model, path, gain=2) == {"gain": "2", "offset": "-1000"}
    with pytest.raises(InputError, match="fit without GAIN and OFFSET"):
        open_inputs(sen2.model, sen2.write("same", sen2.table), offset=1000)


@pytest.mark.parametrize("share", [0, 0.06, 0.5])
def test_a_brighter_scene_with_clouds_passes(sen2, share):
    cells = scene_pairs.clouded(sen2.table * 1.06, 12, share, np.random.default_rng(0))
    assert len(open_inputs(sen2.model, sen2.write("cloudy", cells)).bands) == 12


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_red_and_blue_swapped_under_cloud_are_refused(sen2, seed):
    cells = scene_pairs.clouded(sen2.table, 12, 0.06, np.random.default_rng(seed))
    path = sen2.write("swapped", scene_pairs.swapped(cells, 1, 3))
    corrected = open_inputs(sen2.model, path, **advice(sen2.model, path))
    assert corrected.read().table() == pytest.approx(cells, abs=0.01)


def test_a_model_of_landsat_5_takes_the_right_bands_of_landsat_8_and_no_others(sen2):
    model = sen2.train(sen2.as_landsat("five", LANDSAT_5, LANDSAT_5))
    right = sen2.as_landsat("eight", LANDSAT_8, range(2, 8))
    assert advice(model, right) == advice(model, right, check=False) == {"pairing": "order"}
    paired = open_inputs(model, right, pairing="order")
    assert np.array_equal(paired.read().table(), sen2.table[:, scene_pairs.LANDSAT_5])

    every = sen2.as_landsat("eight", LANDSAT_8, LANDSAT_8)
    assert open_inputs(model, every, pairing="2-7").bands == paired.bands
    same_numbers = [*every[:5], every[6]]
    for rasters, pairing in ((same_numbers, ""), (same_numbers, "order"), (every, "1-5, 7")):
        with pytest.raises(InputError, match=r"another sensor.*like the input “SR_B5”"):
            open_inputs(model, rasters, pairing=pairing)


@pytest.mark.slow
def test_the_rates_of_wrong_verdicts_on_real_pairs(real_data):
    pairs = list(scene_pairs.all_pairs(real_data))[::3]
    counts = Counter((pair.is_wrong, pair.mistake() is not None) for pair in pairs)
    assert counts[False, True] <= 0.01 * counts[False, False]
    assert counts[True, False] <= 0.05 * counts[True, True]


def test_a_gain_spares_categories_and_the_advice_names_only_the_bands_that_differ(scene, tmp_path):
    height = write_raster(tmp_path / "height.tif", 200.0 + np.indices((60, 90))[0])
    soil = write_raster(tmp_path / "soil.tif", scene.truth.astype(np.uint8))
    stack = Stack.open([scene.raster, height, soil], bands="soil:categorical")
    samples = sample_areas(stack, read_areas(scene.areas, "class", stack.grid.crs))
    model = train(METHODS["classical"](), stack, samples, folds=0).model
    rasters = [write_raster(tmp_path / "later.tif", scene.values + 1000), height, soil]
    assert advice(model, rasters) == {"offset": "1-4: -1000"}
    for offset in ("1-4: -1000", "later: −1000"):
        corrected = open_inputs(model, rasters, offset=offset)
        assert np.array_equal(corrected.read().values, stack.read().values)
    doubled = open_inputs(model, rasters, gain=2, check=False).read().values
    assert np.array_equal(doubled[4:], [2 * read_raster(height), scene.truth])


@pytest.mark.parametrize("gain", ["0,25", "1,000", "half", "nan", "0", "9: 2", "1-4:"])
def test_a_gain_that_cannot_be_read_is_refused(scene, gain):
    with pytest.raises(InputError, match=r"GAIN|no band “9”"):
        open_inputs(scene.model(METHODS["classical"]()), scene.raster, gain=gain)


def test_a_model_with_coordinates_is_refused_far_from_its_samples(scene, tmp_path):
    from terraglass.core.inputs.stack import Stack

    stack = Stack.open([scene.raster], coordinates=True)
    samples = sample_areas(stack, read_areas(scene.areas, "class", stack.grid.crs))
    model = train(METHODS["classical"](), stack, samples, folds=0).model
    assert len(open_inputs(model, scene.raster).bands) == 6
    far = write_raster(tmp_path / "far.tif", scene.values, (600_000, 10, 0, 4_000_000, 0, -10))
    with pytest.raises(InputError, match="place or the CRS"):
        open_inputs(model, far)


def test_the_noise_of_200_bands_does_not_hide_an_offset(real_data):
    pairs = scene_pairs.many_bands(
        scene_pairs.load("sentinel", real_data), np.random.default_rng(0)
    )
    right, with_offset = next(pairs), next(pairs)
    assert right.mistake() is None
    assert set(with_offset.mistake().scaling.offset) == {-1000}
