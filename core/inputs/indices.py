"""Spectral indices by name, and the user's own formulas."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..base.errors import InputError, ModelFileError
from ..base.limits import Limit
from ..base.wording import listed, printable
from ..rasters.aligned import AlignedRasters
from ..rasters.bands import Band, Kind
from ..rasters.satellite.sensors import SENSOR_NAMES
from .derivation import (
    Block,
    Derivation,
    require_stored,
    stored_names,
    stored_numbers,
    stored_position,
)
from .formula import Name, Node, compute_formula, error_at, names_in, parse
from .reflectance import Reflectance, find_reflectance
from .roles import (
    Image,
    StatedRoles,
    band_number,
    chosen_position,
    find_images,
    own_numbers,
    role_named,
)
from .survey import Survey

INDEX_COUNT = Limit("indices", 500)


class KnownIndex(NamedTuple):
    title: str
    formula: str
    bound: float = 1.0  # where a divisor is near 0, values are held within this of 0
    needs_scale: bool = False  # whether its constants assume reflectance from 0 to 1

    @property
    def roles(self) -> list[str]:
        return list(dict.fromkeys(name.text for name in names_in(parse(self.formula))))


def _difference(title: str, first: str, second: str) -> KnownIndex:
    return KnownIndex(title, f"({first} - {second}) / ({first} + {second})")


KNOWN_INDICES = {
    "NDVI": _difference("Vegetation", "nir", "red"),
    "EVI": KnownIndex(
        "Dense vegetation", "2.5 * (nir - red) / (nir + 6 * red - 7.5 * blue + 1)", 2.5, True
    ),
    "EVI2": KnownIndex(
        "Dense vegetation, without blue", "2.5 * (nir - red) / (nir + 2.4 * red + 1)", 2.5, True
    ),
    "SAVI": KnownIndex("Vegetation on soil", "1.5 * (nir - red) / (nir + red + 0.5)", 1.5, True),
    "MSAVI": KnownIndex(
        "Sparse vegetation",
        "(2 * nir + 1 - sqrt((2 * nir + 1) ^ 2 - 8 * (nir - red))) / 2",
        1.5,
        True,
    ),
    "GNDVI": _difference("Chlorophyll", "nir", "green"),
    "NDRE": _difference("Red edge", "nir", "rededge"),
    "NDWI": _difference("Open water", "green", "nir"),
    "MNDWI": _difference("Open water near buildings", "green", "swir1"),
    "NDMI": _difference("Moisture in vegetation", "nir", "swir1"),
    "NDBI": _difference("Built-up land", "swir1", "nir"),
    "NBR": _difference("Burnt land", "nir", "swir2"),
    "NBR2": _difference("Recovery after fire", "swir1", "swir2"),
    "NDSI": _difference("Snow", "green", "swir1"),
    "BSI": _difference("Bare soil", "(swir1 + red)", "(nir + blue)"),
    "NGRDI": _difference("Greenness in visible light", "green", "red"),
    "GLI": _difference("Green leaves in visible light", "2 * green", "(red + blue)"),
}


class Variable(NamedTuple):
    """What a name in a formula stands for: a band's value times `scale`, plus `offset`."""

    name: str
    position: int
    scale: float = 1.0
    offset: float = 0.0


@dataclass(frozen=True)
class Index(Derivation):
    """One band from a formula over the bands of the same cell."""

    key = "index"

    name: str
    formula: str
    variables: tuple[Variable, ...]
    bound: float = 0.0  # 0 for none

    @cached_property
    def tree(self) -> Node:
        return parse(self.formula)

    @property
    def bands(self) -> tuple[Band, ...]:
        return (Band("", self.name),)

    @property
    def sources(self) -> tuple[tuple[int, ...], ...]:
        return (tuple(sorted({variable.position for variable in self.variables})),)

    def compute(self, block: Block, out: np.ndarray) -> None:
        dtype, values = np.result_type(block.values.dtype, np.float32), {}
        for name, position, scale, offset in self.variables:
            plane = block.values[position].astype(dtype)
            values[name] = plane if (scale, offset) == (1, 0) else plane * scale + offset
        result = compute_formula(self.tree, values)
        out[0] = np.clip(result, -self.bound, self.bound) if self.bound else result

    def describe(self, bands: Sequence[Band]) -> str:
        meanings = [
            f"{name} is “{bands[position].name}”"
            + (f" × {scale:.6g}" if scale != 1 else "")
            + (f" {'+' if offset > 0 else '-'} {abs(offset):.6g}" if offset else "")
            for name, position, scale, offset in self.variables
        ]
        return f"{self.name} = {self.formula}, where {', '.join(meanings)}."

    def stored(self) -> dict[str, Any]:
        variables = [variable._asdict() for variable in self.variables]
        return {
            "name": self.name,
            "formula": self.formula,
            "variables": variables,
            "bound": self.bound,
        }

    @classmethod
    def from_stored(cls, entry: Mapping[str, Any], bands: Sequence[Band]) -> Derivation:
        name, formula = stored_names([entry["name"], entry["formula"]], 2)
        variables = tuple(
            Variable(
                stored_names([variable["name"]], 1)[0],
                stored_position(variable["position"], bands, Kind.CONTINUOUS, Kind.CATEGORICAL),
                *stored_numbers([variable["scale"], variable["offset"]]),
            )
            for variable in entry["variables"]
        )
        index = cls(name, formula, variables, abs(stored_numbers([entry["bound"]])[0]))
        try:
            used = {name.text for name in names_in(index.tree)}
        except InputError as error:
            raise ModelFileError(f"The model is damaged. {error}") from None
        named = sorted(variable.name for variable in variables)
        require_stored(used and sorted(used) == named and formula == printable(formula), "formulas")
        return index


class IndexBuilder:
    """Turns the text of INDICES into indices over the bands of one stack."""

    def __init__(
        self, layers: AlignedRasters, band_roles: str = "", survey: Survey | None = None
    ) -> None:
        self.layers, self.survey, self._band_roles = layers, survey or Survey(layers), band_roles
        self.stated = StatedRoles.parse(band_roles, layers)
        self.images = find_images(layers, self.stated)
        self._reflectances: dict[str, Reflectance] = {}

    def build(self, text: str) -> list[Index]:
        items = list(dict.fromkeys(_items(text)))
        INDEX_COUNT.check(len(items), "INDICES")
        return list(dict.fromkeys(index for item in items for index in self._indices(item)))

    def available(self, may_ask: bool = False) -> list[str]:
        """Return the computable indices; with `may_ask`, also those that lack only the offset."""
        names = []
        for name, known in KNOWN_INDICES.items():
            images = self._images_with(known.roles)
            if images and all(
                it.suits(known.needs_scale) or (may_ask and it.rivals)
                for it in map(self._reflectance, images)
            ):
                names.append(name)
        return names

    def _indices(self, item: str) -> Iterator[Index]:
        if known := KNOWN_INDICES.get(item.upper()):
            name, formula, bound, needs_scale = item.upper(), known.formula, *known[2:]
            start, item = 0, formula
        elif re.fullmatch(r"[\w ]+", item):
            raise InputError(
                f"There is no index “{item}”. Give a formula such as “ratio = B4 / B3”, or names "
                f"separated by commas: {', '.join(KNOWN_INDICES)}."
            )
        else:
            named = re.match(r"(\w[\w .-]*?)\s*=(?!=)\s*", item)
            start = named.end() if named else 0
            name, formula, bound, needs_scale = named[1] if named else item, item[start:], 0, False
        names = list(names_in(parse(item, start)))
        if not names:
            raise error_at(item, start, "a formula needs at least one band.")
        roles = {it.text: role_named(it.text) for it in names if role_named(it.text)}
        bands = {it.text: self._band(it, item) for it in names if it.text not in roles}
        images = self._images_with(list(roles.values())) if roles else [Image("", {}, None)]
        if not images:
            raise self._unknown_roles(name, list(roles.values()))
        for image in images:
            variables = [Variable(text, position) for text, position in bands.items()]
            if roles:
                reflectance = self._reflectance(image)
                reflectance.require(name, needs_scale, self._band_roles)
                variables += [
                    Variable(t, image.positions[r], *reflectance.unpackings[r])
                    for t, r in roles.items()
                ]
            title = f"{name} {image.name}" if len(images) > 1 else name
            yield Index(title, formula, tuple(variables), float(bound))

    def _images_with(self, roles: Sequence[str]) -> list[Image]:
        return [image for image in self.images if set(roles) <= set(image.positions)]

    def _reflectance(self, image: Image) -> Reflectance:
        if image.name not in self._reflectances:
            self._reflectances[image.name] = find_reflectance(image, self.stated, self.survey)
        return self._reflectances[image.name]

    def _band(self, name: Name, item: str) -> int:
        """Return the position of the band that a name in a formula stands for."""
        offered = self.layers.offered
        found = _bands_named(name.text, offered, own_numbers(self.layers))
        if len(found) == 1:
            return chosen_position(found[0], self.layers)
        problem = f"“{name.text}” fits {len(found)} bands" if found else f"no band is “{name.text}”"
        choices = listed(offered[position].name for position in found or range(len(offered)))
        advice = f"Write a band's name in double quotes, or its position, as in band1: {choices}."
        raise error_at(item, name.place, f"{problem}. {advice}")

    def _unknown_roles(self, name: str, roles: Sequence[str]) -> InputError:
        best = max(self.images, key=lambda image: len(set(roles) & set(image.positions)))
        missing = list(dict.fromkeys(role for role in roles if role not in best.positions))
        example = ", ".join(f"{role} = …" for role in missing)
        bands = listed(f"{n}: {band.name}" for n, band in enumerate(self.layers.offered, start=1))
        is_narrowed = len(self.layers.chosen) < len(self.layers.offered)
        left_out = " Those that BANDS leaves out cannot be used." if is_narrowed else ""
        return InputError(
            f"{name} needs to know which band is {' and which is '.join(missing)}, and the rasters "
            f"do not say. In Band roles (BAND_ROLES), give the bands' numbers as “{example}”, or "
            f"the sensor: {', '.join(SENSOR_NAMES)}. The bands are {bands}.{left_out}"
        )


def _items(text: str) -> Iterator[str]:
    """Split at line ends, and at the commas and semicolons outside brackets and quotes."""
    for line in printable(text).splitlines():
        depth = start = 0
        for match in re.finditer(r'"[^"]*"|[(),;]|$', line):
            depth += {"(": 1, ")": -1}.get(match[0], 0)
            if not match[0] or (match[0] in ",;" and depth <= 0):
                if item := line[start : match.start()].strip():
                    yield item
                start, depth = match.end(), 0


def _bands_named(text: str, bands: Sequence[Band], numbers: Sequence[str]) -> list[int]:
    """Return the bands that a name fits: by name, as `layer@2`, or as `B4` or `band4`."""
    wanted = text.casefold()
    for spelling in (lambda band: band.name, lambda band: band.label):
        if found := [i for i, band in enumerate(bands) if spelling(band).casefold() == wanted]:
            return found
    if in_layer := re.fullmatch(r"(.+)@([1-9][0-9]{0,5})", wanted):
        members = [i for i, band in enumerate(bands) if band.layer.casefold() == in_layer[1]]
        return members[int(in_layer[2]) - 1 :][:1]
    numbered = re.fullmatch(r"(b|band) ?([0-9]{1,5}|8a)", wanted)
    if not numbered:
        return []
    # B4 is the sensor's band 4 wherever bands bear such numbers, and only else the fourth.
    if numbered[1] == "b" and any(numbers):
        number = band_number(wanted)
        return [i for i, own in enumerate(numbers) if number and own == number]
    return [i for i in range(len(bands)) if str(i + 1) == numbered[2].lstrip("0")]
