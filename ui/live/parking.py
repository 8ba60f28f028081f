"""Keeps the live layers in the project's properties while the plugin is unloaded.

The layers themselves must go, since their code does.
"""

from __future__ import annotations

import json

from qgis.core import QgsLayerTreeGroup, QgsLayerTreeNode, QgsProject, QgsReadWriteContext
from qgis.PyQt.QtXml import QDomDocument

from .. import PROJECT_ENTRY
from .layer import LiveLayer

_ENTRY = (PROJECT_ENTRY[0], "parked_layers")


def park_layers(project: QgsProject) -> None:
    """Record each live layer, with its tick and its place in the layer tree."""
    parked = []
    for node in project.layerTreeRoot().findLayers():
        if isinstance(node.layer(), LiveLayer):
            document = QDomDocument()
            element = document.appendChild(document.createElement("maplayer")).toElement()
            node.layer().writeLayerXml(element, document, QgsReadWriteContext())
            parked.append([document.toString(), node.itemVisibilityChecked(), _path_to(node)])
    if parked:
        project.writeEntry(*_ENTRY, json.dumps(parked))


def unpark_layers(project: QgsProject) -> None:
    """Put the recorded layers back as they were."""
    text, found = project.readEntry(*_ENTRY)
    if not found:
        return
    project.removeEntry(*_ENTRY)
    layers = []
    for xml, is_checked, (*path, position) in json.loads(text):
        layer, document, group = LiveLayer(), QDomDocument(), project.layerTreeRoot()
        document.setContent(xml)
        layer.readLayerXml(document.documentElement(), QgsReadWriteContext())
        for index in path:  # the user may have changed the tree meanwhile
            child = next(iter(group.children()[index:]), None)
            group = child if isinstance(child, QgsLayerTreeGroup) else group
        group.insertLayer(position, layer).setItemVisibilityChecked(is_checked)
        layers.append(layer)
    project.addMapLayers(layers, False)


def _path_to(node: QgsLayerTreeNode) -> list[int]:
    """Return the positions among their siblings of a node's groups, and of the node itself."""
    parent = node.parent()
    return [] if parent is None else [*_path_to(parent), parent.children().index(node)]
