"""North Carolina on coarser cells, whose true fractions come from its land cover map."""

import numpy as np
from osgeo import gdal

from real_sets import REAL_SETS
from synthetic import read_raster, write_raster
from terraglass.core import MLP, Stack, read_areas, train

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
