"""The names of the fields in a table of samples."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from ..rasters.bands import Band

CLASS_FIELD = "class"
VALUE_FIELD = "value"

# A shapefile allows names of ten letters.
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


def _band_in(layer: str) -> str:
    """Return the band that the name of a Landsat or Sentinel-2 file ends with, or nothing."""
    found = re.search(r"\d{6}.*?_((S[RT]_)?B\d\d?A?)(_\d+m)?$", layer)
    return found[1] if found else ""
