"""What the views share: work on a thread, and none while they are hidden."""

from __future__ import annotations

from typing import Any, Callable, TypeVar

import numpy as np
from qgis.PyQt.QtCore import QPointF, QRectF, Qt
from qgis.PyQt.QtGui import QColor, QFont, QHideEvent, QImage, QPainter, QPolygonF, QShowEvent
from qgis.PyQt.QtWidgets import QComboBox, QWidget

from ..state.connections import Connections, Soon
from ..state.workbench import Workbench
from ..state.worker import Worker

Value = TypeVar("Value")
MARK = QColor("#ff2bd6")  # of whatever is pointed at or selected; no class or ramp has it
CENTRED = Qt.AlignmentFlag.AlignCenter
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class LazyView(QWidget):
    """A subclass writes `refresh`, which runs once for a burst of `request`s, and only on show."""

    def __init__(self, workbench: Workbench) -> None:
        super().__init__()
        self.workbench, self.connections = workbench, Connections()
        self.worker = Worker(self)
        self._soon = Soon(self, self.refresh)
        self._is_live = False

    def refresh(self) -> None:
        raise NotImplementedError

    def request(self, *signal_arguments: object) -> None:
        if self._is_live:
            self._soon.request()

    @property
    def busy(self) -> bool:
        waiting = any(timer.isActive() for timer in self.findChildren(Soon))
        return waiting or any(worker.busy for worker in self.findChildren(Worker))

    def showEvent(self, event: QShowEvent) -> None:
        self._is_live = True
        self.request()

    def hideEvent(self, event: QHideEvent) -> None:
        self._rest()

    def shut_down(self) -> None:
        self.hide()
        self._rest()
        self.connections.clear()
        for worker in self.findChildren(Worker):
            worker.shut_down()

    def _rest(self) -> None:
        self._is_live = False
        for timer in self.findChildren(Soon):
            timer.stop()
        for worker in self.findChildren(Worker):
            worker.cancel()


class Memo:
    """One costly value, for use on one thread. It is made again when its key changes."""

    def __init__(self) -> None:
        self._kept: tuple[object, Any] | None = None

    def get(self, key: object, make: Callable[[], Value]) -> Value:
        if self._kept is None or self._kept[0] != key:
            self._kept = key, make()
        return self._kept[1]


class Choices(QComboBox):
    """It never widens the dock, and keeps its choice while its items change around it."""

    def __init__(self, tip: str) -> None:
        super().__init__()
        self.setToolTip(tip)
        self.setAccessibleName(tip)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumWidth(60)
        self._items: list[str] = []

    def offer(self, items: list[str], otherwise: int = 0) -> None:
        if items != self._items:
            chosen, self._items = self.currentText(), items
            self.clear()
            self.addItems(items)
            self.setCurrentIndex(items.index(chosen) if chosen in items else otherwise)


def small_font(widget: QWidget) -> QFont:
    font = widget.font()
    font.setPointSizeF(max(widget.fontInfo().pointSizeF() * 0.85, 7))
    return font


def is_dark(widget: QWidget) -> bool:
    return widget.palette().base().color().lightness() < 128


def ink_of(widget: QWidget) -> QColor:
    """QGIS's dark themes colour text by style sheet, and leave the palette's text dark."""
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
    """Shortened in the middle, since the bands of one layer differ at their ends."""
    shown = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, int(box.width()))
    painter.drawText(box, alignment | Qt.TextFlag.TextSingleLine, shown)


def draw_advice(painter: QPainter, widget: QWidget, text: str) -> None:
    painter.setPen(faded(ink_of(widget), 0.7))
    box = QRectF(widget.rect()).adjusted(16, 0, -16, 0)
    painter.drawText(box, CENTRED | Qt.TextFlag.TextWordWrap, text)
