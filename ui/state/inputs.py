"""The ticked rasters, and the options that shape the inputs, the labels and the validation."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from qgis.core import QgsRasterLayer
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ...core.rasters.bands import Kind
from .records import Input, Options


class Inputs(QObject):
    changed = pyqtSignal()
    options_changed = pyqtSignal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.empty()

    def empty(self) -> list[Any]:
        """Forget everything, and return the signals that are then due."""
        self.ticked: tuple[Input, ...] = ()
        self.options = Options()
        return [self.changed, self.options_changed]

    @property
    def ids(self) -> tuple[str, ...]:
        return tuple(entry.layer_id for entry in self.ticked)

    def tick(self, inputs: Iterable[Input]) -> None:
        inputs = tuple(inputs)
        if inputs != self.ticked:
            self.ticked = inputs
            if self.options.terrain_id not in self.ids:
                self.set_options(terrain_id="")
            self.changed.emit()

    def use_layers(self, rasters: Iterable[tuple[QgsRasterLayer, Kind | None, str]]) -> None:
        """Tick layers of the project, each with its kind and its dataspace, which may be empty."""
        self.tick(Input(layer.id(), kind, dataspace) for layer, kind, dataspace in rasters)

    def set_options(self, **changes: Any) -> None:
        earlier, self.options = self.options, self.options._replace(**changes)
        if self.options != earlier:
            self.options_changed.emit()
