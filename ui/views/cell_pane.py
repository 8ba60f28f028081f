"""The class scores of the cell under the pointer, and what each input contributes."""

from __future__ import annotations

import html

from qgis.PyQt.QtCore import QRectF
from qgis.PyQt.QtGui import QFontMetrics, QPainter, QPaintEvent
from qgis.PyQt.QtWidgets import QWidget

from ...algorithms.resources import tr
from ...core.figures.diagram import NEGATIVE_COLOUR, POSITIVE_COLOUR
from ...core.maps.probing import Reading
from ...core.models.model import Model
from .painting import LEFT, RIGHT, draw_advice, draw_text, faded, ink_of, small_font

_ROWS, _MOST_LISTED = 4, 30


class CellPane(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setFont(small_font(self))
        self._line = QFontMetrics(self.font()).height() + 2
        self.setFixedHeight((_ROWS + 1) * self._line)
        self.set_reading(None, None)

    def set_reading(self, model: Model | None, reading: Reading | None) -> None:
        # Each row is a name, a number as text, its bar's length from 0 to 1, and the bar's colour.
        self.columns: list[tuple[str, list[tuple[str, str, float, str]]]] = []
        self.setToolTip("")
        if model and reading:
            self.columns = [_scores(model, reading), _contributions(model, reading)]
            rows = "".join(
                f"<tr><td>{html.escape(name)}</td><td align=right>&nbsp;{share}</td></tr>"
                for name, share, _, _ in self.columns[1][1]
            )
            lead = tr(
                "How far each input moves the class's probability from that of a typical cell:"
            )
            self.setToolTip(f"<p>{lead}</p><table>{rows}</table>")
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if not self.columns:
                advice = tr("Point at the map to see a cell's values, its class scores, and why.")
                return draw_advice(painter, self, advice)
            ink, split = ink_of(self), 0.42 * self.width()
            spans = ((0, split - 8), (split, self.width() - split))
            for (title, rows), (left, width) in zip(self.columns, spans):
                box = QRectF(left, 0, width, self._line - 1)
                painter.setPen(faded(ink, 0.7))
                draw_text(painter, box, title, LEFT)
                painter.setPen(ink)
                for name, number, length, colour in rows[:_ROWS]:
                    box.translate(0, self._line)
                    painter.fillRect(box, faded(ink, 0.06))
                    painter.fillRect(
                        box.adjusted(0, 0, (length - 1) * width, 0), faded(colour, 0.45)
                    )
                    room = painter.fontMetrics().horizontalAdvance(number) + 8
                    draw_text(painter, box.adjusted(3, 0, -room, 0), name, LEFT)
                    draw_text(painter, box.adjusted(0, 0, -3, 0), number, RIGHT)


def _scores(model: Model, reading: Reading) -> tuple[str, list[tuple[str, str, float, str]]]:
    ranked = sorted(
        zip(reading.probabilities.tolist(), model.legend.classes), key=lambda it: -it[0]
    )
    title = (
        tr("Class scores") if reading.winner < len(model.legend) else tr("Rejected as unlike all")
    )
    return title, [(entry.name, f"{share:.0%}", share, entry.colour) for share, entry in ranked]


def _contributions(model: Model, reading: Reading) -> tuple[str, list[tuple[str, str, float, str]]]:
    inputs = zip(reading.contributions.tolist(), model.encoding.bands, reading.cell.values)
    ranked = sorted(inputs, key=lambda it: -abs(it[0]))[:_MOST_LISTED]
    largest = max(abs(ranked[0][0]), 0.05)
    rows = [
        (
            f"{band.name} = {value:.6g}",
            f"{share:+.0%}",
            abs(share) / largest,
            POSITIVE_COLOUR if share > 0 else NEGATIVE_COLOUR,
        )
        for share, band, value in ranked
    ]
    return tr("For and against {}").format(model.legend.names[reading.explained]), rows
