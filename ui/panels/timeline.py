"""The runs, and a slider over the snapshots of the current one."""

from __future__ import annotations

from functools import partial
from typing import Callable

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QComboBox, QLabel, QSlider, QWidget

from ...algorithms.resources import tr
from ..services import Services
from ..state.run_names import run_titles
from ..wording import short_score
from .widgets import button, column, narrow, row, theme_icon, tip

_SPEEDS = (2, 5, 10, 30, 60)
_ICONS = {-1: "temporal_navigation/back", 1: "temporal_navigation/forward"}


class Timeline(QWidget):
    def __init__(self, services: Services, branch: Callable[[], None]) -> None:
        super().__init__()
        workbench, playback = services.workbench, services.playback
        self._workbench, self._playback = workbench, playback
        self._runs = narrow(QComboBox())
        self._titles: list[str] = []
        self._runs.setObjectName("runs")
        self._runs.activated.connect(
            lambda position: workbench.select_run(workbench.runs[position])
        )
        why = "a new run from this snapshot, with the settings and the areas as they are now."
        why = tip(tr("Continue from here: {}").format(tr(why)))
        self._branch = button("branch", "", why, branch, tr("Continue"))
        remove = button("remove_run", "mActionDeleteSelected", tr("Remove this run"), self._remove)
        self._restore = button(
            "restore_run", "mActionUndo", tr("Bring back the removed run"), workbench.restore_run
        )

        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setObjectName("snapshot_slider")
        self.slider.setToolTip(tr("Snapshots of the training. The arrow keys step through them."))
        self.slider.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.slider.valueChanged.connect(workbench.go_to)
        self.slider.actionTriggered.connect(lambda action: playback.play(0))
        self._plays = {
            direction: button(name, _ICONS[direction], tr(text), partial(self._play, direction))
            for direction, name, text in ((-1, "reverse", "Play in reverse"), (1, "play", "Play"))
        }
        self._epoch = QLabel()
        self._epoch.setMinimumWidth(
            self.fontMetrics().horizontalAdvance(tr("Epoch {}").format("0.000"))
        )
        speed = QComboBox()
        speed.setObjectName("speed")
        speed.setToolTip(tr("Snapshots a second"))
        speed.addItems(f"{rate}/s" for rate in _SPEEDS)
        speed.setCurrentIndex(_SPEEDS.index(playback.speed))
        speed.currentIndexChanged.connect(lambda position: playback.set_speed(_SPEEDS[position]))
        self._need_run = (self._runs, self._branch, remove, self.slider, speed)
        column(
            self,
            row(self._runs, self._branch, remove, self._restore, wide=self._runs),
            row(*self._plays.values(), self.slider, self._epoch, speed, wide=self.slider),
            margin=0,
        )
        workbench.runs_changed.connect(self._list_runs)
        workbench.snapshot_changed.connect(self._show_snapshot)
        workbench.run_grew.connect(self._show_snapshot)
        playback.changed.connect(self._show_playing)
        self._list_runs()
        self._show_snapshot()

    def _play(self, direction: int) -> None:
        self._playback.play(0 if self._playback.direction == direction else direction)
        self.slider.setFocus()

    def _remove(self) -> None:
        if self._workbench.run is not None:
            self._workbench.remove_run(self._workbench.run)

    def _list_runs(self) -> None:
        runs, run = self._workbench.runs, self._workbench.run
        self._runs.clear()
        self._titles = run_titles(runs)
        self._runs.addItems(self._described())
        self._runs.view().setMinimumWidth(min(self._runs.view().sizeHintForColumn(0) + 30, 500))
        for widget in self._need_run:
            widget.setEnabled(run is not None)
        self._restore.setVisible(bool(self._workbench.removed_runs))
        if run is not None:
            self._runs.setCurrentIndex(runs.index(run))
            self._branch.setEnabled(run.model.method.resumable and run.stack is not None)

    def _show_snapshot(self) -> None:
        model, snapshot = self._workbench.model, self._workbench.snapshot
        last = len(model.snapshots) - 1 if model else 0
        self.slider.blockSignals(True)
        self.slider.setRange(0, last)
        self.slider.setValue(self._workbench.position)
        self.slider.blockSignals(False)
        self._epoch.setText(tr("Epoch {}").format(snapshot.epoch) if snapshot else "")
        for made in self._plays.values():
            made.setEnabled(last > 0)
        for position, text in enumerate(self._described()):
            self._runs.setItemText(position, text)
        self._runs.setToolTip(tip(self._runs.currentText()))

    def _show_playing(self) -> None:
        for direction, made in self._plays.items():
            playing = direction == self._playback.direction
            made.setIcon(theme_icon("temporal_navigation/pause" if playing else _ICONS[direction]))

    def _described(self) -> list[str]:
        """Return each run's title, with the score of its snapshot on show, or else of its last."""
        workbench, texts = self._workbench, []
        for run, title in zip(workbench.runs, self._titles):
            snapshot = run.model.snapshots[workbench.position if run is workbench.run else -1]
            score = short_score(run, snapshot)
            texts.append(f"{title}: {score}" if score else title)
        return texts
