import numpy as np
import pytest

from synthetic import read_raster, write_areas
from terraglass.core.demo.cover import COVERS
from terraglass.core.demo.files import write_landscape
from terraglass.core.inputs.stack import Stack
from terraglass.core.methods.mlp.method import MLP
from terraglass.core.samples.areas import read_areas
from terraglass.core.samples.from_areas import sample_areas
from terraglass.core.validation.training import train


@pytest.fixture(scope="module")
def landscape(tmp_path_factory):
    return write_landscape(tmp_path_factory.mktemp("coast"))


def test_it_is_the_same_every_time(landscape, tmp_path):
    for first, second in zip(landscape.rasters, write_landscape(tmp_path).rasters):
        assert np.array_equal(read_raster(first.uri), read_raster(second.uri))


def test_the_aspect_is_the_one_that_gdal_finds(landscape):
    from osgeo import gdal

    found = gdal.DEMProcessing(
        "", landscape.rasters[1].uri, "aspect", format="MEM", alg="ZevenbergenThorne"
    ).ReadAsArray()
    turn = (read_raster(landscape.rasters[2].uri) - found + 180) % 360 - 180
    assert np.quantile(np.abs(turn[found >= 0]), 0.99) < 0.1


def test_the_areas_are_true_and_teach_a_network_the_whole_landscape(landscape, tmp_path):
    outlines = [
        (f"POLYGON(({','.join(f'{x} {y}' for x, y in [*ring, ring[0]])}))", name)
        for name, ring in landscape.areas
    ]
    stack = Stack.open(landscape.rasters)
    areas = read_areas(write_areas(tmp_path / "areas.gpkg", outlines), "class", "")
    samples = sample_areas(stack, areas)
    columns, rows = (axis.astype(int) for axis in stack.grid.to_cells(*samples.positions.T))
    assert samples.legend.names == [entry.name for entry in COVERS]
    assert (samples.labels == landscape.cover[rows, columns]).all()
    model = train(MLP(), stack, samples, folds=0).model
    found = model.predict_samples(stack.read().table()[::11])
    assert (found == landscape.cover.ravel()[::11]).mean() > 0.8
