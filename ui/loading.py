"""Slow work that the interface must wait for, done while the window goes on painting."""

from __future__ import annotations

import importlib
from concurrent.futures import ThreadPoolExecutor
from typing import Callable, TypeVar

from qgis.PyQt.QtCore import QEventLoop, QMetaObject, Qt

Result = TypeVar("Result")


def while_painting(work: Callable[[], Result]) -> Result:
    """Return the result of `work`, which runs on a thread. Clicks wait their turn meanwhile."""
    loop = QEventLoop()
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(work)
        future.add_done_callback(
            lambda _: QMetaObject.invokeMethod(loop, "quit", Qt.ConnectionType.QueuedConnection)
        )
        loop.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
    return future.result()


def import_dock() -> None:
    """Import the dock's modules. With numpy and the core, that takes a good moment."""
    while_painting(lambda: importlib.import_module(".dock", __package__))
