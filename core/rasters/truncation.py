"""Formats whose missing end GDAL reads as zeros, without an error."""

from __future__ import annotations

import math
import os
from contextlib import suppress

from osgeo import gdal

from ..base.errors import InputError


def refuse_truncated(dataset: gdal.Dataset, name: str) -> None:
    checks = {"ENVI": _is_short_envi, "netCDF": _is_short_netcdf, "PCIDSK": _is_short_pcidsk}
    is_short = checks.get(dataset.GetDriver().ShortName)
    if is_short and is_short(dataset):
        raise InputError(f"The raster “{name}” is cut short: it holds less than its header says.")


def _is_short_envi(dataset: gdal.Dataset) -> bool:
    header = dataset.GetMetadata("ENVI")
    cells = dataset.RasterXSize * dataset.RasterYSize * dataset.RasterCount
    expected = cells * gdal.GetDataTypeSize(dataset.GetRasterBand(1).DataType) // 8
    stored = gdal.VSIStatL(dataset.GetFileList()[0]).size - int(header.get("header_offset", 0))
    return stored < expected and header.get("file_compression", "0") == "0"


def _is_short_pcidsk(dataset: gdal.Dataset) -> bool:
    """Compare the file's length with its header, which counts in blocks of 512 bytes."""
    path = dataset.GetFileList()[0]
    file = gdal.VSIFOpenL(path, "rb")
    header = gdal.VSIFReadL(1, 336, file)
    gdal.VSIFCloseL(file)
    length, start, image = (512 * int(header[at : at + 16].strip() or 0) for at in (16, 304, 320))
    # A tiled file has no image section, and its length counts room for up to 16 more tiles.
    reserved = 16 * (math.prod(dataset.GetRasterBand(1).GetBlockSize()) + 8192)
    return gdal.VSIStatL(path).size < (start - 512 + image if image else length - reserved)


def _is_short_netcdf(dataset: gdal.Dataset) -> bool:
    """Check a file in a classic format. NetCDF-4 is HDF5, which checks its own length."""
    path = next(iter(dataset.GetFileList() or ()), "")
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file, suppress(OSError):
        if file.read(4) not in (b"CDF\x01", b"CDF\x02"):
            return False
        from scipy.io import netcdf_file

        file.seek(0)
        try:
            netcdf_file(file, mmap=True).close()  # lays every variable over the file, reading none
        except ValueError:
            return True
    return False
