"""Pieces that the steps of the Finish tab share."""

from __future__ import annotations

from itertools import chain, count
from pathlib import Path

from qgis.core import QgsProject, QgsSettings
from qgis.gui import QgsSpinBox
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtWidgets import QLabel, QProgressBar, QWidget

from ...algorithms.resources import tr
from ..widgets.basics import WARNING_STYLE, ask_for_file, button, column, note, row
from ..wording import in_dock_words
from .job import Job

_FOLDER = "terraglass/map_folder"
_TICK_MILLISECONDS = 150


class JobView(QWidget):
    """A job's progress while it runs, and its warnings afterwards. A quick job shows no bar."""

    def __init__(self, job: Job, name: str, cancellable: bool = True) -> None:
        super().__init__()
        self._job, self._bar, self._running = job, QProgressBar(), QWidget()
        self.warnings = warning_note(f"{name}_warnings")
        cancel = button(f"cancel_{name}", "mTaskCancel", tr("Cancel"), job.cancel)
        column(self._running, row(self._bar, cancel, wide=self._bar), margin=0)
        column(self, self._running, self.warnings, margin=0)
        cancel.setVisible(cancellable)
        self._timer = QTimer(self, interval=_TICK_MILLISECONDS)
        self._timer.timeout.connect(self._tick)
        job.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        job = self._job
        self.warnings.setText("\n".join(map(in_dock_words, job.warnings)))
        self.warnings.setVisible(bool(job.warnings))
        self._running.hide()
        self.setVisible(bool(job.warnings))
        (self._timer.start if job.busy else self._timer.stop)()

    def _tick(self) -> None:
        self._bar.setFormat(f"{self._job.title}: %p %")
        self._bar.setValue(round(100 * self._job.fraction))
        self._running.show()
        self.show()


def warning_note(name: str) -> QLabel:
    label = note(name=name)
    label.setStyleSheet(f"#{name} {{ {WARNING_STYLE} padding: 2px; }}")
    return label


def automatic_number(name: str, most: int) -> QgsSpinBox:
    """Return a box for a number from 2 up. At 1 it reads "Automatic"."""
    box = QgsSpinBox()
    box.setObjectName(name)
    box.setRange(1, most)
    box.setClearValueMode(QgsSpinBox.ClearValueMode.MinimumValue, tr("Automatic"))
    return box


def usual_folder() -> Path:
    """Return the project's folder, or else the one that a map was last saved in."""
    return Path(QgsProject.instance().homePath() or QgsSettings().value(_FOLDER, str(Path.home())))


def unused_path(path: Path) -> Path:
    """Return the path, with a number if a file has that name."""
    numbered = (path.with_name(f"{path.stem}_{number}{path.suffix}") for number in count(2))
    return next(other for other in chain([path], numbered) if not other.exists())


def ask_for_result(parent: QWidget, title: str, offered: Path, kinds: str) -> Path | None:
    """Ask for a file under a name that is not taken, and remember its folder."""
    if path := ask_for_file(parent, title, unused_path(offered), kinds):
        QgsSettings().setValue(_FOLDER, str(path.parent))
    return path
