"""The labelled real data sets, as the rasters, training layer and class field that a user picks."""

from typing import NamedTuple

from terraglass.core.inputs.stack import Stack
from terraglass.core.rasters.bands import Kind
from terraglass.core.rasters.source import Raster
from terraglass.core.samples.areas import read_areas
from terraglass.core.samples.from_areas import sample_areas


class RealSet(NamedTuple):
    folder: str
    rasters: tuple
    training: str
    class_field: str
    categorical: tuple = ()

    def parameters(self, data):
        """For a trainer in Processing."""
        folder = data / self.folder
        return {
            "RASTERS": [str(folder / name) for name in self.rasters],
            "CATEGORICAL": [str(folder / name) for name in self.categorical],
            "TRAINING": str(folder / self.training),
            "CLASS_FIELD": self.class_field,
        }

    def stack(self, data):
        paths = self.parameters(data)
        categorical = [Raster(path, kind=Kind.CATEGORICAL) for path in paths["CATEGORICAL"]]
        return Stack.open([*paths["RASTERS"], *categorical])

    def samples(self, data, training=None):
        stack = self.stack(data)
        path = data / self.folder / (training or self.training)
        return sample_areas(stack, read_areas(path, self.class_field, stack.grid.crs))


def _tifs(names):
    return tuple(f"{name}.tif" for name in names.split())


REAL_SETS = {
    "north_carolina": RealSet(
        "nc_landsat",
        tuple(f"lsat7_2000_{band}0.tif" for band in range(1, 6)),
        "landsat96_polygons.shp",
        "label",
    ),
    "landsat": RealSet(
        "rstoolbox_lsat",
        (*(f"LT52240631988227CUB02_B{band}.TIF" for band in range(1, 8)), "srtm.tif"),
        "training_polygons.gpkg",
        "class",
    ),
    "sentinel": RealSet("rstoolbox_sen2", _tifs("sen2 srtm"), "training_polygons.gpkg", "class"),
    "ebergoetzen": RealSet(
        "ebergoetzen",
        _tifs("DEMTOPx TWITOPx NVILANx DEMSRT6 TWISRT6 TIRAST6"),
        "soil_points.gpkg",
        "soiltype",
        _tifs("PRMGEO6 LNCCOR6"),
    ),
    "ecuador": RealSet("ecuador_landslides", _tifs("ta"), "lsl.gpkg", "lslpts"),
    "meuse": RealSet(
        "meuse", _tifs("dem dist slope twi landimg2"), "meuse.shp", "soil", _tifs("ffreq")
    ),
}
