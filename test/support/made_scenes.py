"""Made-up scenes of kinds that the real data sets lack, as tasks with a known truth."""

import numpy as np
from scipy import ndimage

from synthetic import box, write_areas, write_raster
from tasks import Task


def many_bands(folder, seed=0):
    """Fields of eight similar crops in 200 noisy bands, with three small areas of each."""
    generator = np.random.default_rng(seed)
    fields, count = _fields((120, 120), 80, generator), 8
    truth = (fields % count + 1).astype(np.uint8)

    def spectra(rows, width):
        smooth = ndimage.gaussian_filter1d(generator.normal(size=(rows, 200)), width, axis=1)
        return smooth / smooth.std()

    values = 3_000 + 500 * spectra(1, 20) + 70 * spectra(count, 8)[truth - 1]
    values += 45 * spectra(80, 12)[fields]
    values += 60 * generator.normal(size=(120, 120, 6)) @ spectra(6, 15)
    values *= 1 + 0.04 * generator.normal(size=(120, 120, 1))
    values += generator.normal(0, 80, values.shape)
    return _task(folder, values, truth, _areas(truth, 3, 4, generator))


def scanned_map(folder, seed=0):
    """Flat colours with a printer's dots, crossed by roads, streams and ink one cell wide."""
    generator = np.random.default_rng(seed)
    truth = (_fields((200, 200), 30, generator) % 3 + 1).astype(np.uint8)
    areas = _areas(truth, 3, 8, generator)
    for code in (4, 5, 6):
        for turn in range(6):
            line, start = generator.integers(5, 195), generator.integers(0, 100)
            np.rot90(truth, turn % 2)[line, start : start + 100] = code
    for code in (4, 5, 6):
        runs = np.argwhere(ndimage.minimum_filter(truth == code, (1, 11), mode="constant"))
        picked = runs[generator.choice(len(runs), 4, replace=False)]
        areas += [(column - 5, row, 11, 1, code) for row, column in picked.tolist()]
    for column, row, width, height, code in areas:
        truth[row : row + height, column : column + width] = code
    inks = [[245, 240, 225], [190, 220, 160], [240, 215, 150], [200, 60, 50], [70, 130, 200]]
    values = np.array([*inks, [40, 35, 35]], float)[truth - 1]
    values = ndimage.gaussian_filter(values, (0.45, 0.45, 0))
    values += 8 * (np.indices(truth.shape).sum(axis=0) % 2)[..., None] - 8
    values += generator.normal(0, 7, values.shape)
    return _task(folder, np.clip(values, 1, 255), truth, areas)


def small_polygons(folder, seed=0):
    """Five classes in small fields that differ from one another, with thirty areas of 3 × 3."""
    generator = np.random.default_rng(seed)
    fields = _fields((160, 160), 300, generator)
    truth = (fields % 5 + 1).astype(np.uint8)
    kinds = 260 * generator.normal(size=(10, 6))  # two of each class, such as wet and dry soil
    values = 2_000 + kinds[fields % 10] + 90 * generator.normal(size=(300, 6))[fields]
    values = ndimage.gaussian_filter(values, (0.6, 0.6, 0))
    values += generator.normal(0, 110, values.shape)
    return _task(folder, values, truth, _areas(truth, 6, 3, generator))


MADE_SCENES = {scene.__name__: scene for scene in (many_bands, scanned_map, small_polygons)}


def _fields(shape, count, generator):
    """Return the number of each cell's nearest of `count` random centres."""
    centres = np.full(shape, -1)
    centres.flat[generator.choice(centres.size, count, replace=False)] = np.arange(count)
    nearest = ndimage.distance_transform_edt(centres < 0, return_indices=True)[1]
    return centres[tuple(nearest)]


def _areas(truth, count, side, generator):
    """Return (column, row, width, height, class) of `count` pure squares in each class."""
    areas = []
    for code in np.unique(truth).tolist():
        inside = np.argwhere(ndimage.minimum_filter(truth == code, side + 2, mode="constant"))
        corners = inside[generator.choice(len(inside), count, replace=False)] - side // 2
        areas += [(column, row, side, side, code) for row, column in corners.tolist()]
    return areas


def _task(folder, values, truth, areas):
    raster = write_raster(folder / "scene.tif", np.moveaxis(values, -1, 0).astype(np.uint16))
    path = write_areas(folder / "areas.gpkg", [(box(*area[:4]), area[4]) for area in areas])
    for column, row, width, height, _ in areas:
        truth[row : row + height, column : column + width] = 0
    return Task([raster], truth, folder, path, field="class")
