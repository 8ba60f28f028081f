"""The band numbers of common sensors, and the names by which their files are known."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple


class Sensor(NamedTuple):
    name: str
    pattern: str  # finds it in the name of a file or a layer, in lower case
    roles: Mapping[str, str]  # by band number
    layouts: tuple[str, ...]  # the band numbers in the usual stacks, for bands without names

    def is_named_in(self, title: str) -> bool:
        return bool(re.search(rf"(?<![a-z0-9])(?:{self.pattern})(?![a-z0-9])", title))


def _roles(**numbers: int) -> dict[str, str]:
    return {str(number): role for role, number in numbers.items()}


SENTINEL = Sensor(
    "Sentinel-2",
    r"s(?:en|entinel)?[ _-]?2(?:[a-d]|l2a)?|t\d\d[a-z]{3}_\d{8}t\d{6}|hls\.s30",
    _roles(blue=2, green=3, red=4, rededge=5, nir=8, swir1=11, swir2=12),
    (
        "1 2 3 4 5 6 7 8 8a 9 10 11 12",
        "1 2 3 4 5 6 7 8 8a 9 11 12",
        "2 3 4 5 6 7 8 8a 11 12",
        "2 3 4 8 11 12",
        "2 3 4 8",
    ),
)
LANDSAT_TM = Sensor(
    "Landsat 4, 5 or 7",
    r"l(?:andsat|sat)[ _-]?0?[457]|l(?:t0?[45]|e0?7)(?:\d{13}\w{5})?",
    _roles(blue=1, green=2, red=3, nir=4, swir1=5, swir2=7),
    ("1 2 3 4 5 6 7", "1 2 3 4 5 7"),
)
LANDSAT_OLI = Sensor(
    "Landsat 8 or 9",
    r"l(?:andsat|sat)[ _-]?0?[89]|l[co]0?[89](?:\d{13}\w{5})?|hls\.l30",
    _roles(blue=2, green=3, red=4, nir=5, swir1=6, swir2=7),
    ("1 2 3 4 5 6 7 8 9 10 11", "1 2 3 4 5 6 7", "2 3 4 5 6 7"),
)
# The name of a photograph gives the order of its bands, so these need no band numbers.
PHOTOGRAPHS = (
    Sensor("CIR", "cir", _roles(nir=1, red=2, green=3), ("1 2 3",)),
    Sensor("RGB", "rgb", _roles(red=1, green=2, blue=3), ("1 2 3",)),
    Sensor("RGBN", "rgb(?:n|nir|i|ir)|naip", _roles(red=1, green=2, blue=3, nir=4), ("1 2 3 4",)),
)
SATELLITES = (SENTINEL, LANDSAT_TM, LANDSAT_OLI)
SENSOR_NAMES = ("Sentinel-2", "Landsat 7", "Landsat 8", "CIR", "RGB", "RGBN")
