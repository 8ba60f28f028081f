"""Short jobs off the main thread, where only the latest request matters."""

from __future__ import annotations

import threading
import traceback
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Callable, NamedTuple

from qgis.core import Qgis, QgsMessageLog
from qgis.PyQt.QtCore import QObject, Qt, pyqtSignal

from ...algorithms.jobs.job import thread_limit
from ...algorithms.resources import tr
from ...core.base.errors import TerraglassError
from ...core.base.progress import Progress


class _Request(NamedTuple):
    work: Callable[[Progress], Any]
    on_done: Callable[[Any], object]
    on_error: Callable[[str], object] | None
    cancelled: threading.Event


class Worker(QObject):
    """One job runs at a time, and one waits. Callbacks come on the main thread."""

    _finished = pyqtSignal(object, object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._pool = ThreadPoolExecutor(1, "terraglass")
        self._running: _Request | None = None
        self._waiting: _Request | None = None
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        return self._running is not None

    def submit(
        self,
        work: Callable[[Progress], Any],
        on_done: Callable[[Any], object],
        on_error: Callable[[str], object] | None = None,
    ) -> None:
        """`on_error` gets any error's message. Without it, errors that are not ours are raised."""
        self._waiting = _Request(work, on_done, on_error, threading.Event())
        self._start_next()

    def cancel(self) -> None:
        """No callback comes for what was submitted so far."""
        self._waiting = None
        if self._running:
            self._running.cancelled.set()

    def shut_down(self) -> None:
        self.cancel()
        self._pool.shutdown()

    def _start_next(self) -> None:
        if self._running is None and self._waiting is not None:
            self._running, self._waiting = (request := self._waiting), None
            progress = Progress(is_cancelled=request.cancelled.is_set, threads=thread_limit())
            future = self._pool.submit(request.work, progress.quiet())
            future.add_done_callback(lambda done: self._finished.emit(request, done))

    def _deliver(self, request: _Request, future: Future[Any]) -> None:
        self._running = None
        self._start_next()
        if request.cancelled.is_set():
            return
        try:
            result = future.result()
        except TerraglassError as error:
            if request.on_error:
                request.on_error(str(error))
        except Exception as error:
            if not request.on_error:
                raise
            QgsMessageLog.logMessage(
                traceback.format_exc(), "Terraglass", Qgis.MessageLevel.Critical
            )
            cause = traceback.format_exception_only(type(error), error)[-1].strip()
            text = tr("This failed unexpectedly ({}). The Log Messages panel has the details.")
            request.on_error(text.format(cause))
        else:
            request.on_done(result)
