"""A slider over the snapshots of the current run, and the buttons that play them."""

from __future__ import annotations

from functools import partial

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QComboBox, QLabel, QSlider, QWidget

from ...algorithms.resources import tr
from ..services import Services
from ..widgets.basics import button, column, row, theme_icon

_SPEEDS = (2, 5, 10, 30, 60)
_ICONS = {-1: "temporal_navigation/back", 1: "temporal_navigation/forward"}


class Timeline(QWidget):
    def __init__(self, services: Services) -> None:
        super().__init__()
        workbench, playback = services.workbench, services.playback
        self._workbench, self._playback = workbench, playback
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setObjectName("snapshot_slider")
        self.slider.setToolTip(tr("Snapshots of the training. The arrow keys step through them."))
        self.slider.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.slider.valueChanged.connect(workbench.runs.go_to)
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
        self._need_run = (self.slider, speed)
        column(
            self,
            row(*self._plays.values(), self.slider, self._epoch, speed, wide=self.slider),
            margin=0,
        )
        workbench.runs.snapshot_changed.connect(self._show_snapshot)
        workbench.runs.grew.connect(self._show_snapshot)
        playback.changed.connect(self._show_playing)
        self._show_snapshot()

    def _play(self, direction: int) -> None:
        self._playback.play(0 if self._playback.direction == direction else direction)
        self.slider.setFocus()

    def _show_snapshot(self) -> None:
        model, snapshot = self._workbench.runs.model, self._workbench.runs.snapshot
        last = len(model.snapshots) - 1 if model else 0
        self.slider.blockSignals(True)
        self.slider.setRange(0, last)
        self.slider.setValue(self._workbench.runs.position)
        self.slider.blockSignals(False)
        self._epoch.setText(tr("Epoch {}").format(snapshot.epoch) if snapshot else "")
        for made in self._plays.values():
            made.setEnabled(last > 0)
        for widget in self._need_run:
            widget.setEnabled(model is not None)

    def _show_playing(self) -> None:
        for direction, made in self._plays.items():
            playing = direction == self._playback.direction
            made.setIcon(theme_icon("temporal_navigation/pause" if playing else _ICONS[direction]))
