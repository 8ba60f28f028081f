"""The list of runs, each with its score, and the buttons that continue or remove one."""

from __future__ import annotations

from qgis.PyQt.QtWidgets import QComboBox, QLabel, QWidget

from ...algorithms.resources import tr
from ..services import Services
from ..state.run_names import run_titles
from ..widgets.basics import button, column, narrow, row, tip
from ..wording import short_score


class RunList(QWidget):
    def __init__(self, services: Services) -> None:
        super().__init__()
        self._runs = runs = services.workbench.runs
        self._list, self._titles = narrow(QComboBox(objectName="runs")), list[str]()
        self._list.activated.connect(lambda position: runs.select(runs.all[position]))
        why = "Start a new run from the snapshot on show, with the present settings and areas."
        self._branch = button("branch", "", tip(tr(why)), services.trainer.branch, tr("Continue"))
        why = tr("Remove this run")
        self._remove = button("remove_run", "mActionDeleteSelected", why, self._remove_current)
        why = tr("Bring back the removed run")
        self._restore = button("restore_run", "mActionUndo", why, runs.bring_back)
        parts = QLabel(tr("Run")), self._list, self._branch, self._remove, self._restore
        column(self, row(*parts, wide=self._list), margin=0)
        runs.changed.connect(self._list_runs)
        for signal in (runs.snapshot_changed, runs.grew):
            signal.connect(self._show_scores)
        self._list_runs()

    def _remove_current(self) -> None:
        if self._runs.current is not None:
            self._runs.remove(self._runs.current)

    def _list_runs(self) -> None:
        runs, run, view = self._runs, self._runs.current, self._list.view()
        self._titles = run_titles(runs.all)
        self._list.clear()
        self._list.addItems(self._titles)
        self._list.setCurrentIndex(runs.all.index(run) if run in runs.all else -1)
        self._show_scores()
        view.setMinimumWidth(min(view.sizeHintForColumn(0) + 30, 500))
        for widget in (self._list, self._remove):
            widget.setEnabled(run is not None)
        self._restore.setVisible(bool(runs.removed))
        self._branch.setEnabled(bool(run and run.model.method.resumable and run.stack))

    def _show_scores(self) -> None:
        """Add to each run's title the score of its snapshot on show, or else of its last."""
        runs = self._runs
        for position, (run, title) in enumerate(zip(runs.all, self._titles)):
            score = short_score(
                run, run.model.snapshots[runs.position if run is runs.current else -1]
            )
            self._list.setItemText(position, f"{title}: {score}" if score else title)
        self._list.setToolTip(tip(self._list.currentText()))
