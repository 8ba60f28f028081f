"""Finding the products in an archive or a folder, and reading their files without unpacking."""

from __future__ import annotations

import os
import posixpath
import re
import tarfile
from pathlib import Path

from osgeo import gdal

from ...base.errors import InputError
from ..access import gdal_errors

SENTINEL_METADATA = re.compile(r"MTD_MSIL(1C|2A)\.xml")
LANDSAT_METADATA = re.compile(r"L\w+_MTL\.(txt|xml|json)")
# HLS has no metadata file, so the name that its band files share stands for the product.
HLS_NAME = re.compile(r"HLS\.([LS]30)\.(T\w{5})\.(\d{7}T\d{6})\.v\d\.\d")

_ARCHIVES = {".zip": "/vsizip/", ".tar": "/vsitar/"}
_DOWNLOAD = re.compile(r"(S2[A-D]_MSI|L[CETOM]0\d_L[12]).*\.(zip|tar)")
_LARGEST_METADATA = 2**24  # bytes; a hundred times as much as any product has
_DEEPEST_BAND = 5  # folders, as in .SAFE/GRANULE/L2A_…/IMG_DATA/R10m


def products_at(path: str) -> list[str]:
    """Return the metadata file of each product that a path stands for, or none for another raster.

    The path is an archive, a product's folder, a folder of either, or a metadata file.
    """
    name, suffix = os.path.basename(path), os.path.splitext(path)[1].lower()
    if _is_metadata(name) or HLS_NAME.fullmatch(name):
        return [_absolute(path)]
    if name == "manifest.safe":
        return products_at(os.path.dirname(os.path.abspath(path)))
    if suffix in _ARCHIVES and os.path.isfile(path):
        archive = _ARCHIVES[suffix] + _absolute(path)
        return _products_among([f"{archive}/{member}" for member in _members(archive, path)])
    if not os.path.isdir(path):
        return []
    entries = _listing(_absolute(path))
    below = (file for entry in entries if os.path.isdir(entry) for file in _listing(entry))
    packed = [it for it in entries if _DOWNLOAD.fullmatch(posixpath.basename(it))]
    found = _products_among(entries) or _products_among(list(below))
    return found or [product for archive in sorted(packed) for product in products_at(archive)]


def one_product_at(path: str) -> str:
    """Return the metadata of the one product at a path, or of the one that a band file is of."""
    products = products_at(path) or (products_beside(path)[:1] if exists(path) else [])
    if len(products) == 1:
        return products[0]
    name = os.path.basename(os.path.abspath(path))
    found = f"holds {len(products):,} products" if products else "is no product that is known"
    raise InputError(
        f"“{name}” {found if exists(path) else 'does not exist'}. Choose the ZIP or the tar, the "
        "folder, or the MTD or MTL file of one product of Sentinel-2, Landsat Collection 2 or HLS."
    )


def is_product(path: str) -> bool:
    """Return whether a path is to be opened as a product. A damaged archive is, to say so."""
    try:
        return bool(products_at(path))
    except InputError:
        return True


def products_beside(path: str) -> list[str]:
    """Return the products that a band's file may be part of, by its name and its folders."""
    folder, name = posixpath.split(_absolute(path))
    if stem := HLS_NAME.match(name):
        return [f"{folder}/{stem[0]}"]
    if stem := re.match(r"L\w{3}_\w{4}_\d{6}_\d{8}_\d{8}_\d\d_\w\w", name):
        names = [f"{folder}/{stem[0]}_MTL.{suffix}" for suffix in ("txt", "xml", "json")]
        return list(filter(exists, names))[:1]
    names = []
    for _ in range(_DEEPEST_BAND if re.match(r"(L2A_)?T\d\d[A-Z]{3}_|MTD_MSIL", name) else 0):
        names += [f"{folder}/MTD_MSIL{level}.xml" for level in ("2A", "1C")]
        folder = posixpath.dirname(folder)
    return list(filter(exists, names))


def file_on_disk(path: str) -> str:
    """Return the archive that holds a file, or else the file itself."""
    inside = re.match(r"(?i)/vsi(?:zip|tar)/(.*\.(?:zip|tar))/", path)
    return inside[1] if inside else path


def exists(path: str) -> bool:
    return gdal.VSIStatL(path) is not None


def size_of(path: str) -> int:
    status = gdal.VSIStatL(path)
    return status.size if status else 0


def stamp(path: str) -> object:
    """Return what changes when a file does."""
    status = gdal.VSIStatL(path)
    return status and (status.mtime, status.size)


def read_text(path: str) -> str:
    failure = f"“{posixpath.basename(path)}” cannot be read"
    size = size_of(path)
    if not 0 < size <= _LARGEST_METADATA:
        raise InputError(f"{failure}: it is missing, empty, or too large to be metadata.")
    with gdal_errors(failure):
        file = gdal.VSIFOpenL(path, "rb")
        if file is None:
            raise InputError(f"{failure}. Check that you may open it.")
        try:
            return bytes(gdal.VSIFReadL(1, size, file) or b"").decode("utf-8-sig", "replace")
        finally:
            gdal.VSIFCloseL(file)


def listed_file(metadata: str, relative: str) -> str:
    """Return the path of a file that the metadata lists. It must lie inside the product."""
    if not re.fullmatch(r"[\w.-]+(/[\w.-]+)*", relative) or ".." in relative.split("/"):
        raise InputError(
            f"“{posixpath.basename(metadata)}” lists the file “{relative[:200]}”, which lies "
            "outside its product. Download the product again."
        )
    return f"{posixpath.dirname(metadata)}/{relative}"


def _absolute(path: str) -> str:
    return path if path.startswith("/vsi") else Path(os.path.abspath(path)).as_posix()


def _is_metadata(name: str) -> bool:
    return bool(SENTINEL_METADATA.fullmatch(name) or LANDSAT_METADATA.fullmatch(name))


def _listing(folder: str) -> list[str]:
    return [f"{folder}/{name}" for name in gdal.ReadDir(folder) or () if name not in (".", "..")]


def _members(archive: str, path: str) -> list[str]:
    failure = f"The archive “{os.path.basename(path)}” is damaged, or its download is not complete"
    if archive.startswith("/vsitar/"):
        try:
            # GDAL would list a tar up to the place where it is cut, and not say so.
            with tarfile.open(path, "r:") as tar:
                tar.getmembers()
        except (tarfile.TarError, OSError) as error:
            raise InputError(f"{failure}: {error}.") from None
    with gdal_errors(failure):
        members = gdal.ReadDirRecursive(archive)
    if not members:
        raise InputError(f"{failure}.")
    return list(members)


def _products_among(paths: list[str]) -> list[str]:
    products: dict[str, str] = {}
    for path in sorted(
        paths, key=lambda path: (posixpath.splitext(path)[0], path.endswith(".txt"))
    ):
        folder, name = posixpath.split(path)
        if _is_metadata(name):
            products[posixpath.splitext(path)[0]] = path  # of Landsat's three, the text
        elif (stem := HLS_NAME.match(name)) and name.endswith(".tif"):
            products[stem[0]] = f"{folder}/{stem[0]}"
    return list(products.values())
