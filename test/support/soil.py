"""A made-up amount that follows one raster, and a smooth field that no raster shows."""

import numpy as np
from scipy import ndimage

import terraglass.core as tg
from synthetic import TRANSFORM, UTM, write_areas, write_raster


class Soil:
    """Samples lie in the `sampled` columns of a scene of 100 rows."""

    def __init__(self, folder, count=300, width=120, sampled=120, hidden=10, **where):
        generator, self.folder = np.random.default_rng(0), folder
        shown, field = (
            ndimage.gaussian_filter(generator.normal(size=(100, width)), it) for it in (1.5, 6)
        )
        self.shown = (shown / shown.std()).astype(np.float32)
        self.truth = 60 + 8 * self.shown + hidden * field / field.std()
        self.truth += generator.normal(0, 1.5, self.truth.shape)
        self.rows, self.columns = np.divmod(generator.permutation(100 * sampled)[:count], sampled)
        self.transform, epsg = where.get("transform", TRANSFORM), where.get("epsg", UTM)
        self.raster = write_raster(folder / "relief.tif", self.shown, self.transform, epsg)
        left, across, _, top, _, down = self.transform
        features = [
            (
                f"POINT({left + (x + 0.5) * across} {top + (y + 0.5) * down})",
                self.truth[y, x].item(),
            )
            for y, x in zip(self.rows.tolist(), self.columns.tolist())
        ]
        self.model = folder / "soil.tgmodel"
        self.points = write_areas(folder / "plots.gpkg", features, epsg, epsg)

    def samples(self, **options):
        stack = tg.Stack.open(self.raster)
        return tg.sample_quantity(
            stack, tg.read_areas(self.points, "class", stack.grid.crs), **options
        )

    def training(self, **parameters):
        """Return the parameters of a regressor in Processing."""
        return {
            "RASTERS": [self.raster],
            "TRAINING": self.points,
            "VALUE_FIELD": "class",
            "MODEL": self.model,
        } | parameters

    def r2(self, mapped):
        return 1 - np.mean(np.square(mapped - self.truth)) / self.truth.var()
