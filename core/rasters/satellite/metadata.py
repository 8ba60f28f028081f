"""What Sentinel-2, Landsat and HLS products declare: their bands, scales, dates and clouds."""

from __future__ import annotations

import json
import math
import posixpath
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from ...base.errors import InputError
from ..dates import split_date
from ..quality import FMASK, NOT_ZERO, QA_PIXEL, SCL
from ..vrt import children, descendants, parse_xml, text_of
from .files import HLS_NAME, LANDSAT_METADATA, listed_file, products_beside, read_text, stamp
from .sensors import SENTINEL, Sensor, satellite_named

SURFACE, TOP_OF_ATMOSPHERE = "surface", "top-of-atmosphere"

_SENTINEL_BANDS = SENTINEL.layouts[0].split()  # in the order of their `band_id`
_ZERO_CELSIUS = 273.15


class DeclaredBand(NamedTuple):
    measure: str
    number: str  # the sensor's
    paths: tuple[str, ...]  # where it may be found, with the finest cells first
    scale: float
    offset: float
    nodata: float


class DeclaredQuality(NamedTuple):
    paths: tuple[str, ...]
    rule: str  # see `MaskRule.parse`
    bands: tuple[int, ...] = (1,)


class Metadata(NamedTuple):
    name: str  # short, with the place and the day
    sensor: Sensor
    time: datetime
    level: str  # of the reflectance
    bands: list[DeclaredBand]
    quality: DeclaredQuality


def read_metadata(path: str) -> Metadata:
    """Return what a product declares. `path` comes from `products_at`."""
    name = posixpath.basename(path)
    if HLS_NAME.fullmatch(name):
        return _hls(path)
    try:
        metadata = _landsat(path) if LANDSAT_METADATA.fullmatch(name) else _sentinel(path)
    except InputError:
        raise
    except (LookupError, ValueError, ArithmeticError, TypeError, AttributeError) as error:
        fault = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(f"The metadata “{name}” is damaged: {fault}.") from None
    if not all(0 < band.scale < 1e6 and abs(band.offset) < 1e6 for band in metadata.bands):
        raise InputError(f"The metadata “{name}” is damaged: a scale or an offset is impossible.")
    return metadata


def declared_band(path: str, number: str) -> DeclaredBand | None:
    """Return what the metadata beside a file declares of it, or of band `number` if it is that."""
    name = posixpath.basename(path.replace("\\", "/"))
    for product in products_beside(path):
        with suppress(InputError):  # such as the metadata of an older collection
            for band in _bands_listed_in(product, stamp(product)):
                is_listed = name in map(posixpath.basename, band.paths)
                if is_listed or (name == posixpath.basename(product) and band.number == number):
                    return band
    return None


@lru_cache(maxsize=64)
def _bands_listed_in(product: str, stamp: object) -> list[DeclaredBand]:
    return read_metadata(product).bands


def _sentinel(path: str) -> Metadata:
    root = parse_xml(read_text(path), posixpath.basename(path))
    files = [listed_file(path, text_of(it)) for it in descendants(root, "IMAGE_FILE(_2A)?")]
    granules = {file.partition("/IMG_DATA/")[0] for file in files}
    if len(granules) != 1:
        raise ValueError("it does not list the bands of one tile")

    def paths(code: str) -> tuple[str, ...]:
        own = [file for file in files if re.search(rf"(?i)_{code}(_\d\dm)?$", file)]
        own.sort(key=lambda file: file[-3:])
        # People also put some bands right beside the metadata.
        beside = [listed_file(path, posixpath.basename(file)) for file in own]
        return tuple(
            file + suffix
            for pair in zip(own, beside)
            for file in pair
            for suffix in (".jp2", ".tif")
        )

    scale = 1 / float(text_of(root, "(L2A_)?(BOA_)?QUANTIFICATION_VALUE"))
    offsets = {
        _SENTINEL_BANDS[int(text_of(entry, "band_id"))]: float(text_of(entry)) * scale
        for entry in descendants(root, "(BOA|RADIO)_ADD_OFFSET")
    }
    nodata = [
        float(text_of(entry, "SPECIAL_VALUE_INDEX"))
        for entry in descendants(root, "Special_Values")
        if text_of(entry, "SPECIAL_VALUE_TEXT") == "NODATA"
    ]
    bands = [
        DeclaredBand(measure, number, own, scale, offsets.get(number, 0.0), (*nodata, 0.0)[0])
        for number, measure in SENTINEL.measures.items()
        if (own := paths(f"B{number:0>2}"))
    ]
    level, quality = SURFACE, DeclaredQuality(paths(SCL), SCL)
    if path.endswith("1C.xml"):
        # Its three bands mark opaque cloud, cirrus and snow.
        clouds = (f"{granules.pop()}/QI_DATA/MSK_CLASSI_B00.jp2",)
        level, quality = TOP_OF_ATMOSPHERE, DeclaredQuality(clouds, NOT_ZERO, (1, 2))
    time = _time(text_of(root, "PRODUCT_START_TIME"))
    tile = "".join(re.findall(r"T\d\d[A-Z]{3}", posixpath.basename(files[0]))[:1])
    return Metadata(f"Sentinel-2 {tile} {time.date()}", SENTINEL, time, level, bands, quality)


def _landsat(path: str) -> Metadata:
    groups = _landsat_groups(path)
    if "PRODUCT_METADATA" in groups:
        raise InputError(
            f"“{posixpath.basename(path)}” is older than Landsat's Collection 2. Download the "
            "scene again, or give its band files."
        )
    contents, image = groups["PRODUCT_CONTENTS"], groups["IMAGE_ATTRIBUTES"]
    identifier = contents["LANDSAT_PRODUCT_ID"]
    if not (sensor := satellite_named(identifier)):
        raise InputError(f"The sensor of “{identifier}” is not known. Give its band files.")
    is_level_2 = contents["PROCESSING_LEVEL"].startswith("L2")
    # Level 2 repeats the scales of level 1, which are not those of its own files.
    if is_level_2:
        scales, sun = dict(groups["LEVEL2_SURFACE_REFLECTANCE_PARAMETERS"]), 1.0
        scales.update(groups.get("LEVEL2_SURFACE_TEMPERATURE_PARAMETERS", {}))
    else:
        scales = dict(groups["LEVEL1_RADIOMETRIC_RESCALING"])
        sun = math.sin(math.radians(float(image["SUN_ELEVATION"])))
    if sun <= 0:
        raise InputError(f"“{identifier}” was taken at night, and has no reflectance.")

    bands = []
    for number, measure in sensor.measures.items():
        keys = (number, f"ST_B{number}", f"{number}_VCID_1")
        for key in [key for key in keys if f"FILE_NAME_BAND_{key}" in contents][:1]:
            quantity, light = "REFLECTANCE", sun
            if measure.startswith("thermal"):
                quantity, light = "TEMPERATURE" if is_level_2 else "RADIANCE", 1.0
            scale, offset = (float(scales[f"{quantity}_{it}_BAND_{key}"]) for it in ("MULT", "ADD"))
            name = f"{measure}_radiance" if quantity == "RADIANCE" else measure
            file = listed_file(path, contents[f"FILE_NAME_BAND_{key}"])
            bands.append(DeclaredBand(name, number, (file,), scale / light, offset / light, 0.0))
    clouds = contents.get("FILE_NAME_QUALITY_L1_PIXEL")
    quality = DeclaredQuality((listed_file(path, clouds),) if clouds else (), QA_PIXEL)
    time = _time(f"{image['DATE_ACQUIRED']}T{image.get('SCENE_CENTER_TIME', '')}")
    place = identifier.split("_")[2]
    name = f"Landsat {identifier[3]} {place[:3]}-{place[3:]} {time.date()}"
    return Metadata(
        name, sensor, time, SURFACE if is_level_2 else TOP_OF_ATMOSPHERE, bands, quality
    )


def _landsat_groups(path: str) -> Mapping[str, Mapping[str, str]]:
    """Return the items of an MTL file by group, from any of its three formats."""
    text = read_text(path)
    if path.endswith(".json"):
        return json.loads(text)["LANDSAT_METADATA_FILE"]
    if path.endswith(".xml"):
        root = parse_xml(text, posixpath.basename(path))
        return {
            group[1]: {item[1]: text_of(item) for item in children(group)}
            for whole in descendants(root, "LANDSAT_METADATA_FILE")
            for group in children(whole)
        }
    groups: dict[str, dict[str, str]] = {}
    items: dict[str, str] = {}
    for key, _, value in (map(str.strip, line.partition("=")) for line in text.splitlines()):
        if key == "GROUP":
            items = groups.setdefault(value, {})
        items[key] = value.strip('"')
    return groups


def _hls(stem: str) -> Metadata:
    """Return what the HLS user guide declares for every product."""
    name = posixpath.basename(stem)
    _, kind, tile, taken, *_ = name.split(".")
    sensor, time = satellite_named(name), _time(taken)
    if sensor is None:
        raise InputError(f"The sensor of “{name}” is not known. Give its band files.")
    bands = []
    for number, measure in sensor.measures.items():
        # Temperatures are stored in hundredths of a degree Celsius, and Landsat's are in kelvin.
        scaling = (0.01, _ZERO_CELSIUS) if measure.startswith("thermal") else (0.0001, 0.0)
        file = f"{stem}.B{number.upper():0>2}.tif"
        bands.append(DeclaredBand(measure, number, (file,), *scaling, -9999.0))
    quality = DeclaredQuality((f"{stem}.{FMASK}.tif",), FMASK)
    return Metadata(f"HLS {kind} {tile} {time.date()}", sensor, time, SURFACE, bands, quality)


def _time(text: str) -> datetime:
    time = split_date(text)[0]
    if time is None:
        raise InputError(f"The product's date, “{text[:40]}”, cannot be read.")
    return time
