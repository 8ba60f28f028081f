"""Giving the dates of a series the same units, and the bands of all its sensors the same names."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime

from ...base.errors import AmbiguousInputError
from ...base.wording import listed
from ...rasters.bands import sensor_band
from ...rasters.satellite.sensors import PLAIN, SENTINEL_OFFSET, satellite_named
from ...rasters.source import FileBand, Source
from ..reflectance import declared_unpacking
from .dating import Observation
from .settings import AS_STORED, SINCE_2022

_OFFSET_SINCE = date(2022, 1, 25)  # when Sentinel-2's baseline 04.00 began
_PUT_METADATA = "Give the products as they were downloaded, or set Units of band files (UNITS)"


def as_reflectance(source: Source, times: Sequence[datetime | None], units: str) -> Source:
    """Return band files with the scale, offset and nodata of their product, where it is known."""

    def unpacked(band: FileBand, time: datetime | None) -> FileBand:
        unpacking = declared_unpacking(source, band)
        if not unpacking and units == SINCE_2022 and time and _is_bare_sentinel(source, band):
            packing = SENTINEL_OFFSET if time.date() >= _OFFSET_SINCE else PLAIN
            unpacking = packing.scale, packing.offset
        if not unpacking:
            return band
        nodata = band.nodata if band.declares_nodata else (*band.nodata, (0.0, 0.0))
        scale, offset = unpacking
        return replace(band, scale=scale, offset=offset, nodata=nodata, declares_nodata=True)

    if units == AS_STORED:
        return source
    bands = [it if it.quality else unpacked(it, time) for it, time in zip(source.bands, times)]
    return replace(source, bands=tuple(bands))


def refuse_mixed_units(variables: Mapping[str, Sequence[Observation]]) -> None:
    """Ask about dates that hold stored numbers, if other dates may be in other units."""
    for group in variables.values():
        bare = [entry for entry in group if _holds_stored_numbers(entry.band)]
        days = [entry.day for entry in bare if _is_bare_sentinel(entry.source, entry.band)]
        if bare and any(entry.source.scene or entry.band.is_packed for entry in group):
            raise AmbiguousInputError(
                "Some dates are reflectance, but no metadata says how to read "
                f"{listed((entry.source.name for entry in bare), 3)}. {_PUT_METADATA} to "
                f"“{AS_STORED}” if all dates store their values alike."
                + f" Set it to “{SINCE_2022}” if these are Sentinel-2's original files."
                * bool(days)
            )
        if days and min(days) < _OFFSET_SINCE <= max(days):
            raise AmbiguousInputError(
                "Sentinel-2 images that were processed since 25 January 2022 have 1,000 added to "
                "every value, and no metadata says which of these dates have it. "
                f"{_PUT_METADATA}: “{SINCE_2022}” if only the later dates have it, or "
                f"“{AS_STORED}” if all or none have."
            )


def sensor_names(observations: Sequence[Observation]) -> list[str]:
    """Return the name of each observation's satellite sensor, or ""."""
    named = (satellite_named(entry.source.names) for entry in observations)
    return [sensor.name if sensor else "" for sensor in named]


def by_measure(observations: Sequence[Observation]) -> list[Observation]:
    """Name numbered bands by what they measure, if sensors are mixed or some bands are so named."""
    has_scenes = any(entry.source.scene for entry in observations)
    if len(set(sensor_names(observations)) - {""}) < 2 and not has_scenes:
        return list(observations)

    def renamed(entry: Observation) -> Observation:
        sensor = satellite_named(entry.source.names)
        number = sensor_band(entry.variable) if re.search(r"B\d", entry.variable) else ""
        measure = sensor.measures.get(number) if sensor else None
        return replace(entry, variable=measure or entry.variable)

    return list(map(renamed, observations))


def _holds_stored_numbers(band: FileBand) -> bool:
    return band.dtype.kind != "f" and band.dtype.itemsize > 1 and not band.is_packed


def _is_bare_sentinel(source: Source, band: FileBand) -> bool:
    is_band = len(source.bands) > 1 or sensor_band(source.names)
    is_original = re.search(r"(?<![A-Za-z0-9])(T\d\d[A-Z]{3}|S2[A-D])_", source.names)
    return bool(_holds_stored_numbers(band) and is_band and is_original)
