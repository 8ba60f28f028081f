"""Writing rasters whose tags, placing or layout mislead."""

from pathlib import Path

import numpy as np
from osgeo import gdal
from scipy.io import netcdf_file

from synthetic import write_raster


def as_rgba(path):
    """Copy a file as GDAL writes four Byte bands by default."""
    options = {"creationOptions": ["PHOTOMETRIC=RGB", "ALPHA=YES"]}
    gdal.Translate(path + "f", path, **options)
    tagged = gdal.Open(path + "f")
    assert tagged.GetRasterBand(4).GetColorInterpretation() == gdal.GCI_AlphaBand
    return path + "f"


def write_categories(path, codes, names, store="names"):
    """Keep the names of codes as category `names`, in a `table` or a `style`, or only `colours`."""
    dataset = gdal.Open(write_raster(path, codes.astype(np.uint8)), gdal.GA_Update)
    band, table, colours = dataset.GetRasterBand(1), gdal.RasterAttributeTable(), gdal.ColorTable()
    table.CreateColumn("Value", gdal.GFT_Integer, gdal.GFU_Generic)
    table.CreateColumn("Class_Name", gdal.GFT_String, gdal.GFU_Generic)
    for row, (code, name) in enumerate(names.items()):
        table.SetValueAsInt(row, 0, code)
        table.SetValueAsString(row, 1, name)
        colours.SetColorEntry(code, (200, 30 * row, 0))
    if store == "names":
        band.SetCategoryNames([names.get(code, "") for code in range(max(names) + 1)])
    elif store == "table":
        band.SetDefaultRAT(table)
    elif store == "colours":
        band.SetColorTable(colours)
    else:
        entries = (
            f'<paletteEntry value="{c}" color="#ff0000" label="{n}"/>' for c, n in names.items()
        )
        Path(path).with_suffix(".qml").write_text(f"<qgis>{''.join(entries)}</qgis>")
    return str(path)


def write_with_rpcs(path, values):
    """A sheared image around 15° E, 36° N: the column depends on the latitude too."""

    def terms(*first):
        return " ".join(map(str, [*first, *[0] * (20 - len(first))]))

    height, width = values.shape[-2:]
    offsets = {"LINE": height / 2, "SAMP": width / 2, "LAT": 36, "LONG": 15, "HEIGHT": 0}
    scales = {"LINE": height / 2, "SAMP": width / 2, "LAT": 0.01, "LONG": 0.01, "HEIGHT": 100}
    rpcs = {f"{key}_OFF": str(value) for key, value in offsets.items()}
    rpcs |= {f"{key}_SCALE": str(value) for key, value in scales.items()}
    rpcs |= {"LINE_NUM_COEFF": terms(0, 0, -1), "SAMP_NUM_COEFF": terms(0, 1, 0.3)}
    rpcs |= {"LINE_DEN_COEFF": terms(1), "SAMP_DEN_COEFF": terms(1)}
    write_raster(path, values, None, None, names=["red", "infrared"])
    gdal.Open(str(path), gdal.GA_Update).SetMetadata(rpcs, "RPC")
    return str(path)


def write_climate(path, rain, heat):
    with netcdf_file(path, "w") as file:
        axes = {"time": [0, 1], "lat": 40 + np.arange(6.0), "lon": np.arange(8.0), "ends": [0, 1]}
        units = {"time": "days since 2020-01-01", "lat": "degrees_north", "lon": "degrees_east"}
        for name, values in axes.items():
            file.createDimension(name, len(values))
            if name in units:
                axis = file.createVariable(name, "d", (name,))
                axis[:], axis.units = values, units[name]
        file.createVariable("time_ends", "d", ("time", "ends"))[:] = 0
        variable = file.createVariable("rain", "h", ("time", "lat", "lon"))
        variable[:], variable._FillValue = rain[:, ::-1], np.int16(-1)
        variable.scale_factor = 0.5
        file.createVariable("heat", "f", ("lat", "lon"))[:] = heat[::-1]
    return str(path)
