"""A slider over the snapshots of the current run, and the buttons that step and play them."""

from __future__ import annotations

from functools import partial

from qgis.PyQt.QtCore import QSignalBlocker, Qt
from qgis.PyQt.QtGui import QIcon, QPainter
from qgis.PyQt.QtWidgets import QComboBox, QLabel, QSlider, QStyle, QWidget

from ...algorithms.resources import tr
from ..services import Services
from ..widgets.basics import button, column, row
from ..widgets.painting import ink_of

_SPEEDS = (2, 5, 10, 30, 60)
_ICON, _ACTION = QStyle.StandardPixmap, QSlider.SliderAction
_STEPS = {
    "first": ("First snapshot", _ICON.SP_MediaSkipBackward, _ACTION.SliderToMinimum),
    "back": ("One snapshot back", _ICON.SP_MediaSeekBackward, _ACTION.SliderSingleStepSub),
    "forward": ("One snapshot forward", _ICON.SP_MediaSeekForward, _ACTION.SliderSingleStepAdd),
    "last": ("Last snapshot", _ICON.SP_MediaSkipForward, _ACTION.SliderToMaximum),
}


class Timeline(QWidget):
    def __init__(self, services: Services, prefix: str = "") -> None:
        """`prefix` keeps the object names of a second timeline apart from those of the first."""
        super().__init__()
        self._runs, self._playback = runs, playback = services.workbench.runs, services.playback
        self.slider = slider = QSlider(Qt.Orientation.Horizontal)
        slider.setObjectName(f"{prefix}snapshot_slider")
        slider.setToolTip(tr("Snapshots of the training. The arrow keys step through them."))
        slider.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        slider.valueChanged.connect(runs.go_to)
        slider.actionTriggered.connect(lambda action: playback.play(0))
        self._steps = first, back, forward, last = [
            button(f"{prefix}{name}_snapshot", "", tr(tip), partial(slider.triggerAction, action))
            for name, (tip, _, action) in _STEPS.items()
        ]
        self._play = button(f"{prefix}play", "", tr("Play or pause"), partial(self._toggle, 1))
        tip = tr("Play backwards, or pause")
        self._reverse = button(
            f"{prefix}reverse", "", tip, partial(self._toggle, -1), tr("Reverse")
        )
        self._reverse.setCheckable(True)
        self._epoch = QLabel()
        widest = tr("Epoch {}").format("0.000")
        self._epoch.setMinimumWidth(self.fontMetrics().horizontalAdvance(widest))
        speed = QComboBox(objectName=f"{prefix}speed", toolTip=tr("Snapshots a second"))
        speed.addItems(f"{rate}/s" for rate in _SPEEDS)
        speed.setCurrentIndex(_SPEEDS.index(playback.speed))
        speed.currentIndexChanged.connect(lambda position: playback.set_speed(_SPEEDS[position]))
        self._speed = speed
        buttons = row(first, back, self._play, forward, last, None, self._reverse, speed)
        column(self, row(slider, self._epoch, wide=slider), buttons, margin=2).setSpacing(0)
        runs.snapshot_changed.connect(self._show_snapshot)
        runs.grew.connect(self._show_snapshot)
        playback.changed.connect(self._show_playing)
        self._show_snapshot()
        self._show_playing()

    def showEvent(self, event: object) -> None:
        for step, (_, icon, _) in zip(self._steps, _STEPS.values()):
            step.setIcon(self._icon(icon))
        self._show_playing()

    def _toggle(self, direction: int) -> None:
        self._playback.play(0 if self._playback.direction == direction else direction)
        self.slider.setFocus()

    def _show_snapshot(self) -> None:
        model, snapshot, position = self._runs.model, self._runs.snapshot, self._runs.position
        last = len(model.snapshots) - 1 if model else 0
        with QSignalBlocker(self.slider):
            self.slider.setRange(0, last)
            self.slider.setValue(position)
        self._epoch.setText(tr("Epoch {}").format(snapshot.epoch) if snapshot else "")
        self.setEnabled(model is not None)
        for widget in (*self._steps, self._play, self._reverse):
            widget.setEnabled(last > 0)

    def _show_playing(self) -> None:
        direction = self._playback.direction
        self._play.setIcon(self._icon(_ICON.SP_MediaPause if direction > 0 else _ICON.SP_MediaPlay))
        self._reverse.setChecked(direction < 0)
        self._speed.setCurrentIndex(_SPEEDS.index(self._playback.speed))

    def _icon(self, standard: QStyle.StandardPixmap) -> QIcon:
        """Return one of Qt's icons in the colour of text, since they are black in any theme."""
        pixmap = self.style().standardIcon(standard).pixmap(32)
        with QPainter(pixmap) as painter:
            painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_SourceIn)
            painter.fillRect(pixmap.rect(), ink_of(self.window()))
        return QIcon(pixmap)
