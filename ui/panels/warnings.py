"""The warnings that hold now, each in full. One goes when its cause is mended."""

from __future__ import annotations

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QResizeEvent
from qgis.PyQt.QtWidgets import QFrame, QScrollArea

from ..state.workbench import Workbench
from ..wording import change_since, in_dock_words
from .widgets import note

_MOST_LINES = 5  # on show at a time; more are scrolled
_STYLE = "background: rgba(240, 170, 30, 45); border-left: 3px solid #f0aa1e; padding: 2px;"


class WarningList(QScrollArea):
    def __init__(self, workbench: Workbench) -> None:
        super().__init__()
        self._workbench, self._text = workbench, note()
        self._text.setObjectName("warnings")
        self._text.setStyleSheet(f"#warnings {{ {_STYLE} }}")
        self._text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setWidget(self._text)
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        for signal in (
            workbench.samples_changed,
            workbench.runs_changed,
            workbench.fingerprint_changed,
        ):
            signal.connect(self._refresh)
        self._refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _refresh(self) -> None:
        workbench, run = self._workbench, self._workbench.run
        of_run = run.warnings if run and not change_since(workbench) else ()
        of_samples = workbench.samples.warnings if workbench.samples else ()
        warnings = dict.fromkeys([*of_samples, *workbench.opened.warnings, *of_run])
        self._text.setText("\n".join(map(in_dock_words, warnings)))
        self.setVisible(bool(warnings))
        self._fit()

    def _fit(self) -> None:
        most = _MOST_LINES * self.fontMetrics().lineSpacing() + 6
        self.setFixedHeight(max(min(self._text.heightForWidth(self.width()), most), 0))
