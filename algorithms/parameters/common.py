"""Processing parameters, each with its help, and those that several algorithms share."""

from __future__ import annotations

import math
from typing import Any

from qgis.core import (
    QgsProcessing,
    QgsProcessingOutputNumber,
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

from ...core.base.defaults import EXTENSION, SNAPSHOT
from ...core.base.settings import Choice, Flag, Options, Ranged, Setting
from ...core.samples.options import SamplingOptions
from ..resources import tr

MODEL_FILTER = f"Terraglass models (*.{EXTENSION})"
HTML_FILTER = "HTML files (*.html)"
SEED = SamplingOptions.seed


def described(parameter: Parameter, help: str, advanced: bool = False) -> Parameter:
    parameter.setDescription(tr(parameter.description()))
    parameter.setHelp(tr(help))
    if advanced:
        parameter.setFlags(parameter.flags() | Parameter.Flag.FlagAdvanced)
    return parameter


def prefilled(parameter: Parameter, value: Any) -> Parameter:
    """Return the parameter with a first value for the dialog. Scripts must still give one."""
    if value:
        parameter.setGuiDefaultValueOverride(value)
    return parameter


def parameter_for(setting: Setting[Any]) -> Parameter:
    """Return the Processing parameter of a setting, which `Job.setting` reads back."""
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


def parameters_for(options: type[Options]) -> list[Parameter]:
    """Return a parameter for each declared setting, which `Job.options` reads back."""
    return list(map(parameter_for, options.settings()))


class _Rasters(QgsProcessingParameterMultipleLayers):
    """Raster layers, or the paths of satellite products, which QGIS cannot open as layers."""

    def checkValueIsAcceptable(self, value: Any, context: Any = None) -> bool:
        return super().checkValueIsAcceptable(_as_checked(value, context), context)


class _Raster(QgsProcessingParameterRasterLayer):
    """A raster layer, or the path of a satellite product."""

    def checkValueIsAcceptable(self, value: Any, context: Any = None) -> bool:
        return super().checkValueIsAcceptable(_as_checked(value, context), context)


def _as_checked(value: Any, context: Any) -> Any:
    if context is None:  # QGIS then opens nothing
        return value
    from ..layers.rasters import with_stand_ins

    return with_stand_ins(value)


def rasters(name: str, label: str, help: str, optional: bool = False) -> Parameter:
    kind = QgsProcessing.SourceType.TypeRaster
    return described(_Rasters(name, label, kind, optional=optional), help)


def raster(
    name: str, label: str, help: str, optional: bool = False, advanced: bool = False
) -> Parameter:
    return described(_Raster(name, label, optional=optional), help, advanced)


def features(name: str, label: str, help: str, optional: bool = False) -> Parameter:
    kinds = [QgsProcessing.SourceType.TypeVectorAnyGeometry]
    return described(
        QgsProcessingParameterFeatureSource(name, label, kinds, optional=optional), help
    )


def extent(help: str) -> Parameter:
    """Return EXTENT, which `Job.bounds` reads."""
    return described(QgsProcessingParameterExtent("EXTENT", "Extent", optional=True), help)


def field(
    name: str, label: str, layer: str, help: str, optional: bool = False, default: str | None = None
) -> Parameter:
    """Return a field of the features in the parameter `layer`."""
    # QGIS 3.22 asks for a field that has a default, unless it is also optional.
    optional = optional or default is not None
    parameter = QgsProcessingParameterField(name, label, default, layer, optional=optional)
    return described(parameter, help)


def class_field(layer: str, optional: bool = False) -> Parameter:
    return field(
        "CLASS_FIELD",
        "Class field",
        layer,
        "Each feature's class, as a whole number or as text. Where the layer's style is "
        "categorised on this field, the classes take its colours.",
        optional,
    )


def model_input(
    name: str, label: str, help: str, optional: bool = False, advanced: bool = False
) -> Parameter:
    # QGIS would refuse a file of another extension, though a script can save a model under any.
    files = f"{MODEL_FILTER};;All files (*)"
    parameter = QgsProcessingParameterFile(name, label, optional=optional, fileFilter=files)
    return described(parameter, help, advanced)


def raster_output(
    name: str, label: str, help: str, optional: bool = True, shown: bool = False
) -> Parameter:
    """Return a raster output. `shown` switches an optional one on in the dialog, not in scripts."""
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


def report_output(
    label: str, help: str = "All figures, explained.", optional: bool = True
) -> Parameter:
    """Return REPORT, which `Job.write_report` fills."""
    return file_output("REPORT", label, help, HTML_FILTER, optional)


def number_output(name: str, label: str) -> QgsProcessingOutputNumber:
    return QgsProcessingOutputNumber(name, tr(label))


def none_if_nan(value: float) -> float | None:
    """Return the value of a numeric output, which is None where it is unknown."""
    return None if math.isnan(value) else value


def snapshot(help: str = SNAPSHOT.help) -> Parameter:
    return described(parameter_for(SNAPSHOT), help)
