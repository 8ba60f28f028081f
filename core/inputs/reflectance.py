"""The scale and the offset that turn an image's stored numbers into reflectance."""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy as np

from ..rasters.access import open_raster
from ..rasters.source import Source
from .roles import Image, StatedRoles
from .sensors import LANDSAT_OLI, LANDSAT_TM, SENTINEL
from .survey import Survey

_BRIGHTEST = 2.0  # clouds and snow can pass 1
_LANDSAT_LEVEL_2 = (0.0000275, -0.2)  # of Collection 2
_SENTINEL_SCALE, _SENTINEL_OFFSET = 0.0001, -0.1  # the offset came with baseline 04.00, in 2022
_STATE_SCALE = (
    "The bands' values reach {:,.0f}, and their scale is unknown. Give it in Band roles "
    "(BAND_ROLES): “scale = 0.0001” where 10,000 means 1, or “scale = 0.0000275, offset = -0.2” "
    "for Landsat Collection 2. For raw sensor counts, use a ratio such as NDVI instead."
)
_STATE_OFFSET = (
    "These Sentinel-2 bands hold no dark cells, so they may carry the 1,000 that products have "
    "added since 2022. In Band roles (BAND_ROLES), give “offset = -0.1” if they do, and "
    "“offset = 0” if not."
)


class Reflectance(NamedTuple):
    """The conversion of stored values to reflectance.

    Reflectance is value * scale + offset. A ratio of bands does not depend on the scale.
    """

    scale: float = 1.0
    offset: float = 0.0
    doubt: str = ""  # what the user must state before an index with constants can be trusted
    warning: str = ""  # why even a ratio may be off


def find_reflectance(image: Image, stated: StatedRoles, survey: Survey) -> Reflectance:
    """Return what the user states, or else what the product's names and values make certain."""
    if stated.scale is not None:
        return Reflectance(stated.scale, stated.offset or 0.0)
    positions = list(image.positions.values())
    values = survey.table[:, positions]
    darkest, middle, brightest = np.percentile(values, [0.01, 50, 99]).tolist()
    if brightest <= _BRIGHTEST:
        return Reflectance(1.0, stated.offset or 0.0)
    sources = [survey.layers.sources[position] for position in positions]
    if image.sensor is SENTINEL and brightest > 255:
        offset = _sentinel_offset(sources[0]) if stated.offset is None else stated.offset
        if offset is None and darkest > 950:
            return Reflectance(_SENTINEL_SCALE, 0.0, _STATE_OFFSET, _STATE_OFFSET)
        # Harmonised copies keep the product's name but not its offset.
        contradicted = stated.offset is None and darkest < 500
        return Reflectance(_SENTINEL_SCALE, 0.0 if contradicted else offset or 0.0)
    names = f"{sources[0].raster.uri} {survey.layers.bands[positions[0]].name}".lower()
    is_landsat = image.sensor in (LANDSAT_TM, LANDSAT_OLI)
    if is_landsat and re.search(r"sr_b\d|_l2s[pr]_", names) and middle > 7_000:
        return Reflectance(*_LANDSAT_LEVEL_2)
    return Reflectance(1.0, stated.offset or 0.0, _STATE_SCALE.format(brightest))


def _sentinel_offset(source: Source) -> float | None:
    """Return the offset that the metadata or the baseline in the product's path gives."""
    dataset = open_raster(source.uri, source.name)
    metadata = {**dataset.GetMetadata(), **dataset.GetRasterBand(1).GetMetadata()}
    for name in ("BOA_ADD_OFFSET", "RADIO_ADD_OFFSET"):
        if re.fullmatch(r"-?[0-9]{1,5}", metadata.get(name, "")):
            return int(metadata[name]) * _SENTINEL_SCALE
    baseline = re.search(r"_N(0\d)\d\d_R\d{3}_", source.raster.uri)
    return (_SENTINEL_OFFSET if int(baseline[1]) >= 4 else 0.0) if baseline else None
