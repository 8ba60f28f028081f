"""Keeps the project's live layers in step with the workbench, and paces their repainting."""

from __future__ import annotations

import math
from functools import partial

from qgis.core import (
    QgsCoordinateTransform,
    QgsRectangle,
)
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ...algorithms.layers import crs_of
from ...core.base.progress import Progress
from ...core.rasters.stack import Stack
from ..state.connections import Connections, Soon
from ..state.layer_order import images_above, insert_above_images, raise_above_images, set_visible
from ..state.records import LiveMap, MapKind, Run, View
from ..state.workbench import Workbench
from ..state.worker import Worker
from .layer import LiveLayer
from .maps import ModelMaps, title_of
from .scene import Scene
from .view_cache import ViewCache
from .viewport import Viewport

_WHILE_DRAWING = 0.6  # the classification's opacity, so that the image shows through
_VIEW_SIDE, _VIEW_BYTES = 400, 16 * 2**20


class LiveLayers(QObject):
    """The next picture is computed while the canvas composes the one before."""

    ready = pyqtSignal()  # there is room for another snapshot
    layer_added = pyqtSignal(object)

    def __init__(self, workbench: Workbench, canvas: QgsMapCanvas) -> None:
        super().__init__(workbench)
        self._workbench, self._canvas, self._project = workbench, canvas, workbench.project
        self.scene: Scene | None = None
        self.layers: list[LiveLayer] = []
        self._painter, self._viewer = Worker(self), Worker(self)
        self._unshown = False  # a picture is ready, and the canvas has not been asked for it
        self._untaken = False  # the canvas has been asked, and has not started on it
        self._complaint = ""
        self._flicked: set[str] = set()
        self._had_run = False  # since there last was none
        self._passed: set[str] = set()  # images above which the maps were raised once already
        self._repaint_soon = Soon(self, self._repaint)
        self._read_view_soon = Soon(self, self._read_view, 100)
        self._outside = outside = Connections()
        outside.add(self._project.layersAdded, self._adopt)
        outside.add(self._project.layersWillBeRemoved["QStringList"], self._let_go)
        outside.add(canvas.renderStarting, self._repaint_soon.request)
        outside.add(canvas.mapCanvasRefreshed, self._repaint_soon.request)
        outside.add(canvas.extentsChanged, self._read_view_soon.request)
        outside.add(canvas.destinationCrsChanged, self._read_view_soon.request)
        workbench.run_added.connect(self._bring_into_view)
        workbench.shown_changed.connect(self._follow_shown)
        workbench.snapshot_changed.connect(self._follow_snapshot)
        self._adopt(list(self._project.mapLayers().values()))

    def is_ready(self) -> bool:
        return not (self._painter.busy or self._unshown or self._untaken)

    def layer_of(self, live_map: LiveMap) -> LiveLayer | None:
        return next((layer for layer in self.layers if layer.live_map == live_map), None)

    def visible_maps(self) -> list[LiveMap]:
        drawn = self._canvas.layers()
        return [layer.live_map for layer in self.layers if layer.scene and layer in drawn]

    def flick(self) -> None:
        """Hide the model's visible maps, or bring back those that were hidden in this way."""
        own = [layer for layer in self.layers if layer.scene]
        checked = self._project.layerTreeRoot().checkedLayers()
        visible = [layer for layer in own if layer in checked]
        self._flicked = {layer.id() for layer in visible} or self._flicked
        for layer in [layer for layer in own if layer.id() in self._flicked] or own:
            set_visible(self._project, layer, not visible)

    def shut_down(self) -> None:
        self._workbench.set_shown([])
        self._outside.clear()
        self._repaint_soon.stop()
        self._read_view_soon.stop()
        self._painter.shut_down()
        self._viewer.shut_down()
        self.scene = None

    def _adopt(self, added: list[object]) -> None:
        """Live layers also come from a project file, or as the user's duplicates."""
        for layer in added:
            if isinstance(layer, LiveLayer):
                self.layers.append(layer)
                layer.companions = self.visible_maps
                layer.failed.connect(self._complain)
                self._place(layer)
                self._hand_scene(layer)
                self.layer_added.emit(layer)
        self._workbench.set_shown([*self._workbench.shown, *(x.live_map for x in self.layers)])

    def _let_go(self, layer_ids: list[str]) -> None:
        gone = {layer.live_map for layer in self.layers if layer.id() in layer_ids}
        for layer in self.layers:
            if layer.id() in layer_ids:
                layer.scene, layer.companions = None, tuple
        self.layers = [layer for layer in self.layers if layer.id() not in layer_ids]
        gone -= {layer.live_map for layer in self.layers}
        self._workbench.set_shown(entry for entry in self._workbench.shown if entry not in gone)

    def _follow_shown(self) -> None:
        workbench = self._workbench
        if unwanted := [x.id() for x in self.layers if x.live_map not in workbench.shown]:
            self._project.removeMapLayers(unwanted)
        for live_map in workbench.shown:
            if self.layer_of(live_map) is None:
                self._add_layer(live_map)
        self._paint_ahead()

    def _add_layer(self, live_map: LiveMap) -> None:
        run, title = self._workbench.run, self.scene and title_of(live_map, self.scene.maps.titles)
        layer = LiveLayer(live_map, title or live_map.kind.value.capitalize())
        self._place(layer)
        if run and not run.kept and live_map.kind is MapKind.CLASSES:
            layer.setOpacity(_WHILE_DRAWING)
        insert_above_images(self._project, layer)

    def _bring_into_view(self, run: Run) -> None:
        """Show a new run's map. A stroke's retraining does not undo what the user has arranged."""
        workbench, project = self._workbench, self._project
        if not workbench.shown and (run.kept or not self._had_run):
            workbench.show(LiveMap(MapKind.CLASSES))
        self._had_run = True
        ordered = [layer for layer in project.layerTreeRoot().layerOrder() if layer in self.layers]
        covering = {image.id() for layer in ordered for image in images_above(project, layer)}
        if run.kept or covering - self._passed:
            self._passed |= covering
            for layer in filter(None, [workbench.areas_layer, *ordered]):
                raise_above_images(project, layer)
        if run.kept and ordered and self.scene:
            if not any(project.layerTreeRoot().findLayer(x.id()).isVisible() for x in ordered):
                set_visible(project, ordered[-1], True)
            extent = self._canvas.mapSettings().layerExtentToOutputExtent(
                ordered[-1], ordered[-1].extent()
            )
            if not extent.intersects(self._canvas.extent()):
                self._canvas.setExtent(extent)
                self._canvas.refresh()

    def _follow_snapshot(self) -> None:
        run, predictor, earlier = self._workbench.run, self._workbench.predictor, self.scene
        same_stack = earlier is not None and run is not None and earlier.views.stack is run.stack
        if run is None or run.stack is None or predictor is None:
            self.scene = None
        elif earlier and same_stack and earlier.maps.model is run.model:
            self.scene = earlier if earlier.predictor is predictor else earlier.at(predictor)
        else:
            views = earlier.views if earlier and same_stack else ViewCache(run.stack)
            self.scene = Scene.of(ModelMaps(run.model, run.stack, predictor), views, predictor)
        self._had_run &= run is not None
        if self.scene and not (earlier and earlier.maps is self.scene.maps):
            titles = self.scene.maps.titles
            self._workbench.set_shown(m for m in self._workbench.shown if title_of(m, titles))
        if not same_stack:
            self._painter.cancel()
            self._read_view()
            for layer in self.layers:
                self._place(layer)
        if self.scene is not earlier:
            self._paint_ahead()

    def _place(self, layer: LiveLayer) -> None:
        if self.scene:
            grid = self.scene.views.stack.grid
            layer.setCrs(crs_of(grid.crs))
            layer.setExtent(QgsRectangle(*grid.bounds))

    def _paint_ahead(self) -> None:
        scene = self.scene
        for layer in self.layers:
            if layer.scene is None or scene is None or layer.scene.views is not scene.views:
                self._hand_scene(layer)
        if scene is None or not self.layers:
            return self._painted(scene)
        wanted = [entry for entry in self.visible_maps() if title_of(entry, scene.maps.titles)]
        nodes = any(x.live_map.kind in (MapKind.HIDDEN, MapKind.OUTPUT) for x in self.layers)
        viewport = self._viewport(scene.views.stack)

        def paint(progress: Progress) -> Scene:
            if nodes:
                scene.maps.stretch_nodes(progress)
            scene.prepare(wanted, viewport, progress)
            return scene

        self._painter.submit(paint, self._painted, self._complain)

    def _painted(self, scene: Scene | None) -> None:
        for layer in self.layers:
            self._hand_scene(layer, scene)
        self._unshown, self._complaint = True, ""
        self._repaint(started=False)

    def _hand_scene(self, layer: LiveLayer, scene: Scene | None = None) -> None:
        layer.show(scene or self.scene)
        colouring = layer.scene.maps.colouring(layer.live_map) if layer.scene else None
        layer.live_legend.describe(colouring)

    def _repaint(self, started: bool = True) -> None:
        """A canvas that is asked again while it draws starts over, and would never finish."""
        canvas = self._canvas
        self._untaken &= not started
        if self._unshown and not canvas.isDrawing():
            self._unshown = False
            awake = canvas.renderFlag() and not canvas.isFrozen()
            self._untaken = awake and bool(self.visible_maps())
            for layer in self.layers:
                layer.triggerRepaint()
        if self.is_ready():
            self.ready.emit()

    def _complain(self, message: str) -> None:
        if message != self._complaint:
            self._complaint = message
            self._workbench.warn(message)

    def _viewport(self, stack: Stack) -> Viewport:
        settings = self._canvas.mapSettings()
        transform = QgsCoordinateTransform(
            crs_of(stack.grid.crs), settings.destinationCrs(), settings.transformContext()
        )
        return Viewport.of(settings.mapToPixel(), transform, settings.devicePixelRatio())

    def _read_view(self) -> None:
        self._viewer.cancel()
        if self.scene is None:
            return self._workbench.set_view(None)
        stack = self.scene.views.stack
        self._viewer.submit(partial(_view, stack, self._viewport(stack)), self._workbench.set_view)


def _view(stack: Stack, viewport: Viewport, progress: Progress) -> View | None:
    whole = viewport.pixels.window
    coarse = viewport.part(whole, (whole.height // 4 + 1, whole.width // 4 + 1))
    placement = coarse.place(stack.grid)
    side = min(_VIEW_SIDE, math.isqrt(_VIEW_BYTES // len(stack.bands) // stack.dtype.itemsize))
    return placement and View(*stack.overview(side, placement.window))
