"""The VRT that puts bands on another grid, computed by GDAL as it is read.

It is written as XML because `gdal.Warp` can target only north-up grids.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from osgeo import gdal

from .grid import Grid, Window, needs_reprojection
from .source import LARGEST_VALUE, FileBand, Range, Source
from .vrt import Element, add, add_metadata, dataset_element, numbers

NEAREST, BILINEAR, AVERAGE = "NearestNeighbour", "Bilinear", "Average"


def warped_vrt(
    source: Source,
    bands: Sequence[FileBand],
    grid: Grid,
    resampling: str,
    fineness: float,
    thin: int,
) -> str:
    """Return real-valued bands on `grid`, with NaN for nodata, from every `thin`th source cell."""
    wide = any(band.dtype.itemsize > 2 and band.dtype != np.float32 for band in bands)
    data_type = "Float64" if wide else "Float32"
    size = (math.ceil(source.grid.height / thin), math.ceil(source.grid.width / thin))
    thinned = source.grid.cropped(source.grid.window, size)

    root = dataset_element(grid.width, grid.height, subClass="VRTWarpedDataset")
    for number in range(1, len(bands) + 1):
        add(root, "VRTRasterBand", dataType=data_type, band=number, subClass="VRTWarpedRasterBand")
    # GDAL warps a block from all of its source cells at once, so finer sources get smaller blocks.
    side = 1024 / max(fineness / thin, 1) / math.sqrt(len(bands))
    for name in ("BlockXSize", "BlockYSize"):
        add(root, name, int(np.clip(2 ** math.floor(math.log2(side)), 4, 256)))

    options = add(root, "GDALWarpOptions")
    add(options, "ResampleAlg", resampling)
    add(options, "WorkingDataType", data_type)
    add(options, "Option", "NO_DATA", name="INIT_DEST")
    add(options, "Option", "NO", name="ERROR_OUT_IF_EMPTY_SOURCE_WINDOW")
    if resampling == BILINEAR:
        # Otherwise GDAL guesses each block's scale, and blurs the blocks at the edges differently.
        add(options, "Option", 1, name="XSCALE")
        add(options, "Option", 1, name="YSCALE")
    add(options, "SourceDataset", _cleaned_vrt(source, bands, thinned, data_type))
    _add_transformer(add(options, "Transformer"), thinned, grid)
    band_list = add(options, "BandList")
    for number in range(1, len(bands) + 1):
        mapping = add(band_list, "BandMapping", src=number, dst=number)
        add(mapping, "SrcNoDataReal", "nan")
        add(mapping, "DstNoDataReal", "nan")
    return gdal.SerializeXMLTree(root)


def joined_vrt(tiles: Sequence[tuple[Source, Sequence[FileBand], Window]], grid: Grid) -> str:
    """Return the bands of tiles as one Float64 raster, unpacked and with NaN for nodata.

    Each tile fills its window of the grid. The first that has data gives a cell.
    """
    root = dataset_element(grid.width, grid.height)
    add_metadata(root)
    cleaned = [_cleaned_vrt(tile, bands, tile.grid, "Float64") for tile, bands, _ in tiles]
    for index in range(len(tiles[0][1])):
        element = add(root, "VRTRasterBand", dataType="Float64", band=index + 1)
        add(element, "NoDataValue", "nan")
        for uri, (tile, bands, place) in reversed(list(zip(cleaned, tiles))):
            term = add(element, "ComplexSource")
            add(term, "SourceFilename", uri)
            add(term, "SourceBand", index + 1)
            for name, box in (("SrcRect", tile.grid.window), ("DstRect", place)):
                add(term, name, xOff=box.column, yOff=box.row, xSize=box.width, ySize=box.height)
            add(term, "NODATA", "nan")
            add(term, "ScaleOffset", repr(bands[index].offset))
            add(term, "ScaleRatio", repr(bands[index].scale))
    return gdal.SerializeXMLTree(root)


def _cleaned_vrt(source: Source, bands: Sequence[FileBand], grid: Grid, data_type: str) -> str:
    """Return the source with all nodata made NaN, so that none is blended into its neighbours.

    Each band is its values plus a look-up that gives 0 for a good value and NaN for a bad one.
    """
    root = dataset_element(grid.width, grid.height)
    add_metadata(root)
    filled = _fill_vrt(source, bands) if source.fills.in_all_bands is not None else ""
    for number, band in enumerate(bands, start=1):
        terms = [(source.uri, str(band.number), "")]
        if band.nodata or band.dtype.kind == "f":
            terms.append((source.uri, str(band.number), _nodata_table(band.nodata)))
        if band.mask:
            terms.append((source.uri, band.mask, "0:nan,1:0"))
        if filled:
            terms.append((filled, "mask,1", "0:nan,1:0"))
        kind = "VRTDerivedRasterBand" if len(terms) > 1 else "VRTSourcedRasterBand"
        element = add(root, "VRTRasterBand", dataType=data_type, band=number, subClass=kind)
        if len(terms) > 1:
            add(element, "PixelFunctionType", "sum")
            add(element, "SourceTransferType", data_type)
        for uri, source_band, table in terms:
            term = add(element, "ComplexSource" if table else "SimpleSource")
            add(term, "SourceFilename", uri)
            add(term, "SourceBand", source_band)
            for name, extent in (("SrcRect", source.grid), ("DstRect", grid)):
                add(term, name, xOff=0, yOff=0, xSize=extent.width, ySize=extent.height)
            if table:
                add(term, "LUT", table)
    return gdal.SerializeXMLTree(root)


def _fill_vrt(source: Source, bands: Sequence[FileBand]) -> str:
    """Return a raster whose mask band is 0 where all of these bands hold the source's fill."""
    root = dataset_element(source.grid.width, source.grid.height)
    add_metadata(root, NODATA_VALUES=" ".join([repr(source.fills.in_all_bands)] * len(bands)))
    for band in bands:
        term = add(add(root, "VRTRasterBand", dataType="Float32"), "SimpleSource")
        add(term, "SourceFilename", source.uri)
        add(term, "SourceBand", band.number)
    return gdal.SerializeXMLTree(root)


def _nodata_table(nodata: Sequence[Range]) -> str:
    """Return a look-up table that gives NaN for nodata, and 0 for other values."""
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
    approximate = add(parent, "ApproxTransformer")
    add(approximate, "MaxError", 0.01)
    exact = add(add(approximate, "BaseTransformer"), "GenImgProjTransformer")
    for side, grid in (("Src", source), ("Dst", target)):
        add(exact, f"{side}GeoTransform", numbers(grid.transform))
        add(exact, f"{side}InvGeoTransform", numbers(gdal.InvGeoTransform(grid.transform)))
    if needs_reprojection(source.crs, target.crs):
        reprojection = add(add(exact, "ReprojectTransformer"), "ReprojectionTransformer")
        add(reprojection, "SourceSRS", source.crs)
        add(reprojection, "TargetSRS", target.crs)
