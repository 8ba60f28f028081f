"""The class names and colours that a raster file carries."""

from __future__ import annotations

from osgeo import gdal

from .access import open_raster
from .source import Raster


def stored_styles(raster: Raster) -> dict[object, tuple[str, str]]:
    """(name, colour) by code, from the attribute table, category names or colour table.

    Either may be empty.
    """
    dataset = open_raster(raster.uri, raster.title)
    band = dataset.GetRasterBand(1)
    names = dict(enumerate(band.GetCategoryNames() or ()))
    palette = band.GetColorTable()
    entries = range(palette.GetCount()) if palette else ()
    colours = {code: "#" + bytes(palette.GetColorEntry(code)[:3]).hex() for code in entries}

    table = band.GetDefaultRAT()
    if table:
        columns = {table.GetUsageOfCol(column): column for column in range(table.GetColumnCount())}
        channels = [columns.get(usage) for usage in (gdal.GFU_Red, gdal.GFU_Green, gdal.GFU_Blue)]
        for row in range(table.GetRowCount()):
            has_codes = gdal.GFU_MinMax in columns
            code = table.GetValueAsInt(row, columns[gdal.GFU_MinMax]) if has_codes else row
            if gdal.GFU_Name in columns:
                names[code] = table.GetValueAsString(row, columns[gdal.GFU_Name])
            if None not in channels:
                rgb = bytes(table.GetValueAsInt(row, channel) % 256 for channel in channels)
                colours[code] = "#" + rgb.hex()
    return {code: (names.get(code, ""), colours.get(code, "")) for code in names.keys() | colours}
