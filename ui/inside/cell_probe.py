"""Reads a cell at the snapshot on show: the one that was clicked, or the one under the pointer."""

from __future__ import annotations

from qgis.core import QgsPointXY
from qgis.gui import QgsMapCanvas, QgsMapTool, QgsMapToolEmitPoint, QgsVertexMarker
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ...core.base.progress import Progress
from ...core.inputs.stack import Stack
from ...core.maps.evaluation import EncodedCells
from ...core.maps.probing import Reading, cell_at, read_cell
from ...core.methods.predictor import Predictor
from ...core.models.model import Model
from ..state.lifetime import AtEnd, Soon, lend_tool
from ..state.worker import Worker
from ..widgets.lazy_view import LazyView, Memo
from ..widgets.painting import MARK

_SCENE_SIDE = 64
_PACE = 70  # milliseconds; any faster could not be read, and would slow playback


class CellProbe(QObject):
    changed = pyqtSignal(object, object)  # the model and its reading, or None
    asking_changed = pyqtSignal(bool)  # whether a click on the map pins a cell

    def __init__(self, view: LazyView, canvas: QgsMapCanvas) -> None:
        super().__init__(view)
        self._view, self._canvas = view, canvas
        self._worker, self._scene = Worker(self), Memo()
        self._soon = Soon(self, self._read, _PACE)
        self._point: tuple[float, float, str] | None = None
        self._rival: int | None = None
        self._subject: tuple[Model, Predictor, Stack] | None = None
        self._pin: QgsVertexMarker | None = None
        self._tool = QgsMapToolEmitPoint(canvas)
        self._earlier_tool: QgsMapTool | None = None
        AtEnd(self, lambda: None if sip.isdeleted(self._tool) else self.ask(False))
        lend_tool(self, self._tool)
        view.connections.add(self._tool.canvasClicked, self.pin)
        view.connections.add(canvas.mapToolSet, self._tell_tool)
        view.connections.add(canvas.xyCoordinates, self._follow)
        view.connections.add(canvas.destinationCrsChanged, self.unpin)

    @property
    def is_pinned(self) -> bool:
        return self._pin is not None

    def ask(self, asking: bool) -> None:
        """Let clicks on the map pin a cell, or unpin it and give back the earlier map tool."""
        if asking:
            self._earlier_tool = self._canvas.mapTool()
            return self._canvas.setMapTool(self._tool)
        self.unpin()
        if self._canvas.mapTool() is self._tool:
            self._canvas.unsetMapTool(self._tool)
            if self._earlier_tool is not None and not sip.isdeleted(self._earlier_tool):
                self._canvas.setMapTool(self._earlier_tool)

    def pin(self, point: QgsPointXY, *button: object) -> None:
        """Keep reading this place, wherever the pointer goes."""
        if self._pin is None:
            self._pin = QgsVertexMarker(self._canvas)
            self._pin.setIconType(QgsVertexMarker.IconType.ICON_CIRCLE)
            self._pin.setColor(MARK)
            self._pin.setIconSize(14)
            self._pin.setPenWidth(3)
        self._pin.setCenter(point)
        self._move_to(point)

    def unpin(self) -> None:
        if self._pin is not None:
            self._canvas.scene().removeItem(self._pin)
            self._pin = None
            self._soon.request()

    def explain(self, model: Model, predictor: Predictor, stack: Stack, rival: int | None) -> None:
        """Read the cell again for this snapshot, with a `rival` class in place of the runner-up."""
        self._subject, self._rival = (model, predictor, stack), rival
        if self._point:
            self._soon.request()

    def reset(self) -> None:
        self._worker.cancel()
        self._scene, self._subject = Memo(), None
        self.changed.emit(None, None)

    def _tell_tool(self, *tools: object) -> None:
        self.asking_changed.emit(self._canvas.mapTool() is self._tool)

    def _follow(self, point: QgsPointXY) -> None:
        if self._view.isVisible() and not self.is_pinned:
            self._move_to(point)

    def _move_to(self, point: QgsPointXY) -> None:
        self._point = point.x(), point.y(), self._canvas.mapSettings().destinationCrs().toWkt()
        self._soon.request()

    def _read(self) -> None:
        point, rival, scenes = self._point, self._rival, self._scene
        if not (self._subject and point):
            return
        model, predictor, stack = self._subject

        def work(progress: Progress) -> Reading | None:
            cell, scene = cell_at(stack, *point), None
            if cell and model.samples is None:
                scene = scenes.get(
                    stack, lambda: EncodedCells(model.encoding, stack.glance(_SCENE_SIDE))
                )
            return cell and read_cell(model, predictor, stack, cell, rival, scene, progress)

        self._worker.submit(
            work,
            lambda reading: self.changed.emit(model, reading),
            lambda error: self.changed.emit(None, None),
        )
