"""The one way in which algorithms write vector layers and tables."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Callable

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
from qgis.PyQt.QtXml import QDomDocument

from ...core.base.errors import OutputError
from ...core.base.progress import SILENT, Progress
from ..layers.loading import when_loaded
from ..parameters.common import Parameter, described

if TYPE_CHECKING:
    from ...core.base.staging import Staging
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


def polygons_output(label: str, help: str) -> Parameter:
    """Return OUTPUT, which `write_polygons` fills."""
    parameter = points_output("OUTPUT", label, help)
    parameter.setDataType(QgsProcessing.SourceType.TypeVectorPolygon)
    return parameter


def write_polygons(job: Job, write: Callable[[VectorFile, Staging | None], str]) -> None:
    """Fill OUTPUT with the layer that `write` makes, and give it the style that it returns."""
    from ...core.polygons.drafts import scratch_folder
    from ...core.samples.vector_file import VectorFile

    if file := job.vector_files.get("OUTPUT"):
        layer, style = _layer_in_file(job, "OUTPUT", file), write(file, job.staging)
    else:
        file = VectorFile.of(Path(scratch_folder(job.staging), "result.gpkg"))
        style = write(file, None)
        made = QgsVectorLayer(f"{file.path}|layername={file.layer}", "", "ogr")
        fields = made.fields()
        fields.remove(0)  # the GeoPackage's own key
        sink, layer = job.algorithm.parameterAsSink(
            job.parameters, "OUTPUT", job.context, fields, made.wkbType(), made.crs()
        )
        _fill_sink(sink, "OUTPUT", map(_without_key, made.getFeatures()))
    job.outputs["OUTPUT"] = layer
    when_loaded(job.context, layer, partial(_import_style, style))


def write_table(job: Job, name: str, table: Table, progress: Progress = SILENT) -> None:
    """Fill the output `name`, if it was asked for, and add it to the job's results."""
    if name in job.vector_files:
        layer = _layer_in_file(job, name, job.vector_files[name])
        job.vector_files[name].write(table, job.staging, progress)
    elif job.given(name):
        layer = _write_sink(job, name, table, progress)
    else:
        return
    job.outputs[name] = layer
    if table.legend and table.points is not None:
        look = _CROWDED if len(table) > _FEW_POINTS else _STANDING_OUT
        when_loaded(job.context, layer, partial(_colour, table.legend, table.class_field, look))


def _layer_in_file(job: Job, name: str, file: VectorFile) -> str:
    """Return the address of a layer that is about to be written, and have it loaded if asked."""
    # A bare path opens a database's first layer, which is this one only in a new file.
    shared = file.is_database and (file.path.exists() or job.staging.holds(file.path))
    layer = f"{file.path}|layername={file.layer}" if shared else str(file.path)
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

    def features() -> Iterator[QgsFeature]:
        for place, values in table.rows(progress):
            feature = QgsFeature(fields)
            feature.setAttributes(list(values))
            if place:
                feature.setGeometry(QgsGeometry(QgsPoint(*place)))
            yield feature

    _fill_sink(sink, name, features())
    return layer


def _fill_sink(sink: QgsFeatureSink, name: str, features: Iterable[QgsFeature]) -> None:
    added = (sink.addFeature(it, QgsFeatureSink.Flag.FastInsert) for it in features)
    if not (all(added) and sink.flushBuffer()):
        raise OutputError(f"The output {name} cannot be written: {sink.lastError()}")


def _without_key(feature: QgsFeature) -> QgsFeature:
    feature.deleteAttribute(0)
    return feature


def _import_style(style: str, layer: QgsMapLayer) -> None:
    document = QDomDocument()
    document.setContent(style)
    layer.importNamedStyle(document, QgsMapLayer.StyleCategory.Symbology)


def _colour(legend: Legend, class_field: str, look: dict[str, str], layer: QgsMapLayer) -> None:
    symbols = (QgsMarkerSymbol.createSimple({**look, "color": colour}) for colour in legend.colours)
    categories = list(map(QgsRendererCategory, legend.labels, symbols, legend.names))
    if layer.isSpatial():
        layer.setRenderer(QgsCategorizedSymbolRenderer(class_field, categories))
