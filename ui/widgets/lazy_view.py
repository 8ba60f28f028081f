"""What the views share: work on a thread, and none while they are hidden."""

from __future__ import annotations

from typing import Any, Callable, TypeVar

from qgis.PyQt.QtGui import QHideEvent, QShowEvent
from qgis.PyQt.QtWidgets import QComboBox, QWidget

from ..state.lifetime import AtEnd, Connections, Soon, is_busy
from ..state.workbench import Workbench
from ..state.worker import Worker

Value = TypeVar("Value")


class LazyView(QWidget):
    """A subclass writes `refresh`, which runs once for a burst of `request`s, and only on show."""

    def __init__(self, workbench: Workbench, milliseconds: int = 0) -> None:
        super().__init__()
        self.workbench, self.connections = workbench, Connections(self)
        self.worker = Worker(self)
        self._soon = Soon(self, self.refresh, milliseconds)
        AtEnd(self, self.hide)
        self._is_live = False

    def refresh(self) -> None:
        raise NotImplementedError

    def request(self, *signal_arguments: object) -> None:
        if self._is_live:
            self._soon.request()

    @property
    def busy(self) -> bool:
        return is_busy(self)

    def showEvent(self, event: QShowEvent) -> None:
        self._is_live = True
        self.request()

    def hideEvent(self, event: QHideEvent) -> None:
        self._is_live = False
        for timer in self.findChildren(Soon):
            timer.stop()
        for worker in self.findChildren(Worker):
            worker.cancel()


class Memo:
    """One costly value, for use on one thread. It is made again when its key changes."""

    def __init__(self) -> None:
        self._kept: tuple[object, Any] | None = None

    def get(self, key: object, make: Callable[[], Value]) -> Value:
        if self._kept is None or self._kept[0] != key:
            self._kept = key, make()
        return self._kept[1]


class Choices(QComboBox):
    """A combo box that never widens the dock, and keeps its choice when its items change."""

    def __init__(self, tip: str) -> None:
        super().__init__()
        self.setToolTip(tip)
        self.setAccessibleName(tip)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumWidth(60)
        self._items: list[str] = []

    def offer(self, items: list[str], otherwise: int = 0) -> None:
        if items != self._items:
            chosen, self._items = self.currentText(), items
            self.clear()
            self.addItems(items)
            self.setCurrentIndex(items.index(chosen) if chosen in items else otherwise)
