"""A map's accuracy and its classes' areas, each with its 95 % confidence interval."""

from __future__ import annotations

import math
from typing import Callable

from qgis.PyQt.QtCore import QSize, Qt
from qgis.PyQt.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem, QWidget

from ...algorithms.resources import tr
from ...core.accuracy.assessment import Assessment
from ...core.accuracy.estimation import Estimate
from ...core.accuracy.inference import Inference
from ...core.base.wording import counted, percent
from ...core.reports.assessment import AreaFormat
from ..widgets.basics import WholeNote, column, small_text, swatch, tip, yielding
from ..widgets.job_view import WarningBox

_MOST_TALL_ROWS = 7  # with bounds on a second line, which leaves the names more room
_COLUMNS = (
    ("Class", ""),
    ("Area, ha", "The estimated true area, which is corrected for the map's errors."),
    ("User's, %", "User's accuracy: the share of a mapped class that is right."),
    ("Producer's, %", "Producer's accuracy: the share of a class that is found."),
)


class EstimatesView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._headline = WholeNote("overall_accuracy")
        self._headline.setStyleSheet("font-weight: bold;")
        self._basis = small_text(WholeNote("estimates_basis"))
        self._table = table = small_text(QTableWidget(0, len(_COLUMNS), objectName="estimates"))
        for section, (title, meaning) in enumerate(_COLUMNS):
            table.setHorizontalHeaderItem(section, header := QTableWidgetItem(tr(title)))
            header.setToolTip(tip(tr(meaning)))
        table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        table.setSelectionMode(QTableWidget.SelectionMode.NoSelection)
        table.setWordWrap(False)
        table.setIconSize(QSize(10, 10))
        table.verticalHeader().hide()
        table.verticalHeader().setMinimumSectionSize(0)
        table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        table.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        # Wide figures scroll sideways before they crowd out the names.
        table.horizontalHeader().setMinimumSectionSize(4 * table.fontMetrics().height())
        self._shown: Assessment | None = None
        self._cautions = WarningBox("check_cautions")
        column(self, self._headline, self._basis, table, self._cautions, margin=0)
        yielding(table, lines=5)

    def show_assessment(self, assessment: Assessment | None) -> None:
        inference = assessment.inference if assessment else None
        self.setVisible(inference is not None)
        if assessment is None or inference is None or assessment is self._shown:
            return
        self._shown = assessment
        value, _, lower, upper = (float(part[0]) for part in inference.overall)
        headline = tr("Overall accuracy: {} ({:.1f}–{:.1f})")
        self._headline.setText(headline.format(percent(value), 100 * lower, 100 * upper))
        basis = tr("From {}. Brackets hold the 95 % confidence intervals.")
        self._basis.setText(basis.format(counted(int(assessment.counts.total), "point")))
        self._cautions.show_warnings(assessment.cautions)
        self._fill(assessment, inference)

    def _fill(self, assessment: Assessment, inference: Inference) -> None:
        legend, table = inference.matrix.legend, self._table
        hectares = AreaFormat(assessment.mapped_hectares.sum())
        lines = 2 if len(legend) <= _MOST_TALL_ROWS else 1
        table.setRowCount(len(legend))
        for position, entry in enumerate(legend.classes):
            cells = [
                QTableWidgetItem(swatch(entry.colour), entry.name),
                _cell(inference.hectares, position, hectares, lines),
                _cell(inference.users, position, _hundredths, lines),
                _cell(inference.producers, position, _hundredths, lines),
            ]
            cells[0].setToolTip(tip(entry.name))
            mapped = hectares(assessment.mapped_hectares[position])
            cells[1].setToolTip(tip(tr("The map shows {} ha.").format(mapped)))
            for section, cell in enumerate(cells):
                table.setItem(position, section, cell)
        table.verticalHeader().setDefaultSectionSize(lines * table.fontMetrics().lineSpacing() + 4)


def _hundredths(share: float) -> str:
    return f"{100 * share:.0f}"


def _cell(
    estimate: Estimate, position: int, shown: Callable[[float], str], lines: int
) -> QTableWidgetItem:
    value, _, lower, upper = (float(part[position]) for part in estimate)
    gap = "\n" if lines > 1 else " "
    text = "–" if math.isnan(value) else f"{shown(value)}{gap}({shown(lower)}–{shown(upper)})"
    cell = QTableWidgetItem(text)
    cell.setTextAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
    return cell
