"""Listening to objects that outlive the plugin."""

from __future__ import annotations

from typing import Any, Callable

from qgis.PyQt.QtCore import QObject, QTimer


class Connections:
    """Signal connections that end together, also where their sender is already gone."""

    def __init__(self) -> None:
        self._made: list[Any] = []

    def add(self, signal: Any, slot: Callable[..., object]) -> None:
        self._made.append(signal.connect(slot))

    def clear(self) -> None:
        while self._made:
            QObject.disconnect(self._made.pop())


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
