"""Follows the pointer over the map, and reads the cell under it at the snapshot on show."""

from __future__ import annotations

from qgis.core import QgsPointXY
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ...core.base.progress import Progress
from ...core.maps.evaluation import EncodedCells
from ...core.maps.probing import Reading, cell_at, read_cell
from ..state.connections import Soon
from ..state.worker import Worker
from .base import LazyView, Memo

_PACE = 70  # milliseconds; any faster could not be read, and would slow playback


class CellProbe(QObject):
    changed = pyqtSignal(object, object)  # the model and its reading, or None

    def __init__(self, view: LazyView, canvas: QgsMapCanvas) -> None:
        super().__init__(view)
        self._view, self._canvas = view, canvas
        self._worker, self._scene = Worker(self), Memo()
        self._soon = Soon(self, self._read, _PACE)
        self._point: tuple[float, float, str] | None = None
        self._explained: int | None = None
        view.connections.add(canvas.xyCoordinates, self._follow)

    def explain(self, position: int | None) -> None:
        """Read the cell again, for this class or for its own."""
        self._explained = position
        if self._point:
            self._soon.request()

    def reset(self) -> None:
        self._worker.cancel()
        self._scene = Memo()
        self.changed.emit(None, None)

    def _follow(self, point: QgsPointXY) -> None:
        if self._view.isVisible():
            self._point = point.x(), point.y(), self._canvas.mapSettings().destinationCrs().toWkt()
            self._soon.request()

    def _read(self) -> None:
        workbench, point, explained = self._view.workbench, self._point, self._explained
        run, predictor, scenes = workbench.run, workbench.predictor, self._scene
        if not (run and run.stack and predictor and point):
            return self.reset()
        model, stack = run.model, run.stack

        def work(progress: Progress) -> Reading | None:
            cell, scene = cell_at(stack, *point), None
            if cell and model.samples is None:
                scene = scenes.get(
                    stack, lambda: EncodedCells(model.encoding, stack.overview(64)[1])
                )
            return read_cell(model, predictor, cell, explained, scene, progress) if cell else None

        self._worker.submit(
            work, lambda reading: self.changed.emit(model, reading), lambda error: self.reset()
        )
