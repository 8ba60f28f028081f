"""The names of the fields in tables and layers."""

from __future__ import annotations

import re
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count

from ..rasters.bands import Band

CLASS_FIELD = "class"
VALUE_FIELD = "value"

_SHAPEFILE_BYTES = 10  # of a name; ours all fit
# Names that formats keep for a feature's number or its place.
_RESERVED = ("fid", "ogc_fid", "objectid", "geom", "geometry", "shape", "wkt", "x", "y")
# Names that are not taken for inputs when a table is read.
_NOT_INPUTS = ("id", "layer", "path")

SOURCE_AREA_FIELD = "tg_area"  # the feature that a sample was cut from
GROUP_FIELD = "tg_group"  # areas that are held out together
SCENE_FIELD = "tg_scene"
ROW_FIELD, COLUMN_FIELD = "tg_row", "tg_col"
WEIGHT_FIELD = "tg_weight"
STRATUM_FIELD = "tg_stratum"  # of a validation point
MARGIN_FIELD = "tg_margin"  # how many cells away the derived inputs look
KINDS_FIELD = "tg_kinds"  # such as "geology:categorical, aspect:angle"
LEGEND_FIELD = "tg_legend"  # the names of the sample's categories: {"geology": "granite"}
BACKGROUND_FIELD = "tg_random"  # 1 in every row, if the first class is random background points
# These three carry the legend through any format.
COLOUR_FIELD = "tg_colour"
NAME_FIELD = "tg_name"  # for classes that are numbers
CODE_FIELD = "tg_code"  # for classes that are text

OWN_FIELDS = (
    SOURCE_AREA_FIELD,
    GROUP_FIELD,
    SCENE_FIELD,
    ROW_FIELD,
    COLUMN_FIELD,
    WEIGHT_FIELD,
    MARGIN_FIELD,
    KINDS_FIELD,
    LEGEND_FIELD,
    BACKGROUND_FIELD,
    COLOUR_FIELD,
    NAME_FIELD,
    CODE_FIELD,
)


def own_fields(names: Sequence[str]) -> list[str]:
    """Return those of the names that Terraglass writes into a table of samples."""
    # The weights of validation points are hectares, and not counts of labelled cells.
    is_validation_sample = STRATUM_FIELD in map(str.lower, names)
    own = set(OWN_FIELDS) - ({WEIGHT_FIELD} if is_validation_sample else set())
    return [name for name in names if name.lower() in own]


def field_names(bands: Sequence[Band]) -> list[str]:
    """Return a field name for each band, spelt so that expressions need no quotes.

    It is the band's label if that tells the band apart, and otherwise its full name. A file of one
    band such as "LC08_…_20210704_SR_B4" gives "SR_B4", so that every scene has the same fields.
    """
    full_names = [band.name for band in bands]
    bands = [replace(band, label=band.label or _band_in(band.layer)) for band in bands]
    uses = Counter(band.label for band in bands)
    one_layer = len({band.layer for band in bands if band.layer}) == 1
    names = []
    for band, full in zip(bands, full_names):
        telling = one_layer or not re.fullmatch(r"(band)?\s*\d*", band.label, re.IGNORECASE)
        name = band.label if band.label and telling and uses[band.label] == 1 else full
        name = re.sub(r"\W+", "_", f"input_{name}" if name in ("x", "y") else name).strip("_")
        names.append(name if name[:1].isalpha() else f"band_{name}")
    return names


def free_names(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """Return `distinct_names` for new fields, which avoid the names that have a meaning."""
    return distinct_names(names, (*taken, *_RESERVED, *_NOT_INPUTS))


def distinct_names(
    names: Iterable[str], taken: Iterable[str] = (), most_bytes: int = sys.maxsize
) -> list[str]:
    """Return names that differ, in any letter case, from each other and from the taken ones."""
    used, distinct = {name.casefold() for name in taken}, []
    for name in names:
        for number in count(1):
            end = f"_{number}" if number > 1 else ""
            candidate = _ends(name, most_bytes - len(end))[0] + end
            if candidate.casefold() not in used:
                break
        used.add(candidate.casefold())
        distinct.append(candidate)
    return distinct


def shapefile_names(names: Iterable[str]) -> list[str]:
    """Return the names' starts or, where those agree as a scene's bands do, their ends.

    GDAL would cut the names too, but through a letter of several bytes.
    """
    ends = [_ends(name, _SHAPEFILE_BYTES) for name in names]
    starts = Counter(start for start, _ in ends)
    cut = (start if starts[start] == 1 else end for start, end in ends)
    return distinct_names(cut, most_bytes=_SHAPEFILE_BYTES)


def spelling_among(name: str, names: Sequence[str]) -> str:
    """Return a field's name as a table has it, which may be one of `shapefile_names`."""
    return next((own for own in (name, *_ends(name, _SHAPEFILE_BYTES)) if own in names), name)


def _ends(name: str, most_bytes: int) -> tuple[str, str]:
    """Return the start and the end of a name, each of the whole letters that fit in UTF-8."""
    parts = name.encode()[:most_bytes], name.encode()[-most_bytes:].lstrip(b"_")
    return parts[0].decode(errors="ignore"), parts[1].decode(errors="ignore")


def _band_in(layer: str) -> str:
    """Return the band that the name of a Landsat or Sentinel-2 file ends with, or nothing."""
    found = re.search(r"\d{6}.*?_((S[RT]_)?B\d\d?A?)(_\d+m)?$", layer)
    return found[1] if found else ""
