"""Calling GDAL safely: errors in either exception mode, opening files, and the block cache."""

from __future__ import annotations

import ctypes
import math
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, Callable

from osgeo import gdal, ogr

from ..base.errors import InputError, TerraglassError
from ..base.parallel import BorrowedSetting
from ..base.wording import printable

_CACHE_BYTES = 64 * 2**20
# Where SQLite knows Unicode, GDAL says this of a sound layer named “forêt”, and then reads it.
_FALSE_ALARM = "Cannot find table"


class gdal_errors:  # noqa: N801
    """Raise `failure`, with GDAL's reason, if anything in the `with` block fails.

    QGIS 3.44 turns GDAL's exceptions on and 3.22 leaves them off. The handler is this thread's own.
    As a generator this would tie the caller's datasets into a cycle, and keep their files open.
    """

    def __init__(self, failure: str, error: type[TerraglassError] = InputError) -> None:
        self._failure, self._error = failure, error
        self._reasons: list[str | bytes] = []

    def __enter__(self) -> None:
        gdal.PushErrorHandler(self._note)

    def __exit__(self, kind: type | None, raised: BaseException | None, trace: object) -> None:
        gdal.PopErrorHandler()
        if isinstance(raised, RuntimeError):
            self._reasons.append(str(raised))
        elif isinstance(raised, UnicodeDecodeError):  # the bindings could not word their exception
            self._reasons.append(raised.object)
        # Without exceptions a failed call returns None, and the next line trips over it.
        elif raised is not None and not isinstance(raised, (AttributeError, TypeError)):
            return
        reasons = [printable(reason).strip() for reason in self._reasons]
        if any(raised or not reason.startswith(_FALSE_ALARM) for reason in reasons):
            told = next(filter(None, reasons), "GDAL gives no reason")
            raise self._error(f"{self._failure}: {told}") from None

    def _note(self, *report: Any) -> None:
        try:
            level, _, message = report
        except ValueError:
            # For a message that is not UTF-8, the bindings pass nothing and leave an exception
            # pending, which catching this one clears.
            level, message = gdal.GetLastErrorType(), gdal.GetLastErrorMsg()
        if level >= gdal.CE_Failure:
            self._reasons.append(message)


def layer_in(dataset: gdal.Dataset, key: str | int = 0) -> ogr.Layer:
    """Return a layer by its name or position, or None. No call on it raises the `_FALSE_ALARM`."""
    layer = dataset.GetLayer(key)
    try:
        if layer is not None:
            layer.GetLayerDefn()
    except RuntimeError as error:
        if not str(error).startswith(_FALSE_ALARM):
            raise
    return layer


@contextmanager
def thread_options(**options: str) -> Iterator[None]:
    """Set GDAL configuration options for this thread alone, and put them back afterwards."""
    get_option, set_option = _thread_option_functions()
    earlier = {name: get_option(name, None) for name in options}
    for name, value in options.items():
        set_option(name, value)
    try:
        yield
    finally:
        for name in earlier:
            set_option(name, earlier[name])


@cache
def _thread_option_functions() -> tuple[Callable[..., str | None], Callable[..., object]]:
    """Return GDAL's getter and setter of a thread's options.

    The Python bindings of GDAL 3.3 lack them, so there they come from the library itself.
    """
    if hasattr(gdal, "SetThreadLocalConfigOption"):
        return gdal.GetThreadLocalConfigOption, gdal.SetThreadLocalConfigOption
    # Except on Windows, a module also gives the functions of the libraries that it links to.
    library = ctypes.CDLL("gdal303" if os.name == "nt" else gdal._gdal.__file__)
    library.CPLGetThreadLocalConfigOption.restype = ctypes.c_char_p

    def get_option(name: str, default: None) -> str | None:
        value = library.CPLGetThreadLocalConfigOption(name.encode(), default)
        return None if value is None else value.decode()

    def set_option(name: str, value: str | None) -> None:
        encoded = None if value is None else value.encode()
        library.CPLSetThreadLocalConfigOption(name.encode(), encoded)

    return get_option, set_option


def open_raster(
    uri: str, name: str, options: Sequence[str] = (), drivers: Sequence[str] = ()
) -> gdal.Dataset:
    """Open a new handle. GDAL's handles must not be used by two threads at once."""
    only = {"allowed_drivers": list(drivers)} if drivers else {}
    # GeoTIFFs and warps settle their threads on opening, and ours keep the cores busy already.
    with gdal_errors(f"The raster “{name}” cannot be opened"), thread_options(GDAL_NUM_THREADS="1"):
        dataset = gdal.OpenEx(
            uri, gdal.OF_RASTER | gdal.OF_VERBOSE_ERROR, open_options=options, **only
        )
    if dataset is None:
        raise InputError(f"The raster “{name}” cannot be opened.")
    return dataset


def holds_several_rasters(path: str) -> bool:
    with suppress(InputError):
        return bool(open_raster(path, path).GetSubDatasets())
    return False


def files_behind(paths: Sequence[str]) -> set[str]:
    """Return these files, their sidecars and other parts, and the sources of all VRTs in them."""
    found, waiting = set(paths), list(paths)
    while waiting:
        with suppress(InputError), gdal_errors("Not a dataset"):
            dataset = gdal.OpenEx(waiting.pop())
            listed = set(dataset.GetFileList() or ()) if dataset else set()
            waiting += [path for path in listed - found if path.lower().endswith(".vrt")]
            found |= listed
    return found


def _limit_cache() -> Callable[[], object]:
    earlier = gdal.GetCacheMax()
    gdal.SetCacheMax(min(earlier, gdal.GetCacheUsed() + _CACHE_BYTES))
    return lambda: gdal.SetCacheMax(earlier)


# Left alone, GDAL would keep a twentieth of the machine's memory in blocks that we read only once.
SMALL_BLOCK_CACHE = BorrowedSetting(_limit_cache)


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
