"""Which band is red, near infrared and so on: from wavelengths, names, or what the user states."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import NamedTuple

from osgeo import gdal

from ..base.errors import InputError
from ..base.parsing import number_in, split_list
from ..base.wording import listed
from ..rasters.access import open_raster
from ..rasters.aligned import AlignedRasters
from ..rasters.bands import SENSOR_BAND, Band, Kind, find_bands
from ..rasters.dates import SERIES_STEP
from ..rasters.geotiff import SENSOR_ITEM
from ..rasters.satellite.sensors import (
    LANDSAT_TM,
    PHOTOGRAPHS,
    SATELLITES,
    SENSOR_NAMES,
    SENTINEL,
    Sensor,
    satellite_named,
)
from ..rasters.source import Raster, Source, all_bands, distinct_sources

# In nanometres: the shortest, the best and the longest central wavelength.
ROLES = {
    "blue": (450, 485, 520),
    "green": (525, 560, 595),
    "red": (625, 665, 690),
    "rededge": (695, 705, 735),
    "nir": (770, 840, 900),
    "swir1": (1550, 1610, 1750),
    "swir2": (2080, 2200, 2350),
}
_SYNONYMS = {role: role for role in ROLES} | {
    "rededge1": "rededge",
    "nearinfrared": "nir",
    "nir1": "nir",
    "swir16": "swir1",
    "swir22": "swir2",
}
_STAND_INS = {"nir08": "nir", "nirbroad": "nir"}  # where no band has the role's own name
# Without band 8A, only Sentinel-2 has both 8 and 12, or an 8 of 10 m, among just these bands.
_SENTINEL_NUMBERS = frozenset(SENTINEL.bands)
# The word must end the name, but for a date: `red_river` is no band.
_ROLE_WORD = re.compile(
    r"(?<![a-z])(?<!infra[ _-])(?<!far[ _-])(?<!coastal[ _-])(?<!ultra[ _-])"
    r"(blue|green|red[ _-]?edge(?:[ _-]?1)?|red|nir(?:1|08|_broad)?|near[ _-]?infra[ _-]?red"
    r"|swir[ _-]?(?:16|22|1|2))(?: band|_\d+m)?\)?(?=(?:[ _-]\d{4}[\d_-]*)?$)"
)
_NANOMETRES = re.compile(r"(\d+(?:\.\d+)?) ?(nm|nanomet|[uµμ]m|micromet)")


@dataclass(frozen=True)
class StatedRoles:
    """What BAND_ROLES says, such as `Landsat 8` or `red = 3, nir = 4, scale = 0.0001`."""

    sensor: Sensor | None = None
    positions: Mapping[str, int] = field(default_factory=dict)  # among the stack's bands
    scale: float | None = None
    offset: float | None = None

    @classmethod
    def parse(cls, text: str, stack: AlignedRasters) -> StatedRoles:
        stated = cls()
        for item in split_list(text):
            name, equals, value = (part.strip() for part in item.partition("="))
            role = role_named(name)
            if not equals:
                stated = replace(stated, sensor=_stated_sensor(item))
            elif name.lower() == "scale":
                stated = replace(stated, scale=_number(value, item, least=1e-12))
            elif name.lower() == "offset":
                stated = replace(stated, offset=_number(value, item, least=-1e6))
            elif role:
                position = _stated_band(value.strip('"'), stack)
                stated = replace(stated, positions={**stated.positions, role: position})
            else:
                known = listed([*ROLES, "scale", "offset"])
                raise InputError(f"BAND_ROLES has no role “{name}”. There are {known}.")
        return stated


class Image(NamedTuple):
    """The bands of one sensor on one date."""

    name: str
    positions: Mapping[str, int]  # by role, among the stack's bands
    sensor: Sensor | None


class _Clues(NamedTuple):
    """What the names and metadata of one band say."""

    position: int
    image: str  # the layer's name without the part that tells the bands apart
    title: str  # the names of the layer, its file and any sensor in its metadata
    role: str = ""
    misfit: float = 0.0  # how far its wavelength lies from the role's best; 1 for a stand-in
    number: str = ""


def find_images(stack: AlignedRasters, stated: StatedRoles) -> list[Image]:
    """Return the stack's bands by role: one image, or one for each date where roles repeat."""
    clues = list(_read_clues(stack))
    by_image = defaultdict(list)
    for clue in clues:
        by_image[clue.image].append(clue)
    images = [_image(name, members, stack, stated.sensor) for name, members in by_image.items()]
    images = [image for image in images if image.positions]
    if not images and stated.sensor:
        images = [_image("", clues, stack, stated.sensor)]
    roles = [role for image in images for role in image.positions if role not in stated.positions]
    if len(set(roles)) < len(roles) and not stated.positions:
        return images
    positions = {
        role: position
        for image in images
        for role, position in image.positions.items()
        if roles.count(role) == 1 and position not in stated.positions.values()
    }
    sensor = next((image.sensor for image in images if image.sensor), stated.sensor)
    return [Image("", {**positions, **stated.positions}, sensor)]


def picture_bands(stack: AlignedRasters) -> list[int]:
    """Return the bands to show as red, green and blue: by their roles, or else three far apart."""
    roles = next(iter(find_images(stack, StatedRoles())), Image("", {}, None)).positions
    for wanted in (("red", "green", "blue"), ("nir", "red", "green")):
        if all(role in roles for role in wanted):
            return [roles[role] for role in wanted]
    return [len(stack.bands) * sixths // 6 for sixths in (5, 3, 1)]


def role_named(word: str) -> str:
    """Return the role that a word such as `NIR` or `red_edge` names, or nothing."""
    return (_SYNONYMS | _STAND_INS).get(_plain(word), "")


def _plain(word: str) -> str:
    return re.sub(r"[ _-]", "", word.lower())


def _as_measuring(clue: _Clues, word: str) -> _Clues:
    return clue._replace(role=role_named(word), misfit=float(_plain(word) in _STAND_INS))


def band_number(text: str) -> str:
    """Return the number in a name such as `T33UUP_B08_10m`, or "" unless it has just one."""
    found = SENSOR_BAND.findall(text.lower())
    return found[0] if len(found) == 1 else ""


def own_numbers(stack: AlignedRasters) -> list[str]:
    """Return the sensor's number for each band that the rasters offer, or ""."""
    return [number for source in stack.given for number in _own_numbers(source)]


def _own_numbers(source: Source) -> list[str]:
    if source.scene:
        return [band.number for band in source.scene.bands]
    # The `band 3` of an unnamed band is only a position.
    labels = [it.label for it in source.bands]
    return [
        "" if re.fullmatch(r"band \d+", it) else band_number(it or source.name) for it in labels
    ]


def chosen_position(offered: int, stack: AlignedRasters) -> int:
    """Return the position among the stack's bands of one of the bands that the rasters offer."""
    name = stack.offered[offered].name
    if offered not in stack.chosen:
        raise InputError(f"The band “{name}” is needed for INDICES, but BANDS leaves it out.")
    position = stack.chosen.index(offered)
    if stack.bands[position].kind is Kind.ANGLE:
        raise InputError(f"The band “{name}” holds angles, and cannot be part of an index.")
    return position


def _image(
    name: str, clues: Sequence[_Clues], stack: AlignedRasters, stated: Sensor | None
) -> Image:
    sensor = stated or _named_sensor(clues, stack)
    if sensor and not any(clue.role for clue in clues):
        numbers = [clue.number for clue in clues]
        if sensor in PHOTOGRAPHS or (stated and not any(numbers)):
            numbers = _usual_numbers(sensor, clues, stack)
        clues = [_as_measuring(it, sensor.bands.get(own, "")) for it, own in zip(clues, numbers)]
    positions = {}
    for role in ROLES:
        rivals = sorted((clue.misfit, clue.position) for clue in clues if clue.role == role)
        if len(rivals) == 1 or (rivals and rivals[0][0] < rivals[1][0]):
            positions[role] = rivals[0][1]
    return Image(name, positions, sensor)


def _named_sensor(clues: Sequence[_Clues], stack: AlignedRasters) -> Sensor | None:
    numbers = {clue.number for clue in clues}
    for sensors in (SATELLITES if any(numbers) else (), PHOTOGRAPHS):
        named = [sensor for sensor in sensors if sensor.is_named_in(clues[0].title)]
        named = [s for s in named if s in SATELLITES or _usual_numbers(s, clues, stack)]
        if len(named) == 1:
            return named[0]
    sources = [stack.sources[clue.position] for clue in clues]
    numbers |= {number for source in sources for number in _own_numbers(source)}
    sizes = [source.grid.cell_size for source, clue in zip(sources, clues) if clue.number == "8"]
    is_like = numbers - {""} <= _SENTINEL_NUMBERS and ({"8", "12"} <= numbers or (10, 10) in sizes)
    return SENTINEL if "8a" in numbers or is_like else None


def _usual_numbers(sensor: Sensor, clues: Sequence[_Clues], stack: AlignedRasters) -> list[str]:
    """Return the sensor's band numbers by position, if there are as many as in a usual stack."""
    sources = distinct_sources(stack.sources[clue.position] for clue in clues)
    offered = [(id(source), band.label) for source, band in all_bands(sources)]
    for layout in map(str.split, sensor.layouts):
        if len(layout) == len(offered):
            places = [(id(stack.sources[c.position]), stack.bands[c.position].label) for c in clues]
            return [layout[offered.index(place)] for place in places]
    return []


def _read_clues(stack: AlignedRasters) -> Iterator[_Clues]:
    for _, members in groupby(enumerate(stack.sources), lambda pair: id(pair[1])):
        positions, sources = zip(*members)
        source = sources[0]
        dataset = open_raster(source.uri, source.name)
        file_bands = {band.label: dataset.GetRasterBand(band.number) for band in source.bands}
        # Any picture of three bytes is tagged red, green and blue, a colour-infrared one too.
        colours = {label: _colour(band) for label, band in file_bands.items()}
        colours = colours if "nir" in colours.values() else {}
        sensor = dataset.GetMetadataItem(SENSOR_ITEM) or ""
        for position in positions:
            band = stack.bands[position]
            if band.kind is Kind.CONTINUOUS:
                clue = _clues_in_names(position, band, source, sensor)
                clue = clue._replace(role=clue.role or colours.get(band.label, ""))
                yield _with_wavelength(clue, _wavelength(file_bands[band.label], band.label))


def _clues_in_names(position: int, band: Band, source: Source, sensor: str) -> _Clues:
    file = Raster(source.raster.uri).title
    title = f"{source.name} {file} {band.label} {sensor}".lower()
    for text in [band.label] if band.label else [source.name, file]:
        step = SERIES_STEP.search(text.lower())
        day = text[step.start() : step.end()] if step else ""
        text = SERIES_STEP.sub("", text.lower()).strip()
        if satellite_named(title) is LANDSAT_TM:
            text = re.sub(r"_b?([1-7])0$", r"_b\1", text)  # as Landsat 7's files were once named
        word = _ROLE_WORD.search(text)
        number = "" if _is_position(band, source) else band_number(text)
        if word or number:
            rest = re.sub(r"_\d+m$", "", SENSOR_BAND.sub("", _ROLE_WORD.sub("", text)))
            # A file may hold several dates, as in `2020_B4` and `2021_B4`.
            dated = rest if re.search(r"\d{4}", rest) and not _NANOMETRES.search(rest) else ""
            image = f"{source.name} {dated.strip(' _-.')}" if band.label else rest
            clue = _Clues(position, f"{image.strip(' _-.')} {day}".strip(), title, number=number)
            return _as_measuring(clue, word[1]) if word else clue
    return _Clues(position, source.name, title)


def _is_position(band: Band, source: Source) -> bool:
    """Return whether a label is the `Band 3` or `b3` that programs give to any third band."""
    number = next(own.number for own in source.bands if own.label == band.label)
    return bool(re.fullmatch(rf"(?:(?i:band)[ _]?|b){number}", band.label))


def _colour(band: gdal.Band) -> str:
    return role_named(gdal.GetColorInterpretationName(band.GetColorInterpretation()) or "")


def _wavelength(band: gdal.Band, label: str) -> float:
    """Return nanometres, from the metadata of GDAL, ENVI or Sentinel-2, or from the label; or 0."""
    metadata = {**band.GetMetadata(), **band.GetMetadata("IMAGERY")}
    metadata = {name.lower(): value for name, value in metadata.items()}
    labelled = _NANOMETRES.search(label.lower())
    text = metadata.get("central_wavelength_um") or metadata.get("wavelength")
    number = re.match(r"\s*\d+(\.\d+)?", text or (labelled[1] if labelled else ""))
    length = float(number[0]) if number else 0.0
    return length * 1000 if length < 20 else length  # light of under 20 nm never reaches a sensor


def _with_wavelength(clue: _Clues, length: float) -> _Clues:
    for role, (shortest, best, longest) in ROLES.items():
        if shortest <= length <= longest:
            return clue._replace(role=role, misfit=abs(length - best))
    return clue._replace(role="") if length else clue


def _stated_sensor(text: str) -> Sensor:
    for sensor in (*SATELLITES, *PHOTOGRAPHS):
        if re.fullmatch(sensor.pattern, text.lower()):
            return sensor
    raise InputError(
        f"BAND_ROLES does not know “{text}”. Give roles such as “red = 3, nir = 4”, "
        f"or one of {listed(SENSOR_NAMES)}."
    )


def _stated_band(text: str, stack: AlignedRasters) -> int:
    number = band_number(text)
    numbered = [i for i, own in enumerate(own_numbers(stack)) if number and own == number]
    found = numbered if len(numbered) == 1 else find_bands(text, stack.offered)
    if len(found) > 1:
        raise InputError(f"In BAND_ROLES, “{text}” names {len(found):,} bands. Give one's number.")
    return chosen_position(found[0], stack)


def _number(text: str, item: str, least: float) -> float:
    value = number_in(text)
    if not least <= value <= 1e6:
        raise InputError(
            f"In BAND_ROLES, “{item}” needs a number, as in “scale = 0.0001, offset = -0.1”."
        )
    return value
