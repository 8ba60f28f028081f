"""Long work on a thread, which shows its progress and keeps its warnings."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from functools import partial
from typing import Any, Callable

from qgis.PyQt.QtCore import QObject, pyqtSignal

from ...core.base.progress import Progress
from ..state.worker import Worker


class Job(QObject):
    """Starting it again cancels what it was doing. Callbacks come on the main thread."""

    changed = pyqtSignal()  # it has started or ended

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._worker = Worker(self)
        self.title = ""  # of the work under way
        self.fraction = 0.0
        self.warnings: tuple[str, ...] = ()  # of the last work, or why it failed

    @property
    def busy(self) -> bool:
        return bool(self.title)

    def start(
        self,
        title: str,
        work: Callable[[Progress], Any],
        on_done: Callable[[Any], object],
        known: Collection[str] = (),
    ) -> None:
        """Start the work. Warnings that are `known` to the user are not kept."""
        warnings: list[str] = []

        def run(progress: Progress) -> Any:
            shown = replace(progress, show=partial(setattr, self, "fraction"))
            return work(shown.recording(warnings))

        def finish(result: Any) -> None:
            self._enter("", *(warning for warning in warnings if warning not in known))
            on_done(result)

        self._worker.cancel()
        self._worker.submit(run, finish, partial(self._enter, ""))
        self._enter(title)

    def cancel(self) -> None:
        """Stop, and forget the warnings."""
        self._worker.cancel()
        self._enter("")

    def _enter(self, title: str, *warnings: str) -> None:
        self.title, self.fraction, self.warnings = title, 0.0, warnings
        self.changed.emit()
