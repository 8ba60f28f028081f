"""Colours, text, pictures and axes for the widgets that paint themselves."""

from __future__ import annotations

import html
from collections.abc import Sequence
from typing import Any

import numpy as np
from qgis.PyQt.QtCore import QPointF, QRectF, Qt
from qgis.PyQt.QtGui import QColor, QFont, QImage, QPainter, QPolygonF
from qgis.PyQt.QtWidgets import QLabel, QWidget

from ...core.targets.colours import MARK_COLOUR
from ...core.targets.legend import Legend

_MOST_IN_KEY, _LONGEST_IN_KEY = 15, 20
MARK = QColor(MARK_COLOUR)
CENTRED = Qt.AlignmentFlag.AlignCenter
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
Ticks = Sequence[tuple[float, str]]  # positions from 0 to 1, and their labels
_TICK, _GAP = 3, 6


def small_font(widget: QWidget) -> QFont:
    font = widget.font()
    font.setPointSizeF(max(widget.fontInfo().pointSizeF() * 0.85, 7))
    return font


def is_dark(widget: QWidget) -> bool:
    return widget.palette().base().color().lightness() < 128


def ink_of(widget: QWidget) -> QColor:
    """Return the colour of text. QGIS's dark themes leave the palette's own text dark."""
    return QColor("#e4e4e4" if is_dark(widget) else "#1c1c1c")


def faded(colour: QColor | str, opacity: float) -> QColor:
    colour = QColor(colour)
    colour.setAlphaF(opacity)
    return colour


def polygon(points: Any) -> QPolygonF:
    return QPolygonF([QPointF(x, y) for x, y in points])


def draw_picture(painter: QPainter, box: QRectF, rgba: np.ndarray) -> None:
    rows, columns, _ = rgba.shape
    content = rgba.tobytes()  # the image borrows it
    painter.drawImage(box, QImage(content, columns, rows, QImage.Format.Format_RGBA8888))


def draw_text(painter: QPainter, box: QRectF, text: str, alignment: Any = CENTRED) -> None:
    """Draw text, shortened in the middle since the bands of one layer differ at their ends."""
    shown = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, int(box.width()))
    painter.drawText(box, alignment | Qt.TextFlag.TextSingleLine, shown)


def draw_advice(painter: QPainter, widget: QWidget, text: str) -> None:
    painter.setPen(faded(ink_of(widget), 0.7))
    box = QRectF(widget.rect()).adjusted(16, 0, -16, 0)
    painter.drawText(box, CENTRED | Qt.TextFlag.TextWordWrap, text)


def key_label() -> QLabel:
    label = QLabel(wordWrap=True, textFormat=Qt.TextFormat.RichText)
    label.setFont(small_font(label))
    return label


def class_key(legend: Legend | None) -> str:
    """Return the classes' colours and names as HTML."""
    classes = legend.classes if legend else ()
    entries = [
        f'<span style="color:{entry.colour}">●</span>&nbsp;'
        + html.escape(
            entry.name[:_LONGEST_IN_KEY] + "…" * (len(entry.name) > _LONGEST_IN_KEY)
        ).replace(" ", "&nbsp;")
        for entry in classes[:_MOST_IN_KEY]
    ]
    return "&nbsp; ".join(entries) + (" …" if len(classes) > _MOST_IN_KEY else "")


def label_width(widget: QWidget, ticks: Ticks) -> int:
    """Return the room that the labels of an upward axis need."""
    widths = (widget.fontMetrics().horizontalAdvance(text) for _, text in ticks)
    return max(widths, default=0) + _GAP + 2


def point_at(area: QRectF, x: float, y: float) -> QPointF:
    """Return the place of a position that runs from 0 to 1, from the bottom left."""
    return QPointF(area.left() + x * area.width(), area.bottom() - y * area.height())


def points_in(area: QRectF, x: np.ndarray, y: np.ndarray) -> QPolygonF:
    """Return the places of many positions, as `point_at` does of one."""
    across, down = area.left() + x * area.width(), area.bottom() - y * area.height()
    return QPolygonF(list(map(QPointF, across.tolist(), down.tolist())))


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
