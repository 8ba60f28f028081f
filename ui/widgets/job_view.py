"""A job's progress and its warnings."""

from __future__ import annotations

from collections.abc import Sequence

from qgis.PyQt.QtCore import QSize, QTimer
from qgis.PyQt.QtWidgets import QFrame, QProgressBar, QScrollArea, QSizePolicy, QWidget

from ...algorithms.resources import tr
from ..state.job import Job
from ..wording import in_dock_words
from .basics import WARNING_STYLE, button, column, note, panel, row, small_text
from .painting import ink_of

_TICK_MILLISECONDS = 150
_MOST_LINES = 4


class WarningBox(QScrollArea):
    """Warnings in a few lines. More of them scroll, and so leave the room to the results."""

    def __init__(self, name: str) -> None:
        super().__init__(widgetResizable=True, frameShape=QFrame.Shape.NoFrame)
        self._text = small_text(note(name=name))
        self._small = self._text.styleSheet()
        self.setWidget(self._text)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.hide()

    def show_warnings(self, warnings: Sequence[str]) -> None:
        bullet = "• " if len(warnings) > 1 else ""
        self._text.setText("\n".join(bullet + in_dock_words(it) for it in warnings))
        self.setVisible(bool(warnings))
        self.updateGeometry()

    def showEvent(self, event: object) -> None:
        ink = ink_of(self.window()).name()  # a dark theme's own grey is too faint on the tint
        self._text.setStyleSheet(f"{self._small} QLabel {{ {WARNING_STYLE} color: {ink}; }}")

    def resizeEvent(self, event: object) -> None:
        super().resizeEvent(event)
        self.updateGeometry()

    def sizeHint(self) -> QSize:
        most = _MOST_LINES * self.fontMetrics().lineSpacing()
        return QSize(0, min(self._text.heightForWidth(self.width()), most))

    minimumSizeHint = sizeHint


class JobView(QWidget):
    """A job's progress while it runs, and its warnings afterwards. A quick job shows no bar."""

    def __init__(self, job: Job, name: str) -> None:
        super().__init__()
        self._job, self._bar = job, QProgressBar()
        self._warnings = WarningBox(f"{name}_warnings")
        cancel = button(f"cancel_{name}", "mTaskCancel", tr("Cancel"), job.cancel)
        self._running = panel(row(self._bar, cancel, wide=self._bar))
        column(self, self._running, self._warnings, margin=0)
        self._timer = QTimer(self, interval=_TICK_MILLISECONDS)
        self._timer.timeout.connect(self._tick)
        job.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        self._warnings.show_warnings(self._job.warnings)
        self._running.hide()
        self.setVisible(bool(self._job.warnings))
        (self._timer.start if self._job.busy else self._timer.stop)()

    def _tick(self) -> None:
        self._bar.setFormat(f"{self._job.title}: %p %")
        self._bar.setValue(round(100 * self._job.fraction))
        self._running.show()
        self.show()
