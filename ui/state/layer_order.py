"""Keeping the dock's layers in view, above the images."""

from __future__ import annotations

from qgis.core import QgsLayerTreeLayer, QgsMapLayer, QgsPluginLayer, QgsProject, QgsRasterLayer


def images_above(project: QgsProject, layer: QgsMapLayer) -> list[QgsMapLayer]:
    """Return the visible rasters that are drawn over a layer, the topmost first."""
    root = project.layerTreeRoot()
    order, shown = root.layerOrder(), root.checkedLayers()
    above = order[: order.index(layer)] if layer in order else []
    return [other for other in above if isinstance(other, QgsRasterLayer) and other in shown]


def insert_above_images(project: QgsProject, layer: QgsMapLayer, above_live: bool) -> None:
    """Add a layer above the topmost visible image, or live map, and so below any outlines."""
    kinds = (QgsRasterLayer, QgsPluginLayer) if above_live else QgsRasterLayer
    project.addMapLayer(layer, False)
    root = project.layerTreeRoot()
    for node in root.findLayers():
        if node.isVisible() and isinstance(node.layer(), kinds):
            _insert_before(node, QgsLayerTreeLayer(layer))
            return
    root.addLayer(layer)


def raise_above_images(project: QgsProject, layer: QgsMapLayer) -> None:
    """Move a layer just above the topmost image that covers it."""
    root, images = project.layerTreeRoot(), images_above(project, layer)
    if images and root.hasCustomLayerOrder():
        order = [other for other in root.customLayerOrder() if other is not layer]
        order.insert(order.index(images[0]), layer)
        root.setCustomLayerOrder(order)
    elif images:
        node = root.findLayer(layer.id())
        _insert_before(root.findLayer(images[0].id()), node.clone())
        node.parent().removeChildNode(node)


def set_visible(project: QgsProject, layer: QgsMapLayer, visible: bool) -> None:
    """Tick or untick a layer in the layer tree. Ticking it also ticks the groups that hold it."""
    node = project.layerTreeRoot().findLayer(layer.id())
    if node is not None and visible:
        node.setItemVisibilityCheckedParentRecursive(True)
    elif node is not None:
        node.setItemVisibilityChecked(False)


def _insert_before(sibling: QgsLayerTreeLayer, node: QgsLayerTreeLayer) -> None:
    sibling.parent().insertChildNode(sibling.parent().children().index(sibling), node)
