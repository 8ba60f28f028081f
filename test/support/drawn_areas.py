"""Training areas from text, without a file."""

from osgeo import ogr

from terraglass.core.samples.areas import Areas


def areas(*features):
    """Return areas from pairs of WKT and label."""
    wkb = [ogr.CreateGeometryFromWkt(wkt).ExportToIsoWkb() if wkt else b"" for wkt, _ in features]
    return Areas([bytes(entry) for entry in wkb], [label for _, label in features])


def buffered(geometries, distance):
    """Return WKB geometries, each grown by the distance."""
    grown = (ogr.CreateGeometryFromWkb(wkb).Buffer(distance, 4) for wkb in geometries)
    return [bytes(geometry.ExportToWkb()) for geometry in grown]
