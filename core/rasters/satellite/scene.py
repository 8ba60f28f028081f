"""A product as one raster of reflectance without clouds, and the VRT that says so to GDAL."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from osgeo import gdal

from ...base.errors import InputError
from ...base.wording import listed
from ..access import open_raster
from ..grid import Grid, Window
from ..quality import NO_MASK, MaskRule
from ..vrt import Element, add, children, dataset_element, descendants, numbers, parse_xml, text_of
from .files import exists, file_on_disk, one_product_at, size_of
from .metadata import Metadata, read_metadata

# A band's file of another format, such as a VRT, could point anywhere.
_DRIVERS = ("GTiff", "JP2OpenJPEG", "JP2KAK", "JP2ECW", "JP2MrSID", "JP2Grok")
_DOMAIN = "TERRAGLASS_SCENE"
_COLOURS = ("red", "green", "blue")
_QUALITY_VALUES = 2**16
_SMALLEST_OVERVIEW = 256  # cells a side


class BandFile(NamedTuple):
    """One band of a product's file."""

    path: str
    number: int
    data_type: str  # as GDAL names it
    size: tuple[int, int]  # width, height
    block: tuple[int, int]
    place: tuple[float, ...]  # in the scene's cells: column, row, width, height

    @property
    def is_jpeg_2000(self) -> bool:
        return self.path.endswith(".jp2")


class SceneBand(NamedTuple):
    measure: str
    number: str  # the sensor's
    file: BandFile
    scale: float
    offset: float
    nodata: float
    is_optional: bool = False


@dataclass(frozen=True)
class SatelliteScene:
    name: str
    time: datetime
    level: str  # of the reflectance
    grid: Grid
    bands: tuple[SceneBand, ...]
    quality: tuple[BandFile, ...] = ()  # each masks the cells for which `cloud_table` gives NaN
    cloud_table: str = ""  # a VRT's look-up table
    masking: str = ""  # what that leaves out, in words; empty if the product has no quality band
    missing: str = ""  # the bands that its metadata lists and its download lacks

    @classmethod
    def open(cls, path: str, mask_values: str = "") -> SatelliteScene:
        """Open a product with the bands that it has."""
        metadata = read_metadata(one_product_at(path))
        found = [(band, _first_of(band.paths)) for band in metadata.bands]
        is_usual = metadata.sensor.bands.__contains__
        missing = [band.measure for band, file in found if not file and is_usual(band.number)]
        opened = [(band, _open(file), file) for band, file in found if file]
        if not opened:
            raise InputError(
                f"“{metadata.name}” has none of the files that its metadata lists. Keep their "
                "names, and unpack an archive that was not made by the product's provider."
            )
        usual = [dataset for band, dataset, _ in opened if is_usual(band.number)] or [opened[0][1]]
        grid = _grid_of(max(usual, key=lambda dataset: dataset.RasterXSize))
        bands = tuple(
            SceneBand(
                *band[:2], _placed(file, dataset, 1, grid), *band[3:], not is_usual(band.number)
            )
            for band, dataset, file in opened
        )
        clouds = _clouds(metadata, mask_values, grid)
        return cls(
            metadata.name, metadata.time, metadata.level, grid, bands, *clouds, listed(missing)
        )

    @classmethod
    def of_vrt(cls, dataset: gdal.Dataset) -> SatelliteScene | None:
        """Return the scene behind a VRT that `as_vrt` wrote, or None for any other raster."""
        items = dataset.GetMetadata(_DOMAIN) if dataset.GetDriver().ShortName == "VRT" else {}
        if not items:
            return None
        root = parse_xml(dataset.GetMetadata("xml:VRT")[0], "VRT")
        folder = os.path.dirname(os.path.abspath(dataset.GetDescription()))
        for path in (_path_in(it, folder) for it in descendants(root, "ComplexSource")):
            if not exists(path):
                raise InputError(
                    f"The scene “{items.get('NAME')}” cannot be read, because "
                    f"“{file_on_disk(path)}” has moved or is gone. Put it back, or open it again."
                )
        try:
            elements, grid = list(descendants(root, "VRTRasterBand")), _grid_of(dataset)
            bands = tuple(_band_in(element, folder, grid) for element in elements)
            masks = _sources_in(elements[0])[1:]
            quality = tuple(_file_in(mask, folder, grid) for mask in masks)
            table = text_of(masks[0], "LUT") if masks else ""
            time = datetime.fromisoformat(items["TIME"])
            texts = [items.get(key, "") for key in ("MASKING", "MISSING")]
            return cls(items["NAME"], time, items["LEVEL"], grid, bands, quality, table, *texts)
        except (LookupError, ValueError):
            return None  # another program has changed it, and GDAL reads it as it now stands

    def with_only(self, measures: Sequence[str]) -> SatelliteScene:
        bands = {band.measure: band for band in self.bands}
        return replace(self, bands=tuple(bands[measure] for measure in measures))

    @property
    def files(self) -> list[str]:
        files = [*(band.file for band in self.bands), *self.quality]
        return list(dict.fromkeys(file_on_disk(file.path) for file in files))

    def as_vrt(self, folder: Path | None = None) -> str:
        """Return a VRT with NaN for nodata and clouds. Files below `folder` get relative paths."""
        root = dataset_element(self.grid.width, self.grid.height)
        add(root, "SRS", self.grid.crs)
        add(root, "GeoTransform", numbers(self.grid.transform))
        add(add(root, "Metadata"), "MDI", self.time.isoformat(), key="ACQUISITION_DATE")
        items = add(root, "Metadata", domain=_DOMAIN)
        for key in ("name", "time", "level", "masking", "missing"):
            add(items, "MDI", getattr(self, key), key=key.upper())
        function = _pixel_function(self.cloud_table)
        kind = "VRTDerivedRasterBand" if function else "VRTSourcedRasterBand"
        for number, band in enumerate(self.bands, start=1):
            element = add(root, "VRTRasterBand", band=number, dataType="Float32", subClass=kind)
            add(element, "Description", band.measure)
            add(add(element, "Metadata"), "MDI", band.number, key="SENSOR_BAND")
            add(element, "NoDataValue", "nan")
            if band.measure in _COLOURS:
                add(element, "ColorInterp", band.measure.title())
            if function:
                add(element, "PixelFunctionType", function)
            source = _add_source(element, band.file, folder)
            add(source, "ScaleOffset", repr(band.offset))
            add(source, "ScaleRatio", repr(band.scale))
            add(source, "NODATA", repr(band.nodata))
            for file in self.quality:
                mask = _add_source(element, file, folder)
                add(mask, "LUT", self.cloud_table)
                if not function:
                    add(mask, "NODATA", 0)
        steps = [2**n for n in range(1, 9) if self.grid.width >= 2**n * _SMALLEST_OVERVIEW]
        if steps:  # without them, QGIS would decode the whole scene for its statistics
            add(root, "OverviewList", " ".join(map(str, steps)))
        return gdal.SerializeXMLTree(root)


@lru_cache(maxsize=8)
def cloudy_values(cloud_table: str) -> np.ndarray:
    """Return, for each value of a quality band, whether the look-up table makes it NaN."""
    values, results = zip(*(entry.split(":") for entry in cloud_table.split(",")))
    is_nan = ["nan" in result.lower() for result in results]
    return np.interp(np.arange(_QUALITY_VALUES), list(map(float, values)), is_nan) > 0


@lru_cache(maxsize=8)
def _cloud_table(rule: MaskRule, count: int) -> str:
    """Return a look-up table that gives NaN for the masked among `count` values, and else 0."""
    masked = rule.covers(np.arange(count))
    differs = masked[1:] != masked[:-1]
    starts, ends = np.append(True, differs), np.append(differs, True)
    # GDAL interpolates, so one NaN serves for all the values between two that are clear.
    steps = np.flatnonzero(starts | (ends & ~masked))
    return ",".join(f"{value}:{'nan' if masked[value] else 0}" for value in steps.tolist())


def _pixel_function(cloud_table: str) -> str:
    """Return how a band takes its mask: "diff", or "" where masks of 0 for clear lie over it.

    A sum would take any number of masks, but from GDAL 3.12 it passes over NaN.
    """
    return "" if cloud_table in ("", "0:0,1:nan") else "diff"


def _clouds(metadata: Metadata, stated: str, grid: Grid) -> tuple[tuple[BandFile, ...], str, str]:
    """Return the `quality`, `cloud_table` and `masking` of a scene."""
    declared, path = metadata.quality, _first_of(metadata.quality.paths)
    if stated.strip().casefold() == NO_MASK:
        return (), "", "Its clouds are kept"
    if not path:
        return (), "", ""
    rule, dataset = MaskRule.parse(stated.strip() or declared.rule), _open(path)
    is_byte = dataset.GetRasterBand(1).DataType == gdal.GDT_Byte
    table = _cloud_table(rule, 2**8 if is_byte else _QUALITY_VALUES)
    own = declared.bands[: 1 if _pixel_function(table) else dataset.RasterCount]
    files = tuple(_placed(path, dataset, number, grid) for number in own)
    return files, table, f"Its quality band leaves out the cells where {rule.description}"


def _first_of(paths: Sequence[str]) -> str:
    """Return the first file that has come. A download that broke off may leave empty ones."""
    return next((path for path in paths if size_of(path)), "")


def _open(path: str) -> gdal.Dataset:
    name = posixpath.basename(path)
    dataset = open_raster(path, name, drivers=_DRIVERS)
    if dataset.GetGeoTransform(can_return_null=True) is None:
        raise InputError(f"“{name}” does not say where it lies. Download the product again.")
    return dataset


def _grid_of(dataset: gdal.Dataset) -> Grid:
    size = dataset.RasterXSize, dataset.RasterYSize
    return Grid(*size, dataset.GetGeoTransform(), dataset.GetProjection())


def _placed(path: str, dataset: gdal.Dataset, number: int, grid: Grid) -> BandFile:
    own, band = _grid_of(dataset), dataset.GetRasterBand(number)
    corners = own.to_map(np.array([0, own.width]), np.array([0, own.height]))
    (left, right), (top, bottom) = np.round(grid.to_cells(*corners), 4).tolist()
    place = left, top, right - left, bottom - top
    if not np.allclose(place, grid.window, rtol=0, atol=max(1, place[2] / own.width)):
        name = posixpath.basename(path)
        raise InputError(f"“{name}” covers another place than the other bands of its product.")
    data_type, block = gdal.GetDataTypeName(band.DataType), tuple(band.GetBlockSize())
    return BandFile(path, number, data_type, (own.width, own.height), block, place)


def _add_source(band: Element, file: BandFile, folder: Path | None) -> Element:
    source, path = add(band, "ComplexSource"), Path(file.path)
    is_below = folder is not None and folder in path.parents
    name = path.relative_to(folder).as_posix() if folder and is_below else file.path
    add(source, "SourceFilename", name, relativeToVRT=int(is_below))
    add(source, "SourceBand", file.number)
    sizes = zip(("RasterXSize", "RasterYSize", "BlockXSize", "BlockYSize"), file.size + file.block)
    add(source, "SourceProperties", DataType=file.data_type, **dict(sizes))
    for tag, box in (("SrcRect", Window(0, 0, *file.size)), ("DstRect", file.place)):
        add(source, tag, **dict(zip(("xOff", "yOff", "xSize", "ySize"), box)))
    return source


def _band_in(element: Element, folder: str, grid: Grid) -> SceneBand:
    source, *masks = _sources_in(element)
    function = "".join(map(text_of, descendants(element, "PixelFunctionType")))
    if function != _pixel_function(text_of(masks[0], "LUT") if masks else ""):
        raise ValueError("the band is computed in another way")
    scale, offset, nodata = (
        float(text_of(source, it)) for it in ("ScaleRatio", "ScaleOffset", "NODATA")
    )
    (number,) = (it for it in descendants(element, "MDI") if text_of(it, "key") == "SENSOR_BAND")
    file = _file_in(source, folder, grid)
    return SceneBand(text_of(element, "Description"), text_of(number), file, scale, offset, nodata)


def _sources_in(band: Element) -> list[Element]:
    return [it for it in children(band) if it[1].endswith("Source")]


def _file_in(source: Element, folder: str, grid: Grid) -> BandFile:
    path = _path_in(source, folder)
    return _placed(path, _open(path), int(text_of(source, "SourceBand")), grid)


def _path_in(source: Element, folder: str) -> str:
    path = text_of(source, "SourceFilename")
    return os.path.join(folder, path) if text_of(source, "relativeToVRT") == "1" else path
