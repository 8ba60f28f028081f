"""Real scenes as arrays, to be written again with the quirks that users' files have."""

import numpy as np
from osgeo import gdal

from synthetic import write_raster


class RealScene:
    def __init__(self, values, like, areas, class_field):
        dataset = gdal.Open(str(like))
        self.values, self.areas, self.class_field = values, str(areas), class_field
        self.transform, self.crs = dataset.GetGeoTransform(), dataset.GetProjection()

    def write(self, path, values=None, column=0, row=0, cell=1, **options):
        """Write `values` with their first cell at this column and row of the scene."""
        west, across, _, north, _, down = self.transform
        transform = (west + column * across, across * cell, 0, north + row * down, 0, down * cell)
        write_raster(path, self.values if values is None else values, transform, None, **options)
        gdal.Open(str(path), gdal.GA_Update).SetProjection(self.crs)
        return str(path)

    def padded(self, path, fill, margin, dtype=np.int16):
        border = [(0, 0), (margin, margin), (margin, margin)]
        values = np.pad(self.values.astype(dtype), border, constant_values=fill)
        return self.write(path, values, -margin, -margin)


def sentinel(data):
    """Twelve Sentinel-2 bands as whole numbers, without the offset of 1,000."""
    folder = data / "rstoolbox_sen2"
    values = np.round(gdal.Open(str(folder / "sen2.tif")).ReadAsArray() * 10_000) - 1_000
    areas = folder / "training_polygons.gpkg"
    return RealScene(values.astype(np.int16), folder / "sen2.tif", areas, "class")


def north_carolina(data):
    """Landsat's red, green, blue and near infrared as bytes, with 0 for nodata."""
    paths = [data / f"nc_landsat/lsat7_2000_{band}0.tif" for band in (3, 2, 1, 4)]
    values = np.stack([gdal.Open(str(path)).ReadAsArray() for path in paths])
    areas = data / "nc_landsat/landsat96_polygons.shp"
    return RealScene(values.clip(0, 255).astype(np.uint8), paths[0], areas, "label")
