"""The layer of training areas, its classes, and the cells that are left out of it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from qgis.core import QgsProject, QgsVectorLayer
from qgis.PyQt.QtCore import QObject, pyqtSignal

from .inputs import Inputs
from .layer_order import insert_on_top, set_visible
from .records import AreaClass

_NO_CELLS = np.empty(0, dtype=complex)


class TrainingAreas(QObject):
    layer_changed = pyqtSignal()  # or its field
    classes_changed = pyqtSignal()  # their list, or the one that is being drawn
    exclusions_changed = pyqtSignal()

    def __init__(self, inputs: Inputs, parent: QObject) -> None:
        super().__init__(parent)
        self._inputs, self._project = inputs, QgsProject.instance()
        self.empty()

    def empty(self) -> list[Any]:
        self.layer_id, self.field = "", ""
        self.classes: tuple[AreaClass, ...] = ()
        self.class_position = 0
        self.exclusions: dict[str, np.ndarray] = {}  # the `excluded_cells` of each layer, by id
        return [self.layer_changed, self.classes_changed, self.exclusions_changed]

    @property
    def layer(self) -> QgsVectorLayer | None:
        return self._project.mapLayer(self.layer_id)

    def use(self, layer: QgsVectorLayer | None, field: str = "", quantity: bool = False) -> None:
        """Learn a field's classes or, with `quantity`, its amounts."""
        chosen, options = ("", "") if layer is None else (layer.id(), field), self._inputs.options
        if (*chosen, quantity) != (self.layer_id, self.field, options.quantity):
            self.layer_id, self.field = chosen
            has_group = layer is None or layer.fields().lookupField(options.group_field) >= 0
            group = options.group_field if has_group else ""
            self._inputs.set_options(
                quantity=quantity, log=False, valid_range="", group_field=group
            )
            self.layer_changed.emit()

    def replace(self, layer: QgsVectorLayer, field: str, original_id: str) -> None:
        """Add a copy of a layer of areas to the top of the project, and use it.

        It starts with the original's exclusions. The areas that were in use are hidden.
        """
        self.carry_exclusions(layer.id(), self.exclusions.get(original_id, _NO_CELLS))
        if earlier := self.layer:
            set_visible(self._project, earlier, False)
        insert_on_top(self._project, layer)
        self.use(layer, field)

    @property
    def current_class(self) -> AreaClass | None:
        return self.classes[self.class_position] if self.classes else None

    def set_classes(self, classes: Iterable[AreaClass]) -> None:
        classes = tuple(classes)
        if classes != self.classes:
            self.classes = classes
            self.class_position = max(min(self.class_position, len(classes) - 1), 0)
            self.classes_changed.emit()

    def pick_class(self, position: int) -> None:
        if 0 <= position < len(self.classes) and position != self.class_position:
            self.class_position = position
            self.classes_changed.emit()

    @property
    def excluded_cells(self) -> np.ndarray:
        """The centres, as x + yi, of the cells that are left out of the areas in use."""
        return self.exclusions.get(self.layer_id, _NO_CELLS)

    def set_excluded_cells(self, cells: Sequence[complex] | np.ndarray) -> None:
        self.carry_exclusions(self.layer_id, cells)
        self.exclusions_changed.emit()

    def carry_exclusions(self, layer_id: str, cells: Sequence[complex] | np.ndarray) -> None:
        """Set a layer's excluded cells without a signal, as they call for no retraining."""
        self.exclusions[layer_id] = np.asarray(cells, dtype=complex)
