"""The row below the tabs: Train or Stop, the status, and a count of warnings that unfolds."""

from __future__ import annotations

from qgis.PyQt.QtCore import QEvent, Qt
from qgis.PyQt.QtWidgets import QWidget

from ..algorithms.resources import tr
from ..core.base.wording import counted, percent
from .services import Services
from .state.answers import question_of
from .state.trainer import Phase
from .state.workbench import Workbench
from .widgets.basics import (
    WARNING_STYLE,
    WholeNote,
    button,
    column,
    row,
    scrolling,
    small_text,
    theme_icon,
)
from .widgets.painting import ink_of
from .widgets.questions import Answers
from .wording import change_since, in_dock_words, sample_text, scores_text

_MOST_WARNING_LINES = 7


class Footer(QWidget):
    def __init__(self, services: Services) -> None:
        super().__init__()
        self._workbench, self._trainer = workbench, trainer = services.workbench, services.trainer
        self._refiner = services.live.refiner
        why = tr("Train the method that is chosen under Train, or stop training")
        self._start = button("train", "mActionStart", why, self._start_or_stop, tr("Train"))
        # Room for two lines, or the tab above would move under the pointer as one draws.
        self._status = small_text(WholeNote("status", least_lines=2))
        self._answers, self.warnings = Answers(), list[str]()
        self._count = button("warning_count", "mIconWarning", "", self._show_warnings, " ")
        self._count.setCheckable(True)
        self._text = WholeNote("warnings")
        self._text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._list = scrolling(self._text)
        line = row(self._start, self._status, self._count, wide=self._status)
        column(self, self._list, line, self._answers, margin=4)
        for signal in (
            trainer.changed,
            self._refiner.changed,
            workbench.choice.changed,
            workbench.runs.snapshot_changed,
        ):
            signal.connect(self._refresh)
        sampler = workbench.sampler
        for signal in (sampler.changed, sampler.fingerprint_changed, workbench.runs.changed):
            signal.connect(self._refresh)
            signal.connect(self._list_warnings)
        sampler.changed.connect(self._ask)
        self._refresh()
        self._show_warnings()

    def showEvent(self, event: QEvent) -> None:
        ink = ink_of(self.window()).name()
        self._text.setStyleSheet(f"QLabel {{ {WARNING_STYLE} color: {ink}; }}")

    def _start_or_stop(self) -> None:
        (self._trainer.start if self._trainer.phase is Phase.IDLE else self._trainer.stop)()

    def _ask(self) -> None:
        self._answers.offer(question_of(self._workbench.sampler.opened.refusal, self._workbench))

    def _refresh(self) -> None:
        workbench, trainer = self._workbench, self._trainer
        is_idle = trainer.phase is Phase.IDLE
        verb = tr("Cluster") if workbench.choice.is_clustering else tr("Train")
        self._start.setText(verb if is_idle else tr("Stop"))
        self._start.setIcon(theme_icon("mActionStart" if is_idle else "mActionStop"))
        busy = {
            Phase.TRAINING: tr("Training…"),
            Phase.PAUSED: tr("Paused."),
            Phase.VALIDATING: tr("Checking on held-out training samples…"),
        }
        text = busy.get(trainer.phase) or trainer.trouble or workbench.sampler.trouble
        text, refined = in_dock_words(text or _status_of(workbench)), self._refiner.fraction
        if refined is not None:
            text = f"{tr('The map is a draft, {} refined.').format(percent(refined, 0))} {text}"
        self._status.setText(text)

    def _list_warnings(self) -> None:
        workbench = self._workbench
        run, samples = workbench.runs.current, workbench.sampler.samples
        of_run = run.warnings if run and not change_since(workbench) else ()
        uses_areas = run is None or run.model.target.supervised
        of_samples = samples.warnings if samples and uses_areas else ()
        found = dict.fromkeys([*of_samples, *workbench.sampler.opened.warnings, *of_run])
        warnings = list(map(in_dock_words, found))
        if set(warnings) != set(self.warnings):
            # What the last change has caused comes first.
            self.warnings = sorted(warnings, key=self.warnings.__contains__)
            self._show_warnings()

    def _show_warnings(self) -> None:
        self._text.setText("\n".join(f"• {warning}" for warning in self.warnings))
        self._count.setText(str(len(self.warnings)))
        self._count.setToolTip(tr("Show or hide {}").format(counted(len(self.warnings), "warning")))
        self._count.setVisible(bool(self.warnings))
        self._list.setVisible(bool(self.warnings) and self._count.isChecked())
        most = _MOST_WARNING_LINES * self.fontMetrics().lineSpacing()
        self._list.setFixedHeight(min(self._text.height(), most))


def _status_of(workbench: Workbench) -> str:
    """Return the figure of the map on show, or what to do next."""
    run, sampler = workbench.runs.current, workbench.sampler
    if run is None and sampler.stack is None:
        return tr("Add a scene or tick a raster under Data, or try the sample project.")
    if run is None and not (sampler.can_train or workbench.choice.is_clustering):
        return tr("Under Draw, mark examples of at least two classes.")
    if run is None:
        return tr("Ready to cluster." if workbench.choice.is_clustering else "Ready to train.")
    if run.stack is None:
        return tr("The model's rasters are not in the project.")
    if sample := sample_text(workbench):
        return f"{sample} {change_since(workbench)}".strip()
    if not run.model.target.supervised:
        return tr("Name the clusters and save the map under Result.")
    if not workbench.runs.is_at_end:
        return tr("This is an earlier snapshot. Held-out accuracy is measured at the last.")
    if run.validation is not None:
        text = scores_text(run.validation.label, run.validation.scores)
        return f"{text} {change_since(workbench)}".strip()
    if run.samples and run.samples.legend and max(sampler.area_counts.values(), default=0) == 1:
        return tr("Draw a second area of each class to measure accuracy.")
    return tr("This run has not been checked on held-out training areas.")
