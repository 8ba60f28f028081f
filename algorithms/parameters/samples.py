"""The parameters that say where samples come from."""

from __future__ import annotations

from qgis.core import (
    QgsProcessing,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
)

from ...core.base.defaults import DEFAULT_CAP, DEFAULT_QUANTITY_CAP
from ...core.base.limits import POINTS
from ...core.base.parsing import DECIMAL_MARKS
from ...core.base.settings import AutoNumber, Choice, Flag, Integer, Setting, Text, named
from .common import SEED, Parameter, class_field, described, features, parameter_for, raster
from .rasters import stack_parameters


def _cap(name: str, label: str, default: int) -> Setting[int]:
    help = (
        "More cells than this are thinned at random, to save time. The samples that remain are "
        "weighted to stand for all. 0 takes all."
    )
    return named(name, Integer(label, default, help, 0, 10**9, advanced=True))


MAX_PER_CLASS = _cap("MAX_PER_CLASS", "Most samples for one class", DEFAULT_CAP)
MAX_SAMPLES = _cap("MAX_SAMPLES", "Most samples", DEFAULT_QUANTITY_CAP)
# Far above a trainer's own cap, which then draws the same cells from the points as from the areas.
GENEROUS_CAP = _cap("MAX_PER_CLASS", MAX_PER_CLASS.label, 50_000)
UNLABELLED = named(
    "UNLABELLED",
    AutoNumber(
        "Unlabelled value",
        None,
        "A value of the label raster that means no label, besides its nodata.",
        -1e300,
        1e300,
        advanced=True,
    ),
)
LOG_SCALE = named(
    "LOG_SCALE",
    Flag(
        "Learn on a log scale",
        False,
        "For values above 0 of which a few are very high, such as concentrations. Errors then "
        "count in proportion to the value. The map is still in the quantity's own units.",
    ),
)
QUANTITY = named(
    "QUANTITY",
    Flag(
        "The labels are a quantity",
        False,
        "For a label raster or a table that holds amounts instead of classes, also if the raster "
        "has a colour table or a style of classes.",
        advanced=True,
    ),
)
BACKGROUND = named(
    "BACKGROUND",
    Integer(
        "Background points",
        0,
        "For presence-only data, such as species records or landslides: how many random cells to "
        "add as the class “background”. Without a class field, every feature is a presence.",
        0,
        POINTS.most,
        advanced=True,
    ),
)
# Text, because a field parameter could list the fields of only one of the two layers.
GROUP_FIELD = named(
    "GROUP_FIELD",
    Text(
        "Group field",
        "",
        "The name of a field of the training areas or the table, such as a site or tg_scene. "
        "Validation holds out the samples that share a value together.",
        advanced=True,
    ),
)
BLOCK_SIZE = named(
    "BLOCK_SIZE",
    AutoNumber(
        "Block size, in metres",
        None,
        "Validation holds out squares of this size, with the areas whose centres lie in them. Left "
        "out, it holds out areas, and puts points into some dozens of blocks.",
        0,
        1e9,
        advanced=True,
    ),
)
DECIMAL_MARK = named(
    "DECIMAL_MARK",
    Choice(
        "Decimal mark",
        "automatic",
        "For numbers in text such as 1.398 or 1,398, where the field's other values do not show "
        "whether the mark is for decimals or for thousands.",
        list(DECIMAL_MARKS),
        advanced=True,
    ),
)
_LABEL_HELP = {
    "classes": (
        "Points, lines or polygons of known class, in any CRS.",
        "A raster of classes, instead of training areas. Its nodata is unlabelled.",
    ),
    "quantity": (
        "Points, lines or polygons where the quantity was measured, in any CRS.",
        "A raster of the quantity, instead of training areas. Finer cells are averaged.",
    ),
    "fractions": (
        "Points, lines or polygons of one class each. Their cells are mixed at random.",
        "A raster of classes with finer cells than the inputs, instead of training areas.",
    ),
}


def label_parameters(
    cap: Setting[int] | None = None, kind: str = "classes", tables: bool = True
) -> list[Parameter]:
    """Return the parameters that `sample_inputs.samples_from` reads.

    `kind` is "classes", "quantity" or "fractions".
    """
    areas_help, raster_help = _LABEL_HELP[kind]
    settings = {
        "classes": [cap or MAX_PER_CLASS, BACKGROUND],
        "quantity": [LOG_SCALE, cap or MAX_SAMPLES, QUANTITY],
        "fractions": [cap or MAX_SAMPLES],
    }[kind]
    return [
        features("TRAINING", "Training areas", areas_help, True),
        _value_field() if kind == "quantity" else class_field("TRAINING", optional=True),
        raster("LABELS", "Label raster", raster_help, True, kind != "fractions"),
        *map(parameter_for, [UNLABELLED, *settings]),
        *(_table_parameters() if tables else ()),
        *map(parameter_for, [GROUP_FIELD, BLOCK_SIZE, DECIMAL_MARK]),
    ]


def input_parameters() -> list[Parameter]:
    """Return the stack's parameters with RASTERS optional, since a table can take their place."""
    parameters = stack_parameters()
    parameters[0].setFlags(parameters[0].flags() | Parameter.Flag.FlagOptional)
    return parameters


def sample_parameters(cap: Setting[int] = MAX_PER_CLASS, tables: bool = True) -> list[Parameter]:
    """Return the parameters that `sample_inputs.tool_extraction` reads."""
    training, classes, *others = label_parameters(cap, tables=tables)
    labels = [training, classes, _value_field(), *others, parameter_for(QUANTITY)]
    inputs = input_parameters() if tables else stack_parameters()
    return [*inputs, *labels, parameter_for(SEED)]


def _value_field() -> Parameter:
    help = "The quantity at each feature, instead of a class. Numbers stored as text are read too."
    return _field("VALUE_FIELD", "Value field", help, "TRAINING")


def _table_parameters() -> list[Parameter]:
    source = QgsProcessingParameterFeatureSource(
        "SAMPLES", "Table of samples", [QgsProcessing.SourceType.TypeVector], optional=True
    )
    table_help = (
        "A CSV file, spreadsheet or layer that already holds the inputs' values, instead of "
        "rasters and training areas. It needs no geometry."
    )
    target_help = (
        "The table's class or quantity. Scripts may give CLASS_FIELD or VALUE_FIELD instead. Left "
        "out, it is “class” or “value”, as Extract samples writes them."
    )
    inputs_help = (
        "The model later finds rasters by these names. Left out, every numeric field is an input, "
        "except ids, dates and coordinates."
    )
    lists = (
        ("INPUT_FIELDS", "Input fields", inputs_help),
        (
            "CATEGORICAL_FIELDS",
            "Categorical fields",
            "Inputs that are categories, such as geology.",
        ),
        ("ANGLE_FIELDS", "Direction fields", "Inputs that are directions in degrees."),
    )
    return [
        described(source, table_help, advanced=True),
        _field("TARGET_FIELD", "Field to learn", target_help, "SAMPLES"),
        *(_field(*entry, "SAMPLES", several=True) for entry in lists),
    ]


def _field(name: str, label: str, help: str, layer: str, several: bool = False) -> Parameter:
    parameter = QgsProcessingParameterField(
        name, label, None, layer, allowMultiple=several, optional=True
    )
    return described(parameter, help, advanced=layer == "SAMPLES")
