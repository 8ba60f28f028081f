"""The scale and the offset that turn an image's stored numbers into reflectance."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..base.errors import AmbiguousInputError, InputError
from ..base.wording import listed
from ..rasters.access import open_raster
from ..rasters.bands import sensor_band
from ..rasters.satellite.metadata import declared_band
from ..rasters.satellite.sensors import BROWSER, LANDSAT_LEVEL_2, PLAIN, SENTINEL, Packing
from ..rasters.source import FileBand, Source, all_bands
from .roles import Image, StatedRoles
from .survey import Survey

Unpacking = tuple[float, float]  # the scale and the offset

BRIGHTEST = 2.0  # clouds and snow can pass 1
_DARKEST = -0.03  # for half of a band's cells, since water can fall a little below 0
_LARGEST_COUNT = 255  # of a sensor's raw bytes, in which no product packs reflectance


class Reflectance(NamedTuple):
    """The conversion of an image's stored values. A ratio of bands needs only the offset."""

    unpackings: Mapping[str, Unpacking]  # by role
    is_scaled: bool = True  # whether the scale is known
    rivals: Sequence[Packing] = ()  # the offsets that the values may have, if that is not known

    def suits(self, needs_scale: bool) -> bool:
        return not self.rivals and (self.is_scaled or not needs_scale)

    def require(self, index: str, needs_scale: bool, band_roles: str) -> None:
        """Raise if an index needs an unknown offset or scale. Answers extend `band_roles`."""
        if self.rivals:
            texts = {it.title: _as_stated(it) for it in self.rivals} | {"no offset": "offset = 0"}
            choices = ", or ".join(f"“{text}” for {title}" for title, text in texts.items())
            raise AmbiguousInputError(
                f"{index} depends on the offset of the bands' values, and no metadata gives it. "
                "Give the product as it was downloaded, or add to Band roles (BAND_ROLES) "
                f"{choices}.",
                {
                    title[0].upper() + title[1:]: {
                        "BAND_ROLES": f"{band_roles}, {text}".strip(", ")
                    }
                    for title, text in texts.items()
                },
            )
        if not self.suits(needs_scale):
            raise InputError(
                f"{index} needs reflectance from 0 to 1, and the scale of the bands is unknown. "
                "Give it in Band roles (BAND_ROLES): “scale = 0.0001” where 10,000 means 1, or "
                f"“{_as_stated(LANDSAT_LEVEL_2)}” for Landsat Collection 2. For raw sensor counts, "
                "use a ratio such as NDVI instead."
            )


def find_reflectance(image: Image, stated: StatedRoles, survey: Survey) -> Reflectance:
    """Return the conversion that the user, the metadata or a product's name declares."""
    offered = all_bands(survey.layers.given)
    files = {role: offered[survey.layers.chosen[at]] for role, at in image.positions.items()}

    def unpacking(scale: float, offset: float = 0.0) -> Unpacking:
        return scale, offset if stated.offset is None else stated.offset

    if all(source.scene for source, _ in files.values()):
        return Reflectance(dict.fromkeys(files, (1.0, 0.0)))
    if stated.scale is not None:
        return Reflectance(dict.fromkeys(files, unpacking(stated.scale)))
    declared = {role: own for role, file in files.items() if (own := declared_unpacking(*file))}
    if len(declared) == len(files):
        return Reflectance({role: unpacking(*own) for role, own in declared.items()})

    values = survey.table[:, list(image.positions.values())]
    darkest, brightest = np.median(values, axis=0).min(), np.percentile(values, 99)
    as_stored = dict.fromkeys(files, unpacking(1.0))
    if brightest <= _LARGEST_COUNT:
        return Reflectance(as_stored, is_scaled=brightest <= BRIGHTEST)
    # Copies often keep a product's name but not its offset, which would make them negative.
    packings = image.sensor.packings if image.sensor else (LANDSAT_LEVEL_2,)
    possible = [it for it in packings if darkest * it.scale + it.offset > _DARKEST]
    source, band = next(iter(files.values()))
    names = f"{source.raster.uri} {source.name} {band.label}".lower()
    for packing in (BROWSER, *possible):
        if packing.pattern and re.search(packing.pattern, names):
            return Reflectance(dict.fromkeys(files, unpacking(packing.scale, packing.offset)))
    if stated.offset is None and (rivals := [it for it in possible if it.offset]):
        return Reflectance(as_stored, rivals=rivals)
    if PLAIN in possible and brightest * PLAIN.scale <= BRIGHTEST:
        return Reflectance(dict.fromkeys(files, unpacking(PLAIN.scale)))
    return Reflectance(as_stored, is_scaled=False)


def declared_unpacking(source: Source, band: FileBand) -> Unpacking | None:
    """Return what a product's metadata says of a band that still holds its stored numbers."""
    position = source.bands.index(band)
    found = {tile.name: _declared_in_file(tile, tile.bands[position]) for tile in source.parts}
    if len(set(found.values())) > 1:
        raise InputError(
            f"The tiles {listed(found, 5)} do not store their reflectance alike, or only some "
            "have their metadata. Give the products as they were downloaded."
        )
    return found.popitem()[1]


def _declared_in_file(source: Source, band: FileBand) -> Unpacking | None:
    if band.is_packed or band.dtype.kind == "f":
        return None
    # The first file of a sub-layer of Sentinel-2 is its metadata.
    path = source.files[0] if source.files else source.raster.uri
    if declared := declared_band(path, sensor_band(band.label)):
        return declared.scale, declared.offset
    for packing in SENTINEL.packings if path.endswith(".jp2") else ():
        if re.search(packing.pattern, path.lower()):  # an original file in its product's folder
            return packing.scale, packing.offset
    dataset = open_raster(source.uri, source.name)
    items = {**dataset.GetMetadata(), **dataset.GetRasterBand(band.number).GetMetadata()}
    for name in ("BOA_ADD_OFFSET", "RADIO_ADD_OFFSET"):
        if re.fullmatch(r"-?[0-9]{1,5}", items.get(name, "")):
            return PLAIN.scale, int(items[name]) * PLAIN.scale
    return None


def _as_stated(packing: Packing) -> str:
    return f"scale = {np.format_float_positional(packing.scale)}, offset = {packing.offset:g}"
