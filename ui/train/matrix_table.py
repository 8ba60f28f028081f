"""The confusion matrix as a table, with totals and the user's and producer's accuracies."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from qgis.PyQt.QtCore import QAbstractTableModel, QModelIndex, Qt
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtWidgets import QHeaderView, QLabel, QTableView, QWidget

from ...algorithms.resources import tr
from ...core.base.wording import percent
from ...core.targets.legend import Legend
from ...core.targets.matrix import ErrorMatrix
from ..widgets.basics import column, row, small_text, tip
from ..widgets.painting import ink_of

Role = Qt.ItemDataRole
_HEADER_LETTERS = 30  # that fit across a narrow dock, shared by the classes and the two margins


class MatrixTable(QAbstractTableModel):
    """Rows are mapped classes, and columns drawn ones. Each ends with a total and an accuracy."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.matrix: ErrorMatrix | None = None
        self._cells = np.empty((0, 0))
        self._titles: tuple[list[str], list[str]] = ([], [])  # of the columns, and of the rows

    def show(self, matrix: ErrorMatrix | None) -> None:
        cells = matrix.with_accuracies() if matrix else np.empty((0, 0))
        same = matrix and self.matrix and matrix.legend == self.matrix.legend
        if same and cells.shape == self._cells.shape:
            self.matrix, self._cells = matrix, cells
            self.dataChanged.emit(self.index(0, 0), self.index(*(n - 1 for n in cells.shape)))
        else:
            self.beginResetModel()
            self.matrix, self._cells = matrix, cells
            self._titles = _class_titles(matrix.legend) if matrix else ([], [])
            self.endResetModel()

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return self._cells.shape[0]

    def columnCount(self, parent: QModelIndex | None = None) -> int:
        return self._cells.shape[1]

    def data(self, index: QModelIndex, role: int = Role.DisplayRole) -> Any:
        matrix, mapped, drawn = self.matrix, index.row(), index.column()
        if matrix is None:
            return None
        value = float(self._cells[mapped, drawn])
        is_share = mapped == self.rowCount() - 1 or drawn == self.columnCount() - 1
        is_margin = mapped >= self.rowCount() - 2 or drawn >= len(matrix.legend)
        if role == Role.DisplayRole:
            return "" if math.isnan(value) else f"{value:.0%}" if is_share else _count(value)
        if role == Role.TextAlignmentRole:
            return Qt.AlignmentFlag.AlignCenter
        if role == Role.ForegroundRole:
            return ink_of(self.parent())
        if is_margin:
            return QColor(128, 128, 128, 36) if role == Role.BackgroundRole else None
        share = value / (self._cells[-2, drawn] or 1)  # of the column's total
        if role == Role.BackgroundRole and value:
            shade = QColor("#2e9e5b" if mapped == drawn else "#e04a3a")
            shade.setAlphaF(0.12 + 0.55 * share**0.5)
            return shade
        if role == Role.ToolTipRole:
            names = [*matrix.legend.names, tr("Rejected")]
            text = tr("{} of the samples of “{}” are mapped as “{}”.")
            return tip(text.format(percent(share), names[drawn], names[mapped]))
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int) -> Any:
        is_row = orientation == Qt.Orientation.Vertical
        if self.matrix is None or section >= self._cells.shape[not is_row]:
            return None
        names = self.matrix.legend.names
        if section < len(names):
            text, hint = self._titles[is_row][section], names[section]
        else:
            text, hint = _margin_titles(is_row)[section - self._cells.shape[not is_row]]
        return {Role.DisplayRole: text, Role.ToolTipRole: tip(hint)}.get(role)


class MatrixView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.table, self._view = MatrixTable(self), small_text(QTableView())
        self._view.setObjectName("error_matrix")
        self._view.setModel(self.table)
        self._view.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self._view.setTextElideMode(Qt.TextElideMode.ElideNone)
        self._view.setWordWrap(False)
        across, down = self._view.horizontalHeader(), self._view.verticalHeader()
        for header in (across, down):
            header.setStyleSheet("QHeaderView::section { padding: 0 1px; }")
        across.setMinimumSectionSize(self.fontMetrics().horizontalAdvance("0000"))
        across.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        down.setMinimumSectionSize(self.fontMetrics().height())
        down.setDefaultSectionSize(self.fontMetrics().height() + 1)
        rows, columns = (small_text(QLabel(tr(it))) for it in ("↓ Mapped as", "Drawn as →"))
        column(self, row(rows, None, columns, None), self._view, margin=0).setSpacing(1)

    def show_matrix(self, matrix: ErrorMatrix | None) -> None:
        self.table.show(matrix)
        self.setVisible(matrix is not None)


def _class_titles(legend: Legend) -> tuple[list[str], list[str]]:
    """Return short titles for the columns and the rows. Codes tell apart names that start alike."""
    rows = [name if len(name) < 12 else f"{name[:6]}…{name[-4:]}" for name in legend.names]
    if len({name[:3] for name in legend.names}) == len(legend):
        letters = max(_HEADER_LETTERS // (len(legend) + 2), 3)
        return [name[:letters] for name in legend.names], rows
    codes = list(map(str, legend.codes))
    return codes, [row if row == code else f"{code}  {row}" for code, row in zip(codes, rows)]


def _margin_titles(is_row: bool) -> list[tuple[str, str]]:
    if is_row:
        return [
            (tr("Rejected"), tr("Samples that got no class")),
            (tr("Total"), tr("The samples that were drawn as each class")),
            (tr("Producer's"), tr("Producer's accuracy: the share of a class that is found")),
        ]
    return [
        (tr("Total"), tr("The samples that are mapped as each class")),
        (tr("User's"), tr("User's accuracy: the share of a mapped class that is right")),
    ]


def _count(value: float) -> str:
    """Return at most four characters. A thinned class's samples count for all of its cells."""
    if value < 9_999.5:
        return f"{value:.0f}" if value else "·"
    return f"{value / 1e3:.0f}k" if value < 999_500 else f"{value / 1e6:.2g}M"
