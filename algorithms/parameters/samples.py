"""The parameters that say where samples come from."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsProcessing,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
)

from ...core.base.settings import Setting, with_default
from ...core.samples.options import SamplingOptions
from ...core.targets.target import CLASSES
from ..kinds import KINDS, TargetTools
from .common import SEED, Parameter, class_field, described, features, field, parameter_for, raster
from .rasters import stack_parameters

# Far above a trainer's own cap, which then draws the same cells from the points as from the areas.
GENEROUS_CAP = with_default(SamplingOptions.max_per_class, 50_000)
FIELD_LISTS = (
    SamplingOptions.input_fields,
    SamplingOptions.categorical_fields,
    SamplingOptions.angle_fields,
)
_OF_ALL_KINDS: tuple[Setting[Any], ...] = (
    SamplingOptions.group_field,
    SamplingOptions.block_size,
    SamplingOptions.decimal_mark,
)


def label_parameters(kind: TargetTools, tables: bool = True) -> list[Parameter]:
    """Return the parameters that `samples_from` reads, besides those of the stack."""
    fields = {"CLASS_FIELD": class_field("TRAINING", optional=True), "VALUE_FIELD": _value_field()}
    return [
        features("TRAINING", "Training areas", kind.areas_help, True),
        fields[kind.label_field],
        raster("LABELS", "Label raster", kind.raster_help, True, kind.raster_folded),
        *map(parameter_for, [SamplingOptions.unlabelled, *kind.sampling]),
        *(_table_parameters() if tables else ()),
        *map(parameter_for, _OF_ALL_KINDS),
    ]


def input_parameters() -> list[Parameter]:
    """Return the stack's parameters with RASTERS optional, since a table can take their place."""
    parameters = stack_parameters()
    parameters[0].setFlags(parameters[0].flags() | Parameter.Flag.FlagOptional)
    return parameters


def sample_parameters(
    cap: Setting[int] = SamplingOptions.max_per_class, tables: bool = True
) -> list[Parameter]:
    """Return the parameters that `tool_extraction` reads, for classes or a quantity."""
    kind = KINDS[CLASSES]._replace(sampling=(cap, SamplingOptions.background))
    training, classes, *others = label_parameters(kind, tables)
    labels = [training, classes, _value_field(), *others, parameter_for(SamplingOptions.quantity)]
    inputs = input_parameters() if tables else stack_parameters()
    return [*inputs, *labels, parameter_for(SEED)]


def _value_field() -> Parameter:
    help = "The quantity at each feature, instead of a class. Numbers stored as text are read too."
    return field("VALUE_FIELD", "Value field", "TRAINING", help, optional=True)


def _table_parameters() -> list[Parameter]:
    source = QgsProcessingParameterFeatureSource(
        "SAMPLES", "Table of samples", [QgsProcessing.SourceType.TypeVector], optional=True
    )
    help = (
        "A CSV file, spreadsheet or layer that already holds the inputs' values, instead of "
        "rasters and training areas. It needs no geometry."
    )
    target = _table_field(SamplingOptions.target_field)
    return [described(source, help, advanced=True), target, *map(_table_field, FIELD_LISTS)]


def _table_field(setting: Setting[Any]) -> Parameter:
    name, several = setting.name.upper(), setting in FIELD_LISTS
    parameter = QgsProcessingParameterField(
        name, setting.label, None, "SAMPLES", allowMultiple=several, optional=True
    )
    return described(parameter, setting.help, advanced=True)
