"""Small made-up rasters and layers, written and read with GDAL alone."""

import numpy as np
from osgeo import gdal, gdal_array, ogr, osr

WEST, NORTH, CELL = 500_000.0, 4_000_000.0, 10.0
TRANSFORM = (WEST, CELL, 0.0, NORTH, 0.0, -CELL)
UTM = 32633


def reference(epsg):
    crs = osr.SpatialReference()
    crs.ImportFromEPSG(epsg)
    crs.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    return crs


def write_raster(path, values, transform=TRANSFORM, epsg=UTM, nodata=None, options=(), names=()):
    """`values` is (rows, columns) or (bands, rows, columns), and sets the type."""
    values = np.asarray(values)
    values = values.reshape(-1, *values.shape[-2:])
    if values.dtype == np.int64 and not hasattr(gdal, "GDT_Int64"):  # before GDAL 3.5
        assert np.array_equal(values, values.astype(np.int32)), "this GDAL has no Int64"
        values = values.astype(np.int32)
    data_type = gdal_array.NumericTypeCodeToGDALTypeCode(values.dtype.type)
    size = (values.shape[2], values.shape[1], len(values))
    options = ["PHOTOMETRIC=MINISBLACK", *options]
    dataset = gdal.GetDriverByName("GTiff").Create(str(path), *size, data_type, options)
    if transform:
        dataset.SetGeoTransform(transform)
    if epsg:
        dataset.SetSpatialRef(reference(epsg))
    for number, plane in enumerate(values, start=1):
        band = dataset.GetRasterBand(number)
        if nodata is not None:  # first, or GDAL leaves out blocks of 0 and reads them as nodata
            band.SetNoDataValue(nodata)
        band.WriteArray(plane)
        if names:
            band.SetDescription(names[number - 1])
    return str(path)


def read_raster(path):
    return gdal.Open(str(path)).ReadAsArray()


def nodata_of(path):
    dataset = gdal.Open(str(path))
    return dataset.GetRasterBand(1).GetNoDataValue()


def box(column, row, width, height):
    """WKT of a rectangle, given in cells of the default grid."""
    west, north = WEST + column * CELL, NORTH - row * CELL
    east, south = west + width * CELL, north - height * CELL
    return f"POLYGON(({west} {north},{east} {north},{east} {south},{west} {south},{west} {north}))"


def point(column, row):
    """WKT of a cell's centre."""
    return f"POINT({WEST + (column + 0.5) * CELL} {NORTH - (row + 0.5) * CELL})"


def write_areas(path, features, epsg=UTM, given_in=UTM):
    """A GeoPackage of (WKT on the default grid, label), stored in `epsg`, in the field `class`."""
    dataset = ogr.GetDriverByName("GPKG").CreateDataSource(str(path))
    kinds = {ogr.CreateGeometryFromWkt(wkt).GetGeometryType() for wkt, _ in features if wkt}
    kind = kinds.pop() if len(kinds) == 1 else ogr.wkbUnknown
    layer = dataset.CreateLayer("areas", reference(epsg), kind)
    first = next(label for _, label in features if label is not None)
    field_type = {int: ogr.OFTInteger, float: ogr.OFTReal, str: ogr.OFTString}[type(first)]
    layer.CreateField(ogr.FieldDefn("class", field_type))
    transform = osr.CoordinateTransformation(reference(given_in), reference(epsg))
    layer.StartTransaction()
    for wkt, label in features:
        feature = ogr.Feature(layer.GetLayerDefn())
        feature.SetField("class", label)
        if wkt:
            geometry = ogr.CreateGeometryFromWkt(wkt)
            geometry.Transform(transform)
            feature.SetGeometry(geometry)
        layer.CreateFeature(feature)
    layer.CommitTransaction()
    return str(path)


def true_classes():
    """Return the scene's classes: 1, 2 and 3 from west to east, with 1,800 cells each.

    The two borders wander from row to row, so that no flip and no shift gives the same map.
    They stay within two cells of columns 30 and 60, and lie on them in rows 25 to 34.
    """
    first = 30 + np.repeat([2, 1, 2, 1, 1, 0, 0, -1, -2, -1, -2, -1], 5)
    second = 60 + np.repeat([-2, -1, -2, -1, 0, 0, 1, 2, 1, 2], 6)
    columns = np.arange(90)
    return 1 + (columns >= first[:, None]) + (columns >= second[:, None])


class Scene:
    """60 rows by 90 columns in three crooked stripes, with four bands and four areas a class."""

    names = ("crop", "forest", "water")
    signatures = np.array([[900, 1500, 1200, 3000], [400, 800, 500, 4200], [700, 600, 350, 150]])

    def __init__(self, folder):
        self.folder = folder
        self.truth = true_classes()
        noise = np.random.default_rng(0).normal(0, 25, (4, 60, 90))
        self.values = (self.signatures.T[:, self.truth - 1] + noise).astype(np.uint16)
        self.raster = write_raster(folder / "bands.tif", self.values)
        self.features = [
            (box(30 * stripe + column, row, 6, 5), name)
            for stripe, name in enumerate(self.names)
            for column, row in ((3, 4), (18, 17), (5, 33), (20, 49))
        ]
        self.areas = write_areas(folder / "areas.gpkg", self.features)

    def training(self, **changes):
        """Parameters for a trainer."""
        return {
            "RASTERS": [self.raster],
            "TRAINING": self.areas,
            "CLASS_FIELD": "class",
            "MODEL": str(self.folder / "model.tgmodel"),
            **changes,
        }

    def stack(self):
        from terraglass.core.inputs.stack import Stack

        return Stack.open([self.raster])

    def samples(self):
        from terraglass.core.samples.areas import read_areas
        from terraglass.core.samples.from_areas import sample_areas

        stack = self.stack()
        return sample_areas(stack, read_areas(self.areas, "class", stack.grid.crs))

    def model(self, classifier):
        from terraglass.core.validation.training import train

        return train(classifier, self.stack(), self.samples(), folds=0).model
