"""Fractions and capped label rasters, from samples to a model's error, on real data."""

import numpy as np
import pytest
from osgeo import gdal

from real_sets import REAL_SETS
from synthetic import read_raster, write_raster
from terraglass.core import MLP, Stack, read_areas, sample_labels, train
from terraglass.core.samples.fractions import sample_fractions

NORTH_CAROLINA = REAL_SETS["north_carolina"]


class CoarseScene:
    """The scene averaged over 4 × 4 cells. Alternate squares of 20 cells are kept for testing."""

    def __init__(self, data, folder):
        fine, strata = NORTH_CAROLINA.stack(data), data / "nc_landsat/strata.tif"
        cells, codes = fine.read(), read_raster(strata)[:440, :488]
        west, side, _, north, _, _ = fine.grid.transform

        def averaged(planes):
            return planes[:, :440, :488].reshape(-1, 110, 4, 122, 4).mean(axis=(2, 4))

        def written(name, values, cell, nodata):
            place = (west, cell, 0, north, 0, -cell)
            path = write_raster(folder / name, values, place, None, nodata)
            gdal.Open(path, gdal.GA_Update).SetProjection(fine.grid.crs)
            return path

        values = averaged(np.where(cells.valid, cells.values, np.nan))
        self.stack = Stack.open([written("coarse.tif", values, 4 * side, np.nan)])
        tested = (np.indices(codes.shape) // 80).sum(axis=0) % 2 == 1
        known = np.where(tested | (codes < 1), 0, codes).astype(np.uint8)
        self.labels = written("labels.tif", known, side, 0)
        self.polygons = read_areas(data / "nc_landsat/landsat96_polygons.shp", "id", fine.grid.crs)
        shares = averaged(codes == np.arange(1, 8)[:, None, None])
        usable = tested[::4, ::4] & np.isfinite(values[0]) & (shares.sum(axis=0) > 0.999)
        self.values, self.shares = values[:, usable].T, shares[:, usable].T

    def error(self, samples, seed=0):
        """Return the RMSE over all classes, in points."""
        model = train(MLP(seed=seed), samples, folds=0).model
        return 100 * np.sqrt(np.mean((model.predict_samples(self.values) - self.shares) ** 2))


def test_fractions_from_finer_labels_are_near_the_land_cover_maps(real_data, tmp_path):
    scene = CoarseScene(real_data, tmp_path)
    assert scene.error(sample_fractions(scene.stack, scene.labels)) <= 20


def test_fractions_from_mixed_polygon_cells_are_near_them_too(real_data, tmp_path):
    scene = CoarseScene(real_data, tmp_path)
    assert scene.error(sample_fractions(NORTH_CAROLINA.stack(real_data), scene.polygons)) <= 23
    # On the coarse grid, the polygons hold only 137 cells. Guessing the mean would give 25.9.
    assert scene.error(sample_fractions(scene.stack, scene.polygons)) <= 24


def test_a_cap_changes_neither_the_areas_nor_the_reported_accuracy(real_data):
    stack, path = NORTH_CAROLINA.stack(real_data), real_data / "nc_landsat/strata.tif"
    training = train(MLP(), sample_labels(stack, path, cap=1_000), folds=3)
    every = sample_labels(stack, path, cap=0)
    mapped = training.model.predict_samples(every.values)
    assert np.mean(mapped == every.labels) > 0.645
    assert training.accuracy == pytest.approx(np.mean(mapped == every.labels), abs=0.02)
    assert (np.bincount(mapped, minlength=7) < 1.5 * every.class_counts()).all()
