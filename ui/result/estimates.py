"""A map's accuracy and areas, or its gains and losses, each with its 95 % confidence interval."""

from __future__ import annotations

import math
from typing import Callable, NamedTuple

from qgis.PyQt.QtCore import QSize
from qgis.PyQt.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem, QWidget

from ...algorithms.resources import tr
from ...core.accuracy.assessment import Assessment
from ...core.accuracy.change import ChangeAssessment
from ...core.accuracy.estimation import Estimate
from ...core.accuracy.inference import Inference
from ...core.base.wording import counted, percent
from ...core.reports.assessment import AreaFormat
from ...core.reports.change import areas_with_bounds
from ...core.targets.legend import Legend
from ..widgets.basics import WholeNote, column, small_text, swatch, tip, yielding
from ..widgets.job_view import WarningBox
from ..widgets.painting import RIGHT

_MOST_TALL_ROWS = 7  # with bounds on a second line, which leaves the names more room


class _Column(NamedTuple):
    title: str
    meaning: str
    estimate: Estimate
    shown: Callable[[float], str]


class EstimatesView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._headline = WholeNote("overall_accuracy")
        self._headline.setStyleSheet("font-weight: bold;")
        self._basis = small_text(WholeNote("estimates_basis"))
        self._table = table = small_text(QTableWidget(0, 1, objectName="estimates"))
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
        self._shown: object = None
        self._cautions = WarningBox("check_cautions")
        column(self, self._headline, self._basis, table, self._cautions, margin=0)
        yielding(table, lines=5)

    def show_assessment(self, assessment: Assessment | ChangeAssessment | None) -> None:
        own = assessment.detection if isinstance(assessment, ChangeAssessment) else assessment
        self.setVisible(bool(own and own.inference))
        if own is None or own.inference is None or assessment is self._shown:
            return
        self._shown, areas = assessment, AreaFormat(own.mapped_areas.sum())
        basis = tr("From {}. Brackets hold the 95 % confidence intervals.")
        self._basis.setText(basis.format(counted(int(own.counts.total), "point")))
        self._cautions.show_warnings(own.cautions)
        if isinstance(assessment, ChangeAssessment):
            self._show_change(assessment, areas)
        else:
            self._show_accuracy(own, own.inference, areas)

    def _show_accuracy(
        self, assessment: Assessment, inference: Inference, areas: AreaFormat
    ) -> None:
        value, _, lower, upper = (float(part[0]) for part in inference.overall)
        headline = tr("Overall accuracy: {} ({:.1f}–{:.1f})")
        self._headline.setText(headline.format(percent(value), 100 * lower, 100 * upper))
        meanings = (
            "The estimated true area, which is corrected for the map's errors.",
            "User's accuracy: the share of a mapped class that is right.",
            "Producer's accuracy: the share of a class that is found.",
        )
        unit = assessment.unit.symbol
        self._fill(
            inference.matrix.legend,
            _Column(tr("Area, {}").format(unit), meanings[0], inference.areas, areas),
            _Column("User's, %", meanings[1], inference.users, _hundredths),
            _Column("Producer's, %", meanings[2], inference.producers, _hundredths),
        )
        for position, mapped in enumerate(map(areas, assessment.mapped_areas)):
            shown = tr("The map shows {} {}.").format(mapped, unit)
            self._table.item(position, 1).setToolTip(tip(shown))

    def _show_change(self, assessment: ChangeAssessment, areas: AreaFormat) -> None:
        changed, unit = areas_with_bounds(assessment.changed, areas)[0], assessment.detection.unit
        self._headline.setText(tr("Changed, in {}: {}").format(unit.name, changed))
        self._fill(
            assessment.legend,
            _Column("Gained", "The area that became this class.", assessment.gains, areas),
            _Column("Lost", "The area that was this class.", assessment.losses, areas),
        )

    def _fill(self, legend: Legend, *columns: _Column) -> None:
        table, lines = self._table, 2 if len(legend) <= _MOST_TALL_ROWS else 1
        table.setRowCount(len(legend))
        table.setColumnCount(len(columns) + 1)
        table.setHorizontalHeaderLabels([tr("Class"), *(tr(it.title) for it in columns)])
        for position, entry in enumerate(legend.classes):
            table.setItem(position, 0, name := QTableWidgetItem(swatch(entry.colour), entry.name))
            name.setToolTip(tip(entry.name))
        for section, (_, meaning, estimate, shown) in enumerate(columns, 1):
            table.horizontalHeaderItem(section).setToolTip(tip(tr(meaning)))
            for position in range(len(legend)):
                table.setItem(position, section, _cell(estimate, position, shown, lines))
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
    cell.setTextAlignment(RIGHT)
    return cell
