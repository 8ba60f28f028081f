"""Result rasters: tiled, compressed GeoTIFFs that carry their legend and style."""

from __future__ import annotations

import glob
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from osgeo import gdal, gdal_array

from ..base.defaults import EXTENSIONS
from ..base.errors import InputError, OutputError
from ..base.staging import PathLike, Staging, file_identity
from ..targets.legend import Legend
from .access import gdal_errors, open_raster, thread_options
from .grid import Grid, Window
from .source import Source
from .styles import even_stops, gradient_style, paletted_style

THRESHOLD_ITEM = "TERRAGLASS_THRESHOLD"
_CAUTIONS_ITEM, _CHANGE_ITEM = "TERRAGLASS_CAUTIONS", "TERRAGLASS_CHANGE"
_RESULT_MARK = ("TERRAGLASS", "result")
_FOR_CLASSES = ("COMPRESS=DEFLATE", "ZLEVEL=1")  # which every program reads
# On floating-point values DEFLATE gives the same size, and takes five times as long.
_FOR_VALUES = ("COMPRESS=ZSTD", "ZSTD_LEVEL=1")

SENSOR_ITEM = "TERRAGLASS_SENSOR"
_SIDECARS = (".ovr", ".msk", ".msk.ovr", ".vat.dbf", ".vat.cpg", ".ovr.aux.xml", ".aux")


@dataclass(frozen=True)
class Layout:
    """What a result raster holds."""

    band_names: Sequence[str]
    dtype: np.dtype
    nodata: float
    legend: Legend | None = None
    style: str = ""  # the .qml
    dates: Sequence[str] = ()  # of the bands, in ISO form; kept in their metadata as DATE
    sensor: str = ""  # whose band numbers the names hold; kept in the metadata as SENSOR_ITEM
    threshold: float | None = None  # for two classes' probabilities: that which gives the second
    cautions: Sequence[str] = ()  # doubts about the map, which whoever assesses it must hear
    is_change: bool = False  # whether its classes tell what changed between two dates

    @classmethod
    def of_classes(cls, legend: Legend, band_names: Sequence[str] = ("Class",)) -> Layout:
        """Return a layout in the narrowest type that holds every code and a nodata value."""
        codes = legend.codes
        for dtype in ("uint8", "uint16", "int16", "int32"):
            low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
            free = [value for value in (low, high) if value not in codes]
            if free and low <= codes.min() and codes.max() <= high:
                break
        return cls(band_names, np.dtype(dtype), int(free[0]), legend, paletted_style(legend))

    @classmethod
    def of_values(cls, band_names: Sequence[str], style: str = "") -> Layout:
        """Return a Float32 layout, styled from 0 to 1 unless told otherwise."""
        style = style or gradient_style(even_stops(0, 1))
        return cls(band_names, np.dtype(np.float32), math.nan, None, style)

    @property
    def cell_bytes(self) -> int:
        return len(self.band_names) * self.dtype.itemsize


class GeoTiffWriter:
    """Writes one raster in a `with` block. Its files take their places when `staging` ends."""

    def __init__(
        self,
        staging: Staging,
        path: PathLike,
        grid: Grid,
        layout: Layout,
        window_size: tuple[int, int] = (256, 256),
        is_result: bool = True,
    ) -> None:
        """`window_size` is the (width, height) that will be written: tiles are cut to divide it."""
        self._path = check_raster_path(path)
        self._failure = f"“{path}” cannot be written; the disk may be full"
        self._temporary, self._has_legend = staging.reserve(path), layout.legend is not None
        staging.sidecar(path, ".aux.xml")
        for sidecar in stale_sidecars(self._path):
            staging.remove(sidecar)
        self._staging = staging
        self.restyle(layout.style)

        tile_width, tile_height = tile_size(window_size, grid)
        options = ["TILED=YES", f"BLOCKXSIZE={tile_width}", f"BLOCKYSIZE={tile_height}"]
        options += ["INTERLEAVE=BAND", "BIGTIFF=IF_SAFER"]
        options += _FOR_VALUES if layout.dtype.kind == "f" else _FOR_CLASSES
        # A sparse file is not filled on closing, so a cancel is prompt. No tile is left out.
        options += ["SPARSE_OK=TRUE", "@WRITE_EMPTY_TILES_SYNCHRONOUSLY=TRUE"]
        size = (grid.width, grid.height, len(layout.band_names))
        data_type = gdal_array.NumericTypeCodeToGDALTypeCode(layout.dtype.type)
        with gdal_errors(self._failure, OutputError), thread_options(GDAL_PAM_ENABLED="YES"):
            self._dataset = gdal.GetDriverByName("GTiff").Create(
                str(self._temporary), *size, data_type, options
            )
            self._dataset.SetGeoTransform(grid.transform)
            if is_result:
                self._dataset.SetMetadataItem(*_RESULT_MARK)
            if layout.threshold is not None:
                self._dataset.SetMetadataItem(THRESHOLD_ITEM, repr(layout.threshold))
            if layout.cautions:
                self._dataset.SetMetadataItem(_CAUTIONS_ITEM, "\n".join(layout.cautions))
            if layout.is_change:
                self._dataset.SetMetadataItem(_CHANGE_ITEM, "YES")
            if layout.sensor:
                self._dataset.SetMetadataItem(SENSOR_ITEM, layout.sensor)
            if grid.crs:
                self._dataset.SetProjection(grid.crs)
            for number, name in enumerate(layout.band_names, start=1):
                self._dataset.GetRasterBand(number).SetDescription(name)
                self._dataset.GetRasterBand(number).SetNoDataValue(layout.nodata)
            for number, date in enumerate(layout.dates, start=1):
                self._dataset.GetRasterBand(number).SetMetadataItem("DATE", date or None)
            if layout.legend:
                _attach_legend(self._dataset, layout.legend, layout.dtype)

    def __enter__(self) -> GeoTiffWriter:
        return self

    def __exit__(self, error_type: type | None, *details: object) -> None:
        try:
            with gdal_errors(self._failure, OutputError), thread_options(GDAL_PAM_ENABLED="YES"):
                try:
                    self._dataset.FlushCache()
                finally:
                    self._dataset = None
                if error_type is None:
                    _check_written(self._temporary, self._has_legend)
        except OutputError:
            if error_type is None:
                raise

    def restyle(self, style: str) -> None:
        self._staging.write_text(self._path.with_suffix(".qml"), style)

    def write(self, window: Window, values: np.ndarray, first_band: int = 1) -> None:
        """Write values of shape (bands, rows, columns)."""
        with gdal_errors(self._failure, OutputError):
            for number, plane in enumerate(values, start=first_band):
                band = self._dataset.GetRasterBand(number)
                band.WriteArray(plane, window.column, window.row)
                # Left in the cache, these blocks could be written out by any thread that reads.
                band.FlushCache()


def holds_a_result(uri: str) -> bool:
    """Whether Terraglass derived this raster, which may then carry the training labels."""
    name, value = _RESULT_MARK
    try:
        return open_raster(uri, uri).GetMetadataItem(name) == value
    except InputError:
        return False


def cautions_in(source: Source) -> list[str]:
    """Return the doubts that a map was written with."""
    dataset = open_raster(source.uri, source.name)
    return (dataset.GetMetadataItem(_CAUTIONS_ITEM) or "").splitlines()


def holds_change(source: Source) -> bool:
    return bool(open_raster(source.uri, source.name).GetMetadataItem(_CHANGE_ITEM))


def repeated_cautions(*sources: Source) -> tuple[str, ...]:
    return tuple(
        f"When “{source.name}” was made, this was found: {caution}"
        for source in sources
        for caution in cautions_in(source)
    )


def check_raster_path(path: PathLike) -> Path:
    path = Path(path)
    if path.suffix[1:].lower() not in EXTENSIONS:
        raise InputError(f"Rasters are written as GeoTIFF, so “{path}” must end in .tif.")
    refuse_replacing_a_style(path)
    return path


def _check_written(path: Path, has_legend: bool) -> None:
    """Check that every tile is whole: with libtiff 4.5, GDAL may not report a full disk."""
    dataset = gdal.OpenEx(str(path), gdal.OF_RASTER | gdal.OF_VERBOSE_ERROR)
    whole, tiles = Window(0, 0, dataset.RasterXSize, dataset.RasterYSize), []
    width, height = dataset.GetRasterBand(1).GetBlockSize()
    windows = list(whole.tiles(width, height))
    for number in range(1, dataset.RasterCount + 1):
        item = dataset.GetRasterBand(number).GetMetadataItem
        for window in windows:
            place = f"{window.column // width}_{window.row // height}"
            start = int(item(f"BLOCK_OFFSET_{place}", "TIFF") or 0)
            if start:
                tiles.append(
                    (start, start + int(item(f"BLOCK_SIZE_{place}", "TIFF")), number, window)
                )
    tiles.sort()
    # Whatever is written after lost bytes lands on the place that was meant for them.
    starts = [*(tile[0] for tile in tiles[1:]), path.stat().st_size]
    if any(tile[1] > start for tile, start in zip(tiles, starts)):
        raise RuntimeError("some of its tiles are cut short")
    for _, _, number, window in tiles[-1:]:
        dataset.GetRasterBand(number).ReadRaster(*window)
    if has_legend and dataset.GetRasterBand(1).GetDefaultRAT() is None:
        raise RuntimeError("its legend is cut short")


def tile_size(window_size: tuple[int, int], grid: Grid) -> tuple[int, int]:
    """Return the (width, height) of a file's tiles, which divide those of the windows written."""
    return _tile_side(window_size[0], grid.width), _tile_side(window_size[1], grid.height)


def _tile_side(window_side: int, grid_side: int) -> int:
    if window_side >= grid_side:
        return min(256, math.ceil(grid_side / 16) * 16)
    return next((side for side in range(256, 0, -16) if window_side % side == 0), 256)


def _attach_legend(dataset: gdal.Dataset, legend: Legend, dtype: np.dtype) -> None:
    table = gdal.RasterAttributeTable()
    table.CreateColumn("Value", gdal.GFT_Integer, gdal.GFU_MinMax)
    table.CreateColumn("Class", gdal.GFT_String, gdal.GFU_Name)
    for name, usage in (("Red", gdal.GFU_Red), ("Green", gdal.GFU_Green), ("Blue", gdal.GFU_Blue)):
        table.CreateColumn(name, gdal.GFT_Integer, usage)
    colours = gdal.ColorTable()
    for row, (entry, rgb) in enumerate(zip(legend.classes, legend.rgb.tolist())):
        table.SetValueAsInt(row, 0, entry.code)
        table.SetValueAsString(row, 1, entry.name)
        for column, channel in enumerate(rgb, start=2):
            table.SetValueAsInt(row, column, channel)
        if dtype == np.uint8:
            colours.SetColorEntry(entry.code, (*rgb, 255))
    band = dataset.GetRasterBand(1)
    band.SetDefaultRAT(table)
    if dtype == np.uint8 and dataset.RasterCount == 1:
        band.SetColorTable(colours)


def refuse_replacing_a_style(path: Path) -> None:
    style = path.with_suffix(".qml")
    if style.is_file() and b"<renderer-v2" in style.read_bytes():
        raise _style_clash(path, "a vector layer")
    if style.is_file() and not path.exists():
        for other in path.parent.glob(f"{glob.escape(path.stem)}.*"):
            if other.with_suffix(".qml") == style and _open_quietly(other):
                raise _style_clash(path, f"“{other.name}”")


def refuse_shared_styles(outputs: Sequence[Path], inputs: Sequence[str]) -> None:
    """Refuse a name such as scene.tif beside scene.jp2: QGIS would give both one style."""
    styled = {file_identity(Path(path).with_suffix(".qml")): Path(path) for path in inputs}
    for path in outputs:
        other = styled.setdefault(file_identity(path.with_suffix(".qml")), path)
        if other is not path:
            raise _style_clash(path, f"“{other.name}”")


def stale_sidecars(path: Path) -> list[Path]:
    """Return the files that would give an earlier raster's overviews or legend to a new one."""
    stale = [Path(f"{path}{suffix}") for suffix in _SIDECARS]
    # Erdas-style pyramids drop the extension, and say inside whose they are.
    pyramids = path.with_suffix(".aux")
    dataset = _open_quietly(pyramids) if pyramids.exists() else None
    if dataset and dataset.GetMetadataItem("HFA_DEPENDENT_FILE", "HFA") == path.name:
        stale.append(pyramids)
    return stale


def _style_clash(path: Path, owner: str) -> InputError:
    return InputError(
        f"The style of “{path.name}” would be “{path.with_suffix('.qml')}”, which also styles "
        f"{owner}. Choose another name."
    )


def _open_quietly(path: Path) -> gdal.Dataset | None:
    with suppress(InputError), gdal_errors("Not a raster"):
        return gdal.OpenEx(str(path), gdal.OF_RASTER)
    return None
