"""The learning curves, painted directly so that they keep up with playback."""

from __future__ import annotations

import math

import numpy as np
from qgis.PyQt.QtCore import QRectF, Qt
from qgis.PyQt.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from qgis.PyQt.QtWidgets import QWidget

from ...algorithms.resources import tr
from ...core.figures.plots import HELD_OUT_COLOUR, TRAINING_COLOUR
from ...core.methods.committee.automatic import AutomaticMethod
from ...core.models.model import Model
from ...core.views.curve_chart import CurveChart, thinned_curve
from ..state.records import Run
from ..state.workbench import Workbench
from ..widgets.basics import tip
from ..widgets.painting import CENTRED, faded, ink_of, label_width, point_at, points_in

_COLOURS = (TRAINING_COLOUR, HELD_OUT_COLOUR)  # both read on light and on dark
_LEFT, _RIGHT = Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight


class Curves(QWidget):
    """The current run's curves, and faint ones of comparable runs. A click moves the timeline."""

    def __init__(self, workbench: Workbench, parent: QWidget) -> None:
        super().__init__(parent)  # without one, `_refresh` would show it as a window
        self._runs = workbench.runs
        self._curves: dict[Model, np.ndarray] = {}
        self._chart: CurveChart | None = None
        self.setObjectName("error_curves")
        self.setMinimumHeight(8 * self.fontMetrics().height())
        why = "The error by epoch, as named below. Faint lines are other runs. Click to go there."
        self.setToolTip(tip(tr(why)))
        for signal in (self._runs.snapshot_changed, self._runs.grew, self._runs.changed):
            signal.connect(self._refresh)
        self._refresh()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (model := self._runs.model) and (chart := self._chart):
            plot = self._plot(chart)
            position = (event.pos().x() - plot.left()) / plot.width()
            self._runs.go_to(chart.nearest(model.epochs, position))

    mouseMoveEvent = mousePressEvent

    def paintEvent(self, event: QPaintEvent) -> None:
        model, snapshot, chart = self._runs.model, self._runs.snapshot, self._chart
        if snapshot is None or chart is None:
            return
        with QPainter(self) as painter:
            plot = self._plot(chart)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paint_frame(painter, plot, chart)
            for other, curve in self._curves.items():
                opacity, width = (1, 1.8) if other is model else (0.31, 1.2)
                for colour, line in zip(_COLOURS, chart.lines(curve)):
                    painter.setPen(QPen(faded(colour, opacity), width))
                    painter.drawPolyline(points_in(plot, *line))
            now = float(chart.across(snapshot.epoch))
            painter.setPen(QPen(ink_of(self), 1, Qt.PenStyle.DashLine))
            painter.drawLine(point_at(plot, now, 0), point_at(plot, now, 1))
            if len(snapshot.curve):
                self._paint_values(painter, plot, snapshot.curve[-1, 1:].tolist())

    def _refresh(self) -> None:
        current, known = self._runs.current, self._curves
        self._measure = _measure_of(current) if current else ""
        self._curves = {
            run.model: known[run.model] if run.model in known else thinned_curve(run.model.curve)
            for run in self._runs.all
            if _measure_of(run) == self._measure
        }
        has_curve = current is not None and len(self._curves.get(current.model, ())) > 1
        self._chart = CurveChart.spanning(self._curves.values()) if has_curve else None
        self.setVisible(has_curve)
        self.update()

    def _plot(self, chart: CurveChart) -> QRectF:
        line = self.fontMetrics().height()
        margin = label_width(self, [(0, "0.000"), (1, f"{chart.top:.2g}")])
        return QRectF(self.rect()).adjusted(margin, line + 3, -3, -line - 2)

    def _paint_frame(self, painter: QPainter, plot: QRectF, chart: CurveChart) -> None:
        ink, line = ink_of(self), self.fontMetrics().height()
        painter.fillRect(plot, QColor(128, 128, 128, 28))
        painter.setPen(ink)
        side = QRectF(0, plot.top(), plot.left() - 4, plot.height())
        painter.drawText(side, _RIGHT | Qt.AlignmentFlag.AlignTop, f"{chart.top:.2g}")
        painter.drawText(side, _RIGHT | Qt.AlignmentFlag.AlignBottom, "0")
        below = QRectF(plot.left(), plot.bottom() + 2, plot.width(), line)
        painter.drawText(below, _LEFT, "0")
        painter.drawText(below, CENTRED, tr("{} by epoch (log)").format(self._measure))
        painter.drawText(below, _RIGHT, f"{chart.last_epoch:,.0f}")

    def _paint_values(self, painter: QPainter, plot: QRectF, errors: list[float]) -> None:
        above = QRectF(plot.left(), 0, plot.width(), self.fontMetrics().height())
        names = (tr("Training"), tr("Held-out training data"))
        for name, error, colour, side in zip(names, errors, _COLOURS, (_LEFT, _RIGHT)):
            if not math.isnan(error):
                painter.setPen(QColor(colour))
                painter.drawText(above, side, f"{name} {error:.3g}")


def _measure_of(run: Run) -> str:
    """Return the name of a run's error. The automatic method's network learns from a committee."""
    name = tr(run.model.method.error_name)
    is_distilled = run.choices or isinstance(run.method, AutomaticMethod)
    return tr("{} to committee").format(name) if is_distilled else name
