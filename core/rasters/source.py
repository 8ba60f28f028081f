"""A raster as the user gives it, and what its file says about it."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from osgeo import gdal, gdal_array

from ..base.errors import InputError
from ..base.staging import file_identity
from ..base.wording import printable
from .access import open_raster
from .bands import Band, Kind
from .grid import Grid
from .truncation import refuse_truncated

# Larger values are the undeclared fills that tools leave behind, such as -9.22e18 and -3.4e38.
LARGEST_VALUE = 1e18
Range = tuple[float, float]


@dataclass(frozen=True)
class Raster:
    """Anything that GDAL opens. The other fields are what a layer's properties can override."""

    uri: str
    name: str = ""
    kind: Kind = Kind.CONTINUOUS
    crs: str = ""
    nodata: Mapping[int, Sequence[Range]] = field(default_factory=dict)  # more, by band number
    ignore_file_nodata: frozenset[int] = frozenset()  # band numbers

    @classmethod
    def of(cls, raster: Raster | str | os.PathLike[str]) -> Raster:
        return raster if isinstance(raster, Raster) else cls(os.fspath(raster))

    def is_same_data(self, other: Raster) -> bool:
        return file_identity(self.uri) == file_identity(other.uri)

    @property
    def title(self) -> str:
        """Models keep this name and must hold no path, though a layer may be named after one."""
        name = printable(self.name or self.uri)
        if "password=" in name or re.match(r"\w+: ?(dbname|host|service)=", name):
            table = re.search(r"""\btable=['"]?([\w.]+)""", name)
            return table[1] if table else "database"
        if self.name and not re.search(r"""(^|[\s:"'=])([/\\~]\S|[A-Za-z]:[/\\])""", name):
            return name
        last = re.split(r"[/\\]", name.split("?")[0])[-1]
        return re.sub(r'\.\w+("|(?=:)|$)', "", last)


@dataclass(frozen=True)
class FileBand:
    number: int
    label: str
    dtype: np.dtype
    nodata: tuple[Range, ...]  # of stored values, before scale and offset
    declares_nodata: bool  # NaN too, which needs no range
    scale: float
    offset: float
    # The band whose mask applies, as a VRT names it ("mask,1"), or an alpha band's number.
    mask: str
    has_colour_table: bool = False

    @property
    def is_packed(self) -> bool:
        return (self.scale, self.offset) != (1.0, 0.0)


@dataclass(frozen=True)
class Source:
    """Plain data without handles, so any thread may use it."""

    raster: Raster
    uri: str  # the raster's own, or a VRT that repairs it
    name: str
    grid: Grid
    block: tuple[int, int]  # width, height
    bands: tuple[FileBand, ...]
    files: tuple[str, ...]

    @classmethod
    def inspect(cls, raster: Raster) -> Source:
        name, uri = raster.title, raster.uri
        dataset = open_raster(uri, name)
        files = tuple(dataset.GetFileList() or ())
        if dataset.RasterCount == 0:
            raise InputError(f"“{name}” holds several rasters. Add one of its sub-layers instead.")
        if dataset.GetGeoTransform(can_return_null=True) is None and dataset.GetGCPCount():
            # QGIS shows such a file warped by its control points, and areas are drawn on that.
            uri = gdal.AutoCreateWarpedVRT(dataset).GetMetadata("xml:VRT")[0]
            dataset = open_raster(uri, name)
        if "SIGNEDBYTE" in dataset.GetRasterBand(1).GetMetadata("IMAGE_STRUCTURE").values():
            uri = _with_signs(dataset)
            dataset = open_raster(uri, name)
        refuse_truncated(dataset, name)
        # QGIS lays a raster without georeferencing below the x axis.
        transform = dataset.GetGeoTransform(can_return_null=True) or (0, 1, 0, 0, 0, -1)
        crs = raster.crs or dataset.GetProjection()
        grid = Grid(dataset.RasterXSize, dataset.RasterYSize, tuple(transform), crs)
        block = tuple(dataset.GetRasterBand(1).GetBlockSize())
        return cls(raster, uri, name, grid, block, _inspect_bands(dataset, raster), files)

    @property
    def offered(self) -> list[Band]:
        return [Band(self.name, band.label, self.raster.kind) for band in self.bands]


def with_open_options(uri: str, name: str, options: Sequence[str]) -> str:
    """A name under which GDAL opens the raster with these options, such as `ZOOM_LEVEL=3`."""
    vrt = gdal.Translate("", open_raster(uri, name, options), format="VRT")
    return vrt.GetMetadata("xml:VRT")[0]


def _with_signs(dataset: gdal.Dataset) -> str:
    """Before GDAL 3.7, signed bytes are read as unsigned ones."""
    options = {"outputType": gdal.GDT_Int16, "scaleParams": [[0, 1, 0, 2]]}
    vrt = gdal.Translate("", dataset, format="VRT", **options).GetMetadata("xml:VRT")[0]
    return vrt.replace("<ScaleRatio>2</ScaleRatio>", "<LUT>0:0,127:127,128:-128,255:-1</LUT>")


def _inspect_bands(dataset: gdal.Dataset, raster: Raster) -> tuple[FileBand, ...]:
    bands = {n: dataset.GetRasterBand(n) for n in range(1, dataset.RasterCount + 1)}
    alpha = [n for n, band in bands.items() if band.GetColorInterpretation() == gdal.GCI_AlphaBand]
    if len(alpha) == len(bands):
        alpha = []
    bands = {n: band for n, band in bands.items() if n not in alpha}
    labels = [_label(band) for band in bands.values()]
    if not all(labels) or len(set(labels)) < len(labels):
        labels = [f"band {number}" for number in bands]

    inspected = []
    for (number, band), label in zip(bands.items(), labels):
        if gdal.DataTypeIsComplex(band.DataType):
            raise InputError(f"“{raster.title}” holds complex numbers. Use their amplitude.")
        dtype = np.dtype(gdal_array.GDALTypeCodeToNumericTypeCode(band.DataType))
        flags = band.GetMaskFlags()
        has_mask = not flags & (gdal.GMF_ALL_VALID | gdal.GMF_ALPHA) and flags != gdal.GMF_NODATA
        own_mask = f"mask,{1 if flags & gdal.GMF_PER_DATASET else number}"
        inspected.append(
            FileBand(
                number,
                label if len(bands) > 1 else "",
                dtype,
                _nodata_ranges(band, number, dtype, raster),
                band.GetNoDataValue() is not None or number in raster.nodata,
                band.GetScale() or 1.0,
                band.GetOffset() or 0.0,
                own_mask if has_mask else str(alpha[0]) if alpha else "",
                _is_colourful(band.GetColorTable()),
            )
        )
    return tuple(inspected)


def _label(band: gdal.Band) -> str:
    """Tools that stack files describe a band by its file's path."""
    return Raster("", printable(band.GetDescription()).strip()).title


def _is_colourful(table: gdal.ColorTable | None) -> bool:
    """A ramp of greys belongs to measurements."""
    entries = range(table.GetCount()) if table else ()
    return any(len(set(table.GetColorEntry(entry)[:3])) > 1 for entry in entries if table)


def _nodata_ranges(
    band: gdal.Band, number: int, dtype: np.dtype, raster: Raster
) -> tuple[Range, ...]:
    ranges = list(raster.nodata.get(number, ()))
    declared = band.GetNoDataValue()
    if declared is not None and number not in raster.ignore_file_nodata:
        ranges.append((declared, declared))

    def as_stored(value: float) -> float:
        """-9999.9 in a Float32 file is not the double -9999.9."""
        bounded = min(max(float(value), -LARGEST_VALUE), LARGEST_VALUE)
        return float(dtype.type(bounded)) if dtype.kind == "f" else bounded

    return tuple((as_stored(low), as_stored(high)) for low, high in ranges if not math.isnan(low))
