"""Raster layers and CRSs as core objects. Call functions that take a layer on its own thread."""

from __future__ import annotations

import math
import os
from functools import lru_cache
from pathlib import PurePath
from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsMapLayer,
    QgsPalettedRasterRenderer,
    QgsProviderRegistry,
    QgsRasterLayer,
)
from qgis.PyQt.QtCore import QDate, QDateTime, Qt, QVariant

from ...core.base.errors import InputError
from ...core.rasters.access import holds_several_rasters
from ...core.rasters.bands import Kind
from ...core.rasters.grid import spatial_reference
from ...core.rasters.satellite.files import is_product
from ...core.rasters.source import Raster
from ...core.rasters.vrt import with_open_options
from ...core.targets.legend import label_key

Styles = dict[object, tuple[str, str]]  # label: (name, colour)


def raster_of(layer: QgsMapLayer, kind: Kind | None = None) -> Raster:
    """Return the layer's raster, with the CRS, nodata and categories that its properties set."""
    if not isinstance(layer, QgsRasterLayer):
        # QGIS opens a NetCDF file of several variables as a table or a mesh.
        if "|" not in layer.source() and holds_several_rasters(file_of(layer)):
            return Raster(file_of(layer), _name_of(layer), kind)
        raise InputError(f"“{layer.name()}” is not a raster layer.")
    if layer.providerType() != "gdal":
        pictures = layer.providerType() in ("wms", "arcgismapserver")
        trouble = "holds pictures, not values" if pictures else "is not a file that GDAL can read"
        raise InputError(
            f"“{layer.name()}” {trouble}. Save a copy first: right-click the layer, choose "
            "Export > Save As…, and use the GeoTIFF."
        )
    if not layer.isValid():
        raise InputError(f"The raster “{layer.name()}” cannot be opened; its file may have moved.")
    provider = layer.dataProvider()
    nodata, ignored = {}, set()
    for band in range(1, layer.bandCount() + 1):
        # QGIS compares these with scaled values, and the core with stored ones.
        scale, offset = provider.bandScale(band), provider.bandOffset(band)
        ranges = [
            _stored_range(r.min(), r.max(), scale, offset) for r in provider.userNoDataValues(band)
        ]
        if ranges:
            nodata[band] = ranges
        if provider.sourceHasNoDataValue(band) and not provider.useSourceNoDataValue(band):
            ignored.add(band)
    crs = _wkt_of(layer.crs()) if layer.crs() != provider.crs() else ""
    categories = tuple(
        (code, name)
        for value, (name, _) in raster_styles(layer).items()
        if isinstance(code := label_key(value), int) and isinstance(label_key(name), str)
    )
    uri, name = _gdal_name(layer), _name_of(layer)
    return Raster(uri, name, kind, crs, nodata, frozenset(ignored), categories=categories)


def product_in(value: object) -> str:
    """Return a parameter's value if it is the path of a satellite product, and else ""."""
    is_path = isinstance(value, str) and os.path.exists(value)
    return str(value) if is_path and is_product(str(value)) else ""


def with_stand_ins(value: Any) -> Any:
    """Replace each satellite product's path by an empty layer, so that QGIS's check accepts it."""
    if isinstance(value, (list, tuple)):
        return list(map(with_stand_ins, value))
    return QgsRasterLayer() if product_in(value) else value


def _name_of(layer: QgsMapLayer) -> str:
    """Return the layer's name. Processing cuts that of a path at its first dot, which is undone."""
    path = PurePath(file_of(layer))
    is_cut = layer.project() is None and layer.name() == path.name.partition(".")[0]
    return path.stem if is_cut else layer.name()


def _wkt_of(crs: QgsCoordinateReferenceSystem) -> str:
    variant = QgsCoordinateReferenceSystem.WktVariant.WKT_PREFERRED_GDAL
    return crs.toWkt(variant) if crs.isValid() else ""


def crs_of(wkt: str) -> QgsCoordinateReferenceSystem:
    """Return QGIS's CRS for a text, or an invalid one for none."""
    if not wkt:
        return QgsCoordinateReferenceSystem()
    return QgsCoordinateReferenceSystem.fromWkt(_as_qgis_reads(wkt))


@lru_cache(maxsize=64)
def _as_qgis_reads(wkt: str) -> str:
    """Return the WKT that QGIS reads from a file written with this CRS.

    QGIS takes 0.1 s to identify a CRS that has no code, and does so once for each form of WKT.
    """
    return str(spatial_reference(wkt).ExportToWkt(["MULTILINE=NO", "FORMAT=WKT2"]))


def keep_crs(wkt: str) -> None:
    """Put a CRS into QGIS's cache. Call it on the main thread, before a worker calls `crs_of`.

    QGIS caches a CRS, and voids it when the thread that first made it ends. Transforms that still
    use it then silently leave points where they are.
    """
    crs_of(wkt)


def file_of(layer: QgsMapLayer) -> str:
    parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    return parts.get("path") or ""


def raster_styles(layer: QgsRasterLayer) -> Styles:
    renderer = layer.renderer()
    if not isinstance(renderer, QgsPalettedRasterRenderer):
        return {}
    return {entry.value: (entry.label, entry.color.name()) for entry in renderer.classes()}


def plain_value(value: Any) -> object:
    """Return an attribute without Qt's types. NULL becomes None."""
    if isinstance(value, QVariant):
        return None if value.isNull() else value.value()
    if isinstance(value, (QDate, QDateTime)):
        return value.toString(Qt.DateFormat.ISODate)
    return str(value) if isinstance(value, (list, dict)) else value


def _gdal_name(layer: QgsRasterLayer) -> str:
    """Return the layer's source for GDAL, which cannot read the options that QGIS appends."""
    if "|" not in layer.source():
        return layer.source()
    parts = QgsProviderRegistry.instance().decodeUri("gdal", layer.source())
    options = parts.pop("openOptions", None)
    for key in ("credentialOptions", "authcfg"):
        parts.pop(key, None)
    uri = QgsProviderRegistry.instance().encodeUri("gdal", parts)
    return with_open_options(uri, layer.name(), options) if options else uri


def _stored_range(low: float, high: float, scale: float, offset: float) -> tuple[float, float]:
    ends = (-math.inf if math.isnan(low) else low, math.inf if math.isnan(high) else high)
    if (scale, offset) == (1, 0):
        return ends
    first, last = sorted((end - offset) / scale for end in ends)
    return first - 1e-3, last + 1e-3
