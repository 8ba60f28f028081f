"""Suggests, one at a time, the places where a new area would teach the model the most."""

from __future__ import annotations

from functools import partial

from qgis.core import QgsGeometry, QgsPointXY, QgsRectangle
from qgis.gui import QgsMapCanvas, QgsVertexMarker
from qgis.PyQt.QtCore import QObject, pyqtSignal
from qgis.PyQt.QtGui import QColor

from ...algorithms.layers.rasters import crs_of
from ...algorithms.resources import tr
from ...core.advice.suggestion import UNSURE, Suggestion, suggest_locations
from ...core.base.progress import Progress
from ...core.targets.colours import MARK_COLOUR
from ...core.targets.target import Target
from ...core.views.live_maps import ModelMaps
from ...core.views.scene import Scene
from ..live.manager import LiveLayers
from ..state.lifetime import AtEnd
from ..state.project_layers import moved
from ..state.workbench import Workbench, reported
from ..state.worker import Worker

_WIDEST_VIEW = 200  # cells across; any wider and an area could not be drawn well
_SAME_PLACE = 10  # cells


class Places(QObject):
    """A new model gets new suggestions, but none that has already been visited."""

    changed = pyqtSignal(str)  # why the map is where it is

    def __init__(self, workbench: Workbench, live: LiveLayers, canvas: QgsMapCanvas) -> None:
        super().__init__(workbench)
        AtEnd(self, self.unmark)
        self.workbench, self._live, self._canvas = workbench, live, canvas
        self._worker = Worker(self)
        self._found: tuple[object, list[Suggestion]] = (None, [])  # for which model, and where
        self._visited: list[QgsPointXY] = []
        self._marker: QgsVertexMarker | None = None
        workbench.runs.snapshot_changed.connect(self._check_scene)

    def suggest_next(self) -> None:
        scene = self._live.scene
        if scene is None:
            return
        if self._found[0] is scene.maps:
            return self._visit(scene, self._found[1])
        self.changed.emit(tr("Looking for a place…"))
        self._worker.submit(
            partial(_suggest, scene), partial(self._visit, scene), self.changed.emit
        )

    def unmark(self) -> None:
        if self._marker is not None:
            self._canvas.scene().removeItem(self._marker)
            self._marker = None
        self.changed.emit("")

    def _check_scene(self) -> None:
        if self._live.scene is None:
            self._worker.cancel()
            self._found, self._visited = (None, []), []
            self.unmark()

    @reported
    def _visit(self, scene: Scene[ModelMaps], places: list[Suggestion]) -> None:
        self._found, grid = (scene.maps, places), scene.views.stack.grid
        self.unmark()
        cell = max(grid.cell_size)
        fresh = (
            place
            for place in places
            if all(seen.distance(place.x, place.y) > _SAME_PLACE * cell for seen in self._visited)
        )
        place = next(fresh, None)
        if place is None:
            self._visited = []
            return self.changed.emit(
                tr("That was the last suggestion. The next click starts again.")
            )
        self._visited.append(QgsPointXY(place.x, place.y))
        self._show(self._visited[-1], _WIDEST_VIEW * cell, grid.crs)
        self.changed.emit(_reason(place, scene.maps.model.target))

    def _show(self, point: QgsPointXY, width: float, crs: str) -> None:
        canvas = self._canvas
        source, target = crs_of(crs), canvas.mapSettings().destinationCrs()
        box = QgsGeometry.fromRect(QgsRectangle.fromCenterAndSize(point, width, width / 2))
        near = moved(box, source, target, self.workbench.project).boundingBox()
        centre = moved(
            QgsGeometry.fromPointXY(point), source, target, self.workbench.project
        ).asPoint()
        if near.width() < canvas.extent().width():
            canvas.setExtent(near)
        canvas.setCenter(centre)
        canvas.refresh()
        self._marker = QgsVertexMarker(canvas)
        self._marker.setIconType(QgsVertexMarker.IconType.ICON_CIRCLE)
        self._marker.setIconSize(34)
        self._marker.setPenWidth(3)
        self._marker.setColor(QColor(MARK_COLOUR))
        self._marker.setCenter(centre)


def _reason(place: Suggestion, target: Target) -> str:
    names, why = target.output_names, tr("This place is {}.").format(tr(place.reason))
    if not target.class_count:
        return why
    if place.reason == UNSURE:
        unsure = tr("Here the model is unsure between “{}” and “{}”.")
        return unsure.format(names[place.likeliest], names[place.runner_up])
    return f"{why} {tr('The model guesses “{}”.').format(names[place.likeliest])}"


def _suggest(scene: Scene[ModelMaps], progress: Progress) -> list[Suggestion]:
    maps = scene.maps
    known = maps.applicability()
    return suggest_locations(maps.model, maps.stack, progress=progress, applicability=known)
