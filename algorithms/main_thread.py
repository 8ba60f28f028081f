"""Calling a function on the main thread, which owns the project's layers, from a worker."""

from __future__ import annotations

from concurrent import futures
from functools import cache
from typing import Callable

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import QObject, Qt, pyqtSignal, pyqtSlot

Action = Callable[[], object]
_LONGEST_WAIT = 30  # seconds


class _Receiver(QObject):
    posted = pyqtSignal(object)

    def __init__(self) -> None:
        super().__init__()
        self.moveToThread(QgsApplication.instance().thread())
        self.posted.connect(self._call, Qt.ConnectionType.QueuedConnection)

    @pyqtSlot(object)
    def _call(self, action: Action) -> None:
        action()


_receiver = cache(_Receiver)


def post(action: Action) -> None:
    """Run `action` on the main thread when that next handles its events."""
    _receiver().posted.emit(action)


def call(action: Action) -> bool:
    """Run `action` on the main thread, wait for it, and raise what it raised.

    Return False, without running it, if the main thread stays busy: a script may be blocking that
    thread until this one ends.
    """
    outcome: futures.Future[object] = futures.Future()

    def run() -> None:
        if outcome.set_running_or_notify_cancel():
            try:
                outcome.set_result(action())
            except Exception as error:
                outcome.set_exception(error)

    post(run)
    futures.wait([outcome], _LONGEST_WAIT)
    if outcome.cancel():
        return False
    outcome.result()
    return True
