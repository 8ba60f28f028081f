"""The tools that draw and select training areas."""

from __future__ import annotations

import math
from functools import partial

import numpy as np
from qgis.core import QgsFeatureRequest, QgsGeometry, QgsPointXY, QgsWkbTypes
from qgis.gui import QgsMapCanvas, QgsMapMouseEvent, QgsMapTool, QgsRubberBand
from qgis.PyQt.QtCore import QPoint, Qt
from qgis.PyQt.QtGui import QColor

from ...algorithms.layers.rasters import crs_of
from ...algorithms.resources import tr
from ...core.base.errors import InputError
from ...core.inputs.stack import Stack
from ...core.samples.growing import DEFAULT_TOLERANCE, grow_region
from ..state.editor import AreaEditor
from ..state.lifetime import Connections, lend_tool
from ..state.project_layers import moved
from ..state.workbench import reported
from ..state.worker import Worker

LEFT, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton
_DRAG_PIXELS = 5


class AreaTool(QgsMapTool):
    """A subclass writes `release`, and `outline` if it shows something on the way."""

    def __init__(self, canvas: QgsMapCanvas, editor: AreaEditor) -> None:
        super().__init__(canvas)
        self.editor, self.workbench = editor, editor.workbench
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.pressed_at: QPoint | None = None
        self.modifiers = Qt.KeyboardModifier.NoModifier  # at the last release
        self._band: QgsRubberBand | None = None
        Connections(self).add(canvas.destinationCrsChanged, self.forget)
        lend_tool(editor, self)

    def release(self, start: QPoint, end: QPoint) -> None:
        raise NotImplementedError

    def outline(self, pointer: QPoint) -> QgsGeometry | None:
        return None

    def colour(self) -> QColor:
        entry = self.workbench.areas.current_class
        return QColor(entry.colour if entry else "grey")

    def press_key(self, key: int) -> bool:
        """Return whether the key was this tool's."""
        if key == Qt.Key.Key_Escape:
            self.forget()
        return key == Qt.Key.Key_Escape

    def forget(self) -> None:
        """Drop what is half drawn."""
        self.pressed_at = None
        if self._band is not None:
            self.canvas().scene().removeItem(self._band)
            self._band = None

    def canvasPressEvent(self, event: QgsMapMouseEvent) -> None:
        if event.button() == LEFT:
            self.pressed_at = event.pixelPoint()

    def canvasMoveEvent(self, event: QgsMapMouseEvent) -> None:
        self._show(self.outline(event.pixelPoint()))

    def canvasReleaseEvent(self, event: QgsMapMouseEvent) -> None:
        if event.button() == LEFT and self.pressed_at is not None:
            start, self.pressed_at = self.pressed_at, None
            self.modifiers = event.modifiers()
            self.release(start, event.pixelPoint())

    def deactivate(self) -> None:
        self.forget()
        super().deactivate()

    def add(self, geometry: QgsGeometry) -> None:
        self.forget()
        self.editor.add_area(geometry, self.canvas().mapSettings().destinationCrs())

    def on_rasters(self, pixel: QPoint) -> tuple[Stack, QgsPointXY]:
        stack = self.workbench.sampler.stack
        if stack is None:
            raise InputError(
                self.workbench.sampler.trouble or tr("Tick a raster under Data first.")
            )
        point = QgsGeometry.fromPointXY(self.toMapCoordinates(pixel))
        crs = self.canvas().mapSettings().destinationCrs()
        return stack, moved(point, crs, crs_of(stack.grid.crs), self.workbench.project).asPoint()

    def _show(self, outline: QgsGeometry | None) -> None:
        if outline is None:
            return
        if self._band is None:
            self._band = QgsRubberBand(self.canvas(), QgsWkbTypes.GeometryType.PolygonGeometry)
            self._band.setWidth(2)
            self._band.setSecondaryStrokeColor(QColor("white"))
        colour = self.colour()
        self._band.setStrokeColor(colour)
        colour.setAlpha(90)
        self._band.setFillColor(colour)
        self._band.setToGeometry(outline, None)


def is_drag(start: QPoint, end: QPoint) -> bool:
    return (end - start).manhattanLength() >= _DRAG_PIXELS


class PolygonTool(AreaTool):
    """Click the corners, or drag around the area."""

    def __init__(self, canvas: QgsMapCanvas, editor: AreaEditor) -> None:
        super().__init__(canvas, editor)
        self._corners: list[QgsPointXY] = []
        self._traced: list[QgsPointXY] = []

    def outline(self, pointer: QPoint) -> QgsGeometry | None:
        here, start = self.toMapCoordinates(pointer), self.pressed_at
        if start is not None and not self._corners and (self._traced or is_drag(start, pointer)):
            self._traced += [here] if self._traced else [self.toMapCoordinates(start), here]
        ring = self._corners or self._traced
        return QgsGeometry.fromPolygonXY([[*ring, here, ring[0]]]) if ring else None

    def release(self, start: QPoint, end: QPoint) -> None:
        traced, self._traced = self._traced, []
        if len(traced) > 3:
            self._corners = traced
            self._finish()
        else:
            self._corners.append(self.toMapCoordinates(end))

    def canvasReleaseEvent(self, event: QgsMapMouseEvent) -> None:
        if event.button() == RIGHT:
            self._finish()
        super().canvasReleaseEvent(event)

    def canvasDoubleClickEvent(self, event: QgsMapMouseEvent) -> None:
        self._finish()

    def press_key(self, key: int) -> bool:
        if self._corners and key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._finish()
        elif self._corners and key in (Qt.Key.Key_Backspace, Qt.Key.Key_Delete):
            kept = self._corners[:-1]
            self.forget()
            self._corners = kept
            self._show(self.outline(self.canvas().mouseLastXY()))
        else:
            return super().press_key(key)
        return True

    def forget(self) -> None:
        self._corners, self._traced = [], []
        super().forget()

    def _finish(self) -> None:
        if len(self._corners) > 2:
            self.add(QgsGeometry.fromPolygonXY([self._corners]))
        self.forget()


class CircleTool(AreaTool):
    """Drag from the centre to the edge."""

    def outline(self, pointer: QPoint) -> QgsGeometry | None:
        return None if self.pressed_at is None else self._circle(self.pressed_at, pointer)

    def release(self, start: QPoint, end: QPoint) -> None:
        self.add(
            self._circle(start, end if is_drag(start, end) else start + QPoint(_DRAG_PIXELS, 0))
        )

    def _circle(self, start: QPoint, end: QPoint) -> QgsGeometry:
        centre = self.toMapCoordinates(start)
        return QgsGeometry.fromPointXY(centre).buffer(
            centre.distance(self.toMapCoordinates(end)), 9
        )


class PointTool(AreaTool):
    """A point is stored as the cell that it lies in, so that one layer holds every area."""

    @reported
    def release(self, start: QPoint, end: QPoint) -> None:
        stack, point = self.on_rasters(end)
        grid = stack.grid
        column, row = map(math.floor, grid.to_cells(np.array(point.x()), np.array(point.y())))
        x, y = grid.to_map(column + np.array([0, 1, 1, 0]), row + np.array([0, 0, 1, 1]))
        cell = QgsGeometry.fromPolygonXY([list(map(QgsPointXY, x.tolist(), y.tolist()))])
        self.editor.add_area(cell, crs_of(grid.crs))


class GrowTool(AreaTool):
    def __init__(self, canvas: QgsMapCanvas, editor: AreaEditor) -> None:
        super().__init__(canvas, editor)
        self.tolerance = DEFAULT_TOLERANCE
        self._worker = Worker(self)
        self.workbench.inputs.changed.connect(self._worker.cancel)

    @reported
    def release(self, start: QPoint, end: QPoint) -> None:
        stack, point = self.on_rasters(end)
        grow = partial(grow_region, stack, point.x(), point.y(), self.tolerance)
        entry = self.workbench.areas.current_class

        def add(wkb: bytes) -> None:
            region = QgsGeometry()
            region.fromWkb(wkb)
            self.editor.add_area(region, crs_of(stack.grid.crs), entry)

        self._worker.submit(lambda progress: grow(), add, self.workbench.warn)


class SelectTool(AreaTool):
    """Click an area or drag a box; Shift adds to the selection."""

    def outline(self, pointer: QPoint) -> QgsGeometry | None:
        return None if self.pressed_at is None else self._box(self.pressed_at, pointer)

    @reported
    def release(self, start: QPoint, end: QPoint) -> None:
        self.forget()
        layer = self.workbench.areas.layer
        if layer is None:
            return
        near = QPoint(3, 3)
        box = self._box(start, end) if is_drag(start, end) else self._box(end - near, end + near)
        box = moved(
            box, self.canvas().mapSettings().destinationCrs(), layer.crs(), self.workbench.project
        )
        nearby = layer.getFeatures(QgsFeatureRequest(box.boundingBox()))
        found = [feature.id() for feature in nearby if feature.geometry().intersects(box)]
        adding = self.modifiers & Qt.KeyboardModifier.ShiftModifier
        layer.selectByIds([*found, *(layer.selectedFeatureIds() if adding else [])])

    def _box(self, start: QPoint, end: QPoint) -> QgsGeometry:
        corners = (start, QPoint(start.x(), end.y()), end, QPoint(end.x(), start.y()))
        return QgsGeometry.fromPolygonXY([[self.toMapCoordinates(corner) for corner in corners]])
