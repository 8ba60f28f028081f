"""The learning curves, painted directly so that they keep up with playback."""

from __future__ import annotations

import math

import numpy as np
from qgis.PyQt.QtCore import QPointF, QRectF, Qt
from qgis.PyQt.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from qgis.PyQt.QtWidgets import QWidget

from ...algorithms.resources import tr
from ...core.methods.committee.automatic import AutomaticMethod
from ...core.models.model import Model
from ..state.records import Run
from ..state.workbench import Workbench
from ..widgets.basics import tip
from ..widgets.painting import ink_of

_COLOURS = ("#3b8fe0", "#e8832a")  # both read on light and on dark
_MOST_POINTS = 400
_LEFT, _RIGHT = Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight


class Curves(QWidget):
    """Other runs that measure the same error lie faintly behind. A click moves the timeline."""

    def __init__(self, workbench: Workbench) -> None:
        super().__init__()
        self._workbench = workbench
        self._curves: dict[Model, np.ndarray] = {}
        self._last_epoch = self._top = 1.0
        self.setObjectName("error_curves")
        self.setMinimumHeight(8 * self.fontMetrics().height())
        self.setToolTip(
            tip(
                tr(
                    "The error by epoch, as named below. Faint lines are other runs. "
                    "Click to go there."
                )
            )
        )
        for signal in (
            workbench.runs.snapshot_changed,
            workbench.runs.grew,
            workbench.runs.changed,
        ):
            signal.connect(self._refresh)
        self._refresh()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if model := self._workbench.runs.model:
            distances = np.abs(self._across(np.array(model.epochs)) - event.pos().x())
            self._workbench.runs.go_to(int(distances.argmin()))

    mouseMoveEvent = mousePressEvent

    def paintEvent(self, event: QPaintEvent) -> None:
        model, snapshot = self._workbench.runs.model, self._workbench.runs.snapshot
        if model is None or snapshot is None or not len(self._curves.get(model, ())):
            return
        rows = np.concatenate(list(self._curves.values()))
        self._last_epoch = max(rows[:, 0].max(), 1)
        self._top = top = float(np.nanmax(rows[:, 1:], initial=1e-9))
        painter, plot = QPainter(self), self._plot()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self._paint_frame(painter, plot, top, self._measure)
        for other, curve in self._curves.items():
            for series, colour in enumerate(map(QColor, _COLOURS), start=1):
                colour.setAlpha(255 if other is model else 80)
                painter.setPen(QPen(colour, 1.8 if other is model else 1.2))
                points = curve[np.isfinite(curve[:, series])]
                x = self._across(points[:, 0])
                y = plot.bottom() - points[:, series] / top * plot.height()
                painter.drawPolyline(QPolygonF(list(map(QPointF, x.tolist(), y.tolist()))))
        now = float(self._across(np.array(snapshot.epoch)))
        painter.setPen(QPen(ink_of(self), 1, Qt.PenStyle.DashLine))
        painter.drawLine(QPointF(now, plot.top()), QPointF(now, plot.bottom()))
        if len(snapshot.curve):
            self._paint_values(painter, plot, snapshot.curve[-1, 1:].tolist())
        painter.end()

    def _refresh(self) -> None:
        model, known = self._workbench.runs.model, self._curves
        self._measure = (
            _measure_of(self._workbench.runs.current) if self._workbench.runs.current else ""
        )
        self._curves = {
            run.model: known[run.model] if run.model in known else _thinned(run.model.curve)
            for run in self._workbench.runs.all
            if _measure_of(run) == self._measure
        }
        self.setVisible(model is not None and len(self._curves.get(model, ())) > 1)
        self.update()

    def _across(self, epochs: np.ndarray) -> np.ndarray:
        """Return the pixels of epochs on a log scale, since most is learned in the first few."""
        plot = self._plot()
        return plot.left() + np.log1p(epochs) / np.log1p(self._last_epoch) * plot.width()

    def _plot(self) -> QRectF:
        line = self.fontMetrics().height()
        margin = self.fontMetrics().horizontalAdvance(max("0.000", f"{self._top:.2g}", key=len)) + 6
        return QRectF(self.rect()).adjusted(margin, line + 3, -3, -line - 2)

    def _paint_frame(self, painter: QPainter, plot: QRectF, top: float, measure: str) -> None:
        ink, line = ink_of(self), self.fontMetrics().height()
        painter.fillRect(plot, QColor(128, 128, 128, 28))
        painter.setPen(ink)
        side = QRectF(0, plot.top(), plot.left() - 4, plot.height())
        painter.drawText(side, _RIGHT | Qt.AlignmentFlag.AlignTop, f"{top:.2g}")
        painter.drawText(side, _RIGHT | Qt.AlignmentFlag.AlignBottom, "0")
        below = QRectF(plot.left(), plot.bottom() + 2, plot.width(), line)
        painter.drawText(below, _LEFT, "0")
        painter.drawText(
            below, Qt.AlignmentFlag.AlignHCenter, tr("{} by epoch (log)").format(measure)
        )
        painter.drawText(below, _RIGHT, f"{self._last_epoch:,.0f}")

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


def _thinned(curve: np.ndarray) -> np.ndarray:
    return curve[np.linspace(0, len(curve) - 1, min(len(curve), _MOST_POINTS)).astype(int)]
