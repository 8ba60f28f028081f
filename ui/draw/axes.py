"""The frame of a small plot, with room for its labels."""

from __future__ import annotations

from collections.abc import Sequence

from qgis.PyQt.QtCore import QPointF, QRectF, Qt
from qgis.PyQt.QtGui import QPainter
from qgis.PyQt.QtWidgets import QWidget

from ..widgets.painting import CENTRED, RIGHT, faded, ink_of

Ticks = Sequence[tuple[float, str]]  # positions from 0 to 1, and their labels
_TICK, _GAP = 3, 6


def label_width(widget: QWidget, ticks: Ticks) -> int:
    """Return the room that the labels of an upward axis need."""
    widths = (widget.fontMetrics().horizontalAdvance(text) for _, text in ticks)
    return max(widths, default=0) + _GAP + 2


def point_at(area: QRectF, x: float, y: float) -> QPointF:
    """Return the place of a position that runs from 0 to 1, from the bottom left."""
    return QPointF(area.left() + x * area.width(), area.bottom() - y * area.height())


def draw_axes(
    painter: QPainter, widget: QWidget, area: QRectF, across: Ticks, upward: Ticks
) -> None:
    """Draw the frame and the ticks. A label is whole, or left out where it would touch another."""
    metrics, free = widget.fontMetrics(), 0.0
    painter.setPen(faded(ink_of(widget), 0.75))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRect(area)
    for position, text in across:
        foot, width = point_at(area, position, 0), metrics.horizontalAdvance(text) + 2
        left = min(max(foot.x() - width / 2, 0), widget.width() - width)
        if left >= free:
            painter.drawLine(foot, foot + QPointF(0, _TICK))
            painter.drawText(QRectF(left, foot.y() + _TICK, width, metrics.height()), CENTRED, text)
            free = left + width + _GAP
    for position, text in upward:
        foot = point_at(area, 0, position)
        top = max(foot.y() - metrics.height() / 2, 0)
        painter.drawLine(foot, foot - QPointF(_TICK, 0))
        painter.drawText(QRectF(0, top, foot.x() - _GAP + 1, metrics.height()), RIGHT, text)
