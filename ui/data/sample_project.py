"""One click to a synthetic landscape with training areas, beside whatever is already open."""

from __future__ import annotations

import tempfile
from pathlib import Path

from qgis.core import (
    QgsContrastEnhancement,
    QgsCoordinateReferenceSystem,
    QgsGeometry,
    QgsMultiBandColorRenderer,
    QgsPointXY,
    QgsProject,
    QgsRasterLayer,
    QgsReferencedRectangle,
    QgsVectorLayer,
)
from qgis.gui import QgisInterface

from ...algorithms.resources import tr
from ...core.base.staging import writing
from ...core.demo.cover import COVERS
from ...core.demo.files import CRS, Landscape, write_landscape
from ..loading import while_painting
from ..state.area_file import (
    CLASS_FIELD,
    area_features,
    new_areas_layer,
    style_areas,
    working_folder,
)
from ..state.records import AreaClass, Options
from ..state.workbench import Workbench

_DARKEST, _BRIGHTEST, _GAMMA = 100, 2400, 1.5


def load_sample_project(workbench: Workbench, iface: QgisInterface) -> None:
    """Add a group of layers to the open project, from new files, and give them to the dock."""
    project, landscape = workbench.project, _generated()
    rasters = [QgsRasterLayer(raster.uri, tr(raster.name)) for raster in landscape.rasters]
    _show_true_colour(rasters[0])
    areas = _areas_layer(project, landscape)
    if not project.mapLayers():
        project.setCrs(QgsCoordinateReferenceSystem(CRS))

    group = project.layerTreeRoot().insertGroup(0, tr("Sample coast (synthetic)"))
    for layer in (areas, *rasters):
        metadata = layer.metadata()
        metadata.setAbstract(tr("Synthetic data made by Terraglass. It shows no real place."))
        layer.setMetadata(metadata)
        project.addMapLayer(layer, addToLegend=False)
        node = group.addLayer(layer)
        node.setExpanded(False)
        node.setItemVisibilityChecked(layer in (areas, rasters[0]))
    iface.mapCanvas().setReferencedExtent(
        QgsReferencedRectangle(rasters[0].extent(), QgsCoordinateReferenceSystem(CRS))
    )
    iface.mapCanvas().refresh()

    workbench.inputs.set_options(**Options()._asdict())
    workbench.inputs.use_layers(
        (layer, raster.kind, tr("Spectral") if layer is rasters[0] else tr("Terrain"))
        for layer, raster in zip(rasters, landscape.rasters)
    )
    workbench.areas.use(areas, CLASS_FIELD)


def _generated() -> Landscape:
    """Write the landscape to a new folder of the profile, where a saved project finds it."""
    home = working_folder()
    with writing(home):
        home.mkdir(parents=True, exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix="sample-", dir=home))
    return while_painting(lambda: write_landscape(folder))


def _show_true_colour(layer: QgsRasterLayer) -> None:
    renderer = QgsMultiBandColorRenderer(layer.dataProvider(), 3, 2, 1)
    for set_stretch in (
        renderer.setRedContrastEnhancement,
        renderer.setGreenContrastEnhancement,
        renderer.setBlueContrastEnhancement,
    ):
        stretch = QgsContrastEnhancement(layer.dataProvider().dataType(1))
        stretch.setContrastEnhancementAlgorithm(
            QgsContrastEnhancement.ContrastEnhancementAlgorithm.StretchToMinimumMaximum
        )
        stretch.setMinimumValue(_DARKEST)
        stretch.setMaximumValue(_BRIGHTEST)
        set_stretch(stretch)
    layer.setRenderer(renderer)
    layer.brightnessFilter().setGamma(_GAMMA)
    layer.saveNamedStyle(str(Path(layer.source()).with_suffix(".qml")))


def _areas_layer(project: QgsProject, landscape: Landscape) -> QgsVectorLayer:
    layer = new_areas_layer(project, QgsCoordinateReferenceSystem(CRS))
    layer.setName(tr("Training areas (synthetic)"))
    classes = {
        it.name: AreaClass(it.name, it.name, it.colour, code)
        for code, it in enumerate(COVERS, start=1)
    }
    features = []
    for name, ring in landscape.areas:
        outline = QgsGeometry.fromPolygonXY([[QgsPointXY(x, y) for x, y in ring.tolist()]])
        features += area_features(layer, outline, classes[name])
    layer.dataProvider().addFeatures(features)
    layer.updateExtents()
    style_areas(layer, CLASS_FIELD, list(classes.values()))
    return layer
