"""Keeping the dock's layers in view, above the images."""

from __future__ import annotations

from qgis.core import QgsLayerTreeLayer, QgsMapLayer, QgsPluginLayer, QgsProject, QgsRasterLayer


def images_above(project: QgsProject, layer: QgsMapLayer, live: bool = False) -> list[QgsMapLayer]:
    """Return the visible rasters, or `live` maps too, that lie over a layer, the topmost first."""
    root = project.layerTreeRoot()
    order, shown = root.layerOrder(), root.checkedLayers()
    above = order[: order.index(layer)] if layer in order else []
    return [other for other in above if isinstance(other, _kinds(live)) and other in shown]


def insert_on_top(project: QgsProject, layer: QgsMapLayer) -> None:
    project.addMapLayer(layer, False)
    project.layerTreeRoot().insertLayer(0, layer)


def insert_above_images(project: QgsProject, layer: QgsMapLayer, above_live: bool) -> None:
    """Add a layer above the topmost visible image, or live map, and so below any outlines."""
    project.addMapLayer(layer, False)
    root = project.layerTreeRoot()
    for node in root.findLayers():
        if node.isVisible() and isinstance(node.layer(), _kinds(above_live)):
            _insert_before(node, QgsLayerTreeLayer(layer))
            return
    root.addLayer(layer)


def raise_above_images(project: QgsProject, layer: QgsMapLayer, above_live: bool = False) -> None:
    """Move a layer just above the topmost image, or live map, that covers it."""
    root, images = project.layerTreeRoot(), images_above(project, layer, above_live)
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


def _kinds(with_live: bool) -> tuple[type, ...]:
    return (QgsRasterLayer, QgsPluginLayer) if with_live else (QgsRasterLayer,)


def _insert_before(sibling: QgsLayerTreeLayer, node: QgsLayerTreeLayer) -> None:
    sibling.parent().insertChildNode(sibling.parent().children().index(sibling), node)
