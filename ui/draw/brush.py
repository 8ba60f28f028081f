"""The brush, which paints the current class, and the eraser."""

from __future__ import annotations

from qgis.core import QgsGeometry, QgsPointXY
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import QPoint
from qgis.PyQt.QtGui import QColor

from ..state.editor import AreaEditor
from .map_tools import AreaTool

_LEAST_STEP = 2  # pixels between the points of a stroke


class BrushTool(AreaTool):
    """Paints over other classes, and joins the areas of its own class that it touches."""

    def __init__(self, canvas: QgsMapCanvas, editor: AreaEditor) -> None:
        super().__init__(canvas, editor)
        self.width = 14  # pixels
        self._path: list[QPoint] = []

    def outline(self, pointer: QPoint) -> QgsGeometry:
        if self.pressed_at is None:
            return self._stroke([pointer])
        self._path = self._path or [self.pressed_at]
        if (pointer - self._path[-1]).manhattanLength() >= _LEAST_STEP:
            self._path.append(pointer)
        return self._stroke(self._path)

    def release(self, start: QPoint, end: QPoint) -> None:
        stroke = self._stroke([*(self._path or [start]), end])
        self.forget()
        self.apply(stroke)

    def apply(self, stroke: QgsGeometry) -> None:
        self.editor.paint(stroke, self.canvas().mapSettings().destinationCrs())

    def forget(self) -> None:
        self._path = []
        super().forget()

    def _stroke(self, path: list[QPoint]) -> QgsGeometry:
        points: list[QgsPointXY] = [self.toMapCoordinates(pixel) for pixel in [path[0], *path]]
        pixel = self.canvas().mapUnitsPerPixel()
        line = QgsGeometry.fromPolylineXY(points).simplify(pixel / 2)
        return line.buffer(self.width / 2 * pixel, 5)


class EraserTool(BrushTool):
    """Cuts its stroke out of the areas of every class."""

    def apply(self, stroke: QgsGeometry) -> None:
        self.editor.erase(stroke, self.canvas().mapSettings().destinationCrs())

    def colour(self) -> QColor:
        return QColor("grey")
