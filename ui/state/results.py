"""Which layers are the saved maps, and which are used to name and to check them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

from qgis.PyQt.QtCore import QObject, pyqtSignal


class ResultIds(NamedTuple):
    map: str = ""  # the classified raster that is checked
    validation_points: str = ""
    naming_areas: str = ""  # after which clusters were last named
    training: Mapping[str, str] = MappingProxyType({})  # by saved map: what it learned from
    dates: Sequence[Sequence[str]] = ()  # the rasters of the two dates that were last compared
    change_map: str = ""  # what that gave


class Results(QObject):
    changed = pyqtSignal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.empty()

    def empty(self) -> list[Any]:
        self.ids = ResultIds()
        return [self.changed]

    def use(self, **ids: Any) -> None:
        """Change some fields of `ids`."""
        earlier, self.ids = self.ids, self.ids._replace(**ids)
        if self.ids != earlier:
            self.changed.emit()
