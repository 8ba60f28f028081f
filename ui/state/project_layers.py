"""The project's layers, as the dock's threads need them."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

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

from ...algorithms.layers.features import DelimitedText, SourceLayer
from ...algorithms.layers.rasters import Styles, keep_crs
from ...algorithms.resources import tr
from ...core.base.errors import InputError
from ...core.base.progress import SILENT, Progress
from ...core.inputs.stack import Stack
from ...core.rasters.geotiff import holds_a_result
from ...core.samples.areas import Areas, areas_in
from ...core.samples.from_areas import sample_areas
from ...core.samples.quantities import sample_quantity
from ...core.samples.samples import Samples
from .records import AreaClass, Input, Options


def raster_layers(project: QgsProject) -> list[QgsRasterLayer]:
    """Return the rasters in the order of the layer tree, and then any that are not in it."""
    in_tree = [node.layer() for node in project.layerTreeRoot().findLayers()]
    layers = dict.fromkeys([*in_tree, *project.mapLayers().values()])
    return [layer for layer in layers if isinstance(layer, QgsRasterLayer)]


def holds_values(layer: QgsRasterLayer) -> bool:
    return layer.isValid() and layer.providerType() == "gdal"


def is_paletted(layer: QgsRasterLayer) -> bool:
    return isinstance(layer.renderer(), QgsPalettedRasterRenderer)


def shown_images(project: QgsProject) -> list[QgsRasterLayer]:
    """Return the visible rasters of values, but no paletted one and no earlier result.

    Those would give the answer away.
    """
    shown = project.layerTreeRoot().checkedLayers()
    return [
        layer
        for layer in raster_layers(project)
        if layer in shown
        and holds_values(layer)
        and not is_paletted(layer)
        and not holds_a_result(layer.source())
    ]


def likely_inputs(
    project: QgsProject, among: Collection[str] | None = None, ticked: Collection[str] = ()
) -> list[Input]:
    """Return the images on the grid of the `ticked` ones, or else of the topmost image on show.

    They are in the order of their names, which is mostly that of the bands.
    """
    images = [layer for layer in shown_images(project) if among is None or layer.id() in among]
    images = [*filter(None, map(project.mapLayer, ticked)), *images]
    grids = [(layer.extent(), layer.width(), layer.height()) for layer in images]
    alike = {layer for layer, grid in zip(images, grids) if grid == grids[0]}
    return [Input(it.id()) for it in in_order_of_name(alike)]


def likely_elevation(project: QgsProject) -> str:
    """Return the id of the one raster that is named like an elevation model, or else nothing."""
    pattern = r"(?i)(?<![a-z])(elev(ation)?|d[est]m|srtm|height|altitude)(?![a-z])"
    named = [
        it for it in raster_layers(project) if it.bandCount() == 1 and re.search(pattern, it.name())
    ]
    return named[0].id() if len(named) == 1 else ""


def in_order_of_name(layers: Iterable[QgsRasterLayer]) -> list[QgsRasterLayer]:
    """Return the layers with “B2” before “B10”."""

    def key(layer: QgsRasterLayer) -> tuple[str, str]:
        padded = re.sub(r"\d+", lambda number: number[0].zfill(12), layer.name().casefold())
        return padded, layer.id()

    return sorted(layers, key=key)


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


def reconnect(layer: QgsVectorLayer | None) -> bool:
    """Reload a layer if it is in a GeoPackage, and return whether it is.

    QGIS reads a GeoPackage without locks, and such a connection fails from the moment when another
    one starts to edit the file. The selection and any unsaved edits stay.
    """
    if layer is None or layer.storageType() != "GPKG":
        return False
    selected = layer.selectedFeatureIds()
    layer.reload()
    layer.selectByIds(selected)
    return True


class FrozenAreas:
    """A layer's features as they are now, which any thread may read, even once it is removed.

    It has the part of `QgsFeatureSource` that `SourceLayer` calls.
    """

    def __init__(
        self,
        layer: QgsVectorLayer,
        field: str,
        classes: Sequence[AreaClass],
        options: Options,
        crs: str,
    ) -> None:
        keep_crs(crs)
        self._crs, self._classes, self._options = crs, classes, options
        self._features, self._text = QgsVectorLayerFeatureSource(layer), DelimitedText.of(layer)
        self._name, self._count, self._field = layer.name(), layer.featureCount(), field
        self._transforms = layer.transformContext()

    def layer(self, progress: Progress = SILENT) -> SourceLayer:
        return SourceLayer(self, self._crs, self._transforms, self._text, progress)

    def read(self, progress: Progress) -> Areas:
        styles: Styles = {entry.label: (entry.name, entry.colour) for entry in self._classes}
        areas = areas_in(self.layer(progress), self._field, self._options.group_field, styles)
        return replace(areas, codes={entry.label: entry.code for entry in self._classes})

    def sample(self, stack: Stack, areas: Areas, progress: Progress) -> Samples:
        """Return the samples of the classes, or of the quantity, under the areas that were read."""
        log, size = self._options.log, self._options.block_size
        if self._options.quantity:
            return sample_quantity(stack, areas, progress=progress, log=log, block_size=size)
        return sample_areas(stack, areas, progress=progress, block_size=size)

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
