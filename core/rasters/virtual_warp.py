"""The VRT that puts bands on another grid, computed by GDAL as it is read.

It is written as XML because `gdal.Warp` can target only north-up grids.
"""

from __future__ import annotations

import math
import uuid
from collections.abc import Sequence

import numpy as np
from osgeo import gdal

from .grid import Grid, needs_reprojection
from .source import LARGEST_VALUE, FileBand, Range, Source

Element = list  # GDAL's XML tree: the node's type, its name, and then its children
NEAREST, BILINEAR, AVERAGE = "NearestNeighbour", "Bilinear", "Average"


def warped_vrt(
    source: Source,
    bands: Sequence[FileBand],
    grid: Grid,
    resampling: str,
    fineness: float,
    thin: int,
) -> str:
    """Real-valued bands on `grid`, with NaN for nodata. Only every `thin`th source cell is read."""
    wide = any(band.dtype.itemsize > 2 and band.dtype != np.float32 for band in bands)
    data_type = "Float64" if wide else "Float32"
    size = (math.ceil(source.grid.height / thin), math.ceil(source.grid.width / thin))
    thinned = source.grid.cropped(source.grid.window, size)

    root = _dataset(grid, subClass="VRTWarpedDataset")
    for number in range(1, len(bands) + 1):
        _add(root, "VRTRasterBand", dataType=data_type, band=number, subClass="VRTWarpedRasterBand")
    # GDAL warps a block from all of its source cells at once, so finer sources get smaller blocks.
    side = 1024 / max(fineness / thin, 1) / math.sqrt(len(bands))
    for name in ("BlockXSize", "BlockYSize"):
        _add(root, name, int(np.clip(2 ** math.floor(math.log2(side)), 4, 256)))

    options = _add(root, "GDALWarpOptions")
    _add(options, "ResampleAlg", resampling)
    _add(options, "WorkingDataType", data_type)
    _add(options, "Option", "NO_DATA", name="INIT_DEST")
    _add(options, "Option", "NO", name="ERROR_OUT_IF_EMPTY_SOURCE_WINDOW")
    if resampling == BILINEAR:
        # Otherwise GDAL guesses each block's scale, and blurs the blocks at the edges differently.
        _add(options, "Option", 1, name="XSCALE")
        _add(options, "Option", 1, name="YSCALE")
    _add(options, "SourceDataset", _cleaned_vrt(source, bands, thinned, data_type))
    _add_transformer(_add(options, "Transformer"), thinned, grid)
    band_list = _add(options, "BandList")
    for number in range(1, len(bands) + 1):
        mapping = _add(band_list, "BandMapping", src=number, dst=number)
        _add(mapping, "SrcNoDataReal", "nan")
        _add(mapping, "DstNoDataReal", "nan")
    return gdal.SerializeXMLTree(root)


def _cleaned_vrt(source: Source, bands: Sequence[FileBand], grid: Grid, data_type: str) -> str:
    """The source with every kind of nodata made NaN, so that none is blended into its neighbours.

    Each band is its values plus a look-up that gives 0 for a good value and NaN for a bad one.
    """
    root = _dataset(grid)
    # GDAL shares datasets of the same name, which two threads must not do.
    _add(_add(root, "Metadata"), "MDI", uuid.uuid4().hex, key="HANDLE")
    for number, band in enumerate(bands, start=1):
        terms = [(str(band.number), "")]
        if band.nodata or band.dtype.kind == "f":
            terms.append((str(band.number), _poison_table(band.nodata)))
        if band.mask:
            terms.append((band.mask, "0:nan,1:0"))
        kind = "VRTDerivedRasterBand" if len(terms) > 1 else "VRTSourcedRasterBand"
        element = _add(root, "VRTRasterBand", dataType=data_type, band=number, subClass=kind)
        if len(terms) > 1:
            _add(element, "PixelFunctionType", "sum")
            _add(element, "SourceTransferType", data_type)
        for source_band, table in terms:
            term = _add(element, "ComplexSource" if table else "SimpleSource")
            _add(term, "SourceFilename", source.uri)
            _add(term, "SourceBand", source_band)
            for name, extent in (("SrcRect", source.grid), ("DstRect", grid)):
                _add(term, name, xOff=0, yOff=0, xSize=extent.width, ySize=extent.height)
            if table:
                _add(term, "LUT", table)
    return gdal.SerializeXMLTree(root)


def _poison_table(nodata: Sequence[Range]) -> str:
    merged = [[-math.inf, -LARGEST_VALUE]]
    for low, high in sorted([*nodata, (LARGEST_VALUE, math.inf)]):
        if low <= merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], high)
        else:
            merged.append([low, high])
    steps = []
    for (_, bad_until), (bad_from, _) in zip(merged, merged[1:]):
        good = math.nextafter(bad_until, math.inf), math.nextafter(bad_from, -math.inf)
        steps += [f"{bad_until!r}:nan", f"{good[0]!r}:0", f"{good[1]!r}:0", f"{bad_from!r}:nan"]
    return ",".join(steps)


def _add_transformer(parent: Element, source: Grid, target: Grid) -> None:
    approximate = _add(parent, "ApproxTransformer")
    _add(approximate, "MaxError", 0.01)
    exact = _add(_add(approximate, "BaseTransformer"), "GenImgProjTransformer")
    for side, grid in (("Src", source), ("Dst", target)):
        _add(exact, f"{side}GeoTransform", _numbers(grid.transform))
        _add(exact, f"{side}InvGeoTransform", _numbers(gdal.InvGeoTransform(grid.transform)))
    if needs_reprojection(source.crs, target.crs):
        reprojection = _add(_add(exact, "ReprojectTransformer"), "ReprojectionTransformer")
        _add(reprojection, "SourceSRS", source.crs)
        _add(reprojection, "TargetSRS", target.crs)


def _dataset(grid: Grid, **attributes: str) -> Element:
    return _add([], "VRTDataset", rasterXSize=grid.width, rasterYSize=grid.height, **attributes)


def _add(parent: Element, tag: str, text: object = None, **attributes: object) -> Element:
    element: Element = [gdal.CXT_Element, tag]
    for name, value in attributes.items():
        element.append([gdal.CXT_Attribute, name, [gdal.CXT_Text, str(value)]])
    if text is not None:
        element.append([gdal.CXT_Text, str(text)])
    parent.append(element)
    return element


def _numbers(values: Sequence[float]) -> str:
    return ",".join(repr(float(value)) for value in values)
