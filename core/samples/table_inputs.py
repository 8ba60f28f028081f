"""Which fields of a table are inputs, their values and categories, and the rows' places."""

from __future__ import annotations

import itertools
import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..base import limits
from ..base.errors import InputError
from ..base.progress import Progress
from ..base.wording import listed
from ..rasters.bands import Band, Kind, NamedCodes
from ..targets.legend import label_key
from .areas import Areas
from .fields import KINDS_FIELD, LEGEND_FIELD, OWN_FIELDS, SCENE_FIELD, spelling_among
from .footprint import centres
from .grouping import numbered
from .layers import FeatureSource, find_field
from .notes import spelling_warnings
from .numbers import is_numeric, read_numbers, rough_numbers, without_fill
from .options import SamplingOptions
from .sheet import Spreadsheet

# These match a field's name as `_words` gives it.
_LONGITUDE_LATITUDE = (("lon", "lat"), ("long", "lat"), ("lng", "lat"), ("longitude", "latitude"))
_AXES = (("x", "y"), ("easting", "northing"), ("utm e", "utm n"), *_LONGITUDE_LATITUDE)
_BESIDE_AN_AXIS = re.compile(
    r"coord(inate)?s?|\b(point|centroid|pos|map|gps|decimal|dd|deg|m|wgs ?84|utm(?! [en]\b))\b"
)
_ID = re.compile(r"(.* )?f?id|id .*|objectid")
# What QGIS, pandas and the KML format add to a layer.
_BOOKKEEPING = re.compile(r"|field ?\d+|unnamed.*|layer|path|tessellate|extrude|visibility")
_DATE = re.compile(r"^day$|date\b|\b(datum|fecha|time|timestamp|sampled|surveyed|collected)\b")
_EARLIEST_DATE = 20_000  # 1954 in a spreadsheet's days; 20210503 and Unix times are larger
_FEWEST_SITES = 10  # an id of fewer, each with several labels, is rather a category


class TableFields(NamedTuple):
    """The fields that the user chose, as the table spells them."""

    target: str
    group: str | None
    inputs: Sequence[str]
    categorical: Sequence[str]
    angles: Sequence[str]
    parts: Sequence[str]  # measured parts of a whole, of which the first stands as the target

    @classmethod
    def found_in(
        cls, layer: Spreadsheet, options: SamplingOptions, default_target: str
    ) -> TableFields:
        """Find the fields that the options name, and check that each has one role."""
        named = next(iter(options.fraction_fields), options.target_field)
        if not named and default_target not in map(str.casefold, layer.fields):
            raise InputError(
                f"Choose the field of “{layer.name}” that is to be learned (TARGET_FIELD). "
                f"It has {listed(layer.fields)}."
            )

        def found(name: str) -> str:
            return find_field(layer, layer.renamed(name))

        target, parts = found(named or default_target), list(map(found, options.fraction_fields))
        lists = options.input_fields, options.categorical_fields, options.angle_fields
        inputs, categorical, angles = (list(map(found, names)) for names in lists)
        if copied := [it for it in (target, *parts) if it in (*inputs, *categorical, *angles)]:
            raise InputError(
                f"The field “{copied[0]}” is to be learned, so it cannot also be an input: the "
                "model would only copy it. Take it out of the input fields."
            )
        if both := [name for name in categorical if name in angles]:
            raise InputError(f"{listed(both)} cannot hold both categories and directions.")
        group = found(options.group_field) if options.group_field else None
        return cls(target, group, inputs, categorical, angles, parts)

    def candidates(self, layer: FeatureSource) -> list[str]:
        """Return the fields that were chosen as inputs, or else all that may be."""
        marked = [*self.categorical, *self.angles]
        if self.inputs:
            return list(dict.fromkeys([*self.inputs, *marked]))
        places = (name for pair in coordinate_fields(layer.fields) for name in pair)
        taken = {self.target, *self.parts, self.group, *places, *self.ids(layer)}
        return [
            name
            for name in layer.fields
            if name in marked
            or not (
                name in taken or name.lower() in OWN_FIELDS or _BOOKKEEPING.fullmatch(_words(name))
            )
        ]

    def ids(self, layer: FeatureSource) -> list[str]:
        """Return the fields that are named like an id, and were given no other role."""
        taken = {self.target, *self.inputs, *self.categorical, *self.angles}
        return [name for name in layer.fields if _ID.fullmatch(_words(name)) and name not in taken]


def coordinate_fields(names: Sequence[str]) -> list[tuple[str, str]]:
    """Return the pairs of fields that are named like x and y, such as xcoord and ycoord."""
    by_axis: dict[str, list[str]] = {}
    for name in names:
        by_axis.setdefault(_axis(name), []).append(name)
    return [pair for x, y in _AXES for pair in zip(by_axis.get(x, ()), by_axis.get(y, ()))]


def repeating_id(
    columns: Mapping[str, np.ndarray], labels: np.ndarray, are_classes: bool, placed: bool
) -> str | None:
    """Return the id field whose repeated values mark the rows of one area or site, if any.

    The rows of an area share their label. Those of a site need not, but an id counts as a site
    only in a table without coordinates, which group the rows better. Blank ids must be None.
    """
    found, kinds = [], np.unique(labels, return_inverse=True)[1]
    for name, column in columns.items():
        ids = numbered(column)
        named, count = ids >= 0, ids.max() + 1
        classes = len(np.unique(kinds[named]))
        is_area = len(np.unique(ids[named] * len(ids) + kinds[named])) == count
        is_class_code = is_area and are_classes and count == classes
        is_site = count >= _FEWEST_SITES and not placed
        if 1 < count < named.sum() and not is_class_code and (is_area or is_site):
            found.append((not is_area, count, name))
    return min(found)[2] if found else None


def read_inputs(
    layer: FeatureSource, chosen: TableFields, rows: Areas, progress: Progress
) -> tuple[tuple[Band, ...], np.ndarray]:
    """Return a band for each input field, and their values (rows, bands) with NaN for blanks."""
    names = candidates = chosen.candidates(layer)
    kinds = _carried_kinds(rows, layer.fields)
    legends = _names_by_field(rows.own.get(LEGEND_FIELD, ()))
    legends = {spelling_among(name, layer.fields): column for name, column in legends.items()}
    kinds |= dict.fromkeys(chosen.categorical, Kind.CATEGORICAL)
    kinds |= dict.fromkeys(chosen.angles, Kind.ANGLE)
    if not chosen.inputs:
        names = [
            name for name in names if name in kinds or _is_measurement(name, rows.columns[name])
        ]
        if not names:
            raise InputError(
                f"“{layer.name}” has no numeric field to learn from: it has {listed(layer.fields)}."
                " To take the values from rasters, give the layer as training areas (TRAINING)."
            )
        progress.log(f"The inputs are the fields {listed(names, 50)}.")
        if unused := [name for name in candidates if name not in names]:
            progress.log(
                f"Not inputs, since they hold text, dates or row numbers: {listed(unused)}."
            )
    limits.INPUTS.check(len(names), f"“{layer.name}”")
    bands, columns = [], []
    for name in names:
        progress.check()
        band = Band(name.strip(), "", kinds.get(name, Kind.CONTINUOUS))
        subject = f"The field “{name}” of “{layer.name}”"
        values, categories = _read_input(rows, name, band.kind, subject, progress)
        if band.kind is Kind.CATEGORICAL and name in legends and not categories:
            scenes = rows.own.get(SCENE_FIELD, [None] * len(values))
            values, categories = _recoded_by_name(values, legends[name], scenes)
        bands.append(replace(band, categories=categories))
        columns.append(values)
    return tuple(bands), np.column_stack(columns)


def read_positions(layer: FeatureSource, rows: Areas) -> tuple[np.ndarray | None, str]:
    """Return the rows' places and their CRS, from geometry or from fields such as X and Y.

    A row without a place gets NaN. If most rows have none, the table counts as having none.
    """
    pairs, crs = coordinate_fields(layer.fields), layer.crs
    names = next((pair for pair in pairs if all(is_numeric(rows.columns[n]) for n in pair)), None)
    if any(rows.geometries):
        positions = centres(rows.geometries)
    elif names:
        axes = [
            read_numbers(rows.columns[n], f"The field “{n}”", True, rows.notation) for n in names
        ]
        in_degrees = _axis(names[0]) in dict(_LONGITUDE_LATITUDE)
        positions = np.column_stack(list(map(without_fill, axes)))
        crs = "EPSG:4326" if in_degrees else ""
    else:
        return None, ""
    return (positions, crs) if np.isfinite(positions).all(axis=1).mean() > 0.5 else (None, "")


def _read_input(
    rows: Areas, name: str, kind: Kind, subject: str, progress: Progress
) -> tuple[np.ndarray, NamedCodes]:
    """Return a field's values, and the names of its categories if it holds text."""
    column = rows.columns[name]
    texts = (
        set() if is_numeric(column) else {str(v).strip() for v in column if v is not None} - {""}
    )
    if not texts:
        numbers = read_numbers(column, subject, notation=rows.notation)
        return numbers if kind is Kind.ANGLE else without_fill(numbers), ()  # -9999 is flat ground
    if kind is not Kind.CATEGORICAL:
        raise InputError(
            f"{subject} holds text, such as “{max(texts)}”. If these are categories, "
            "list the field under Categorical fields (CATEGORICAL_FIELDS)."
        )
    codes, categories = _coded_text(column, subject)
    progress.warn(
        f"{subject} holds text. A raster that names its categories is matched by name. Any other "
        f"must use these codes: {', '.join(f'{code} for “{text}”' for code, text in categories)}."
    )
    for warning in spelling_warnings([text for _, text in categories], "categories"):
        progress.warn(warning)
    return codes, categories


def _carried_kinds(rows: Areas, names: Sequence[str]) -> dict[str, Kind]:
    """Return the kinds that extracted samples record."""
    text = " ".join(str(value) for value in set(rows.own.get(KINDS_FIELD, ())))
    found = re.findall(r"(\w+):(categorical|angle)", text)
    return {spelling_among(name, names): Kind(kind) for name, kind in found}


def _words(name: str) -> str:
    """Return a name in lower case, with a space between its words: "PlotID" gives "plot id"."""
    return " ".join(re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name))).casefold()


def _axis(name: str) -> str:
    """Return what is left of a name without the words that go with a coordinate."""
    return _BESIDE_AN_AXIS.sub("", _words(name)).strip()


def _is_measurement(name: str, column: Sequence[object]) -> bool:
    """Return whether a field holds numbers that are no dates, and do not just count the rows."""
    if not is_numeric(column):
        return False
    if _DATE.search(_words(name)) and np.nanmedian(rough_numbers(column)) >= _EARLIEST_DATE:
        return False
    first = [str(value).strip().removesuffix(".0") for value in column[:50]]
    counts = len(first) >= 10 and all(text.isdecimal() for text in first)
    return not (counts and set(np.diff(list(map(int, first)))) == {1})


def _coded_text(column: Sequence[object], subject: str) -> tuple[np.ndarray, NamedCodes]:
    """Return a code for each entry, from 1 in alphabetical order, and the categories' names."""
    names: dict[object, str] = {}
    for value, _ in Counter(column).most_common():
        if label_key(value) not in (None, "na"):
            names.setdefault(label_key(value), " ".join(str(value).split()))
    limits.CATEGORIES.check(len(names), subject)
    codes = {key: code for code, key in enumerate(sorted(names, key=str), start=1)}
    found = {value: codes.get(label_key(value), np.nan) for value in set(column)}
    categories = tuple((code, names[key]) for key, code in codes.items())
    return np.array([found[value] for value in column], dtype=float), categories


def legend_entries(bands: Mapping[str, Band], values: np.ndarray) -> list[str]:
    """Return, for each sample, JSON with the name of its category in each of these fields.

    The list is empty if no band names its categories.
    """
    named = [
        (place, field, dict(band.categories))
        for place, (field, band) in enumerate(bands.items())
        if band.categories
    ]
    return [
        json.dumps(
            {field: names[row[place]] for place, field, names in named if row[place] in names},
            ensure_ascii=False,
        )
        for row in (values if named else ())
    ]


def _names_by_field(entries: Sequence[object]) -> dict[str, list[object]]:
    """Return each row's name of a category, or None, for each field that `legend_entries` lists."""
    try:
        read = {entry: dict(json.loads(str(entry or "{}"))) for entry in set(entries)}
    except (TypeError, ValueError):
        raise InputError(
            f"The field “{LEGEND_FIELD}” is cut short or damaged. Extract the samples again, into "
            "a GeoPackage."
        ) from None
    fields = {field for names in read.values() for field in names}
    return {field: [read[entry].get(field) for entry in entries] for field in fields}


def _recoded_by_name(
    codes: np.ndarray, names: Sequence[object], scenes: Sequence[object]
) -> tuple[np.ndarray, NamedCodes]:
    """Return codes that mean the same in every scene of a merged table, and their names.

    A name keeps its first code, unless an earlier name has it. Within a scene a code has its
    commonest name, since a row whose code was edited still holds its old one.
    """
    keys = list(zip(scenes, codes.tolist()))
    meanings: dict[tuple[object, float], str] = {}
    for (key, name), _ in Counter(zip(keys, names)).most_common():
        if name is not None and key[1].is_integer():
            meanings.setdefault(key, str(name))
    free = itertools.count(int(np.nan_to_num(codes).max()) + 1)
    by_name: dict[object, int] = {}
    categories: dict[int, str] = {}
    for key in filter(meanings.__contains__, dict.fromkeys(keys)):
        if label_key(meanings[key]) not in by_name:
            code = next(free) if key[1] in categories else int(key[1])
            by_name[label_key(meanings[key])], categories[code] = code, meanings[key]
    new = {key: by_name[label_key(name)] for key, name in meanings.items()}
    recoded = np.array([new.get(key, key[1]) for key in keys], float)
    return recoded, tuple(sorted(categories.items()))
