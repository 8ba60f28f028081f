"""Why a cell got its result: the inputs and nodes for and against its class and the runner-up."""

from __future__ import annotations

from collections.abc import Sequence

from qgis.PyQt.QtCore import QRectF
from qgis.PyQt.QtGui import QColor, QFontMetrics, QPainter, QPaintEvent
from qgis.PyQt.QtWidgets import QWidget

from ...algorithms.resources import tr
from ...core.figures.cell_reasons import Column, columns_of
from ...core.figures.diagram import NEGATIVE_COLOUR, POSITIVE_COLOUR
from ...core.maps.captions import NodeCaption
from ...core.maps.probing import Reading
from ...core.models.model import Model
from ..widgets.painting import LEFT, RIGHT, draw_advice, draw_text, faded, ink_of, small_font
from .sheet_widget import legible

_INPUT_ROWS, _NODE_ROWS = 3, 2
_GUTTER = 8


class CellPane(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setFont(small_font(self))
        self._line = QFontMetrics(self.font()).height() + 2
        # It is always this high, or the figure would jump whenever the pointer left the map.
        self.setFixedHeight((_INPUT_ROWS + _NODE_ROWS + 2) * self._line + 4)
        self.columns: list[Column] = []
        self.note = ""

    def set_reading(
        self,
        model: Model | None,
        reading: Reading | None,
        captions: Sequence[NodeCaption] = (),
        is_pinned: bool = False,
    ) -> None:
        self.columns, self.note = [], tr("This cell has no values.") if is_pinned else ""
        if model and reading:
            self.columns = columns_of(model, reading)
            self.note = _note(reading, is_pinned)
        self.setToolTip("".join(column.html(captions) for column in self.columns))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if not self.columns:
                advice = tr("Point at the map to see why a cell got its result. Click to pin it.")
                return draw_advice(painter, self, self.note or advice)
            pitch = (self.width() + _GUTTER) / len(self.columns)
            for number, column in enumerate(self.columns):
                box = QRectF(number * pitch, 0, pitch - _GUTTER, self._line - 1)
                self._draw_column(painter, box, column)
            painter.setPen(faded(ink_of(self), 0.7))
            foot = QRectF(0, self.height() - self._line, self.width(), self._line)
            draw_text(painter, foot, self.note, LEFT)

    def _draw_column(self, painter: QPainter, box: QRectF, column: Column) -> None:
        painter.setPen(ink_of(self))
        swatch = box.height() if column.colour else 0
        if swatch:
            painter.fillRect(QRectF(box.left(), 2, swatch - 4, swatch - 4), QColor(column.colour))
        font = painter.font()
        font.setBold(True)
        painter.setFont(font)
        _draw_words(painter, box.adjusted(swatch - 3, 0, 0, 0), column.output, column.number)
        painter.setFont(self.font())
        nodes = column.nodes[:_NODE_ROWS]
        for rows in (column.inputs[: _INPUT_ROWS + _NODE_ROWS - len(nodes)], nodes):
            for name, number, share in rows:
                box.translate(0, self._line)
                bar = box.adjusted(0, 0, (abs(share) - 1) * box.width(), 0)
                painter.fillRect(box, faded(ink_of(self), 0.06))
                colour = legible(POSITIVE_COLOUR if share > 0 else NEGATIVE_COLOUR, self)
                painter.fillRect(bar, faded(colour, 0.4))
                _draw_words(painter, box, name, number)
            box.translate(0, 4)


def _draw_words(painter: QPainter, box: QRectF, name: str, number: str) -> None:
    room = painter.fontMetrics().horizontalAdvance(number) + 8
    draw_text(painter, box.adjusted(3, 0, -room, 0), name, LEFT)
    draw_text(painter, box.adjusted(0, 0, -3, 0), number, RIGHT)


def _note(reading: Reading, is_pinned: bool) -> str:
    if reading.is_rejected:
        return tr("Rejected, as it is unlike every class.")
    if reading.smoothed_to:
        return tr("Smoothing then gives this cell to {}.").format(reading.smoothed_to)
    if added := reading.reasons[0].kriged:
        return tr("Kriging then adds {:+.3g}.").format(added)
    return tr("Pinned.") if is_pinned else ""
