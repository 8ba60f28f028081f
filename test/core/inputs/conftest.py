import numpy as np
import pytest
from scipy import ndimage

from synthetic import write_raster
from terraglass.core.rasters.bands import Kind
from terraglass.core.rasters.source import Raster


class Landscape:
    """Four bands with holes, an elevation and a geology, and a recipe that uses them all."""

    def __init__(self, folder):
        random = np.random.default_rng(0)
        smooth = ndimage.gaussian_filter(random.normal(size=(6, 70, 90)), (0, 2, 2))
        self.values = (3000 + 4000 * smooth[:4] + random.normal(0, 50, (4, 70, 90))).astype("u2")
        self.valid = random.random((70, 90)) > 0.02
        self.valid[20:30, 40:55], self.valid[40:, :50] = False, True
        names = ["blue", "green", "red", "nir"]
        self.image = write_raster(
            folder / "image.tif", self.values * self.valid, nodata=0, names=names
        )
        self.dem = write_raster(folder / "dem.tif", (800 + 100 * smooth[4]).astype("f4"))
        self.codes = np.digitize(smooth[5], [-0.1, 0.1]).astype("u1") + 1
        self.geology = Raster(write_raster(folder / "rock.tif", self.codes), kind=Kind.CATEGORICAL)
        self.rasters = [self.image, self.geology, self.dem]
        self.recipe = {
            "indices": "NDVI, root = sqrt(ln(nir / red))",
            "ratios": True,
            "context": "1,4",
            "gradients": "1,3",
            "shapes": "1,2",
            "terrain": self.dem,
            "terrain_radii": "1,5",
            "coordinates": True,
        }


@pytest.fixture
def landscape(tmp_path):
    return Landscape(tmp_path)
