"""Paints a sheet of node maps or unit planes, and says which tile the user chose."""

from __future__ import annotations

import html
from collections.abc import Collection, Mapping
from typing import Callable

from qgis.PyQt.QtCore import QPoint, QPointF, QRectF, Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from qgis.PyQt.QtWidgets import QWidget

from ...algorithms.resources import tr
from ...core.figures.diagram import NEGATIVE_COLOUR, POSITIVE_COLOUR, Place
from ...core.figures.sheet import Sheet, Tile
from ...core.rasters.styles import HIDDEN_RAMP
from ..widgets.painting import (
    CENTRED,
    LEFT,
    MARK,
    draw_advice,
    draw_picture,
    draw_text,
    faded,
    ink_of,
    is_dark,
    polygon,
    small_font,
)

MARGIN = 4
_STEPS = {Qt.Key.Key_Down: 1, Qt.Key.Key_Up: -1}  # left and right belong to the timeline


def legible(colour: str, widget: QWidget) -> QColor:
    """Return the colour of a positive or negative weight, lightened in a dark theme."""
    return QColor(colour).lighter(165 if is_dark(widget) else 100)


class ColourKey(QWidget):
    """The legend of the links, the bars and the hidden nodes' maps."""

    def __init__(self) -> None:
        super().__init__()
        self.setFont(small_font(self))
        self.entries = {
            tr("for"): [POSITIVE_COLOUR],
            tr("against"): [NEGATIVE_COLOUR],
            tr("node: low to high"): HIDDEN_RAMP,
        }
        self.setToolTip(tr("Red raises a node or a class, and blue lowers it."))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setPen(ink_of(self))
            box = QRectF(self.rect())
            for text, colours in self.entries.items():
                for colour in colours:
                    shade = QColor(colour) if colours[1:] else legible(colour, self)
                    step = 4 if colours[1:] else 14
                    painter.fillRect(QRectF(box.left(), box.center().y() - 4, step, 8), shade)
                    box.setLeft(box.left() + step)
                draw_text(painter, box, f" {text}", LEFT)
                box.setLeft(box.left() + painter.fontMetrics().horizontalAdvance(text) + 12)


class SheetWidget(QWidget):
    chosen = pyqtSignal(object, QPoint, bool)  # the tile, where on the sheet, and whether to add
    picked = pyqtSignal(object)  # a tile, by the right button or Enter
    reached = pyqtSignal(int, int)  # where the keyboard has moved to

    def __init__(self, hint: Callable[[Tile], str]) -> None:
        """`hint` says what a click on a tile does, if anything."""
        super().__init__()
        self._hint = hint
        self.sheet: Sheet | None = None
        self.advice = ""
        self.on_canvas: Collection[Place] = ()
        self.badges: Mapping[Place, str] = {}
        self.spot: tuple[float, float] | None = None  # the cell on each map, as shares of its size
        self._current: int | None = None  # the tile under the pointer or the keyboard
        self.setFont(small_font(self))
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)

    def set_sheet(self, sheet: Sheet | None, advice: str = "") -> None:
        if not (sheet and self.sheet and len(sheet.tiles) == len(self.sheet.tiles)):
            self._current = None
        self.sheet, self.advice = sheet, advice
        self.setMinimumHeight(sheet.height + 2 * MARGIN if sheet else 0)
        self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        tile = self._point_at(event)
        hint = self._hint(tile) if tile else ""
        value = self.badges.get(tile.place, "") if tile and tile.place else ""
        words = tile and f"<b>{html.escape(tile.name)}</b> {html.escape(tile.caption)}"
        self.setToolTip(f"{words} {value}<p>{hint}</p>" if tile else "")
        self.setCursor(Qt.CursorShape.PointingHandCursor if hint else Qt.CursorShape.ArrowCursor)

    def leaveEvent(self, event: object) -> None:
        self._make_current(None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        tile = self._point_at(event)
        if tile and event.button() == Qt.MouseButton.RightButton:
            self.picked.emit(tile)
        elif tile:
            adding = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier
            self.chosen.emit(
                tile, event.pos() - QPoint(MARGIN, MARGIN), bool(event.modifiers() & adding)
            )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        tile = self._current_tile()
        if self.sheet and event.key() in _STEPS:
            step = _STEPS[event.key()]
            start = min(-step, 0) if self._current is None else self._current
            self._make_current(current := (start + step) % len(self.sheet.tiles))
            self.reached.emit(*map(int, self.sheet.tiles[current].box.centre))
        elif tile and event.key() == Qt.Key.Key_Space:
            self.chosen.emit(tile, QPoint(*map(int, tile.box.centre)), False)
        elif tile and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.picked.emit(tile)
        else:
            event.ignore()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self.palette().base())
            if self.sheet is None:
                return draw_advice(painter, self, self.advice)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.translate(MARGIN, MARGIN)
            current = self._current_tile()
            self._draw_links(painter, self.sheet, current.place if current else None)
            for title, box in self.sheet.titles:
                self._draw_title(painter, title, QRectF(*box))
            for tile in self.sheet.tiles:
                self._draw_tile(painter, tile, tile is current)

    def _point_at(self, event: QMouseEvent) -> Tile | None:
        tiles, at = self.sheet.tiles if self.sheet else (), event.pos()
        tile = self.sheet.tile_at(at.x() - MARGIN, at.y() - MARGIN) if self.sheet else None
        self._make_current(next((i for i, other in enumerate(tiles) if other is tile), None))
        return tile

    def _make_current(self, index: int | None) -> None:
        if index != self._current:
            self._current = index
            self.update()

    def _current_tile(self) -> Tile | None:
        if self.sheet and self._current is not None:
            return self.sheet.tiles[self._current]
        return None

    def _draw_links(self, painter: QPainter, sheet: Sheet, focus: Place | None) -> None:
        """Draw the links, or only those of the node in focus."""
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for link, route in sheet.links:
            if focus in (None, link.source, link.target):
                colour = legible(link.colour, self)
                opacity = max(link.opacity, 0.3) if focus else link.opacity
                # Qt draws a line of at most one pixel many times faster than a wider one.
                painter.setPen(QPen(faded(colour, opacity), 1 if link.width < 1.5 else link.width))
                painter.drawPolyline(polygon(route))

    def _draw_tile(self, painter: QPainter, tile: Tile, is_current: bool) -> None:
        box, ink = QRectF(*tile.box), ink_of(self)
        if tile.caption:
            painter.fillRect(box.united(QRectF(*tile.label)), faded(ink, 0.05))
        if tile.place:
            painter.fillRect(box, faded(ink, 0.12))
        draw_picture(painter, box, tile.picture)
        self._draw_label(painter, tile)
        if tile.place in self.on_canvas or is_current:
            painter.setPen(QPen(self.palette().highlight().color(), 2))
            painter.drawRect(box)
        has_room = box.height() > 2 * self.fontMetrics().height()
        if tile.place and tile.place in self.badges and has_room:
            self._draw_reading(painter, box, self.badges[tile.place])

    def _draw_title(self, painter: QPainter, title: str, box: QRectF) -> None:
        """Draw a layer's title: above its column, or at the left of its row."""
        lines = title.split("\n")
        box.setHeight(box.height() / len(lines))
        painter.setPen(faded(ink_of(self), 0.7))
        for line in lines:
            draw_text(painter, box, line, CENTRED if lines[1:] else LEFT)
            box.translate(0, box.height())

    def _draw_label(self, painter: QPainter, tile: Tile) -> None:
        label, ink, metrics = QRectF(*tile.label), ink_of(self), painter.fontMetrics()
        row = QRectF(label.left(), label.top(), label.width(), metrics.height())
        is_beside = tile.label.left >= tile.box.right
        painter.setPen(ink)
        if tile.place in self.on_canvas:
            painter.fillRect(row, self.palette().highlight())
            painter.setPen(self.palette().highlightedText().color())
        draw_text(painter, row, tile.name, LEFT if is_beside else CENTRED)
        painter.setPen(faded(ink, 0.8))
        if is_beside and not tile.lines:
            wrapped = Qt.AlignmentFlag.AlignTop | Qt.TextFlag.TextWordWrap
            painter.drawText(label.adjusted(0, row.height(), 0, 0), wrapped, tile.caption)
        for text, mark, colour, tail in tile.lines:
            row.translate(0, row.height())
            indent = metrics.horizontalAdvance(f"{mark} ") if mark else 0
            room = int(row.width()) - indent - metrics.horizontalAdvance(tail) - 2
            side = Qt.TextElideMode.ElideLeft if tail else Qt.TextElideMode.ElideRight
            text = metrics.elidedText(text, side, room) + tail
            spare = max(row.width() - indent - metrics.horizontalAdvance(text) - 2, 0) / 2
            spare *= not is_beside
            painter.setPen(legible(colour, self) if colour else ink)
            painter.drawText(row.adjusted(spare, 0, 0, 0), LEFT, mark)
            painter.setPen(faded(ink, 0.8))
            draw_text(painter, row.adjusted(spare + indent, 0, 0, 0), text, LEFT)

    def _draw_reading(self, painter: QPainter, box: QRectF, badge: str) -> None:
        metrics = painter.fontMetrics()
        width = min(metrics.horizontalAdvance(badge) + 6, box.width())
        corner = QRectF(box.left(), box.bottom() - metrics.height(), width, metrics.height())
        painter.fillRect(corner, faded("black", 0.7))
        painter.setPen(QColor("white"))
        draw_text(painter, corner, badge)
        if self.spot:
            centre = box.topLeft() + QPointF(
                self.spot[0] * box.width(), self.spot[1] * box.height()
            )
            for colour, thickness in ((QColor("white"), 3.5), (MARK, 2)):
                painter.setPen(QPen(colour, thickness))
                painter.drawEllipse(centre, 3, 3)
