"""The warnings that hold now, each in full. One goes when its cause is mended."""

from __future__ import annotations

from itertools import accumulate

from qgis.PyQt.QtCore import QEvent, Qt
from qgis.PyQt.QtWidgets import QFrame

from ...algorithms.resources import tr
from ...core.base.wording import counted
from ..state.workbench import Workbench
from ..views.painting import ink_of
from ..wording import change_since, in_dock_words
from .widgets import WARNING_STYLE, WholeNote, button, column, row, small_text

_LINES_A_PAGE = 12
_STYLE = f"#warning_box {{ {WARNING_STYLE} }}"


class WarningList(QFrame):
    """As many whole warnings as fit in a dozen lines, with a button for the rest.

    Those that the user has put away leave only their count, until a new one comes.
    """

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(objectName="warning_box", styleSheet=_STYLE)
        self._workbench, self._text = workbench, WholeNote("warnings")
        self.warnings: list[str] = []
        self._accepted: set[str] = set()
        self._first = self._end = 0  # of the warnings on show
        self._text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._more = button("more_warnings", "", tr("Show the other warnings"), self._turn_page)
        self._hide = button("hide_warnings", "", tr("Put these warnings away"), self._accept)
        self._hide.setText(tr("Hide"))
        buttons = row(small_text(self._more), None, small_text(self._hide))
        layout = column(self, self._text, buttons)
        layout.setContentsMargins(7, 2, 2, 0)
        layout.setSpacing(0)
        for signal in (
            workbench.samples_changed,
            workbench.runs_changed,
            workbench.fingerprint_changed,
        ):
            signal.connect(self._refresh)
        self._refresh()

    def showEvent(self, event: QEvent) -> None:
        self._text.setStyleSheet(f"color: {ink_of(self.window()).name()}; background: none;")
        self._show_page()

    def _refresh(self) -> None:
        workbench, run = self._workbench, self._workbench.run
        of_run = run.warnings if run and not change_since(workbench) else ()
        uses_areas = run is None or run.model.target.supervised
        of_samples = workbench.samples.warnings if workbench.samples and uses_areas else ()
        found = dict.fromkeys([*of_samples, *workbench.opened.warnings, *of_run])
        warnings = list(map(in_dock_words, found))
        if set(warnings) != set(self.warnings):
            # What the last change has caused comes first.
            self.warnings, self._first = sorted(warnings, key=self.warnings.__contains__), 0
            self._show_page()
        self.setVisible(bool(warnings))

    def _show_page(self) -> None:
        is_open = not self._accepted.issuperset(self.warnings)
        rest = self.warnings[self._first :] if is_open else []
        room = _LINES_A_PAGE * self.fontMetrics().lineSpacing()
        marked = [f"• {warning}" for warning in rest]
        fitting = sum(height <= room for height in accumulate(map(self._text.height_of, marked)))
        shown = marked[:fitting] if fitting > 1 else rest[:1]
        self._end, others = self._first + len(shown), len(self.warnings) - len(shown)
        self._text.setText("\n".join(shown))
        self._text.setVisible(is_open)
        self._hide.setVisible(is_open)
        self._more.setVisible(bool(others))
        self._more.setText(counted(others, "more warning" if is_open else "warning") + "…")

    def _turn_page(self) -> None:
        self._first, self._accepted = self._end % len(self.warnings), set()
        self._show_page()

    def _accept(self) -> None:
        self._accepted.update(self.warnings)
        self._first = 0
        self._show_page()
