"""The class names and colours that a raster file carries."""

from __future__ import annotations

import html
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from osgeo import gdal

from ..targets.colours import hex_colour
from ..targets.legend import label_key
from .access import open_raster

if TYPE_CHECKING:
    from .source import Raster

# Many tables declare no usage for their columns.
_USUAL_TITLES = {
    "value": gdal.GFU_MinMax,
    **dict.fromkeys(("label", "name", "class", "classname", "classnames"), gdal.GFU_Name),
    "red": gdal.GFU_Red,
    "green": gdal.GFU_Green,
    "blue": gdal.GFU_Blue,
}


def stored_styles(raster: Raster) -> dict[object, tuple[str, str]]:
    """Return (name, colour) by code, from the style beside the file or from its own tables.

    Either may be empty. Processing does not apply that style to a raster that is given by its path.
    """
    styles = _own_styles(raster)
    for code, (name, colour) in _palette_beside(raster).items():
        styles[code] = (name or styles.get(code, ("", ""))[0], colour)
    return styles


def category_names(band: gdal.Band) -> dict[int, str]:
    """Return the names that a band's own tables give its values. A number is no name."""
    names = dict(enumerate(band.GetCategoryNames() or ()))
    table, columns = _table_of(band)
    if gdal.GFU_Name in columns:
        rows = _rows_by_code(table, columns)
        names |= {code: table.GetValueAsString(row, columns[gdal.GFU_Name]) for code, row in rows}
    return {code: name for code, name in names.items() if label_key(name) not in (None, code)}


def styled_names(raster: Raster) -> dict[int, str]:
    """Return the names that the layer's style, or else the style beside the file, gives values."""
    beside = ((code, name) for code, (name, _) in _palette_beside(raster).items() if name)
    return dict(raster.categories or beside)


def _palette_beside(raster: Raster) -> dict[int, tuple[str, str]]:
    path = os.path.splitext(raster.uri)[0] + ".qml"
    text = Path(path).read_text(encoding="utf-8", errors="replace") if os.path.isfile(path) else ""
    palette = {}
    for entry in re.findall(r'<paletteEntry((?:\s+\w+="[^"]*")+)', text):
        found = dict(re.findall(r'(\w+)="([^"]*)"', entry))
        code, name = label_key(found.get("value")), html.unescape(found.get("label", ""))
        if isinstance(code, int) and re.fullmatch("#[0-9a-fA-F]{6}", found.get("color", "")):
            palette[code] = ("" if label_key(name) == code else name, found["color"].lower())
    return palette


def _own_styles(raster: Raster) -> dict[object, tuple[str, str]]:
    """Read the attribute table, the category names and the colour table."""
    dataset = open_raster(raster.uri, raster.title)
    dataset.GetMetadata()  # GDAL reads a GeoTIFF's .aux.xml only when this is asked for
    band = dataset.GetRasterBand(1)
    names = category_names(band)
    palette = band.GetColorTable()
    entries = range(palette.GetCount()) if palette else ()
    colours = {code: hex_colour(palette.GetColorEntry(code)[:3]) for code in entries}

    table, columns = _table_of(band)
    usages = (gdal.GFU_Red, gdal.GFU_Green, gdal.GFU_Blue)
    channels = [columns[usage] for usage in usages if usage in columns]
    if len(channels) == 3:
        for code, row in _rows_by_code(table, columns):
            colours[code] = hex_colour(_channel(table, row, column) for column in channels)
    return {code: (names.get(code, ""), colours.get(code, "")) for code in names.keys() | colours}


def _table_of(band: gdal.Band) -> tuple[gdal.RasterAttributeTable, dict[int, int]]:
    """Return the attribute table, and its columns by usage. A table of ranges has no classes."""
    table = band.GetDefaultRAT()
    columns = range(table.GetColumnCount() if table else 0)
    titles = {table.GetNameOfCol(c).casefold().replace("_", ""): c for c in columns}
    by_title = {usage: titles[title] for title, usage in _USUAL_TITLES.items() if title in titles}
    by_usage = by_title | {table.GetUsageOfCol(column): column for column in columns}
    return table, {} if gdal.GFU_Min in by_usage and gdal.GFU_MinMax not in by_usage else by_usage


def _rows_by_code(
    table: gdal.RasterAttributeTable, columns: dict[int, int]
) -> Iterator[tuple[int, int]]:
    column = columns.get(gdal.GFU_MinMax)
    for row in range(table.GetRowCount()):
        yield row if column is None else table.GetValueAsInt(row, column), row


def _channel(table: gdal.RasterAttributeTable, row: int, column: int) -> int:
    """Return a colour channel as a byte. Real columns run from 0 to 1."""
    value = table.GetValueAsDouble(row, column)
    scale = 255 if table.GetTypeOfCol(column) == gdal.GFT_Real and value <= 1 else 1
    return round(value * scale) % 256
