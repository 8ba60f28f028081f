"""Long work with progress and warnings. Whatever writes a result runs as a Processing task."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Callable

from qgis.core import (
    QgsApplication,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProject,
)
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ...core.base.parallel import memory_returned
from ...core.base.progress import Progress
from .history import add_to_history
from .lifetime import AtEnd, Connections
from .worker import Worker

Values = dict[str, Any]  # a tool's parameters, or its results


class _Feedback(QgsProcessingFeedback):
    def __init__(self) -> None:
        super().__init__()
        self.warnings: list[str] = []
        self.error = ""

    def pushWarning(self, warning: str) -> None:
        self.warnings.append(warning)

    def reportError(self, error: str, fatalError: bool = False) -> None:
        # QGIS logs the whole traceback of an unexpected error, whose last line is the cause.
        self.error = error.strip().rpartition("\n")[2] if "Traceback" in error else error


class _ToolTask(QgsProcessingAlgRunnerTask):
    """One run of a tool. It holds the context and the feedback, which must outlive it."""

    def __init__(self, key: str, parameters: Values) -> None:
        tool = QgsApplication.processingRegistry().algorithmById(f"terraglass:{key}")
        context, feedback = QgsProcessingContext(), _Feedback()
        context.setProject(QgsProject.instance())
        add_to_history(tool, parameters, context)
        super().__init__(tool, parameters, context, feedback)
        self.context, self.feedback = context, feedback

    def run(self) -> bool:
        with memory_returned():
            return bool(super().run())


class Job(QObject):
    """Starting it again, or closing the project, cancels it. Callbacks come on the main thread."""

    changed = pyqtSignal()  # it has started or ended

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._worker = Worker(self)
        self._task: _ToolTask | None = None
        self._unfinished: list[_ToolTask] = []  # that one, and any that were cancelled
        self._fraction = 0.0
        self.title = ""  # of the work under way
        self.warnings: tuple[str, ...] = ()  # of the last work, or why it failed
        Connections(self).add(QgsProject.instance().cleared, self.cancel)
        AtEnd(self, self._end_tasks)

    @property
    def busy(self) -> bool:
        return bool(self.title)

    @property
    def fraction(self) -> float:
        return float(self._task.feedback.progress()) / 100 if self._task else self._fraction

    def start(
        self, title: str, work: Callable[[Progress], Any], on_done: Callable[[Any], object]
    ) -> None:
        """Start work that only reads."""
        warnings: list[str] = []
        self._submit(title, work, warnings, partial(self._finish, warnings, on_done))

    def run_tool(
        self,
        title: str,
        key: str,
        plan: Callable[[Progress], Sequence[Values]],
        on_done: Callable[[list[Values]], object],
        known: Collection[str] = (),
    ) -> None:
        """Run a tool once for each set of parameters, which `plan` returns on a thread.

        `on_done` gets the results of each run. Warnings that are `known` to the user are not kept.
        """
        warnings: list[str] = []

        def go_on(done: list[Values], waiting: Sequence[Values]) -> None:
            if waiting:
                self._start_task(
                    _ToolTask(key, waiting[0]),
                    warnings,
                    lambda results: go_on([*done, results], waiting[1:]),
                )
            else:
                self._finish([it for it in warnings if it not in known], on_done, done)

        self._submit(title, plan, warnings, partial(go_on, []))

    def cancel(self) -> None:
        """Stop, and forget the warnings."""
        self._stop()
        self._enter("")

    def _submit(
        self,
        title: str,
        work: Callable[[Progress], Any],
        warnings: list[str],
        then: Callable[[Any], object],
    ) -> None:
        def run(progress: Progress) -> Any:
            shown = replace(progress, show=partial(setattr, self, "_fraction"))
            return work(shown.recording(warnings))

        self._stop()
        self._worker.submit(run, then, partial(self._enter, ""))
        self._enter(title)

    def _start_task(
        self, task: _ToolTask, warnings: list[str], then: Callable[[Values], object]
    ) -> None:
        def end(succeeded: bool, results: Values) -> None:
            self._unfinished.remove(task)
            if task is not self._task:
                return
            self._task = None
            warnings.extend(task.feedback.warnings)
            if succeeded:
                then(results)
            elif task.feedback.isCanceled():  # in QGIS's list of tasks
                self._enter("")
            else:
                self._enter("", task.feedback.error)

        if task.isCanceled():  # it failed as it was prepared, and will never report
            return self._enter("", task.feedback.error)
        self._task = task
        self._unfinished.append(task)
        task.executed.connect(end)
        QgsApplication.taskManager().addTask(task)

    def _stop(self) -> None:
        self._worker.cancel()
        task, self._task = self._task, None
        if task is not None:
            task.cancel()

    def _end_tasks(self) -> None:
        self._stop()
        for task in list(self._unfinished):
            task.waitForFinished()

    def _finish(self, warnings: list[str], on_done: Callable[[Any], object], result: Any) -> None:
        self._enter("", *dict.fromkeys(warnings))
        on_done(result)

    def _enter(self, title: str, *warnings: str) -> None:
        self.title, self._fraction, self.warnings = title, 0.0, warnings
        self.changed.emit()
