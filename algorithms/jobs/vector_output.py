"""The one way in which algorithms write point layers and tables."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsFeature,
    QgsFeatureSink,
    QgsFields,
    QgsGeometry,
    QgsMapLayer,
    QgsMarkerSymbol,
    QgsPoint,
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingParameterFeatureSink,
    QgsProcessingUtils,
    QgsRendererCategory,
    QgsVectorLayer,
    QgsWkbTypes,
)

from ...core.base.errors import OutputError
from ...core.base.progress import SILENT, Progress
from ..layers.loading import when_loaded
from ..parameters.common import Parameter, described

if TYPE_CHECKING:
    from ...core.samples.table import Table
    from ...core.samples.vector_file import VectorFile
    from ...core.targets.legend import Legend
    from .job import Job

_FEW_POINTS = 500
_STANDING_OUT, _CROWDED = {"size": "3.2"}, {"size": "1.6", "outline_style": "no"}
_FIELD_TYPES = {int: "long", float: "double", str: "string(0)"}


def points_output(
    name: str, label: str, help: str, optional: bool = False, shown: bool = True
) -> Parameter:
    """Return an output of points. Test for it with `job.given`, and fill it with `write_table`."""
    kind = QgsProcessing.SourceType.TypeVectorPoint
    return described(
        QgsProcessingParameterFeatureSink(name, label, kind, None, optional, shown), help
    )


def table_output(
    name: str, label: str, help: str, optional: bool = False, shown: bool = True
) -> Parameter:
    parameter = points_output(name, label, help, optional, shown)
    parameter.setDataType(QgsProcessing.SourceType.TypeVector)
    return parameter


def write_table(job: Job, name: str, table: Table, progress: Progress = SILENT) -> None:
    """Fill the output `name`, if it was asked for, and add it to the job's results."""
    if name in job.vector_files:
        layer = _write_file(job, name, job.vector_files[name], table, progress)
    elif job.given(name):
        layer = _write_sink(job, name, table, progress)
    else:
        return
    job.outputs[name] = layer
    if table.legend and table.points is not None:
        look = _CROWDED if len(table) > _FEW_POINTS else _STANDING_OUT
        when_loaded(job.context, layer, partial(_colour, table.legend, table.class_field, look))


def _write_file(job: Job, name: str, file: VectorFile, table: Table, progress: Progress) -> str:
    # A bare path opens a database's first layer, which is this one only in a new file.
    shared = file.is_database and (file.path.exists() or job.staging.holds(file.path))
    layer = f"{file.path}|layername={file.layer}" if shared else str(file.path)
    file.write(table, job.staging, progress)
    value = job.parameters[name]
    if isinstance(value, QgsProcessingOutputLayerDefinition) and value.destinationProject:
        title = value.destinationName or job.algorithm.parameterDefinition(name).description()
        details = QgsProcessingContext.LayerDetails(
            title, value.destinationProject, name, QgsProcessingUtils.LayerHint.Vector
        )
        job.context.addLayerToLoadOnCompletion(layer, details)
    return layer


def _write_sink(job: Job, name: str, table: Table, progress: Progress) -> str:
    """Write through QGIS's own sink, which handles temporary layers, servers and appending."""
    from ..layers.rasters import crs_of

    fields = QgsFields()
    for column in table.columns:
        # QgsField's own constructor takes another kind of type in each QGIS version.
        model = QgsVectorLayer(f"none?field=a:{_FIELD_TYPES[table.kind(column)]}", "", "memory")
        field = model.fields().at(0)
        field.setName(column)
        fields.append(field)
    shape = QgsWkbTypes.Type.NoGeometry if table.points is None else QgsWkbTypes.Type.Point
    sink, layer = job.algorithm.parameterAsSink(
        job.parameters, name, job.context, fields, shape, crs_of(table.crs)
    )
    for place, values in table.rows(progress):
        feature = QgsFeature(fields)
        feature.setAttributes(list(values))
        if place:
            feature.setGeometry(QgsGeometry(QgsPoint(*place)))
        if not sink.addFeature(feature, QgsFeatureSink.Flag.FastInsert):
            raise OutputError(f"The output {name} cannot be written: {sink.lastError()}")
    if not sink.flushBuffer():
        raise OutputError(f"The output {name} cannot be written: {sink.lastError()}")
    return layer


def _colour(legend: Legend, class_field: str, look: dict[str, str], layer: QgsMapLayer) -> None:
    symbols = (QgsMarkerSymbol.createSimple({**look, "color": colour}) for colour in legend.colours)
    categories = list(map(QgsRendererCategory, legend.labels, symbols, legend.names))
    if layer.isSpatial():
        layer.setRenderer(QgsCategorizedSymbolRenderer(class_field, categories))
