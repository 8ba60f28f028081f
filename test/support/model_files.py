"""Small models of every method, and their files taken apart and put together again."""

import io
import json
import zipfile

import numpy as np

from synthetic import write_raster
from terraglass.core.inputs.stack import Stack
from terraglass.core.maps.evaluation import EncodedCells, evaluate
from terraglass.core.maps.outputs import make_products
from terraglass.core.models.model_file import write_model
from terraglass.core.rasters.bands import Kind
from terraglass.core.rasters.source import Raster
from terraglass.core.rasters.windows import Cells
from terraglass.core.samples.areas import read_areas
from terraglass.core.samples.from_areas import sample_areas
from terraglass.core.validation.default_methods import default_methods, with_settings
from terraglass.core.validation.training import train


def small_classifiers():
    return with_settings(default_methods(), "TREES=5; EPOCHS=2; HIDDEN=4,3")


def mixed_stack(scene):
    """Overlapping classes, in two continuous bands, a categorical one and an angle."""
    random, truth = np.random.default_rng(1), scene.truth
    bands = (scene.values[:2] + random.normal(0, 150, (2, *truth.shape))).astype(np.int16)
    geology = (truth + random.integers(0, 2, truth.shape)).astype(np.uint8)
    aspect = (truth * 100 + random.normal(0, 70, truth.shape)).astype(np.int16) % 360
    layers = {"mixed": bands, "geology": geology, "aspect": aspect}
    paths = [write_raster(scene.folder / f"{name}.tif", values) for name, values in layers.items()]
    kinds = (Kind.CONTINUOUS, Kind.CATEGORICAL, Kind.ANGLE)
    return Stack.open([Raster(path, kind=kind) for path, kind in zip(paths, kinds)])


def small_samples(scene, stack):
    return sample_areas(stack, read_areas(scene.areas, "class", stack.grid.crs), cap=30)


def small_model(classifier, scene):
    stack = mixed_stack(scene)
    return train(classifier, stack, small_samples(scene, stack), folds=0).model


def predictions(model, values, names=("output", "probabilities"), epoch=None):
    """For values (inputs, cells): each product as (bands, cells)."""
    cells = Cells(values[:, None], np.ones((1, values.shape[1]), dtype=bool))
    products = make_products(model, epoch, names)
    return [result[:, 0] for result in evaluate(products, EncodedCells(model.encoding, cells))]


def file_of(model):
    file = io.BytesIO()
    write_model(model, file)
    return file.getvalue()


def unpacked(content):
    """The manifest, and the arrays by their entries' names."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        names = [name for name in archive.namelist() if name.endswith(".npy")]
        arrays = {name: np.load(io.BytesIO(archive.read(name))) for name in names}
        return json.loads(archive.read("manifest.json")), arrays


def packed(manifest, arrays, packing=zipfile.ZIP_STORED):
    """An array may be given as the bytes of its entry."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", packing) as archive:
        archive.writestr("manifest.json", json.dumps(manifest))
        for name, array in arrays.items():
            with archive.open(name, "w") as entry:
                entry.write(array) if isinstance(array, bytes) else np.save(entry, array)
    return file.getvalue()
