"""Processing parameters, each with its help, and those that several algorithms share."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsProcessing,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterEnum,
    QgsProcessingParameterExtent,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterDestination,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterString,
)
from qgis.core import QgsProcessingParameterDefinition as Parameter

from ..core.classifiers.base import Classifier
from ..core.defaults import DEFAULT_CAP, EXTENSION
from ..core.settings import AutoNumber, Choice, Flag, Integer, Ranged, Setting, Text, named
from .recent_model import RECENT
from .resources import tr

MODEL_FILTER = f"Terraglass models (*.{EXTENSION})"
HTML_FILTER = "HTML files (*.html)"


def described(parameter: Parameter, help: str, advanced: bool = False) -> Parameter:
    parameter.setDescription(tr(parameter.description()))
    parameter.setHelp(tr(help))
    if advanced:
        parameter.setFlags(parameter.flags() | Parameter.Flag.FlagAdvanced)
    return parameter


def prefilled(parameter: Parameter, value: Any) -> Parameter:
    """For the dialog alone: a script must always give the value."""
    if value:
        parameter.setGuiDefaultValueOverride(value)
    return parameter


def parameter_for(setting: Setting[Any]) -> Parameter:
    """Read it back with `Job.setting`."""
    name, label, default = setting.name.upper(), setting.label, setting.default
    if isinstance(setting, Choice):
        position = setting.options.index(default)
        options = [tr(option) for option in setting.options]
        parameter = QgsProcessingParameterEnum(name, label, options, defaultValue=position)
    elif isinstance(setting, Ranged):
        kinds = QgsProcessingParameterNumber.Type
        kind = kinds.Integer if setting.whole else kinds.Double
        parameter = QgsProcessingParameterNumber(
            name, label, kind, default, setting.optional, setting.low, setting.high
        )
    elif isinstance(setting, Flag):
        parameter = QgsProcessingParameterBoolean(name, label, default)
    else:
        parameter = QgsProcessingParameterString(name, label, default or None, optional=not default)
    return described(parameter, setting.help, setting.advanced)


def rasters(name: str, label: str, help: str, optional: bool = False) -> Parameter:
    kind = QgsProcessing.SourceType.TypeRaster
    return described(
        QgsProcessingParameterMultipleLayers(name, label, kind, optional=optional), help
    )


def raster(
    name: str, label: str, help: str, optional: bool = False, advanced: bool = False
) -> Parameter:
    return described(
        QgsProcessingParameterRasterLayer(name, label, optional=optional), help, advanced
    )


def features(name: str, label: str, help: str, optional: bool = False) -> Parameter:
    kinds = [QgsProcessing.SourceType.TypeVectorAnyGeometry]
    return described(
        QgsProcessingParameterFeatureSource(name, label, kinds, optional=optional), help
    )


def class_field(layer: str, optional: bool = False) -> Parameter:
    return described(
        QgsProcessingParameterField("CLASS_FIELD", "Class field", None, layer, optional=optional),
        "Each feature's class, as a whole number or as text. Where the layer's style is "
        "categorised on this field, the classes take its colours.",
    )


def model_input(
    name: str, label: str, help: str, optional: bool = False, advanced: bool = False
) -> Parameter:
    # QGIS would refuse a file of another extension, though a script can save a model under any.
    files = f"{MODEL_FILTER};;All files (*)"
    parameter = QgsProcessingParameterFile(name, label, optional=optional, fileFilter=files)
    return described(parameter, help, advanced)


def recent_model_input(help: str = "A model file from any of the training tools.") -> Parameter:
    help += " The dialog opens with the one that was last made or used."
    return prefilled(model_input("MODEL", "Model", help), RECENT.model())


def raster_output(
    name: str, label: str, help: str, optional: bool = True, shown: bool = False
) -> Parameter:
    """A `shown` optional output is switched on in the dialog; scripts must always ask for it."""
    parameter = QgsProcessingParameterRasterDestination(
        name, label, None, optional, shown or not optional
    )
    return described(parameter, help)


def file_output(
    name: str, label: str, help: str, file_filter: str, optional: bool = False, shown: bool = True
) -> Parameter:
    parameter = QgsProcessingParameterFileDestination(
        name, label, file_filter, None, optional, shown
    )
    return described(parameter, help)


BANDS = named(
    "BANDS",
    Text(
        "Bands",
        "",
        "Some of the bands, by number or name, counting through all the rasters: 1-4, B8A. "
        "7:categorical or 8:angle sets one band's kind. Left out, every band is used.",
        advanced=True,
    ),
)
COORDINATES = named(
    "COORDINATES",
    Flag(
        "Use x and y as inputs",
        False,
        "Lets the model learn where classes lie. It is then of no use in any other place.",
        advanced=True,
    ),
)
UNLABELLED = named(
    "UNLABELLED",
    AutoNumber(
        "Unlabelled value",
        None,
        "A value of the label raster that means no class, besides its nodata.",
        -1e300,
        1e300,
        advanced=True,
    ),
)
MAX_PER_CLASS = named(
    "MAX_PER_CLASS",
    Integer(
        "Most samples for one class",
        DEFAULT_CAP,
        "A class with more cells is sampled at random. A low cap evens out classes; 0 takes all.",
        0,
        10**9,
        advanced=True,
    ),
)
SEED = Classifier.seed
CHECK_INPUTS = named(
    "CHECK_INPUTS",
    Flag(
        "Check the inputs",
        True,
        "Refuses rasters whose values are far off the training scale, or clearly in another order.",
        advanced=True,
    ),
)


def stack_parameters() -> list[Parameter]:
    """Read them with `inputs.stack_from`."""
    return [
        rasters(
            "RASTERS",
            "Rasters",
            "Every band of each is an input. They may differ in CRS, cell size and extent: "
            "all are aligned to the first.",
        ),
        rasters(
            "CATEGORICAL",
            "Categorical rasters",
            "Those whose values are categories, such as geology. They need not be in Rasters too.",
            True,
        ),
        rasters(
            "ANGLES",
            "Direction rasters",
            "Those that hold directions in degrees, such as aspect. They need not be in Rasters.",
            True,
        ),
        parameter_for(BANDS),
        parameter_for(COORDINATES),
        mask(advanced=True),
        grid(),
    ]


def label_parameters(cap: Setting[int] = MAX_PER_CLASS) -> list[Parameter]:
    """Read them with `inputs.samples_from`."""
    return [
        features(
            "TRAINING",
            "Training areas",
            "Points, lines or polygons of known class, in any CRS.",
            True,
        ),
        class_field("TRAINING", optional=True),
        raster(
            "LABELS",
            "Label raster",
            "A raster of classes, instead of training areas. Its nodata is unlabelled.",
            True,
            True,
        ),
        parameter_for(UNLABELLED),
        parameter_for(cap),
    ]


def model_parameters() -> list[Parameter]:
    """A model and the rasters to apply it to. Read them with `inputs.model_and_stack`."""
    inputs = rasters(
        "RASTERS",
        "Rasters",
        "The model's inputs, categorical and direction rasters too. They are matched by name, or "
        "else in the order of training.",
    )
    return [
        recent_model_input(),
        prefilled(inputs, RECENT.rasters()),
        mask(),
        described(
            QgsProcessingParameterExtent("EXTENT", "Extent", optional=True),
            "Only this part of the rasters is mapped.",
        ),
        grid(),
        parameter_for(CHECK_INPUTS),
    ]


def snapshot(help: str = "The epoch whose state is used. Left out, the final state.") -> Parameter:
    """Read it with `Job.optional_integer`."""
    kind = QgsProcessingParameterNumber.Type.Integer
    return described(
        QgsProcessingParameterNumber("SNAPSHOT", "Snapshot", kind, None, True, 0), help, True
    )


def mask(advanced: bool = False) -> Parameter:
    help = "Cells to leave out, such as clouds: those where this raster is neither 0 nor nodata."
    return raster("MASK", "Mask", help, True, advanced)


def grid() -> Parameter:
    return raster(
        "GRID",
        "Grid",
        "A raster whose CRS and cells to use instead of the first input's.",
        True,
        True,
    )
