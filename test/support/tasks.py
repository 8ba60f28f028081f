"""Real mapping tasks with test labels that training never sees.

    task = TASKS["nc_points"](real_data, tmp_path)
    stack = task.stack()
    model = train(MLP(seed=seed), stack, task.samples(stack, seed), folds=0).model
    task.accuracy(model)

Ebergötzen and Meuse have too few points for a test set, and are scored on `block_folds`.
"""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from osgeo import gdal

import terraglass.core as tg
from clouds import table_samples
from real_sets import REAL_SETS
from synthetic import read_raster, write_areas
from terraglass.core.demo.cover import COVERS
from terraglass.core.demo.files import CRS, write_landscape

SPLIT_TASKS = (
    "berlin_hymap",
    "cape_protea",
    "fergana_crops",
    "hongkong_change_s2",
    "macedonia_soil_type",
    "salinas_a",
    "sanfrancisco_airsar",
    "taizhou_change",
    "zurich_quickbird",
)
AMOUNT_TASKS = ("swiss_rain", "carson_clay", "macedonia_carbon", "berlin_impervious")
BLOCK_METRES = {"ebergoetzen": 1000, "meuse": 400}


@dataclass
class Task:
    """Trains on the features of `areas`, or on a random `share` of the `training` cells."""

    rasters: list
    truth: np.ndarray  # the class code of each test cell, and 0 elsewhere
    folder: Path  # for the files that the task writes
    areas: str = ""  # a vector file with the class codes in its `field`
    training: np.ndarray = None  # like `truth`
    share: float = 1.0
    field: str = "id"

    def stack(self, **recipe):
        return tg.Stack.open(self.rasters, **recipe)

    def samples(self, stack, seed=0):
        if self.areas:
            return tg.sample_areas(stack, tg.read_areas(self.areas, self.field, stack.grid.crs))
        return tg.sample_labels(stack, self.labels(seed), seed=seed)

    def parameters(self, seed=0):
        """Return the inputs of a trainer in Processing."""
        if self.areas:
            return {"RASTERS": self.rasters, "TRAINING": self.areas, "CLASS_FIELD": self.field}
        return {"RASTERS": self.rasters, "LABELS": self.labels(seed)}

    def labels(self, seed):
        """Write this seed's draw of training cells as a label raster, and return its path."""
        drawn = np.random.default_rng(seed).random(self.training.shape) < self.share
        path, like = str(self.folder / f"labels_{seed}.tif"), gdal.Open(self.rasters[0])
        file = gdal.GetDriverByName("GTiff").Create(path, like.RasterXSize, like.RasterYSize)
        file.SetGeoTransform(like.GetGeoTransform())
        file.SetProjection(like.GetProjection())
        file.GetRasterBand(1).SetNoDataValue(0)
        file.GetRasterBand(1).WriteArray(self.training * drawn)
        return path

    def accuracy(self, model, **options):
        """Map the rasters with `classify` and its `options`, and return the overall accuracy."""
        path = self.folder / "task_map.tif"
        tg.classify(model, tg.open_inputs(model, self.rasters), path, **options)
        return self.map_accuracy(path)

    def scores(self, model, **options):
        """Map the rasters, and return the accuracy, macro F1, and mean confidence less accuracy."""
        confidence = self.folder / "task_confidence.tif"
        accuracy = self.accuracy(model, confidence=confidence, **options)
        mapped = _codes(self.folder / "task_map.tif")
        tested = (self.truth > 0) & (mapped > 0)
        truth, sure = self.truth[tested], read_raster(confidence)[tested].mean()
        pairs = [(truth == code, mapped[tested] == code) for code in np.unique(truth)]
        f1 = np.mean(
            [2 * np.sum(true & given) / (true.sum() + given.sum()) for true, given in pairs]
        )
        return accuracy, f1, sure - accuracy

    def map_accuracy(self, path):
        """Return the share of the mapped test cells that are right."""
        mapped = _codes(path)
        tested = (self.truth > 0) & (mapped > 0)
        return float(np.mean(mapped[tested] == self.truth[tested]))


def nc_polygons(data, folder):
    """Train on 34 polygons, and test on the independent points."""
    given = REAL_SETS["north_carolina"].parameters(data)
    return Task(given["RASTERS"], _nc_point_codes(data), folder, given["TRAINING"])


def nc_points(data, folder):
    """Train on the points, and test on every other cell of the land cover map."""
    truth = _codes(data / "nc_landsat/strata.tif") * (_nc_point_codes(data) == 0)
    rasters = REAL_SETS["north_carolina"].parameters(data)["RASTERS"]
    return Task(rasters, truth, folder, str(data / "nc_landsat/landsat96_points.shp"))


def patterson(data, folder):
    """An aerial photograph: train on 3 % of alternate squares, and test inside the others."""
    training, truth = _chessboard(_codes(data / "patterson_usle/landcover.tif"), 75, 8)
    rasters = [str(data / "patterson_usle/naip_2014_rgb.tif")]
    return Task(rasters, truth, folder, training=training, share=0.03)


def slovenia(data, folder):
    """NDVI on 68 dates, clouds and all. Set `rasters` to a series that is built from them."""
    training, truth = _chessboard(_codes(data / "slovenia_series/landuse.tif"), 20, 1)
    rasters = [str(data / "slovenia_series/ndvi.tif")]
    return Task(rasters, truth, folder, training=training, share=0.1)


TASKS = {task.__name__: task for task in (nc_polygons, nc_points, patterson, slovenia)}


def split_task(name, data, folder):
    """One of the tasks of classes in `tasks/`, whose labels are split in space."""
    own = data / "tasks" / name
    task = Task([str(own / "image.tif")], _codes(own / "test.tif"), folder, field="label")
    if (own / "train.gpkg").exists():
        return replace(task, areas=str(own / "train.gpkg"))
    return replace(task, training=_codes(own / "train.tif"))


def sample_project(data, folder):
    """The dock's sample project, tested on the whole of its true map."""
    landscape, codes = write_landscape(folder), {it.name: at + 1 for at, it in enumerate(COVERS)}
    features = [
        (f"POLYGON(({', '.join(f'{x} {y}' for x, y in [*ring, ring[0]])}))", codes[name])
        for name, ring in landscape.areas
    ]
    epsg = int(CRS.removeprefix("EPSG:"))
    path = write_areas(folder / "areas.gpkg", features, epsg, epsg)
    return Task(landscape.rasters, np.uint8(landscape.cover + 1), folder, path, field="class")


def statlog_samples(data):
    """Return the official training and test rows as samples."""
    tables = (np.loadtxt(data / f"statlog_satimage/sat.{part}") for part in ("trn", "tst"))
    return tuple(table_samples(rows[:, :-1], rows[:, -1].astype(int)) for rows in tables)


def block_folds(positions, side, seed=0, folds=5):
    """Return a fold for each (x, y), with square blocks of `side` dealt to the folds at random."""
    blocks = np.unique(np.floor(positions / side), axis=0, return_inverse=True)[1].ravel()
    return np.random.default_rng(seed).permutation(blocks.max() + 1)[blocks] % folds


def ebergoetzen_splits(data, seed=0, field="", **recipe):
    """Return the soil types, or the quantity `field`, as (training, test) pairs by 1 km blocks."""
    given = REAL_SETS["ebergoetzen"].parameters(data)
    categorical = [tg.Raster(path, kind=tg.Kind.CATEGORICAL) for path in given["CATEGORICAL"]]
    stack = tg.Stack.open([*given["RASTERS"], *categorical], **recipe)
    areas = tg.read_areas(given["TRAINING"], field or given["CLASS_FIELD"], stack.grid.crs)
    samples = (tg.sample_quantity if field else tg.sample_areas)(stack, areas)
    return _block_splits(samples, BLOCK_METRES["ebergoetzen"], seed)


def zinc_splits(data, seed=0):
    """Return the zinc along the Meuse as (training, test) pairs by blocks of 400 m."""
    own = data / "meuse"
    classes = [
        tg.Raster(str(own / it), kind=tg.Kind.CATEGORICAL) for it in ("ffreq.tif", "soil.tif")
    ]
    stack = tg.Stack.open([own / "dem.tif", own / "dist.tif", *classes])
    samples = tg.sample_quantity(stack, tg.read_areas(own / "meuse.shp", "zinc", stack.grid.crs))
    return _block_splits(samples, BLOCK_METRES["meuse"], seed)


def amount_split(name, data, seed=0):
    """Return one of the tasks of amounts in `tasks/` as a single (training, test) pair."""
    own = data / "tasks" / name
    stack = tg.Stack.open(own / "image.tif")
    points = tg.read_areas(own / "train.gpkg", "label", stack.grid.crs)
    truth = tg.Raster(str(own / "test.tif"), kind=tg.Kind.CONTINUOUS)
    return [(tg.sample_quantity(stack, points, seed=seed), tg.sample_quantity(stack, truth))]


def _block_splits(samples, metres, seed):
    folds = block_folds(samples.positions, metres, seed)
    return [(samples.subset(folds != fold), samples.subset(folds == fold)) for fold in range(5)]


def _codes(path):
    dataset = gdal.Open(str(path))
    band = dataset.GetRasterBand(1)
    values = band.ReadAsArray()
    return np.where(values == band.GetNoDataValue(), 0, values).astype(np.uint8)


def _nc_point_codes(data):
    stack = REAL_SETS["north_carolina"].stack(data)
    areas = tg.read_areas(data / "nc_landsat/landsat96_points.shp", "id", stack.grid.crs)
    points = tg.sample_areas(stack, areas)
    columns, rows = np.floor(stack.grid.to_cells(*points.positions.T)).astype(int)
    codes = np.zeros(stack.grid.window.shape, np.uint8)
    codes[rows, columns] = points.legend.codes[points.labels]
    return codes


def _chessboard(codes, side, rim):
    """Return the codes of the white squares, and those of the black ones without their rims."""
    squares, places = np.divmod(np.indices(codes.shape), side)
    white = squares.sum(axis=0) % 2 == 0
    inner = ((places >= rim) & (places < side - rim)).all(axis=0)
    return codes * white, codes * (~white & inner)
