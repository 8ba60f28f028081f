"""The error matrix: of held-out areas when a run is finished, of its own samples until then."""

from __future__ import annotations

from functools import partial
from typing import Any

from qgis.PyQt.QtCore import QAbstractTableModel, QModelIndex, Qt
from qgis.PyQt.QtGui import QColor, QShowEvent
from qgis.PyQt.QtWidgets import QHeaderView, QTableView, QWidget

from ...algorithms.resources import tr
from ...core.base.progress import Progress
from ...core.base.wording import listed, percent
from ...core.models.model import Model
from ...core.targets.matrix import ErrorMatrix
from ..state.connections import Soon
from ..state.workbench import Workbench
from ..state.worker import Worker
from ..wording import change_since
from .widgets import column, note, tip

Role = Qt.ItemDataRole
_MOST_ROWS = 12  # on show at a time


class MatrixTable(QAbstractTableModel):
    """Rows are the map's classes, and columns the areas' classes."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.matrix: ErrorMatrix | None = None

    def show(self, matrix: ErrorMatrix | None) -> None:
        if matrix and self.matrix and matrix.legend == self.matrix.legend:
            self.matrix, last = matrix, len(matrix.legend) - 1
            self.dataChanged.emit(self.index(0, 0), self.index(last, last))
        else:
            self.beginResetModel()
            self.matrix = matrix
            self.endResetModel()

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return len(self.matrix.legend) if self.matrix else 0

    columnCount = rowCount

    def data(self, index: QModelIndex, role: int = Role.DisplayRole) -> Any:
        matrix, mapped, drawn = self.matrix, index.row(), index.column()
        if matrix is None:
            return None
        count = int(matrix.counts[mapped, drawn])
        if role == Role.DisplayRole:
            return str(count or "·")
        if role == Role.TextAlignmentRole:
            return Qt.AlignmentFlag.AlignCenter
        if role == Role.BackgroundRole and count:
            shade = QColor("#2e9e5b" if mapped == drawn else "#e04a3a")
            shade.setAlphaF(0.12 + 0.55 * (count / matrix.reference_totals[drawn]) ** 0.5)
            return shade
        if role == Role.ToolTipRole:
            names, share = (
                matrix.legend.names,
                percent(count / max(matrix.reference_totals[drawn], 1)),
            )
            text = tr("{} of the samples of “{}” are mapped as “{}”.")
            return tip(text.format(share, names[drawn], names[mapped]))
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int) -> Any:
        if self.matrix is None or section >= len(self.matrix.legend):
            return None
        entry, is_row = self.matrix.legend.classes[section], orientation == Qt.Orientation.Vertical
        if role == Role.DisplayRole:
            name = entry.name if len(entry.name) < 13 else entry.name[:11] + "…"
            return name if is_row else entry.name[:3]
        if role == Role.ToolTipRole:
            accuracies = self.matrix.users if is_row else self.matrix.producers
            text = tr("{}: user's accuracy {}") if is_row else tr("{}: producer's accuracy {}")
            return tip(text.format(entry.name, percent(accuracies[section])))
        return None


class MatrixPanel(QWidget):
    def __init__(self, workbench: Workbench) -> None:
        super().__init__()
        self._workbench, self._worker = workbench, Worker(self)
        self.caption, self.table = note(), MatrixTable(self)
        self._view = QTableView()
        self._view.setObjectName("error_matrix")
        self._view.setModel(self.table)
        self._view.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self._view.setToolTip(tr("Rows are the map's classes, and columns those of the areas."))
        across, down = self._view.horizontalHeader(), self._view.verticalHeader()
        self._view.setStyleSheet(f"* {{ font-size: {0.85 * self.fontInfo().pointSizeF():.1f}pt; }}")
        self._view.setTextElideMode(Qt.TextElideMode.ElideNone)
        across.setMinimumSectionSize(self.fontMetrics().horizontalAdvance("0000"))
        across.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        down.setMinimumSectionSize(self.fontMetrics().height())
        down.setDefaultSectionSize(self.fontMetrics().height() + 1)
        self._view.hide()
        column(self, self.caption, self._view, margin=0)
        self._soon = Soon(self, self._refresh, 80)
        workbench.snapshot_changed.connect(self._soon.request)
        workbench.runs_changed.connect(self._soon.request)
        workbench.fingerprint_changed.connect(self._soon.request)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def shut_down(self) -> None:
        self._soon.stop()
        self._worker.shut_down()

    def _refresh(self) -> None:
        run, snapshot = self._workbench.run, self._workbench.snapshot
        if not self.isVisible():
            return
        kept = run and run.model.samples
        if run and run.validation and snapshot is run.model.snapshots[-1]:
            self._worker.cancel()
            text = tr("On areas held out of training: {} right, {} balanced.")
            if run.validation.not_held_out:
                names = listed(run.validation.not_held_out, 4).replace("{", "{{").replace("}", "}}")
                text += " " + tr("Draw another area to check {}.").format(names)
            self._show(f"{text} {change_since(self._workbench)}", run.validation.matrix)
        elif run and snapshot and kept and (kept.labels >= 0).all():
            text = tr("On its own samples, which flatters it: {} right, {} balanced.")
            self._worker.submit(
                partial(_own_matrix, run.model, snapshot.epoch), partial(self._show, text)
            )
        else:
            self._worker.cancel()
            self._show("" if run else tr("The error curves and matrix appear as it trains."), None)

    def _show(self, caption: str, matrix: ErrorMatrix | None) -> None:
        self.table.show(matrix)
        self._view.setVisible(matrix is not None)
        if matrix is not None:
            caption = caption.format(percent(matrix.overall), percent(matrix.balanced))
            view, rows = self._view, min(len(matrix.legend), _MOST_ROWS)
            bar = view.horizontalScrollBar().sizeHint().height() if rows > 7 else 0
            body = rows * view.verticalHeader().defaultSectionSize() + 2 * view.frameWidth()
            view.setFixedHeight(body + view.horizontalHeader().sizeHint().height() + bar)
        self.caption.setText(caption)


def _own_matrix(model: Model, epoch: int, progress: Progress) -> ErrorMatrix | None:
    kept = model.samples
    return kept and ErrorMatrix.of(
        model.legend, model.predict_samples(kept.values, epoch, progress), kept.labels
    )
