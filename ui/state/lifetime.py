"""Ending the dock's work when the plugin is unloaded, while QGIS's own objects live on."""

from __future__ import annotations

from typing import Any, Callable

from qgis.PyQt import sip
from qgis.PyQt.QtCore import QObject, QTimer

from .worker import Worker


class Connections(QObject):
    """Signal connections that end together, also where their sender is already gone.

    The slots are kept alive here. PyQt leaves that to the sender's Python half, which for a layer
    or any other object of QGIS may be collected while its C++ half goes on sending.
    """

    def __init__(self, owner: QObject) -> None:
        super().__init__(owner)
        self._made: list[tuple[Any, Callable[..., object]]] = []

    def add(self, signal: Any, slot: Callable[..., object]) -> None:
        self._made.append((signal.connect(slot), slot))

    def clear(self) -> None:
        while self._made:
            QObject.disconnect(self._made.pop()[0])


class Soon(QTimer):
    """Calls `slot` once, after a burst of requests."""

    def __init__(self, parent: QObject, slot: Callable[[], object], milliseconds: int = 0) -> None:
        super().__init__(parent)
        self.setSingleShot(True)
        self.setInterval(milliseconds)
        self.timeout.connect(slot)

    def request(self, *signal_arguments: object) -> None:
        if not self.isActive():
            self.start()


class AtEnd(QObject):
    """A clean-up action, which `end_work` runs when the plugin is unloaded."""

    def __init__(self, owner: QObject, action: Callable[[], object]) -> None:
        super().__init__(owner)
        self.action = action


def lend_tool(owner: QObject, tool: Any) -> None:
    """Take a map tool off the canvas, which would keep it, when the owner's work ends."""

    def withdraw() -> None:
        if not sip.isdeleted(tool):
            tool.canvas().unsetMapTool(tool)
            end_work(tool)
            tool.deleteLater()

    AtEnd(owner, withdraw)


def watch_events(watcher: QObject, watched: QObject) -> None:
    """Filter the events of one of QGIS's widgets until the watcher's work ends."""
    watched.installEventFilter(watcher)
    AtEnd(watcher, lambda: watched.removeEventFilter(watcher))


def is_busy(root: QObject) -> bool:
    """Return whether any work below an object is under way or due."""
    is_due = any(timer.isActive() for timer in root.findChildren(Soon))
    return is_due or any(worker.busy for worker in root.findChildren(Worker))


def end_work(root: QObject, then: Callable[[], object] = lambda: None) -> None:
    """End all that an object and its children do. `then` runs while they still hear signals."""
    for ending in root.findChildren(AtEnd):
        ending.action()
    then()
    for connections in root.findChildren(Connections):
        connections.clear()
    for timer in root.findChildren(Soon):
        timer.stop()
    for worker in root.findChildren(Worker):
        worker.shut_down()
