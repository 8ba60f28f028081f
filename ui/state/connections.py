"""Listening to objects that outlive the plugin."""

from __future__ import annotations

from typing import Any, Callable

from qgis.PyQt.QtCore import QObject, QTimer


class Connections:
    """Signal connections that end together, also where their sender is already gone.

    The slots are kept alive here. PyQt leaves that to the sender's Python half, which for a layer
    or any other object of QGIS may be collected while its C++ half goes on sending.
    """

    def __init__(self) -> None:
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
