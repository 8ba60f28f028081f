"""A plot of observed against predicted values."""

from __future__ import annotations

import numpy as np
from qgis.PyQt.QtCore import QRectF, Qt
from qgis.PyQt.QtGui import QPainter, QPaintEvent, QPen
from qgis.PyQt.QtWidgets import QWidget

from ...algorithms.resources import tr
from ...core.figures.feature_plane import Axis
from ...core.figures.plots import TRAINING_COLOUR
from ...core.rasters.bands import Band
from ..widgets.basics import tip
from ..widgets.painting import (
    CENTRED,
    draw_axes,
    faded,
    ink_of,
    label_width,
    point_at,
    points_in,
    small_font,
)


class AgreementPlot(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.pairs = np.empty((0, 2))  # predicted and observed
        self.setObjectName("agreement_plot")
        self.setFont(small_font(self))
        self.setMinimumHeight(10 * self.fontMetrics().height())
        self.setToolTip(tip(tr("Each dot is a sample. A perfect model has them all on the line.")))
        self.hide()

    def show_pairs(self, pairs: np.ndarray | None) -> None:
        self.pairs = np.empty((0, 2)) if pairs is None else pairs
        self.setVisible(bool(len(self.pairs)))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        axis, line = Axis.spanning(Band(""), self.pairs), self.fontMetrics().height()
        ticks = axis.ticks()
        area = QRectF(self.rect()).adjusted(line + label_width(self, ticks), 3, -6, -2 * line - 4)
        x, y = axis.positions(self.pairs).T
        with QPainter(self) as painter:
            painter.fillRect(area, faded("grey", 0.1))
            draw_axes(painter, self, area, ticks, ticks)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.drawLine(point_at(area, 0, 0), point_at(area, 1, 1))
            size, opacity = (5, 0.65) if len(x) < 400 else (3, 0.45)
            painter.setPen(QPen(faded(TRAINING_COLOUR, opacity), size, cap=Qt.PenCapStyle.RoundCap))
            painter.drawPoints(points_in(area, x, y))
            painter.setPen(ink_of(self))
            below = QRectF(area.left(), self.height() - line, area.width(), line)
            painter.drawText(below, CENTRED, tr("Predicted"))
            painter.rotate(-90)
            painter.drawText(
                QRectF(-area.bottom(), 0, area.height(), line), CENTRED, tr("Observed")
            )
