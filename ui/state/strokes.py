"""What a stroke of the brush or the eraser leaves of the areas under it."""

from __future__ import annotations

from collections.abc import Iterable

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFeatureRequest,
    QgsGeometry,
    QgsPoint,
    QgsVectorLayer,
    QgsWkbTypes,
)

from ...algorithms.layers.rasters import crs_of
from .project_layers import moved
from .workbench import Workbench


def areas_under(layer: QgsVectorLayer, stroke: QgsGeometry) -> list[QgsFeature]:
    nearby = layer.getFeatures(QgsFeatureRequest(stroke.boundingBox()))
    return [area for area in nearby if _valid_shape(area).intersects(stroke)]


def joined(areas: Iterable[QgsFeature], stroke: QgsGeometry) -> QgsGeometry:
    return QgsGeometry.unaryUnion([stroke, *map(_valid_shape, areas)])


def remains(areas: Iterable[QgsFeature], stroke: QgsGeometry) -> list[QgsFeature]:
    """Return new features for what the stroke does not cover, with the same attributes."""
    left = []
    for area in areas:
        rest = _polygons(_valid_shape(area).difference(stroke))
        if not rest.isEmpty():
            feature = QgsFeature(area.fields())
            feature.setAttributes([None, *area.attributes()[1:]])  # the first is the file's id
            feature.setGeometry(rest)
            left.append(feature)
    return left


def _valid_shape(area: QgsFeature) -> QgsGeometry:
    return _polygons(area.geometry().makeValid())


def _polygons(geometry: QgsGeometry) -> QgsGeometry:
    """Return a multipolygon without the lines and points that cutting or `makeValid` may leave."""
    polygon = QgsWkbTypes.GeometryType.PolygonGeometry
    parts = [part for part in geometry.asGeometryCollection() if part.type() == polygon]
    return QgsGeometry.collectGeometry(parts)


def excluded_under(
    workbench: Workbench, shape: QgsGeometry, crs: QgsCoordinateReferenceSystem
) -> list[complex]:
    """Return the excluded cells whose centres a shape covers."""
    cells, stack = workbench.areas.excluded_cells, workbench.sampler.stack
    if stack is None or not len(cells):
        return []
    shape = moved(shape, crs, crs_of(stack.grid.crs), workbench.project)
    shape = shape.buffer(min(stack.grid.cell_size) / 100, 2)  # so that a point covers something
    box, engine = shape.boundingBox(), QgsGeometry.createGeometryEngine(shape.constGet())
    engine.prepareGeometry()
    near = (cells.real >= box.xMinimum()) & (cells.real <= box.xMaximum())
    near &= (cells.imag >= box.yMinimum()) & (cells.imag <= box.yMaximum())
    return [
        cell for cell in cells[near].tolist() if engine.intersects(QgsPoint(cell.real, cell.imag))
    ]
