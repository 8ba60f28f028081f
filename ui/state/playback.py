"""Playing the timeline."""

from __future__ import annotations

from typing import Callable

from qgis.PyQt.QtCore import QObject, Qt, QTimer, pyqtSignal

from .workbench import Workbench


class Playback(QObject):
    """No snapshot is skipped: where the map cannot keep up, playing slows down."""

    changed = pyqtSignal()

    def __init__(self, workbench: Workbench, is_ready: Callable[[], bool]) -> None:
        super().__init__(workbench)
        self._workbench, self._is_ready = workbench, is_ready
        self.direction = 0  # 1 forwards, -1 in reverse
        self.speed = 10  # snapshots a second
        self._due = False
        self._timer = QTimer(self)
        self._timer.setTimerType(Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)
        workbench.runs.changed.connect(self._check_run)

    def play(self, direction: int) -> None:
        """Play forwards (1) or backwards (-1), or stop (0). At the end, start over."""
        workbench = self._workbench
        last = len(workbench.runs.model.snapshots) - 1 if workbench.runs.model else 0
        self.direction, self._due = direction if last else 0, False
        self._timer.stop()
        if self.direction:
            if not 0 <= workbench.runs.position + direction <= last:
                workbench.runs.go_to(0 if direction > 0 else last)
            self._timer.start(1000 // self.speed)
        self.changed.emit()

    def set_speed(self, speed: int) -> None:
        self.speed = speed
        self._timer.setInterval(1000 // speed)
        self.changed.emit()

    def catch_up(self) -> None:
        """Take the step that is due, if the canvas is ready for another snapshot."""
        if self._due and self._is_ready():
            workbench, self._due = self._workbench, False
            position = workbench.runs.position
            workbench.runs.go_to(position + self.direction)
            if workbench.runs.position == position:
                self.play(0)

    def _tick(self) -> None:
        self._due = True
        self.catch_up()

    def _check_run(self) -> None:
        run = self._workbench.runs.current
        if self.direction and (run is None or run.stack is None):
            self.play(0)
