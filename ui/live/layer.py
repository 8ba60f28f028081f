"""A live map as a layer of the project: its rendering, its legend and its storage."""

from __future__ import annotations

import json
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import astuple
from functools import partial
from typing import Any, Callable

from qgis.core import (
    Qgis,
    QgsColorRampLegendNode,
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsCsException,
    QgsGradientColorRamp,
    QgsGradientStop,
    QgsLayerTreeGroup,
    QgsLayerTreeLayer,
    QgsLayerTreeModelLegendNode,
    QgsLayerTreeNode,
    QgsMapLayerLegend,
    QgsMapLayerRenderer,
    QgsMapToPixel,
    QgsPluginLayer,
    QgsPointXY,
    QgsProject,
    QgsRasterSymbolLegendNode,
    QgsReadWriteContext,
    QgsRenderContext,
)
from qgis.PyQt import sip
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtGui import QColor, QImage, QPainter
from qgis.PyQt.QtXml import QDomDocument, QDomNode

from ...algorithms.jobs.job import thread_limit
from ...algorithms.resources import tr
from ...core.base.errors import CancelledError, TerraglassError
from ...core.base.progress import Progress
from ...core.inputs.stack import Stack
from ...core.rasters.grid import Grid
from ...core.rasters.styles import Categories, Colouring, Stretch
from ...core.views.live_maps import MAIN_MAP, LiveMap, title_of
from ...core.views.scene import Scene
from ...core.views.viewport import Viewport
from .. import PROJECT_ENTRY
from . import LAYER_TYPE

_DENSE_PIXELS = 2_500_000  # beyond this, a dense screen gains little and playback loses much
_MOST_SWATCHES = 60
_PARKED = (PROJECT_ENTRY[0], "parked_layers")


class LiveLayer(QgsPluginLayer):
    """A layer that draws nothing until it is given a scene, so a project loads in any order."""

    failed = pyqtSignal(str)

    def __init__(self, live_map: LiveMap | None = None, name: str = "") -> None:
        super().__init__(LAYER_TYPE, name)
        self.live_map = live_map or MAIN_MAP
        self.given_name = name  # a layer follows its node's name until the user renames it
        self._takes_caption = True
        self.scene: Scene[Any] | None = None
        self.canvas_viewport: Callable[[Stack], Viewport] | None = None
        self.companions: Callable[[], Sequence[LiveMap]] = tuple
        self.live_legend = LiveLegend()
        self.setLegend(self.live_legend)
        self.setValid(True)

    def show(self, scene: Scene[Any] | None, caption: str = "") -> None:
        title = scene and title_of(self.live_map, scene.maps.titles)
        self.scene = scene if title else None
        name = tr("{} (live)").format(tr(title or ""))  # to tell it from a saved raster
        name = f"{name}: {caption}" if caption and self._takes_caption else name
        if title and self.name() == self.given_name != name:
            self.given_name = name
            self.setName(name)

    def createMapRenderer(self, context: QgsRenderContext) -> QgsMapLayerRenderer:
        return _Renderer(self, context)

    def clone(self) -> LiveLayer:
        twin = LiveLayer(self.live_map, self.name())
        twin.setCrs(self.crs())
        twin.setExtent(self.extent())
        twin.setOpacity(self.opacity())
        twin.scene = self.scene
        return twin

    def setTransformContext(self, context: QgsCoordinateTransformContext) -> None:
        """Ignore the context, since each rendering brings its own."""

    def writeXml(
        self, node: QDomNode, document: QDomDocument, context: QgsReadWriteContext
    ) -> bool:
        element = node.toElement()
        element.setAttribute("type", "plugin")
        element.setAttribute("name", LAYER_TYPE)
        element.setAttribute(
            "shows", json.dumps([astuple(self.live_map), self.opacity(), self.given_name])
        )
        return True

    def readXml(self, node: QDomNode, context: QgsReadWriteContext) -> bool:
        try:
            fields, opacity, name = json.loads(node.toElement().attribute("shows"))
            self.live_map, self.given_name = LiveMap.from_list(fields), str(name)
            self.setOpacity(float(opacity))
            # A layer that was saved without a caption keeps its name.
            self._takes_caption = ": " in self.given_name
        except (ValueError, TypeError):
            return False
        return True

    def readSymbology(self, *arguments: Any) -> bool:
        """Accept any style. The colours are the model's, so none is read or written."""
        return True

    writeSymbology = readSymbology


class _Renderer(QgsMapLayerRenderer):
    """One rendering, made on the main thread and run on another. It may outlast its layer."""

    def __init__(self, layer: LiveLayer, context: QgsRenderContext) -> None:
        super().__init__(layer.id(), context)
        self._scene, self._live_map, self._others = layer.scene, layer.live_map, layer.companions()
        self._layer, self._threads = layer, thread_limit()
        # Only a canvas shows partial output. An export of the same view must not get a draft.
        is_canvas = context.testFlag(QgsRenderContext.Flag.RenderPartialOutput)
        self._canvas_viewport = None
        if is_canvas and layer.scene and layer.canvas_viewport:
            self._canvas_viewport = layer.canvas_viewport(layer.scene.views.stack)

    def forceRasterRender(self) -> bool:
        """Return True, or a print layout would ignore the layer's opacity."""
        return True

    def render(self) -> bool:
        context, scene = self.renderContext(), self._scene
        # QGIS also renders the eight views around the canvas, in case of a pan.
        if scene is None or context.testFlag(QgsRenderContext.Flag.RenderPreviewJob):
            return True
        viewport = viewport_of(
            context.mapToPixel(), context.coordinateTransform(), context.devicePixelRatio()
        )
        progress = Progress(is_cancelled=context.renderingStopped, threads=self._threads).quiet()
        form = QImage.Format.Format_ARGB32_Premultiplied
        painter = context.painter()
        painter.save()
        painter.scale(1 / viewport.density, 1 / viewport.density)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, False)
        try:
            on_canvas = viewport == self._canvas_viewport
            for part, pixels in scene.pictures(
                self._live_map, self._others, viewport, progress, on_canvas
            ):
                image = QImage(pixels.data, part.width, part.height, form)
                painter.drawImage(part.column, part.row, image)
        except CancelledError:
            return False
        except TerraglassError as error:
            with suppress(RuntimeError):  # the layer is gone
                self._layer.failed.emit(str(error))
        finally:
            painter.restore()
            self._scene = None  # QGIS keeps a renderer until it has the time to delete it
        return True


def viewport_of(
    to_pixels: QgsMapToPixel, transform: QgsCoordinateTransform, density: float
) -> Viewport:
    """Return a map's viewport. `density` is the screen's pixels to one of Qt's."""
    width, height = max(to_pixels.mapWidth(), 1), max(to_pixels.mapHeight(), 1)
    density = min(density, max(1, math.sqrt(_DENSE_PIXELS / (width * height))))
    corners = ((0, 0), (width, 0), (0, height))
    origin, right, below = (to_pixels.toMapCoordinates(*corner) for corner in corners)
    across, down = (right - origin) / (width * density), (below - origin) / (height * density)
    steps = (origin.x(), across.x(), down.x(), origin.y(), across.y(), down.y())
    reprojects = transform.isValid() and not transform.isShortCircuited()
    crs = transform.destinationCrs().toWkt() if reprojects else ""
    pixels = Grid(math.ceil(width * density), math.ceil(height * density), steps, crs)
    return Viewport(pixels, density, partial(_on_layer, QgsCoordinateTransform(transform)))


def _on_layer(transform: QgsCoordinateTransform, x: float, y: float) -> tuple[float, float]:
    try:
        point = transform.transform(QgsPointXY(x, y), Qgis.TransformDirection.Reverse)
    except QgsCsException:
        return math.nan, math.nan
    return (point.x(), point.y()) if math.isfinite(point.x() + point.y()) else (math.nan,) * 2


class LiveLegend(QgsMapLayerLegend):
    """A live layer's legend, in the layer tree and in print layouts."""

    def __init__(self) -> None:
        super().__init__()
        self._entries: list[tuple[str, str]] = []  # colours and labels
        self._is_ramp = False

    def describe(self, colouring: Colouring | None) -> None:
        """Show these colours. The layer tree is rebuilt only when they have changed."""
        entries = []
        if isinstance(colouring, Categories):
            entries = [(entry.colour, entry.name) for entry in colouring.legend.classes]
            if len(entries) > _MOST_SWATCHES:
                rest = f"and {len(entries) - _MOST_SWATCHES:,} more"
                entries[_MOST_SWATCHES:] = [("transparent", rest)]
        elif isinstance(colouring, Stretch):
            stops = colouring.stops(len(colouring.ramp))
            entries = [(stop.colour, f"{float(f'{stop.value:.3g}'):g}") for stop in stops]
        if entries != self._entries:
            self._entries, self._is_ramp = entries, isinstance(colouring, Stretch)
            self.itemsChanged.emit()

    def createLayerTreeModelLegendNodes(
        self, node: QgsLayerTreeLayer
    ) -> list[QgsLayerTreeModelLegendNode]:
        made = self._nodes(node)
        for entry in made:
            # QGIS deletes these, but its bindings do not say so for a list.
            sip.transferto(entry, None)
        return made

    def _nodes(self, node: QgsLayerTreeLayer) -> list[QgsLayerTreeModelLegendNode]:
        if not self._is_ramp:
            return [QgsRasterSymbolLegendNode(node, QColor(c), text) for c, text in self._entries]
        colours = [QColor(colour) for colour, _ in self._entries]
        stops = [QgsGradientStop(i / (len(colours) - 1), c) for i, c in enumerate(colours)]
        ramp = QgsGradientColorRamp(colours[0], colours[-1], False, stops[1:-1])
        return [QgsColorRampLegendNode(node, ramp, self._entries[0][1], self._entries[-1][1])]


def park_layers(project: QgsProject) -> None:
    """Record each live layer in the project's properties, with its tick and its place in the tree.

    The layers themselves must go when the plugin is unloaded, since their code does.
    """
    parked = []
    for node in project.layerTreeRoot().findLayers():
        if isinstance(node.layer(), LiveLayer):
            document = QDomDocument()
            element = document.appendChild(document.createElement("maplayer")).toElement()
            node.layer().writeLayerXml(element, document, QgsReadWriteContext())
            parked.append([document.toString(), node.itemVisibilityChecked(), _path_to(node)])
    if parked:
        project.writeEntry(*_PARKED, json.dumps(parked))


def unpark_layers(project: QgsProject) -> None:
    """Put the recorded layers back as they were."""
    text, found = project.readEntry(*_PARKED)
    if not found:
        return
    project.removeEntry(*_PARKED)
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
