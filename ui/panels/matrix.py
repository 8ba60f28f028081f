"""The error matrix: of held-out areas when a run is finished, of its own samples until then."""

from __future__ import annotations

from functools import partial

from qgis.PyQt.QtGui import QShowEvent
from qgis.PyQt.QtWidgets import QWidget

from ...algorithms.resources import tr
from ...core.base.progress import Progress
from ...core.base.wording import listed, percent
from ...core.models.model import Model
from ...core.targets.matrix import ErrorMatrix
from ..state.connections import Soon
from ..state.workbench import Workbench
from ..state.worker import Worker
from ..wording import change_since
from .matrix_table import MatrixView
from .widgets import column, note


class MatrixPanel(QWidget):
    def __init__(self, workbench: Workbench) -> None:
        super().__init__()
        self._workbench, self._worker = workbench, Worker(self)
        self.caption, self._view = note(), MatrixView()
        self.table = self._view.table
        self._view.hide()
        column(self, self.caption, self._view, margin=0)
        self._soon = Soon(self, self._refresh, 80)
        workbench.snapshot_changed.connect(self._soon.request)
        workbench.runs_changed.connect(self._soon.request)
        workbench.fingerprint_changed.connect(self._soon.request)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def shut_down(self) -> None:
        self._soon.stop()
        self._worker.shut_down()

    def _refresh(self) -> None:
        run, snapshot = self._workbench.run, self._workbench.snapshot
        if not self.isVisible():
            return
        kept = run and run.model.samples
        if run and run.validation and snapshot is run.model.snapshots[-1]:
            self._worker.cancel()
            text = tr("On areas held out of training: {} right, {} balanced.")
            if run.validation.not_held_out:
                names = listed(run.validation.not_held_out, 4).replace("{", "{{").replace("}", "}}")
                text += " " + tr("Draw another area to check {}.").format(names)
            self._show(f"{text} {change_since(self._workbench)}", run.validation.matrix)
        elif run and snapshot and kept and (kept.labels >= 0).all():
            text = tr("On its own samples, which flatters it: {} right, {} balanced.")
            self._worker.submit(
                partial(_own_matrix, run.model, snapshot.epoch), partial(self._show, text)
            )
        else:
            self._worker.cancel()
            self._show("" if run else tr("The error curves and matrix appear as it trains."), None)

    def _show(self, caption: str, matrix: ErrorMatrix | None) -> None:
        self._view.show_matrix(matrix)
        if matrix is not None:
            caption = caption.format(percent(matrix.overall), percent(matrix.balanced))
        self.caption.setText(caption)


def _own_matrix(model: Model, epoch: int, progress: Progress) -> ErrorMatrix | None:
    kept = model.samples
    return kept and ErrorMatrix.of(
        model.legend, model.predict_samples(kept.values, epoch, progress), kept.labels
    )
