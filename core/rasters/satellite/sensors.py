"""The table of sensors: what each band measures, and the names by which their files are known."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple


class Packing(NamedTuple):
    """One way to store reflectance as whole numbers: value * scale + offset."""

    title: str
    scale: float
    offset: float
    pattern: str = ""  # finds it in a path, in lower case, if a name declares it


class Sensor(NamedTuple):
    name: str
    pattern: str  # finds it in the name of a product, a file or a layer, in lower case
    bands: Mapping[str, str]  # what each band of a scene measures, by its number
    optional: Mapping[str, str] = {}  # the bands that a scene has only on request
    layouts: tuple[str, ...] = ()  # the band numbers in the usual stacks, for bands without names
    packings: tuple[Packing, ...] = ()  # for its bands when they have lost their metadata

    @property
    def measures(self) -> dict[str, str]:
        return {**self.bands, **self.optional}

    def is_named_in(self, title: str) -> bool:
        return bool(re.search(rf"(?<![a-z0-9])(?:{self.pattern})(?![a-z0-9])", title.lower()))


def _numbered(**numbers: object) -> dict[str, str]:
    return {str(number): measure for measure, number in numbers.items()}


BROWSER = Packing("Copernicus Browser's 16-bit file", 1 / 65_536, 0.0, r"\(raw\)")
PLAIN = Packing("reflectance × 10,000", 0.0001, 0.0, r"_n0[0-3]\d\d_r\d{3}_")
SENTINEL_OFFSET = Packing("Sentinel-2 with 1,000 added", 0.0001, -0.1, r"_n0[4-9]\d\d_r\d{3}_")
LANDSAT_LEVEL_2 = Packing("Landsat level 2", 0.0000275, -0.2, r"sr_b\d|_l2s[pr]_")
_LANDSAT_LEVEL_1 = Packing("Landsat level 1", 0.00002, -0.1)
_VISIBLE = _numbered(blue=2, green=3, red=4)
_RED_EDGE = _numbered(rededge1=5, rededge2=6, rededge3=7)
_OLI = _numbered(coastal=1) | _VISIBLE | _numbered(nir=5, swir1=6, swir2=7)

SENTINEL = Sensor(
    "Sentinel-2",
    r"s(?:en|entinel)?[ _-]?2(?:[a-d]|l2a)?|t\d\d[a-z]{3}_\d{8}t\d{6}",
    _VISIBLE | _RED_EDGE | _numbered(nir=8, nir08="8a", swir1=11, swir2=12),
    # These have cells of 60 m, and are there to measure the air.
    _numbered(coastal=1, water_vapour=9, cirrus=10),
    (
        "1 2 3 4 5 6 7 8 8a 9 10 11 12",
        "1 2 3 4 5 6 7 8 8a 9 11 12",
        "2 3 4 5 6 7 8 8a 11 12",
        "2 3 4 8 11 12",
        "2 3 4 8",
    ),
    (SENTINEL_OFFSET, PLAIN),
)
LANDSAT_TM = Sensor(
    "Landsat 4, 5 or 7",
    r"l(?:andsat|sat)[ _-]?0?[457]|l(?:t0?[45]|e0?7)(?:\d{13}\w{5})?",
    _numbered(blue=1, green=2, red=3, nir=4, swir1=5, swir2=7),
    _numbered(thermal=6, pan=8),
    ("1 2 3 4 5 6 7", "1 2 3 4 5 7"),
    (LANDSAT_LEVEL_2,),
)
SATELLITES = (
    SENTINEL,
    LANDSAT_TM,
    Sensor(
        "Landsat 8 or 9",
        r"l(?:andsat|sat)[ _-]?0?[89]|l[co]0?[89](?:\d{13}\w{5})?",
        _OLI,
        _numbered(pan=8, cirrus=9, thermal=10, thermal2=11),
        ("1 2 3 4 5 6 7 8 9 10 11", "1 2 3 4 5 6 7", "2 3 4 5 6 7"),
        (LANDSAT_LEVEL_2, _LANDSAT_LEVEL_1),
    ),
    Sensor("Landsat MSS", r"lm0[45]", _numbered(green=1, red=2, nir07=3, nir=4)),
    Sensor(
        "HLS L30",
        r"hls[ ._]?l30",
        _OLI,
        _numbered(cirrus=9, thermal=10, thermal2=11),
        packings=(PLAIN,),
    ),
    Sensor(
        "HLS S30",
        r"hls[ ._]?s30",
        # Band 8A is the one that HLS adjusts to match Landsat's near infrared.
        _numbered(coastal=1)
        | _VISIBLE
        | _RED_EDGE
        | _numbered(nir_broad=8, nir="8a", swir1=11, swir2=12),
        _numbered(water_vapour=9, cirrus=10),
        packings=(PLAIN,),
    ),
)
# The name of a photograph gives the order of its bands, so these need no band numbers.
PHOTOGRAPHS = (
    Sensor("CIR", "cir", _numbered(nir=1, red=2, green=3), layouts=("1 2 3",)),
    Sensor("RGB", "rgb", _numbered(red=1, green=2, blue=3), layouts=("1 2 3",)),
    Sensor(
        "RGBN",
        "rgb(?:n|nir|i|ir)|naip",
        _numbered(red=1, green=2, blue=3, nir=4),
        layouts=("1 2 3 4",),
    ),
)
SENSOR_NAMES = ("Sentinel-2", "Landsat 7", "Landsat 8", "CIR", "RGB", "RGBN")
MEASURES = frozenset(measure for sensor in SATELLITES for measure in sensor.measures.values())


def satellite_named(title: str) -> Sensor | None:
    """Return the satellite sensor that a name mentions, unless it mentions several."""
    named = [sensor for sensor in SATELLITES if sensor.is_named_in(title)]
    return named[0] if len(named) == 1 else None
