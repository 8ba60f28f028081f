"""The buttons that train, and a line that says what is going on or what to do next."""

from __future__ import annotations

from typing import Callable

from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QCheckBox, QWidget

from ...algorithms.resources import tr
from ...core.base.wording import percent
from ..services import Services
from ..state.answers import question_of
from ..state.trainer import Phase
from ..wording import change_since, in_dock_words, sample_text, scores_text
from .questions import Answers
from .widgets import WholeNote, button, column, row, theme_icon


class TrainingControls(QWidget):
    about_to_train = pyqtSignal()

    def __init__(self, services: Services) -> None:
        super().__init__()
        self._workbench, self._trainer = workbench, trainer = services.workbench, services.trainer
        self._refiner = services.live.refiner
        self._start = button(
            "train", "mActionStart", tr("Train, pause or go on"), self._start_or_pause, tr("Train")
        )
        self._step = button(
            "step",
            "temporal_navigation/next",
            tr("Train to the next snapshot"),
            lambda: self.train(trainer.step),
        )
        self._stop = button("stop", "mActionStop", tr("Stop training"), trainer.stop)
        self._retrain = QCheckBox(tr("Retrain as I draw"))
        self._retrain.setObjectName("retrain")
        self._retrain.clicked.connect(workbench.set_retrain)
        # Room for two lines, or the buttons above would move under the pointer as one draws.
        self._status = WholeNote("status", least_lines=2)
        self._answers = Answers()
        column(
            self,
            row(self._start, self._step, self._stop, None, self._retrain),
            self._status,
            self._answers,
            margin=0,
        )
        for signal in (
            trainer.changed,
            self._refiner.changed,
            workbench.samples_changed,
            workbench.settings_changed,
            workbench.runs_changed,
            workbench.snapshot_changed,
            workbench.fingerprint_changed,
        ):
            signal.connect(self._refresh)
        workbench.samples_changed.connect(self._ask)
        self._refresh()

    def train(self, how: Callable[[], None]) -> None:
        self.about_to_train.emit()
        how()

    def _start_or_pause(self) -> None:
        trainer = self._trainer
        self.train(trainer.pause if trainer.phase is Phase.TRAINING else trainer.start)

    def _ask(self) -> None:
        self._answers.offer(question_of(self._workbench.opened.refusal, self._workbench))

    def _refresh(self) -> None:
        phase = self._trainer.phase
        names = {Phase.TRAINING: tr("Pause"), Phase.PAUSED: tr("Go on")}
        self._start.setText(names.get(phase, tr("Train")))
        pausing = phase is Phase.TRAINING
        self._start.setIcon(theme_icon("temporal_navigation/pause" if pausing else "mActionStart"))
        self._stop.setEnabled(phase is not Phase.IDLE)
        self._retrain.setChecked(self._workbench.retrain)
        text, refined = in_dock_words(self._status_text()), self._refiner.fraction
        if refined is not None:
            text = f"{tr('The map is a draft, {} refined.').format(percent(refined, 0))} {text}"
        self._status.setText(text)

    def _status_text(self) -> str:
        workbench, trainer, run = self._workbench, self._trainer, self._workbench.run
        busy = {
            Phase.TRAINING: tr("Training…"),
            Phase.PAUSED: tr("Paused."),
            Phase.VALIDATING: tr("Checking on held-out training samples…"),
        }
        if text := busy.get(trainer.phase) or trainer.trouble or workbench.trouble:
            return text
        if run is not None and run.stack is None:
            return tr("The model's rasters are not in the project.")
        if sample := sample_text(workbench):
            return f"{sample} {change_since(workbench)}".strip()
        if run is not None and not run.model.target.supervised:
            return tr("Name the clusters and save the map under Finish.")
        if run is not None and not workbench.is_at_end:
            return tr("This is an earlier snapshot. Held-out accuracy is measured at the last.")
        if run is not None and run.validation is not None:
            text = scores_text(run.validation.label, run.validation.scores)
            return f"{text} {change_since(workbench)}".strip()
        if run is not None:
            if (
                run.samples
                and run.samples.legend
                and max(workbench.area_counts.values(), default=0) == 1
            ):
                return tr("Draw a second area of each class to measure accuracy.")
            return tr("This run has not been checked on held-out training areas.")
        if workbench.stack is None:
            return tr("Tick a raster under Inputs, or try the sample project.")
        if not workbench.can_train:
            return tr("Under Areas, draw examples of at least two classes, or cluster.")
        return tr("Ready to train.")
