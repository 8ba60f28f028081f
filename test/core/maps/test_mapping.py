"""Maps on disk: their values, and what they do not depend on."""

import numpy as np
import pytest
from osgeo import gdal

from synthetic import nodata_of, read_raster, write_areas, write_raster
from terraglass.core.base.progress import Progress
from terraglass.core.inputs.stack import Stack
from terraglass.core.maps.mapping import write_products
from terraglass.core.maps.products import Confidence, MappedClasses
from terraglass.core.methods import METHODS, MLP
from terraglass.core.models.matching import open_inputs
from terraglass.core.rasters.bands import Kind
from terraglass.core.rasters.source import Raster
from terraglass.core.samples.areas import read_areas
from terraglass.core.samples.from_areas import sample_areas
from terraglass.core.targets.answers import winner
from terraglass.core.validation.training import train


def trained(rasters, areas, **options):
    stack = Stack.open(rasters, **options)
    return train(MLP(), stack, sample_areas(stack, read_areas(areas, "class", "")), folds=0).model


def classify(model, stack, path, progress=Progress()):  # noqa: B008
    write_products(
        stack, model.encoding, {path: MappedClasses(model.predictor(), model.legend)}, progress
    )
    return read_raster(path)


@pytest.mark.parametrize("count", [2, 7, 255, 256, 300])
def test_winner_is_argmax_with_its_ties(count):
    scores = np.random.default_rng(count).integers(0, 50, (count, 500)).astype(np.float32)
    assert np.array_equal(winner(scores), scores.argmax(axis=0))


@pytest.mark.parametrize("method", METHODS)
def test_the_map_does_not_depend_on_windows_threads_or_file_layout(method, scene, tmp_path):
    model, random = scene.model(METHODS[method]()), np.random.default_rng(5)
    # Mixtures of the classes, so that many cells lie near a boundary.
    values = np.einsum("kb,rck->brc", scene.signatures, random.dirichlet([1] * 3, (130, 170)))
    values = np.where(random.random((130, 170)) < 0.1, 0, values).astype(np.uint16)
    layouts = [[], ["TILED=YES", "BLOCKXSIZE=32", "BLOCKYSIZE=16"], ["INTERLEAVE=BAND"]]
    predictor, results = model.predictor(), []
    for threads, (options, size) in enumerate(zip(layouts, [(176, 144), (48, 16), (16, 80)]), 1):
        stack = Stack.open([write_raster(tmp_path / "in.tif", values, nodata=0, options=options)])
        stack.window_size = lambda *_, size=size: size
        products = {tmp_path / "a.tif": MappedClasses(predictor, model.legend)}
        if threads > 1:
            products[tmp_path / "b.tif"] = Confidence(predictor)
        write_products(stack, model.encoding, products, Progress(threads=threads))
        results.append([read_raster(path) for path in products])

    assert np.array_equal(results[0][0] == 0, values[0] == 0)
    assert np.array_equal(results[0][0], results[1][0])
    assert np.array_equal(results[0][0], results[2][0])
    np.testing.assert_allclose(results[1][1], results[2][1], atol=1e-5)


@pytest.mark.parametrize(
    ("codes", "dtype", "nodata"),
    [
        ((0, 1, 7), np.uint8, 255),
        ((0, 9, 255), np.uint16, 65535),
        ((-1, 0, 1000), np.int16, -32768),
        ((-1, 0, 70000), np.int32, -(2**31)),
    ],
)
def test_number_classes_keep_their_values_in_the_map(codes, dtype, nodata, scene, tmp_path):
    features = [(wkt, codes[scene.names.index(name)]) for wkt, name in scene.features]
    model = trained([scene.raster], write_areas(tmp_path / "coded.gpkg", features))
    mapped = classify(model, scene.stack(), tmp_path / "map.tif")

    assert np.array_equal(mapped, np.array(codes)[scene.truth - 1])
    assert (mapped.dtype, nodata_of(tmp_path / "map.tif")) == (dtype, nodata)
    dataset = gdal.Open(str(tmp_path / "map.tif"))
    assert (dataset.GetRasterBand(1).GetColorTable() is not None) == (dtype == np.uint8)


def test_categories_and_angles_are_learned_and_unknown_ones_are_neutral(scene, tmp_path):
    """Geology tells crop from the rest, and only facing north tells forest from water."""
    random, log = np.random.default_rng(0), []
    geology = np.where(scene.truth == 1, 20, random.choice([10, 30], (60, 90))).astype(np.uint8)
    aspect = (np.where(scene.truth == 2, 0, 180) + random.uniform(-40, 40, (60, 90))) % 360
    geology[0, 35:38], aspect[1, :2] = 99, (-1, -9999)
    rasters = [
        Raster(write_raster(tmp_path / "geology.tif", geology), kind=Kind.CATEGORICAL),
        Raster(write_raster(tmp_path / "aspect.tif", aspect, nodata=-9999), kind=Kind.ANGLE),
    ]
    model = trained(rasters, scene.areas)
    stack = open_inputs(model, [raster.uri for raster in rasters])

    assert np.array_equal(
        classify(model, stack, tmp_path / "map.tif", Progress(log.append)), scene.truth
    )
    assert "unseen in training in 3 cells" in log[-2]
    assert "“aspect” is flat in 2 cells" in log[-1]


def test_large_values_keep_their_digits(scene, tmp_path):
    path = write_raster(tmp_path / "fine.tif", 5_000_000.3 + scene.truth * 1e-3)
    assert np.array_equal(
        classify(trained([path], scene.areas), Stack.open([path]), tmp_path / "m.tif"), scene.truth
    )


def test_a_band_that_was_constant_in_training_counts_for_nothing(scene, tmp_path):
    def with_constant(value):
        return [scene.raster, write_raster(tmp_path / "flat.tif", np.full((60, 90), value))]

    model = trained(with_constant(0.1), scene.areas)
    stack = open_inputs(model, with_constant(900.0))
    assert np.array_equal(classify(model, stack, tmp_path / "map.tif"), scene.truth)


def test_borrowed_settings_are_put_back(scene, tmp_path):
    from threadpoolctl import threadpool_info

    def settings():
        return gdal.GetCacheMax(), [library["num_threads"] for library in threadpool_info()]

    before = settings()
    classify(scene.model(MLP(epochs=1)), scene.stack(), tmp_path / "map.tif")
    assert settings() == before
