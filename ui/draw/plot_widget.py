"""Paints a feature plane with its histograms, and takes the lasso and the wheel."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from qgis.PyQt.QtCore import QPoint, QPointF, QRectF, QSize, Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF, QWheelEvent
from qgis.PyQt.QtWidgets import QWidget

from ...algorithms.resources import tr
from ...core.figures.feature_plane import Histogram, Plane
from ..widgets.painting import (
    MARK,
    draw_advice,
    draw_axes,
    draw_picture,
    faded,
    label_width,
    points_in,
    small_font,
)

_BAND = 30  # the depth of a histogram
_ZOOM_A_NOTCH = 0.75


class Plot(NamedTuple):
    plane: Plane
    histograms: Sequence[Histogram]
    pictures: Sequence[np.ndarray]  # the lowest first
    excluded: np.ndarray  # whether training leaves out each sample


class PlotWidget(QWidget):
    lassoed = pyqtSignal(list, bool)  # a ring of positions, none for a click; and whether to add
    zoomed = pyqtSignal(float, float, float)  # about a position, by a factor
    resized = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.plot: Plot | None = None
        self.advice = ""
        self._lasso: list[QPoint] = []
        self.setFont(small_font(self))
        self.setToolTip(tr("Drag to select, with Shift to add. The wheel zooms; Home shows all."))
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    @property
    def area(self) -> QRectF:
        metrics = self.fontMetrics()
        ticks = [(0.0, "00000"), *(self.plot.plane.axes[1].ticks() if self.plot else ())]
        left, below = label_width(self, ticks), metrics.height() + 4
        return QRectF(self.rect()).adjusted(left, _BAND + 4, -_BAND - 4, -below)

    def set_plot(self, plot: Plot | None, advice: str = "") -> None:
        self.plot, self.advice = plot, advice
        self.update()

    def minimumSizeHint(self) -> QSize:
        return QSize(180, 140)

    def resizeEvent(self, event: object) -> None:
        self.resized.emit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        is_lasso = self.plot and event.button() == Qt.MouseButton.LeftButton
        self._lasso = [event.pos()] if is_lasso else []
        self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._lasso and (event.pos() - self._lasso[-1]).manhattanLength() > 3:
            self._lasso.append(event.pos())
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._lasso:
            ring, self._lasso = [self._position(QPointF(point)) for point in self._lasso], []
            adding = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
            self.lassoed.emit(ring if len(ring) > 2 else [], adding)
            self.update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        factor = _ZOOM_A_NOTCH ** (event.angleDelta().y() / 120)
        self.zoomed.emit(*self._position(event.position()), factor)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self.palette().base())
            if self.plot is None:
                return draw_advice(painter, self, self.advice)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            for picture in self.plot.pictures:
                draw_picture(painter, self.area, picture)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for histogram in self.plot.histograms:
                self._draw_histogram(painter, histogram)
            draw_axes(painter, self, self.area, *(axis.ticks() for axis in self.plot.plane.axes))
            painter.setPen(QPen(MARK, 1.5))
            painter.setBrush(faded(MARK, 0.12))
            painter.drawPolygon(QPolygonF(list(map(QPointF, self._lasso))))

    def _position(self, point: QPointF) -> tuple[float, float]:
        area = self.area
        return (point.x() - area.left()) / area.width(), (area.bottom() - point.y()) / area.height()

    def _draw_histogram(self, painter: QPainter, histogram: Histogram) -> None:
        area, (steps, across, upward) = self.area, histogram.outlines()
        painter.setPen(QPen(QColor(histogram.colour), 1))
        painter.setBrush(faded(histogram.colour, 0.3))
        painter.drawPolygon(points_in(area, steps, 1 + across * _BAND / area.height()))
        painter.drawPolygon(points_in(area, 1 + upward * _BAND / area.width(), steps))
