"""Keeps the project's live layers in step with the workbench, and paces their repainting."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsCoordinateTransform, QgsRectangle
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ...algorithms.layers.rasters import crs_of
from ...core.base.progress import Progress
from ...core.inputs.stack import Stack
from ...core.views.live_maps import MAIN_MAP, LiveMap, MapKind, ModelMaps, title_of
from ...core.views.scene import Scene
from ...core.views.view_cache import ViewCache, coarse_view
from ...core.views.viewport import Viewport
from ..state.layer_order import insert_above_images
from ..state.lifetime import Connections, Soon
from ..state.workbench import Workbench
from ..state.worker import Worker
from .captions import NodeCaptions
from .input_scenes import InputScenes
from .layer import LiveLayer, viewport_of
from .refiner import Refiner

WHILE_DRAWING = 0.6  # the classification's opacity, so that the image shows through
_STILL_MILLISECONDS = 120  # before a draft is refined, so that playing and training come first


class LiveLayers(QObject):
    """The live layers. Their next picture is computed while the canvas composes the one before."""

    ready = pyqtSignal()  # there is room for another snapshot
    layer_added = pyqtSignal(object)

    def __init__(self, workbench: Workbench, canvas: QgsMapCanvas) -> None:
        super().__init__(workbench)
        self._workbench, self._canvas, self._project = workbench, canvas, workbench.project
        self._maps = workbench.maps
        self.scene: Scene[ModelMaps] | None = None
        self.layers: list[LiveLayer] = []
        self.inputs, self.refiner = InputScenes(workbench), Refiner(self, self._complain)
        self.captions = NodeCaptions(workbench)
        self._painter, self._viewer = Worker(self), Worker(self)
        self._unshown = False  # a picture is ready, and the canvas has not been asked for it
        self._untaken = False  # the canvas has been asked, and has not started on it
        self._has_new_inputs = False  # only then are the composites drawn again
        self._complaint = ""
        self._repaint_soon = Soon(self, self._repaint)
        self._refine_soon = Soon(self, self._refine, _STILL_MILLISECONDS)
        self._read_view_soon = Soon(self, self._read_view, 100)
        self._outside = outside = Connections(self)
        outside.add(self._project.layersAdded, self._adopt)
        outside.add(self._project.layersWillBeRemoved["QStringList"], self._let_go)
        outside.add(canvas.renderStarting, self._repaint_soon.request)
        outside.add(canvas.mapCanvasRefreshed, self._repaint_soon.request)
        outside.add(canvas.mapCanvasRefreshed, self._refine_soon.request)
        outside.add(canvas.extentsChanged, self._refine)
        outside.add(canvas.extentsChanged, self._read_view_soon.request)
        outside.add(canvas.destinationCrsChanged, self._read_view_soon.request)
        workbench.maps.changed.connect(self._follow_shown)
        workbench.runs.snapshot_changed.connect(self._follow_snapshot)
        self.captions.changed.connect(self._rename)
        self.inputs.changed.connect(self._follow_inputs)
        self.refiner.improved.connect(self._show_pictures)
        self._adopt(list(self._project.mapLayers().values()))

    def is_ready(self) -> bool:
        return not (self._painter.busy or self._unshown or self._untaken)

    def is_final(self) -> bool:
        """Return whether the canvas has been given every map, and none is a draft."""
        has_drafts = any(scene.has_drafts(viewport) for scene, viewport in self._on_canvas())
        return self.is_ready() and not (has_drafts or self.inputs.worker.busy or self.captions.busy)

    def layer_of(self, live_map: LiveMap) -> LiveLayer | None:
        return next((layer for layer in self.layers if layer.live_map == live_map), None)

    def visible_maps(self) -> list[LiveMap]:
        """Return the model's maps that the canvas draws."""
        return [layer.live_map for layer in self._drawn() if layer.live_map.is_of_model]

    def release(self) -> None:
        """Let go of the rasters."""
        self.scene = None
        self.inputs.release()

    def _drawn(self) -> list[LiveLayer]:
        drawn = self._canvas.layers()
        return [layer for layer in self.layers if layer.scene and layer in drawn]

    def _adopt(self, added: list[object]) -> None:
        """Take on live layers, which also come from a project file or as the user's duplicates."""
        for layer in added:
            if isinstance(layer, LiveLayer):
                self.layers.append(layer)
                layer.companions = self.visible_maps if layer.live_map.is_of_model else tuple
                layer.canvas_viewport = self._viewport
                layer.failed.connect(self._complain)
                self._hand_scene(layer)
                self.layer_added.emit(layer)
        self._maps.set_shown([*self._maps.shown, *(x.live_map for x in self.layers)])

    def _let_go(self, layer_ids: list[str]) -> None:
        gone = {layer.live_map for layer in self.layers if layer.id() in layer_ids}
        for layer in self.layers:
            if layer.id() in layer_ids:
                layer.scene, layer.companions, layer.canvas_viewport = None, tuple, None
        self.layers = [layer for layer in self.layers if layer.id() not in layer_ids]
        gone -= {layer.live_map for layer in self.layers}
        self._maps.set_shown(entry for entry in self._maps.shown if entry not in gone)

    def _follow_shown(self) -> None:
        if unwanted := [x.id() for x in self.layers if x.live_map not in self._maps.shown]:
            self._project.removeMapLayers(unwanted)
        for live_map in self._maps.shown:
            if self.layer_of(live_map) is None:
                self._add_layer(live_map)
        self._paint_ahead()

    def _add_layer(self, live_map: LiveMap) -> None:
        run = self._workbench.runs.current
        title = self.scene and title_of(live_map, self.scene.maps.titles)
        layer = LiveLayer(live_map, title or live_map.name or live_map.kind.value.capitalize())
        if stack := (run and run.stack) if live_map.is_of_model else self._workbench.sampler.stack:
            _place(layer, stack)
        if run and not run.kept and live_map == MAIN_MAP and self._workbench.areas.classes:
            layer.setOpacity(WHILE_DRAWING)
        insert_above_images(self._project, layer, above_live=live_map.kind is not MapKind.IMAGE)

    def _follow_snapshot(self) -> None:
        runs, earlier = self._workbench.runs, self.scene
        run, predictor, copy = runs.current, runs.predictor, runs.copy
        same_stack = earlier is not None and run is not None and earlier.views.stack is run.stack
        if run is None or run.stack is None or predictor is None:
            self.scene = None
        elif (
            earlier and same_stack and (earlier.maps.model, earlier.maps.copy) == (run.model, copy)
        ):
            self.scene = earlier if earlier.predictor is predictor else earlier.at(predictor)
        else:
            views = earlier.views if earlier and same_stack else ViewCache(run.stack)
            self.scene = Scene.of(
                ModelMaps(run.model, run.stack, predictor, copy), views, predictor
            )
            self._drop_lacking(self.scene.maps)
        if not same_stack:
            self._painter.cancel()
            self._read_view()
        if self.scene is not earlier:
            self.refiner.follow(())
            self._refine_soon.stop()
            self._paint_ahead()

    def _drop_lacking(self, maps: ModelMaps) -> None:
        """Remove the nodes that the model lacks. Its products may yet come, as intervals do."""
        coming = maps.model.target.products
        self._maps.set_shown(
            entry
            for entry in self._maps.shown
            if not entry.is_of_model
            or title_of(entry, maps.titles)
            or (entry.name in coming and not entry.index)
        )

    def _follow_inputs(self) -> None:
        for layer in self.layers:
            if not layer.live_map.is_of_model:
                self._hand_scene(layer)
        self._has_new_inputs = True
        self._show_pictures()

    def _rename(self) -> None:
        for layer in self.layers:
            layer.show(layer.scene, self.captions.texts.get(layer.live_map, ""))

    def _paint_ahead(self) -> None:
        scene, layers = self.scene, [x for x in self.layers if x.live_map.is_of_model]
        for layer in layers:
            if layer.scene is None or scene is None or layer.scene.views is not scene.views:
                self._hand_scene(layer)
        if scene is None or not layers:
            return self._painted(scene)
        known = [x.live_map for x in layers if title_of(x.live_map, scene.maps.titles)]
        wanted = [entry for entry in self.visible_maps() if entry in known]
        viewport = self._viewport(scene.views.stack)

        def paint(progress: Progress) -> Scene[ModelMaps]:
            scene.prepare(wanted, viewport, progress)
            # Hidden layers have legends too, and painting finds their colours.
            if uncoloured := [entry for entry in known if not scene.maps.colouring(entry)]:
                scene.maps.painted(uncoloured, scene.predictor, progress, draft=True)
            return scene

        self._painter.submit(paint, self._painted, self._complain)

    def _painted(self, scene: Scene[ModelMaps] | None) -> None:
        for layer in self.layers:
            self._hand_scene(layer, scene)
        self._complaint = ""
        self._show_pictures()

    def _hand_scene(self, layer: LiveLayer, painted: Scene[ModelMaps] | None = None) -> None:
        live_map, earlier = layer.live_map, layer.scene
        own = (painted or self.scene) if live_map.is_of_model else self.inputs.scenes.get(live_map)
        layer.show(own, self.captions.texts.get(live_map, ""))
        if layer.scene and not (earlier and earlier.views is layer.scene.views):
            _place(layer, layer.scene.views.stack)
        layer.live_legend.describe(layer.scene.maps.colouring(live_map) if layer.scene else None)

    def _show_pictures(self) -> None:
        self._unshown = True
        self._repaint(started=False)

    def _repaint(self, started: bool = True) -> None:
        """Repaint once the canvas is idle. While drawing it starts over, or caches the old map."""
        canvas = self._canvas
        self._untaken &= not started
        if self._unshown and not canvas.isDrawing():
            self._unshown = False
            awake = canvas.renderFlag() and not canvas.isFrozen()
            self._untaken = awake and bool(self.visible_maps())
            for layer in self.layers:
                if self._has_new_inputs or layer.live_map.kind is not MapKind.IMAGE:
                    layer.triggerRepaint()
            self._has_new_inputs = False
        if self.is_ready():
            self.ready.emit()

    def _on_canvas(self) -> list[tuple[Scene[Any], Viewport]]:
        scenes = dict.fromkeys(filter(None, (layer.scene for layer in self._drawn())))
        return [(scene, self._viewport(scene.views.stack)) for scene in scenes]

    def _refine(self) -> None:
        if not self._painter.busy:
            self.refiner.follow(self._on_canvas())

    def _complain(self, message: str) -> None:
        if message != self._complaint:
            self._complaint = message
            self._workbench.warn(message)

    def _viewport(self, stack: Stack) -> Viewport:
        settings = self._canvas.mapSettings()
        transform = QgsCoordinateTransform(
            crs_of(stack.grid.crs), settings.destinationCrs(), settings.transformContext()
        )
        return viewport_of(settings.mapToPixel(), transform, settings.devicePixelRatio())

    def _read_view(self) -> None:
        self._viewer.cancel()
        if self.scene is None:
            return self._maps.set_view(None)
        stack = self.scene.views.stack
        viewport = self._viewport(stack)
        self._viewer.submit(lambda progress: coarse_view(stack, viewport), self._maps.set_view)


def _place(layer: LiveLayer, stack: Stack) -> None:
    layer.setCrs(crs_of(stack.grid.crs))
    layer.setExtent(QgsRectangle(*stack.grid.bounds))
