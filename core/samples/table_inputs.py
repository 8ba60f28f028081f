"""Which fields of a table are inputs, their values, and the rows' places."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..base import limits
from ..base.errors import InputError
from ..base.progress import Progress
from ..base.wording import listed
from ..rasters.bands import Band, Kind
from .areas import Areas
from .extents import centres
from .fields import KINDS_FIELD, OWN_FIELDS
from .layers import Layer, find_field
from .numbers import is_numeric, read_numbers, without_fill

_LONGITUDE_LATITUDE = (("lon", "lat"), ("long", "lat"), ("lng", "lat"), ("longitude", "latitude"))
_COORDINATES = (("x", "y"), ("easting", "northing"), ("point_x", "point_y"), *_LONGITUDE_LATITUDE)
# Ids, and what QGIS and the KML format add to a layer.
_NOT_INPUTS = re.compile(
    r"(.*[ _.])?f?id|objectid|field_?\d+|unnamed.*|layer|path|tessellate|extrude|visibility"
)


class TableFields(NamedTuple):
    """The fields that the user chose."""

    target: str | None = None
    group: str | None = None
    inputs: Sequence[str] = ()
    categorical: Sequence[str] = ()
    angles: Sequence[str] = ()

    def found_in(self, layer: Layer, default_target: str) -> TableFields:
        """Return these fields as the layer spells them, after checking that each has one role."""
        if not self.target and default_target not in map(str.casefold, layer.fields):
            raise InputError(
                f"Choose the field of “{layer.name}” that is to be learned (TARGET_FIELD). "
                f"It has {listed(layer.fields)}."
            )
        target = find_field(layer, self.target or default_target)
        inputs, categorical, angles = ([find_field(layer, n) for n in names] for names in self[2:])
        if target in (*inputs, *categorical, *angles):
            raise InputError(
                f"The field “{target}” is to be learned, so it cannot also be an input: the model "
                "would only copy it. Take it out of the input fields."
            )
        if both := [name for name in categorical if name in angles]:
            raise InputError(f"{listed(both)} cannot hold both categories and directions.")
        group = find_field(layer, self.group) if self.group else None
        return TableFields(target, group, inputs, categorical, angles)

    def candidates(self, layer: Layer) -> list[str]:
        """Return the fields that were chosen as inputs, or else all that may be."""
        marked = [*self.categorical, *self.angles]
        if self.inputs:
            return list(dict.fromkeys([*self.inputs, *marked]))
        taken = {self.target, self.group, *coordinate_fields(layer.fields)}
        return [
            name
            for name in layer.fields
            if name in marked
            or not (name in taken or name.lower() in OWN_FIELDS or _is_bookkeeping(name))
        ]


def coordinate_fields(names: Sequence[str]) -> list[str]:
    """Return the pair of fields that is named like x and y, or nothing."""
    known = {name.strip().casefold(): name for name in names}
    return next(([known[x], known[y]] for x, y in _COORDINATES if x in known and y in known), [])


def read_inputs(
    layer: Layer, chosen: TableFields, rows: Areas, progress: Progress
) -> tuple[tuple[Band, ...], np.ndarray]:
    """Return a band for each input field, and their values (rows, bands) with NaN for blanks."""
    names = chosen.candidates(layer)
    kinds = _carried_kinds(rows, layer.fields)
    kinds |= dict.fromkeys(chosen.categorical, Kind.CATEGORICAL)
    kinds |= dict.fromkeys(chosen.angles, Kind.ANGLE)
    if not chosen.inputs:
        names = [name for name in names if name in kinds or _is_measurement(rows.columns[name])]
        if not names:
            raise InputError(
                f"“{layer.name}” has no numeric field to learn from: it has {listed(layer.fields)}."
                " To take the values from rasters, give the layer as training areas (TRAINING)."
            )
        progress.log(f"The inputs are the fields {listed(names, 50)}.")
        unused = [name for name in chosen.candidates(layer) if name not in names]
        if unused:
            progress.log(f"Not inputs, since they hold text or row numbers: {listed(unused)}.")
    limits.INPUTS.check(len(names), f"“{layer.name}”")
    bands = tuple(Band(name.strip(), "", kinds.get(name, Kind.CONTINUOUS)) for name in names)
    columns = []
    for name, band in zip(names, bands):
        progress.check()
        subject = f"The field “{name}” of “{layer.name}”"
        columns.append(_read_input(rows.columns[name], band.kind, subject, progress))
    return bands, np.column_stack(columns)


def read_positions(layer: Layer, rows: Areas) -> tuple[np.ndarray | None, str]:
    """Return the rows' places and their CRS, from geometry or from fields such as X and Y.

    A row without a place gets NaN. If most rows have none, the table counts as having none.
    """
    names, crs = coordinate_fields(layer.fields), layer.crs
    if any(rows.geometries):
        positions = centres(rows.geometries)
    elif names and all(is_numeric(rows.columns[name]) for name in names):
        axes = [read_numbers(rows.columns[name], f"The field “{name}”", True) for name in names]
        in_degrees = names[0].strip().casefold() in dict(_LONGITUDE_LATITUDE)
        positions, crs = np.column_stack(axes), "EPSG:4326" if in_degrees else ""
    else:
        return None, ""
    return (positions, crs) if np.isfinite(positions).all(axis=1).mean() > 0.5 else (None, "")


def _read_input(
    column: Sequence[object], kind: Kind, subject: str, progress: Progress
) -> np.ndarray:
    texts = {value: "" if value is None else str(value).strip() for value in set(column)}
    if is_numeric(column) or not any(texts.values()):
        numbers = read_numbers(column, subject)
        return numbers if kind is Kind.ANGLE else without_fill(numbers)  # -9999 is flat ground
    if kind is not Kind.CATEGORICAL:
        raise InputError(
            f"{subject} holds text, such as “{max(texts.values())}”. If these are categories, "
            "list the field under Categorical fields (CATEGORICAL_FIELDS)."
        )
    categories = sorted({text.casefold() for text in texts.values()} - {"", "na"})
    limits.CATEGORIES.check(len(categories), subject)
    codes = {text: code for code, text in enumerate(categories, start=1)}
    progress.warn(
        f"{subject} holds text. A raster of it must use these codes: "
        f"{', '.join(f'{code} for “{text}”' for text, code in codes.items())}."
    )
    return np.array([codes.get(texts[value].casefold(), np.nan) for value in column], dtype=float)


def _carried_kinds(rows: Areas, names: Sequence[str]) -> dict[str, Kind]:
    """Return the kinds that extracted samples record, also for names that a shapefile has cut."""
    text = " ".join(str(value) for value in set(rows.own.get(KINDS_FIELD, ())))
    kinds = {}
    for name, kind in re.findall(r"(\w+):(categorical|angle)", text):
        spellings = (name, name[:10], name[-10:].lstrip("_"))
        kinds[next((own for own in spellings if own in names), name)] = Kind(kind)
    return kinds


def _is_bookkeeping(name: str) -> bool:
    words = re.sub("(?<=[a-z])(?=I[Dd]$)", " ", name.strip()).casefold()  # as in PlotID
    return not words or bool(_NOT_INPUTS.fullmatch(words))


def _is_measurement(column: Sequence[object]) -> bool:
    """Return whether a field holds numbers that do not just count the rows."""
    first = [str(value).strip().removesuffix(".0") for value in column[:50]]
    counts = len(first) >= 10 and all(text.isdecimal() for text in first)
    return is_numeric(column) and not (counts and set(np.diff(list(map(int, first)))) == {1})
