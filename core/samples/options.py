"""The options of sampling, from which the tools' parameters and the dock's fields derive."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..base.defaults import DEFAULT_CAP, DEFAULT_QUANTITY_CAP, SEED
from ..base.limits import POINTS
from ..base.parsing import DECIMAL_MARKS, split_list
from ..base.settings import AutoNumber, Choice, Flag, Integer, Options, Setting, Text

_CAP_HELP = (
    "More cells than this are thinned at random, to save time. The samples that remain are "
    "weighted to stand for all. 0 takes all."
)


class FieldNames(Setting[Sequence[str]]):
    """Some fields of a table, given as a list or as one text."""

    def checked(self, value: Any) -> Sequence[str]:
        return split_list(value) if isinstance(value, str) else list(value)


class SamplingOptions(Options):
    """Python's `cap` is `max_per_class` or `max_samples`, and its `log` is `log_scale`."""

    title = "Sampling"

    max_per_class = Integer(
        "Most samples for one class", DEFAULT_CAP, _CAP_HELP, 0, 10**9, advanced=True
    )
    max_samples = Integer("Most samples", DEFAULT_QUANTITY_CAP, _CAP_HELP, 0, 10**9, advanced=True)
    seed = SEED
    unlabelled = AutoNumber(
        "Unlabelled value",
        None,
        "A value of the label raster that means no label, besides its nodata.",
        -1e300,
        1e300,
        advanced=True,
    )
    log_scale = Flag(
        "Learn on a log scale",
        False,
        "For values above 0 of which a few are very high, such as concentrations. Errors then "
        "count in proportion to the value. The map is still in the quantity's own units.",
    )
    fraction_fields = FieldNames(
        "Fields of measured parts, such as sand, silt, clay",
        (),
        "Fields of the training areas or the table that add up to a whole, parted by commas. They "
        "take the place of a class field. The map's bands add up to the same whole.",
    )
    quantity = Flag(
        "The labels are a quantity",
        False,
        "For a label raster or a table that holds a quantity instead of classes, also if the "
        "raster has a colour table or a style of classes.",
        advanced=True,
    )
    background = Integer(
        "Background points",
        0,
        "For presence-only data, such as species records or landslides: how many random cells to "
        "add as the class “background”. Without a class field, every feature is a presence.",
        0,
        POINTS.most,
        advanced=True,
    )
    # Text, because a field parameter could list the fields of only one of the two layers.
    group_field = Text(
        "Group field",
        "",
        "The name of a field of the training areas or the table, such as a site or tg_scene. "
        "Validation holds out the samples that share a value together.",
        advanced=True,
    )
    block_size = AutoNumber(
        "Block size, in metres",
        None,
        "Validation holds out squares of this size, with the areas whose centres lie in them. Left "
        "out, it holds out areas, and puts points into some dozens of blocks.",
        0,
        1e9,
        advanced=True,
    )
    decimal_mark = Choice(
        "Decimal mark",
        "automatic",
        "For numbers in text such as 1.398 or 1,398, where the field's other values do not show "
        "whether the mark is for decimals or for thousands.",
        list(DECIMAL_MARKS),
        advanced=True,
    )
    target_field = Text(
        "Field to learn",
        "",
        "The table's class or quantity. Scripts may give CLASS_FIELD or VALUE_FIELD instead. Left "
        "out, it is “class” or “value”, as Extract samples writes them.",
    )
    input_fields = FieldNames(
        "Input fields",
        (),
        "The model later finds rasters by these names. Left out, every numeric field is an input, "
        "except ids, dates and coordinates.",
    )
    categorical_fields = FieldNames(
        "Categorical fields", (), "Inputs that are categories, such as geology."
    )
    angle_fields = FieldNames("Direction fields", (), "Inputs that are directions in degrees.")
