"""The project's layers, as the dock's threads need them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCsException,
    QgsFeatureIterator,
    QgsFeatureRequest,
    QgsFields,
    QgsGeometry,
    QgsPalettedRasterRenderer,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
    QgsVectorLayerFeatureSource,
)

from ...algorithms.features import areas_of
from ...algorithms.layers import keep_crs, raster_of
from ...algorithms.resources import tr
from ...core.base.errors import InputError
from ...core.base.progress import Progress
from ...core.rasters.bands import Kind
from ...core.rasters.geotiff import holds_a_result
from ...core.rasters.source import Raster
from ...core.rasters.stack import Stack
from ...core.samples.areas import Areas
from .records import AreaClass, Input


def raster_layers(project: QgsProject) -> list[QgsRasterLayer]:
    """Return the rasters in the order of the layer tree, and then any that are not in it."""
    in_tree = [node.layer() for node in project.layerTreeRoot().findLayers()]
    layers = dict.fromkeys([*in_tree, *project.mapLayers().values()])
    return [layer for layer in layers if isinstance(layer, QgsRasterLayer)]


def holds_values(layer: QgsRasterLayer) -> bool:
    return layer.isValid() and layer.providerType() == "gdal"


def likely_kind(layer: QgsRasterLayer) -> Kind:
    paletted = isinstance(layer.renderer(), QgsPalettedRasterRenderer)
    return Kind.CATEGORICAL if paletted else Kind.CONTINUOUS


def likely_inputs(project: QgsProject) -> list[Input]:
    """The topmost image on show, and those on its grid, such as its other bands.

    Paletted rasters and earlier results, such as probabilities, would give the answer away.
    """
    shown = project.layerTreeRoot().checkedLayers()
    images = [
        layer
        for layer in raster_layers(project)
        if layer in shown
        and holds_values(layer)
        and likely_kind(layer) is Kind.CONTINUOUS
        and not holds_a_result(layer.source())
    ]
    grids = [(layer.extent(), layer.width(), layer.height()) for layer in images]
    return [Input(layer.id()) for layer, grid in zip(images, grids) if grid == grids[0]]


def rasters_of(project: QgsProject, inputs: Iterable[Input]) -> tuple[Raster, ...]:
    return tuple(raster_of(project.mapLayer(entry.layer_id), entry.kind) for entry in inputs)


def dataspaces_text(inputs: Sequence[Input], stack: Stack) -> str:
    """Return text such as `spectral=1-5; terrain=6,7`: by number, as names may hold commas."""
    spans: dict[str, list[str]] = {}
    first = 1
    for entry, (_, bands) in zip(inputs, groupby(stack.sources, id)):
        last = first + len(list(bands)) - 1
        if entry.dataspace:
            span = f"{first}-{last}" if last > first else str(first)
            spans.setdefault(entry.dataspace, []).append(span)
        first = last + 1
    return "; ".join(f"{name}={','.join(members)}" for name, members in spans.items())


def moved(
    geometry: QgsGeometry,
    source: QgsCoordinateReferenceSystem,
    target: QgsCoordinateReferenceSystem,
    project: QgsProject,
) -> QgsGeometry:
    """Return a copy in another CRS. If either CRS is missing, it stays where it is."""
    geometry = QgsGeometry(geometry)
    try:
        geometry.transform(QgsCoordinateTransform(source, target, project))
    except QgsCsException as error:
        raise InputError(tr("This place lies outside {}.").format(target.description())) from error
    return geometry


class FrozenAreas:
    """A layer's features as they are now, which any thread may read, even once it is removed.

    It has the part of `QgsFeatureSource` that `areas_of` calls.
    """

    def __init__(
        self, layer: QgsVectorLayer, field: str, classes: Sequence[AreaClass], crs: str
    ) -> None:
        keep_crs(crs)
        self._crs = crs
        self._features = QgsVectorLayerFeatureSource(layer)
        self._name, self._count, self._field = layer.name(), layer.featureCount(), field
        self._transforms = layer.transformContext()
        self._styles: dict[object, tuple[str, str]] = {c.label: (c.name, c.colour) for c in classes}
        self._codes: dict[object, int] = {entry.label: entry.code for entry in classes}

    def read(self, progress: Progress) -> Areas:
        areas = areas_of(self, self._field, self._crs, self._transforms, self._styles, progress)
        return replace(areas, codes=self._codes)

    def fields(self) -> QgsFields:
        return self._features.fields()

    def sourceName(self) -> str:
        return self._name

    def sourceCrs(self) -> QgsCoordinateReferenceSystem:
        return self._features.crs()

    def featureCount(self) -> int:
        return self._count

    def getFeatures(self, request: QgsFeatureRequest) -> QgsFeatureIterator:
        return self._features.getFeatures(request)
