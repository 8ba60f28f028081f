"""The list of single areas: zoom to one, leave it out, and see how it fares when held out."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

import numpy as np
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import QAbstractTableModel, QModelIndex, Qt
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtWidgets import QHeaderView, QTableView

from ...algorithms.resources import tr
from ...core.advice.area_results import AreaTable, area_table
from ...core.base.wording import percent
from ..state.workbench import Workbench
from ..widgets.basics import column, small_text, tip
from ..widgets.lazy_view import LazyView

Role, Check = Qt.ItemDataRole, Qt.CheckState
_AREA, _LABEL, _CELLS, _HELD_OUT = range(4)
_HINTS = (
    "Untick an area to leave it out of training. Click its row to zoom to it.",
    "",
    "Its samples",
    "How a model that never saw this area does on it. A poor area may have the wrong label.",
)
_POOR = 0.5  # of its cells right


class AreaRows(QAbstractTableModel):
    def __init__(self, view: LazyView) -> None:
        super().__init__(view)
        self._workbench = view.workbench
        self.table: AreaTable | None = None
        self._order, self._sorting = np.empty(0, np.intp), (_AREA, Qt.SortOrder.AscendingOrder)

    def show(self, table: AreaTable | None) -> None:
        """Take a new table. Rows stay in their places unless the areas have changed."""
        if table and self.table and table.samples is self.table.samples:
            self.table = table
            self.dataChanged.emit(self.index(0, 0), self.index(self.rowCount() - 1, _HELD_OUT))
        else:
            self.beginResetModel()
            self.table = table
            self._order = self._sorted()
            self.endResetModel()

    def sort(self, section: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self.beginResetModel()
        self._sorting = section, order
        self._order = self._sorted()
        self.endResetModel()

    def area_at(self, index: QModelIndex) -> int:
        return int(self._order[index.row()])

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return len(self._order)

    def columnCount(self, parent: QModelIndex | None = None) -> int:
        return len(_HINTS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int) -> Any:
        titles = ("Area", "Class", "Cells", "Right, held out")
        if self._workbench.inputs.options.quantity:
            titles = ("Area", "Value", "Cells", "Error, held out")
        if orientation == Qt.Orientation.Vertical:
            return None
        texts = {Role.DisplayRole: tr(titles[section]), Role.ToolTipRole: tip(tr(_HINTS[section]))}
        return texts.get(role)

    def flags(self, index: QModelIndex) -> Any:
        flags = super().flags(index)
        return flags | Qt.ItemFlag.ItemIsUserCheckable if index.column() == _AREA else flags

    def data(self, index: QModelIndex, role: int = Role.DisplayRole) -> Any:
        table, area, section = self.table, self.area_at(index), index.column()
        if table is None:
            return None
        legend = table.samples.legend
        if role == Role.DisplayRole:
            return _texts(table, area)[section]
        if (role, section) == (Role.CheckStateRole, _AREA):
            return {0: Check.Unchecked, 1: Check.Checked}.get(
                table.used[area], Check.PartiallyChecked
            )
        if (role, section) == (Role.DecorationRole, _LABEL) and legend:
            return QColor(legend.classes[round(table.labels[area])].colour)
        if (role, section) == (Role.BackgroundRole, _HELD_OUT) and legend:
            return QColor(224, 74, 58, 80) if table.results.scores[area] < _POOR else None
        return None

    def setData(self, index: QModelIndex, value: Any, role: int) -> bool:
        if self.table is None or self.table.samples is not self._workbench.sampler.samples:
            return False
        own = self.table.samples.areas == self.area_at(index)
        self._workbench.sampler.exclude(own, excluded=Check(value) != Check.Checked)
        return True

    def _sorted(self) -> np.ndarray:
        table, (section, order) = self.table, self._sorting
        if table is None:
            return np.empty(0, np.intp)
        columns = (np.arange(len(table.ids)), table.labels, table.cells, table.results.scores)
        sign = 1 if order == Qt.SortOrder.AscendingOrder else -1
        return table.rows[np.argsort(sign * columns[section][table.rows], kind="stable")]


class AreaList(LazyView):
    def __init__(self, workbench: Workbench, canvas: QgsMapCanvas) -> None:
        super().__init__(workbench)
        self._canvas, self.rows, view = canvas, AreaRows(self), small_text(QTableView())
        view.setObjectName("area_list")
        view.setModel(self.rows)
        view.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        view.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        view.setShowGrid(False)
        view.setWordWrap(False)
        view.verticalHeader().hide()
        view.verticalHeader().setMinimumSectionSize(self.fontMetrics().height())
        view.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 2)
        header = view.horizontalHeader()
        header.setSortIndicator(_AREA, Qt.SortOrder.AscendingOrder)
        header.setSectionResizeMode(_HELD_OUT, QHeaderView.ResizeMode.Stretch)
        for section, digits in ((_AREA, 7), (_LABEL, 12), (_CELLS, 6)):
            header.resizeSection(section, self.fontMetrics().horizontalAdvance("0" * digits))
        view.setSortingEnabled(True)
        view.selectionModel().currentRowChanged.connect(self._zoom)
        column(self, view, margin=0)
        for signal in (workbench.sampler.fingerprint_changed, workbench.runs.changed):
            self.connections.add(signal, self.request)

    def refresh(self) -> None:
        workbench, run = self.workbench, self.workbench.runs.current
        if workbench.sampler.samples is None:
            self.worker.cancel()
            return self.rows.show(None)
        is_current = run is not None and run.fingerprint == workbench.sampler.fingerprint
        make = partial(
            area_table,
            workbench.sampler.samples,
            workbench.sampler.area_ids,
            workbench.areas.excluded_cells,
            run.validation if run and is_current else None,
        )
        self.worker.submit(lambda progress: make(), self.rows.show)

    def _zoom(self, index: QModelIndex) -> None:
        layer, table = self.workbench.areas.layer, self.rows.table
        if layer is not None and table is not None and index.isValid():
            ids = [table.ids[self.rows.area_at(index)]]
            layer.selectByIds(ids)
            self._canvas.zoomToFeatureIds(layer, ids)
            if not layer.boundingBoxOfSelected().isEmpty():
                self._canvas.zoomByFactor(4)  # with its surroundings


def _texts(table: AreaTable, area: int) -> list[str]:
    legend, label, score = table.samples.legend, table.labels[area], table.results.scores[area]
    if math.isnan(score):
        result = "–"
    elif legend is None:
        result = f"{score:+.4g}"
    else:
        mistake = [*table.names, tr("rejected"), ""][table.results.mistaken_for[area]]
        result = (
            tr("{}, else {}").format(percent(score, 0), mistake) if mistake else percent(score, 0)
        )
    name = legend.names[round(label)] if legend else f"{label:.6g}"
    return [str(table.ids[area]), name, f"{table.cells[area]:,}", result]
