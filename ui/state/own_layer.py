"""The layer that the dock draws in: a new one, or a copy of the user's."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache
from itertools import chain, count

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsField,
    QgsGeometry,
    QgsVectorLayer,
    QgsVectorLayerFeatureSource,
    QgsWkbTypes,
)

from ...algorithms.layers.features import refusing_damage
from ...algorithms.layers.rasters import crs_of, plain_value
from ...algorithms.resources import tr
from ...core.base.errors import InputError
from ...core.base.parallel import PAUSED_COLLECTION
from ...core.samples.fields import CODE_FIELD, SOURCE_AREA_FIELD
from ...core.targets.legend import label_key
from ..loading import while_painting
from .area_file import CLASS_FIELD, add_features, new_areas_layer
from .project_layers import moved, reconnect
from .workbench import Workbench


def new_own_layer(
    workbench: Workbench, crs: QgsCoordinateReferenceSystem
) -> tuple[QgsVectorLayer, str]:
    """Return a layer with any areas that are in use, and the name of the group field in it.

    The areas keep their attributes and their selection. `crs` counts only if there are neither
    areas nor inputs.
    """
    source, stack = workbench.areas.layer, workbench.sampler.stack
    group = workbench.inputs.options.group_field
    if source is None:
        return new_areas_layer(workbench.project, crs_of(stack.grid.crs) if stack else crs), ""
    reconnect(source)
    cell = _cell_size(workbench, source.crs())  # first, so that a refusal leaves no file
    others = _other_fields(source, workbench.areas.field, group)
    layer = new_areas_layer(workbench.project, source.crs(), list(others.values()))
    copy = _Copy(workbench, source, layer, list(others), cell)
    selected = source.selectedFeatureIds()
    ids = while_painting(copy.write)  # 20,000 points take half a second
    layer.reload()
    layer.selectByIds([ids[old] for old in selected if old in ids])
    return layer, others[group].name() if group in others else ""


def _other_fields(source: QgsVectorLayer, class_field: str, group: str) -> dict[str, QgsField]:
    """Return the copy's fields beside the dock's own, by their names in the source.

    One whose name is taken gets a number.
    """
    replaced = {"fid", class_field.lower(), CODE_FIELD, SOURCE_AREA_FIELD}
    taken, others = {"fid", "geom", CLASS_FIELD, CODE_FIELD, SOURCE_AREA_FIELD}, {}
    for field in source.fields():
        name = field.name()
        if name == group or name.lower() not in replaced:
            names = chain([name], (f"{name}_{number}" for number in count(2)))
            free = next(it for it in names if it.lower() not in taken)
            taken.add(free.lower())
            others[name] = QgsField(field)
            others[name].setName(free)
    return others


def _cell_size(workbench: Workbench, crs: QgsCoordinateReferenceSystem) -> float:
    if workbench.sampler.stack is None:
        raise InputError(tr("Tick a raster under Data first."))
    grid = workbench.sampler.stack.grid
    diagonal = QgsGeometry.fromWkt("LINESTRING({} {}, {} {})".format(*grid.bounds))
    length = moved(diagonal, crs_of(grid.crs), crs, workbench.project).length()
    return length / math.hypot(grid.width, grid.height)


class _Copy:
    """A snapshot of a layer's areas, which any thread may copy as polygons over the same cells."""

    def __init__(
        self,
        workbench: Workbench,
        source: QgsVectorLayer,
        target: QgsVectorLayer,
        others: Sequence[str],
        cell: float,
    ) -> None:
        self._source, self._kind = QgsVectorLayerFeatureSource(source), source.geometryType()
        self._name = source.name()
        self._path, self._others, self._cell = target.source(), others, cell
        self._field, self._samples = workbench.areas.field, workbench.sampler.samples
        self._codes = {label_key(entry.label): entry.code for entry in workbench.areas.classes}

    def write(self) -> dict[int, int]:
        """Write the copies, and return their ids by those of their originals."""
        options = QgsVectorLayer.LayerOptions(loadDefaultStyle=False)
        options.skipCrsValidation = True
        target = QgsVectorLayer(self._path, "", "ogr", options)  # a layer belongs to one thread
        with PAUSED_COLLECTION:
            with refusing_damage(self._name):
                copies = self._features(target)
            added = add_features(target, list(copies.values()))
            return {old: new.id() for old, new in zip(copies, added)}

    def _features(self, target: QgsVectorLayer) -> dict[int, QgsFeature]:
        """Return the copies by their originals' ids. Points keep their blocks."""
        source, samples, cell, codes = self._source, self._samples, self._cell, self._codes
        field, others = self._field, self._others
        kind, kinds = self._kind, QgsWkbTypes.GeometryType
        reach = {kinds.PointGeometry: cell / 1000, kinds.LineGeometry: cell / 2}.get(kind)
        blocks = {}
        if samples is not None and kind == kinds.PointGeometry:
            blocks = dict(zip(samples.areas.tolist(), samples.groups.tolist()))
        known_at = source.fields().lookupField(SOURCE_AREA_FIELD)
        label_at, fields, copies = source.fields().lookupField(field), target.fields(), {}
        key_of = cache(label_key)
        for position, original in enumerate(source.getFeatures()):
            geometry = original.geometry()
            if kind == kinds.PointGeometry and not geometry.isMultipart() and not geometry.isNull():
                box = geometry.boundingBox()
                box.grow(reach)
                parts = [QgsGeometry.fromRect(box)]  # far quicker than a buffer
                parts[0].convertToMultiType()
            else:
                parts = (geometry.buffer(reach, 2) if reach else geometry).coerceToType(
                    target.wkbType()
                )
            label = plain_value(original[label_at])
            key = key_of(label)
            area = plain_value(original[known_at]) if known_at >= 0 else None
            if area in (None, "") and position in blocks:
                area = f"block {blocks[position]}"
            own = (label if isinstance(key, str) else key, area)
            texts = [None if it is None else str(it) for it in own]
            for part in parts:
                copies[original.id()] = copy = QgsFeature(fields)
                copy.setGeometry(part)
                copy.setAttributes([None, codes.get(key), *texts, *(original[it] for it in others)])
        return copies
